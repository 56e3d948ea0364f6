"""Many rectangles of a grid [z, x] at once. Each is a first and a last cell, given as [x or z, rectangle]."""

import numpy as np


def any_in(flags: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether any of the flags is set in each rectangle."""
    (x0, z0), (x1, z1), sums = first, last + 1, np.pad(flags.cumsum(axis=0).cumsum(axis=1), (1, 0))
    return sums[z1, x1] - sums[z0, x1] - sums[z1, x0] + sums[z0, x0] > 0


def covered(shape: tuple[int, int], first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether each cell is in any rectangle."""
    (x0, z0), (x1, z1), steps = first, last + 1, np.zeros(np.add(shape, 1), int)
    for z, x, sign in ((z0, x0, 1), (z0, x1, -1), (z1, x0, -1), (z1, x1, 1)):
        np.add.at(steps, (z, x), sign)
    return steps.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0
