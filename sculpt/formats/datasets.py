"""Opens a local raster file with the reader that its suffix names, and with no other."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from sculpt.errors import SculptError
from sculpt.formats.array_files import RAW_SUFFIXES, open_npy, open_raw
from sculpt.formats.asc_files import open_asc
from sculpt.formats.dataset import Dataset
from sculpt.formats.exr_files import open_exr
from sculpt.formats.files import PathLike, local_file, unreadable
from sculpt.formats.gdal_files import open_gdal
from sculpt.formats.legend import read_legend

_Opener = Callable[[Path], AbstractContextManager[Dataset]]
_OPENERS: dict[str, _Opener] = {
    **dict.fromkeys((".png", ".tif", ".tiff", ".hgt"), open_gdal),
    ".asc": open_asc,
    ".exr": open_exr,
    ".npy": open_npy,
}
HEIGHTMAP_SUFFIXES = (*_OPENERS, *RAW_SUFFIXES)


@contextmanager
def open_dataset(
    path: PathLike, shape: tuple[int, int] | None = None, byte_order: str | None = None
) -> Iterator[Dataset]:
    """The caller checks the suffix. A SculptError raised in the block gets "cannot read <path>: " put before it."""
    file = local_file(path)
    suffix = file.suffix.lower()
    if suffix not in RAW_SUFFIXES and (shape or byte_order):
        raise unreadable(path, f"shape and byte_order are only for {', '.join(RAW_SUFFIXES)} files; leave them out")
    try:
        legend = read_legend(file, notes := list[str]())
        opener = _OPENERS.get(suffix, open_gdal)  # A brush may have a JPEG too.
        if suffix in RAW_SUFFIXES:
            opener = partial(open_raw, shape=shape, byte_order=byte_order, legend=legend)
        with opener(file) as dataset:
            yield replace(dataset, legend=legend, notes=(*notes, *dataset.notes))
    except SculptError as error:
        raise unreadable(path, str(error)) from error
    except OSError as error:
        raise unreadable(path, f"{error.strerror or error}; check it and the files beside it") from error
