"""Meshes to sculpt with, read through trimesh."""

import codecs
import io

import numpy as np
lazy import trimesh

from sculpt import checks
from sculpt.formats.files import PathLike, known_suffix, local_file, unreadable

SHAPE_SUFFIXES = (".obj", ".stl", ".ply", ".glb")


def read_shape(path: PathLike) -> np.ndarray:
    """The corners of every triangle in the file, as [triangle, corner, xyz] on its own axes. Reads no other file."""
    suffix, file = known_suffix(path, SHAPE_SUFFIXES, "read a mesh from"), local_file(path)
    checks.host_memory("reading the mesh", 20 * file.stat().st_size, "simplify it first")
    data = file.read_bytes()
    if suffix == ".obj":  # Only its names and comments can be other than ASCII.
        encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        # trimesh takes neither a comment after numbers nor the decimal commas of some exporters.
        lines = data.decode(encoding, "replace").replace(",", ".").splitlines()
        data = "\n".join(" ".join(line.partition("#")[0].split()) for line in lines).encode()
    try:
        scene = trimesh.load(io.BytesIO(data), suffix[1:], force="scene", process=False, skip_materials=True)
        parts = [part.triangles for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
    except Exception as error:  # trimesh's parsers raise whatever the damage leads them to.
        raise unreadable(path, f"it is not a valid {suffix} file ({type(error).__name__}); export it again") from error
    if not sum(map(len, parts)):
        raise unreadable(path, "it holds no triangles; export it again as a mesh with faces")
    return np.concatenate(parts)
