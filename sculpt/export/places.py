"""Sparse sets of a grid's samples or cells, whose memory follows the caves and not the world."""

import numpy as np

from sculpt.field.queries import groups
from sculpt.geometry.triangles import ranges

_ROW = 1 << 32


class Places:
    """Whole (x, z) pairs, none negative. A cell is named by its north-west corner."""

    def __init__(self, x: np.ndarray, z: np.ndarray) -> None:
        self._keys = np.unique((z.astype(np.int64) * _ROW + x)[(x >= 0) & (z >= 0)])
        self.z, self.x = np.divmod(self._keys, _ROW)

    @classmethod
    def of_box(cls, x0: int, z0: int, x1: int, z1: int) -> Places:
        """Up to but not including (x1, z1)."""
        return cls(*np.mgrid[x0:x1, z0:z1].reshape(2, -1))

    def __or__(self, other: Places) -> Places:
        return Places(np.concatenate([self.x, other.x]), np.concatenate([self.z, other.z]))

    def __sub__(self, other: Places) -> Places:
        kept = ~other.has(self.x, self.z)
        return Places(self.x[kept], self.z[kept])

    def __len__(self) -> int:
        return len(self._keys)

    def has(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        keys = z.astype(np.int64) * _ROW + x.astype(np.int64)
        return np.searchsorted(self._keys, keys, "right") > np.searchsorted(self._keys, keys)

    def spread(self, before: int, after: int) -> Places:
        """With all that are up to `before` to the north and west of one, or `after` to the south and east."""
        steps = np.arange(-before, after + 1)
        wide = Places(np.add.outer(self.x, steps).ravel(), self.z.repeat(len(steps)))
        return Places(wide.x.repeat(len(steps)), np.add.outer(wide.z, steps).ravel())

    def within(self, cols: int, rows: int) -> Places:
        kept = (self.x < cols) & (self.z < rows)
        return Places(self.x[kept], self.z[kept])

    def scaled(self, x_scale: float, z_scale: float, reach: float = -1e-9) -> Places:
        """The cells that overlap these, on a grid that has that many cells to each of this one's.

        Those within `reach` count too. By default, sides that differ only by rounding do not overlap.
        """
        x, counts = _overlaps(self.x, x_scale, reach)
        wide = Places(x, self.z.repeat(counts))
        z, counts = _overlaps(wide.z, z_scale, reach)
        return Places(wide.x.repeat(counts), z)

    def blocks(self, side: int) -> list[Places]:
        """Those in each square of that many places a side, where there are any."""
        found = groups(self.z // side * _ROW + self.x // side, np.arange(len(self)))
        return [Places(self.x[who], self.z[who]) for _, who in found]

    def window(self, x0: int, z0: int, shape: tuple[int, int]) -> np.ndarray:
        """A bool array [row, col] that starts at (x0, z0)."""
        rows = slice(*np.searchsorted(self.z, (z0, z0 + shape[0])))
        x, z = self.x[rows] - x0, self.z[rows] - z0
        inside = (x >= 0) & (x < shape[1])
        mask = np.zeros(shape, bool)
        mask[z[inside], x[inside]] = True
        return mask


def _overlaps(cells: np.ndarray, scale: float, reach: float) -> tuple[np.ndarray, np.ndarray]:
    first, stop = np.floor(cells * scale - reach).astype(int), np.ceil((cells + 1) * scale + reach).astype(int)
    return ranges(first, stop - first), stop - first
