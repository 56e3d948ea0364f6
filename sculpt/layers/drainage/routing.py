"""Gives every sample of the filled ground one way out.

On a slope it is the steepest. A piece of a flat drains to any ground at its level that leads down, or else to the
pieces that are one tile nearer to such ground, so no way can lead back to itself.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import dijkstra

from sculpt.layers.drainage.grid import LENGTHS, STAY, Plot, dither, offsets, steepest
from sculpt.layers.drainage.pieces import Joined, Pieces, find_pieces

_FAR = np.float32(1e30)
_ROUGHNESS = 8.0
"""The most that the dither adds to a step's cost, as a multiple of it."""
_OPEN = 48
"""Samples from higher ground, beyond which a flat is an open plain."""
_SHORE_COST, _SHALLOWS_COST = 6.0, 4.0
"""What a step costs beside the shore, and in the shallowest water, over the 1 that any step costs."""


class Slopes(NamedTuple):
    ways: np.ndarray
    """STAY at outlets, and on flats except where they spill within the tile."""
    flats: Pieces
    spilling: np.ndarray
    """Whether each piece does."""
    shore: np.ndarray
    """The samples of flats that touch higher ground."""


def find_slopes(plot: Plot, filled: np.ndarray, sea_level: float | None) -> Slopes:
    """`filled` is a window."""
    inner = filled[1:-1, 1:-1]
    ways, is_outlet = steepest(filled), plot.outlets(inner, sea_level)
    is_flat = (ways == STAY) & ~is_outlet
    ways[is_outlet] = STAY
    flats = find_pieces(plot, is_flat, filled)

    width = filled.shape[1]
    drains = np.full(filled.shape, np.nan, np.float32)
    np.copyto(drains[1:-1, 1:-1], inner, where=~is_flat)
    at = _in_window(flats.samples, width)
    levels, spills = filled.take(at), np.full(len(at), STAY, np.uint8)
    for way in reversed(range(STAY)):
        spills[drains.take(at + offsets(width)[way]) == levels] = way
    ways.put(flats.samples, spills)
    highest = np.maximum(np.maximum(filled[:-2], filled[2:]), filled[1:-1])
    highest = np.maximum(np.maximum(highest[:, :-2], highest[:, 2:]), highest[:, 1:-1])
    spilling = np.bincount(flats.labels[spills != STAY], minlength=flats.total) > 0
    return Slopes(ways, flats, spilling, flats.samples[highest.take(flats.samples) > levels])


def _in_window(samples: np.ndarray, width: int) -> np.ndarray:
    samples = samples.astype(int)
    return samples + samples // (width - 2) * 2 + width + 1


def open_doors(tiles: Sequence[Slopes]) -> list[np.ndarray]:
    """For each tile, which doors of its flats lead out."""
    pieces = Joined([tile.flats for tile in tiles])
    has_doors = np.bincount(pieces.near, minlength=pieces.count) > 0
    spilling = np.flatnonzero(np.concatenate([tile.spilling for tile in tiles]) & has_doors)
    out = np.full(len(spilling), pieces.count)
    graph = pieces.graph(np.append(pieces.far, out), np.append(pieces.near, spilling))
    steps = dijkstra(graph, indices=pieces.count, unweighted=True)
    return np.split(steps[pieces.far] < steps[pieces.near], pieces.door_starts[1:-1])


def _costs(slopes: Slopes, depths: np.ndarray) -> np.ndarray:
    """Water keeps to the middle of a flat, and to the drowned valley of a hollow."""
    flats, is_clear = slopes.flats, np.ones(slopes.ways.shape, bool)
    is_clear.put(slopes.shore, False)
    distances = ndimage.distance_transform_cdt(is_clear, "taxicab").take(flats.samples)  # -1 with no shore.
    nearness = np.maximum(1 - distances / _OPEN, 0) * (distances >= 0)
    deepest = np.full(flats.total, 1e-30, np.float32)
    np.maximum.at(deepest, flats.labels, depths)
    costs = 1 + _SHORE_COST * nearness / (abs(distances) + 1) + _SHALLOWS_COST * (1 - depths / deepest[flats.labels])
    # Uneven costs gather it into streams. An open plain keeps even ones, and so has no rivers of its own.
    return costs * (1 + _ROUGHNESS * dither(is_clear.size).take(flats.samples) ** 2 * np.maximum(nearness, depths > 0))


def route(slopes: Slopes, is_open: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The way out of each sample, or STAY at an outlet. `depths` is how far the ground has been filled."""
    ways, flats = slopes.ways.copy(), slopes.flats
    spills, (at_door, door_ways) = ways.take(flats.samples), flats.doors[:, is_open]
    np.minimum.at(spills, at_door, door_ways.astype(np.uint8))
    if (spills == STAY).any():
        if len(slopes.shore) or depths.any():
            spills = _across(ways.shape, flats.samples, spills, _costs(slopes, depths.take(flats.samples)))
        else:
            spills = _across_plain(ways.shape, flats.samples.tobytes(), spills.tobytes())
    ways.put(flats.samples, spills)
    return ways


@lru_cache(maxsize=16)
def _across_plain(shape: tuple[int, ...], samples: bytes, spills: bytes) -> np.ndarray:
    """The tiles of a wide plain, or of a sea that is stored as level ground, differ only in their open sides."""
    costs = np.full(len(spills), 1 + _SHALLOWS_COST)
    return _across(shape, np.frombuffer(samples, np.uint16), np.frombuffer(spills, np.uint8), costs)


def _across(shape: tuple[int, ...], samples: np.ndarray, spills: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """For each sample of a tile's flats, its spill, or else the way toward the cheapest one."""
    count, window = len(spills), (shape[0] + 2, shape[1] + 2)
    at, nodes = _in_window(samples, window[1]), np.full(window, count, np.int32)
    nodes.put(at, np.arange(count, dtype=np.int32))
    targets = nodes.take(at[:, None] + offsets(window[1])[:STAY]).ravel()
    starts = np.minimum(np.arange(count + 2, dtype=np.int32), count) * STAY
    graph = csr_array(((costs[:, None] * LENGTHS).ravel(), targets, starts), shape=(count + 1, count + 1))
    # Distances do not depend on the order in which ties leave the heap, as predecessors would.
    distances = np.full(window, _FAR)
    distances.put(at, dijkstra(graph, indices=np.flatnonzero(spills != STAY), min_only=True)[:count])
    return np.where(spills == STAY, steepest(distances).take(samples), spills)
