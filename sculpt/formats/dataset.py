"""An open raster file of any format: what its header says, and a way to read windows of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sculpt.errors import SculptError
from sculpt.formats.legend import Legend

Reader = Callable[[slice, slice], np.ndarray]
"""Takes rows and columns, each with a start and a stop. The result may be a read-only view."""

DAMAGED = "it is cut short or damaged; export or download it again"
HUGE = 1e30
"""No height is this large. Writers round Float32's extremes in many ways, and all of them mean no data."""

_SRTM_VOID = -32768
_AT_ONCE = 1 << 20  # Samples.


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    shape: tuple[int, int]
    dtype: np.dtype
    read: Reader
    """Stored values, [band, row, col]: grey or red, green and blue, and then alpha if there is one."""
    colours: int = 1
    has_alpha: bool = False
    palette: np.ndarray | None = None
    """uint8 [index, RGBA]."""
    bits: int | None = None
    """Of a whole number, where the file stores fewer than its type has."""
    is_picture: bool = False
    """Whether image conventions apply: values run from black to white, and alpha is not a nodata mask."""
    nodata: float | None = None
    read_mask: Reader | None = None
    """[row, col], zero where there is no data."""
    scale: float = 1.0
    offset: float = 0.0
    unit: str | None = None
    transform: np.ndarray | None = None
    """3 x 3: takes (col, row, 1), counted from the first pixel's outer corner, to the file's coordinates."""
    crs: Any = None
    """A rasterio CRS. Only a file with a transform has one."""
    cell_size: float | None = None
    """That of the world that it was exported from, whose scale may be true at another place than its centre."""
    legend: Legend | None = None
    """What was written beside it, if it is one of our own exports."""
    notes: tuple[str, ...] = ()

    @property
    def top_code(self) -> int:
        """White, in a file of whole numbers."""
        return 2**self.bits - 1 if self.bits and self.palette is None else int(np.iinfo(self.dtype).max)

    def channels(self, bands: np.ndarray) -> np.ndarray:
        """What `read` gave as grey or as red, green and blue: without alpha, and through the palette."""
        if self.palette is None:
            return bands[: self.colours]
        if bands[0].max() >= len(self.palette):
            raise SculptError("it uses colours that its palette lacks; export it again")
        return self.palette.T[:3, bands[0]]

    def glance(self, rows: slice, cols: slice) -> np.ndarray:
        """A window of the first band as stored, in float64 with NaN for no data."""
        values = self.read(rows, cols)[0]
        void = void_values(values, self.nodata)
        return (values if void is None else np.where(void, np.nan, values)).astype(np.float64)

    def flipped(self) -> Dataset:
        """With its rows in the other order."""

        def flip(read: Reader) -> Reader:
            end = self.shape[0]
            return lambda rows, cols: read(slice(end - rows.stop, end - rows.start), cols)[..., ::-1, :]

        return replace(self, read=flip(self.read), read_mask=flip(self.read_mask) if self.read_mask else None)


def from_rows(read_rows: Callable[[int, int], Iterable[np.ndarray]], bands: int, width: int, dtype: type) -> Reader:
    """For a format that decodes only whole rows. `read_rows(start, stop)` gives each band, a few rows at a time."""
    if width > _AT_ONCE:
        raise SculptError(f"its rows have {width:,} samples, and the most is {_AT_ONCE:,}; export it in tiles")

    def read(rows: slice, cols: slice) -> np.ndarray:
        result: np.ndarray = np.empty((bands, rows.stop - rows.start, cols.stop - cols.start), dtype)
        for top in range(rows.start, rows.stop, step := _AT_ONCE // width):
            bottom = min(top + step, rows.stop)
            for band, values in zip(result, read_rows(top, bottom), strict=True):
                band[top - rows.start : bottom - rows.start] = values.reshape(-1, width)[:, cols]
        return result

    return read


def void_values(values: np.ndarray, nodata: float | None) -> np.ndarray | None:
    """Where the value itself means "no data". The extremes spare a clean file every comparison."""
    if values.dtype.kind == "u" and nodata is None:
        return None
    low, high = float(values.min()), float(values.max())
    void = None if low > -HUGE and high < HUGE else ~(np.abs(values) < HUGE)
    for marker in (nodata, _SRTM_VOID):
        if marker is not None and abs(marker) < HUGE and not (marker < low or marker > high):
            void = values == marker if void is None else void | (values == marker)
    return void
