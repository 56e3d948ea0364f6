"""Volume columns: stacks of signed-distance chunks.

A chunk that has no memory of its own is all air or all solid over everything that it would store, overlap
included. So every cell with a surface in it belongs to a chunk that has. That memory is on a shelf: on the
device while the chunk is hot, and on the host while it is cold.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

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
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item, Shelf

SOLID_START = CHUNK_BYTES
"""Of the shared solid chunk in its page, after the shared air."""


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
    slots: dict[int, Item | Slot] = field(default_factory=dict)  # A Slot here is `air` or `solid`.


class Chunks:
    def __init__(self, gpu: Gpu, lattice: Lattice, patches: Shelf) -> None:
        """`patches` holds copies of chunks, and is released along with them."""
        self._gpu, self._lattice, self._patches = gpu, lattice, patches
        self.shelf = Shelf(gpu, "volume chunks", CHUNK_BYTES, first_slots=12, budget=0)
        self.columns: dict[ColumnKey, Column] = {}
        self._uniform = gpu.once(_uniform_page)
        self.air, self.solid = Slot(self._uniform, 0), Slot(self._uniform, SOLID_START)
        self.suspects: set[Key] = set()
        """Chunks written since the last `sweep`."""

    def entry(self, key: Key) -> Item | Slot:
        """A chunk of a volume column: its item on the shelf, or else `air` or `solid`. Never restores."""
        column = self.columns[key[0], key[2]]
        return column.slots.get(key[1]) or (self.solid if key[1] < column.floor else self.air)

    def item(self, key: Key) -> Item:
        """Of a chunk that has memory."""
        item = self.entry(key)
        assert isinstance(item, Item)
        return item

    def has_memory(self, key: Key) -> bool:
        """Whether this is a chunk with samples of its own, hot or cold."""
        return key[::2] in self.columns and isinstance(self.entry(key), Item)

    def slot(self, key: Key) -> Slot:
        """Where to read a chunk of a volume column, until the next `release`. Restores a cold one.

        `air` and `solid` are shared, and never written.
        """
        entry = self.entry(key)
        return self.shelf.slot(entry) if isinstance(entry, Item) else entry

    def release(self) -> None:
        """The caller holds no slot of a chunk or of its patch any more."""
        self.shelf.release()
        self._patches.release()

    def batches[T](
        self, items: Iterable[T], key: Callable[[T], Any] = lambda item: item, most: int | None = None
    ) -> Iterator[list[T]]:
        """Consecutive runs of at most `most` items whose chunks fit the budget together. Releases before each."""
        every, start = list(items), 0
        while start < len(every):
            room = self.shelf.room
            end = len(every) if most is None else min(start + most, len(every))
            if end - start > room:
                keys = set()
                for index in range(start, end):
                    keys.add(key(every[index]))
                    if len(keys) > room:
                        end = index
                        break
            self.release()
            yield every[start:end]
            start = end

    def stack(self, column: ColumnKey) -> list[Key]:
        """A column's chunks that have memory, from the bottom up."""
        slots = self.columns[column].slots
        return [(column[0], cy, column[1]) for cy in sorted(slots) if isinstance(slots[cy], Item)]

    def __iter__(self) -> Iterator[Key]:
        for column in self.columns:
            yield from self.stack(column)

    def exchange(self, key: Key, entry: Item | Slot) -> Item | Slot:
        """Makes `entry` the chunk, and hands over what it was."""
        old = self.entry(key)
        self.columns[key[0], key[2]].slots[key[1]] = entry
        if isinstance(entry, Item):
            self.shelf.adopt(entry)
            self.suspects.add(key)
        else:
            self.suspects.discard(key)
        return old

    def put(self, key: Key, entry: Item | Slot) -> None:
        """Makes `entry` the chunk, giving back any memory that it had."""
        if isinstance(old := self.exchange(key, entry), Item):
            self.shelf.give(old)

    def spawn(self, key: Key) -> Slot:
        """Gives an all-air or all-solid chunk memory of its own, with undefined contents."""
        self.put(key, item := self.shelf.take())
        return self.shelf.writable(item)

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
        emptied: dict[Key, int] = {}
        for batch in self.batches(parts, lambda part: part.key):
            # One slice clears most of them, for a 68th of the reading.
            slices = [part._replace(z=part.z + part.nz // 2, nz=1) for part in batch]
            batch = list(compress(batch, uniform_sides(self._gpu, slices, self.slot)))
            sides = uniform_sides(self._gpu, batch, self.slot)
            emptied.update({part.key: side for part, side in zip(batch, sides, strict=True) if side})
            self._gpu.guard.checkpoint()  # The last of these is the last moment at which a stroke can be rolled back.
        self.suspects.clear()
        for key, side in emptied.items():
            self.put(key, self.air if side > 0 else self.solid)
        self.shelf.shrink()
        return emptied
