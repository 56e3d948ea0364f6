"""Pictures, written through Pillow."""

import io
import os

import numpy as np
import numpy.typing as npt
lazy from PIL import Image, ImageOps

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.formats.files import PathLike, known_suffix, local_file, replacing, unreadable

# Without full-resolution chroma, JPEG smears colour across ridge lines.
_JPEG = ("RGB", "JPEG", {"quality": 92, "subsampling": 0})
_FORMATS: dict[str, tuple[str, str, dict[str, int]]] = {
    ".png": ("RGBA", "PNG", {}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
}
IMAGE_SUFFIXES = tuple(_FORMATS)


def check_image_path(path: PathLike) -> str:
    """Refuses a name that `write_image` would refuse, and returns its suffix in lower case."""
    return known_suffix(path, IMAGE_SUFFIXES, "save a picture as")


def write_image(path: PathLike, rgba: np.ndarray) -> None:
    """Writes a uint8 array of shape (rows, cols, 4). JPEG has no alpha, so there it is dropped."""
    mode, file_format, options = _FORMATS[check_image_path(path)]
    with replacing(path) as stream:
        Image.fromarray(rgba).convert(mode).save(stream, file_format, **options)


def read_texture(source: PathLike | npt.ArrayLike, side: int) -> np.ndarray:
    """A picture file, or an array of uint8 or of floats from 0 to 1, as uint8 RGB that fits in a square."""
    if isinstance(source, str | os.PathLike):
        try:
            with Image.open(local_file(source), formats=("PNG", "JPEG", "BMP", "TGA", "TIFF", "WEBP")) as file:
                image = ImageOps.exif_transpose(file)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise unreadable(source, f"{error}; save the texture as a PNG or a JPEG") from error
        if image.mode.startswith(("I", "F")):  # Which Pillow would clip to 255.
            image = Image.fromarray(read_texture(np.asarray(image) / (1 if image.mode == "F" else 65535), side))
    else:
        pixels = checks.real_array("texture", source)
        if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
            raise SculptError(f"a texture must be a grey, RGB or RGBA array, not one of shape {pixels.shape}")
        top = 1 if pixels.dtype.kind in "fb" else 255
        if not 0 <= pixels.min() <= pixels.max() <= top:
            raise SculptError("a texture must hold whole numbers from 0 to 255, or floats from 0 to 1")
        image = Image.fromarray(np.rint(pixels * np.float32(255 / top)).astype(np.uint8))
    image = image.convert("RGBA").convert("RGB")  # Pillow warns of a palette's transparency otherwise.
    image.thumbnail((side, side))
    return np.asarray(image)


def png_bytes(picture: np.ndarray) -> bytes:
    return _bytes(picture, "PNG", {})


def jpeg_bytes(picture: np.ndarray) -> bytes:
    """From RGB."""
    return _bytes(picture, *_JPEG[1:])


def _bytes(picture: np.ndarray, file_format: str, options: dict[str, int]) -> bytes:
    Image.fromarray(picture).save(stream := io.BytesIO(), file_format, **options)
    return stream.getvalue()
