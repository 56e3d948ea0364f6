"""Fewer triangles within an error bound.

Plain ground is thinned first, which is quick and needs no check. manifold3d takes the rest, but it limits only the
error of each collapse, and drops whatever is thinner than its tolerance. So each shell is collapsed alone, and the
distance between old and new is checked both ways. Where that fails, the next attempt pins the triangles there.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from sculpt.export.bands import walls_part
from sculpt.export.job import Job
from sculpt.export.solids import GROUND, Solid
from sculpt.export.strays import beside, strays
from sculpt.export.thinning import PlainGround
from sculpt.field.queries import groups
from sculpt.geometry.parts import Part, components, crossed, numbered, subset, vertex_normals
from sculpt.geometry.triangles import Triangles
from sculpt.geometry.walls import Fence, walls_of

BYTES_A_TRIANGLE = 900
"""Of memory, at the peak."""
_TOLERANCES = (0.7, 0.7, 0.7, 0.7, 0.35, 0.05)
"""Of each attempt, as a multiple of the bound. Higher ones leave so much to hold that they save no triangles."""
_REACH = 0.85
"""The part of the bound that checked points may use, which leaves the rest for the places between them."""
_ROUNDING = 0.99
"""Thinning works in whole cells, and vertices stand at the nearest Float32."""
_CLIFF = 2
"""Rise over run. Thinning measures straight up, which on steeper ground is over twice the distance."""
_FEW_CLIFFS = 0.05
"""A share of the triangles that is not worth collapsing."""


def simplified(mesh: Triangles, fence: Fence, base: float, spacing: float, max_error: float, job: Job) -> list[Part]:
    """From a whole surface whose widest cell is `spacing`: the new surface, and its walls."""
    plain = PlainGround(mesh.vertices, mesh.triangles, spacing)
    if not len(plain.rest):
        thin = plain.thinned(_ROUNDING * max_error, job.part(0, 0.1).progress)
        if _is_cliff(mesh.vertices, thin).mean() < _FEW_CLIFFS:
            return _split(_closed(mesh._replace(triangles=thin), fence, base))

    thin = plain.thinned(_ROUNDING * _REACH * max_error, job.part(0.1, 0.2).progress)
    true = _closed(mesh, fence, base)
    near = _closed(mesh._replace(triangles=np.concatenate([thin, plain.rest])), fence, base)
    is_settled = np.zeros(len(near.triangles), bool)
    is_settled[: len(thin)] = ~_is_cliff(mesh.vertices, thin) & ~np.isin(thin, plain.rest).any(axis=1)

    labels = components(len(true.vertices), true.triangles)
    true_shells = dict(groups(labels[true.triangles[:, 0]], np.arange(len(true.triangles))))
    flatten = partial(_flattened, fence=fence, base=base, floor=(base + float(mesh.vertices[:, 1].min())) / 2)
    shells, done, count = [], 0, len(near.triangles)
    for _, members in groups(components(len(near.vertices), near.triangles)[near.triangles[:, 0]], np.arange(count)):
        part = job.part(0.2, 1).part(done / count, (done := done + len(members)) / count)
        whole = true.only(true_shells[labels[near.triangles[members[0], 0]]])
        shells.append(_collapsed(part, whole, near.only(members), is_settled[members], spacing, max_error, flatten))
    return _split(_together(shells))


def _collapsed(
    job: Job,
    true: Solid,
    near: Solid,
    held: np.ndarray,
    spacing: float,
    bound: float,
    flatten: Callable[[Solid], Solid],
) -> Solid:
    """One shell: the first attempt that keeps within the bound, or else `near` itself."""
    pinned = np.zeros_like(held)
    for attempt, tolerance in enumerate(_TOLERANCES):
        job.progress(1 - 0.5**attempt)
        fewer = flatten(near.collapsed(tolerance * bound, held, pinned))
        if not len(fewer.triangles):
            continue
        if not len(far := strays(true, near, fewer, spacing, _REACH * bound)):
            return fewer
        pinned |= beside(near, far, spacing * 1.5**attempt)
    return near


def _closed(mesh: Triangles, fence: Fence, base: float) -> Solid:
    """Its own vertices and triangles come first."""
    vertices, _, walls = walls_of(mesh, fence, base)
    within = np.vstack([fence.planes(vertices), vertices[:, 1] == np.float32(base)])[:, walls].all(axis=2)
    labels = np.concatenate([np.full(len(mesh.triangles), GROUND), 1 + within.argmax(axis=0)]).astype(np.uint8)
    return Solid(vertices, np.concatenate([mesh.triangles, walls]), labels)


def _is_cliff(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    x, y, z = crossed(vertices[triangles].astype(np.float64)).T
    return np.hypot(x, z) > _CLIFF * y


def _flattened(shell: Solid, fence: Fence, base: float, floor: float) -> Solid:
    """With the walls and the base back in their planes, and the ground inside them."""
    low, high = (fence.west, floor, fence.north), (fence.east, np.inf, fence.south)
    vertices = shell.vertices.clip(low, high).astype(np.float32)
    planes = (0, fence.west), (2, fence.south), (0, fence.east), (2, fence.north), (1, base)
    for label, (axis, place) in enumerate(planes, 1):
        vertices[shell.triangles[shell.labels == label], axis] = place
    return Solid(vertices, shell.triangles, shell.labels)


def _together(shells: list[Solid]) -> Solid:
    starts = np.cumsum([0, *(len(shell.vertices) for shell in shells)]).tolist()
    moved = [(each.vertices, each.triangles + start, each.labels) for each, start in zip(shells, starts, strict=False)]
    return Solid(*map(np.concatenate, zip(*moved, strict=True)))


def _split(solid: Solid) -> list[Part]:
    vertices, is_ground = solid.vertices, solid.labels == GROUND
    ground, walls = solid.triangles[is_ground], solid.triangles[~is_ground]
    surface, used = subset(Triangles(vertices, vertex_normals(vertices, ground), solid.triangles), is_ground)
    rest = np.setdiff1d(walls, used)
    renumber = np.empty(len(vertices), np.int32)
    renumber[np.concatenate([used, rest])] = np.arange(len(used) + len(rest))
    normals = np.concatenate([surface.normals, vertex_normals(vertices, walls)[rest]])
    closing = Triangles(np.concatenate([surface.vertices, vertices[rest]]), normals, renumber[walls])
    return [numbered(surface), walls_part(closing, len(used), np.arange(len(used)))]
