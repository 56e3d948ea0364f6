"""A tile's place in the map, and the eight ways out of a sample.

A `window` holds a tile's samples and one more all round. What it holds beyond the map's edge is never used.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sculpt.layers.hashing import scrambled

DOWN = np.array([-1, 0, 0, 1, -1, -1, 1, 1, 0])
RIGHT = np.array([0, -1, 1, 0, -1, 1, -1, 1, 0])
"""Rows and columns that each way moves. Straight ways come first, and so win ties."""
NORTH, WEST, EAST, SOUTH, STAY = 0, 1, 2, 3, 8
LENGTHS = np.hypot(DOWN, RIGHT)[:STAY]
ALL_ROUND = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Plot:
    """A tile. Each sample on the rim of any tile has a slot: a number that is its own in the whole map."""

    top: int
    left: int
    side: int
    world: tuple[int, int]

    @property
    def shape(self) -> tuple[int, int]:
        return min(self.side, self.world[0] - self.top), min(self.side, self.world[1] - self.left)

    @property
    def slot_count(self) -> int:
        return 4 * self.side

    def rim(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of the samples that have slots."""
        return _rim(self.side, *self.shape)

    def is_outside(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        return (rows < 0) | (rows >= self.shape[0]) | (cols < 0) | (cols >= self.shape[1])

    def slots(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Rows and columns count from this tile's corner, and may lie in another."""
        side = self.side
        (down, row), (across, col) = np.divmod(rows + self.top, side), np.divmod(cols + self.left, side)
        place = np.where(row % (side - 1) == 0, (row > 0) * side + col, (2 + (col > 0)) * side + row)
        return (down * -(-self.world[1] // side) + across) * self.slot_count + place

    def numbers(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Of samples in the whole map, row by row."""
        return (rows + self.top) * self.world[1] + cols + self.left

    def outlets(self, heights: np.ndarray, sea_level: float | None) -> np.ndarray:
        """Where water leaves the land: the sea and the map's edge. `heights` start at the tile's corner."""
        is_outlet = np.zeros(heights.shape, bool) if sea_level is None else heights <= np.float32(sea_level)
        is_outlet[: max(1 - self.top, 0)] = is_outlet[self.world[0] - 1 - self.top :] = True
        is_outlet[:, : max(1 - self.left, 0)] = is_outlet[:, self.world[1] - 1 - self.left :] = True
        return is_outlet


@lru_cache(maxsize=32)
def _rim(side: int, rows: int, cols: int) -> tuple[np.ndarray, np.ndarray]:
    is_rim = np.zeros((rows, cols), bool)
    is_rim[:: side - 1] = is_rim[:, :: side - 1] = True
    return np.divmod(np.flatnonzero(is_rim), cols)


def offsets(cols: int) -> np.ndarray:
    """How far each way moves in a flattened array."""
    return DOWN * cols + RIGHT


@lru_cache(maxsize=32)
def dither(count: int) -> np.ndarray:
    """Always the same numbers, strictly between 0 and 1."""
    return ((scrambled(np.arange(count)) % 1000 + 1) / 1002).astype(np.float32)


@lru_cache(maxsize=32)
def _diagonal_weights(count: int) -> np.ndarray:
    """In place of one over root two, as in the Rho8 method.

    Without it, water on a smooth slope runs in parallel lines at multiples of 45 degrees and never gathers.
    """
    return 1 / (2 - dither(count))


def steepest(window: np.ndarray) -> np.ndarray:
    """The steepest way down from each inner sample of a Float32 array, or STAY where nothing is lower."""
    rows, cols = window.shape
    flat = (window + np.float32(0)).ravel()  # -0.0 is 0.0.
    count = max((rows - 2) * cols - 2, 0)
    here, slopes, best = flat[cols + 1 :][:count], np.empty(count, np.float32), np.zeros(rows * cols, np.int32)
    # Positive floats sort as their bits do, so the way rides in the lowest three and one maximum finds both.
    bits, found = slopes.view(np.int32), best[:count]
    for way, offset in enumerate(offsets(cols)[:STAY].tolist()):
        np.subtract(here, flat[cols + 1 + offset :][:count], out=slopes)
        if way >= 4:
            slopes *= _diagonal_weights(count)
        bits += 7
        bits &= ~7
        bits += 7 - way
        np.maximum(found, bits, out=found)
    ways = (~best.astype(np.uint8) & 7) * (best > 7) + (best <= 7) * np.uint8(STAY)
    return ways.reshape(rows, cols)[: max(rows - 2, 0), : max(cols - 2, 0)].copy()
