"""Meshes volume chunks at full resolution, a block at a time, so that an edit redoes only what it touched."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sculpt.field.chunks import origin_index
from sculpt.field.dirty import BLOCK, BLOCKS
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, LAYER, STORED, WORD_STEP, Key
from sculpt.geometry.box import Box
from sculpt.gpu.memory import Buffer
from sculpt.meshing.cubes import BLOCK_JOB, MOST_BLOCKS, SPAN, Cubes, Layout, Samples, chunk_volume
from sculpt.meshing.pieces import Build, Pieces, Role, Shape, shape
from sculpt.meshing.seeds import UNSOWN, Sown, finish, seed_bed

_SIGN_STRIDES = (1, LAYER * WORD_STEP, 4 * WORD_STEP)

_Block = tuple[tuple[Key, int], Shape, bytes]


@lru_cache(maxsize=1 << 16)
def _block(key: Key, bit: int, origin: int, address: int, rows: int, cols: int) -> _Block | None:
    """The piece key, shape and job of the block at that bit of a dirty mask. None is beyond the world's edge."""
    dx, dz, dy = bit % BLOCKS * BLOCK, bit // BLOCKS % BLOCKS * BLOCK, bit // BLOCKS**2 * BLOCK
    x, y, z = key[0] * CELLS + dx, key[1] * CELLS + dy, key[2] * CELLS + dz
    nx, nz = min(SPAN, cols - x), min(SPAN, rows - z)
    first = origin + dy * LAYER + dz * STORED + dx
    signs = (address + (dy + 1) * LAYER + STORED**2) * WORD_STEP + (dz + 1) * _SIGN_STRIDES[2] + dx + 1
    job = BLOCK_JOB.pack(x, y, z, first, nx, SPAN, nz, signs)
    box = Box(x, y, z, x + nx, y + SPAN, z + nz)
    return ((key, bit), shape(Role.BLOCK, 0, box), job) if nx > 1 and nz > 1 else None


@lru_cache(maxsize=4096)
def _set_bits(mask: int) -> list[int]:
    return [bit for bit in range(BLOCKS**3) if mask >> bit & 1]


def mesh_blocks(field: Field, pieces: Pieces, items: Sequence[tuple[Build, Key]]) -> int:
    """Returns how many blocks were meshed. A chunk stays stale until its new meshes are recorded."""
    lattice, chunks = field.lattice, field.chunks
    work = []
    for build, key in items:
        if chunks.has_memory(key):
            work.append((key, build))
            continue
        for bit in range(BLOCKS**3):
            pieces.remove(build, (key, bit))
        del build.stale[key]
    total = 0
    blocks = sum([build.stale[key].bit_count() for key, build in work])
    for taken in chunks.batches(work, lambda item: item[0], MOST_BLOCKS // (BLOCKS**3 if blocks > MOST_BLOCKS else 1)):
        batch: dict[Buffer, list[tuple[Build, _Block]]] = {}
        for key, build in taken:
            slot, bits = chunks.slot(key), _set_bits(build.stale[key])
            where = origin_index(slot), slot.start // 4, lattice.rows, lattice.cols
            if chosen := [(build, block) for bit in bits if (block := _block(key, bit, *where))]:
                batch.setdefault(slot.page, []).extend(chosen)
                total += len(chosen)
        if batch:
            _mesh(field, pieces, batch)
        for key, build in taken:
            del build.stale[key]
        field.gpu.guard.checkpoint()
    return total


def _mesh(field: Field, pieces: Pieces, batch: dict[Buffer, list[tuple[Build, _Block]]]) -> None:
    jobs = {Samples(page, page): [block[2] for _, block in blocks] for page, blocks in batch.items()}
    cubes = Cubes(field.gpu, Layout(chunk_volume(field.lattice), _SIGN_STRIDES), jobs)
    starts = cubes.starts[:: cubes.runs_in_block, :2].tolist()
    room = pieces.reserve(*starts[-1])
    if starts[-1][1]:
        cubes.emit(room.page.vertices, room.page.indices, room.first_vertex, room.first_triangle)
    pieces.register(room, [(build, block[0], block[1]) for blocks in batch.values() for build, block in blocks], starts)


def aim_blocks(field: Field, pieces: Pieces, items: Sequence[tuple[Build, Key]]) -> int:
    """Makes the morph goals that the blocks lack. An edit near the camera never needs them, and so never pays."""
    table = pieces.rows
    found = [build.pieces.get((key, bit)) for build, key in items for bit in range(BLOCKS**3)]
    rows = np.array([piece[0] for piece in found if piece], int)
    rows = rows[table["has_goals"][rows] == 0]
    for page in np.unique(table["page"][rows]).tolist():
        some = table[rows[table["page"][rows] == page]]
        keys = (some["low"] // CELLS).tolist()
        sown = [
            Sown((cx, cy, cz), (cx, cz), 0, first, UNSOWN, count)
            for (cx, cy, cz), first, count in zip(
                keys, some["first_vertex"].tolist(), some["vertices"].tolist(), strict=True
            )
        ]
        finish(field, pieces, pieces.pages[page], seed_bed(field.gpu, 1), sorted(sown))
    table["has_goals"][rows] = 1
    for build, key in items:
        build.aimless.discard(key)
    return 0
