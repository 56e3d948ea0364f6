"""Which resident meshes a view needs, as a few indirect draws."""

from typing import NamedTuple

import numpy as np
import wgpu

from sculpt.field.lattice import CELLS
from sculpt.geometry.camera import in_view
from sculpt.gpu.context import Gpu
from sculpt.gpu.memory import DRAWABLE, STORAGE, Buffer
from sculpt.meshing.mesher import Mesher
from sculpt.meshing.patches import Outline, outline_triangles
from sculpt.render.pipelines import MeshPipelines


class _Draw(NamedTuple):
    is_patch: bool
    streams: tuple[Buffer, ...]
    indices: Buffer
    meshes: int


def _outline_indices(gpu: Gpu, outline: Outline) -> Buffer:
    return _filled(gpu, outline_triangles(outline))


def _page_key(gpu: Gpu, key: bytes) -> Buffer:
    return _filled(gpu, np.frombuffer(key, np.uint8))


def _filled(gpu: Gpu, array: np.ndarray) -> Buffer:
    buffer = gpu.memory.buffer("patch layout", array.nbytes, DRAWABLE)
    gpu.write(buffer, array)
    return buffer


def _arguments(triangles: np.ndarray | int, first_triangle: np.ndarray | int, first_vertex: np.ndarray) -> np.ndarray:
    """Rows of WebGPU's indexed indirect arguments."""
    rows = np.zeros((len(first_vertex), 5), np.int32)
    rows[:, 0], rows[:, 2], rows[:, 3] = triangles, first_triangle, first_vertex
    rows[:, (0, 2)] *= 3
    rows[:, 1] = 1
    return rows


class Draws:
    """The meshes that may show through `matrix`, a view-projection of points in metres."""

    def __init__(self, mesher: Mesher, matrix: np.ndarray, label: str, patches: bool = True) -> None:
        gpu, cell = mesher.field.gpu, mesher.field.lattice.cell_size
        self._draws: list[_Draw] = []
        rows = [np.empty((0, 5), np.int32)]
        if patches:
            heights = mesher.field.tiles.ranges()
            z, x = np.indices(heights.shape[:2]) * (CELLS * cell)
            low, high = (
                np.dstack([x, heights[..., 0], z]),
                np.dstack([x + CELLS * cell, heights[..., 1], z + CELLS * cell]),
            )
            for page, outline, firsts in mesher.patches.groups(in_view(matrix, low, high)):
                indices = gpu.once(_outline_indices, outline)
                key = gpu.once(_page_key, mesher.patches.page_key(page))
                streams = mesher.field.tiles.pages[page], mesher.patches.pages[page], key
                self._draws.append(_Draw(True, streams, indices, len(firsts)))
                rows.append(_arguments(len(outline_triangles(outline)), 0, firsts))
        pieces = mesher.pieces.table()
        pieces = pieces[in_view(matrix, pieces["low"] * cell, pieces["high"] * cell)]
        for number, buffers in mesher.pieces.pages.items():
            if len(some := pieces[pieces["page"] == number]):
                self._draws.append(_Draw(False, (buffers.vertices,), buffers.indices, len(some)))
                rows.append(_arguments(some["triangles"], some["first_triangle"], some["first_vertex"]))
        arguments = np.concatenate(rows)
        self._arguments = gpu.memory.scratch(label, arguments.nbytes, STORAGE | wgpu.BufferUsage.INDIRECT)
        if len(arguments):
            gpu.write(self._arguments, arguments)

    def record(self, render_pass: wgpu.GPURenderPassEncoder, pipelines: MeshPipelines) -> None:
        # Importing the backend loads its native library, which `import sculpt` should not wait for.
        from wgpu.backends.wgpu_native.extras import multi_draw_indexed_indirect

        offset = 0
        for draw in self._draws:
            render_pass.set_pipeline(pipelines.patches if draw.is_patch else pipelines.pieces)
            for slot, stream in enumerate(draw.streams):
                render_pass.set_vertex_buffer(slot, stream.raw)
            render_pass.set_index_buffer(draw.indices.raw, "uint16" if draw.is_patch else "uint32")
            multi_draw_indexed_indirect(render_pass, self._arguments.raw, offset=offset, count=draw.meshes)
            offset += 20 * draw.meshes
