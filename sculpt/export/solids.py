"""Closed meshes as manifold3d sees them: collapsing their edges, and finding the points that lie far from them."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sculpt.geometry.parts import unit

GROUND = 0
_LABELS = 6
_AROUND = np.array(list(itertools.product((-1, 0, 1), repeat=3)))


@dataclass(frozen=True)
class Solid:
    vertices: np.ndarray
    triangles: np.ndarray
    labels: np.ndarray
    """For each triangle: GROUND, 1 to 4 on the walls of `Fence.planes`, and 5 on the base."""

    def only(self, chosen: np.ndarray) -> "Solid":
        """Some of its triangles, with only the vertices that they use."""
        used, triangles = np.unique(self.triangles[chosen], return_inverse=True)
        return Solid(self.vertices[used], triangles.reshape(-1, 3).astype(np.int32), self.labels[chosen])

    def collapsed(self, tolerance: float, held: np.ndarray) -> "Solid":
        """Each `held` triangle has a face id of its own, which saves all but the smallest and the thinnest."""
        ids = self.labels + _LABELS * held * np.arange(1, len(self.labels) + 1)
        mesh = self._manifold(face_id=ids.astype("u8")).simplify(tolerance).to_mesh64()
        vertices = np.roll(mesh.vert_properties, -1, axis=1).astype(np.float32)
        return Solid(vertices, np.array(mesh.tri_verts, np.int32), (np.array(mesh.face_id) % _LABELS).astype(np.uint8))

    def apart(self, points: np.ndarray, normals: np.ndarray, reach: float) -> np.ndarray:
        """Leaves out the points that are surely within `reach` of its surface: that parts two probes round them."""
        points, normals = points.astype(np.float64), normals.astype(np.float64)
        outside = self._winding(points + reach * normals)
        # Nearer probes find thin walls, and those in other directions find sharp edges.
        along = [(-depth, 0) for depth in (1, 0.3, 0.03, 0.003)]
        around = [(0, depth * way) for depth in (1, 0.5, 0.1, 0.01, 0.001) for way in unit(_AROUND)]
        for depth, offset in [*along, *around]:
            if not len(points):
                break
            is_open = self._winding(points + reach * (depth * normals + offset)) == outside
            points, normals, outside = points[is_open], normals[is_open], outside[is_open]
        return points

    def _winding(self, points: np.ndarray) -> np.ndarray:
        return np.array(self._probed.winding_number(_turned(points)), int)

    @cached_property
    def _probed(self) -> Any:
        return self._manifold()

    def _manifold(self, **options: np.ndarray) -> Any:
        from manifold3d import Manifold, Mesh64

        return Manifold(Mesh64(_turned(self.vertices), self.triangles.astype("u8"), **options))


def _turned(points: np.ndarray) -> np.ndarray:
    """With z up. The library counts crossings along z, and a level line would pass thousands of triangles."""
    return np.ascontiguousarray(np.roll(points, 1, axis=1), np.float64)
