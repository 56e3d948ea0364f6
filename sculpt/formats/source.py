"""Reads windows of a file as metres, whatever its bands, masks and nodata values."""

from typing import Any

import numpy as np

from sculpt.errors import SculptError
from sculpt.formats.encoding import HUGE, Codes, Scaled, has_palette, is_picture

_SRTM_VOID = -32768


class Source:
    """The heights of an open rasterio dataset. Samples with no data read as `void_height`."""

    def __init__(self, dataset: Any, encoding: Codes | Scaled, void_height: float, notes: list[str]) -> None:
        self.shape: tuple[int, int] = dataset.shape
        self._dataset = dataset
        self._encoding = encoding
        self._void_height = void_height
        self._notes = notes
        self._voids_in_row: dict[int, int] = {}

        roles = [role.name for role in dataset.colorinterp]
        self._colours = 3 if roles[:3] == ["red", "green", "blue"] else 1
        self._alpha = "alpha" in roles[1:]
        self._bands = [*range(1, self._colours + 1), *([roles.index("alpha", 1) + 1] if self._alpha else [])]
        self._palette = np.array([*dataset.colormap(1).values()], np.uint8) if has_palette(dataset) else None
        flags = {flag.name for flag in dataset.mask_flag_enums[0]}
        self._has_mask = "per_dataset" in flags and "alpha" not in flags
        if dataset.count > len(self._bands):
            notes.append(f"the file has {dataset.count} bands, and the first was taken as height")

    @property
    def void_count(self) -> int:
        """Samples with no data among those read. A row that was read twice counts once."""
        return sum(self._voids_in_row.values())

    def read(self, rows: range, cols: range) -> np.ndarray:
        """A new float32 array."""
        window = ((rows.start, rows.stop), (cols.start, cols.stop))
        bands = self._dataset.read(self._bands, window=window)
        void = self._void_values(bands[0]) if self._colours == 1 or not self._has_mask else None
        if self._has_mask:
            void = _either(void, self._dataset.read_masks(1, window=window) == 0)
        if self._alpha and not is_picture(self._dataset):
            void = _either(void, bands[-1] == 0)
        elif self._alpha and not bands[-1].all():
            self._notes.append("the image's transparency was ignored")
        if void is None or not void.any():
            return self._metres(bands)

        # Before decoding, so that a nodata value can neither overflow nor be taken for a colour.
        np.copyto(bands, bands[:, *np.unravel_index(void.argmin(), void.shape), None, None], where=void)
        heights = np.empty(void.shape, np.float32) if void.all() else self._metres(bands)
        np.copyto(heights, self._void_height, where=void)
        self._voids_in_row.update(zip(rows, map(np.count_nonzero, void), strict=True))
        return heights

    def _void_values(self, values: np.ndarray) -> np.ndarray | None:
        """Where the value itself means "no data". The extremes spare a clean file every comparison."""
        low, high = float(values.min()), float(values.max())
        void = None if low > -HUGE and high < HUGE else ~(np.abs(values) < HUGE)
        for marker in {self._dataset.nodata, _SRTM_VOID} - {None}:
            if abs(marker) < HUGE and not (marker < low or marker > high):
                void = _either(void, values == marker)
        return void

    def _metres(self, bands: np.ndarray) -> np.ndarray:
        channels = bands[: self._colours]
        if self._palette is not None:
            if bands[0].max() >= len(self._palette):
                raise SculptError("it uses colours that its palette lacks; export it again")
            channels = self._palette.T[:3, bands[0]]
        if any(not np.array_equal(channels[0], other) for other in channels[1:]):
            raise SculptError("it is a colour image; export a greyscale heightmap, with 16 bits if you can")
        return self._encoding.metres(channels[0])


def _either(mask: np.ndarray | None, other: np.ndarray) -> np.ndarray:
    return other if mask is None else mask | other
