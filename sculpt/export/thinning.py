"""Fewer triangles on plain ground, by adding the worst sample to each triangle until all are near enough.

The old and the new surface are both flat between their sides. So their heights differ most at a sample or where two
sides cross, and checking those places proves the bound everywhere.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sculpt.geometry.delaunay import Delaunay
from sculpt.geometry.triangles import ranges


class PlainGround:
    """The cells of a surface, `spacing` wide, that have just their two height triangles."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, spacing: float) -> None:
        col, row = places = np.rint(vertices.T[::2].astype(np.float64) / spacing).astype(int)
        rows, cols = shape = row.max() + 1, col.max() + 1
        exact = np.flatnonzero((places.astype(np.float32) * np.float32(spacing) == vertices.T[::2]).all(axis=0))
        self._vertices, self._vertex_at = vertices, np.full(shape, -1, np.int32)
        self._vertex_at[row[exact], col[exact]] = exact
        sample_of = np.full(len(vertices), -rows * cols)
        sample_of[self._vertex_at[self._vertex_at >= 0]] = np.flatnonzero(self._vertex_at >= 0)

        a, b, c = sample_of[triangles.T]
        is_first, is_second = (b - a == cols) & (c - a == 1), (b - a == cols - 1) & (c - a == cols)
        cells = a - is_second
        is_half = (is_first | is_second) & (cells >= 0) & (cells % cols < cols - 1)
        is_plain = np.bincount(cells[is_half], minlength=rows * cols).reshape(shape) == 2
        self._is_plain = is_plain[:-1, :-1]
        self.rest = triangles[~(is_half & is_plain.take(cells, mode="clip"))]
        """The surface's other triangles."""

    def thinned(self, bound: float, progress: Callable[[float], object]) -> np.ndarray:
        """Triangles within `bound` of its height, on some of its vertices and on all that it shares with the rest."""
        if not self._is_plain.any():
            return self.rest[:0]
        is_known = _corners_of(self._is_plain)
        is_needed = is_known & (_corners_of(~self._is_plain) | np.isin(self._vertex_at, self.rest))
        heights = np.where(is_known, self._vertices[self._vertex_at, 1].astype(np.float64), np.nan)
        found = _fitted(heights, is_needed, bound, progress)
        rows, cols = (corners.sum(axis=1) // 3 for corners in np.divmod(found, heights.shape[1]))
        return self._vertex_at.take(found[self._is_plain[rows, cols]])


def _corners_of(cells: np.ndarray) -> np.ndarray:
    around = np.pad(cells, 1)
    return around[1:, 1:] | around[1:, :-1] | around[:-1, 1:] | around[:-1, :-1]


def _fitted(
    heights: np.ndarray, is_needed: np.ndarray, bound: float, progress: Callable[[float], object]
) -> np.ndarray:
    """Triangles of samples that cover the grid, have the needed ones, and are within the bound of all but NaN."""
    mesh, todo = Delaunay(*heights.shape), np.arange(2)
    # In a random order, each needed sample halves a run of them, more or less.
    urgency = np.where(is_needed, bound * (2 + np.random.default_rng(0).random(heights.shape)), 0).ravel()
    homes, gaps, is_corner = np.empty(heights.size, int), np.empty(heights.size), np.zeros(heights.size, bool)
    while True:
        is_corner[corners := mesh.triangles[todo]] = True
        owners, samples, errors = _covered(heights, corners)
        errors = np.fmax(errors, urgency[samples]) * ~is_corner[samples]
        homes[samples], gaps[samples] = todo[owners], errors
        progress(1 - min(len(samples) / heights.size, 1))
        has_failed = np.zeros(len(todo), bool)
        has_failed[owners[errors > bound]] = True
        wanted, others = [samples[errors > bound]], np.flatnonzero(~has_failed)
        for owners, ends in _crossings(heights, corners[others], bound):
            has_failed[others[owners]] = True
            wanted.append(ends[~is_corner[ends]])
        if not has_failed.any():
            return mesh.triangles
        points = np.concatenate(wanted)
        worst = np.zeros(len(mesh.triangles))
        np.maximum.at(worst, homes[points], gaps[points])
        points = points[gaps[points] == worst[homes[points]]]
        is_stale = mesh.insert(points, homes[points])
        is_stale[todo[has_failed]] = True
        todo = np.flatnonzero(is_stale)


def _covered(heights: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each sample in or on each triangle: that triangle, the sample, and its height from the triangle."""
    (z, x), y = np.divmod(corners.T, heights.shape[1]), heights.take(corners.T)
    dx, dy, dz = (np.roll(each, -1, axis=0) - each for each in (x, y, z))
    area = dx[0] * dz[1] - dz[0] * dx[1]
    east, south = (dy[0] * dz[1] - dz[0] * dy[1]) / area, (dx[0] * dy[1] - dy[0] * dx[1]) / area

    depths = np.ptp(z, axis=0) + 1
    owners, rows = np.arange(len(corners)).repeat(depths), ranges(z.min(axis=0), depths)
    x, z, dx, dz = (each.repeat(depths, axis=1) for each in (x, z, dx, dz))
    meets = x + (rows - z) * dx / np.where(dz, dz, 1)  # Exact where it is whole.
    first = np.ceil(meets.max(axis=0, where=dz > 0, initial=0)).astype(int)
    widths = meets.min(axis=0, where=dz < 0, initial=heights.shape[1]).astype(int) + 1 - first
    starts = y[0, owners] + south[owners] * (rows - z[0]) + east[owners] * (first - x[0])
    owners, samples = owners.repeat(widths), ranges(first := rows * heights.shape[1] + first, widths)
    planes = starts.repeat(widths) + east[owners] * (samples - first.repeat(widths))
    return owners, samples, np.abs(heights.take(samples) - planes)


def _crossings(heights: np.ndarray, corners: np.ndarray, bound: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Where their sides pass too far over or under the grid's: the triangle, and the two samples either side.

    Two triangles run opposite ways along a side, and only one of them looks at each crossing.
    """
    cols, a, b = heights.shape[1], corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    dz, dx = np.subtract(np.divmod(b, cols), np.divmod(a, cols))
    low, rise = heights.take(a), heights.take(b) - heights.take(a)
    # For rows, columns and diagonals: the lines passed, the samples gone along them, and the step of each.
    for lines, along, across, onward in ((dz, dx, cols, 1), (dx, dz, 1, cols), (dx + dz, dx, cols, 1 - cols)):
        counts = np.maximum(lines - 1, 0)
        sides, passed = np.arange(len(a)).repeat(counts), ranges(np.ones_like(counts), counts)
        whole, rest = np.divmod(passed * along[sides], lines := lines[sides])
        before = a[sides] + passed * across + whole * onward
        ends = np.stack([before, before + onward * (rest > 0)])
        first, second = heights.take(ends)
        is_far = np.abs(first - low[sides] + ((second - first) * rest - rise[sides] * passed) / lines) > bound
        yield sides[is_far] // 3, ends[:, is_far]
