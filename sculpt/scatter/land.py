"""What a scatter reads of a world: its heights, its map and its paint, on any lines of samples."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from sculpt.field import queries
from sculpt.field.coat import DENSITY, GROUND, MATERIALS
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, Key
from sculpt.geometry.box import Box
from sculpt.layers.biomes import Biome
from sculpt.layers.graph import Layers
from sculpt.layers.node import MAP_TILE

CLIMATE = ("biome", "moisture", "temperature", "water")
_BARREN = [MATERIALS.index(name) for name in ("ice", "asphalt", "lava")]
_SHEETS = {"density": (DENSITY, [0, 1]), "barren": (GROUND, _BARREN)}
"""The bricks, and the planes of them, that are read under each name."""


class Outlook(NamedTuple):
    """What a scatter takes from its world besides samples."""

    names: tuple[str, ...]
    """The layers to follow: CLIMATE, and "road" if there are any."""
    biomes: tuple[Biome, ...]
    snow_line: float | None
    """As the land was generated: the look's is only drawn."""


class Climate(NamedTuple):
    trees: np.ndarray
    temperature: np.ndarray
    moisture: np.ndarray


class Land:
    """A box of samples inside the world. Rows and columns are the world's, and broadcast against each other.

    Layers are read as they were last complete.
    """

    def __init__(self, field: Field, layers: Layers, outlook: Outlook, box: Box) -> None:
        self._field, self._layers, self._outlook, self.box = field, layers, outlook, box
        self._read: dict[str, np.ndarray] = {}

    def state(self) -> Hashable:
        """It differs whenever anything in the box may."""
        box, coat = self.box, self._field.coat
        stamps = self._field.tiles.stamps[squares_over(box, CELLS, 1)].tobytes()
        keys = [self._layers.keys(name)[squares_over(box, MAP_TILE)].tobytes() for name in self._outlook.names]
        return stamps, *keys, *[(key, coat.state(key)) for sheet in (DENSITY, GROUND) for key in self._bricks(sheet)]

    def at(self, name: str, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Of "height", a name in _SHEETS or a layer. Beyond the box, its edge repeats."""
        box = self.box
        if name not in self._read:
            self._read[name] = self._whole(name)
        rows, cols = rows.clip(box.z0, box.z1 - 1) - box.z0, cols.clip(box.x0, box.x1 - 1) - box.x0
        return self._read[name].take(rows * box.size[0] + cols, axis=0)

    def painted(self, rows: np.ndarray, cols: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The shares that are painted bare, and painted as thick forest."""
        if not any(self._bricks(DENSITY)):
            return None
        shares = self.at("density", rows, cols) / np.float32(255)
        return shares[..., 0], shares[..., 1]

    def climate(self, rows: np.ndarray, cols: np.ndarray) -> Climate:
        outlook, heights, (low, high) = self._outlook, self.at("height", rows, cols), self._field.base_range
        relief = max(high - low, CELLS * self._field.lattice.cell_size)
        table = np.array([(each.trees, *each.temperature, *each.moisture) for each in outlook.biomes], np.float32)
        trees, *ends = table.T.take(self.at("biome", rows, cols), axis=1, mode="clip")
        # A painted biome brings its climate with it.
        warmth = self.at("temperature", rows, cols).clip(*ends[:2])
        moisture = self.at("moisture", rows, cols).clip(*ends[2:])
        if outlook.snow_line is not None:
            trees = trees * ((outlook.snow_line - heights) / (0.1 * relief) - 0.4).clip(0, 1)
        return Climate(trees, warmth, moisture)

    def is_taken(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """By water, a road, or paint that nothing grows on."""
        is_taken = self.at("water", rows, cols) > 0
        if "road" in self._outlook.names:
            is_taken |= self.at("road", rows, cols) > 0
        if any(self._bricks(GROUND)):
            is_taken |= self.at("barren", rows, cols).sum(axis=-1) > 127
        return is_taken

    def _bricks(self, sheet: int) -> Iterator[Key]:
        coat = self._field.coat
        return ((cx, sheet, cz) for cx, cz in self._field.lattice.columns_in(self.box) if (cx, sheet, cz) in coat)

    def _whole(self, name: str) -> np.ndarray:
        box, coat = self.box, self._field.coat
        if name == "height":
            return queries.heights(self._field, box).ravel()
        if name in _SHEETS:
            sheet, planes = _SHEETS[name]
            side, whole = CELLS, np.zeros((*box.size[::-2], len(planes)), np.uint8)
            parts = {
                key[::-2]: coat.samples(key)[planes].T.reshape(CELLS + 1, CELLS + 1, -1) for key in self._bricks(sheet)
            }
        else:
            side = MAP_TILE
            down, across = (range(part.start, part.stop) for part in squares_over(box, side))
            parts = {(tz, tx): self._layers.tile(name, tz, tx) for tz in down for tx in across}
            whole = np.empty(box.size[::-2], parts[down[0], across[0]].dtype)
        for (z, x), part in parts.items():
            top, left = z * side - box.z0, x * side - box.x0
            target = whole[max(top, 0) : max(top + part.shape[0], 0), max(left, 0) : max(left + part.shape[1], 0)]
            target[:] = part[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
        return whole.reshape(-1, *whole.shape[2:])


def squares_over(box: Box, side: int, shared: int = 0) -> tuple[slice, slice]:
    """The squares of that side that hold its samples, where each has `shared` lines of the next."""
    (z0, z1), (x0, x1) = (
        (max(low - shared, 0) // side, (high - 1) // side + 1) for low, high in ((box.z0, box.z1), (box.x0, box.x1))
    )
    return np.s_[z0:z1, x0:x1]
