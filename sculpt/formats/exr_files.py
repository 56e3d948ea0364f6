"""OpenEXR images.

`OpenEXR.InputFile` is the older of the library's two readers. The newer one can only decode every row of every
channel at once, and cannot tell beforehand that a file is cut short.
"""

import os
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
lazy import OpenEXR
lazy from Imath import PixelType

from sculpt.errors import SculptError
from sculpt.formats.dataset import DAMAGED, Dataset, from_rows

_STDERR = threading.Lock()


@contextmanager
def open_exr(file: Path) -> Iterator[Dataset]:
    """The data window of the first part. Alpha is left out: the format's colours are already multiplied by it."""
    try:
        with _quiet():
            image = OpenEXR.InputFile(str(file))
    except (OSError, UnicodeError) as error:
        raise SculptError(
            "it is not an EXR file, or its header is damaged; correct its suffix or export it again"
        ) from error
    with closing(image):
        with _quiet():
            if not image.isComplete():
                raise SculptError(DAMAGED)
        header = image.header()
        names = _height_channels(header["channels"])
        channels = [header["channels"][name] for name in names]
        if any((channel.xSampling, channel.ySampling) != (1, 1) for channel in channels):
            raise SculptError("its heights are subsampled; export it with full-resolution channels")
        first, last = header["dataWindow"].min, header["dataWindow"].max
        shape = (last.y - first.y + 1, last.x - first.x + 1)

        def read_rows(start: int, stop: int) -> list[np.ndarray]:
            try:
                with _quiet():
                    planes = image.channels(names, PixelType(PixelType.FLOAT), first.y + start, first.y + stop - 1)
            except OSError as error:
                raise SculptError(DAMAGED) from error
            return [np.frombuffer(plane, np.float32) for plane in planes]

        read = from_rows(read_rows, len(names), shape[1], np.float32)
        yield Dataset(shape=shape, dtype=np.dtype(np.float32), read=read, colours=len(names), is_picture=True)


@contextmanager
def _quiet() -> Iterator[None]:
    """The library's C core prints each fault before it raises it, and Python is offered no way to turn that off."""
    if sys.__stderr__ is None:  # A program with no console.
        yield
        return
    with _STDERR, Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as stderr:
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(stderr.fileno(), 2)


def _height_channels(names: Collection[str]) -> list[str]:
    """One channel, or red, green and blue. A name may start with a layer's, as in "ViewLayer.Combined.R"."""
    layers: dict[str, dict[str, str]] = {}
    for name in names:
        layer, _, role = name.rpartition(".")
        if role.upper() != "A":
            layers.setdefault(layer, {})[role.upper()] = name
    roles = next(iter(layers.values())) if len(layers) == 1 else layers.get("", {})
    if len(roles) == 1:
        return [*roles.values()]
    for wanted in ("RGB", "Y", "R"):
        if set(wanted) <= set(roles):
            return [roles[role] for role in wanted]
    raise SculptError(f"it is unclear which of its channels {sorted(names)[:8]} is height; export one as Y or R")
