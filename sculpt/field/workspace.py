"""Dense boxes of samples, gathered from tiles or chunks and scattered back to them.

Every edit is computed in a workspace, so it cannot depend on chunking, and every stored instance of a sample
is a copy of the one value there.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sculpt.field.lattice import LATTICE, UNIT, Key, Lattice, Part, in_quads
from sculpt.geometry.box import Box
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, f32, i32, vec2i, vec3i
from sculpt.gpu.memory import Buffer
from sculpt.gpu.pool import Slot

PIECE_SAMPLES = 1 << 22
"""Work that can be cut up is done this many samples at a time."""

FRAME = Struct(
    "Frame",
    origin=vec3i,
    cell_size=f32,
    size=vec3i,
    units_per_metre=f32,
    last=vec2i,  # The world's last sample in x and z.
)
PART = Struct("Part", first=vec3i, address=i32, size=vec3i, number=i32)
TRANSFER = (LATTICE, FRAME, PART)

_GATHER = Kernel("field/gather.wgsl", *TRANSFER)
_SCATTER = Kernel("field/scatter.wgsl", *TRANSFER)
_SAMPLES_A_THREAD = 64

Locate = Callable[[Key], Slot]


def frame(lattice: Lattice, box: Box) -> bytes:
    cell = lattice.cell_size
    return FRAME.pack(*box[:3], cell, *box.size, UNIT / cell, lattice.cols - 1, lattice.rows - 1)


class Transfer:
    """Parts with their addresses, packed for shaders: one dispatch for each page that they lie on."""

    def __init__(self, parts: Iterable[Part], locate: Locate) -> None:
        self._pages: dict[Buffer, list[bytes]] = {}
        largest = 0
        for number, (key, x, y, z, nx, ny, nz, offset) in enumerate(parts):
            page, start = locate(key)
            self._pages.setdefault(page, []).append(
                PART.pack(x, y, z, start // 4 + offset, nx, ny, nz, number)
            )
            if nx * ny * nz > largest:
                largest = nx * ny * nz
        self._threads = -(-largest // _SAMPLES_A_THREAD)

    def run(self, gpu: Gpu, kernel: Kernel, **bindings: Any) -> None:
        for page, packed in self._pages.items():
            for start in range(0, len(packed), PART.capacity):
                parts = packed[start : start + PART.capacity]
                gpu.run(kernel, self._threads, len(parts), parts=b"".join(parts), store=page, **bindings)


class Workspace:
    """A box, widened to whole quads, in the scratch buffer called `label`."""

    def __init__(self, gpu: Gpu, lattice: Lattice, box: Box, label: str = "work") -> None:
        self.gpu, self.lattice = gpu, lattice
        self.box = in_quads(box)
        self.frame = frame(lattice, self.box)
        self.buffer = gpu.memory.scratch(label, self.box.samples * 4)

    def twin(self, label: str) -> "Workspace":
        return Workspace(self.gpu, self.lattice, self.box, label)

    def gather(self, transfer: Transfer, kernel: Kernel = _GATHER, **bindings: Any) -> "Workspace":
        """Reads the parts in. A kernel that includes `lib/gather.wgsl` can change the samples on the way."""
        transfer.run(self.gpu, kernel, frame=self.frame, work=self.buffer, **bindings)
        return self

    def scatter(self, transfer: Transfer) -> None:
        transfer.run(self.gpu, _SCATTER, frame=self.frame, work=self.buffer)

    def run(self, kernel: Kernel, threads: int, **bindings: Any) -> "Workspace":
        """Runs a kernel that writes to this workspace."""
        self.gpu.run(kernel, threads, frame=self.frame, work=self.buffer, **bindings)
        return self

    def read_heights(self, into: np.ndarray, box: Box) -> None:
        """Copies `box` to its place in a whole-world array."""
        nx, _, nz = self.box.size
        rows = self.gpu.read(self.buffer, np.float32, nx * nz).reshape(nz, nx)
        x, z = self.box.x0, self.box.z0
        into[box.z0 : box.z1, box.x0 : box.x1] = rows[box.z0 - z : box.z1 - z, box.x0 - x : box.x1 - x]
