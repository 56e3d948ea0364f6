"""Level patches, flats or lakes, that tiles cut into pieces."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import ndimage
lazy from scipy.sparse import csr_array

from sculpt.layers.drainage.grid import ALL_ROUND, DOWN, RIGHT, STAY, Plot


class Pieces(NamedTuple):
    samples: np.ndarray
    """Numbered within the tile, in order."""
    labels: np.ndarray
    """The piece of each sample."""
    total: int
    """How many pieces there are."""
    doors: np.ndarray
    """Steps out of the tile to the same level. Rows: the sample's place in `samples`, and the way."""
    links: np.ndarray
    """For each door: its piece, and the slots on the near and far sides."""


def find_pieces(plot: Plot, is_part: np.ndarray, filled: np.ndarray) -> Pieces:
    """`filled` is a window, and `is_part` is never true on the map's edge."""
    image, count = ndimage.label(is_part, ALL_ROUND)
    samples = np.flatnonzero(is_part)
    labels = (image.take(samples) - 1).astype(np.uint16)
    rows, cols = np.divmod(samples, plot.shape[1])
    rim = np.flatnonzero((rows % (plot.side - 1) == 0) | (cols % (plot.side - 1) == 0))
    rows, cols = rows[rim], cols[rim]
    to_rows, to_cols = rows[:, None] + DOWN[:STAY], cols[:, None] + RIGHT[:STAY]
    is_level = filled[to_rows + 1, to_cols + 1] == filled[rows + 1, cols + 1, None]
    which, ways = np.nonzero(is_level & plot.is_outside(to_rows, to_cols))
    near, far = plot.slots(rows[which], cols[which]), plot.slots(to_rows[which, ways], to_cols[which, ways])
    doors, links = np.array([rim[which], ways], np.uint16), np.array([labels[rim[which]], near, far], np.int32)
    order = np.argsort(far, kind="stable")  # So that doors between the same two pieces come in runs.
    return Pieces(samples.astype(np.uint16), labels, count, doors[:, order], links[:, order])


class Joined:
    """The pieces of all tiles, numbered in one run."""

    def __init__(self, tiles: Sequence[Pieces]) -> None:
        self.starts = np.cumsum([0] + [tile.total for tile in tiles])
        self.door_starts = np.cumsum([0] + [tile.links.shape[1] for tile in tiles])
        self.count = int(self.starts[-1])
        labels, near, far = np.concatenate([tile.links for tile in tiles], axis=1)
        self.near = labels + np.repeat(self.starts[:-1], np.diff(self.door_starts))
        owners = np.full(max(near.max(initial=0), far.max(initial=0)) + 1, self.count)
        owners[near] = self.near
        self.far = owners[far]
        """The piece behind each door, or `count` where there is none."""

    def graph(self, near: np.ndarray, far: np.ndarray) -> Any:
        """Over the pieces and one more node."""
        pairs = near << 32 | far  # Two pieces may share hundreds of doors.
        near, far = np.divmod(np.unique(pairs.compress(np.diff(pairs, prepend=-1) != 0)), 1 << 32)
        return csr_array((np.ones(len(near)), (near, far)), shape=(self.count + 1, self.count + 1))
