"""What has changed since the meshes were last made."""

from collections.abc import Iterable

from sculpt.field.lattice import CELLS, STORED, ColumnKey, Key, Part
from sculpt.geometry.box import Box

BLOCK = 16
"""Cells along a block, the unit of volume remeshing."""
BLOCKS = CELLS // BLOCK
"""Blocks along a chunk. Block (x, y, z) of a chunk is bit x + 4 z + 16 y of its mask."""
EVERY_BLOCK = (1 << BLOCKS**3) - 1


_BLOCK_STARTS = range(0, CELLS, BLOCK)


def blocks_near(key: Key, core: Box, reach: float = 1.0) -> int:
    """The mask of the chunk's blocks whose meshes depend on a sample nearer than `reach` to the box `core`.

    A block reads its 17 samples a side, and one more at each end for the normals.
    """
    gaps = []  # Squared, from the core to each block along each axis.
    for axis in range(3):
        low, high = core[axis] - key[axis] * CELLS - BLOCK - 1, core[axis + 3] - key[axis] * CELLS
        gaps.append([(low - at if at < low else at - high if at > high else 0) ** 2 for at in _BLOCK_STARTS])
    limit, mask, bit = reach * reach, 0, 1
    x0, x1, x2, x3 = gaps[0]
    for y in gaps[1]:
        for z in gaps[2]:
            if (left := limit - y - z) > 0:
                mask |= bit * ((x0 < left) | (x1 < left) << 1 | (x2 < left) << 2 | (x3 < left) << 3)
            bit <<= BLOCKS
    return mask


class Dirty:
    def __init__(self) -> None:
        self.tiles: dict[Key, Part] = {}
        """A part of each tile that holds all its changed heights."""
        self.blocks: dict[Key, int] = {}
        self.seams: set[ColumnKey] = set()
        """Columns whose kind changed, or whose border with the other kind may have."""

    def mark_tiles(self, parts: Iterable[Part]) -> None:
        tiles = self.tiles
        for part in parts:
            old = tiles.setdefault(part.key, part)
            if old is not part:
                x, z = min(part.x, old.x), min(part.z, old.z)
                x1, z1 = max(part.x + part.nx, old.x + old.nx), max(part.z + part.nz, old.z + old.nz)
                tiles[part.key] = Part(part.key, 0, x, 0, z, x1 - x, 1, z1 - z)

    def mark_whole_tiles(self, keys: Iterable[Key]) -> None:
        self.tiles.update({key: Part(key, 0, 0, 0, 0, STORED, 1, STORED) for key in keys})

    def mark_blocks(self, key: Key, mask: int = EVERY_BLOCK) -> None:
        self.blocks[key] = self.blocks.get(key, 0) | mask
