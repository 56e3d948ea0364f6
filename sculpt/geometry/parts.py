"""One indexed mesh as a run of parts, so that it can be written without ever being whole in memory."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from sculpt.geometry.triangles import Triangles, first_equal


class Part(NamedTuple):
    mesh: Triangles
    """Has all the vertices of its own triangles, including those that earlier parts had."""
    numbers: np.ndarray
    """Each vertex's index in the whole mesh, as uint32."""
    fresh: np.ndarray
    """The vertices that no earlier part had, in the order of their numbers."""
    is_wall: bool = False
    colours: np.ndarray | None = None
    """Linear, as (len(fresh), 3)."""
    uvs: np.ndarray | None = None
    """As (len(fresh), 2)."""

    def fresh_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Their positions and normals."""
        return self.mesh.vertices.take(self.fresh, axis=0), self.mesh.normals.take(self.fresh, axis=0)


def numbered(mesh: Triangles, first: int = 0, old: np.ndarray | None = None, known: np.ndarray | None = None) -> Part:
    """The part that follows `first` vertices. Its `old` vertices are among them, under the `known` numbers."""
    fresh = np.arange(len(mesh.vertices))
    numbers = np.empty(len(fresh), np.uint32)
    if old is not None and known is not None:
        fresh, numbers[old] = np.delete(fresh, old), known
    numbers[fresh] = np.arange(first, first + len(fresh), dtype=np.uint32)
    return Part(mesh, numbers, fresh)


def subset(mesh: Triangles, chosen: np.ndarray) -> tuple[Triangles, np.ndarray]:
    """Some of the triangles with only the vertices that they use, and which those were."""
    triangles = mesh.triangles[chosen]
    is_used = np.zeros(len(mesh.vertices), bool)
    is_used[triangles] = True
    used, renumber = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
    return Triangles(mesh.vertices.take(used, axis=0), mesh.normals.take(used, axis=0), renumber.take(triangles)), used


def welded(surface: Triangles) -> Triangles:
    """With one vertex for each Float32 position, and without the triangles that this collapses."""
    triangles = first_equal(surface.vertices.astype(np.float32))[surface.triangles]
    is_whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return subset(surface._replace(triangles=triangles), is_whole)[0]


def joined(parts: list[Part]) -> Triangles:
    vertices, normals = map(np.concatenate, zip(*(part.fresh_points() for part in parts), strict=True))
    triangles = np.concatenate([part.numbers.take(part.mesh.triangles) for part in parts])
    return Triangles(vertices, normals, triangles.view(np.int32))


def crossed(corners: np.ndarray) -> np.ndarray:
    """For (m, 3, 3) corners: the (m, 3) face normals, each twice as long as its triangle's area."""
    a, b, c = corners.transpose(1, 2, 0).copy()
    (ux, uy, uz), (vx, vy, vz) = b - a, c - a
    return np.stack([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx]).T


def unit(vectors: np.ndarray) -> np.ndarray:
    """Any that have no length point up."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    result = vectors / np.where(lengths > 0, lengths, 1)[:, None]
    result[lengths == 0] = 0, 1, 0
    return result


def components(count: int, links: np.ndarray) -> np.ndarray:
    """Labels `count` things from 0 up, alike where a chain of `links` joins them. Each row joins all that it names."""
    a, b = links[:, :-1].ravel(), links[:, 1:].ravel()
    return connected_components(coo_array((np.ones(len(a), bool), (a, b)), (count, count)), directed=False)[1]


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """At each vertex, the mean of its faces' by area."""
    faces = crossed(vertices.astype(np.float64)[triangles])
    sums = [np.bincount(triangles.ravel(), axis.repeat(3), len(vertices)) for axis in faces.T]
    return unit(np.column_stack(sums)).astype(np.float32)
