"""Keeps a field's resident meshes up to date. These are the triangles that are drawn, picked and exported."""

from dataclasses import dataclass

import numpy as np

from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.gpu.timing import Timings
from sculpt.meshing.blocks import remesh_blocks
from sculpt.meshing.patches import VOLUME_COLUMN, Patches
from sculpt.meshing.pieces import Pieces
from sculpt.meshing.strips import MOST_STRIPS, remesh_strips


@dataclass(frozen=True)
class Remeshed:
    """What one `remesh` did."""

    tiles: int
    """Height tiles meshed."""
    blocks: int
    """Volume blocks of 16^3 cells meshed."""
    seams: int
    """Strips between the two kinds meshed."""
    triangles: int
    """In the whole world."""
    timings: Timings
    """Seconds by phase. The device works behind the host, so its time falls in the phase that waits for it."""


class Mesher:
    def __init__(self, field: Field) -> None:
        self.field = field
        self.patches = Patches(field)
        self.pieces = Pieces(field.gpu)
        self.version = 0
        """Goes up whenever a mesh changes."""

    def remesh(self, wait: bool = False, patches: bool = True) -> Remeshed:
        """Rays read height columns straight from their tiles, and so can do without `patches`."""
        field, timings = self.field, Timings()
        dirty = field.dirty
        tiles = blocks = seams = 0
        if dirty.tiles or dirty.blocks or dirty.seams:
            self.version += 1
        if patches and (dirty.tiles or not self.patches.pages):
            tiles = self.patches.remesh()
            timings.lap("tiles")
        if dirty.blocks:
            blocks = remesh_blocks(field, self.pieces)
            timings.lap("blocks")
        if dirty.seams:
            seams = self._remesh_seams()
            timings.lap("seams")
        self.pieces.compact()
        if wait:
            field.gpu.wait()
            timings.lap("wait")
        return Remeshed(tiles, blocks, seams, self.patches.triangles + self.pieces.triangles, timings)

    def column_ranges(self) -> np.ndarray:
        """Bounds in metres on the lowest and highest vertex of each column, as [cz, cx, 2]."""
        bounds = self.field.tiles.ranges().astype(np.float64)
        pieces, cell_size = self.pieces.table(), self.field.lattice.cell_size
        columns = pieces["low"][:, 2] // CELLS, pieces["low"][:, 0] // CELLS
        np.minimum.at(bounds[..., 0], columns, pieces["low"][:, 1] * cell_size)
        np.maximum.at(bounds[..., 1], columns, pieces["high"][:, 1] * cell_size)
        return bounds

    def _remesh_seams(self) -> int:
        field = self.field
        strips = []
        for column in sorted(field.dirty.seams):
            mask = VOLUME_COLUMN if column in field.chunks.columns else field.chunks.seam_mask(column)
            self.patches.set_mask(*column, mask)
            if mask > 0:
                strips.append((column, mask))
            else:
                self.pieces.remove(column)
        for start in range(0, len(strips), MOST_STRIPS):
            remesh_strips(field, self.pieces, dict(strips[start : start + MOST_STRIPS]))
        field.dirty.seams.clear()
        return len(strips)
