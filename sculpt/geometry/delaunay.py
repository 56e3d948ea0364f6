"""A Delaunay triangulation of some of a grid's points, which takes many more at a time.

The arithmetic is in whole numbers, and so exact. Lengths are measured so that the whole grid's own triangles, split
from (row + 1, col) to (row, col + 1), are acute: a side of theirs is always there once both of its ends are.
SciPy's Delaunay has neither property, and takes as long to add a point as to start again.
"""

import numpy as np


class Delaunay:
    """A point is `row * cols + col`. Side `3 * t + i` runs from corner i of triangle t to the next."""

    def __init__(self, rows: int, cols: int) -> None:
        self._cols, self._size = cols, rows * cols
        south_west = self._size - cols
        self.triangles = np.array([(0, south_west, cols - 1), (cols - 1, south_west, self._size - 1)])
        """Counter-clockwise from above, with rows running south."""
        self._twins = np.array([-1, 3, -1, 1, -1, -1])

    def insert(self, points: np.ndarray, homes: np.ndarray) -> np.ndarray:
        """Adds the first of the points in each home, which is a triangle that it lies in or on. None may be a corner.

        Of two on one side, only the first is added. Returns which triangles are new or different.
        """
        first = np.sort(np.unique(homes, return_index=True)[1])
        points, homes = points[first], homes[first]
        sides = 3 * homes[:, None] + np.arange(3)
        pieces = np.stack(np.broadcast_arrays(*self._ends(sides), points[:, None]), axis=-1)
        (ax, bx), (az, bz) = self._offsets(np.moveaxis(pieces[..., :2], 2, 0), points[:, None])
        is_flat, twins = ax * bz == az * bx, self._twins[sides]
        claims = np.where(is_flat.any(axis=1), (np.maximum(sides, twins) * is_flat).sum(axis=1), -1 - homes)
        first = np.unique(claims, return_index=True)[1]
        # A flat piece is flipped away, except on the rim, where nothing lies beyond it.
        changed = [self._replace(homes[first], pieces[first][~(is_flat & (twins < 0))[first]])]
        doubtful = changed[0]
        while len(sides := self._too_long(doubtful)):
            changed.append(self._flip(sides))
            doubtful = np.union1d(changed[-1], sides // 3)
        is_changed = np.zeros(len(self.triangles), bool)
        is_changed[np.concatenate(changed)] = True
        return is_changed

    def _too_long(self, triangles: np.ndarray) -> np.ndarray:
        """Their sides whose far corner lies inside the circle round the triangle."""
        sides = (3 * triangles[:, None] + np.arange(3)).ravel()
        sides = sides[self._twins[sides] >= 0]
        x, z = self._offsets(
            np.stack([*self._ends(sides), self._corner(sides, 2)]), self._corner(self._twins[sides], 2)
        )
        lengths = 2 * x * x + x * z + 2 * z * z
        inside = sum(lengths[i] * (z[i - 2] * x[i - 1] - x[i - 2] * z[i - 1]) for i in range(3))
        return sides[inside > 0]

    def _flip(self, sides: np.ndarray) -> np.ndarray:
        """Those of them that no earlier one shares a triangle with."""
        pairs = np.column_stack([sides, self._twins[sides]]) // 3
        is_first = np.zeros(pairs.size, bool)
        is_first[np.unique(pairs, return_index=True)[1]] = True
        is_free = is_first[::2] & is_first[1::2]
        sides = sides[is_free]
        (a, b), c, d = self._ends(sides), self._corner(sides, 2), self._corner(self._twins[sides], 2)
        return self._replace(pairs[is_free].ravel(), np.column_stack([c, a, d, d, b, c]).reshape(-1, 3))

    def _replace(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """With as many or more, which cover the same ground. Returns their numbers."""
        beyond = self._twins.reshape(-1, 3)[old].ravel()
        beyond = beyond[(beyond >= 0) & ~np.isin(beyond // 3, old, kind="table")]
        numbers = np.concatenate([old, len(self.triangles) + np.arange(len(new) - len(old))])
        if len(new) > len(old):
            self.triangles = np.concatenate([self.triangles, new[len(old) :]])
            self._twins = np.pad(self._twins, (0, self.triangles.size - len(self._twins)))
        self.triangles[numbers] = new
        sides = np.concatenate([(3 * numbers[:, None] + np.arange(3)).ravel(), beyond])
        a, b = self._ends(sides)
        order = np.argsort(keys := np.minimum(a, b) * self._size + np.maximum(a, b))
        sides, matched = sides[order], np.flatnonzero(np.diff(keys[order]) == 0)
        self._twins[sides] = -1
        self._twins[sides[matched]], self._twins[sides[matched + 1]] = sides[matched + 1], sides[matched]
        return numbers

    def _ends(self, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.triangles.take(sides), self._corner(sides, 1)

    def _corner(self, sides: np.ndarray, onward: int) -> np.ndarray:
        return self.triangles.take(sides // 3 * 3 + (sides + onward) % 3)

    def _offsets(self, points: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In columns and in rows."""
        rows = points // self._cols - origins // self._cols
        return points - origins - rows * self._cols, rows
