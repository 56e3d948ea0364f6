"""Levels of detail for a world's columns, as arrays indexed [cz, cx]. Plain planning: no device."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.lattice import CELLS, NEIGHBOURS, Lattice
from sculpt.field.tiles import PAGE_TILES
from sculpt.gpu.layout import Constants

COARSEST = CELLS.bit_length() - 1
"""A column at level k is read at a stride of 2**k, and at this level it is a single cell."""
MORPH_START = 0.65
"""The part of a level that passes before its vertices begin to move toward the next."""
DETAIL_STEPS = 1024
LEVELS = Constants(COARSEST=COARSEST, MORPH_START=MORPH_START, PAGE_TILES=PAGE_TILES)

SIDES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


class View(NamedTuple):
    """One way of meshing the whole world. Its arrays are never written."""

    levels: np.ndarray
    variants: np.ndarray
    """All that a column's mesh needs to know of the levels: see `lib/variant.wgsl`."""
    morphs: np.ndarray
    """Whether a volume column at level 0 needs morph goals. Other meshes always have them."""
    detail: np.ndarray | None = None
    """At each column corner: see `lib/morph.wgsl`. Without it, nothing morphs."""

    def differs_from(self, old: View) -> np.ndarray:
        """The columns whose meshes for `old` will not do."""
        return (self.variants != old.variants) | ((self.morphs > old.morphs) & (self.levels == 0))


def still_view(levels: np.ndarray) -> View:
    return View(levels, variants(levels), np.zeros(levels.shape, bool))


def uniform_view(lattice: Lattice, level: int) -> View:
    """Takes no time or memory, however large the world."""
    return _uniform_view((lattice.nz, lattice.nx), level)


@lru_cache
def _uniform_view(shape: tuple[int, int], level: int) -> View:
    one = still_view(np.full((1, 1), level, np.int8))
    return View(*[np.broadcast_to(array, shape) for array in (one.levels, one.variants, one.morphs)])


def checked_view(lattice: Lattice, lod: object) -> View:
    """From a caller's level, or array of them."""
    if not isinstance(lod, (list, tuple, np.ndarray)):
        return uniform_view(lattice, checks.integer("lod, if not an array or a Camera,", lod, 0, COARSEST))
    levels, shape = checks.real_array("lod", lod), (lattice.nz, lattice.nx)
    if levels.shape != shape:
        raise SculptError(f"lod must have a level for each column, in shape {shape}, not {levels.shape}")
    if levels.dtype == bool or not np.isin(levels, range(COARSEST + 1)).all():
        raise SculptError(f"lod must hold whole numbers from 0 to {COARSEST}")
    return still_view(balanced(levels.astype(np.int8)))


def variants(levels: np.ndarray) -> np.ndarray:
    nz, nx = levels.shape
    padded = np.pad(levels, 1, "edge")
    words = np.zeros((nz, nx), np.int32)
    for i, (dx, dz) in enumerate(NEIGHBOURS):
        words |= np.minimum(padded[1 + dz : 1 + dz + nz, 1 + dx : 1 + dx + nx], levels).astype(np.int32) << 3 * i
    return words


def level_beside[Index: (int, np.ndarray)](variant: Index, dx: int = 0, dz: int = 0) -> Index:
    return variant >> 3 * NEIGHBOURS.index((dx, dz)) & 7


def least_beside(values: np.ndarray, diagonals: bool = True) -> np.ndarray:
    """The least of each value and its neighbours."""
    result = values.copy()
    np.minimum(result[1:], values[:-1], out=result[1:])
    np.minimum(result[:-1], values[1:], out=result[:-1])
    values = result.copy() if diagonals else values
    np.minimum(result[:, 1:], values[:, :-1], out=result[:, 1:])
    np.minimum(result[:, :-1], values[:, 1:], out=result[:, :-1])
    return result


def balanced(values: np.ndarray, step: int = 1, diagonals: bool = False) -> np.ndarray:
    """Lowers values as little as will leave no neighbours more than `step` apart."""
    while True:
        limit = least_beside(values, diagonals) + step
        if (values <= limit).all():
            return values
        values = np.minimum(values, limit)
