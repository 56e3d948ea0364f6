"""Takes a grid's heights from a source, reading only the part that the grid needs.

Averaging comes first and goes strip by strip, so a huge file never has to fit in memory. Voids are repaired
next, at the coarser of the two spacings. Refining comes last, because a cubic cannot skip a void.
"""

import math

import numpy as np
lazy from rasterio import Affine
lazy from rasterio.warp import Resampling, reproject

from sculpt import checks
from sculpt.formats import voids
from sculpt.formats.grid import SMALLER
from sculpt.formats.placement import DRIFT
from sculpt.formats.resampling import Axis, average, resample
from sculpt.formats.source import Source

_STRIP = 1 << 19  # Samples read at a time.
_STRIP_BYTES = 48  # Memory for a sample being read: its bands, masks and float64 steps.
_RESULT_BYTES = 11  # And for a sample of the result: float32, with a copy of it or the masks and labels of its voids.
_VOID_MARGIN = 128
"""Samples read round a crop that cuts a void, to tell a lake (interpolated) from the sea (made low)."""


def sample(
    source: Source, to_file: np.ndarray, shape: tuple[int, int], nodata: str | float
) -> tuple[np.ndarray, voids.Repair]:
    """Finite float32 heights, and how voids were repaired. `to_file` takes (col, row, 1) to the file's."""
    what = f"a result of {shape[0]:,} x {shape[1]:,} samples"
    checks.host_memory(what, _RESULT_BYTES * math.prod(shape), SMALLER)
    rotated = to_file[0, 1] or to_file[1, 0]
    heights, repair = (_rotated if rotated else _aligned)(source, to_file, shape, nodata)
    return np.ascontiguousarray(heights), repair


def _aligned(
    source: Source, to_file: np.ndarray, shape: tuple[int, int], nodata: str | float
) -> tuple[np.ndarray, voids.Repair]:
    row_step, col_step = to_file[1, 1], to_file[0, 0]
    rows = _ascending(to_file[1, 2], row_step, shape[0], source.shape[0])
    cols = _ascending(to_file[0, 2], col_step, shape[1], source.shape[1])

    (coarse_rows, fine_rows), (coarse_cols, fine_cols) = rows.stages(0), cols.stages(0)
    heights = _read_coarse(source, coarse_rows, coarse_cols)
    wider = rows.stages(_VOID_MARGIN), cols.stages(_VOID_MARGIN)
    border_void = np.isnan(heights[[0, -1]]).any() or np.isnan(heights[:, [0, -1]]).any()
    if border_void and (wider[0][0].count, wider[1][0].count) != heights.shape:
        (coarse_rows, fine_rows), (coarse_cols, fine_cols) = wider
        heights = _read_coarse(source, coarse_rows, coarse_cols)

    repair = voids.repair(heights, nodata) if source.void_count else voids.Repair()
    needed = tuple(slice(axis.span.start, axis.span.stop) for axis in (fine_rows, fine_cols))
    heights = resample(heights[needed], fine_rows, fine_cols)
    return heights[:: int(np.sign(row_step)), :: int(np.sign(col_step))], repair


def _ascending(start: float, step: float, count: int, size: int) -> Axis:
    """The same positions from the lowest up, on whole samples if only rounding keeps them off."""
    start, step = min(start, start + step * (count - 1)), abs(step)
    if abs(step - 1) * count < DRIFT and abs(start - round(start)) < DRIFT:
        return Axis(round(start), 1, count, size)
    return Axis(max(start, 0), step, count, size)


def _rotated(
    source: Source, to_file: np.ndarray, shape: tuple[int, int], nodata: str | float
) -> tuple[np.ndarray, voids.Repair]:
    last_row, last_col = shape[0] - 1, shape[1] - 1
    corners = to_file[:2] @ [[0, last_col, 0, last_col], [0, 0, last_row, last_row], [1, 1, 1, 1]]
    steps = 1 / np.hypot(*np.linalg.inv(to_file[:2, :2]))
    cols, rows = map(_covering, corners, steps, source.shape[::-1], strict=True)
    from_coarse = np.array([[cols.step, 0, cols.start], [0, rows.step, rows.start], [0, 0, 1]])
    to_coarse = np.linalg.solve(from_coarse, to_file)
    to_coarse[:2, 2] -= to_coarse[:2, :2] @ (0.5, 0.5)  # GDAL places pixels by their corners.

    heights = np.empty(shape, np.float32)
    reproject(
        _read_coarse(source, rows, cols),
        heights,
        src_transform=Affine.translation(-0.5, -0.5),
        dst_transform=Affine(*to_coarse[:2].ravel()),
        # Any coordinate system serves, as long as it is the same on both sides.
        src_crs="EPSG:3857",
        dst_crs="EPSG:3857",
        src_nodata=np.nan,
        dst_nodata=np.nan,
        resampling=Resampling.cubic,
        # Otherwise GDAL takes the turned grid's larger bounding box for a change of scale, and blurs.
        XSCALE=1,
        YSCALE=1,
    )
    return heights, voids.repair(heights, nodata)


def _covering(positions: np.ndarray, step: float, size: int) -> Axis:
    """An axis that only averages or slices, and covers `positions` with room for a cubic."""
    step = step if step > 1 + DRIFT else 1
    low, high = np.clip([positions.min() - 3 * step, positions.max() + 3 * step], 0, size - 1).astype(int)
    return Axis.between(int(low), int(high), step, size)


def _read_coarse(source: Source, rows: Axis, cols: Axis) -> np.ndarray:
    """The file's heights on two axes that only average or slice, with NaN for voids."""
    strip = max(1, int(_STRIP / len(cols.span) / rows.step))
    in_strip = int(min((strip + 2) * rows.step, len(rows.span))) * len(cols.span)
    needed = in_strip * _STRIP_BYTES + rows.count * cols.count * _RESULT_BYTES
    checks.host_memory("reading it", needed, "take a smaller part with crop=(x0, z0, x1, z1)")
    heights = np.empty((rows.count, cols.count), np.float32)
    for results, part in rows.parts(strip):
        heights[results] = average(source.read(part.span, cols.span), part, cols)
    return heights
