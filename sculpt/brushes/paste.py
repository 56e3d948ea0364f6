"""An array of heights as a step."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.brushes.base import Brush, Laid, Length, Loaded
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab
from sculpt.brushes.site import Site
from sculpt.errors import SculptError
from sculpt.field.field import check_reach
from sculpt.field.lattice import Lattice
from sculpt.geometry.asset import Asset
from sculpt.geometry.box import Box


def _checked_heights(name: str, value: object) -> Asset:
    array = value.array if isinstance(value, Asset) else checks.real_array(name, value)
    if array.ndim != 2 or not array.size:
        raise SculptError(f"{name} must be a [row, col] array, not one of shape {array.shape}")
    with np.errstate(over="ignore"):
        heights = value if isinstance(value, Asset) else Asset(array)
    if not np.isfinite(_farthest(heights)):
        row, col = np.argwhere(~np.isfinite(heights.array))[0]
        raise SculptError(f"{name} must be finite, but [{row}, {col}] is {array[row, col]}; fill the gaps first")
    return heights


@lru_cache(1)
def _farthest(heights: Asset) -> float:
    return max(-float(heights.array.min()), float(heights.array.max()))


@dataclass(frozen=True)
class Paste(Laid):
    """Sets the topmost surface to `heights`, whose [0, 0] goes on the sample nearest to the stroke's last point."""

    radius: Length = field(default=1.0, kw_only=True, repr=False)
    heights: Annotated[Asset | npt.ArrayLike, Loaded(_checked_heights, is_optional=False), None]

    shader = "brushes/paste.wgsl"

    @property
    def _asset(self) -> Asset:
        assert isinstance(self.heights, Asset)
        return self.heights

    def check(self, cell_size: float) -> None:
        check_reach(_farthest(self._asset), cell_size)

    def reach(self, cell_size: float) -> float:
        return max(self._asset.array.shape) + 1

    def laid(self, first: Site, last: Site) -> tuple[Brush, list[Dab]]:
        (rows, cols), (x, _, z) = self._asset.array.shape, map(round, last.place)
        whole = Box(x, 0, z, x + cols, 1, z + rows)
        box = whole.clip(last.lattice.ground)
        return self, [Dab(b"", box, whole)] if box.samples else []

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        for _, box, whole in dabs:
            passes.paste(self._asset.array[box.z0 - whole.z0 :, box.x0 - whole.x0 :], box)
        passes.edit.limit_heights(max(passes.edit.field.reach, _farthest(self._asset)))


def pasting(lattice: Lattice, array: npt.ArrayLike, at: npt.ArrayLike) -> tuple[Asset, Box]:
    """Heights that must fit the world with [0, 0] at the (x, z) given in metres, and the samples that they cover."""
    heights, point = _checked_heights("heights", array), checks.points("at", at, (2,))
    if point.ndim != 1:
        raise SculptError(f"at must be one (x, z) point, not an array of shape {point.shape}")
    (rows, cols), (x, z) = heights.array.shape, (round(metres / lattice.cell_size) for metres in point.tolist())
    if not (0 <= x <= lattice.cols - cols and 0 <= z <= lattice.rows - rows):
        raise SculptError(
            f"{rows} x {cols} heights from row {z}, column {x} do not fit a world of {lattice.rows} x {lattice.cols}; "
            "crop the array, or change `at`, which is (x, z) in metres"
        )
    return heights, Box(x, 0, z, x + cols, 1, z + rows)
