"""Copies revisions off the device. It needs no new device memory, and so can be used to make some."""

from collections.abc import Sequence

import numpy as np

from sculpt.field.field import Field
from sculpt.field.lattice import LAYER_BYTES, STORED, Part
from sculpt.field.revision import Revision
from sculpt.field.sparse import Sparse
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item


def download(field: Field, revisions: Sequence[Revision]) -> list[Revision]:
    """Copies that hold only arrays and cold items, which any thread may read."""
    tiles = field.tiles.read([slot for each in revisions for slot in each.tiles.values() if isinstance(slot, Slot)])
    copies = [(part, copy) for each in revisions for part, copy in each.parts if isinstance(copy, Item)]
    hot = [(part, copy.slot) for part, copy in copies if copy.slot]
    ranges = [(page, start + part.y * LAYER_BYTES, part.ny * LAYER_BYTES) for part, (page, start) in hot]
    from_hot = iter(field.gpu.read_ranges(ranges, lambda number, layers: _cut(layers, hot[number][0])))
    parts = (
        next(from_hot) if copy.slot else _cut(field.chunk_patches.read(copy)[part.y * LAYER_BYTES :], part)
        for part, copy in copies
    )
    blob = field.chunks.shelf.blob
    return [
        Revision(
            revision.reach,
            {key: next(tiles) if isinstance(tile, Slot) else tile for key, tile in revision.tiles.items()},
            [(part, next(parts) if isinstance(copy, Item) else copy) for part, copy in revision.parts],
            {key: Item(blob(entry)) if isinstance(entry, Item) else entry for key, entry in revision.chunks.items()},
            revision.columns,
            revision.paint,
            revision.plan,
        )
        for revision in revisions
    ]


def _cut(layers: np.ndarray, part: Part) -> Sparse:
    """From the bytes of a chunk, starting at the part's first layer."""
    samples = layers.view(np.float32).reshape(-1, LAYER_BYTES // (4 * STORED), STORED)
    return Sparse(samples[: part.ny, part.z : part.z + part.nz, part.x : part.x + part.nx].ravel())
