"""The topmost surface as one heightmap file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sculpt.export.caves import note_left_out
from sculpt.export.coding import Coding
from sculpt.export.job import Job
from sculpt.export.notes import write_notes
from sculpt.export.sheet import Sheet
from sculpt.export.staging import staging
from sculpt.formats.legend import ENDING, Legend, signed
from sculpt.formats.raster_writers import write_exr, write_geotiff, write_npy, write_png, write_raw


class _Format(NamedTuple):
    write: Callable[..., None]
    """Takes a path, a shape and bands of rows."""
    is_coded: bool = False
    """Whether it holds 16-bit codes instead of metres."""
    is_placed: bool = False
    """Whether `write` also takes the cell size and the georeference. Any other file gets a legend."""


_FORMATS = {
    ".png": _Format(partial(write_png, bits=16), is_coded=True),
    ".r16": _Format(write_raw, is_coded=True),
    ".raw": _Format(write_raw, is_coded=True),
    ".r32": _Format(write_raw),
    ".exr": _Format(write_exr),
    ".tif": _Format(write_geotiff, is_placed=True),
    ".tiff": _Format(write_geotiff, is_placed=True),
    ".npy": _Format(write_npy),
}
CODED_SUFFIXES = tuple(suffix for suffix, kind in _FORMATS.items() if kind.is_coded)
FLOAT_SUFFIXES = tuple(suffix for suffix, kind in _FORMATS.items() if not kind.is_coded)


def export_heightmap(job: Job, path: Path, height_range: object = None) -> list[Path]:
    suffix, sheet, cell_size = path.suffix.lower(), Sheet.of(job.field), job.field.lattice.cell_size
    kind, bands, ends = _FORMATS[suffix], (band.heights() for band in sheet.bands(job)), None
    if kind.is_coded:
        coding = Coding.of(job, height_range)
        bands, ends = (coding.codes(band) for band in bands), (coding.low, coding.high)
    job.notes += Legend(sheet.shape, cell_size, ends).lines(suffix)
    note_left_out(job)
    with staging(path) as stage:
        file = stage.path(path.name)
        if kind.is_placed:
            kind.write(file, sheet.shape, bands, cell_size, job.georeference)
        else:
            kind.write(file, sheet.shape, bands)
            write_notes(signed(job.notes, file), stage.path(path.name + ENDING))
    return stage.files
