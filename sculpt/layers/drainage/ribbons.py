"""Rivers as depths of water: short straight strips with round ends, whose depth falls to 0 at the bank."""

import numpy as np

from sculpt.layers.binning import squares_met

_AT_ONCE = 1 << 16
"""Samples."""
NO_BRIM = 1e30


def strips(starts: np.ndarray, ends: np.ndarray, *sizes: np.ndarray | float) -> np.ndarray:
    """A row for each. Places are x + iz in cells. `sizes` are half the width in cells, the depth, and the heights at
    each end that the water may not stand above."""
    columns = np.broadcast_arrays(starts.real, starts.imag, ends.real, ends.imag, *sizes)
    return np.stack(columns, axis=1, dtype=np.float32)


def _bounds(table: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and last sample that each strip can wet, along x (0) or z (1)."""
    start, end, half = table[:, axis], table[:, axis + 2], table[:, 4]
    return np.ceil(np.minimum(start, end) - half).astype(int), np.floor(np.maximum(start, end) + half).astype(int)


def by_tile(table: np.ndarray, side: int, tiles: tuple[int, int]) -> list[np.ndarray]:
    """The strips that can reach each tile, row by row."""
    which, numbers = squares_met(_bounds(table, 0), _bounds(table, 1), side, tiles)
    ends = np.cumsum(np.bincount(numbers, minlength=tiles[0] * tiles[1])).tolist()
    which = which[np.argsort(numbers, kind="stable")]
    return [table.take(which[start:end], axis=0) for start, end in zip([0, *ends], ends, strict=False)]


def pour(water: np.ndarray, table: np.ndarray, top: int, left: int, ground: np.ndarray) -> None:
    """Deepens a tile's water to that of the strips."""
    (rows, cols), table = water.shape, table - np.array([left, top, left, top, 0, 0, 0, 0], np.float32)
    (x0, x1), (z0, z1) = np.clip(_bounds(table, 0), 0, cols - 1), np.clip(_bounds(table, 1), 0, rows - 1)
    sides = (np.maximum(x1 - x0, z1 - z0) | 1) + 1
    for side in np.unique(sides).tolist():
        alike, steps = np.flatnonzero(sides == side), np.arange(side)[:, None]
        for some in np.array_split(alike, min(len(alike) * side * side // _AT_ONCE + 1, len(alike))):
            # [row, col, strip]: numpy is quickest with the long axis last.
            x, z = np.minimum(x0[some] + steps, cols - 1), np.minimum(z0[some] + steps, rows - 1)[:, None]
            ax, az, bx, bz, half, depth, first, last = table[some].T.copy()
            dx, dz, ux, uz = x.astype(np.float32) - ax, z.astype(np.float32) - az, bx - ax, bz - az
            scale = 1 / np.maximum(ux * ux + uz * uz, 1e-9)
            t = np.clip(dx * (ux * scale) + dz * (uz * scale), 0, 1)
            depths = depth - ((dx - t * ux) ** 2 + (dz - t * uz) ** 2) * (depth / (half * half))
            samples = z * cols + x
            if first.min() < NO_BRIM / 2:
                depths = np.minimum(depths, first + t * (last - first) - ground.take(samples))
            np.maximum.at(water.ravel(), samples.ravel(), depths.ravel())
