"""Gives heights to the samples that have none."""

from typing import NamedTuple

import numpy as np
lazy from rasterio.fill import fillnodata
lazy from scipy.ndimage import label

from sculpt.errors import SculptError
from sculpt.formats.resampling import Axis, average, resample

_CALL_COST = 2500  # One call of GDAL's fill takes as long as its work on about this many samples.
_LARGE_VOID = 256  # Samples.
_COARSE = 8  # Samples to one of the coarse copy that fills a large void.


class Repair(NamedTuple):
    levelled: int = 0
    """Samples that were set to `level`."""
    level: float = 0.0
    interpolated: int = 0

    def note(self, nodata: str | float, in_file: int) -> str | None:
        """One line for the user. `in_file` counts the voids as they were read, before any resampling."""
        count = self.levelled + self.interpolated
        if count + in_file == 0:
            return None
        if not isinstance(nodata, str):
            return f"{count + in_file:,} samples had no data, and were set to {nodata:g} m"
        if count == 0:
            return f"{in_file:,} samples had no data, and were left out of the averages"
        found = f"{count:,} samples had no data"
        if count != in_file:
            found += f" ({in_file:,} before resampling)"
        if nodata == "fill":
            return f"{found}, and were interpolated"
        return (
            f"{found}: {self.levelled:,} that reach the edge were set to the lowest height, "
            f"{self.level:g} m, and {self.interpolated:,} enclosed ones were interpolated; "
            "set nodata to change this"
        )


def repair(heights: np.ndarray, nodata: str | float) -> Repair:
    """Replaces every NaN, in place."""
    void = np.isnan(heights)
    count = int(np.count_nonzero(void))
    if not isinstance(nodata, str):
        heights[void] = nodata
        return Repair(count, nodata)
    if count == void.size:
        raise SculptError("the part that was read has no data; crop another part, or give nodata a height")
    if nodata == "fill":
        _interpolate(heights, void)
        return Repair(interpolated=count)
    sea = reaching_edge(void)
    lowest = float(np.fmin.reduce(heights, axis=None))
    np.copyto(heights, lowest, where=sea)
    _interpolate(heights, void ^ sea)
    at_edge = int(np.count_nonzero(sea))
    return Repair(at_edge, lowest, count - at_edge)


def reaching_edge(mask: np.ndarray) -> np.ndarray:
    """The part of a mask that is joined to the border, through side neighbours."""
    if not (mask[[0, -1]].any() or mask[:, [0, -1]].any()):  # Which spares the import.
        return np.zeros_like(mask)
    # A frame joins all that reaches the border into the first piece.
    return label(np.pad(mask, 1, constant_values=True))[0][1:-1, 1:-1] == 1


def _runs(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and the stop of each run of True."""
    bounds = np.flatnonzero(np.diff(line, prepend=False, append=False))
    return bounds[::2], bounds[1::2]


def _interpolate(heights: np.ndarray, void: np.ndarray) -> None:
    # GDAL pays for every sample that it is given, so it gets only the voids and their rims.
    for top, bottom in zip(*_runs(np.any(void, axis=1)), strict=True):
        lefts, rights = _runs(np.any(void[top:bottom], axis=0))
        if len(lefts) * _CALL_COST > (bottom - top + 2) * (rights[-1] - lefts[0]):
            lefts, rights = lefts[:1], rights[-1:]
        for left, right in zip(lefts, rights, strict=True):
            box = np.s_[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]
            _fill(heights[box])


def _fill(heights: np.ndarray) -> None:
    if np.count_nonzero(np.isnan(heights)) > _LARGE_VOID:
        _fill_far_from_data(heights)
    void = np.isnan(heights)
    np.copyto(heights, fillnodata(heights.copy(), ~void, max_search_distance=sum(void.shape)), where=void)


def _fill_far_from_data(heights: np.ndarray) -> None:
    """Fills from a coarse copy, because far from data GDAL is slow and leaves streaks."""
    down = [Axis.between(0, size - 1, _COARSE, size) for size in heights.shape]
    coarse = average(heights, *down)
    far = np.isnan(coarse)
    if far.all() or not far.any():
        return
    _fill(coarse)
    up = [Axis(0, 1 / axis.step, axis.size, axis.count) for axis in down]
    nearest = np.ix_(*(np.rint(np.arange(axis.count) * axis.step).astype(int) for axis in up))
    np.copyto(heights, resample(coarse, *up), where=far[nearest] & np.isnan(heights))
