"""Pictures for stamps and brush alphas."""

import math

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.formats.dataset import HUGE
from sculpt.formats.datasets import open_dataset
from sculpt.formats.files import PathLike, known_suffix

BRUSH_IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".exr")
_LARGEST = 16_384
_LUMA = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709.


def read_brush_image(path: PathLike) -> np.ndarray:
    """Finite float32 [row, col]. Whole numbers become 0..1, times their alpha. Floats stay as they are.

    Colour becomes grey. Samples with no data become 0, or in an elevation model that lies above 0, its lowest height.
    """
    known_suffix(path, BRUSH_IMAGE_SUFFIXES, "read a brush image from")
    with open_dataset(path) as dataset:
        if max(dataset.shape) > _LARGEST:
            raise SculptError(f"a brush image has at most {_LARGEST:,} pixels a side; scale it down")
        checks.host_memory("it", 48 * math.prod(dataset.shape), "scale it down")
        window = slice(0, dataset.shape[0]), slice(0, dataset.shape[1])
        bands = dataset.read(*window)
        channels = dataset.channels(bands)
        valid = dataset.read_mask(*window) != 0 if dataset.read_mask else True

    with np.errstate(invalid="ignore"):
        grey = np.einsum("i,ijk", _LUMA, channels) if len(channels) > 1 else channels[0].astype(np.float64)
    if dataset.nodata is not None and not math.isnan(dataset.nodata):
        valid &= (bands[: dataset.colours] != np.float64(dataset.nodata)).any(axis=0)
    if dataset.dtype.kind != "f":
        grey /= dataset.top_code
        if dataset.has_alpha:
            grey *= bands[-1] / dataset.top_code
        if dataset.palette is not None:
            grey *= dataset.palette[bands[0], 3] / 255
    valid = valid & (np.abs(grey) < HUGE)
    is_elevation = grey.max(where=valid, initial=0) > 1
    return np.where(valid, grey, is_elevation * max(grey.min(where=valid, initial=HUGE), 0)).astype(np.float32)
