"""What has changed since the meshes were last made."""

from collections.abc import Iterable
from functools import cache

from sculpt.field.lattice import CELLS, STORED, ColumnKey, Key, Part
from sculpt.geometry.box import Box

BLOCK = 16
"""Cells along a block, the unit of volume remeshing."""
BLOCKS = CELLS // BLOCK
"""Blocks along a chunk. Block (x, y, z) of a chunk is bit x + 4 z + 16 y of its mask."""
EVERY_BLOCK = (1 << BLOCKS**3) - 1


@cache
def _axis_bits(low: int, high: int, stride: int) -> int:
    # A block reads its 17 samples, and one more at each end for the normals.
    return sum(
        1 << b * stride for b in range(BLOCKS) if low <= b * BLOCK + BLOCK + 1 and b * BLOCK - 1 < high
    )


def blocks_touching(key: Key, box: Box) -> int:
    """The mask of the chunk's blocks whose meshes depend on a sample in the box."""
    mask = 1
    for axis, stride in enumerate((1, BLOCKS**2, BLOCKS)):
        origin = key[axis] * CELLS
        mask *= _axis_bits(max(box[axis] - origin, -2), min(box[axis + 3] - origin, STORED), stride)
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
