"""The shapes that Add and Carve sweep, other than a plain sphere: their size, their dabs and their kernels."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np

from sculpt.brushes.base import Brush, Choice
from sculpt.brushes.closed_mesh import closed_mesh
from sculpt.brushes.effort import PASS
from sculpt.brushes.kernels import brush_kernel
from sculpt.brushes.mesh_grid import GRID, grid_work, mesh_grid
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import DAB, Dab, Placer, Point, sweep_dabs
from sculpt.field.lattice import BAND, Lattice
from sculpt.geometry.asset import Asset
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, vec2f, vec3f, vec3i

SHAPES = Choice(("sphere", "box", "cylinder"))

_FORM = Struct("Form", x_axis=vec3f, y_axis=vec3f, z_axis=vec3f, half=vec3f, floor=f32)
_DAB = Struct(
    "Dab", anchor=vec3i, start=vec3f, end=vec3f, low=vec3i, high=vec3i, sizes=vec2f, entry=vec2f, exit=vec2f, cone=f32
)
"""With its box, the shape's size at each end, and the bounds of its floor: see `lib/shaped.wgsl`."""
_STEEPEST = 2.0
"""Rise over run. A steeper segment is a shaft, whose floor is level at its lower end."""
_DECLARED = (_FORM, GRID, Constants(BANK=_STEEPEST + 0.5))
_NO_WAY = (0.0, 0.0)


def _turn(degrees: Point) -> np.ndarray:
    """Right-handed about x, then z, then y, so that a shape is tilted before it is given its heading."""
    matrix = np.eye(3)
    for axis in (0, 2, 1):
        step, u, v = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
        cos, sin = (round(ratio(math.radians(degrees[axis])), 15) for ratio in (math.cos, math.sin))
        step[u, u], step[u, v], step[v, u], step[v, v] = cos, -sin, sin, cos
        matrix = step @ matrix
    return matrix


class Shape:
    """In metres."""

    def __init__(self, kind: str | Asset, half: np.ndarray, rotation: Point, floor: float | None, blend: float) -> None:
        self.kind, self.half, self.floor, self.blend = kind, half, floor, blend
        self.turn = _turn(rotation)
        axes = self.turn * half
        if isinstance(kind, Asset):
            vertices = closed_mesh(kind).vertices @ axes.T
            extent, radius = np.abs(vertices).max(axis=0), np.linalg.norm(vertices, axis=1).max()
        elif kind == "box":
            extent, radius = np.abs(axes).sum(axis=1), np.linalg.norm(half)
        elif kind == "cylinder":
            extent = np.linalg.norm(axes[:, ::2], axis=1) + np.abs(axes[:, 1])
            radius = math.hypot(half[::2].max(), half[1])
        else:
            extent, radius = np.linalg.norm(axes, axis=1), half.max()
        self.extent: np.ndarray = extent
        """How far it reaches from its middle along each of the world's axes."""
        self.radius = float(radius)

    def work(self, lattice: Lattice) -> tuple[float, float]:
        """That of making a mesh's grid, and that of a dab."""
        cell = lattice.cell_size
        margin = self.blend / cell + BAND
        x, y, z = (2 * (self.extent / cell + margin)).tolist()
        each = 2 * PASS + 4 * min(x, lattice.cols) * y * min(z, lattice.rows)
        if isinstance(self.kind, Asset):
            return grid_work(closed_mesh(self.kind), self.half / cell, self.extent / cell, margin), each
        return 0.0, each

    def paint(self, brush: Brush, passes: Passes, dabs: list[Dab]) -> None:
        cell = passes.cell_size
        form = _FORM.pack(*self.turn.T.ravel(), *self.half / cell, (self.floor or 0.0) / cell)
        number = SHAPES.index(self.kind) if isinstance(self.kind, str) else None
        kernel = _kernel(brush.sign, brush.layout, number, self.floor is not None, not self.blend)
        for bindings, run in self._runs(passes, dabs):
            passes.sweep(run, not self.blend, kernel, form=form, **bindings)

    def _runs(self, passes: Passes, dabs: list[Dab]) -> Iterator[tuple[dict[str, Any], list[Dab]]]:
        """A mesh needs a grid for each size, and the stroke keeps the latest."""
        if not isinstance(self.kind, Asset):
            yield {}, dabs
            return
        cell, mesh = passes.cell_size, closed_mesh(self.kind)
        for size, group in groupby(dabs, lambda dab: float(_record(dab)["sizes"][0])):
            run = list(group)
            if size not in passes.kept:
                passes.kept.clear()
                axes, centre = self.turn * self.half * (size / cell), _record(run[0])["start"].astype(float)
                passes.kept[size] = mesh_grid(passes.edit.field.gpu, mesh, axes, self.blend / cell + BAND, centre)
            yield passes.kept[size], run


def _record(dab: Dab) -> np.void:
    return np.frombuffer(dab.packed, _DAB.dtype)[0]


@cache
def _kernel(sign: float, layout: Struct, number: int | None, has_floor: bool, accumulate: bool) -> Kernel:
    shader, overrides = ("mesh", {}) if number is None else ("convex", {"SHAPE": number})
    overrides |= {"HAS_FLOOR": has_floor, "ACCUMULATE": accumulate, "IS_VOLUME": True}
    return brush_kernel(f"brushes/sweep_{shader}.wgsl", sign, layout, _DAB, *_DECLARED, **overrides)


class ShapePlacer(Placer):
    """Sweeps a convex shape, and sets down copies of a mesh.

    A floor is made of a strip under each segment, and a level landing in the wedge at each joint and round each end.
    """

    def __init__(self, shape: Shape, cell_size: float, reach: float, limits: Box) -> None:
        super().__init__(reach, limits, is_continuous=isinstance(shape.kind, str))
        self._extent, self._margin = shape.extent / cell_size, shape.blend / cell_size + BAND
        self._has_floor = shape.floor is not None
        self._last: tuple[Point, float] | None = None
        self._heading: Point = _NO_WAY

    def to(self, point: Point | None, size: float) -> list[Dab]:
        if not point:
            return self.end()
        if not self.is_continuous:
            return self._dabs((point, size), (point, size))
        tail, head, self._last = self._last, (point, size), (point, size)
        if not tail:  # Which way the floor will slope from here is not known yet.
            return self._dabs(head, head, cone=1.0)
        if tail == head:
            return []
        x, y, z = (b - a for a, b in zip(tail[0], point, strict=True))
        run = math.hypot(x, z)
        before, heading = self._heading, (x / run, z / run) if run * _STEEPEST > abs(y) else _NO_WAY
        self._heading = heading
        landing = self._dabs(tail, tail, before, heading) if self._has_floor and heading != before else []
        return landing + self._dabs(tail, head, heading, heading)

    def end(self) -> list[Dab]:
        tail, heading = self._last, self._heading
        self._last, self._heading = None, _NO_WAY
        return self._dabs(tail, tail, heading) if tail and self._has_floor else []

    def _dabs(
        self,
        tail: tuple[Point, float],
        head: tuple[Point, float],
        entry: Point = _NO_WAY,
        exit: Point = _NO_WAY,
        cone: float = 0.0,
    ) -> list[Dab]:
        dabs, way = [], np.subtract(head[0], tail[0])
        for dab in sweep_dabs(tail[0], head[0], self._reach, self._limits):
            anchor, start, end = np.frombuffer(dab.packed, DAB.dtype)[0].item()
            ends = np.array([start, end], float) + anchor
            shares = np.clip((ends - tail[0]) @ way / (way @ way), 0, 1) if way.any() else np.arange(2.0)
            sizes = tail[1] + shares * (head[1] - tail[1])
            room = sizes[:, None] * self._extent + self._margin
            low, high = np.floor(ends - room).min(axis=0) + 1, np.ceil(ends + room).max(axis=0)
            box = dab.box.clip(Box(*map(int, low), *map(int, high)))
            if box.samples:
                dabs.append(Dab(_DAB.pack(*anchor, *start, *end, *box, *sizes, *entry, *exit, cone), box, dab.core))
        return dabs
