"""Indexed triangle arrays, and joining them by exact vertex identity."""

from typing import NamedTuple

import numpy as np


class Triangles(NamedTuple):
    vertices: np.ndarray  # (n, 3) float32
    normals: np.ndarray  # (n, 3) float32
    triangles: np.ndarray  # (m, 3) int32


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each start and the numbers after it, `count` in all, end to end."""
    ends = np.cumsum(counts)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - (ends - counts), counts)


def first_equal(positions: np.ndarray) -> np.ndarray:
    """For each float32 position, the index of the first one with the same coordinates. No tolerance."""
    bits = (positions + np.float32(0)).view(np.uint32)  # -0.0 is 0.0.
    xz, y = bits[:, 0].astype(np.uint64) << np.uint64(32) | bits[:, 2], bits[:, 1]
    order = np.lexsort((y, xz))
    xz, y = xz[order], y[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (xz[1:] != xz[:-1]) | (y[1:] != y[:-1])
    first = np.empty_like(order)
    first[order] = order[is_new][np.cumsum(is_new) - 1]
    return first
