"""Which resident meshes a view needs, as one multi-draw for each page of tiles or pieces."""

from typing import NamedTuple

import numpy as np
import wgpu
lazy from wgpu.backends.wgpu_native.extras import multi_draw_indexed_indirect

from sculpt.field.tiles import PAGE_TILES
from sculpt.geometry.camera import in_view
from sculpt.gpu.batch import BATCH
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.memory import DRAWABLE, STORAGE, Buffer
from sculpt.meshing.levels import COARSEST
from sculpt.meshing.selection import column_boxes
from sculpt.meshing.vertex import TRIANGLE_BYTES
from sculpt.render.ground import Ground
from sculpt.render.pipelines import TILE_INDICES, MeshPipelines

_LINES = Kernel("render/lines.wgsl", BATCH)
_MARGIN = 10
"""Cells by which shrinking can move a vertex out of its box."""


class _Draw(NamedTuple):
    tile_page: int
    streams: tuple[Buffer, ...]  # None for patches.
    indices: Buffer
    meshes: int


def _arguments(triangles: np.ndarray, first_triangle: np.ndarray, first_vertex: np.ndarray) -> np.ndarray:
    """Rows of WebGPU's indexed indirect arguments."""
    rows = np.empty((len(first_vertex), 5), np.int32)
    rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3], rows[:, 4] = 3 * triangles, 1, 3 * first_triangle, first_vertex, 0
    return rows


class Draws:
    """The meshes that may show through `matrix`, a view-projection of points in metres."""

    def __init__(
        self, ground: Ground, matrix: np.ndarray, label: str, patches: bool = True, wires: bool = False
    ) -> None:
        mesher = ground.mesher
        gpu, lattice = mesher.field.gpu, mesher.field.lattice
        self._ground = ground
        self._draws: list[_Draw] = []
        rows = [np.empty((0, 5), np.int32)]
        pieces = ground.pieces
        if patches:
            seen = in_view(matrix, *column_boxes(lattice, ground.ranges, _MARGIN))
            counts = mesher.outlines.count.take(ground.labels)
            tiles = np.flatnonzero(seen & (counts > 0))
            firsts = mesher.outlines.first.take(ground.labels.take(tiles)) - 1
            rows.append(_arguments(counts.take(tiles), firsts, (tiles & PAGE_TILES - 1) * TILE_INDICES))
            on_page = np.diff(np.searchsorted(tiles, np.arange(len(ground.pages) + 1) * PAGE_TILES)).tolist()
            self._draws += [_Draw(page, (), ground.outlines, count) for page, count in enumerate(on_page) if count]
            pieces = pieces[seen[pieces["low"][:, 2] >> COARSEST, pieces["low"][:, 0] >> COARSEST]]
        low, high = (pieces["low"].T - _MARGIN) * lattice.cell_size, (pieces["high"].T + _MARGIN) * lattice.cell_size
        pieces = pieces[in_view(matrix, list(low), list(high))]
        for number, page in mesher.builds.pieces.pages.items():
            if len(some := pieces[pieces["page"] == number]):
                self._draws.append(_Draw(0, (page.vertices, page.goals or page.vertices), page.indices, len(some)))
                rows.append(_arguments(some["triangles"], some["first_triangle"], some["first_vertex"]))
        arguments = np.concatenate(rows)
        self.triangles = int(arguments[:, 0].sum(dtype=int)) // 3
        if wires:
            arguments[:, (0, 2)] *= 2
            sides = {indices: self._sides(indices) for indices in {draw.indices for draw in self._draws}}
            self._draws = [draw._replace(indices=sides[draw.indices]) for draw in self._draws]
        self._arguments = gpu.memory.scratch(label, arguments.nbytes, STORAGE | wgpu.BufferUsage.INDIRECT)
        if len(arguments):
            gpu.write(self._arguments, arguments)

    def record(self, render_pass: wgpu.GPURenderPassEncoder, pipelines: MeshPipelines) -> None:
        offset, before = 0, None
        for draw in self._draws:
            if not before or bool(draw.streams) != bool(before.streams):
                render_pass.set_pipeline(pipelines.pieces if draw.streams else pipelines.patches)
            if not before or draw.tile_page != before.tile_page:
                render_pass.set_bind_group(1, self._ground.pages[draw.tile_page])
            if not before or draw.indices is not before.indices:
                render_pass.set_index_buffer(draw.indices.raw, "uint32")
            for slot, stream in enumerate(draw.streams):
                render_pass.set_vertex_buffer(slot, stream.raw)
            multi_draw_indexed_indirect(render_pass, self._arguments.raw, offset=offset, count=draw.meshes)
            offset, before = offset + 20 * draw.meshes, draw

    def _sides(self, indices: Buffer) -> Buffer:
        gpu, count = self._ground.mesher.field.gpu, indices.size // TRIANGLE_BYTES
        lines = gpu.memory.buffer("wireframe", 2 * indices.size, DRAWABLE)
        gpu.run(_LINES, count, batch=BATCH.pack(count), indices=indices, lines=lines)
        return lines
