"""Works out where a file's samples lie, in metres east and south of its north-west sample."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from rasterio.crs import CRS

from sculpt.errors import SculptError
from sculpt.formats.dataset import HUGE, Dataset
from sculpt.formats.georeference import Georeference, ground_lengths, metres_per_radian

DRIFT = 0.01
"""Spacings and angles count as equal if they move no sample by this many cells. Headers are often rounded."""
_CLIFF = 50  # No ground has this slope on average.


@dataclass(frozen=True)
class Placement:
    to_metres: np.ndarray
    """3 x 3: takes a sample's (col, row, 1) to (x, z, 1)."""
    extent: np.ndarray
    """The largest x and z of any sample. The smallest are zero."""
    cell_size: float
    """The spacing of the square grid that stands for the file unless it is resampled."""
    crs: str | None
    to_crs: np.ndarray
    """3 x 3: takes a sample's (col, row, 1) to the file's coordinates."""

    def georeference(self, origin: np.ndarray) -> Georeference | None:
        """For a world whose (0, 0) lies at `origin`."""
        if self.crs is None:
            return None
        matrix = (self.to_crs @ np.linalg.inv(self.to_metres))[:2]
        centre = matrix @ (*self.extent / 2, 1)
        matrix[:, 2] = matrix @ (*origin, 1)
        return Georeference(self.crs, tuple(matrix.ravel().tolist()), float(centre[0]))


def place(dataset: Dataset, cell_size: float | None, notes: list[str]) -> Placement:
    """Adds what it assumes or changes to `notes`."""
    last = np.array(dataset.shape[::-1]) - 1
    transform = np.eye(3) if dataset.transform is None else dataset.transform
    if not (np.abs(transform) < HUGE).all() or np.linalg.det(transform) == 0:
        raise SculptError("its pixel size is zero or not a number; repair its georeferencing")
    # The transform starts at the corner of the first pixel, and its sample lies at the centre.
    to_crs = transform @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    steps = to_crs[:2, :2] * [[1], [-1]]
    crs = _guess_crs(dataset, notes) if dataset.crs is None and cell_size is None else dataset.crs

    if dataset.cell_size:
        steps = np.sign(steps) * dataset.cell_size
    elif crs is not None:
        steps = steps * _metres_per_unit(crs, to_crs[:2] @ (*last / 2, 1), notes)[:, None]
    elif dataset.transform is None:
        steps = np.eye(2) * (cell_size or 1.0)
    elif cell_size is not None:
        steps = steps / np.hypot(*steps[:, 0]) * cell_size

    steps, spacing = _square_up(steps, last.max(), crs is not None and crs.is_geographic, notes)
    if crs is not None and cell_size is not None and not math.isclose(cell_size, spacing, rel_tol=1e-5):
        raise SculptError(
            f"it says that its samples are {spacing:g} m apart, but cell_size is {cell_size:g}; "
            "leave cell_size out, and use resample to change the spacing"
        )
    to_metres = np.eye(3)
    to_metres[:2] = np.column_stack([steps, -np.minimum(steps, 0) @ last])
    on_a_globe = crs is not None and (crs.is_geographic or crs.is_projected)
    return Placement(to_metres, np.abs(steps) @ last, spacing, crs.to_wkt() if on_a_globe else None, to_crs)


def _guess_crs(dataset: Dataset, notes: list[str]) -> Any:
    """WGS 84 for a grid whose numbers make sense only as degrees, and otherwise None."""
    if dataset.transform is None:
        notes.append("the file gives no cell size, so 1 m was assumed; set cell_size to change it")
        return None
    rows, cols = dataset.shape
    corners = dataset.transform[:2] @ [[0, cols, 0, cols], [0, 0, rows, rows], [1, 1, 1, 1]]
    size = float(np.hypot(*dataset.transform[:2, 0]))
    fits = (np.abs(corners).max(axis=1) <= np.array([360, 90]) + size).all()
    # It takes two signs of three, since each alone is true of some site plan or laboratory model.
    is_fine, is_off_origin = size < 0.01, (np.abs(corners).max(axis=0) > size).all()
    degrees = fits and size <= 1 and sum([is_fine, is_off_origin, _mean_step(dataset) > _CLIFF * size]) >= 2
    notes.append(
        f"the file gives no unit for its pixel size of {size:g}, so "
        f"{'degrees' if degrees else 'metres'} were assumed; set cell_size to change it"
    )
    if not degrees:
        return None
    return CRS.from_epsg(4326)


def _mean_step(dataset: Dataset) -> float:
    """Between neighbours along the middle row."""
    rows, cols = dataset.shape
    steps = np.abs(np.diff(dataset.glance(slice(rows // 2, rows // 2 + 1), slice(0, min(cols, 1 << 16)))))
    return float(np.nansum(steps) / max(np.count_nonzero(steps > 0), 1) * abs(dataset.scale))


def _metres_per_unit(crs: Any, centre: np.ndarray, notes: list[str]) -> np.ndarray:
    """Metres east and south for one unit of each of the file's coordinates."""
    unit, factor = crs.units_factor
    wkt = crs.to_wkt()
    if crs.is_geographic:
        latitude = centre[1] * factor
        if abs(latitude) >= math.pi / 2:
            raise SculptError(
                f"it says that it is in degrees, but its centre is at latitude {centre[1]:g}; "
                "give the file its true coordinate system"
            )
        notes.append(f"degrees were reprojected to metres, true at latitude {math.degrees(latitude):.2f}")
        return metres_per_radian(wkt, latitude) * factor
    if re.search(r'(PROJECTION|METHOD)\["(Mercator|Popular.Visualisation)', wkt):
        # One scale for both axes, so that the samples are kept. The two differ by under 0.7%.
        scale = float(ground_lengths(wkt, centre[:, None], np.eye(2)).mean())
        if abs(scale / factor - 1) > 0.005:
            notes.append(f"Mercator distances were scaled by {scale:.4f}, to true metres at the centre")
            return np.full(2, scale)
    if factor != 1:
        notes.append(f"distances were converted from {unit} to metres")
    return np.full(2, factor)


def _square_up(steps: np.ndarray, span: int, keep_rows: bool, notes: list[str]) -> tuple[np.ndarray, float]:
    """The metres of a column step and a row step (as columns), rid of rounding, and the square spacing."""
    across, down = np.hypot(*steps).tolist()
    steps = np.where(np.abs(steps) * span < DRIFT * min(across, down), 0.0, steps)
    if steps[0, 1] or steps[1, 0]:
        notes.append("the file's grid is rotated, so it was resampled to put north up")
    if abs(across - down) * span < DRIFT * min(across, down):
        return steps * [down / across, 1], down
    if not keep_rows:
        notes.append(f"the file's {across:g} x {down:g} m pixels were resampled to square cells")
    return steps, down if keep_rows else min(across, down)
