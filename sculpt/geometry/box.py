"""Boxes of lattice samples."""

from collections.abc import Iterator
from typing import NamedTuple


class Box(NamedTuple):
    """Samples from (x0, y0, z0) up to but not including (x1, y1, z1). A box of heights has y from 0 to 1."""

    x0: int
    y0: int
    z0: int
    x1: int
    y1: int
    z1: int

    @property
    def size(self) -> tuple[int, int, int]:
        return self.x1 - self.x0, self.y1 - self.y0, self.z1 - self.z0

    @property
    def samples(self) -> int:
        x0, y0, z0, x1, y1, z1 = self
        return (x1 - x0) * (y1 - y0) * (z1 - z0) if x0 < x1 and y0 < y1 and z0 < z1 else 0

    def clip(self, other: Box) -> Box:
        """The common part, which has no samples where the two do not meet."""
        x0, y0, z0, x1, y1, z1 = self
        a0, b0, c0, a1, b1, c1 = other
        return Box(max(x0, a0), max(y0, b0), max(z0, c0), min(x1, a1), min(y1, b1), min(z1, c1))

    def union(self, other: Box | None) -> Box:
        if other is None:
            return self
        x0, y0, z0, x1, y1, z1 = self
        a0, b0, c0, a1, b1, c1 = other
        return Box(min(x0, a0), min(y0, b0), min(z0, c0), max(x1, a1), max(y1, b1), max(z1, c1))

    def grow(self, sideways: int, vertically: int = 0) -> Box:
        x0, y0, z0, x1, y1, z1 = self
        return Box(x0 - sideways, y0 - vertically, z0 - sideways, x1 + sideways, y1 + vertically, z1 + sideways)

    def levels(self, y0: int, y1: int) -> Box:
        return Box(self.x0, y0, self.z0, self.x1, y1, self.z1)

    def pieces(self, most: int) -> Iterator[Box]:
        """Cuts the box into parts of at most `most` samples, keeping rows whole for as long as it can."""
        if self.samples <= most:
            yield self
            return
        _, ny, nz = self.size
        axis = 1 if ny > 1 and ny >= nz else 2 if nz > 1 else 0
        middle = (self[axis] + self[axis + 3]) // 2
        low, high = list(self), list(self)
        low[axis + 3] = high[axis] = middle
        yield from Box(*low).pieces(most)
        yield from Box(*high).pieces(most)

    def within(self, whole: Box) -> tuple[slice, slice]:
        """Its place in a [row, col] array of the lines of a box that holds it."""
        return slice(self.z0 - whole.z0, self.z1 - whole.z0), slice(self.x0 - whole.x0, self.x1 - whole.x0)
