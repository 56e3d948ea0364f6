"""The lowest and highest sample in parts of tiles or chunks."""

from collections.abc import Sequence

import numpy as np

from sculpt.field.lattice import BAND, Part
from sculpt.field.workspace import FRAME, TRANSFER, Locate, Transfer
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel

_EXTREMES = Kernel("field/extremes.wgsl", *TRANSFER)
_UNTIL_UNEQUAL = Kernel("field/extremes.wgsl", *TRANSFER, UNTIL_UNEQUAL=True)


def extremes(gpu: Gpu, parts: Sequence[Part], locate: Locate, kernel: Kernel = _EXTREMES) -> np.ndarray:
    """(lowest, highest) for each part."""
    if not parts:
        return np.empty((0, 2), np.float32)
    found = gpu.memory.scratch("extremes", 8 * len(parts))
    gpu.clear(found, 8 * len(parts))
    Transfer(parts, locate).run(gpu, kernel, found=found, frame=bytes(FRAME.size))
    ordered = gpu.read(found, np.uint32, 2 * len(parts)).reshape(-1, 2) ^ np.array([0xFFFFFFFF, 0], np.uint32)
    return np.where(ordered >> 31, ordered & 0x7FFFFFFF, ~ordered).view(np.float32)


def uniform_sides(gpu: Gpu, parts: Sequence[Part], locate: Locate) -> list[int]:
    """For each part: 1 where it is all open air, -1 where it is all deep solid, and otherwise 0."""
    low, high = extremes(gpu, parts, locate, _UNTIL_UNEQUAL).T
    return ((low == BAND).astype(int) - (high == -BAND)).tolist()
