"""Hands text to GDAL's reader of ESRI ASCII grids, with no file on disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

lazy import rasterio


@contextmanager
def one_row(values: bytes, count: int, prj: str | None = None) -> Iterator[Any]:
    """A rasterio dataset in memory. Its row starts with an extra 0, so that a first "nan" is not taken for a key."""
    header = f"ncols {count + 1}\nnrows 1\nxllcorner 5\nyllcorner 5\ncellsize 1\n0 ".encode()
    with rasterio.Env(), ExitStack() as stack:
        grid = stack.enter_context(rasterio.MemoryFile(b"".join([header, values, b"\n"]), filename="grid.asc"))
        if prj:
            stack.enter_context(rasterio.MemoryFile(prj.encode(), Path(grid.name).parent.name, "grid.prj"))
        yield stack.enter_context(grid.open(driver="AAIGrid", DATATYPE="Float64"))
