"""The signed distances of a closed mesh, on a grid round it. The work grows with its surface and its triangles' count.

Each triangle draws exact distances into the samples near it, and marks where upright lines cross it. Those marks give
the signs, and the distances are then spread outward.
"""

import math
from typing import Any

import numpy as np

from sculpt.brushes.closed_mesh import ClosedMesh
from sculpt.geometry.parts import crossed
from sculpt.gpu.batch import BATCH
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, i32, vec3f, vec3i

GRID = Struct("Grid", origin=vec3f, spacing=f32, size=vec3i, far=f32, winding_bits=i32)
"""`origin` and `spacing` are in cells from the mesh's middle. Its distances, up to `far`, are in its own steps."""

_ITEM = Struct("Item", a=vec3i, b=vec3i, c=vec3i, low=vec3i, high=vec3i)
_FINE = 1024
"""Corners are in whole numbers, this many to a step of the grid."""
_EXACT = 2.0
"""Normals read samples this far from the surface."""
_SIDE = 8
_MOST_SAMPLES, _MOST_SIDE = 1 << 24, 2048
_TRIANGLES_AT_ONCE = _ITEMS_AT_ONCE = 1 << 17
_SAMPLED = 256
"""Triangles that stand for the rest in an estimate of work."""
_DECLARED = (GRID, BATCH, _ITEM, Constants(FINE=_FINE, EXACT=_EXACT, SIDE=_SIDE))
_NEAR, _SIDES, _SPREAD = (Kernel(f"brushes/mesh_{name}.wgsl", *_DECLARED) for name in ("near", "sides", "spread"))


def _measured(extent: np.ndarray, margin: float) -> tuple[float, np.ndarray, int]:
    """A grid's spacing, its steps from the middle along each axis, and the pairs of passes that fill its margin."""
    extent = extent + margin
    spacing = max(1.0, (8 * extent.prod() / _MOST_SAMPLES) ** (1 / 3), 2 * extent.max() / _MOST_SIDE)
    # A pass goes along one axis, and a diagonal needs three.
    return spacing, np.ceil(extent / spacing).astype(int) + 3, math.ceil((margin / spacing - 1) * math.sqrt(3) / 2)


def grid_work(mesh: ClosedMesh, half: np.ndarray, extent: np.ndarray, margin: float) -> float:
    """See `effort.py`. `half` is along the mesh's own axes and `extent` along the world's, both in cells."""
    spacing, steps, rounds = _measured(extent, margin)
    some = mesh.vertices[mesh.triangles[:: len(mesh.triangles) // _SAMPLED + 1]] * (half / spacing)
    area = np.linalg.norm(crossed(some), axis=1).mean() / 2
    perimeter = 3 * np.linalg.norm(some - np.roll(some, 1, axis=1), axis=2).mean()
    return float(len(mesh.triangles) * (120 + 50 * perimeter + 60 * area) + 3.5 * (rounds + 1) * (2 * steps + 1).prod())


def mesh_grid(gpu: Gpu, mesh: ClosedMesh, axes: np.ndarray, margin: float, centre: np.ndarray) -> dict[str, Any]:
    """Bindings for `sweep_mesh.wgsl`. `axes` takes the vertices to cells, and distances are good up to `margin`.

    With the mesh's middle at `centre` the grid's samples are the world's own, unless it is too large for that.
    """
    vertices = mesh.vertices @ axes.T
    spacing, steps, rounds = _measured(np.abs(vertices).max(axis=0), margin)
    origin, size = -steps * spacing - centre % 1, (2 * steps + 1).tolist()
    samples, far = math.prod(size), margin / spacing + _EXACT
    grid = GRID.pack(*origin, spacing, *size, far, -1 if mesh.is_oriented else 1)

    drawn = {"nearness": gpu.memory.scratch("work", 4 * samples), "crossings": gpu.memory.scratch("other", 4 * samples)}
    distances = gpu.memory.buffer("mesh distances", 4 * samples)
    for buffer in drawn.values():
        gpu.clear(buffer, 4 * samples)
    fixed = np.rint((vertices - origin) * (_FINE / spacing)).astype(np.int32)
    for first in range(0, len(mesh.triangles), _TRIANGLES_AT_ONCE):
        items = _items(fixed[mesh.triangles[first : first + _TRIANGLES_AT_ONCE]])
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            some = items[start : start + _ITEMS_AT_ONCE]
            gpu.run(_NEAR, len(some), grid=grid, batch=BATCH.pack(len(some)), items=gpu.upload("items", some), **drawn)
            gpu.wait()
            gpu.guard.checkpoint()
    gpu.run(_SIDES, size[0] * size[2], grid=grid, distances=distances, **drawn)
    for _ in range(rounds):
        gpu.run(_SPREAD, samples, grid=grid, source=distances, distances=drawn["nearness"])
        gpu.run(_SPREAD, samples, grid=grid, source=drawn["nearness"], distances=distances)
        gpu.guard.checkpoint()
    return {"grid": grid, "distances": distances}


def _items(corners: np.ndarray) -> np.ndarray:
    """Small boxes that hold, once, every sample near each triangle. A large one is halved until they fit it."""
    a, b, c = corners.transpose(1, 0, 2)
    low = np.minimum(np.minimum(a, b), c) // _FINE + 1 - int(_EXACT)
    high = -(-np.maximum(np.maximum(a, b), c) // _FINE) + int(_EXACT)
    which, done = np.arange(len(corners)), []
    while len(which):
        is_small = (high - low <= _SIDE).all(axis=1)
        done.append((which[is_small], low[is_small], high[is_small]))
        which, low, high = which[~is_small], low[~is_small], high[~is_small]
        cut = np.where(np.arange(3) == (high - low).argmax(axis=1)[:, None], (high - low) // 2, 0)
        which, low, high = (
            np.concatenate(halves)
            for halves in ((which, which), (low, low + cut), (np.where(cut, low + cut, high), high))
        )
        is_near = _may_be_near(corners[which] / _FINE - (low + high - 1)[:, None] / 2, (high - low - 1) / 2)
        which, low, high = which[is_near], low[is_near], high[is_near]
    which, low, high = map(np.concatenate, zip(*done, strict=True))
    items = np.zeros(len(which), _ITEM.dtype)
    items["a"], items["b"], items["c"], items["low"], items["high"] = a[which], b[which], c[which], low, high
    return items


def _may_be_near(corners: np.ndarray, half: np.ndarray) -> np.ndarray:
    """For triangles and boxes about the origin: False where a plane along the face or an edge keeps them apart."""
    edges = np.roll(corners, -1, axis=1) - corners
    normal = np.cross(edges[:, :1], edges[:, 1:2])
    ways = np.concatenate([normal, np.cross(normal, edges)], axis=1)
    spans = ways @ corners.transpose(0, 2, 1)
    room = (np.abs(ways) * half[:, None]).sum(axis=2) + _EXACT * np.linalg.norm(ways, axis=2)
    return ((spans.min(axis=2) <= room) & (spans.max(axis=2) >= -room)).all(axis=1)
