"""Cuts bounds into pieces that the device can take. Needs no device."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sculpt.gpu.layout import Constants, Struct, i32, vec2i
from sculpt.scatter.rules import FATES, REGIONS, UNITS, Bounds, Rules

TILE = 4
"""Cells along the square that one invocation works on."""
BLOCK = 1024
"""Cells along a block. No piece crosses from one to the next, so pieces in turn are already in the plane's order."""
ROW_PERIOD = 33 * 64
"""Cells after which the orchard rows of every octave repeat."""

PIECE = Struct("Piece", low=vec2i, high=vec2i, rows=vec2i, tiles=vec2i, start=vec2i, end=vec2i, first=i32)
LATTICE = Constants(
    UNITS=UNITS,
    TILE=TILE,
    NARROWEST=round(UNITS * math.sqrt(2)),
    **{name.upper(): number for names in (REGIONS, FATES) for number, name in enumerate(names)},
)
_BATCH_TILES = 1 << 17


class Piece(NamedTuple):
    """A rectangle of tiles, halo included. Pairs are (x, z)."""

    chunk: int
    corner: tuple[int, ...]
    """Its first cell."""
    tiles: tuple[int, ...]
    start: tuple[int, ...]
    end: tuple[int, ...]
    """Points from `start` up to here, in units from the corner, are wanted."""

    @property
    def size(self) -> int:
        return math.prod(self.tiles)

    def packed(self, first: int) -> bytes:
        """With its tiles stored from number `first` on."""
        low, high = zip(*map(words, self.corner), strict=True)
        rows = (cell % ROW_PERIOD for cell in self.corner)
        return PIECE.pack(*low, *high, *rows, *self.tiles, *self.start, *self.end, first)


def words(cell: int) -> tuple[int, int]:
    """The low and high halves of a 64-bit coordinate, each as an i32."""
    return (cell + 2**31) % 2**32 - 2**31, cell >> 32


def pieces(rules: Rules, chunks: Iterable[Bounds]) -> Iterator[Piece]:
    for chunk, (x0, z0, x1, z1) in enumerate(chunks):
        for along_z, along_x in itertools.product(_spans(rules, z0, z1), _spans(rules, x0, x1)):
            yield Piece(chunk, *zip(along_x, along_z, strict=True))


def _spans(rules: Rules, low: float, high: float) -> Iterator[tuple[int, int, int, int]]:
    """One axis of each piece."""
    start, last = rules.first_unit(low), rules.first_unit(high)
    halo, block, tile = math.floor(rules.halo / rules.unit), BLOCK * UNITS, TILE * UNITS
    while start < last:
        end = min(last, (start // block + 1) * block)
        first = (start - halo) // tile
        yield first * TILE, (end - 1 + halo) // tile + 1 - first, start - first * tile, end - first * tile
        start = end


def batches(all_pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Runs of pieces to dispatch together. Each piece is given as many invocations as the largest."""
    batch: list[Piece] = []
    largest = 0
    for piece in all_pieces:
        if batch and (len(batch) == PIECE.capacity or max(largest, piece.size) * (len(batch) + 1) > _BATCH_TILES):
            yield batch
            batch, largest = [], 0
        batch.append(piece)
        largest = max(largest, piece.size)
    if batch:
        yield batch
