"""A brush's image: from a file or an array to an asset, and from that to about one pixel for each cell."""

import math
import os
from functools import lru_cache
from typing import Annotated

import numpy as np
import numpy.typing as npt
lazy from PIL import Image as Pillow

from sculpt import checks
from sculpt.brushes.base import Loaded
from sculpt.errors import SculptError
from sculpt.formats.brush_images import read_brush_image
from sculpt.formats.files import PathLike
from sculpt.geometry.asset import Asset
from sculpt.gpu.memory import BINDING_BYTES

_MOST_ENLARGED = 2048
"""Pixels a side. Past this, the shader's own interpolation is smooth enough."""


def _checked_image(name: str, value: object) -> Asset:
    if isinstance(value, Asset):
        return _scaled_asset(name, value)
    pixels = read_brush_image(value) if isinstance(value, (str, os.PathLike)) else checks.real_array(name, value)
    return Asset(_scaled(name, pixels))


@lru_cache(4)  # Every changed copy of a brush checks its image again.
def _scaled_asset(name: str, asset: Asset) -> Asset:
    pixels = _scaled(name, asset.array)
    return asset if pixels is asset.array else Asset(pixels)


def _scaled(name: str, pixels: np.ndarray) -> np.ndarray:
    """Float32 within -1 to 1."""
    if pixels.ndim != 2 or not pixels.size:
        raise SculptError(f"{name} must be an image file or a [row, col] array, not an array of shape {pixels.shape}")
    low, high = float(pixels.min()), float(pixels.max())
    if not -1e30 < low <= high < 1e30:
        raise SculptError(f"{name} holds NaN or an infinite value; fill the gaps first")
    if max(-low, high) <= 1:
        return pixels.astype(np.float32, copy=False)
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return pixels / np.float32(np.iinfo(pixels.dtype).max)
    zero = low if 0 < low < high else 0.0
    return ((pixels - zero) / max(high - zero, zero - low)).astype(np.float32)


Image = Annotated[Asset | PathLike | npt.ArrayLike | None, Loaded(_checked_image), None]


@lru_cache(2)
def fitted(image: Asset, cells: float) -> np.ndarray:
    """The image filtered for a longer side that many cells long, so that it shows neither aliasing nor its pixels."""
    pixels = image.array
    longer = max(pixels.shape)
    scale = min(math.ceil(cells), max(longer, _MOST_ENLARGED)) / longer
    scale = min(scale, 0.99 * math.sqrt(BINDING_BYTES / pixels.nbytes))
    rows, cols = (max(round(side * scale), 1) for side in pixels.shape)
    method = Pillow.Resampling.BILINEAR if scale < 1 else Pillow.Resampling.BICUBIC  # Both widen as they shrink.
    return np.asarray(Pillow.fromarray(pixels).resize((cols, rows), method)).clip(pixels.min(), pixels.max())
