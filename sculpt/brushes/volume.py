"""Brushes that work in three dimensions, turning the columns that they touch into volumes."""

import math
import os
import reprlib
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar

import numpy as np

from sculpt import checks
from sculpt.brushes.base import (
    Brush,
    Count,
    Distance,
    Loaded,
    Metres,
    OptionalLength,
    Seed,
    Share,
    SoftBrush,
    optional,
)
from sculpt.brushes.closed_mesh import checked_mesh
from sculpt.brushes.effort import PASS, checked_work, in_proportion
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab, Placer, Point, centre_of
from sculpt.brushes.shapes import SHAPES, Shape, ShapePlacer
from sculpt.brushes.site import Site
from sculpt.errors import SculptError
from sculpt.field.lattice import BAND, Lattice
from sculpt.geometry.asset import Asset
from sculpt.geometry.box import Box
from sculpt.gpu.layout import Struct, f32, vec3f

_SUBSTEP = 0.375
"""The most cells that one level-set step moves the surface. With its distance repair, more is unstable."""
_MOST_AMOUNT = _MOST_BLEND = 256
"""In cells."""
_MOST_FLATTEN_STEPS = 32
_PLANE = Struct("Brush", normal=vec3f, depth=f32, strength=f32, hardness=f32, steps=f32, substep=f32)


def _numbers(name: str, value: object, count: int | None, low: float = -math.inf, high: float = math.inf) -> Point:
    array = checks.real_array(name, value)
    if array.ndim != 1 or len(array) != (count or max(len(array), 1)):
        form = "three numbers, for x, y and z" if count else "one number for each point of the path"
        raise SculptError(f"{name} must be {form}, not {reprlib.repr(value)}")
    return tuple(checks.number(f"each of {name}", number, low, high) for number in array.tolist())


def _rotation(name: str, value: object) -> Point:
    return (0.0, checks.number(name, value), 0.0) if np.isscalar(value) else _numbers(name, value, 3)


def _direction(name: str, value: object) -> Point:
    if not math.hypot(*(way := _numbers(name, value, 3))):
        raise SculptError(f"{name} must point somewhere, such as (0, 1, 0) for up; it is zero")
    return way


Triple = tuple[float, float, float] | None
Place = Annotated[Triple, optional(partial(_numbers, count=3)), None]
Direction = Annotated[Triple, optional(_direction), None]
Stretch = Annotated[Triple, optional(partial(_numbers, count=3, low=0.001, high=1000)), None]
Rotation = Annotated[Triple | float, optional(_rotation), None]
Floor = Annotated[float | None, optional(partial(checks.number, low=0)), None]
Taper = Annotated[tuple[float, ...] | None, optional(partial(_numbers, count=None, low=0, high=1)), None]


@dataclass(frozen=True)
class VolumeBrush(Brush):
    is_volume = True

    def check(self, cell_size: float) -> None:
        if self.radius < cell_size:
            raise SculptError(
                f"{type(self).__name__}'s radius of {self.radius:g} m is less than one {cell_size:g} m cell; "
                f"use a larger radius, or finer cells: World.from_file(..., resample={self.radius / 4:g})"
            )

    def _work_of(self, steps: float, lattice: Lattice) -> float:
        """Of that many over a dab's box."""
        return 2 * PASS + steps * (3 * self._lines(lattice) * self.reach(lattice.cell_size) + PASS / 4)


@dataclass(frozen=True)
class _Sweep(VolumeBrush):
    blend: Distance = 0.0
    shape: Annotated[Any, SHAPES, None] = field(default="sphere", kw_only=True)
    mesh: Annotated[Asset | None, Loaded(checked_mesh), None] = field(default=None, kw_only=True)
    stretch: Stretch = field(default=None, kw_only=True)
    rotation: Rotation = field(default=None, kw_only=True)
    floor: Floor = field(default=None, kw_only=True)
    taper: Taper = field(default=None, kw_only=True)

    shader = "brushes/sweep.wgsl"
    is_swept = True

    def __post_init__(self) -> None:
        """A radius for each point becomes the largest and a `taper`, and a shape that is a mesh becomes `mesh`."""
        radius: object = self.radius
        if isinstance(radius, (list, tuple, np.ndarray)) and checks.real_array("radius", radius).ndim:
            radii = _numbers("radius", radius, None, low=0)
            largest = checks.positive("the largest radius", max(radii))
            vars(self).update(radius=largest, taper=[each / largest for each in radii])
        if not isinstance(self.shape, str) or os.extsep in self.shape:
            vars(self).update(shape="sphere", mesh=self.shape)
        super().__post_init__()

    @cached_property
    def _form(self) -> Shape | None:
        """None for a plain sphere, which has a quicker shader."""
        if self.shape == "sphere" and not (self.mesh or self.stretch or self.taper) and self.floor is None:
            return None
        half = self.radius * np.array(self.stretch or (1.0, 1.0, 1.0))
        rotation = self.rotation if isinstance(self.rotation, tuple) else (0.0, 0.0, 0.0)
        return Shape(self.mesh or self.shape, half, rotation, self.floor, self.blend)

    @property
    def sizes(self) -> tuple[float, ...] | None:
        return self.taper

    def check(self, cell_size: float) -> None:
        super().check(cell_size)
        if self.stretch and (thickness := 2 * self.radius * min(self.stretch)) < cell_size:
            raise SculptError(
                f"stretched, the shape is {thickness:g} m thick, and would fall between the {cell_size:g} m cells; "
                "make it thicker"
            )
        if self.blend > _MOST_BLEND * cell_size:
            raise SculptError(
                f"blend {self.blend:g} m is more than the limit of {_MOST_BLEND} cells of {cell_size:g} m; "
                "use a smaller blend"
            )

    def work(self, lattice: Lattice) -> float:
        if not self._form:
            return in_proportion(self._work_of(1, lattice))
        grid, dab = self._form.work(lattice)
        checked_work(self, grid, "radius or blend, or a simpler mesh")
        return in_proportion(dab) + (grid if self.taper else 0)

    def reach(self, cell_size: float) -> float:
        return ((self._form or self).radius + self.blend) / cell_size + BAND

    def placer(self, cell_size: float, limits: Box) -> Placer:
        if self._form:
            return ShapePlacer(self._form, cell_size, self.reach(cell_size), limits)
        return super().placer(cell_size, limits)

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        # Blending twice would swell the joints, so every piece of a blended sweep starts from the patch.
        if self._form:
            self._form.paint(self, passes, dabs)
        else:
            passes.sweep(dabs, accumulate=not self.blend)


@dataclass(frozen=True)
class Add(_Sweep):
    """Joins a sphere or another `shape`, swept along the path, to the terrain, with a fillet `blend` wide."""


@dataclass(frozen=True)
class Carve(_Sweep):
    """Cuts a sphere or another `shape`, swept along the path, out of the terrain, rounding the rim over `blend`."""

    sign = -1.0


@dataclass(frozen=True)
class _Offset(VolumeBrush, SoftBrush):
    amount: Distance = 1.0

    shader = "brushes/offset.wgsl"
    keeps_whole: ClassVar[bool] = False

    def check(self, cell_size: float) -> None:
        super().check(cell_size)
        if abs(self.amount) > _MOST_AMOUNT * cell_size:
            raise SculptError(
                f"amount {self.amount:g} m is more than {_MOST_AMOUNT} cells a dab; use Add or Carve instead"
            )

    def work(self, lattice: Lattice) -> float:
        steps = self._travel(lattice.cell_size)[1] * (2.5 if self.keeps_whole else 1)
        return checked_work(self, self._work_of(steps, lattice), "radius or amount")

    def _travel(self, cell_size: float) -> tuple[float, int]:
        """In metres, and the steps that it takes."""
        # The surface slows as it leaves the dab's middle, so a deep dab runs up to 15% longer to make up for it.
        # The samples that move it are on average half a cell farther out still.
        out = (abs(self.amount) + cell_size / 2) / self.radius
        depth = max(out - self.hardness, 0) / max(1 - self.hardness, 1e-6)
        travel = self.amount * (1 + 0.6 * min(depth, 0.5) ** 2)
        return travel, math.ceil(abs(travel) / cell_size / _SUBSTEP)

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        travel, steps = self._travel(passes.cell_size)
        if steps:
            step = self.pack(amount=travel / steps)
            for dab in dabs:
                passes.stencil(dab, step, steps, self.accumulate, self.keeps_whole)


@dataclass(frozen=True)
class Inflate(_Offset):
    """Each dab moves the surface at its centre outward by about `amount`."""


@dataclass(frozen=True)
class Deflate(_Offset):
    """Each dab moves the surface at its centre inward by about `amount`."""

    sign = -1.0


@dataclass(frozen=True)
class NoiseVolume(_Offset):
    """Moves the surface in and out by up to `amount`, in bumps about `scale` across that are anchored to the world."""

    amount: Metres = 1.0
    scale: OptionalLength = None
    seed: Seed = 0

    shader = "brushes/noise_volume.wgsl"
    keeps_whole = True

    def check(self, cell_size: float) -> None:
        super().check(cell_size)
        if self.scale and self.scale < 2 * cell_size:
            raise SculptError(f"scale {self.scale:g} m is less than two {cell_size:g} m cells; make it larger")

    def started(self, first: Site) -> Brush:
        return self if self.scale else replace(self, scale=max(self.radius / 2, 2 * first.lattice.cell_size))


@dataclass(frozen=True)
class FlattenVolume(VolumeBrush, SoftBrush):
    """Pulls the surface toward a plane, by default through the stroke's first point and along the surface there."""

    strength: Share = 0.5
    normal: Direction = None
    point: Place = None

    shader = "brushes/flatten_volume.wgsl"

    @property
    def layout(self) -> Struct:
        return _PLANE

    def started(self, first: Site) -> Brush:
        given: dict[str, Any] = {
            "normal": self.normal or first.normal(self.radius),
            "point": self.point or first.point(),
        }
        return replace(self, **given)

    def work(self, lattice: Lattice) -> float:
        return checked_work(self, self._work_of(self._steps(lattice.cell_size), lattice), "radius")

    def _steps(self, cell_size: float) -> int:
        travel = self.strength * self.reach(cell_size) / 4
        return min(max(math.ceil(travel / _SUBSTEP), 2), _MOST_FLATTEN_STEPS)

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        assert self.normal and self.point
        normal, point = np.divide(self.normal, math.hypot(*self.normal)), np.divide(self.point, passes.cell_size)
        steps = self._steps(passes.cell_size)
        for dab in dabs:
            plane = _PLANE.pack(
                *normal, (centre_of(dab) - point) @ normal, self.strength, self.hardness, steps, _SUBSTEP
            )
            passes.stencil(dab, plane, steps, self.accumulate)


@dataclass(frozen=True)
class SmoothVolume(VolumeBrush, SoftBrush):
    """Pulls each sample toward the mean of its six neighbours, `iterations` times a dab."""

    strength: Share = 0.5
    iterations: Count = 1

    shader = "brushes/laplacian.wgsl"

    def work(self, lattice: Lattice) -> float:
        return checked_work(self, self._work_of(self.iterations, lattice), "radius or fewer iterations")

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        for dab in dabs:
            passes.stencil(dab, self.packed, self.iterations, self.accumulate)
