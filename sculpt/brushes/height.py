"""Brushes that move the topmost surface up and down. Caves beneath it stay where they are."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated

from sculpt.brushes.base import (
    Brush,
    Choice,
    Flag,
    Laid,
    Length,
    Metres,
    OptionalLength,
    OptionalMetres,
    Seed,
    Share,
    SoftBrush,
    Spacing,
)
from sculpt.brushes.effort import PASS, in_proportion
from sculpt.brushes.images import Image
from sculpt.brushes.masks import Degrees, Masked, Patterned
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab, make_dab, snap, sweep_dabs, within
from sculpt.brushes.site import Site
from sculpt.errors import SculptError
from sculpt.field.field import check_reach
from sculpt.field.lattice import Lattice
from sculpt.geometry.asset import Asset
from sculpt.gpu.layout import u32

_MOST_HALF_WIDTH = 256
"""Of the square that Smooth averages over. It bounds the loops of its shader."""


@dataclass(frozen=True)
class HeightBrush(Masked, SoftBrush):
    """A pointwise one: see `lib/height_dabs.wgsl`."""

    @property
    def is_local(self) -> bool:
        """Whether a dab needs nothing but the brush's struct and each sample's own height."""
        return self.accumulate and not (self.reads_start or self.has_mask or self.picture)

    def farthest(self, reach: float, dabs: int) -> float:
        """A bound on the distance of any height from zero after some dabs, given one before them."""
        return math.inf

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        passes.lift(dabs, self.accumulate)
        passes.edit.limit_heights(self.farthest(passes.edit.field.reach, len(dabs)))


@dataclass(frozen=True)
class _Push(HeightBrush, Patterned):
    amount: Metres = 1.0

    shader = "brushes/raise.wgsl"

    def farthest(self, reach: float, dabs: int) -> float:
        return reach + dabs * abs(self.amount)


@dataclass(frozen=True)
class Raise(_Push):
    """Each dab lifts the ground at its centre by `amount`."""


@dataclass(frozen=True)
class Lower(_Push):
    """Each dab lowers the ground at its centre by `amount`."""

    @cached_property
    def packed(self) -> bytes:
        return self.pack(amount=-self.amount)


@dataclass(frozen=True)
class Noise(_Push):
    """Adds bumps up to `amount` high and about `scale` across, anchored to the world."""

    scale: OptionalLength = None
    seed: Seed = 0

    shader = "brushes/noise.wgsl"

    def check(self, cell_size: float) -> None:
        if self.scale and self.scale < cell_size / 100:
            raise SculptError(f"scale {self.scale:g} m is far finer than the {cell_size:g} m cells; make it larger")

    @property
    def is_local(self) -> bool:
        return self.scale is not None and super().is_local

    def started(self, first: Site) -> Brush:
        return self if self.scale else replace(self, scale=max(self.radius / 4, 2 * first.lattice.cell_size))


@dataclass(frozen=True)
class Flatten(HeightBrush, Patterned):
    """Pulls the ground toward `height`, which by default is the ground under the stroke's first point."""

    strength: Share = 0.5
    height: OptionalMetres = None

    shader = "brushes/flatten.wgsl"

    def check(self, cell_size: float) -> None:
        check_reach(abs(self.height or 0.0), cell_size)

    @property
    def is_local(self) -> bool:
        return self.height is not None and super().is_local

    def started(self, first: Site) -> Brush:
        return replace(self, height=first.ground()) if self.height is None else self

    def farthest(self, reach: float, dabs: int) -> float:
        return max(reach, abs(self.height or 0.0))


@dataclass(frozen=True)
class Terrace(HeightBrush, Patterned):
    """Pulls the ground toward ledges `step` apart in height, which flatten the share `tread` of each slope."""

    step: Length = 4.0
    strength: Share = 0.5
    tread: Share = 0.5
    offset: Metres = 0.0

    shader = "brushes/terrace.wgsl"
    reads_start = True

    def check(self, cell_size: float) -> None:
        check_reach(max(self.step, abs(self.offset)), cell_size)
        if self.step < cell_size / 10_000:
            raise SculptError(f"step {self.step:g} m is far finer than the {cell_size:g} m cells; make it larger")

    def farthest(self, reach: float, dabs: int) -> float:
        return reach + self.step


@dataclass(frozen=True)
class Stamp(HeightBrush):
    """Presses `image` into the ground, `height` high where it is white, with its longer side twice the radius."""

    image: Image = None
    height: Metres = 1.0
    rotation: Degrees = 0.0
    mode: Annotated[str, Choice(("add", "subtract", "max", "min", "replace")), u32] = "add"
    base: OptionalMetres = None
    spacing: Spacing = field(default=2.0, kw_only=True)
    hardness: Share = field(default=0.75, kw_only=True)
    accumulate: Flag = field(default=False, kw_only=True)

    shader = "brushes/stamp.wgsl"

    @property
    def picture(self) -> tuple[Asset, float] | None:
        return (self.image, self.rotation) if isinstance(self.image, Asset) else None

    def check(self, cell_size: float) -> None:
        if not self.picture:
            raise SculptError("a Stamp needs an image; give it a file or a [row, col] array as `image`")
        check_reach(abs(self.base or 0.0), cell_size)

    def reach(self, cell_size: float) -> float:
        shape = self.picture[0].array.shape if self.picture else (1, 1)
        return 1.001 * math.hypot(*shape) / max(shape) * self.radius / cell_size

    def started(self, first: Site) -> Brush:
        is_relative = self.mode in ("add", "subtract")
        return self if is_relative or self.base is not None else replace(self, base=first.ground())

    def farthest(self, reach: float, dabs: int) -> float:
        return max(reach, abs(self.base or 0.0)) + dabs * abs(self.height)


@dataclass(frozen=True)
class Ramp(Masked, Laid):
    """Lays an even slope from the stroke's first point to its last, level across for `hardness * radius` each side."""

    strength: Share = 1.0
    start_height: OptionalMetres = None
    end_height: OptionalMetres = None
    hardness: Share = field(default=0.5, kw_only=True)

    shader = "brushes/ramp.wgsl"

    def laid(self, first: Site, last: Site) -> tuple[Brush, list[Dab]]:
        a, b = snap(first.place), snap(last.place)
        reach, limits = self.reach(first.lattice.cell_size), first.lattice.ground
        # Only the part near the world goes to the shader, whose Float32 could not place the ends of a longer one.
        enter, leave = within(a, b, limits, reach)
        if enter > leave or not (whole := make_dab(a, b, reach, limits, enter, leave)):
            return self, []
        start = first.point()[1] if self.start_height is None else self.start_height
        end = last.point()[1] if self.end_height is None else self.end_height
        start, end = (start + share * (end - start) for share in (enter, leave))
        check_reach(max(abs(start), abs(end)), first.lattice.cell_size)
        dabs = [piece._replace(packed=whole.packed) for piece in sweep_dabs(a, b, reach, limits)]
        return replace(self, start_height=start, end_height=end), dabs

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        for dab in dabs:  # They differ only in their boxes, so sharing a dispatch would repeat the work.
            passes.lift([dab], accumulate=False)
        ends = abs(self.start_height or 0.0), abs(self.end_height or 0.0)
        passes.edit.limit_heights(max(passes.edit.field.reach, *ends))


@dataclass(frozen=True)
class Smooth(Patterned, SoftBrush):
    """Pulls the ground toward its mean over a square about a quarter of the radius wide."""

    strength: Share = 0.5

    shader = "brushes/smooth.wgsl"

    def work(self, lattice: Lattice) -> float:
        return in_proportion(2 * PASS + self._lines(lattice))

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        half_width = min(max(round(self.reach(passes.cell_size) / 8), 1), _MOST_HALF_WIDTH)
        for dab in dabs:
            passes.blur(dab, half_width, self.accumulate)
