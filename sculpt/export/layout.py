"""Fits the world's samples to the sizes that an engine allows."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sculpt.errors import SculptError
from sculpt.export.sheet import Sheet
from sculpt.field.field import Field

FITS = ("pad", "resample", "tiles")
_MOST_TILES = 4096


class Tile(NamedTuple):
    sheet: Sheet
    x0: int
    """Its first column in the whole layout."""
    z0: int
    tag: str
    """For the end of its files' names."""


@dataclass(frozen=True)
class Layout:
    """The engine's grid, which starts at the world's north-west sample."""

    whole: Sheet
    covered: tuple[int, int]
    """The (rows, cols) of it that lie on the world. The rest is padding."""
    steps: tuple[float, float]
    """The world's cells in one of its own, along x and z."""
    tiles: list[Tile]

    @classmethod
    def of(cls, field: Field) -> Layout:
        """The world's own."""
        sheet = Sheet.of(field)
        return cls(sheet, sheet.shape, (1, 1), [Tile(sheet, 0, 0, "")])


def fitted(field: Field, sizes: Sequence[int], fit: object, size: object) -> Layout:
    """Square heightmaps of one of the ascending `sizes`. `fit` and `size` are the caller's."""
    rows, cols = shape = field.lattice.rows, field.lattice.cols
    if not isinstance(fit, str) or fit not in FITS:
        raise SculptError(f'fit must be "pad", "resample" or "tiles", not {reprlib.repr(fit)}')
    if size is not None and not (isinstance(size, int | np.integer) and size in sizes):
        raise SculptError(f"size must be one of {', '.join(map(str, sizes))} for this engine, not {reprlib.repr(size)}")
    if size is not None:
        side = int(size)
    elif fit == "tiles":
        side = max((each for each in sizes if each <= min(shape)), default=sizes[0])
    else:
        side = min((each for each in sizes if each >= max(shape)), default=sizes[-1])

    if fit == "resample":
        sheet = Sheet(field, np.linspace(0, cols - 1, side), np.linspace(0, rows - 1, side))
        return Layout(sheet, sheet.shape, ((cols - 1) / (side - 1), (rows - 1) / (side - 1)), [Tile(sheet, 0, 0, "")])
    if fit == "pad" and side < max(shape):
        raise SculptError(
            f'{rows} x {cols} samples do not fit one heightmap of {side} x {side}; set fit to "tiles" or "resample"'
        )
    xs, zs = (range(0, count - 1, side - 1) for count in (cols, rows))
    if len(xs) * len(zs) > _MOST_TILES:
        raise SculptError(f"that would be {len(xs) * len(zs):,} tiles, and the most is {_MOST_TILES:,}; raise size")
    whole = Sheet(field, np.arange(xs[-1] + side), np.arange(zs[-1] + side))
    tiles = [
        Tile(
            replace(whole, xs=whole.xs[x : x + side], zs=whole.zs[z : z + side]), x, z, f"_x{i}_y{j}" * (fit == "tiles")
        )
        for j, z in enumerate(zs)
        for i, x in enumerate(xs)
    ]
    return Layout(whole, shape, (1, 1), tiles)
