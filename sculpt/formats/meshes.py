"""Triangle meshes, written through trimesh exactly as given: nothing is merged, reordered or turned."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.formats.files import PathLike, known_suffix, quoted, replacing

_GLB_LIMIT = 2**32 - 4096
"""Bytes of geometry in a glb: its length field has 32 bits, and the headers take about a kilobyte."""

_EARTH = (0.27, 0.2, 0.11, 1.0)  # Linear, as glTF colours are.


def _glb(mesh: Any) -> bytes:
    import trimesh

    material = trimesh.visual.material.PBRMaterial(
        name="earth", baseColorFactor=_EARTH, metallicFactor=0.0, roughnessFactor=1.0
    )
    mesh.visual = trimesh.visual.TextureVisuals(material=material)
    scene = trimesh.Scene({"terrain": mesh})
    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, unitize_normals=False)


def _ply(mesh: Any) -> bytes:
    return mesh.export(file_type="ply", vertex_normal=True)


def _obj(mesh: Any) -> bytes:
    # trimesh prints a fixed number of decimals, and a Float32 needs nine significant digits to survive.
    sizes = np.abs(np.asarray(mesh.vertices))
    decimals = 8 - math.floor(math.log10(sizes.min(where=sizes > 0, initial=1.0)))
    return mesh.export(file_type="obj", include_normals=True, digits=decimals, header=None).encode()


def _stl(mesh: Any) -> bytes:
    return mesh.export(file_type="stl")


class _Format(NamedTuple):
    encode: Callable[[Any], bytes]
    memory: int
    """Peak memory while encoding, as a multiple of the three arrays' size."""


_FORMATS = {
    ".glb": _Format(_glb, 6),
    ".ply": _Format(_ply, 6),
    ".obj": _Format(_obj, 22),
    ".stl": _Format(_stl, 16),
}
MESH_SUFFIXES = tuple(_FORMATS)


def check_mesh_path(path: PathLike) -> str:
    """Refuses a name that `write_mesh` would refuse, and returns its suffix in lower case."""
    return known_suffix(path, MESH_SUFFIXES, "save a mesh as")


def write_mesh(path: PathLike, vertices: np.ndarray, normals: np.ndarray, triangles: np.ndarray) -> None:
    """Writes float32 (n, 3) positions and unit normals, and uint32 (m, 3) indices."""
    import trimesh

    suffix = check_mesh_path(path)
    nbytes = vertices.nbytes + normals.nbytes + triangles.nbytes
    if len(triangles) == 0:
        raise SculptError(f"cannot save {quoted(path)}: the mesh has no triangles; mesh something that has a surface")
    if suffix == ".glb" and nbytes > _GLB_LIMIT:
        raise SculptError(
            f"cannot save {quoted(path)}: the mesh takes {checks.size(nbytes)} and a .glb holds at most "
            "4 GiB; save it as .ply, or crop or resample the terrain"
        )
    encode, memory = _FORMATS[suffix]
    checks.host_memory(f"saving {quoted(path)}", memory * nbytes, "crop or resample the terrain")
    with replacing(path) as stream:
        stream.write(encode(trimesh.Trimesh(vertices, triangles, vertex_normals=normals, process=False)))
