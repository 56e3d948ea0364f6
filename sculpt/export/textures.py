"""Meshes with the world's look as baked textures.

Gentle, open ground takes one picture, seen from above. That cannot show a cave, and would smear a cliff,
so each of the other triangles has a small patch of its own in an atlas.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sculpt.export.atlas import bake_atlas
from sculpt.export.bands import Window, cells_of, fence_of
from sculpt.export.job import Job
from sculpt.export.overhead import seen_from_above
from sculpt.field import queries
from sculpt.formats.files import replacing
from sculpt.formats.glb import glb_in
from sculpt.formats.images import jpeg_bytes, png_bytes
from sculpt.formats.srgb import srgb_bytes
from sculpt.geometry.parts import Part, crossed, numbered, subset, unit
from sculpt.geometry.triangles import Triangles
from sculpt.render import bake

_TEXELS_AT_ONCE = 1 << 19


def write_textured(
    job: Job, path: Path, parts: Iterable[Part], most_parts: int, window: Window, size: int, slack: float
) -> None:
    """`size` is in texels along the window's longer side. The parts stray up to `slack` metres from the true ground."""
    mesher = job.display.mesher
    west, north, east, south = fence_of(mesher.field.lattice, window)
    extent = np.array([east - west, south - north])
    texels = np.maximum(np.rint(extent / extent.max() * size), 2).astype(int)
    texel = float(extent.max()) / size
    with replacing(path) as stream, glb_in(stream, 2 * most_parts + 1) as glb:
        ground = None
        for part in parts:
            if part.is_wall:
                glb.primitive([numbered(_faceted(part.mesh))], glb.earth())
                continue
            is_plain = seen_from_above(mesher, part.mesh, texel, slack)
            if is_plain.any():
                if ground is None:
                    picture = jpeg_bytes(_from_above(job, window, texels))
                    ground = glb.textured("ground", picture, "image/jpeg", has_mipmaps=True)
                mesh, _ = subset(part.mesh, is_plain)
                # The outer texels are centred on the edge, so that neighbouring tiles agree there.
                uvs = (0.5 + (mesh.vertices[:, ::2] - (west, north)) / extent * (texels - 1)) / texels
                glb.primitive([numbered(mesh)._replace(uvs=uvs)], ground)
            if not is_plain.all():
                patches, atlas = bake_atlas(job.scenery, subset(part.mesh, ~is_plain)[0], texel, slack)
                glb.primitive([patches], glb.textured("caves and cliffs", png_bytes(atlas), "image/png", False))


def _faceted(mesh: Triangles) -> Triangles:
    corners = mesh.vertices[mesh.triangles]
    normals = unit(crossed(corners.astype(np.float64))).astype(np.float32).repeat(3, axis=0)
    return Triangles(corners.reshape(-1, 3), normals, np.arange(len(normals)).reshape(-1, 3))


def _from_above(job: Job, window: Window, texels: np.ndarray) -> np.ndarray:
    """sRGB [row, col, 3], from the true ground whatever the mesh's level."""
    field = job.field
    lattice, (x0, z0, x1, z1) = field.lattice, cells_of(field.lattice, window)
    xs, zs = np.linspace(x0, x1, texels[0]), np.linspace(z0, z1, texels[1])
    step, rows = max(int(xs[1] - xs[0]), 1), max(_TEXELS_AT_ONCE // len(xs), 1)
    lines_x = _lines(xs, step, lattice.cols)
    picture = np.empty((len(zs), len(xs), 3), np.uint8)
    for row in range(0, len(zs), rows):
        some = zs[row : row + rows]
        lines_z = _lines(some, step, lattice.rows)
        heights = queries.height_at(field, np.stack(np.meshgrid(lines_x, lines_z), axis=-1).reshape(-1, 2))
        heights = np.nan_to_num(heights).reshape(len(lines_z), -1)
        slopes = np.gradient(heights / lattice.cell_size, lines_z, lines_x)
        y, dz, dx = _between(_between(np.array([heights, *slopes], np.float32), lines_x, xs, 2), lines_z, some, 1)
        # An axis at a time in memory, on which numpy is several times quicker than on rows of three.
        points = np.stack(np.broadcast_arrays(xs * lattice.cell_size, y, some[:, None] * lattice.cell_size))
        normals = unit(np.stack([-dx, np.ones_like(dx), -dz]).reshape(3, -1).T)
        colours = bake.colours(job.scenery, points.reshape(3, -1).T, normals, float(xs[1] - xs[0]) * lattice.cell_size)
        picture[row : row + rows] = srgb_bytes(colours).reshape(*y.shape, 3)
        job.progress(min((row + rows) / len(zs), 1))
    return picture


def _lines(places: np.ndarray, step: int, samples: int) -> np.ndarray:
    """Every `step`th line of the lattice round the places, with one to spare for slopes."""
    lines = np.arange(places[0] // step - 1, places[-1] // step + 3) * step
    return np.unique(np.clip(lines, 0, samples - 1))


def _between(values: np.ndarray, lines: np.ndarray, places: np.ndarray, axis: int) -> np.ndarray:
    at = np.interp(places, lines, np.arange(len(lines)))
    low = np.minimum(at.astype(int), len(lines) - 2)
    share = (at - low).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1 - axis))
    return values.take(low, axis) * (1 - share) + values.take(low + 1, axis) * share
