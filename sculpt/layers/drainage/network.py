"""Smooth rivers from the samples that they pass through. At a fork the larger branch is the one that goes on.

Every point is a function of its own river and those that it meets, whatever else is on the map.
"""

from typing import NamedTuple

import numpy as np

from sculpt.layers.drainage.forests import accumulate
from sculpt.layers.drainage.grid import offsets
from sculpt.layers.hashing import scrambled

_LEAST_HALF, _MOST_HALF = 1.2, 64.0
"""In cells. A ribbon that is any narrower falls between samples, so a small river is made shallow instead."""
_HALF_PER_ROOT = 0.006
"""Cells of half width for the square root of the samples drained."""
_DEPTH_PER_ROOT = 0.4
"""Metres of depth for the square root of the width in metres."""
_FADE = 10
"""Samples over which a river deepens from its spring."""
_MEANDERS = ((19.0, 1.1), (67.0, 3.0))
"""Wavelength and swing, in cells, on level ground."""


class Network(NamedTuple):
    """A point for each sample."""

    numbers: np.ndarray
    places: np.ndarray
    """x + iz, in cells."""
    below: np.ndarray
    """The next point, or itself at an outlet."""
    sources: np.ndarray
    """The first point of the same river."""
    steps: np.ndarray
    """From there."""
    halves: np.ndarray
    """Half the width, in cells."""
    depths: np.ndarray


def lay_out(streams: np.ndarray, cols: int, cell_size: float, width: float, seed: int) -> Network:
    """`streams` are STREAM records that include all that lies below each."""
    streams = streams.take(np.argsort(streams["number"], kind="stable"))
    numbers, own = streams["number"].copy(), np.arange(len(streams))
    below = np.searchsorted(numbers, numbers + offsets(cols).take(streams["way"]))
    flows = np.flatnonzero(below != own)
    largest = own.copy()
    np.maximum.at(largest, below[flows], streams["area"].view(np.int32)[flows].astype(int) << 32 | flows)
    above = largest & 0xFFFFFFFF
    onward = np.where(above[below] == own, below, own)
    steps, ends = accumulate(onward, np.ones(len(own), np.int32))
    springs, sources = np.flatnonzero(above == own), own.copy()
    sources[ends[springs]] = springs
    fade = np.minimum(steps.astype(np.float32) / _FADE, 1)

    halves = (np.sqrt(streams["area"]) * np.float32(_HALF_PER_ROOT / cell_size) + 0.6) * np.float32(width)
    halves = _smoothed(halves, above, onward, 3)
    depths = _DEPTH_PER_ROOT * np.sqrt(2 * halves * np.float32(cell_size)) * np.minimum(halves / _LEAST_HALF, 1) * fade

    # Springs and outlets stay where they are. A tributary's end follows the river that it joins.
    is_free = (above != own) & (below != own)
    back, on = np.where(is_free, above, own), np.where(is_free, below, own)
    z, x = (each.astype(np.float32) for each in np.divmod(numbers, cols))
    places = _smoothed(x + 1j * z, back, on, 2)
    along = places[on] - places[back]
    room = _smoothed(streams["room"] / np.float32(8), above, onward, 3) * fade
    phases = np.zeros((2 * len(_MEANDERS), len(own)), np.float32)
    phases[:, ends[springs]] = _phases(seed, numbers[springs], len(phases))
    swing = _meanders(x, z, phases.take(ends, axis=1))
    places = _smoothed(places + along * 1j * (room * swing / np.maximum(abs(along), 1)), back, on, 2)
    return Network(numbers, places, below, sources[ends], steps - 1, np.clip(halves, _LEAST_HALF, _MOST_HALF), depths)


def _smoothed(values: np.ndarray, back: np.ndarray, on: np.ndarray, passes: int) -> np.ndarray:
    """Each pass reaches twice as far as the last."""
    for number in range(passes):
        if number:
            back, on = back.take(back), on.take(on)
        values = (values.take(back) + values.take(on) + 2 * values) * 0.25
    return values


def _phases(seed: int, springs: np.ndarray, count: int) -> np.ndarray:
    """Up to four angles for each spring."""
    bits = scrambled(springs.astype(np.uint64) ^ np.uint64(seed << 32))
    return bits.view(np.uint16).reshape(-1, 4).T[:count] * np.float32(2 * np.pi / 65536)


def _meanders(x: np.ndarray, z: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """Waves over the map, not along the river, so that a change of its length does not shift all the bends below."""
    swing = np.zeros_like(x)
    for (length, size), first, second in zip(_MEANDERS, phases[::2], phases[1::2], strict=True):
        k = np.float32(2 * np.pi / length)
        swing += size * (np.sin(k * (0.92 * x + 0.39 * z) + first) + np.sin(k * (0.73 * z - 0.31 * x) + second))
    return swing


def courses(network: Network) -> list[np.ndarray]:
    """The points of each river from its spring down, with the one where it joins another."""
    order = np.lexsort((network.steps, network.sources))
    found = []
    for points in np.split(order, np.flatnonzero(network.steps[order] == 0))[1:]:
        last = points[-1]
        found.append(points if network.below[last] == last else np.append(points, network.below[last]))
    return [points for points in found if len(points) > 1]
