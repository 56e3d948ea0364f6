"""A heightmap file as a north-up square grid of metres. Importing this module does not load rasterio."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.formats.datasets import open_dataset
from sculpt.formats.encoding import choose_encoding
from sculpt.formats.files import PathLike
from sculpt.formats.georeference import Georeference
from sculpt.formats.grid import plan_grid
from sculpt.formats.placement import place
from sculpt.formats.sampling import sample
from sculpt.formats.source import Source

_LARGE_DISTORTION = 0.05


@dataclass(frozen=True, eq=False)
class Raster:
    heights: np.ndarray
    """Finite float32 metres, C-contiguous. `[row, col]` lies at x = col * cell_size, z = row * cell_size."""
    cell_size: float
    georeference: Georeference | None
    notes: tuple[str, ...]
    """One line for each thing that was assumed or repaired."""


def read_raster(
    path: PathLike,
    *,
    cell_size: float | None = None,
    height_range: Sequence[float] | None = None,
    resample: float | None = None,
    crop: Sequence[float] | None = None,
    nodata: str | float = "auto",
) -> Raster:
    """Reads a PNG or a TIFF. The options are those of `World.from_file`; see docs/formats.md."""
    cell_size = None if cell_size is None else checks.positive("cell_size", cell_size)
    resample = None if resample is None else checks.positive("resample", resample)
    height_range = None if height_range is None else _checked_height_range(height_range)
    crop = None if crop is None else _checked_crop(crop)
    nodata = _checked_nodata(nodata)

    notes: list[str] = []
    with open_dataset(path) as dataset:
        if min(dataset.shape) < 2:
            raise SculptError("it is one sample wide or high; use a file of at least 2 x 2 samples")
        placement = place(dataset, cell_size, notes)
        encoding = choose_encoding(dataset, height_range, placement.extent.max(), notes)
        grid = plan_grid(placement.extent, placement.cell_size, resample, crop, notes)
        source = Source(dataset, encoding, math.nan if isinstance(nodata, str) else nodata, notes)
        to_file = np.linalg.solve(placement.to_metres, grid.to_metres)
        heights, repair = sample(source, to_file, grid.shape, nodata)
        if note := repair.note(nodata, source.void_count):
            notes.append(note)

        georeference = placement.georeference(grid.origin)
        depth, width = (np.array(grid.shape) - 1) * grid.cell_size
        if georeference and (distortion := georeference.distortion(width, depth)) > _LARGE_DISTORTION:
            notes.append(
                f"distances are distorted by up to {distortion:.0%}; "
                "for a true scale, warp the part you need to a local projection such as UTM"
            )
    return Raster(heights, grid.cell_size, georeference, tuple(dict.fromkeys(notes)))


def _numbers(name: str, value: object, fields: tuple[str, ...]) -> tuple[float, ...]:
    array = checks.real_array(name, value)
    if array.shape != (len(fields),):
        raise SculptError(f"{name} must be ({', '.join(fields)}) in metres, not {reprlib.repr(value)}")
    return tuple(checks.number(name, item) for item in array.tolist())


def _checked_height_range(value: object) -> tuple[float, ...]:
    low, high = _numbers("height_range", value, ("lo", "hi"))
    if low > high:
        raise SculptError(f"height_range must give the lower height first, not ({low:g}, {high:g})")
    return low, high


def _checked_crop(value: object) -> tuple[float, ...]:
    x0, z0, x1, z1 = _numbers("crop", value, ("x0", "z0", "x1", "z1"))
    if x0 >= x1 or z0 >= z1:
        raise SculptError(f"crop must be (x0, z0, x1, z1) with x0 < x1 and z0 < z1, not {(x0, z0, x1, z1)}")
    return x0, z0, x1, z1


def _checked_nodata(value: object) -> str | float:
    if not isinstance(value, str):
        return checks.number("nodata", value)
    if value not in ("auto", "fill"):
        raise SculptError(f'nodata must be "auto", "fill" or a height in metres, not {reprlib.repr(value)}')
    return value
