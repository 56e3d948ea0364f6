"""The terrain that a history starts from. A tile is kept only once something is about to change it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sculpt.errors import SculptError
from sculpt.field.chunks import Column
from sculpt.field.field import Field
from sculpt.field.lattice import TILE_BYTES, ColumnKey, Key
from sculpt.field.workspace import Locate
from sculpt.gpu.pool import Pool, Slot
from sculpt.gpu.shelf import Item
from sculpt.history.samples import entry_of, pack_tile, side_of, unpack_tiles
from sculpt.history.spill import Spill


class Stack(NamedTuple):
    """A volume column, as it is stored."""

    floor: int
    sides: tuple[tuple[int, str], ...]  # By cy: "air", "solid" or "samples".

    @classmethod
    def of(cls, floor: int, entries: Iterable[tuple[int, Item | Slot]]) -> Stack:
        return cls(floor, tuple((cy, side_of(entry)) for cy, entry in entries))


def add_columns(field: Field, stacks: Mapping[ColumnKey, Stack], blobs: Mapping[Key, bytes]) -> None:
    """`blobs` are those of the chunks that have samples. They arrive cold."""
    for (cx, cz), stack in stacks.items():
        field.chunks.columns[cx, cz] = Column(stack.floor)
        for cy, side in stack.sides:
            key = cx, cy, cz
            field.chunks.exchange(key, entry_of(field, side, blobs[key] if side == "samples" else b""))
            field.dirty.mark_blocks(key)
        field.mark_kind((cx, cz))


class Origin:
    def __init__(self, field: Field, spill: Spill) -> None:
        self._field, self._spill = field, spill
        self._pool = Pool(field.gpu, "base heights", TILE_BYTES, first_slots=64)
        self.reach = field.reach
        self.tiles: dict[Key, Slot | int] = {}
        """A copy on the device, or a number in the spill file. Any other tile is still as it began."""
        self.columns: dict[ColumnKey, Stack] = {}
        self.chunks: dict[Key, bytes] = {}
        """Compressed."""
        self.paint, self.plan = dict(field.coat.bricks), field.plan
        self._on_device: list[Key] = []

    @property
    def nbytes(self) -> int:
        """On the device."""
        return len(self._on_device) * TILE_BYTES

    def keep(self, keys: Iterable[Key], locate: Locate) -> None:
        """`locate` gives the tiles as they were before any write that has not been announced here."""
        if new := [key for key in keys if key not in self.tiles]:
            try:
                copies = self._pool.take_many(len(new))
            except SculptError:
                blobs = map(pack_tile, self._field.tiles.read([locate(key) for key in new]))
                self.tiles.update(zip(new, self._spill.put(blobs), strict=True))
                return
            self._field.tiles.copy(map(locate, new), copies)
            self.tiles.update(zip(new, copies, strict=True))
            self._on_device += new

    def spill(self) -> None:
        if not self._on_device:
            return
        numbers = self._spill.put(self.tile_blobs(self._on_device))
        for key, number in zip(self._on_device, numbers, strict=True):
            slot, self.tiles[key] = self.tiles[key], number
            assert isinstance(slot, Slot)
            self._pool.give(slot)
        self._on_device = []
        self._pool.shrink(keeps_small=self._pool.nbytes <= 64 * TILE_BYTES)

    def tile_blobs(self, keys: list[Key]) -> Iterator[bytes]:
        places = [self.tiles[key] for key in keys]
        copies = self._field.tiles.read([place for place in places if isinstance(place, Slot)])
        for place in places:
            yield pack_tile(next(copies)) if isinstance(place, Slot) else self._spill.get(place)

    def make_field(self) -> Field:
        """A new field that holds the origin."""
        source = self._field
        field = Field(source.gpu, source.lattice)
        field.plan, field.reach, field.volume_budget = self.plan, self.reach, source.volume_budget
        field.coat.exchange(self.paint)
        for page, copy in zip(source.tiles.pages, field.tiles.pages, strict=True):
            source.gpu.copy(page, 0, copy, 0, page.size)
        on_device = source.beneath.tiles | {key: place for key, place in self.tiles.items() if isinstance(place, Slot)}
        field.tiles.copy(on_device.values(), map(field.tiles.slot, on_device))
        for key, place in self.tiles.items():
            if not isinstance(place, Slot):
                field.tiles.write({key: unpack_tiles([self._spill.get(place)])[0]})
                source.gpu.guard.checkpoint()
        add_columns(field, self.columns, self.chunks)
        return field
