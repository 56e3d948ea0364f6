"""Fills every hollow to the level at which it spills. Only comparisons are used, so the levels are exact.

A tile is taken with the next row and column, so that neighbours share a side. Both find the same low points along it,
the gates, and these are the nodes of the solve over the whole map. Gate 0 is the sea and the map's edge.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage

from sculpt.layers.drainage.forests import flood, roots
from sculpt.layers.drainage.grid import ALL_ROUND, EAST, NORTH, SOUTH, STAY, WEST, Plot, offsets, steepest

_LOWEST = -0x7F800001
"""The rank of minus infinity."""


class Basins(NamedTuple):
    """What drains to one pit, flat or gate. Heights are as `_ranks` gives them."""

    labels: np.ndarray
    spills: np.ndarray
    """How high each basin must fill to reach a gate."""
    gates: np.ndarray
    """Which gate that is."""
    places: np.ndarray
    """The sample number of each gate, and -1 for gate 0."""
    passes: np.ndarray
    """Rows of two gates and the height of the lowest way between them."""


def _ranks(bits: np.ndarray) -> np.ndarray:
    """Turns the bits of floats into integers in the same order, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


def find_basins(plot: Plot, heights: np.ndarray, sea_level: float | None) -> Basins:
    """`heights` has the tile's samples, and the next row and column."""
    ground = heights[: plot.world[0] - plot.top, : plot.world[1] - plot.left] + np.float32(0)
    (rows, cols), is_outlet = ground.shape, plot.outlets(ground, sea_level)
    ways = np.full(ground.shape, STAY, np.uint8)
    ways[1:-1, 1:-1] = steepest(ground)
    for line, back, on in (
        (np.s_[0], WEST, EAST),
        (np.s_[-1], WEST, EAST),
        (np.s_[:, 0], NORTH, SOUTH),
        (np.s_[:, -1], NORTH, SOUTH),
    ):
        side = ground[line]
        ways[line][1:-1] = np.where(side[:-2] <= side[1:-1], back, np.where(side[2:] < side[1:-1], on, STAY))
    is_pit = (ways == STAY) & ~is_outlet
    ways[is_outlet] = STAY

    is_gate = is_pit.copy()
    is_gate[1:-1, 1:-1] = False
    gates = np.flatnonzero(is_gate)
    pits, count = ndimage.label(is_pit ^ is_gate, ALL_ROUND)
    seeds, labels = len(gates) + 1, (pits + len(gates) * is_pit.astype(np.int32)).astype(np.uint16).ravel()
    labels[gates] = np.arange(1, seeds)
    labels = labels.take(roots(np.arange(ground.size) + offsets(cols).take(ways.ravel())))

    spills, reached, passes = flood(seeds + count, seeds, _passes(labels, _ranks(ground.view(np.int32)).ravel(), cols))
    return Basins(
        labels.reshape(rows, cols)[: plot.side, : plot.side].copy(),
        np.maximum(spills, _LOWEST).astype(np.int32),
        reached.astype(np.uint16),
        np.append(-1, plot.numbers(*np.divmod(gates, cols))),
        _lowest(passes, seeds),
    )


def _passes(labels: np.ndarray, ranks: np.ndarray, cols: int) -> np.ndarray:
    """One for every two neighbouring samples in different basins."""
    found = []
    for offset, wraps in ((1, cols - 1), (cols, len(labels)), (cols - 1, 0), (cols + 1, cols - 1)):
        differs = labels[offset:] != labels[: max(len(labels) - offset, 0)]
        differs[wraps::cols] = False
        at = np.flatnonzero(differs)
        found.append((labels.take(at), labels[offset:].take(at), np.maximum(ranks.take(at), ranks[offset:].take(at))))
    return np.concatenate(found, axis=1, dtype=np.int64)


def _lowest(passes: np.ndarray, count: int) -> np.ndarray:
    """One pass for each pair."""
    pairs = np.minimum(passes[0], passes[1]) * count + np.maximum(passes[0], passes[1])
    keys = np.sort(pairs << 32 | passes[2] + 2**31)
    keys = keys[np.diff(keys >> 32, prepend=-1) > 0]
    return np.stack([*np.divmod(keys >> 32, count), (keys & 0xFFFFFFFF) - 2**31]).astype(np.int32)


def gate_levels(tiles: Sequence[Basins]) -> list[np.ndarray]:
    """For each tile, how high water stands at its gates."""
    places, nodes = np.unique(np.concatenate([tile.places for tile in tiles]), return_inverse=True)
    starts = np.cumsum([0] + [len(tile.places) for tile in tiles])
    passes = np.concatenate([tile.passes for tile in tiles], axis=1, dtype=np.int64)
    passes[:2] = nodes[passes[:2] + np.repeat(starts[:-1], [tile.passes.shape[1] for tile in tiles])]
    levels = np.maximum(flood(len(places), 1, passes)[0], _LOWEST).astype(np.int32)
    return np.split(levels[nodes], starts[1:-1])


def fill(heights: np.ndarray, basins: Basins, levels: np.ndarray) -> np.ndarray:
    spills = _ranks(np.maximum(basins.spills, levels[basins.gates])).view(np.float32)
    return np.maximum(heights, spills.take(basins.labels)) + np.float32(0)
