"""Closed meshes as manifold3d sees them: collapsing their edges, and finding the points that lie far from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.linalg import norm
lazy from manifold3d import Manifold, Mesh64
lazy from scipy.spatial import KDTree
lazy from trimesh.triangles import closest_point

from sculpt.field.queries import groups

GROUND = 0
_LABELS = 6
_PAIRS = 16384
"""About as many points and faces as are compared at a time."""


@dataclass(frozen=True)
class Solid:
    vertices: np.ndarray
    triangles: np.ndarray
    labels: np.ndarray
    """For each triangle: GROUND, 1 to 4 on the walls of `Fence.planes`, and 5 on the base."""

    def only(self, chosen: np.ndarray) -> Solid:
        """Some of its triangles, with only the vertices that they use."""
        used, triangles = np.unique(self.triangles[chosen], return_inverse=True)
        return Solid(self.vertices[used], triangles.reshape(-1, 3).astype(np.int32), self.labels[chosen])

    def collapsed(self, tolerance: float, held: np.ndarray, pinned: np.ndarray) -> Solid:
        """Each `held` triangle has a face id of its own, which saves all but the smallest and the thinnest.

        To save those too, the vertices within `pinned` triangles are strewn far overhead meanwhile.
        """
        ids = self.labels + _LABELS * (held | pinned) * np.arange(1, len(self.labels) + 1)
        is_inner = np.bincount(self.triangles[~pinned].ravel(), minlength=len(self.vertices)) == 0
        lent, far = self.vertices.astype(np.float64), 1000 * (float(abs(self.vertices).max()) + tolerance)
        lent[is_inner] = strewn = far * np.random.default_rng(0).uniform(1, 2, (is_inner.sum(), 3))
        mesh = replace(self, vertices=lent)._manifold(face_id=ids.astype("u8")).simplify(tolerance).to_mesh64()
        vertices = np.roll(mesh.vert_properties, -1, axis=1)
        if (is_away := vertices[:, 1] > far / 2).any():
            vertices[is_away] = self.vertices[is_inner][KDTree(strewn).query(vertices[is_away])[1]]
        labels = (np.array(mesh.face_id) % _LABELS).astype(np.uint8)
        return Solid(vertices.astype(np.float32), np.array(mesh.tri_verts, np.int32), labels)

    def unproved(self, points: np.ndarray, normals: np.ndarray, reach: float) -> np.ndarray:
        """Leaves out the points that are surely within `reach` of its surface: that parts two probes round them."""
        points, normals = points.astype(np.float64), normals.astype(np.float64)
        outside = self._winding(points + reach * normals)
        for depth in (1, 0.1):  # The nearer one finds thin walls.
            if len(points):
                is_open = self._winding(points - reach * depth * normals) == outside
                points, normals, outside = points[is_open], normals[is_open], outside[is_open]
        return points

    def beyond(self, points: np.ndarray, reach: float) -> np.ndarray:
        """Those that are over `reach` from every triangle. It is exact, and far slower than probing."""
        points = points[KDTree(self.vertices).query(points, distance_upper_bound=reach)[0] > reach]
        corners, is_near = self.vertices[self.triangles].astype(np.float64), np.zeros(len(points), bool)
        middles, tree = corners.mean(axis=1), KDTree(points)
        radii = reach + norm(corners - middles[:, None], axis=2).max(axis=1)
        counts = tree.query_ball_point(middles, radii, return_length=True)
        faces = np.flatnonzero(counts)
        for _, some in groups(counts[faces].cumsum() // _PAIRS, faces):
            point, face = np.concatenate(tree.query_ball_point(middles[some], radii[some])), some.repeat(counts[some])
            point, face = point[~is_near[point]], face[~is_near[point]]
            with np.errstate(all="ignore"):  # A face with no area has no nearest point, but its neighbours do.
                gaps = norm(closest_point(corners[face], points[point]) - points[point], axis=1)
            is_near[point[gaps <= reach]] = True
        return points[~is_near]

    def _winding(self, points: np.ndarray) -> np.ndarray:
        return np.array(self._probed.winding_number(_turned(points)), int)

    @cached_property
    def _probed(self) -> Any:
        return self._manifold()

    def _manifold(self, **options: np.ndarray) -> Any:
        return Manifold(Mesh64(_turned(self.vertices), self.triangles.astype("u8"), **options))


def _turned(points: np.ndarray) -> np.ndarray:
    """With z up. The library counts crossings along z, and a level line would pass thousands of triangles."""
    return np.ascontiguousarray(np.roll(points, 1, axis=1), np.float64)
