"""Erodes an array of heights in cells, on finer and finer grids.

Water crosses one cell in a step, so coarse grids cut the valleys and finer ones their branches. A step reads only
the nearest cells, so a piece with a margin of as many cells as there are steps comes out as the whole grid would.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from sculpt.brushes.rescaling import coarsened, refined
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, u32, vec2i

_RUN = 8
_TURN = Struct("Turn", size=vec2i, origin=vec2i, seed=u32, cut=f32, creep=f32, slide=f32, talus=f32, sea=f32)
CUT, SETTLE = (Kernel(f"brushes/erode_{name}.wgsl", _TURN, Constants(RUN=_RUN)) for name in ("cut", "settle"))
_CELL = np.dtype([("height", "f4"), ("load", "f4"), ("water", "f2"), ("allowed", "f2"), ("routes", "u4")])
"""See `lib/erosion.wgsl`."""
PIECE_SIDE = 1344
"""With its margins a piece fills a buffer of 32 MiB."""

_GULLY_CELLS = 5
"""The gullies that a grid cuts are about this far apart."""
NO_SEA = -1e30


class Weather(NamedTuple):
    water: float  # From 0 to 1, as is `sliding`.
    sliding: float
    talus: float  # Rise over run.
    gully_size: float
    seed: int
    steps: int  # On each grid.
    pace: float  # A factor on how fast the water cuts.
    mud: float  # The share of what is cut that flows on into fans and floors. The rest is spread on slopes nearby.
    origin: tuple[float, ...] = (0, 0)  # The (x, z) of the array's corner in the rock's pattern.
    sea: float = NO_SEA  # The height under which no stream cuts.


class Rates(NamedTuple):
    """Of one step on one grid."""

    origin: tuple[int, ...] = (0, 0)
    seed: int = 0
    cut: float = 0.0
    creep: float = 0.0
    slide: float = 0.0
    talus: float = 0.0
    sea: float = NO_SEA


def weathered(
    gpu: Gpu, ground: np.ndarray, allowed: np.ndarray, weather: Weather, progress: Callable[[float], object] = float
) -> np.ndarray:
    """The change in each height, which sums to zero. `allowed`, from 0 to 1, scales the rates on each line."""
    strides = _strides(ground.shape, weather.gully_size)
    shapes = [shrunk(ground.shape, stride) for stride in strides]
    total, done = 3 * sum(map(math.prod, shapes)), 0

    def count(samples: int) -> None:
        nonlocal done
        done += samples
        progress(done / total)

    change = np.zeros_like(ground)
    # Cliffs fall first, on fine grids. A coarse one sees them blurred, and would leave a ditch and a wall behind.
    for stride, shape in zip(strides[::-1], shapes[::-1], strict=True):
        before = coarsened(ground + change, shape) / stride
        if stride == strides[0] or not _has_cliffs(before, weather.talus):
            count(before.size)
            continue
        rates, open_to = Rates(slide=0.16 * weather.sliding, talus=weather.talus), coarsened(allowed, shape)
        after, _ = stepped(gpu, CUT, rates, weather.steps // 2, before, np.zeros_like(before), open_to, count)
        change += refined((after - before) * stride, ground.shape)

    for number, (stride, shape) in enumerate(zip(strides, shapes, strict=True)):
        # Branches are shallower for their width than the valleys that they feed, and slots one sample wide look jagged.
        depth = min(max(stride / strides[0], 0.06) ** 0.65, 0.25 * stride)
        rates = Rates(
            origin=tuple(round(place / stride) for place in weather.origin),
            seed=(weather.seed * 0x9E3779B1 + number * 0x68E31DA5) % 2**32,
            cut=0.77 * weather.pace * weather.water * depth,
            creep=0.004 * weather.water,
            slide=0.08 * weather.sliding,
            talus=weather.talus,
            sea=weather.sea / stride,
        )
        before, open_to = coarsened(ground + change, shape) / stride, coarsened(allowed, shape)
        after, load = stepped(gpu, CUT, rates, weather.steps, before, np.zeros_like(before), open_to, count)
        after += refined(coarsened(load, shrunk(shape, _GULLY_CELLS)), shape) * (1 - weather.mud)
        _, mud = stepped(gpu, SETTLE, Rates(), weather.steps * 2 // 3, after, load * weather.mud, open_to, count)
        if weather.sea > NO_SEA and stride > 1:  # A coarse cell on the shore would spread its cut over the sea bed.
            dry = np.maximum(ground + change - weather.sea, 0)
            change += np.maximum(refined(load * stride, ground.shape) - dry, 0)
        change += refined((after - before + mud) * stride, ground.shape)
    return change


def shrunk(shape: tuple[int, ...], stride: float) -> tuple[int, ...]:
    return tuple(max(round(side / stride), 1) for side in shape)


def _has_cliffs(heights: np.ndarray, talus: float) -> bool:
    return any(abs(np.diff(heights, axis=axis)).max(initial=0) > 1.5 * talus for axis in (0, 1))


def _strides(shape: tuple[int, ...], gully_size: float) -> list[float]:
    """In even ratios of at most two, down to 1. No coarse grid is under four cells across."""
    widest = min(gully_size / _GULLY_CELLS, min(shape) / 4)
    count = math.ceil(math.log2(widest)) if widest > 1.3 else 0
    return [*(widest ** (1 - number / count) for number in range(count)), 1.0]


def stepped(
    gpu: Gpu,
    kernel: Kernel,
    rates: Rates,
    steps: int,
    height: np.ndarray,
    load: np.ndarray,
    allowed: np.ndarray,
    count: Callable[[int], object] = float,
) -> tuple[np.ndarray, np.ndarray]:
    """The heights and loads after some steps. `count` is told of the samples in each piece that is done."""
    heights, loads = np.empty(height.shape, np.float32), np.empty(height.shape, np.float32)
    margin = steps + -steps % _RUN  # A cell keeps its place in its run, and so its very instructions.
    for z, x in product(*(range(0, side, PIECE_SIDE) for side in height.shape)):
        z0, x0 = max(z - margin, 0), max(x - margin, 0)
        window = np.s_[z0 : z + PIECE_SIDE + margin, x0 : x + PIECE_SIDE + margin]
        rows, cols = height[window].shape
        width = cols + -cols % _RUN
        cells = np.zeros((rows + 2, width + 2), _CELL)
        inner = cells[1:-1, 1 : cols + 1]
        inner["height"], inner["load"], inner["allowed"] = height[window], load[window], allowed[window]
        source, result = gpu.upload("work", cells), gpu.memory.scratch("other", cells.nbytes)
        gpu.clear(result, cells.nbytes)
        turn = _TURN.pack(width, rows, x0 + rates.origin[0], z0 + rates.origin[1], *rates[1:])
        for _ in range(steps):
            gpu.run(kernel, rows * width // _RUN, turn=turn, source=source, result=result)
            source, result = result, source
            gpu.guard.checkpoint()
        gpu.read_into(cells, source)
        kept = inner[z - z0 :, x - x0 :][:PIECE_SIDE, :PIECE_SIDE]
        place = np.s_[z : z + PIECE_SIDE, x : x + PIECE_SIDE]
        heights[place], loads[place] = kept["height"], kept["load"]
        count(kept.size)
    return heights, loads
