"""A grid of points laid over the terrain, which is read a band at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sculpt.export.job import Job
from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.geometry.box import Box

_BAND_SAMPLES = 9 << 15


@dataclass(frozen=True)
class Sheet:
    """Between the world's samples its values are bilinear. Past the east and south edges they repeat the edge."""

    field: Field
    xs: np.ndarray
    """Where its columns lie, in cells, ascending from zero or more."""
    zs: np.ndarray

    @classmethod
    def of(cls, field: Field) -> Sheet:
        """The world's own samples."""
        return cls(field, np.arange(field.lattice.cols), np.arange(field.lattice.rows))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.zs), len(self.xs)

    def bands(self, job: Job, backward: bool = False, unit: int = CELLS) -> Iterator[Sheet]:
        """From north to south, or the other way. Each band's own rows still run southward.

        Each covers a multiple of `unit` cells. Whole tiles are the quickest to read.
        """
        down = max(1, (self.zs[-1] - self.zs[0]) / (len(self.zs) - 1))
        across = max(len(self.xs), self.xs[-1] - self.xs[0])
        rows = math.ceil(max(1, _BAND_SAMPLES // across // unit) * unit / down)
        edges = [*range(0, len(self.zs) - 1, rows), len(self.zs)]  # The last row comes with the last tiles.
        for _, (start, stop) in job.each(list(pairwise(edges))[:: -1 if backward else 1]):
            yield replace(self, zs=self.zs[start:stop])

    def core(self) -> Sheet:
        """Without the rows and columns that only repeat the world's edge."""
        lattice = self.field.lattice
        xs, zs = (
            np.minimum(at[: np.searchsorted(at, count - 1) + 1], count - 1)
            for at, count in ((self.xs, lattice.cols), (self.zs, lattice.rows))
        )
        return replace(self, xs=xs, zs=zs)

    def padded(self, values: np.ndarray) -> np.ndarray:
        """From the values of its `core`."""
        missing = [(0, want - have) for want, have in zip(self.shape, values.shape, strict=False)]
        return (
            values if values.shape[:2] == self.shape else np.pad(values, missing + [(0, 0)] * (values.ndim - 2), "edge")
        )

    def heights(self) -> np.ndarray:
        """The topmost surface, as float32 metres."""
        core = self.core()
        box = core._box()
        return self.padded(core._pick(queries.heights(self.field, box), box))

    def heights_at(self, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The same values, at some of its points."""
        found = np.empty(len(cols), np.float32)
        for _, who in queries.groups(rows // CELLS * len(self.xs) + cols // CELLS, np.arange(len(cols))):
            x, z = cols[who], rows[who]
            near = replace(self, xs=self.xs[x.min() : x.max() + 1], zs=self.zs[z.min() : z.max() + 1])
            found[who] = near.heights()[z - z.min(), x - x.min()]
        return found

    def normals(self) -> np.ndarray:
        """Of the topmost surface, as float32 [row, col, (x, y, z)]."""
        core, lattice = self.core(), self.field.lattice
        box = core._box().grow(1).clip(lattice.ground)
        slopes = np.gradient(queries.heights(self.field, box), lattice.cell_size)
        south, east = (core._pick(slope, box) for slope in slopes)
        up = 1 / np.sqrt(1 + east * east + south * south)
        return self.padded(np.stack([-east * up, up, -south * up], axis=-1))

    def _box(self) -> Box:
        (x0, x1), (z0, z1) = ((int(at[0]), int(np.ceil(at[-1])) + 1) for at in (self.xs, self.zs))
        return Box(x0, 0, z0, x1, 1, z1)

    def _pick(self, values: np.ndarray, box: Box) -> np.ndarray:
        return _along(_along(values, self.zs - box.z0).T, self.xs - box.x0).T


def _along(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Rows of `values`, at places between them too."""
    first, below = int(at[0]), at.astype(int)
    if np.array_equal(at, np.arange(first, first + len(at))):
        return values[first : first + len(at)]
    low, high = values[below], values[np.minimum(below + 1, len(values) - 1)]
    return low + (high - low) * (at - below).astype(np.float32)[:, None]
