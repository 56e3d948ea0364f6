"""The nodes of a map's evaluation graph. Plain values: no device.

A node is a pure function of what it declares: the grid, its parameters and its inputs. Its results are kept under a
hash of exactly those, and are themselves hashed, so a result that comes out the same stops a change from spreading.

A result is an array, a number, a string, bytes, None, or a tuple, list, dict or dataclass of those. Its arrays are made
read-only. They should not be views of a much larger one, which would stay in memory uncounted.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from sculpt.errors import SculptError
from sculpt.field.field import Field
from sculpt.gpu.kernel import Kernel

MAP_TILE = 256


class Grid(NamedTuple):
    """A map's samples. Tile [tz, tx] starts at row `tz * MAP_TILE`; the last ones may be as little as one wide."""

    rows: int
    cols: int
    cell_size: float

    @property
    def tiles(self) -> tuple[int, int]:
        """How many there are, down and across."""
        return -(-self.rows // MAP_TILE), -(-self.cols // MAP_TILE)

    @property
    def extent(self) -> float:
        """The longer side, in metres."""
        return (max(self.rows, self.cols) - 1) * self.cell_size

    def in_rows(self, values: list[Any]) -> list[list[Any]]:
        """One value for each tile, as [tz][tx]."""
        across = self.tiles[1]
        return [values[start : start + across] for start in range(0, len(values), across)]

    def shape(self, tz: int, tx: int) -> tuple[int, int]:
        return min(MAP_TILE, self.rows - tz * MAP_TILE), min(MAP_TILE, self.cols - tx * MAP_TILE)


class Reach(NamedTuple):
    """How many of an input's samples a tile reads beyond each of its sides."""

    north: int = 0
    south: int = 0
    west: int = 0
    east: int = 0


Inputs = Mapping[str, int | Reach | Callable[[Any, Grid], int | Reach]]
"""Each input's name and reach. A number holds on all sides; a function gets the node's parameters and the grid."""


@dataclass(frozen=True, eq=False)
class TileNode:
    """One result for each tile: `compute(tile)`, on any thread. See `views.MapTile` for what a tile offers."""

    name: str
    compute: Callable[..., Any]
    inputs: Inputs = field(default_factory=dict)
    parameters: tuple[str, ...] = ()
    _: KW_ONLY
    is_image: bool = True
    """Whether results are arrays that start with the tile's [row, col], and so join up into a layer."""
    step: Callable[[Grid], int] = lambda grid: 1
    """An image may have just one value for each square of this many samples a side, which divides MAP_TILE."""

    def __post_init__(self) -> None:
        _check(self)
        if not isinstance(self.inputs, Mapping):
            raise SculptError('a TileNode\'s inputs must give each name its reach, as in {"height": 1}')


@dataclass(frozen=True, eq=False)
class ShaderNode(TileNode):
    """An RGBA picture that one kernel makes: see `shading.py`. Those that are ready together share a submit.

    `compute(tile)` gives the kernel's uniforms by name.
    """

    _: KW_ONLY
    kernel: Kernel


@dataclass(frozen=True, eq=False)
class MapNode:
    """One result for the whole map: `compute(whole)`, on any thread. See `views.WholeMap`.

    With `per_tile` it returns a result for each tile, as `[tz][tx]`. Those are hashed one by one, and a tile that reads
    the node gets only its own, so that it is computed again only if that one has changed.
    """

    name: str
    compute: Callable[..., Any]
    inputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    _: KW_ONLY
    per_tile: bool = False

    def __post_init__(self) -> None:
        _check(self)


def _check(node: TileNode | MapNode) -> None:
    if not isinstance(node.name, str) or not node.name or not callable(node.compute):
        raise SculptError("a node takes a name, and then the function that computes it")
    if not all(isinstance(names, (tuple, list, Mapping)) for names in (node.inputs, node.parameters)):
        raise SculptError('a node\'s inputs and parameters must be lists of names, such as ["wind"]')


@dataclass(frozen=True, eq=False)
class Asset:
    """Something small that is taken from the carved field, such as its springs. Nodes read it as they do a MapNode.

    `read` runs on the calling thread at the start of every refresh that follows a change, so it must be quick.
    """

    name: str
    read: Callable[[Field], Any]


Node = TileNode | MapNode | Asset
"""Besides these, every graph has the images "height" (Float32 metres) and "painted" (uint8: 0, or a biome plus 1)."""
