"""Height patches: the stored heights, a normal for each, and triangle lists shared by all tiles of one outline."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, NEIGHBOURS, STORED, Part
from sculpt.field.tiles import PAGE_TILES, tile_place
from sculpt.field.workspace import TRANSFER, Transfer, frame
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.memory import DRAWABLE, Buffer

VOLUME_COLUMN = -1
_PATCHES = Kernel("meshing/patches.wgsl", *TRANSFER)


class Outline(NamedTuple):
    """Which cells of a tile its patch covers."""

    width: int
    depth: int
    mask: int  # Volume neighbours. The cells that touch them are left to the seam strip.


@cache
def outline_triangles(outline: Outline) -> np.ndarray:
    """(m, 3) indices into a tile's STORED x STORED vertices."""
    width, depth, mask = outline
    covered = np.ones((CELLS, CELLS), bool)
    sides = {-1: slice(1), 0: slice(None), 1: slice(CELLS - 1, None)}
    for bit, (dx, dz) in enumerate(NEIGHBOURS):
        if mask >> bit & 1:
            covered[sides[dz], sides[dx]] = False
    z, x = np.nonzero(covered[:depth, :width])
    corners = np.array([0, STORED, 1, 1, STORED, STORED + 1])
    return (((z + 1) * STORED + x + 1)[:, None] + corners).reshape(-1, 3).astype(np.uint16)


class Patches:
    def __init__(self, field: Field) -> None:
        self._field = field
        self.pages: list[Buffer] = []
        """Packed normals, page for page and index for index with the heights."""
        lattice = field.lattice
        self.masks = np.zeros((lattice.nz, lattice.nx), np.int32)
        """Each column's volume neighbours, or VOLUME_COLUMN."""
        self.triangles = 2 * (lattice.rows - 1) * (lattice.cols - 1)

    def set_mask(self, cx: int, cz: int, mask: int) -> None:
        for sign, state in ((-1, int(self.masks[cz, cx])), (1, mask)):
            if state != VOLUME_COLUMN:
                nx, _, nz = self._field.lattice.own((cx, 0, cz)).size
                self.triangles += sign * len(outline_triangles(Outline(nx - 1, nz - 1, state)))
        self.masks[cz, cx] = mask

    def remesh(self) -> int:
        """Returns how many tiles were meshed."""
        field = self._field
        gpu, lattice, dirty = field.gpu, field.lattice, field.dirty.tiles
        if not self.pages:
            sizes = [page.size for page in field.tiles.pages]
            gpu.memory.require("the world's mesh", sum(sizes), "crop or resample the world")
            self.pages = [gpu.memory.buffer("height normals", size, DRAWABLE) for size in sizes]
            field.dirty.mark_whole_tiles((cx, 0, cz) for cz in range(lattice.nz) for cx in range(lattice.nx))
        parts: dict[int, list[Part]] = defaultdict(list)
        for key, _, x, _, z, nx, _, nz in dirty.values():
            # A height shows in the normals beside it. Stored row 0 and those after CELLS + 1 are overlap.
            x0, x1 = x - 4 if x else 0, x + nx + 4 if x + nx < STORED else STORED
            z0, z1 = z - 1 if z > 1 else 1, z + nz + 1 if z + nz <= CELLS else CELLS + 2
            if z0 < z1:
                page, _ = tile_place(lattice.nx, key[0], key[2])
                parts[page].append(Part(key, 0, x0, 0, z0, x1 - x0, 1, z1 - z0))
        place = frame(lattice, lattice.ground)
        for page, some in parts.items():
            Transfer(some, field.tiles.slot, by_rows=False).run(gpu, _PATCHES, frame=place, normals=self.pages[page])
            gpu.guard.checkpoint()
        dirty.clear()
        return sum(map(len, parts.values()))

    def page_key(self, page: int) -> bytes:
        """What `lib/patch_vertex.wgsl` needs to place a page's vertices."""
        return np.array([page * PAGE_TILES, self._field.lattice.nx], np.int32).tobytes()

    def groups(self, wanted: np.ndarray | None = None) -> Iterator[tuple[int, Outline, np.ndarray]]:
        """Height columns, all or those `wanted` [cz, cx], as (page, outline, each one's first vertex)."""
        lattice = self._field.lattice
        shown = self.masks != VOLUME_COLUMN
        cz, cx = np.nonzero(shown if wanted is None else shown & wanted)
        page, vertex = tile_place(lattice.nx, cx, cz)
        width = np.minimum(lattice.cols - 1 - cx * CELLS, CELLS)
        depth = np.minimum(lattice.rows - 1 - cz * CELLS, CELLS)
        labels = np.ravel_multi_index((page, width, depth, self.masks[cz, cx]), (1 << 11, 128, 128, 512))
        for label, first in zip(*np.unique(labels, return_index=True), strict=True):
            outline = Outline(int(width[first]), int(depth[first]), int(self.masks[cz[first], cx[first]]))
            if len(outline_triangles(outline)):
                yield int(page[first]), outline, vertex[labels == label]
