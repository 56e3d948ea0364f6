"""Checks a simplified solid against the true one, both ways, wherever it differs from one that is known to be near."""

from collections.abc import Iterator

import numpy as np

from sculpt.export.boxes import any_in, covered
from sculpt.export.solids import GROUND, Solid
from sculpt.formats.spool import lots
from sculpt.geometry.parts import crossed, unit, vertex_normals
from sculpt.geometry.triangles import first_equal


def strays(true: Solid, near: Solid, fewer: Solid, spacing: float, reach: float) -> np.ndarray:
    """Points of `true` and of `fewer` that are over `reach` from the other, or in a new triangle with no area.

    The ground of `near` lies within that of the true ground, straight above or below it. `spacing` is the widest cell.
    """
    is_lost, is_new = _unshared(near, fewer)
    lost = near.triangles[is_lost & (near.labels == GROUND)]
    shape, (x, z), first, last = _from_above(true.vertices, near.vertices, lost, spacing)
    doubtful = true.only(covered(shape, first, last)[z, x][true.triangles[:, 0]] | (true.labels != GROUND))
    new = fewer.only(is_new)
    left_behind = _apart(fewer, _samples(doubtful, 0), spacing, reach)
    gone_astray = _apart(true, _samples(new, len(doubtful.triangles) - len(new.triangles)), spacing, reach)
    return np.concatenate([left_behind, gone_astray, _slivers(new)])


def _apart(solid: Solid, samples: Iterator[tuple[np.ndarray, np.ndarray]], spacing: float, reach: float) -> np.ndarray:
    points = np.concatenate([solid.unproved(*some, reach) for some in samples])
    return solid.only(beside(solid, points, max(spacing, reach))).beyond(points, reach) if len(points) else points


def _slivers(solid: Solid) -> np.ndarray:
    """The corners of triangles so thin that rounding them to Float32, at any scale, could leave a line."""
    corners = solid.vertices[solid.triangles].astype(np.float64)
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    rounding = 4 * np.finfo(np.float32).eps * abs(solid.vertices).max(initial=0)
    return corners[np.linalg.norm(crossed(corners), axis=1) <= rounding * longest].reshape(-1, 3)


def _unshared(one: Solid, other: Solid) -> tuple[np.ndarray, np.ndarray]:
    """For each of the two, which of its triangles the other lacks."""
    names = first_equal(np.concatenate([one.vertices, other.vertices]))
    corners = names[np.concatenate([one.triangles, other.triangles + len(one.vertices)])]
    _, kinds = np.unique(np.sort(corners, axis=1).view(f"V{3 * names.itemsize}").ravel(), return_inverse=True)
    own, others = np.split(kinds, [len(one.triangles)])
    return ~np.isin(own, others), ~np.isin(others, own)


def beside(solid: Solid, points: np.ndarray, margin: float) -> np.ndarray:
    """Which of its triangles have, as seen from above, one of the points within about `margin` of their box."""
    shape, cells, first, last = _from_above(points, solid.vertices, solid.triangles, margin)
    flags = np.zeros(shape, bool)
    flags[cells[1], cells[0]] = True
    return any_in(flags, first, last)


def _from_above(
    points: np.ndarray, vertices: np.ndarray, triangles: np.ndarray, size: float
) -> tuple[tuple[int, int], np.ndarray, np.ndarray, np.ndarray]:
    """On a grid of that cell size: its shape, the points' cells, and the triangles' boxes with a cell to spare."""
    cells = np.rint(np.concatenate([points, vertices]).T[::2] / size).astype(int, order="C")
    cells -= cells.min(axis=1, keepdims=True) - 1
    corners, (cols, rows) = cells[:, len(points) :].take(triangles.T, axis=1), cells.max(axis=1) + 2
    return (rows, cols), cells[:, : len(points)], corners.min(axis=1) - 1, corners.max(axis=1) + 1


def _samples(solid: Solid, more: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Points and normals: its vertices, the middles of its edges and faces, and about that many more on its ground."""
    vertices, triangles = solid.vertices, solid.triangles
    yield vertices, vertex_normals(vertices, triangles)
    faces = crossed(vertices[triangles].astype(np.float64))
    areas = np.linalg.norm(faces, axis=1) * (solid.labels == GROUND)
    counts = (areas * max(more, 0) / max(areas.sum(), 1e-30)).astype(int)
    random = np.random.default_rng(0)
    for some, normals, extra in zip(lots(triangles), lots(unit(faces)), lots(counts), strict=True):
        corners, again = vertices[some].astype(np.float64), np.arange(len(some)).repeat(extra)
        face, corner = np.nonzero(some < np.roll(some, -1, axis=1))
        points = [
            corners.mean(axis=1),
            (corners[face, corner] + corners[face, (corner + 1) % 3]) / 2,
            np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), len(again)), corners[again]),
        ]
        yield np.concatenate(points), np.concatenate([normals, normals[face], normals[again]])
