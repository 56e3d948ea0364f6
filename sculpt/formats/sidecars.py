"""The small files beside a raster that say where it lies."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import rasterio

from sculpt.errors import SculptError
from sculpt.formats.memory_grid import one_row

_HEIGHT_UNIT = re.compile(r'^zunits\s+(?!no\b)(\w+)|VERT_?CR?S\[.*?UNIT\["([^"]+)', re.I | re.M | re.S)


class Projection(NamedTuple):
    crs: Any = None
    factor: float = 1.0
    """Units of `crs` in one of the raster's own coordinates, which may be seconds of arc."""
    height_unit: str | None = None


def beside(file: Path, *endings: str) -> Path | None:
    """The first file with this one's stem and one of these endings, in either case. "*" stands for its suffix."""
    forms = (form.replace("*", file.suffix) for ending in endings for form in (ending.lower(), ending.upper()))
    return next(filter(os.path.isfile, (file.with_name(file.stem + form) for form in forms)), None)


def read_world_file(raster: Path) -> np.ndarray | None:
    """As `Dataset.transform`."""
    if not (file := beside(raster, f".{raster.suffix[1]}{raster.suffix[-1]}w", "*w", ".wld")):
        return None
    try:
        a, d, b, e, x, y = map(float, read_text(file).replace(",", ".").split())
    except ValueError as error:
        raise SculptError(f"{file.name!r} beside it does not hold six numbers; correct it or remove it") from error
    # It gives the centre of the first pixel.
    return np.array([[a, b, x - (a + b) / 2], [d, e, y - (d + e) / 2], [0, 0, 1]])


def read_prj(raster: Path) -> Projection:
    if not (file := beside(raster, ".prj")) or not (text := read_text(file)):
        return Projection()
    crs, factor = None, 1.0
    if text.lower().startswith("projection"):  # ArcInfo's older form, which rasterio reads only beside a grid.
        with one_row(b"0", 1, text) as grid:
            crs, factor = grid.crs, grid.transform.a
    else:
        with rasterio.Env(), suppress(rasterio.errors.CRSError):
            crs = rasterio.CRS.from_wkt(text)
    if not crs:
        raise SculptError(f"{file.name!r} beside it is not a coordinate system in WKT; correct it or remove it")
    unit = _HEIGHT_UNIT.search(text)
    return Projection(crs, factor, unit[1] or unit[2] if unit else None)


def read_text(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1 << 16).strip()
