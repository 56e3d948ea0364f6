"""Cuts triangles along the lines of a grid, and leaves no cracks.

Loose triangles are arrays [triangle, corner, 6] of positions and normals. Where a side is cut depends on that side
alone, to the bit, so the pieces of neighbours can be welded.
"""

import numpy as np

from sculpt.geometry.parts import unit, welded
from sculpt.geometry.triangles import Triangles

_NEAR = np.array([1e-3, 0, 1e-3, 0, 0, 0])
"""A position this near a line is put on it, since cutting there would leave a sliver."""


def cut_at_grid(surface: Triangles, chosen: np.ndarray) -> Triangles:
    """Cuts the chosen triangles wherever x or z is whole. Their neighbours are only fanned to the new vertices."""
    corners = np.hstack([surface.vertices, surface.normals])[surface.triangles]
    ends = np.sort([surface.triangles, np.roll(surface.triangles, -1, axis=1)], axis=0).astype(np.int64)
    sides = ends[0] << 32 | ends[1]
    is_shared = np.isin(sides, sides[chosen]) & ~chosen[:, None]
    is_beside = is_shared.any(axis=1)

    # Each neighbour becomes three triangles round its middle, which have one of its sides each.
    beside = corners[is_beside]
    thirds = np.stack(np.broadcast_arrays(beside, np.roll(beside, -1, axis=1), beside.mean(axis=1, keepdims=True)), 2)
    pieces, fans = corners[chosen], thirds[is_shared[is_beside]]
    for axis in (0, 2):
        pieces, fans = _cut(_snapped(pieces), axis), _fan(_snapped(fans), axis)
    loose = np.concatenate([corners[~chosen & ~is_beside], thirds[~is_shared[is_beside]], pieces, fans])
    vertices, normals = np.hsplit(_snapped(loose).reshape(-1, 6), 2)
    return welded(Triangles(vertices, unit(normals).astype(np.float32), np.arange(len(vertices)).reshape(-1, 3)))


def _cut(todo: np.ndarray, axis: int) -> np.ndarray:
    done = [todo[:0]]
    while len(todo):
        line = np.floor(todo[..., axis].min(axis=1, keepdims=True)) + 1
        is_past = todo[..., axis] > line
        is_cut = is_past.any(axis=1)
        done.append(todo[~is_cut])
        todo, line, is_past = todo[is_cut], line[is_cut], is_past[is_cut]
        # Each triangle is turned so that its first corner is alone on its side of the line.
        alone = (is_past == (is_past.sum(axis=1, keepdims=True) == 1)).argmax(axis=1)
        a, b, c = (todo[np.arange(len(todo)), (alone + turn) % 3] for turn in range(3))
        ab, ac = _crossing(a, b, axis, line), _crossing(a, c, axis, line)
        todo = _loose((a, ab, ac), (ab, b, c), (ab, c, ac))
    return np.concatenate(done)


def _fan(todo: np.ndarray, axis: int) -> np.ndarray:
    """Cuts only the side from the first corner to the second."""
    done = [todo[:0]]
    while len(todo):
        line = np.floor(todo[:, :2, axis].min(axis=1, keepdims=True)) + 1
        is_cut = (todo[:, :2, axis] > line).any(axis=1)
        done.append(todo[~is_cut])
        a, b, c = todo[is_cut].swapaxes(0, 1)
        ab = _crossing(a, b, axis, line[is_cut])
        todo = _loose((a, ab, c), (ab, b, c))
    return np.concatenate(done)


def _crossing(a: np.ndarray, b: np.ndarray, axis: int, line: np.ndarray) -> np.ndarray:
    is_reversed = a[:, [axis]] > b[:, [axis]]
    low, high = np.where(is_reversed, b, a), np.where(is_reversed, a, b)
    points = low + (high - low) * ((line - low[:, [axis]]) / (high[:, [axis]] - low[:, [axis]]))
    points[:, [axis]] = line
    return points


def _loose(*corners: tuple[np.ndarray, ...]) -> np.ndarray:
    """Without those that repeat a corner."""
    triangles = np.concatenate([np.stack(three, axis=1) for three in corners])
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).any(axis=2).all(axis=1)]


def _snapped(loose: np.ndarray) -> np.ndarray:
    whole = np.rint(loose)
    return np.where(np.abs(loose - whole) < _NEAR, whole, loose)
