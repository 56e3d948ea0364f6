"""Takes an array to a coarser grid over the same ground, and changes made there back again, keeping their volume."""

from functools import lru_cache
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array


@lru_cache(64)
def _spread(fine: int, coarse: int) -> Any:
    """A [fine, coarse] matrix of quadratic B-splines, folded back at the ends. Rows sum alike, and so do columns."""
    edges = np.arange(fine + 1) * (coarse / fine)
    near = np.floor(edges[:-1]).astype(int)[:, None] + np.arange(-1, 3)

    def integral(x: np.ndarray) -> np.ndarray:
        x = np.clip(x - near + 1, 0, 3)
        return (x**3 - 3 * np.maximum(x - 1, 0) ** 3 + 3 * np.maximum(x - 2, 0) ** 3) / 6

    weights = (integral(edges[1:, None]) - integral(edges[:-1, None])) * (fine / coarse)
    places = np.arange(fine).repeat(4), np.clip(near, 0, coarse - 1).ravel()
    return csr_array((weights.ravel().astype(np.float32), places), (fine, coarse))


def coarsened(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Local means."""
    if shape == array.shape:
        return array
    rows, cols = map(_spread, array.shape, shape, strict=True)
    return (cols.T @ (rows.T @ array).T).T * np.float32(shape[0] * shape[1] / array.size)


def refined(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Smooth, and with the same mean."""
    if shape == array.shape:
        return array
    rows, cols = map(_spread, shape, array.shape, strict=True)
    return rows @ (cols @ array.T).T
