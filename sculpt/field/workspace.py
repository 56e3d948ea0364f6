"""Dense boxes of samples, gathered from tiles or chunks and scattered back to them.

An edit that reads neighbours is computed in a workspace, so it cannot depend on chunking. Either way, every
stored instance of a sample is a copy of one value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np

from sculpt.field.lattice import CELLS, LATTICE, UNIT, Key, Lattice, Part, in_quads
from sculpt.geometry.box import Box
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, f32, i32, u32, vec2i, vec3i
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
_PART = Struct("Part", origin=vec3i, address=i32, low=vec3i, first_thread=i32, size=vec3i, number=i32, owners=u32)
_TRANSFER = Struct("Transfer", parts=i32, threads=i32, shift=u32)
_FEWEST_THREADS = 2048
"""A transfer of more rows than this gives each invocation several."""
TRANSFER = (LATTICE, FRAME, _PART, _TRANSFER)

_GATHER = Kernel("field/gather.wgsl", *TRANSFER)
_SCATTER = {
    (volume, overlap): Kernel("field/scatter.wgsl", *TRANSFER, IS_VOLUME=volume, OVERLAP_ONLY=overlap)
    for volume in (False, True)
    for overlap in (False, True)
}
_CORNERS = list(product((0, 1), repeat=3))
_OWNERS = {
    (x, y, z): [
        (1 << dx + 2 * dy + 4 * dz, dx, dy, dz) for dx, dy, dz in _CORNERS[1:] if dx <= x and dy <= y and dz <= z
    ]
    for x, y, z in _CORNERS
}
"""By the axes on which a part reaches into the overlap: the mask bit and offset of each chunk that owns some."""

Locate = Callable[[Key], Slot]


def frame(lattice: Lattice, box: Box) -> bytes:
    cell = lattice.cell_size
    return FRAME.pack(*box[:3], cell, *box.size, UNIT / cell, lattice.cols - 1, lattice.rows - 1)


class AnyTransfer(Protocol):
    is_volume: bool
    is_single: bool

    def run(self, gpu: Gpu, kernel: Kernel, **bindings: Any) -> None: ...


class Transfer:
    """Parts with their addresses, packed for `lib/parts.wgsl`: one dispatch for each page that they lie on.

    There is an invocation for each row, or if not `by_rows` for each quad of one row. Where the parts are
    one batch of a larger transfer, or are tiles with gaps between them, `among` is all of that.
    """

    def __init__(self, parts: Sequence[Part], locate: Locate, by_rows: bool = True, among: Sequence[Part] = ()) -> None:
        self.is_volume = bool(parts) and parts[0].y0 != 0
        self.is_single = len(parts) == 1
        keys = {part.key for part in among or parts} if self.is_volume or among else None
        self._batches: list[_Batch] = []
        rows = sum([part.ny * part.nz for part in parts])
        shift = self._shift = min((rows // _FEWEST_THREADS).bit_length(), 3)
        open_batches: dict[Buffer, _Batch] = {}
        for number, (key, y0, x, y, z, nx, ny, nz) in enumerate(parts):
            page, start = locate(key)
            batch = open_batches.get(page)
            if batch is None or len(batch.parts) == _PART.capacity:
                batch = open_batches[page] = _Batch(page, [])
                self._batches.append(batch)
            cx, cy, cz = key
            owners = 0xFF
            if keys:  # A tile or chunk that owns some of this one's overlap may be left out.
                for bit, dx, dy, dz in _OWNERS[x + nx > CELLS, y + ny > CELLS, z + nz > CELLS]:
                    if (cx + dx, cy + dy, cz + dz) not in keys:
                        owners ^= bit
            batch.parts.append(
                _PART.pack(
                    cx * CELLS - 1,
                    y0,
                    cz * CELLS - 1,
                    start >> 2,
                    x,
                    y,
                    z,
                    batch.threads,
                    nx,
                    ny,
                    nz,
                    number,
                    owners,
                )
            )
            batch.threads += -(-ny * nz >> shift) if by_rows else nx >> 2

    def run(self, gpu: Gpu, kernel: Kernel, **bindings: Any) -> None:
        for batch in self._batches:
            counts = _TRANSFER.pack(len(batch.parts), batch.threads, self._shift)
            gpu.run(
                kernel,
                batch.threads,
                parts=b"".join(batch.parts),
                transfer=counts,
                store=batch.page,
                **bindings,
            )


@dataclass(slots=True)
class _Batch:
    page: Buffer
    parts: list[bytes]
    threads: int = 0


class Workspace:
    """A box, widened to whole quads, in the scratch buffer called `label`."""

    def __init__(self, gpu: Gpu, lattice: Lattice, box: Box, label: str = "work") -> None:
        self.gpu, self.lattice = gpu, lattice
        self.box = in_quads(box)
        self.frame = frame(lattice, self.box)
        self.buffer = gpu.memory.scratch(label, self.box.samples * 4)

    def twin(self, label: str) -> Workspace:
        return Workspace(self.gpu, self.lattice, self.box, label)

    def gather(self, transfer: AnyTransfer, kernel: Kernel = _GATHER, **bindings: Any) -> Workspace:
        """Reads the parts in. A kernel that includes `lib/gather.wgsl` can change the samples on the way."""
        transfer.run(self.gpu, kernel, frame=self.frame, work=self.buffer, **bindings)
        return self

    def scatter(self, transfer: AnyTransfer) -> None:
        transfer.run(self.gpu, _SCATTER[transfer.is_volume, False], frame=self.frame, work=self.buffer)

    def rewrite(self, transfer: AnyTransfer, kernel: Kernel, **bindings: Any) -> None:
        """Runs a kernel that changes samples where they lie, with this workspace to carry them to their copies."""
        self.gather(transfer, kernel, **bindings).share(transfer)

    def share(self, transfer: AnyTransfer) -> None:
        """Writes to the overlap what its owners have put here."""
        if not transfer.is_single:
            transfer.run(self.gpu, _SCATTER[transfer.is_volume, True], frame=self.frame, work=self.buffer)

    def read(self, box: Box) -> np.ndarray:
        """Some of a workspace of heights, as [row, col]."""
        nx, _, nz = self.box.size
        return self.gpu.read(self.buffer, np.float32, nx * nz).reshape(nz, nx)[box.within(self.box)]

    def run(self, kernel: Kernel, threads: int, **bindings: Any) -> Workspace:
        """Runs a kernel that writes to this workspace."""
        self.gpu.run(kernel, threads, frame=self.frame, work=self.buffer, **bindings)
        return self
