"""Closes a terrain mesh with four walls and a base, following caves that reach the world's edge.

The walls are unrolled into a ring of strips, each one cell wide between two vertical lines. A piece of the
rim that crosses a whole strip is a roof or a floor of solid wall. A shorter one cuts a corner or a side off
one lattice square, and the solid part of that square is a convex polygon. Between a roof and the floor under
it the wall is zipped up, through every point that either neighbouring strip puts on its two lines.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from sculpt.geometry.triangles import Triangles

_Point = tuple[float, int]
"""A height on a known line, and its vertex."""


def close(mesh: Triangles, rows: int, cols: int, cell_size: float) -> Triangles:
    """The mesh's lattice points must be at float32(index) * float32(cell_size)."""
    walls = _Walls(mesh, rows, cols, np.float32(cell_size))
    for a, b in _rim(mesh, walls.xs[-1], walls.zs[-1]):
        walls.add_rim(a, b)
    return walls.build()


def _rim(mesh: Triangles, east: float, south: float) -> list[tuple[int, int]]:
    """The directed edges that have no opposite, all of which lie in the walls."""
    x, z = mesh.vertices[:, 0], mesh.vertices[:, 2]
    outer = ((x == 0) | (z == 0) | (x == east) | (z == south))[mesh.triangles]
    edges: set[tuple[int, int]] = set()
    for i, j in ((0, 1), (1, 2), (2, 0)):
        both = mesh.triangles[outer[:, i] & outer[:, j]]
        edges.update(zip(both[:, i].tolist(), both[:, j].tolist(), strict=True))
    return sorted(edge for edge in edges if edge[::-1] not in edges)


class _Walls:
    def __init__(self, mesh: Triangles, rows: int, cols: int, cell: np.float32) -> None:
        self._mesh, self._cell = mesh, cell
        self.xs: list[float] = (np.arange(cols, dtype=np.float32) * cell).tolist()
        self.zs: list[float] = (np.arange(rows, dtype=np.float32) * cell).tolist()
        xs, zs = self.xs, self.zs
        # Left to right seen from outside, which is the way that a rim edge with solid beneath it runs.
        self._ring = [
            *((0.0, z) for z in zs[:-1]),
            *((x, zs[-1]) for x in xs[:-1]),
            *((xs[-1], z) for z in zs[:0:-1]),
            *((x, 0.0) for x in xs[:0:-1]),
        ]
        self._line_at = {place: line for line, place in enumerate(self._ring)}
        self._points: list[dict[float, int]] = [{} for _ in self._ring]
        self._roofs: dict[int, list[tuple[float, float]]] = defaultdict(list)  # Heights, left and right.
        self._floors: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self._added: list[tuple[float, float, float]] = []
        self._triangles: list[tuple[int, int, int]] = []

    def add_rim(self, a: int, b: int) -> None:
        (ax, ay, az), (bx, by, bz) = self._mesh.vertices[a].tolist(), self._mesh.vertices[b].tolist()
        strip = self._strip_at((ax + bx) / 2, (az + bz) / 2)
        lines = (strip, (strip + 1) % len(self._ring))
        sides = []  # 0 on the strip's left line, 1 on its right, and None between them.
        for vertex, y, place in ((a, ay, (ax, az)), (b, by, (bx, bz))):
            line = self._line_at.get(place)
            sides.append(None if line is None else lines.index(line))
            if line is not None:
                self._points[line][y] = vertex
        if sides == [0, 1]:
            self._roofs[strip].append((ay, by))
        elif sides == [1, 0]:
            self._floors[strip].append((by, ay))
        else:
            self._fill_square(lines, (a, ay, sides[0]), (b, by, sides[1]))

    def _fill_square(
        self, lines: tuple[int, int], a: tuple[int, float, int | None], b: tuple[int, float, int | None]
    ) -> None:
        level = math.floor((a[1] + b[1]) / 2 / float(self._cell))
        bottom, top = (float(np.float32(k) * self._cell) for k in (level, level + 1))
        # Counter-clockwise, corner i is followed by side i: the bottom, right, top and left.
        corners = [(lines[0], bottom), (lines[1], bottom), (lines[1], top), (lines[0], top)]
        first, last = ((0 if y == bottom else 2) if side is None else 3 - 2 * side for _, y, side in (a, b))
        solid = [(first + 1 + i) % 4 for i in range((last - first) % 4)]
        polygon = [a[0], *(self._point(*corners[corner]) for corner in solid), b[0]]
        self._triangles += [(polygon[0], polygon[i], polygon[i + 1]) for i in range(1, len(polygon) - 1)]
        if 0 in solid and 1 in solid:
            self._roofs[lines[0]].append((bottom, bottom))
        if 2 in solid and 3 in solid:
            self._floors[lines[0]].append((top, top))

    def build(self) -> Triangles:
        mesh, count = self._mesh, len(self._ring)
        low, high = float(mesh.vertices[:, 1].min()), float(mesh.vertices[:, 1].max())
        base = float(np.float32(low - max(2 * float(self._cell), 0.02 * (high - low))))
        feet = [self._point(line, base) for line in range(count)]
        lines = [sorted(points.items()) for points in self._points]
        middle = self._add(self.xs[-1] / 2, base, self.zs[-1] / 2)
        for strip in range(count):
            after = (strip + 1) % count
            self._triangles.append((middle, feet[after], feet[strip]))
            floors = [(base, base), *sorted(self._floors[strip])]
            for floor, roof in zip(floors, sorted(self._roofs[strip]), strict=True):
                self._zip(_between(lines[strip], floor[0], roof[0]), _between(lines[after], floor[1], roof[1]))

        added = np.array(self._added, np.float32)
        x, y, z = added.T
        sideways = [(x == self.xs[-1]) * 1.0 - (x == 0), (z == self.zs[-1]) * 1.0 - (z == 0)]
        normals = np.column_stack([sideways[0], -1.0 * (y == base), sideways[1]]).astype(np.float32)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        extra = (added, normals, np.array(self._triangles, np.int32))
        return Triangles(*(np.concatenate(pair) for pair in zip(mesh, extra, strict=True)))

    def _zip(self, left: list[_Point], right: list[_Point]) -> None:
        i = j = 0
        while i + 1 < len(left) or j + 1 < len(right):
            if j + 1 == len(right) or (i + 1 < len(left) and left[i + 1] < right[j + 1]):
                self._triangles.append((left[i][1], right[j][1], left[i + 1][1]))
                i += 1
            else:
                self._triangles.append((left[i][1], right[j][1], right[j + 1][1]))
                j += 1

    def _strip_at(self, x: float, z: float) -> int:
        nx, nz = len(self.xs) - 1, len(self.zs) - 1
        along_x, along_z = bisect_right(self.xs, x) - 1, bisect_right(self.zs, z) - 1
        if x == 0:
            return along_z
        if z == self.zs[-1]:
            return nz + along_x
        return nz + nx + (nz - 1 - along_z if x == self.xs[-1] else nz + nx - 1 - along_x)

    def _point(self, line: int, y: float) -> int:
        if y not in self._points[line]:
            x, z = self._ring[line]
            self._points[line][y] = self._add(x, y, z)
        return self._points[line][y]

    def _add(self, x: float, y: float, z: float) -> int:
        self._added.append((x, y, z))
        return len(self._mesh.vertices) + len(self._added) - 1


def _between(points: list[_Point], low: float, high: float) -> list[_Point]:
    return points[bisect_left(points, (low, -1)) : bisect_right(points, (high, math.inf))]
