"""Brushes that work in three dimensions, turning the columns that they touch into volumes."""

import math
from dataclasses import dataclass, replace

from sculpt.brushes.base import Brush, Count, Distance, Share, SoftBrush
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab
from sculpt.errors import SculptError
from sculpt.field.lattice import BAND

_SUBSTEP = 0.375
"""The most cells that one level-set step moves the surface. With its distance repair, more is unstable."""
_MOST_AMOUNT = 256


@dataclass(frozen=True)
class VolumeBrush(Brush):
    is_volume = True

    def check(self, cell_size: float) -> None:
        if self.radius < cell_size:
            raise SculptError(
                f"{type(self).__name__}'s radius of {self.radius:g} m is less than one {cell_size:g} m cell; "
                f"use a larger radius, or finer cells: World.from_file(..., resample={self.radius / 4:g})"
            )


@dataclass(frozen=True)
class _Sweep(VolumeBrush):
    blend: Distance = 0.0

    shader = "brushes/sweep.wgsl"
    is_swept = True

    def reach(self, cell_size: float) -> float:
        return (self.radius + self.blend) / cell_size + BAND

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        # Blending twice would swell the joints, so every piece of a blended sweep starts from the patch.
        passes.sweep(dabs, accumulate=not self.blend)


@dataclass(frozen=True)
class Add(_Sweep):
    """Joins the sphere swept along the path to the terrain, with a fillet `blend` wide."""


@dataclass(frozen=True)
class Carve(_Sweep):
    """Cuts the sphere swept along the path out of the terrain, rounding the rim over `blend`."""

    sign = -1.0


@dataclass(frozen=True)
class _Offset(VolumeBrush, SoftBrush):
    amount: Distance = 1.0

    shader = "brushes/offset.wgsl"

    def check(self, cell_size: float) -> None:
        super().check(cell_size)
        if self.amount > _MOST_AMOUNT * cell_size:
            raise SculptError(
                f"amount {self.amount:g} m is more than {_MOST_AMOUNT} cells a dab; use Add or Carve instead"
            )

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        # The surface slows as it leaves the dab's middle, so a deep dab runs up to 15% longer to make up for it.
        # The samples that move it are on average half a cell farther out still.
        depth = max((self.amount + passes.cell_size / 2) / self.radius - self.hardness, 0) / max(
            1 - self.hardness, 1e-6
        )
        travel = self.amount * (1 + 0.6 * min(depth, 0.5) ** 2)
        if steps := math.ceil(travel / passes.cell_size / _SUBSTEP):
            step = replace(self, amount=travel / steps).packed
            for dab in dabs:
                passes.stencil(dab, step, steps, self.accumulate)


@dataclass(frozen=True)
class Inflate(_Offset):
    """Each dab moves the surface at its centre outward by about `amount`."""


@dataclass(frozen=True)
class Deflate(_Offset):
    """Each dab moves the surface at its centre inward by about `amount`."""

    sign = -1.0


@dataclass(frozen=True)
class SmoothVolume(VolumeBrush, SoftBrush):
    """Pulls each sample toward the mean of its six neighbours, `iterations` times a dab."""

    strength: Share = 0.5
    iterations: Count = 1

    shader = "brushes/laplacian.wgsl"

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        for dab in dabs:
            passes.stencil(dab, self.packed, self.iterations, self.accumulate)
