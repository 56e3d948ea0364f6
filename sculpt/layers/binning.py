"""Sorts many small rectangles into the squares of a grid."""

import numpy as np

from sculpt.geometry.triangles import ranges

Ends = tuple[np.ndarray, np.ndarray]
"""Each rectangle's least and greatest place along one axis."""


def squares_met(x: Ends, z: Ends, side: int, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a rectangle's index and the number, row by row, of a square that it meets.

    The rectangles keep their order. `shape` counts the squares down and across.
    """
    left, top = (np.maximum(ends[0] // side, 0).astype(int, copy=False) for ends in (x, z))
    across = np.maximum(np.minimum(x[1] // side + 1, shape[1]).astype(int, copy=False) - left, 0)
    each = across * np.maximum(np.minimum(z[1] // side + 1, shape[0]).astype(int, copy=False) - top, 0)
    which = np.repeat(np.arange(len(each)), each)
    dz, dx = np.divmod(ranges(np.zeros_like(each), each), across[which])
    return which, (top[which] + dz) * shape[1] + left[which] + dx
