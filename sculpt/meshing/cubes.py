"""Marching cubes over blocks of samples: count, read the counts back, then emit into space of the right size.

Counting first means that no output can overflow, and that the order of the output never depends on timing.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sculpt.field.dirty import BLOCK
from sculpt.field.lattice import LATTICE, LAYER, STORED, Lattice
from sculpt.geometry.cases import cube_cases
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, i32, vec2i, vec3i
from sculpt.gpu.memory import Buffer

RUN = BLOCK
SPAN = RUN + 1
MOST_BLOCKS = 384
"""Meshed at once. Their lists fit a scratch buffer of 32 MiB, and even as pure noise their output fits one binding."""

VOLUME = Struct("Volume", strides=vec3i, level=f32, first=vec3i, cell_size=f32, last=vec3i)
"""How samples lie in memory, and the lattice range beyond which normals must not read."""
BLOCK_JOB = Struct("Block", origin=vec3i, address=i32, size=vec3i, signs=i32)
"""`address` is the index of the block's first sample, and `signs` the bit address of its sign."""
_RUNS = Struct(
    "Runs",
    grid=vec3i,
    sign_strides=vec3i,
    first=vec2i,  # The range of runs to count, or of vertices and cells to emit.
    end=vec2i,
    vertex_runs=i32,  # Where those parts of the plan start.
    cell_runs=i32,
    first_vertex=i32,
    first_triangle=i32,
    first_index=i32,
)
_LIST_BYTES = 4 * (3 * SPAN**2 + RUN**2)


class Samples(NamedTuple):
    values: Buffer
    signs: Buffer


class Layout(NamedTuple):
    volume: bytes
    sign_strides: tuple[int, int, int]
    size: tuple[int, int, int] | None = None
    """Of the one block of a caller's array, which is wound for output with x and z swapped. Otherwise
    there are many, of at most SPAN samples a side."""


def chunk_volume(lattice: Lattice) -> bytes:
    x0, y0, z0, x1, y1, z1 = lattice.lines
    return VOLUME.pack(1, LAYER, STORED, 0.0, x0, y0, z0, lattice.cell_size, x1 - 1, y1 - 1, z1 - 1)


@cache
def _kernel(name: str, **overrides: bool) -> Kernel:
    return Kernel(f"meshing/{name}.wgsl", LATTICE, Constants(RUN=RUN, SPAN=SPAN), VOLUME, BLOCK_JOB, _RUNS, **overrides)


@cache
def packed_cases(mirrored: bool) -> bytes:
    """See `lib/cube_cases.wgsl`."""
    table = np.zeros((256, 4), np.uint32)
    for case, triangles in enumerate(cube_cases()):
        table[case, 3] = len(triangles)
        for i, triangle in enumerate(triangles):
            a, b, c = triangle[::-1] if mirrored else triangle
            table[case, i // 2] |= (a | b << 4 | c << 8) << 12 * (i % 2)
    return table.tobytes()


class Cubes:
    """The counted surface of some packed BLOCK_JOBs, valid until the next one is made."""

    def __init__(self, gpu: Gpu, layout: Layout, blocks: Mapping[Samples, Sequence[bytes]]) -> None:
        self._gpu, self._strides, size = gpu, layout.sign_strides, layout.size
        self._tiled = size is not None
        self._grid = (-(-(size[0] - 1) // RUN), -(-(size[1] - 1) // RUN), size[2]) if size else (1, 1, SPAN)
        self.runs_in_plane = self._grid[0] * self._grid[1]
        self.runs_in_block = self.runs_in_plane * self._grid[2]
        runs = self.runs_in_block * sum(map(len, blocks.values()))
        scratch = gpu.memory.scratch
        totals = scratch("totals", 8 * runs)
        self._shared = {
            "volume": layout.volume,
            "blocks": b"".join([job for jobs in blocks.values() for job in jobs]),
            "cases": packed_cases(self._tiled),
            "lists": scratch("lists", _LIST_BYTES * runs),
            "rows": scratch("rows", 8 * SPAN * runs),
        }
        self._groups = []
        first = 0
        for samples, jobs in blocks.items():
            count = self.runs_in_block * len(jobs)
            these = _RUNS.pack(*self._grid, *self._strides, first, 0, first + count, 0, 0, 0, 0, 0, 0)
            gpu.run(
                _kernel("count", TILED=self._tiled),
                count,
                runs=these,
                signs=samples.signs,
                totals=totals,
                **self._shared,
            )
            self._groups.append((samples.values, first, first + count))
            first += count

        self._counts = gpu.read(totals, np.uint16, 4 * runs).reshape(runs, 4)
        self.starts = np.zeros((runs + 1, 4), np.int32)
        """The first vertex, triangle and cell of each run, and last the totals."""
        np.add.accumulate(self._counts, 0, np.int32, self.starts[1:])

    def emit(
        self,
        vertices: Buffer,
        indices: Buffer,
        first_vertex: int = 0,
        first_triangle: int = 0,
        first_index: int = 0,
        as_seeds: bool = False,
    ) -> None:
        """Writes the blocks one after another. Each one's indices count its own vertices from `first_index`."""
        gpu = self._gpu
        runs = np.arange(len(self._counts), dtype=np.int32)
        vertex_runs, cell_runs = runs.repeat(self._counts[:, 0]), runs.repeat(self._counts[:, 2])
        plan = gpu.upload("plan", np.concatenate([self.starts.ravel(), vertex_runs, cell_runs]))
        places = (
            self.starts.size,
            self.starts.size + len(vertex_runs),
            first_vertex,
            first_triangle,
            first_index,
        )
        for samples, first_run, end_run in self._groups:
            first, end = self.starts[first_run, ::2].tolist(), self.starts[end_run, ::2].tolist()
            gpu.run(
                _kernel("emit", TILED=self._tiled, SEEDS=as_seeds),
                max(end[0] - first[0], end[1] - first[1]),
                runs=_RUNS.pack(*self._grid, *self._strides, *first, *end, *places),
                samples=samples,
                plan=plan,
                vertices=vertices,
                indices=indices,
                **self._shared,
            )
        gpu.submit()
