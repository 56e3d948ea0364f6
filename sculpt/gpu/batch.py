"""Runs a kernel over many records that each read from one page of a pool."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, i32
from sculpt.gpu.memory import Buffer

BATCH = Struct("Batch", count=i32)
_MOST = 1 << 19


def map_items(
    gpu: Gpu,
    kernel: Kernel,
    items: np.ndarray,
    page_of: np.ndarray,
    pages: Sequence[Mapping[str, Buffer]],
    dtype: npt.DTypeLike,
    **bindings: Any,
) -> np.ndarray:
    """One result for each item. Item i is run with the bindings `pages[page_of[i]]`: see `lib/batch.wgsl`."""
    results = np.empty(len(items), dtype)
    # numpy moves opaque records several times faster than ones with fields.
    records = items.view(f"V{items.itemsize}")
    for page in np.flatnonzero(np.bincount(page_of)).tolist():
        on_page = np.flatnonzero(page_of == page)
        for start in range(0, len(on_page), _MOST):
            chosen = on_page[start : start + _MOST]
            output = gpu.memory.scratch("results", len(chosen) * results.strides[0])
            inputs = gpu.upload("items", records[chosen])
            count = BATCH.pack(len(chosen))
            gpu.run(kernel, len(chosen), batch=count, items=inputs, results=output, **pages[page], **bindings)
            results[chosen] = gpu.read(output, dtype, len(chosen))
            gpu.guard.checkpoint()
    return results
