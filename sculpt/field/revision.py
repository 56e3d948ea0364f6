"""The difference between the field and another state of it, as samples to paste. Pasting one gives its inverse."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sculpt.errors import SculptError
from sculpt.field.chunks import Column
from sculpt.field.field import Field
from sculpt.field.lattice import CHUNK_BYTES, TILE_BYTES, ColumnKey, Key, Part, box_of
from sculpt.field.patch import Patch
from sculpt.field.sparse import Sparse
from sculpt.field.workspace import Transfer, Workspace
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item


@dataclass(slots=True)
class Revision:
    """It owns its slots and items. Samples on the device are as a patch left them; the rest are in host memory."""

    reach: float = 0.0
    tiles: dict[Key, Slot | np.ndarray] = field(default_factory=dict)
    parts: list[tuple[Part, Item | Sparse]] = field(default_factory=list)
    """Of chunks. An item is on the shelf of patches, and holds the part's whole layers."""
    chunks: dict[Key, Item | Slot] = field(default_factory=dict)
    """Whole ones: items on the shelf of chunks, or `air` or `solid`."""
    columns: dict[ColumnKey, int | None] = field(default_factory=dict)
    """Those of the other kind: a volume's floor, or None for a height column."""
    paint: dict[Key, bytes] = field(default_factory=dict)
    plan: dict[str, Any] = field(default_factory=dict)

    def sizes(self) -> tuple[int, int]:
        """The bytes that it holds, and how many of its chunks and parts may take a whole slot on the device."""
        nbytes, items = len(self.tiles) * TILE_BYTES + sum(map(len, self.paint.values())), 0
        for _, source in self.parts:
            if isinstance(source, Item):
                items += 1
            else:
                nbytes += source.nbytes
        for entry in self.chunks.values():
            if isinstance(entry, Item):
                items += entry.slot is not None
                nbytes += len(entry.blob)
        return nbytes + items * CHUNK_BYTES, items

    def release(self, field: Field) -> None:
        for tile in self.tiles.values():
            if isinstance(tile, Slot):
                field.tile_patches.give(tile)
        for _, source in self.parts:
            if isinstance(source, Item):
                field.chunk_patches.give(source)
        for entry in self.chunks.values():
            if isinstance(entry, Item):
                field.chunks.shelf.give(entry)
        self.tiles, self.parts, self.chunks = {}, [], {}


def revision_of(field: Field, patch: Patch) -> Revision:
    """Takes over the copies of a patch whose writes are being kept."""
    revision = Revision(patch.reach, dict(patch.tiles), columns=dict.fromkeys(patch.promoted))
    for key, (copy, part) in patch.written().items():
        if key[::2] in patch.promoted:
            field.chunk_patches.give(copy)
        else:
            revision.parts.append((part, copy))
    if patch.spawned:
        revision.chunks = {key: slot for key, slot in patch.spawned.items() if key[::2] not in patch.promoted}
    return revision


def restore(field: Field, pieces: Iterable[Revision]) -> Revision:
    """Pastes the pieces of one revision, all or none, and returns what would paste them away again.

    The field takes their whole chunks. The rest is still the caller's to release.
    """
    patch, taken = Patch(field), []
    try:
        for piece in pieces:
            _paste(field, patch, piece)
            taken.append(
                Revision(piece.reach, chunks=piece.chunks, columns=piece.columns, paint=piece.paint, plan=piece.plan)
            )
        _check_fit(field, taken)
    except BaseException:
        patch.roll_back()
        raise
    inverse = revision_of(field, patch)
    _exchange(field, taken, inverse)
    return inverse


def _paste(field: Field, patch: Patch, piece: Revision) -> None:
    gpu, chunks = field.gpu, field.chunks
    if field.beneath.is_in_use:
        keys = *piece.tiles, *piece.chunks, *[part.key for part, _ in piece.parts]
        columns = {key[::2] for key in keys}.union(piece.columns)
        (field.beneath.lift_round if chunks.columns or piece.columns else field.beneath.lift)(columns)
    patch.save_tiles(piece.tiles)
    on_device = {key: tile for key, tile in piece.tiles.items() if isinstance(tile, Slot)}
    field.tiles.copy(on_device.values(), map(field.tiles.slot, on_device))
    field.tiles.write({key: tile for key, tile in piece.tiles.items() if not isinstance(tile, Slot)})
    field.mark_pasted(piece.tiles)
    for part, source in piece.parts:
        chunks.release()
        patch.save_chunks([part])
        field.mark_written(part)
        if isinstance(source, Item):
            chunks.copy_layers(field.chunk_patches.slot(source), chunks.slot(part.key), part.y, part.y + part.ny)
        else:
            work = Workspace(gpu, field.lattice, box_of(part))
            gpu.write(work.buffer, source.samples())
            work.scatter(Transfer([part], chunks.slot))
        gpu.guard.checkpoint()
    gpu.guard.checkpoint()


def _check_fit(field: Field, pieces: list[Revision]) -> None:
    volumes = field.chunks.columns
    columns = {column: floor for piece in pieces for column, floor in piece.columns.items()}
    is_stray = any(key[::2] not in volumes and key[::2] not in columns for piece in pieces for key in piece.chunks)
    if is_stray or any((floor is None) != (column in volumes) for column, floor in columns.items()):
        raise SculptError("the stored undo step does not fit this terrain, so its file was damaged; use replay instead")


def _exchange(field: Field, pieces: list[Revision], inverse: Revision) -> None:
    """Whole chunks, columns and paint just change hands, which cannot fail."""
    chunks = field.chunks
    columns = {column: floor for piece in pieces for column, floor in piece.columns.items()}
    for column, floor in columns.items():
        if floor is not None:
            chunks.columns[column], inverse.columns[column] = Column(floor), None
    for piece in pieces:
        field.reach = max(field.reach, piece.reach)
        for key, entry in piece.chunks.items():
            old = chunks.exchange(key, entry)
            if key[::2] not in columns:
                inverse.chunks[key] = old
            field.mark_written(key)
        piece.chunks.clear()
        inverse.plan |= field.change_plan(piece.plan)
        inverse.paint |= field.coat.exchange(piece.paint)
    for (cx, cz), floor in columns.items():
        if floor is None:
            for cy in list(chunks.columns[cx, cz].slots):
                inverse.chunks[cx, cy, cz] = chunks.exchange((cx, cy, cz), chunks.air)
                field.dirty.mark_blocks((cx, cy, cz))
            inverse.columns[cx, cz] = chunks.columns.pop((cx, cz)).floor
        field.mark_kind((cx, cz))
