"""Tiles, chunks and bricks of paint as stored. What is read is checked, and so is its key, before it is used."""

from collections.abc import Sequence

import numpy as np
import zstandard

from sculpt import checks
from sculpt.checks import LATTICE_LIMIT
from sculpt.field.chunks import SOLID_START
from sculpt.field.coat import DENSITY, GROUND, brick_bytes
from sculpt.field.dirty import BLOCKS
from sculpt.field.field import Field
from sculpt.field.lattice import BAND, CELLS, CHUNK_BYTES, STORED, TILE_BYTES, ColumnKey, Key, Lattice, stored
from sculpt.geometry.box import Box
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item
from sculpt.history.codec import check_size, compress

MOST_LAYER = 2 * LATTICE_LIMIT // CELLS
"""No chunk's cy is farther than this from zero."""


def pack_tile(samples: np.ndarray) -> bytes:
    """Heights share their upper bytes, which compress once they lie together."""
    return compress(np.ascontiguousarray(samples.reshape(-1, 1).view(np.uint8).T))


def unpack_tiles(blobs: Sequence[bytes]) -> np.ndarray:
    """As [tile, z, x]."""
    samples = np.empty((len(blobs), STORED**2, 4), np.uint8)
    decompress = zstandard.ZstdDecompressor().decompress
    data = b"".join([decompress(check_size(blob, TILE_BYTES, TILE_BYTES)) for blob in blobs])
    planes = np.frombuffer(data, np.uint8).reshape(len(blobs), 4, STORED**2)
    for byte in range(4):
        samples[..., byte] = planes[:, byte]
    return samples.view(np.float32).reshape(-1, STORED, STORED)


def checked_column(lattice: Lattice, cx: object, cz: object) -> ColumnKey:
    return checks.integer("cx", cx, 0, lattice.nx - 1), checks.integer("cz", cz, 0, lattice.nz - 1)


def checked_layer(cy: object) -> int:
    return checks.integer("cy", cy, -MOST_LAYER, MOST_LAYER)


def checked_brick(lattice: Lattice, place: Sequence[object], blob: bytes) -> Key:
    """Of paint. An empty blob is none."""
    x, y, z = place
    y = checks.integer("a brick's y", y, GROUND, MOST_LAYER * BLOCKS)
    each = 1 if y <= DENSITY else BLOCKS
    key = (
        checks.integer("a brick's x", x, 0, lattice.nx * each - 1),
        y,
        checks.integer("a brick's z", z, 0, lattice.nz * each - 1),
    )
    if blob:
        zstandard.decompress(check_size(blob, brick_bytes(key), brick_bytes(key)))
    return key


def check_distances(lattice: Lattice, box: Box, samples: np.ndarray) -> None:
    """`samples` are [y, z, x] from the box's corner on. Those past the world's edge mean nothing."""

    def are_distances(some: np.ndarray) -> bool:
        return not some.size or -2 * BAND <= some.min() <= some.max() <= 2 * BAND  # Room for any rounding.

    if are_distances(samples[:, : box.size[2]]):  # Whole rows are several times quicker.
        return
    inside = box.clip(lattice.lines)
    samples = samples[:, inside.z0 - box.z0 : inside.z1 - box.z0, inside.x0 - box.x0 : inside.x1 - box.x0]
    if inside.samples and not are_distances(samples):
        raise ValueError(f"its samples are not distances of up to {BAND:g} cells")


def check_chunk(lattice: Lattice, key: Key, blob: bytes) -> None:
    """A chunk may stay compressed until long after it is read, when it would be too late to refuse it."""
    samples = np.frombuffer(zstandard.decompress(check_size(blob, CHUNK_BYTES, CHUNK_BYTES)), np.float32)
    check_distances(lattice, stored(key), samples.reshape(STORED, -1, STORED))


def side_of(entry: Item | Slot) -> str:
    return "samples" if isinstance(entry, Item) else "solid" if entry.start == SOLID_START else "air"


def entry_of(field: Field, side: str, blob: bytes) -> Item | Slot:
    """A whole chunk, cold. It holds nothing but its blob, so one that is dropped leaks nothing."""
    if side == "samples":
        return Item(blob)
    return {"air": field.chunks.air, "solid": field.chunks.solid}[side]
