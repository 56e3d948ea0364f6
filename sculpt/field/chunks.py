"""Volume columns: stacks of signed-distance chunks.

A chunk that has no memory of its own is all air or all solid over everything that it would store, overlap
included. So every cell with a surface in it belongs to a chunk that has.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from sculpt.field.extremes import uniform_sides
from sculpt.field.lattice import (
    BAND,
    CHUNK_BYTES,
    LAYER,
    LAYER_BYTES,
    STORED,
    ColumnKey,
    Key,
    Lattice,
    part_of,
)
from sculpt.gpu.context import Gpu
from sculpt.gpu.memory import Buffer
from sculpt.gpu.pool import Pool, Slot


def origin_index(slot: Slot) -> int:
    """The index in its page of a chunk's sample (0, 0, 0)."""
    return slot.start // 4 + LAYER + STORED + 1


def _uniform_page(gpu: Gpu) -> Buffer:
    page = gpu.memory.buffer("air and solid", 2 * CHUNK_BYTES)
    chunks = np.empty((2, STORED, LAYER), np.float32)
    chunks[0], chunks[1] = BAND, -BAND
    signs = chunks[:, :, STORED**2 :].view(np.uint32)
    signs[0], signs[1] = 0, 0xFFFFFFFF
    gpu.write(page, chunks)
    return page


@dataclass
class Column:
    floor: int  # Unlisted chunks are solid below this cy, and air from it upward.
    slots: dict[int, Slot] = field(default_factory=dict)


class Chunks:
    def __init__(self, gpu: Gpu, lattice: Lattice) -> None:
        self._gpu, self._lattice = gpu, lattice
        self.pool = Pool(gpu, "volume chunks", CHUNK_BYTES, first_slots=12)
        self.columns: dict[ColumnKey, Column] = {}
        self._uniform = gpu.once(_uniform_page)
        self.air, self.solid = Slot(self._uniform, 0), Slot(self._uniform, CHUNK_BYTES)
        self.suspects: set[Key] = set()
        """Chunks written since the last `sweep`."""

    def slot(self, key: Key) -> Slot:
        """Where to read a chunk of a volume column. `air` and `solid` are shared, and never written."""
        column = self.columns[key[0], key[2]]
        return column.slots.get(key[1]) or (self.solid if key[1] < column.floor else self.air)

    def is_own(self, slot: Slot) -> bool:
        return slot.page is not self._uniform

    def stack(self, column: ColumnKey) -> list[Key]:
        """A column's chunks that have memory, from the bottom up."""
        slots = self.columns[column].slots
        return [(column[0], cy, column[1]) for cy in sorted(slots) if self.is_own(slots[cy])]

    def __iter__(self) -> Iterator[Key]:
        for column in self.columns:
            yield from self.stack(column)

    def put(self, key: Key, slot: Slot) -> None:
        """Makes `slot` the chunk, giving back any memory that it had."""
        old = self.slot(key)
        self.columns[key[0], key[2]].slots[key[1]] = slot
        if self.is_own(old):
            self.pool.give(old)
            self.suspects.discard(key)

    def spawn(self, key: Key) -> None:
        """Gives an all-air or all-solid chunk memory of its own, so that it can be written."""
        slot = self.pool.take()
        self._gpu.copy(*self.slot(key), *slot, CHUNK_BYTES)
        self.put(key, slot)

    def copy_layers(self, source: Slot, target: Slot, first: int, last: int) -> None:
        if first < last:
            skip, nbytes = first * LAYER_BYTES, (last - first) * LAYER_BYTES
            self._gpu.copy(source.page, source.start + skip, target.page, target.start + skip, nbytes)

    def seam_mask(self, column: ColumnKey) -> int:
        """The neighbours that are of the other kind."""
        is_volume = column in self.columns
        return sum(bit for bit, other in self._lattice.around(column) if (other in self.columns) != is_volume)

    def sweep(self) -> Iterable[Key]:
        """Takes back the memory of chunks that turn out to be all air or all solid, and returns their keys."""
        parts = [part_of(key, self._lattice.lines) for key in sorted(self.suspects)]
        # One slice clears most of them, for a 68th of the reading.
        slices = [part._replace(z=part.z + part.nz // 2, nz=1) for part in parts]
        parts = list(compress(parts, uniform_sides(self._gpu, slices, self.slot)))
        sides = uniform_sides(self._gpu, parts, self.slot)
        self._gpu.guard.checkpoint()  # The last moment at which a stroke can still be rolled back.
        self.suspects.clear()
        emptied = {part.key: side for part, side in zip(parts, sides, strict=True) if side}
        for key, side in emptied.items():
            self.put(key, self.air if side > 0 else self.solid)
        self.pool.shrink()
        return emptied
