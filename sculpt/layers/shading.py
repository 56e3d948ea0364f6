"""Runs tiles of ShaderNodes, with one upload and one read-back: see `layers/map_tile.wgsl`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Declaration, Struct, Type, f32, i32, vec2i
from sculpt.layers.views import MapTile

_MOST_IMAGES = 4
_EACH = Type("vec4i", "i", _MOST_IMAGES)
_SHADED = Struct("Shaded", starts=_EACH, strides=_EACH, origin=vec2i, size=vec2i, last=vec2i, result=i32, cell_size=f32)


def tile_kernel(path: str, *declarations: Declaration) -> Kernel:
    return Kernel(path, _SHADED, *declarations)


def shade(gpu: Gpu, nodes: Sequence[Any], tiles: Sequence[MapTile]) -> list[np.ndarray]:
    """Each node's picture for the tile beside it. The images that it reads go up as Float32, as declared."""
    windows, frames, places = [], [], []
    used = made = 0
    for tile in tiles:
        starts, strides = [0] * _MOST_IMAGES, [0] * _MOST_IMAGES
        for number, source in enumerate([source for source in tile.inputs.values() if source.is_image]):
            shape = source.window_shape(tile.tz, tile.tx)
            windows.append((source, tile, used, shape))
            starts[number], strides[number] = used + source.reach.north * shape[1] + source.reach.west, shape[1]
            used += math.prod(shape)
        place = tile.col, tile.row, *tile.shape[::-1], tile.grid.cols - 1, tile.grid.rows - 1
        frames.append(_SHADED.pack(*starts, *strides, *place, made, tile.grid.cell_size))
        places.append(made)
        made += math.prod(tile.shape)
    samples = np.empty(used, np.float32)
    for source, tile, start, shape in windows:
        source.paste(tile.tz, tile.tx, samples[start : start + math.prod(shape)].reshape(shape))
    inputs, results = gpu.upload("items", samples), gpu.memory.scratch("results", 4 * made)
    for node, tile, frame in zip(nodes, tiles, frames, strict=True):
        gpu.run(node.kernel, math.prod(tile.shape), tile=frame, samples=inputs, results=results, **node.compute(tile))

    ranges = [(results, 4 * place, 4 * math.prod(tile.shape)) for place, tile in zip(places, tiles, strict=True)]
    return gpu.read_ranges(ranges, lambda number, data: data.reshape(*tiles[number].shape, 4).copy())
