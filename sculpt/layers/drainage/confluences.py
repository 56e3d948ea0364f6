"""Where a river that finds its own way runs in a drawn one's channel, only the drawn one is listed."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.spatial import cKDTree

_BANK = 1.5
"""Cells beyond a channel that still count as in it."""
_LONGEST_STRAY = 6
"""Samples. A river that is back in a channel within this many has not left it."""


def meetings(places: np.ndarray, drawn: Sequence[tuple[float, np.ndarray]], cell_size: float) -> np.ndarray:
    """For each (x, z) in the channel of a (width, points), the nearest of those points as (x, z). Elsewhere NaN."""
    found = np.full(places.shape, np.nan)
    for width, points in drawn:
        line, reach = points[:, ::2], max(width / 2, cell_size) + _BANK * cell_size
        near = np.flatnonzero(((places > line.min(axis=0) - reach) & (places < line.max(axis=0) + reach)).all(axis=1))
        gaps, nearest = cKDTree(line).query(places[near], distance_upper_bound=reach)
        found[near[gaps < reach]] = line[nearest[gaps < reach]]
    return found


def outside(points: np.ndarray, meetings: np.ndarray) -> list[np.ndarray]:
    """The parts of a river of (x, y, z) points that are in no channel. Each reaches to any drawn one it meets."""
    is_free = np.isnan(meetings[:, 0])
    if is_free.all():
        return [points]
    points = points.copy()
    points[~is_free, ::2] = meetings[~is_free]
    runs = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [
        points[max(start - 1, 0) : end + 1]
        for start, end in runs
        if start == 0 or end == len(points) or end - start > _LONGEST_STRAY
    ]
