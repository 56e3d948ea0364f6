"""Which of the filled hollows are large enough to show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse.csgraph import connected_components

from sculpt.layers.drainage.grid import Plot
from sculpt.layers.drainage.pieces import Joined, Pieces, find_pieces


class Ponds(NamedTuple):
    pieces: Pieces
    sizes: np.ndarray
    """Of each piece, in samples."""
    depths: np.ndarray
    """Of each of their samples."""


def find_ponds(plot: Plot, heights: np.ndarray, filled: np.ndarray) -> Ponds:
    """`filled` is a window."""
    depths = filled[1:-1, 1:-1] - heights
    pieces = find_pieces(plot, depths > 0, filled)
    return Ponds(pieces, np.bincount(pieces.labels, minlength=pieces.total), depths.take(pieces.samples))


def choose_lakes(tiles: Sequence[Ponds], least: float) -> list[np.ndarray]:
    """For each tile, whether each piece is part of a hollow of at least `least` samples."""
    pieces = Joined([tile.pieces for tile in tiles])
    is_wet = pieces.far < pieces.count
    hollows = connected_components(pieces.graph(pieces.near[is_wet], pieces.far[is_wet]), directed=False)[1][:-1]
    sizes = np.bincount(hollows, np.concatenate([tile.sizes for tile in tiles]))
    return np.split(sizes[hollows] >= least, pieces.starts[1:-1])


def pour_lakes(water: np.ndarray, ponds: Ponds, is_lake: np.ndarray) -> None:
    is_shown = is_lake[ponds.pieces.labels]
    water.put(ponds.pieces.samples[is_shown], ponds.depths[is_shown])
