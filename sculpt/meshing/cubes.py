"""Marching cubes over blocks of samples: count, read the counts back, then emit into space of the right size.

Counting first means that no output can overflow, and that the order of the output never depends on timing.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from sculpt.field.dirty import BLOCK
from sculpt.field.lattice import LATTICE
from sculpt.geometry.cases import cube_cases
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, i32, u32, vec3i
from sculpt.gpu.memory import Buffer

RUN = BLOCK
SPAN = RUN + 1

VOLUME = Struct("Volume", strides=vec3i, level=f32, first=vec3i, cell_size=f32, last=vec3i)
"""How samples lie in memory, with x adjacent, and the lattice range beyond which normals must not read."""
BLOCK_JOB = Struct("Block", origin=vec3i, address=i32, size=vec3i)
_RUNS = Struct(
    "Runs",
    grid=vec3i,
    first=i32,
    count=i32,
    counter=i32,  # Where in `totals` these runs' entries are counted.
    first_vertex=u32,
    first_triangle=u32,
    first_index=u32,
)


@cache
def _kernel(name: str, tiled: bool) -> Kernel:
    return Kernel(f"meshing/{name}.wgsl", LATTICE, Constants(RUN=RUN), VOLUME, BLOCK_JOB, _RUNS, TILED=tiled)


@cache
def _cases(mirrored: bool) -> bytes:
    table = np.zeros((256, 4), np.uint32)
    for case, triangles in enumerate(cube_cases()):
        table[case, 3] = len(triangles)
        for i, triangle in enumerate(triangles):
            a, b, c = triangle[::-1] if mirrored else triangle
            table[case, i // 2] |= (a | b << 4 | c << 8) << 12 * (i % 2)
    return table.tobytes()


class Cubes:
    """The counted surface of some blocks, valid until the next one is made.

    `blocks` holds packed BLOCK_JOBs under the buffer with their samples. Without `size`, none is over SPAN
    samples a side. With it there is one block of that size, from a caller's array, and it is wound for
    output with x and z swapped.
    """

    def __init__(
        self,
        gpu: Gpu,
        volume: bytes,
        blocks: Mapping[Buffer, Sequence[bytes]],
        size: tuple[int, ...] | None = None,
    ) -> None:
        self._gpu, self._tiled = gpu, size is not None
        self._grid = (-(-(size[0] - 1) // RUN), -(-(size[1] - 1) // RUN), size[2]) if size else (1, 1, SPAN)
        self.runs_in_plane = self._grid[0] * self._grid[1]
        self.runs_in_block = self.runs_in_plane * self._grid[2]
        runs = self.runs_in_block * sum(map(len, blocks.values()))
        scratch = gpu.memory.scratch
        signs, totals = scratch("signs", 4 * SPAN * runs), scratch("totals", 4 * (runs + len(blocks)))
        self._shared = {
            "volume": volume,
            "blocks": b"".join([job for jobs in blocks.values() for job in jobs]),
            "cases": _cases(self._tiled),
            "entries": scratch("entries", 8 * SPAN**2 * runs),
            "owners": scratch("owners", 4 * SPAN**2 * runs),
        }
        self._firsts: dict[Buffer, int] = {}
        first = 0
        for counter, (samples, jobs) in enumerate(blocks.items(), start=runs):
            count = self.runs_in_block * len(jobs)
            these = _RUNS.pack(*self._grid, first, count, counter, 0, 0, 0)
            for name in ("signs", "count"):
                kernel = _kernel(name, self._tiled)
                gpu.run(
                    kernel, count, runs=these, samples=samples, signs=signs, totals=totals, **self._shared
                )
            self._firsts[samples] = first
            first += count

        words = gpu.read(totals, np.uint32, runs + len(blocks))
        self._entries = words[runs:].tolist()
        self.is_finite = not self._tiled or int(words[:runs].max()) < 1 << 31
        self.starts = np.zeros((runs + 1, 2), np.uint32)
        """The first vertex and triangle of each run, and last the totals."""
        np.cumsum(words[:runs].view(np.uint16).reshape(runs, 2), axis=0, dtype=np.uint32, out=self.starts[1:])

    def emit(
        self,
        vertices: Buffer,
        indices: Buffer,
        first_vertex: int = 0,
        first_triangle: int = 0,
        first_index: int = 0,
    ) -> None:
        """Writes the blocks one after another. Each one's indices count its own vertices from `first_index`."""
        gpu = self._gpu
        out = {"starts": gpu.upload("starts", self.starts), "vertices": vertices, "indices": indices}
        for (samples, first), count in zip(self._firsts.items(), self._entries, strict=True):
            these = _RUNS.pack(*self._grid, first, count, 0, first_vertex, first_triangle, first_index)
            gpu.run(_kernel("emit", self._tiled), count, runs=these, samples=samples, **out, **self._shared)
