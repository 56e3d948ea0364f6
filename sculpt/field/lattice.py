"""The integer lattice, and which tiles and chunks store which samples. Plain planning: no device.

A tile or chunk covers 64 cells on each axis, and stores the 68 samples from -1 to 66. It owns the first 64.
The last four, which its far face and normals need, are copies from the next one, if there is one. Memory order
is [y][z][x], and rows are moved four samples (a quad) at a time, so a quad's x is 3 more than a multiple of 4.
Each layer of a chunk ends with four sign words for each of its rows: see `lib/signs.wgsl`.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from sculpt.checks import LATTICE_LIMIT
from sculpt.geometry.box import Box
from sculpt.gpu.layout import Constants

CELLS = 64
STORED = 68
LAYER = STORED * (STORED + 4)
TILE_BYTES = STORED * STORED * 4
LAYER_BYTES = LAYER * 4
CHUNK_BYTES = STORED * LAYER_BYTES
WORD_STEP = 16
BAND = 4.0
"""Distances are kept in cells, and clamped to this far from the surface."""
UNIT = 4096
"""Fixed-point steps in a cell. Places that two shaders must agree on are whole numbers of these."""

LATTICE = Constants(CELLS=CELLS, STORED=STORED, LAYER=LAYER, WORD_STEP=WORD_STEP, BAND=BAND, UNIT=UNIT)

ColumnKey = tuple[int, int]
"""(cx, cz)"""
Key = tuple[int, int, int]
"""(cx, cy, cz) of a chunk, or (cx, 0, cz) of a height tile."""

NEIGHBOURS = [(dx, dz) for dz in (-1, 0, 1) for dx in (-1, 0, 1)]
"""Bit i of a neighbour mask stands for the column at NEIGHBOURS[i]."""

Span = tuple[int, int, int]
"""Along one axis: a tile's or chunk's index, a first sample in its stored coordinates, and a length."""


class Part(NamedTuple):
    """Some of the samples that one tile or chunk stores."""

    key: Key
    y0: int  # On the lattice, of stored layer 0.
    x: int  # In stored coordinates, from 0 to 67.
    y: int
    z: int
    nx: int
    ny: int
    nz: int


def in_quads(box: Box) -> Box:
    """The box, widened to whole quads."""
    x0, y0, z0, x1, y1, z1 = box
    return Box(x0 - (x0 + 1) % 4, y0, z0, x1 + -(x1 + 1) % 4, y1, z1)


def _spans(low: int, high: int, first: int, last: int) -> list[Span]:
    """[low, high) in each tile or chunk from `first` to `last` that stores any of it."""
    spans = []
    for index in range(max(first, (low + 1 - STORED) // CELLS + 1), min(last, high // CELLS) + 1):
        start, end = low + 1 - index * CELLS, high + 1 - index * CELLS
        start = start if start > 0 else 0
        spans.append((index, start, (end if end < STORED else STORED) - start))
    return spans


class Lattice:
    """The extent of one world."""

    def __init__(self, rows: int, cols: int, cell_size: float) -> None:
        self.rows, self.cols, self.cell_size = rows, cols, cell_size
        self.nx, self.nz = -(-(cols - 1) // CELLS), -(-(rows - 1) // CELLS)
        self.extent = (cols - 1) * cell_size, (rows - 1) * cell_size
        """The x and z of the far corner, in metres."""
        self.ground = Box(0, 0, 0, cols, 1, rows)
        self.space = Box(0, -LATTICE_LIMIT, 0, cols, LATTICE_LIMIT + 1, rows)
        self.lines = self.ground.levels(-2 * LATTICE_LIMIT, 2 * LATTICE_LIMIT)
        """Every sample that a chunk could store: the band round ground at the limit reaches past `space`."""

    def tile_parts(self, box: Box) -> list[Part]:
        xs, zs = _spans(box.x0, box.x1, 0, self.nx - 1), _spans(box.z0, box.z1, 0, self.nz - 1)
        return [Part((cx, 0, cz), 0, x, 0, z, nx, 1, nz) for cz, z, nz in zs for cx, x, nx in xs]

    def owned(self, parts: list[Part]) -> list[Part]:
        """Parts of tiles, less the rows that are all copies."""
        kept = [part for part in parts if part.x < CELLS or part.key[0] == self.nx - 1]
        rows = [part.nz if part.key[2] == self.nz - 1 else min(part.nz, CELLS - part.z) for part in kept]
        return [part._replace(nz=nz) for part, nz in zip(kept, rows, strict=True) if nz > 0]

    def chunk_parts(self, box: Box, columns: Container[ColumnKey]) -> list[Part]:
        xs, zs = _spans(box.x0, box.x1, 0, self.nx - 1), _spans(box.z0, box.z1, 0, self.nz - 1)
        return [
            Part((cx, cy, cz), cy * CELLS - 1, x, y, z, nx, ny, nz)
            for cy, y, ny in _spans(box.y0, box.y1, -LATTICE_LIMIT, LATTICE_LIMIT)
            for cz, z, nz in zs
            for cx, x, nx in xs
            if (cx, cz) in columns
        ]

    def columns_in(self, box: Box) -> list[ColumnKey]:
        """The columns that have a line of the box inside them or on one of their faces."""
        xs = range(max(0, (box.x0 - 1) // CELLS), min(self.nx - 1, (box.x1 - 1) // CELLS) + 1)
        zs = range(max(0, (box.z0 - 1) // CELLS), min(self.nz - 1, (box.z1 - 1) // CELLS) + 1)
        return [(cx, cz) for cz in zs for cx in xs]

    def own(self, key: Key) -> Box:
        """The corners of a chunk's cells: 65 samples a side, or fewer at the world's edge."""
        x, y, z = (index * CELLS for index in key)
        return Box(x, y, z, min(x + CELLS + 1, self.cols), y + CELLS + 1, min(z + CELLS + 1, self.rows))

    def around(self, column: ColumnKey) -> Iterator[tuple[int, ColumnKey]]:
        """The mask bit and key of each of the up to eight columns that touch this one."""
        for bit, (dx, dz) in enumerate(NEIGHBOURS):
            cx, cz = column[0] + dx, column[1] + dz
            if (dx or dz) and 0 <= cx < self.nx and 0 <= cz < self.nz:
                yield 1 << bit, (cx, cz)


def stored(key: Key) -> Box:
    """All the samples that a chunk stores."""
    x, y, z = (index * CELLS - 1 for index in key)
    return Box(x, y, z, x + STORED, y + STORED, z + STORED)


def tiles_near(parts: list[Part], core: Box, reach: float) -> list[Part]:
    """Those whose tile stores a sample nearer than `reach` to the box."""
    gaps = [
        {
            i: max(i * CELLS - core[axis + 3], core[axis] - i * CELLS - STORED + 2, 0) ** 2
            for i in range(parts[0].key[axis], parts[-1].key[axis] + 1)
        }
        for axis in (0, 2)
    ]
    return [part for part in parts if gaps[0][part.key[0]] + gaps[1][part.key[2]] < reach * reach]


def box_of(part: Part) -> Box:
    """The samples of a part of a chunk."""
    x, y, z = part.key[0] * CELLS - 1 + part.x, part.y0 + part.y, part.key[2] * CELLS - 1 + part.z
    return Box(x, y, z, x + part.nx, y + part.ny, z + part.nz)


def part_of(key: Key, box: Box) -> Part:
    """The part of a box that one chunk stores."""
    whole = stored(key)
    box = box.clip(whole)
    return Part(key, whole.y0, box.x0 - whole.x0, box.y0 - whole.y0, box.z0 - whole.z0, *box.size)
