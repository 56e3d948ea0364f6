"""The field as it was when a stroke began: copies made before the first write to each tile or layer."""

from collections.abc import Iterable

from sculpt.field.field import Field
from sculpt.field.lattice import STORED, TILE_BYTES, ColumnKey, Key, Part
from sculpt.gpu.pool import Slot


class Patch:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._tiles: dict[Key, Slot] = {}
        self._chunks: dict[Key, tuple[Slot, int, int]] = {}  # With the range of layers copied so far.
        self.spawned: dict[Key, Slot] = {}
        """Chunks that had no memory, and what they were instead."""
        self.promoted: set[ColumnKey] = set()

    def save_tiles(self, parts: Iterable[Part]) -> None:
        field = self._field
        keys = [part.key for part in parts if part.key not in self._tiles]
        copies = field.tile_patches.take_many(len(keys))
        self._copy_tiles(map(field.tiles.slot, keys), copies)
        self._tiles.update(zip(keys, copies, strict=True))

    def save_chunks(self, parts: Iterable[Part]) -> None:
        """Makes the parts ready to be written, spawning their chunks where need be."""
        chunks = self._field.chunks
        for part in parts:
            slot = chunks.slot(part.key)
            if not chunks.is_own(slot):
                chunks.spawn(part.key)
                self.spawned[part.key] = slot
            elif part.key not in self.spawned:
                self._save_layers(part.key, part.y, part.y + part.ny)
            chunks.suspects.add(part.key)

    def tile(self, key: Key) -> Slot:
        return self._tiles.get(key) or self._field.tiles.slot(key)

    def chunk(self, key: Key) -> Slot:
        """Where to read a whole chunk as it was before the stroke wrote to it (but after its promotion)."""
        if key in self._chunks:
            return self._save_layers(key, 0, STORED)
        return self.spawned.get(key) or self._field.chunks.slot(key)

    def roll_back(self) -> None:
        """Needs no new memory, so it works when the stroke has run out."""
        field, chunks = self._field, self._field.chunks
        self._copy_tiles(self._tiles.values(), map(field.tiles.slot, self._tiles))
        field.dirty.mark_whole_tiles(self._tiles)
        for key in self._tiles:
            field.tiles.changed(key, key)
        for key, (copy, first, last) in self._chunks.items():
            chunks.copy_layers(copy, chunks.slot(key), first, last)
        for key, slot in self.spawned.items():
            chunks.put(key, slot)
        for key in (*self._chunks, *self.spawned):
            field.dirty.mark_blocks(key)
        for column in self.promoted:
            for key in chunks.stack(column):
                chunks.put(key, chunks.air)
                field.dirty.mark_blocks(key)
            del chunks.columns[column]
            field.unsurveyed.pop(column, None)
        for column in self.promoted | {key[::2] for key in self._tiles}:
            field.dirty.seams.update((column, *(other for _, other in field.lattice.around(column))))
        chunks.pool.shrink()
        self.release()

    def release(self) -> None:
        field = self._field
        for slot in self._tiles.values():
            field.tile_patches.give(slot)
        for slot, _, _ in self._chunks.values():
            field.chunk_patches.give(slot)
        field.tile_patches.shrink()
        field.chunk_patches.shrink()

    def _save_layers(self, key: Key, first: int, last: int) -> Slot:
        # Layers outside the saved range have not been written, so the range can grow at any time.
        chunks = self._field.chunks
        live = chunks.slot(key)
        copy, low, high = self._chunks.get(key) or (self._field.chunk_patches.take(), first, first)
        chunks.copy_layers(live, copy, first, low)
        chunks.copy_layers(live, copy, high, last)
        self._chunks[key] = (copy, min(first, low), max(last, high))
        return copy

    def _copy_tiles(self, sources: Iterable[Slot], targets: Iterable[Slot]) -> None:
        """Tiles that are adjacent on both sides share a copy call."""
        runs: list[tuple[Slot, Slot]] = []
        lengths: list[int] = []
        expected = None
        for source, target in zip(sources, targets, strict=True):
            if (*source, *target) == expected:
                lengths[-1] += 1
            else:
                runs.append((source, target))
                lengths.append(1)
            expected = (source.page, source.start + TILE_BYTES, target.page, target.start + TILE_BYTES)
        for (source, target), length in zip(runs, lengths, strict=True):
            self._field.gpu.copy(*source, *target, length * TILE_BYTES)
