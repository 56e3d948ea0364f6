"""Distances in host memory, less the quads that are all open air or all deep solid: four fifths of a large dab's."""

import numpy as np

from sculpt.field.lattice import BAND

_QUAD = np.complex128  # Any 16 bytes, which numpy moves fastest under this name.
_ALL_FOUR = 0x01010101
_PLAIN = np.repeat(np.array([0, BAND, -BAND], np.float32), 4).view(_QUAD)


class Sparse:
    __slots__ = ("_kinds", "_mixed")

    def __init__(self, samples: np.ndarray) -> None:
        """Copies from a flat Float32 array of whole quads."""
        air, solid = [((samples == side).view(np.uint32) == _ALL_FOUR).view(np.uint8) for side in (BAND, -BAND)]
        self._kinds = air + 2 * solid
        self._mixed = samples.view(_QUAD)[self._kinds == 0]

    @property
    def nbytes(self) -> int:
        return self._kinds.nbytes + self._mixed.nbytes

    def samples(self) -> np.ndarray:
        quads = _PLAIN.take(self._kinds)
        quads[self._kinds == 0] = self._mixed
        return quads.view(np.float32)
