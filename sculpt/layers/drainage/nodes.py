"""Drainage as nodes of a map's graph. The public ones are "flow", "water" and "rivers"."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sculpt import checks
from sculpt.field.field import Field
from sculpt.layers.carving import drawn_rivers
from sculpt.layers.drainage import confluences, counting, filling, lakes, network, ribbons, routing, streams
from sculpt.layers.drainage.grid import Plot
from sculpt.layers.features import Spring
from sculpt.layers.node import MAP_TILE, Asset, Grid, MapNode, Node, Reach, TileNode
from sculpt.layers.plan import features_of
from sculpt.layers.views import MapTile, WholeMap

_RIVER_SCALE, _LAKE_SCALE = 1 / 9, 1 / 150
"""The defaults of `river_area` and `lake_area`, in samples, are these times the map's samples to the power of 3/4."""
_SMALL_MAP = 128 * 128
"""The defaults of a map with fewer samples are those of one with this many."""
_LEAST_RIVER = 16
"""Samples. Below this nearly all land would be river."""
_LEVEL_SEA = np.float32(0.001)
"""Metres of water on ground at exactly the sea's level, which is how most elevation models store the sea."""
_NETWORK_BYTES = 200
"""For each sample of a river, at the peak."""


def _plot(grid: Grid, tz: int, tx: int) -> Plot:
    return Plot(tz * MAP_TILE, tx * MAP_TILE, MAP_TILE, (grid.rows, grid.cols))


def _own(tile: MapTile) -> Plot:
    return _plot(tile.grid, tile.tz, tile.tx)


def _all(whole: WholeMap, name: str) -> list[Any]:
    return [*tile for tile in whole.tiles(name)]


def _solve(name: str, source: str, solve: Callable[[list[Any]], Sequence[Any]]) -> MapNode:
    """Each tile's share is copied, or it would keep all the others in memory."""
    return MapNode(
        name,
        lambda whole: whole.grid.in_rows([share.copy() for share in solve(_all(whole, source))]),
        (source,),
        per_tile=True,
    )


def _samples(grid: Grid, area: float | None, scale: float) -> float:
    return max(grid.rows * grid.cols, _SMALL_MAP) ** 0.75 * scale if area is None else area / grid.cell_size**2


def _least_flow(view: MapTile | WholeMap) -> float:
    samples = max(_samples(view.grid, view.parameters.river_area, _RIVER_SCALE), _LEAST_RIVER)
    return float(np.float32(min(samples, 2.0**40) * view.grid.cell_size**2))


def _basins(tile: MapTile) -> filling.Basins:
    return filling.find_basins(_own(tile), tile["height"], tile.parameters.sea_level)


def _filled(tile: MapTile) -> np.ndarray:
    return filling.fill(tile["height"], tile["basins"], tile["gate levels"])


def _slopes(tile: MapTile) -> routing.Slopes:
    return routing.find_slopes(_own(tile), tile["filled"], tile.parameters.sea_level)


def _catchments(tile: MapTile) -> counting.Catchments:
    ways = routing.route(tile["slopes"], tile["open doors"], tile["filled"] - tile["height"])
    return counting.find_catchments(_own(tile), ways)


def _flow(tile: MapTile) -> np.ndarray:
    return (counting.count(tile["catchments"], tile["inflows"]) * tile.grid.cell_size**2).astype(np.float32)


def _ponds(tile: MapTile) -> lakes.Ponds:
    return lakes.find_ponds(_own(tile), tile["height"], tile["filled"])


def _lakes(whole: WholeMap) -> list[list[np.ndarray]]:
    least = _samples(whole.grid, whole.parameters.lake_area, _LAKE_SCALE)
    return whole.grid.in_rows(lakes.choose_lakes(_all(whole, "ponds"), least))


def _streams(tile: MapTile) -> np.ndarray:
    samples, ways = np.flatnonzero(tile["flow"] >= _least_flow(tile)), tile["catchments"].ways
    return streams.describe(_own(tile), samples, ways, tile["flow"], tile["filled"], tile.grid.cell_size)


def _drawn_rivers(field: Field) -> list[tuple[float, float, np.ndarray]]:
    return [(river.width, river.depth, points) for river, points in drawn_rivers(field)]


def _springs(field: Field) -> np.ndarray:
    """As (row, col). A drawn river goes on from its last point as if from a spring."""
    places = [feature.xz for feature in features_of(field.plan).values() if isinstance(feature, Spring)]
    places += [points[-1, ::2] for _, points in drawn_rivers(field)]
    samples = np.rint(np.array(places, float).reshape(-1, 2)[:, ::-1] / field.lattice.cell_size)
    return samples[((samples >= 0) & (samples < (field.lattice.rows, field.lattice.cols))).all(axis=1)].astype(int)


def _spring_streams(whole: WholeMap) -> list[np.ndarray]:
    grid, flow, filled = whole.grid, whole.tiles("flow"), whole.tiles("filled")
    ways = [[catchments.ways for catchments in row] for row in whole.tiles("catchments")]
    found = streams.below_springs(whole["springs"], MAP_TILE, ways, flow, _least_flow(whole))
    return [
        streams.describe(_plot(grid, z, x), samples, ways[z][x], flow[z][x], filled[z][x], grid.cell_size)
        for (z, x), samples in sorted(found.items())
    ]


def _network(whole: WholeMap) -> network.Network:
    grid, parameters = whole.grid, whole.parameters
    parts = [part.view(np.uint8) for part in _all(whole, "streams") + whole["spring streams"]]
    count = sum(map(len, parts)) // streams.STREAM.itemsize
    checks.host_memory("laying out the rivers", _NETWORK_BYTES * count, "set a larger river_area")
    records = np.concatenate(parts).view(streams.STREAM)  # numpy joins bytes many times faster than records.
    return network.lay_out(records, grid.cols, grid.cell_size, parameters.river_width, parameters.seed)


def _ribbons(whole: WholeMap) -> list[list[np.ndarray]]:
    net = whole["network"]
    table = ribbons.strips(net.places, net.places[net.below], net.halves, net.depths, ribbons.NO_BRIM, ribbons.NO_BRIM)
    table = table.compress(net.below != np.arange(len(table)), axis=0)
    return whole.grid.in_rows(ribbons.by_tile(table, MAP_TILE, whole.grid.tiles))


def _channels(whole: WholeMap) -> list[list[np.ndarray]]:
    cell, tables = whole.grid.cell_size, [np.zeros((0, 8), np.float32)]
    for width, depth, points in whole["drawn rivers"]:
        places, levels = (points[:, 0] + 1j * points[:, 2]) / cell, points[:, 1]
        tables.append(ribbons.strips(places[:-1], places[1:], max(width / cell / 2, 1), depth, levels[:-1], levels[1:]))
    return whole.grid.in_rows(ribbons.by_tile(np.concatenate(tables), MAP_TILE, whole.grid.tiles))


def _water(tile: MapTile) -> np.ndarray:
    ground, sea_level = tile["height"], tile.parameters.sea_level
    water = np.zeros(tile.shape, np.float32)
    if sea_level is not None:
        np.maximum(np.float32(sea_level) - ground, 0, out=water)
        water[ground == np.float32(sea_level)] = _LEVEL_SEA
    lakes.pour_lakes(water, tile["ponds"], tile["lakes"])
    for table in (tile["ribbons"], tile["channels"]):
        if len(table):
            ribbons.pour(water, table, tile.row, tile.col, ground)
    return water


def _rivers(whole: WholeMap) -> list[np.ndarray]:
    """Drawn rivers first. A point's height is that of the water on the sample that it stands for."""
    grid, net, sea_level = whole.grid, whole["network"], whole.parameters.sea_level
    (tz, row), (tx, col) = (np.divmod(each, MAP_TILE) for each in np.divmod(net.numbers, grid.cols))
    levels, tiles = np.empty(len(row)), tz * grid.tiles[1] + tx
    for number, filled in enumerate(_all(whole, "filled")):
        here = np.flatnonzero(tiles == number)
        levels[here] = filled[row[here], col[here]]
    levels = levels if sea_level is None else np.maximum(levels, np.float32(sea_level))
    x, z = np.clip(net.places.real, 0, grid.cols - 1), np.clip(net.places.imag, 0, grid.rows - 1)
    points = np.stack([x, levels, z], axis=1) * (grid.cell_size, 1, grid.cell_size)
    drawn = whole["drawn rivers"]
    samples = np.stack(np.divmod(net.numbers, grid.cols)[::-1], axis=1) * grid.cell_size
    meetings = confluences.meetings(samples, [(width, line) for width, _, line in drawn], grid.cell_size)
    natural = [part for each in network.courses(net) for part in confluences.outside(points[each], meetings[each])]
    return [line for *_, line in drawn] + natural


NODES: tuple[Node, ...] = (
    TileNode("basins", _basins, {"height": Reach(south=1, east=1)}, ("sea_level",), is_image=False),
    _solve("gate levels", "basins", filling.gate_levels),
    TileNode("filled", _filled, {"height": 0, "basins": 0, "gate levels": 0}),
    TileNode("slopes", _slopes, {"filled": 1}, ("sea_level",), is_image=False),
    _solve("open doors", "slopes", routing.open_doors),
    TileNode("catchments", _catchments, {"height": 0, "filled": 0, "slopes": 0, "open doors": 0}, is_image=False),
    _solve("inflows", "catchments", counting.inflows),
    TileNode("flow", _flow, {"catchments": 0, "inflows": 0}),
    TileNode("ponds", _ponds, {"height": 0, "filled": 1}, is_image=False),
    MapNode("lakes", _lakes, ("ponds",), ("lake_area",), per_tile=True),
    Asset("springs", _springs),
    Asset("drawn rivers", _drawn_rivers),
    TileNode("streams", _streams, {"flow": 0, "filled": 0, "catchments": 0}, ("river_area",), is_image=False),
    MapNode("spring streams", _spring_streams, ("springs", "flow", "filled", "catchments"), ("river_area",)),
    MapNode("network", _network, ("streams", "spring streams"), ("river_width", "seed")),
    MapNode("ribbons", _ribbons, ("network",), per_tile=True),
    MapNode("channels", _channels, ("drawn rivers",), per_tile=True),
    TileNode("water", _water, dict.fromkeys(("height", "ponds", "lakes", "ribbons", "channels"), 0), ("sea_level",)),
    MapNode("rivers", _rivers, ("network", "filled", "drawn rivers"), ("sea_level",)),
)
