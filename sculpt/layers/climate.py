"""Temperature, moisture and the biomes that follow from them.

Rain falls on a coarse grid of at most 257 values a side, so that the wind costs the same in a world of any size.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from scipy.ndimage import gaussian_filter

from sculpt.layers.biomes import MOST_BIOMES
from sculpt.layers.node import MAP_TILE, Grid, MapNode, Reach, TileNode
from sculpt.layers.views import MapTile, WholeMap

_METRES_A_DEGREE = 111_200
_FAN = np.radians([-14, 0, 14])
"""The wind wavers, which softens a shadow's sides."""
_TAPS = 24
_NEAR = _TAPS // 4
"""The air has been rising over this many of them."""
_DEGREES = 40
"""Between climates, this many count as much as the whole range of moisture."""


def _temperature(tile: MapTile) -> np.ndarray:
    settings, grid, (base, rise) = tile.parameters, tile.grid, tile["altitudes"]
    span = settings.latitude_span
    span = (grid.rows - 1) * grid.cell_size / _METRES_A_DEGREE if span is None else span
    southward = np.arange(tile.row, tile.row + tile.shape[0]) / (grid.rows - 1) - 0.5
    latitudes = np.clip(settings.latitude - min(span, 180) * southward, -90, 90)
    # Near to the yearly mean at sea level on Earth: 27 degrees at the equator, 14 at 45 and -25 at a pole.
    lowland = 27 - 0.0064 * latitudes**2 + settings.warmth
    degrees = np.maximum(tile["height"] - np.float32(base), 0)
    degrees *= np.float32(-settings.cooling / rise)
    degrees += lowland.astype(np.float32)[:, None]
    return degrees


def coarse_step(grid: Grid) -> int:
    return 2 ** max(math.ceil(math.log2((max(grid.rows, grid.cols) - 1) / 256)), 0)


def _uplands(tile: MapTile) -> np.ndarray:
    """The mean height of what the wind blows over."""
    step, sea, sums = coarse_step(tile.grid), tile.parameters.sea_level, tile["height"]
    sums = sums if sea is None else np.maximum(sums, np.float32(sea))
    if any(short := [-side % step for side in tile.shape]):
        sums = np.pad(sums, [(0, more) for more in short], "edge")
    sums = sums.reshape(-1, step, sums.shape[1]).sum(axis=1, dtype=np.float64)
    return (sums.reshape(len(sums), -1, step).sum(axis=2) / step**2).astype(np.float32)


def _drift(whole: WholeMap) -> np.ndarray:
    """Wetter and drier parts that owe nothing to the land, on the coarse grid. All tiles share it."""
    shape = [-(-side // coarse_step(whole.grid)) for side in whole.grid[:2]]
    white = np.random.default_rng(whole.parameters.seed).standard_normal(shape)
    octaves = [width**1.5 / 22 * gaussian_filter(white, width, mode="wrap") for width in (1, 4, 16)]
    return np.sum(octaves, axis=0).astype(np.float32)


@lru_cache(maxsize=16)
def _upwind(wind: float, distance: float | None, grid: Grid) -> tuple[np.ndarray, Reach]:
    """The rows and columns from a coarse value to those that it looks at, as [2, ray, tap], and their reach."""
    metres = grid.extent / 4 if distance is None else min(distance, grid.extent)
    lengths = np.arange(1, _TAPS + 1) / _TAPS * metres / grid.cell_size / coarse_step(grid)
    angles = math.radians(wind) + _FAN[:, None]
    rows, cols = offsets = np.rint([-np.cos(angles) * lengths, np.sin(angles) * lengths]).astype(int)
    return offsets, Reach(*[int(side.max(initial=0)) for side in (-rows, rows, -cols, cols)])


def wind_reach(settings: Any, grid: Grid) -> Reach:
    return _upwind(settings.wind, settings.wind_distance, grid)[1]


def _rain(tile: MapTile) -> np.ndarray:
    """Air that has just been lifted gives more, and air that has crossed higher ground gives less."""
    settings, step, window = tile.parameters, coarse_step(tile.grid), tile["uplands"]
    (rows, cols), reach = _upwind(settings.wind, settings.wind_distance, tile.grid)
    shape = len(window) - reach.north - reach.south, window.shape[1] - reach.west - reach.east
    shifted = sliding_window_view(window, shape)
    above = shifted[rows + reach.north, cols + reach.west]
    above -= shifted[reach.north, reach.west]
    strength = np.float32(settings.rain_shadow / tile["altitudes"].rise)
    lift = np.maximum(-9 * strength * above[:, :_NEAR].mean(axis=(0, 1)), 0)
    above *= 1 - (np.arange(_TAPS, dtype=np.float32)[:, None, None] / _TAPS) ** 3
    shadow = (5 * strength * above.max(axis=1, initial=0).mean(axis=0)) ** 2
    rain = (settings.humidity + (1 - settings.humidity) * lift / (1 + lift)) / (1 + shadow)
    row, col = tile.tz * MAP_TILE // step, tile.tx * MAP_TILE // step
    return rain * (1 + tile["drift"][row : row + shape[0], col : col + shape[1]])


def _enlarged(window: np.ndarray, step: int, shape: tuple[int, int]) -> np.ndarray:
    """Coarse values with one more all round, interpolated at a tile's samples."""
    for side in shape[::-1]:
        before, shares = np.divmod((np.arange(side) + 0.5) / step + 0.5, 1)
        lines, before = np.ascontiguousarray(window.T), before.astype(int)
        window = np.diff(lines, axis=0).take(before, axis=0)
        window *= shares.astype(np.float32)[:, None]
        window += lines.take(before, axis=0)
    return window


def _moisture(tile: MapTile) -> np.ndarray:
    """From 0 to 1: the rain, with a little more in hollows and less on knolls."""
    sea, ground = tile.parameters.sea_level, tile["height"]
    moisture, hollow = (_enlarged(tile[name], coarse_step(tile.grid), tile.shape) for name in ("rain", "uplands"))
    hollow -= ground if sea is None else np.maximum(ground, np.float32(sea))
    hollow *= np.float32(6 / tile["altitudes"].rise)
    hollow += 1
    moisture *= hollow.clip(0.85, 1.15, out=hollow)
    return moisture.clip(0, 1, out=moisture)


def _biome(tile: MapTile) -> np.ndarray:
    biomes, climate, is_wet = tile.parameters.biomes, (tile["temperature"], tile["moisture"]), tile["water"] > 0
    automatic = [number for number, biome in enumerate(biomes) if biome.automatic] or [0]
    ranges = np.array([(biome.temperature, biome.moisture) for biome in biomes], np.float32)
    spans = [(values.min(), values.max()) for values in climate]
    result = np.full(tile.shape, MOST_BIOMES, np.uint8)
    for under_water, where in ((False, ~is_wet), (True, is_wet)):
        numbers = [number for number in automatic if biomes[number].under_water == under_water] or automatic
        for number in numbers if where.any() else ():
            suits = where
            for values, (low, high), (least, most) in zip(climate, ranges[number], spans, strict=True):
                if low > most or high < least:
                    break
                if low > least or high < most:
                    suits = suits & (values >= low) & (values <= high)
            else:
                np.putmask(result, suits, number)
        if (is_left := where & (result == MOST_BIOMES)).any():
            result[is_left] = _nearest(ranges, numbers, np.stack([values[is_left] for values in climate]))
    if (painted := tile["painted"]).any():
        np.copyto(result, painted - 1, where=(painted > 0) & (painted <= len(biomes)))
    return result


def _nearest(ranges: np.ndarray, numbers: list[int], climates: np.ndarray) -> np.ndarray:
    nearest, least = np.zeros(climates.shape[1], np.uint8), np.full(climates.shape[1], np.inf)
    for number in numbers:
        gaps = abs(climates - climates.clip(ranges[number, :, :1], ranges[number, :, 1:]))
        distances = gaps[0] + _DEGREES * gaps[1]
        nearest[distances <= least], least = number, np.minimum(least, distances)
    return nearest


NODES = (
    TileNode(
        "temperature", _temperature, {"height": 0, "altitudes": 0}, ("latitude", "latitude_span", "warmth", "cooling")
    ),
    TileNode("uplands", _uplands, {"height": 0}, ("sea_level",), step=coarse_step),
    MapNode("drift", _drift, (), ("seed",)),
    TileNode(
        "rain",
        _rain,
        {"uplands": wind_reach, "altitudes": 0, "drift": 0},
        ("wind", "wind_distance", "humidity", "rain_shadow"),
        step=coarse_step,
    ),
    TileNode("moisture", _moisture, {"rain": 1, "uplands": 1, "height": 0, "altitudes": 0}, ("sea_level",)),
    TileNode("biome", _biome, {"temperature": 0, "moisture": 0, "water": 0, "painted": 0}, ("biomes",)),
)
