"""Writes rasters from bands of rows, first to last, so that none is ever whole in memory.

Each takes a path, a shape and the bands, and then its own options. A band is an array [row, col] or
[row, col, channel]. The libraries are loaded only when they are needed.
"""

import io
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
lazy import Imath
lazy import OpenEXR
lazy import png
lazy import rasterio
lazy from rasterio.transform import Affine
lazy from rasterio.windows import Window

from sculpt.formats.georeference import SPACING_TAG, Georeference

Bands = Iterable[np.ndarray]
Shape = tuple[int, int]
"""(rows, cols)"""


def write_raw(path: Path, shape: Shape, bands: Bands, header: bytes = b"") -> None:
    """Little-endian, with no record of the shape."""
    with path.open("wb") as stream:
        stream.write(header)
        for band in bands:
            stream.write(np.ascontiguousarray(band, band.dtype.newbyteorder("<")).data)


def write_npy(path: Path, shape: Shape, bands: Bands) -> None:
    """Of float32."""
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    write_raw(path, shape, bands, header.getvalue())


def write_png(path: Path, shape: Shape, bands: Bands, channels: int = 1, bits: int = 8) -> None:
    """Grey, RGB or RGBA. It uses pypng, since Pillow and GDAL write a PNG only from a whole image."""
    kind = {"greyscale": channels == 1, "alpha": channels == 4, "bitdepth": bits}
    writer = png.Writer(*shape[::-1], compression=3, chunk_limit=1 << 16, **kind)
    with path.open("wb") as stream:
        writer.write_packed(stream, (row.tobytes() for band in bands for row in band.astype(f">u{bits // 8}")))


def write_exr(path: Path, shape: Shape, bands: Bands, channels: str = "Y") -> None:
    """Each channel gets the same float32 values, bit for bit."""
    if any("\ud800" <= letter <= "\udfff" for letter in str(path)):  # The library would crash.
        raise OSError("OpenEXR needs a path that is valid UTF-8")
    # OpenEXR.File takes only whole images.
    header = OpenEXR.Header(*shape[::-1])
    header["channels"] = dict.fromkeys(channels, Imath.Channel(Imath.PixelType(Imath.PixelType.FLOAT)))
    with closing(OpenEXR.OutputFile(str(path), header)) as file:
        for band in bands:
            file.writePixels(dict.fromkeys(channels, band.tobytes()), len(band))
    # Closing keeps quiet about a full disk, but reading the last row does not.
    with closing(OpenEXR.InputFile(str(path))) as file:
        file.channel(channels[0], scanLine1=shape[0] - 1, scanLine2=shape[0] - 1)


def write_geotiff(
    path: Path, shape: Shape, bands: Bands, cell_size: float, place: Georeference | None, unit: str = "metre"
) -> None:
    """Of float32. Without a `place` it has a pixel size but no coordinate system."""
    rows, cols = shape
    to_crs = np.reshape(place.to_crs if place else (1, 0, 0, 0, -1, 0), (2, 3))
    corner = -cell_size / 2  # A sample lies at the centre of its pixel.
    transform = Affine(*(to_crs @ [[cell_size, 0, corner], [0, cell_size, corner], [0, 0, 1]]).ravel().tolist())
    profile = {"driver": "GTiff", "count": 1, "dtype": "float32", "crs": place and place.crs, "transform": transform}
    failures: list[OSError] = []

    class Stream(io.FileIO):
        """GDAL would print a failed write instead of raising it, and leave a file that is cut short."""

        def write(self, data: Any) -> int:
            try:
                rest = memoryview(data)
                while rest:
                    rest = rest[super().write(rest) :]
            except OSError as error:
                failures.append(error)
            return len(data)

    def opener(name: str, mode: str = "rb") -> Stream:
        return Stream(path, mode)

    try:
        with (
            rasterio.Env(),
            rasterio.open("heights.tif", "w", width=cols, height=rows, opener=opener, **profile) as dataset,
        ):
            dataset.units, row = (unit,), 0
            if place:
                dataset.update_tags(**{SPACING_TAG: f"{cell_size!r} {transform.a!r} {transform.e!r}"})
            for band in bands:
                dataset.write(band[None], window=Window(0, row, cols, len(band)))
                row += len(band)
    finally:
        if failures:
            raise failures[0]
