"""Closes a terrain mesh with four walls and a base, following caves that reach the world's edge.

Each wall is a set of polygons with holes, bounded by the mesh's rim, the base, and the solid stretches of the
two vertical lines at its ends. A simple rim needs no new vertices but the four feet of those lines.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from manifold3d import triangulate

from sculpt.errors import SculptError
from sculpt.geometry.cases import Triangle
from sculpt.geometry.proof import Side, loops, sides
from sculpt.geometry.triangles import Triangles

# Each wall's rightward and upward axes, seen from outside. Wall i runs from foot i to the next.
_PLANES = np.array([[(0, 0, 1), (0, 1, 0)], [(1, 0, 0), (0, 1, 0)], [(0, 0, -1), (0, 1, 0)], [(-1, 0, 0), (0, 1, 0)]])
# The library bridges a hole from its rightmost vertex. Where several tie, the bridge can run along the hole's own
# side and leave triangles without area, so the wall is turned by an angle that no lattice line has.
_TURN = np.array([(np.cos(0.1), np.sin(0.1)), (-np.sin(0.1), np.cos(0.1))])


class Fence(NamedTuple):
    """Where the four walls stand, as the Float32 coordinates that vertices on them have."""

    west: float
    north: float
    east: float
    south: float

    @classmethod
    def of_cells(cls, x0: int, z0: int, x1: int, z1: int, cell_size: float) -> Fence:
        return cls(*(np.array([x0, z0, x1, z1], np.float32) * np.float32(cell_size)).tolist())

    def planes(self, vertices: np.ndarray) -> np.ndarray:
        """Whether each vertex lies in the west, south, east and north wall, as (4, n)."""
        x, _, z = vertices.T
        return np.stack([x == self.west, z == self.south, x == self.east, z == self.north])


def base_under(low: float, high: float, cell_size: float) -> float:
    """The height of the base, for a surface with those extremes."""
    return low - max(2 * cell_size, 0.02 * (high - low))


def close(mesh: Triangles, rows: int, cols: int, cell_size: float) -> Triangles:
    """A whole world's surface, with its walls and base."""
    base = base_under(float(mesh.vertices[:, 1].min()), float(mesh.vertices[:, 1].max()), cell_size)
    vertices, normals, added = walls_of(mesh, Fence.of_cells(0, 0, cols - 1, rows - 1, cell_size), base)
    return Triangles(vertices, normals, np.concatenate([mesh.triangles, added]))


def walls_of(mesh: Triangles, fence: Fence, base: float) -> Triangles:
    """The triangles that close a mesh, on its vertices and some more. Only its triangles along the fence matter.

    The rim must lie exactly on the fence, and turn corners at vertices. One that crosses or touches itself is closed
    too, though its walls may then overlap or lack area.
    """
    west, north, east, south = fence
    feet = np.array([(west, base, north), (west, base, south), (east, base, south), (east, base, north)], np.float32)
    vertices, first = np.concatenate([mesh.vertices, feet]), len(mesh.vertices)

    walls = [[*rim, (first + i, first + (i + 1) % 4)] for i, rim in enumerate(_rims(mesh, fence))]
    posts = [_posts(wall, vertices, feet[(i + 1) % 4]) for i, wall in enumerate(walls)]
    added = [(first, first + 2, first + 1), (first, first + 3, first + 2)]
    for i, wall in enumerate(walls):
        added += _fill([*wall, *posts[i], *((b, a) for a, b in posts[i - 1])], vertices, _PLANES[i])
    vertices, added = _untangle(vertices, added)

    w, s, e, n = fence.planes(vertices[first:]) * 1.0
    outward = np.column_stack([e - w, -1.0 * (vertices[first:, 1] == feet[0, 1]), s - n])
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    return Triangles(vertices, np.concatenate([mesh.normals, outward], dtype=np.float32), np.array(added, np.int32))


def _rims(mesh: Triangles, fence: Fence) -> list[list[Side]]:
    """For each wall, the opposites that the mesh's edges lack. They have the wall's rock on their left."""
    planes, y = fence.planes(mesh.vertices), mesh.vertices[:, 1]
    outer = np.logical_or.reduce(planes)[mesh.triangles]
    edges: set[Side] = set()
    for i, j in ((0, 1), (1, 2), (2, 0)):
        both = mesh.triangles[outer[:, i] & outer[:, j]]
        edges.update(zip(both[:, i].tolist(), both[:, j].tolist(), strict=True))
    a, b = np.array(sorted((b, a) for a, b in edges if (b, a) not in edges)).T
    within = planes[:, a] & planes[:, b]
    if not np.array_equal(np.sort(a), np.sort(b)) or not within.any(axis=0).all():
        raise SculptError("the surface has a gap, so it cannot be closed; if it came from a file, that is damaged")
    # A side along a corner line lies in two walls, and bounds the one that has the rock.
    within &= ~np.where(y[b] > y[a], np.roll(within, 1, axis=0), np.roll(within, -1, axis=0))
    return [list(zip(a[wall].tolist(), b[wall].tolist(), strict=True)) for wall in within]


def _posts(wall: list[Side], vertices: np.ndarray, foot: np.ndarray) -> list[Side]:
    """The solid stretches of the line over a wall's right foot, each from a floor up to a roof."""
    starts, ends = (Counter(column) for column in zip(*wall, strict=True))
    floors, roofs = (
        sorted((v for v in loose.elements() if (vertices[v] == foot)[::2].all()), key=lambda v: vertices[v, 1])
        for loose in (ends - starts, starts - ends)
    )
    return list(zip(floors, roofs, strict=True))


def _fill(wall: list[Side], vertices: np.ndarray, plane: np.ndarray) -> list[Triangle]:
    """Triangulates what lies to the left of a wall's sides, using every vertex."""
    # The library takes quadratic time over a straight run, so it sees only the ends of each.
    outlines, runs = [], {}
    for loop in map(np.array, loops(wall)):
        points = vertices[loop].astype(np.float64) @ plane.T
        (ax, ay), (bx, by) = (points - np.roll(points, 1, axis=0)).T, (np.roll(points, -1, axis=0) - points).T
        bends = np.flatnonzero((ax * by != ay * bx) | (ax * bx + ay * by <= 0))
        if len(bends) < 3:
            bends = np.arange(len(loop))
        outlines.append(loop[bends])
        twice = loop.tolist() * 2
        for i, j in pairwise([*bends.tolist(), bends[0] + len(loop)]):
            if j - i > 1:
                runs[twice[i], twice[j]] = twice[i : j + 1]
    found = triangulate([vertices[outline].astype(np.float64) @ plane.T @ _TURN for outline in outlines])
    return [part for a, b, c in np.concatenate(outlines)[found].tolist() for part in fan((a, b, c), runs)]


def _untangle(vertices: np.ndarray, triangles: list[Triangle]) -> tuple[np.ndarray, list[Triangle]]:
    """A rim that is not simple can have one diagonal drawn twice. Each spare copy gets a vertex at its middle."""
    triangles = [triangle for triangle in triangles if len(set(triangle)) == 3]
    while spare := sorted({(min(side), max(side)) for side, count in Counter(sides(triangles)).items() if count > 1}):
        runs = {}
        for middle, (a, b) in enumerate(spare, len(vertices)):
            runs[a, b], runs[b, a] = [a, middle, b], [b, middle, a]
        vertices = np.concatenate([vertices, vertices[np.array(spare)].mean(axis=1)])
        triangles = [part for triangle in triangles for part in fan(triangle, runs)]
    return vertices, triangles


def fan(triangle: Triangle, runs: dict[Side, list[int]]) -> Iterator[Triangle]:
    """Cuts a triangle at the vertices that lie along its sides, and takes those runs out of `runs`."""
    a, b, c = triangle
    for side, apex in (((a, b), c), ((b, c), a), ((c, a), b)):
        if side in runs:
            for p, q in pairwise(runs.pop(side)):
                yield from fan((p, q, apex), runs)
            return
    yield triangle
