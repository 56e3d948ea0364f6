"""What holds a brush back on some of the ground: ranges of slope and height, and an image."""

import math
import reprlib
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import numpy as np

from sculpt import checks
from sculpt.brushes.base import Brush, optional
from sculpt.brushes.images import Image, fitted
from sculpt.errors import SculptError
from sculpt.geometry.asset import Asset
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import Struct, vec2f, vec2i, vec3f

MASKS: Struct = Struct("Masks", heights=vec3f, slopes=vec3f, turn=vec2f, half=vec2f, pixels=vec2i)
"""See `lib/masks.wgsl` and `lib/image.wgsl`."""

_FAR = 1e15
"""Metres, past the heights of any world. It stands for an open end, since JSON has no infinity."""
_FADE_CELLS = 4
_UNUSED = bytes(MASKS.size)


def _range(name: str, value: Any, least: float, most: float) -> tuple[float, float]:
    ends = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(ends, (tuple, list)) or len(ends) != 2:
        raise SculptError(f"{name} must be a pair (lowest, highest), not {reprlib.repr(value)}")
    low, high = (
        end if given in (None, infinity) else checks.number(f"each end of {name}", given, least, most)
        for given, end, infinity in zip(ends, (least, most), (-math.inf, math.inf), strict=True)
    )
    if low > high:
        raise SculptError(f"{name} must be (lowest, highest), not ({low:g}, {high:g}); swap them")
    return low, high


Slopes = Annotated[tuple[float, float] | None, optional(partial(_range, least=0.0, most=90.0)), None]
Heights = Annotated[tuple[float, float] | None, optional(partial(_range, least=-_FAR, most=_FAR)), None]
SlopeFade = Annotated[float, partial(checks.number, low=0, high=90), None]
HeightFade = Annotated[float | None, optional(partial(checks.number, low=0)), None]
Degrees = Annotated[float, checks.number, None]


@dataclass(frozen=True)
class Masked(Brush):
    """Works fully within `slope_range` (degrees) and `height_range`, and fades out beyond their ends."""

    slope_range: Slopes = field(default=None, kw_only=True)
    slope_fade: SlopeFade = field(default=5.0, kw_only=True)
    height_range: Heights = field(default=None, kw_only=True)
    height_fade: HeightFade = field(default=None, kw_only=True)

    @property
    def has_mask(self) -> bool:
        return bool(self.slope_range or self.height_range)

    @property
    def picture(self) -> tuple[Asset, float] | None:
        """The image that its shader reads, and the degrees that it is turned by."""
        return None


@dataclass(frozen=True)
class Patterned(Masked):
    """Each dab's weight is multiplied by the image `alpha`, turned counter-clockwise by `rotation` degrees."""

    alpha: Image = field(default=None, kw_only=True)
    rotation: Degrees = field(default=0.0, kw_only=True)

    @property
    def picture(self) -> tuple[Asset, float] | None:
        return (self.alpha, self.rotation) if isinstance(self.alpha, Asset) else None


def mask_overrides(brush: Masked) -> dict[str, bool]:
    """For a kernel that includes `lib/masks.wgsl` and `lib/image.wgsl`. None for a plain brush."""
    return {name: True for name, is_on in (("HAS_MASK", brush.has_mask), ("HAS_IMAGE", brush.picture)) if is_on}


def mask_bindings(gpu: Gpu, brush: Masked | None, cell_size: float) -> dict[str, Any]:
    """For the same. Ask once for each stroke, since it uploads the image."""
    image = gpu.memory.scratch("start", 0)
    if not brush or not (brush.has_mask or brush.picture):
        return {"masks": _UNUSED, "image": image}
    radius = brush.radius / cell_size
    placement: list[float] = [0] * 6
    if brush.picture:
        asset, angle = brush.picture[0], math.radians(brush.picture[1])
        pixels = fitted(asset, 2 * radius)
        gpu.write(image := gpu.memory.buffer("brush image", pixels.nbytes), pixels)
        half = np.divide(asset.array.shape[::-1], max(asset.array.shape))
        placement = [math.cos(angle) / radius, math.sin(angle) / radius, *half, *pixels.shape[::-1]]
    fade = _FADE_CELLS * cell_size if brush.height_fade is None else brush.height_fade
    heights = *(brush.height_range or (-_FAR, _FAR)), 1 / max(fade, 1e-12)
    slopes = *(brush.slope_range or (0, 90)), 1 / max(brush.slope_fade, 1e-12)
    return {"masks": MASKS.pack(*heights, *slopes, *placement), "image": image}
