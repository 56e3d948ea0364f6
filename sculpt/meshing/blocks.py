"""Remeshes the dirty blocks of volume chunks."""

from functools import lru_cache

from sculpt.field.chunks import origin_index
from sculpt.field.dirty import BLOCK, BLOCKS
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, LAYER, STORED, WORD_STEP, Key, Lattice
from sculpt.gpu.memory import Buffer
from sculpt.meshing.cubes import BLOCK_JOB, SPAN, VOLUME, Cubes, Layout, Samples
from sculpt.meshing.pieces import Pieces, Shape

_MOST_BLOCKS = 512
"""Meshed at once. Even if all were pure noise, their output would fit one binding."""

_SIGN_STRIDES = (1, LAYER * WORD_STEP, 4 * WORD_STEP)

_Block = tuple[tuple[Key, int], Shape, bytes]


def chunk_volume(lattice: Lattice) -> bytes:
    x0, y0, z0, x1, y1, z1 = lattice.lines
    return VOLUME.pack(1, LAYER, STORED, 0.0, x0, y0, z0, lattice.cell_size, x1 - 1, y1 - 1, z1 - 1)


@lru_cache(maxsize=1024)
def _blocks_of(key: Key, origin: int, address: int, rows: int, cols: int) -> list[_Block | None]:
    """Each block's piece key, shape and job, in the order of a dirty mask. None is beyond the world's edge."""
    blocks: list[_Block | None] = []
    for bit in range(BLOCKS**3):
        dx, dz, dy = (bit // BLOCKS**power % BLOCKS * BLOCK for power in range(3))
        x, y, z = key[0] * CELLS + dx, key[1] * CELLS + dy, key[2] * CELLS + dz
        nx, nz = min(SPAN, cols - x), min(SPAN, rows - z)
        first = origin + dy * LAYER + dz * STORED + dx
        signs = (address + (dy + 1) * LAYER + STORED**2) * WORD_STEP + (dz + 1) * _SIGN_STRIDES[2] + dx + 1
        job = BLOCK_JOB.pack(x, y, z, first, nx, SPAN, nz, signs)
        shape = (0, x, y, z, x + nx - 1, y + BLOCK, z + nz - 1)
        blocks.append(((key, bit), shape, job) if nx > 1 and nz > 1 else None)
    return blocks


@lru_cache(maxsize=4096)
def _set_bits(mask: int) -> list[int]:
    return [bit for bit in range(BLOCKS**3) if mask >> bit & 1]


def remesh_blocks(field: Field, pieces: Pieces) -> int:
    """Returns how many blocks were meshed. A chunk stays dirty until its new meshes are recorded."""
    lattice, chunks, dirty = field.lattice, field.chunks, field.dirty.blocks
    keys = sorted(dirty, reverse=True)
    total = 0
    while keys:
        batch: dict[Buffer, list[_Block]] = {}
        taken: list[Key] = []
        count = 0
        while keys and count + dirty[keys[-1]].bit_count() <= _MOST_BLOCKS:
            taken.append(key := keys.pop())
            if key[::2] not in chunks.columns or not chunks.is_own(slot := chunks.slot(key)):
                for bit in range(BLOCKS**3):
                    pieces.remove((key, bit))
                continue
            mask, every = dirty[key], _blocks_of(key, origin_index(slot), slot.start // 4, lattice.rows, lattice.cols)
            if chosen := [block for bit in _set_bits(mask) if (block := every[bit])]:
                batch.setdefault(slot.page, []).extend(chosen)
                count += len(chosen)
        if batch:
            _mesh(field, pieces, batch)
        for key in taken:
            del dirty[key]
        total += count
        field.gpu.guard.checkpoint()
    return total


def _mesh(field: Field, pieces: Pieces, batch: dict[Buffer, list[_Block]]) -> None:
    jobs = {Samples(page, page): [job for _, _, job in blocks] for page, blocks in batch.items()}
    cubes = Cubes(field.gpu, Layout(chunk_volume(field.lattice), _SIGN_STRIDES), jobs)
    starts = cubes.starts[:: cubes.runs_in_block, :2].tolist()
    room = pieces.reserve(*starts[-1])
    if starts[-1][1]:
        cubes.emit(room.page.vertices, room.page.indices, room.first_vertex, room.first_triangle)
    keys, shapes, _ = zip(*[block for blocks in batch.values() for block in blocks], strict=True)
    pieces.register(room, keys, shapes, starts)
