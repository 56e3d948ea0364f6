"""Triangle meshes as arrays."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from sculpt.formats.files import PathLike
from sculpt.formats.meshes import write_mesh
from sculpt.meshing.arrays import march


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    vertices: np.ndarray
    """(n, 3) float32, shared between the triangles that meet at them."""
    normals: np.ndarray
    """(n, 3) float32 unit vectors, pointing into the air."""
    triangles: np.ndarray
    """(m, 3) int32, counter-clockwise seen from the air."""

    def save(self, path: PathLike) -> None:
        """Writes .glb, .ply, .obj or .stl, by the suffix."""
        write_mesh(path, self.vertices, self.normals, self.triangles)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.vertices):,} vertices and {len(self.triangles):,} triangles>"


def marching_cubes(volume: npt.ArrayLike, level: float = 0.0, spacing: npt.ArrayLike = 1.0) -> Mesh:
    """The surface of a 3D array, whose values below `level` are inside.

    Vertex coordinate k runs along array axis k. `spacing` is one number, or one for each axis.
    """
    return Mesh(*march(volume, level, spacing))
