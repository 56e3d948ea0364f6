"""PNG, JPEG, TIFF and SRTM files, through rasterio.

Left alone, GDAL opens a file's overviews and masks with any driver, wherever the file says they are, URLs included.
So pixels are read with the folder hidden, and an .aux.xml is the one other file that it is shown, for the header.
"""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
lazy import rasterio
lazy from rasterio.errors import NotGeoreferencedWarning, RasterioIOError

from sculpt.errors import SculptError
from sculpt.formats.dataset import DAMAGED, HUGE, Dataset, Reader
from sculpt.formats.georeference import SPACING_TAG
from sculpt.formats.sidecars import Projection, beside, read_prj, read_world_file

_DRIVERS = {".png": "PNG", ".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT", ".jpg": "JPEG", ".jpeg": "JPEG"}


@contextmanager
def open_gdal(file: Path) -> Iterator[Dataset]:
    driver = _DRIVERS[file.suffix.lower()]
    # GDAL's shortcut for whole 8-bit PNGs returns garbage, and no error, from a file that is cut short.
    settings = {"GDAL_PNG_WHOLE_IMAGE_OPTIM": False, "GDAL_ERROR_ON_LIBJPEG_WARNING": True}
    with rasterio.Env(**settings), warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        header = _described(file, driver)
        stack.enter_context(rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"))
        pixels = stack.enter_context(_open(file, driver))
        try:
            yield Dataset(**(header or _header(file, pixels)), **_bands(pixels), read_mask=_mask(file, pixels, stack))
        except RasterioIOError as error:
            raise SculptError(DAMAGED) from error


@contextmanager
def _open(file: Path, driver: str, **options: Any) -> Iterator[Any]:
    # An absolute path cannot be a URL, and GDAL takes only a leading "/vsi" for a virtual file system.
    name = f"/.{file}" if str(file).startswith("/vsi") else str(file)
    try:
        dataset = rasterio.open(name, driver=driver, **options)
    except RasterioIOError as error:
        if driver == "SRTMHGT":  # It has no header.
            cause = "an SRTM tile needs its whole size, and its place as its name, such as N44W072.hgt"
        else:
            kind = "TIFF" if driver == "GTiff" else driver
            cause = f"it is not a {kind} file, or its header is damaged; correct its suffix or export it again"
        raise SculptError(cause) from error
    except UnicodeError as error:
        raise SculptError("its name or header is not UTF-8; rename it or export it again") from error
    with dataset:
        if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS") is not None:
            raise SculptError("its metadata points to another file, which is never opened; export it again")
        yield dataset


def _described(file: Path, driver: str) -> dict[str, Any] | None:
    """The header with what an .aux.xml adds to it, if there is one."""
    if not (aux := beside(file, "*.aux.xml")):
        return None

    def opener(name: str, mode: str = "rb") -> BinaryIO:
        if Path(name) not in (file, aux):
            raise FileNotFoundError(name)
        return Path(name).open("rb")

    with _open(file, driver, opener=opener) as dataset:
        return _header(file, dataset)


def _header(file: Path, dataset: Any) -> dict[str, Any]:
    is_placed = not dataset.transform.is_identity
    transform = np.reshape(tuple(dataset.transform), (3, 3)) if is_placed else read_world_file(file)
    crs, factor, unit = Projection(dataset.crs)
    if transform is None:
        crs = None
    elif crs is None:
        crs, factor, unit = read_prj(file)
        transform[:2] *= factor
    notes = []
    if transform is None and (dataset.gcps[0] or dataset.rpcs):
        notes.append("the file's control points were not used; warp it to a map grid to place it")
    if dataset.count > len(_roles(dataset)):
        notes.append(f"the file has {dataset.count} bands, and the first was taken as height")
    return {
        "is_picture": dataset.driver == "PNG" or crs is None,
        "nodata": dataset.nodata,
        "scale": dataset.scales[0],
        "offset": dataset.offsets[0],
        "unit": dataset.units[0] or unit,  # GDAL reports a vertical coordinate system's unit as the band's.
        "transform": transform,
        "crs": crs,
        "cell_size": _exported_cell_size(dataset) if dataset.crs else None,
        "notes": tuple(notes),
    }


def _exported_cell_size(dataset: Any) -> float | None:
    """Other programs copy the tag when they change the grid, and it then counts for nothing."""
    with suppress(ValueError):
        size, width, height = map(float, dataset.tags().get(SPACING_TAG, "").split())
        if 0 < size < HUGE and dataset.transform[:2] + dataset.transform[3:5] == (width, 0, 0, height):
            return size
    return None


def _roles(dataset: Any) -> list[int]:
    """The numbers of the grey band or the three colours, and then of the alpha band."""
    roles = [role.name for role in dataset.colorinterp]
    colours = [1, 2, 3] if roles[:3] == ["red", "green", "blue"] else [1]
    return colours + ([roles.index("alpha", 1) + 1] if "alpha" in roles[1:] else [])


def _bands(dataset: Any) -> dict[str, Any]:
    if dataset.dtypes[0].startswith("complex"):
        raise SculptError("it holds complex numbers; export a band of heights")
    bands = _roles(dataset)
    # A palette has 8 bits a channel, so on deeper values it can only be a style to draw them in.
    has_palette = dataset.colorinterp[0].name == "palette" and dataset.dtypes[0] == "uint8"
    return {
        "shape": dataset.shape,
        "dtype": np.dtype(dataset.dtypes[0]),
        "read": lambda rows, cols: dataset.read(bands, window=_window(rows, cols)),
        "colours": 3 if len(bands) > 2 else 1,
        "has_alpha": len(bands) % 2 == 0,
        "palette": np.array([*dataset.colormap(1).values()], np.uint8) if has_palette else None,
        "bits": int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 0)) or None,
    }


def _mask(file: Path, dataset: Any, stack: ExitStack) -> Reader | None:
    flags = {flag.name for flag in dataset.mask_flag_enums[0]}
    if "per_dataset" in flags and "alpha" not in flags:
        return lambda rows, cols: dataset.read_masks(1, window=_window(rows, cols))
    if not (other := beside(file, "*.msk")):
        return None
    refusal = f"the mask beside it, {other.name!r}, is not a TIFF of its size; remove it or export both again"
    try:
        mask = stack.enter_context(_open(other, "GTiff"))
    except SculptError as error:
        raise SculptError(refusal) from error
    if mask.shape != dataset.shape:
        raise SculptError(refusal)
    return lambda rows, cols: mask.read(1, window=_window(rows, cols))


def _window(rows: slice, cols: slice) -> tuple[tuple[int, int], ...]:
    return (rows.start, rows.stop), (cols.start, cols.stop)
