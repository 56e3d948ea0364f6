"""Bakes the look of any triangles into one picture, by giving each its own rectangle.

A triangle's corners sit on the centres of three of its rectangle's corner texels, so that bilinear filtering never
reads another's. The sides are powers of two, which pack into shelves without gaps.
"""

import numpy as np

from sculpt.field import queries
from sculpt.formats.srgb import srgb_bytes
from sculpt.geometry.parts import Part, numbered, unit
from sculpt.geometry.triangles import Triangles
from sculpt.render import bake
from sculpt.render.scenery import Scenery

_MOST_TEXELS = 14 << 20  # With its last shelves part empty, about 4096 a side.
_LONGEST = 8  # As a power of two: a rectangle's side.
_TEXELS_AT_ONCE = 1 << 19


def bake_atlas(scenery: Scenery, mesh: Triangles, texel: float, slack: float) -> tuple[Part, np.ndarray]:
    """The triangles with vertices of their own, and sRGB [row, col, 3]. Texels outgrow `texel` metres if need be."""
    corners = mesh.vertices[mesh.triangles]
    opposite = np.linalg.norm(np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1), axis=2)
    # The widest angle goes in the rectangle's corner, which distorts the least.
    order = (opposite.argmax(axis=1)[:, None] + np.arange(3)) % 3
    triangles, legs = np.take_along_axis(mesh.triangles, order, 1), np.take_along_axis(opposite, order, 1)[:, :0:-1]
    while True:
        sizes = 1 << np.clip(np.rint(np.log2(legs / texel + 1)), 1, _LONGEST).astype(int)
        if sizes.prod(axis=1).sum() <= _MOST_TEXELS or sizes.max() == 2:
            break
        texel *= 1.25
    places, (width, height) = _pack(sizes)

    picture = np.full((height, width, 3), 96, np.uint8)
    points = np.hstack([mesh.vertices, mesh.normals])
    kinds = sizes[:, 0] << 16 | sizes[:, 1]
    for kind in np.unique(kinds).tolist():
        members, (w, h) = np.flatnonzero(kinds == kind), divmod(kind, 1 << 16)
        for some in np.array_split(members, -(-len(members) * w * h // _TEXELS_AT_ONCE)):
            x, y = places[some].T[..., None, None]
            patches = _patches(scenery, points[triangles[some]], w, h, texel, slack)
            picture[y + np.arange(h)[:, None], x + np.arange(w)] = patches

    uvs = places[:, None] + 0.5 + np.array([(0, 0), (1, 0), (0, 1)]) * (sizes[:, None] - 1)
    own = triangles.ravel()
    part = numbered(Triangles(mesh.vertices[own], mesh.normals[own], np.arange(len(own)).reshape(-1, 3)))
    return part._replace(uvs=uvs.reshape(-1, 2) / (width, height)), picture


def _pack(sizes: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """Each rectangle's (x, y), and the picture's size."""
    width = max(1 << (int(sizes.prod(axis=1).sum() - 1).bit_length() + 1) // 2, int(sizes.max()))
    places, top = np.empty_like(sizes), 0
    for height in np.unique(sizes[:, 1])[::-1].tolist():
        members = np.flatnonzero(sizes[:, 1] == height)
        members = members[np.argsort(-sizes[members, 0], kind="stable")]  # So that none straddles a shelf's end.
        shelves, places[members, 0] = np.divmod(np.cumsum(sizes[members, 0]) - sizes[members, 0], width)
        places[members, 1] = top + shelves * height
        top += (int(shelves[-1]) + 1) * height
    return places, (width, top)


def _patches(scenery: Scenery, corners: np.ndarray, width: int, height: int, texel: float, slack: float) -> np.ndarray:
    """From (m, 3, 6) positions and normals, sRGB [m, height, width, 3]."""
    field = scenery.field
    u, v = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    is_read = u + v < 1 + 1 / (width - 1) + 1 / (height - 1) - 1e-6
    shares = np.stack([np.maximum(1 - u - v, 0), u, v], axis=-1)[is_read]
    points, normals = np.hsplit((shares / shares.sum(axis=1, keepdims=True) @ corners).reshape(-1, 6), 2)
    if slack > 2 * field.lattice.cell_size:  # A coarse face can sag so far that open ground would pass for a cave.
        far = field.lattice.cols - 1, field.lattice.rows - 1
        top = queries.height_at(field, np.clip(points[:, ::2] / field.lattice.cell_size, 0, far))
        points[:, 1] = np.where((top - points[:, 1] < slack) & (normals[:, 1] > 0), top, points[:, 1])
    colours = srgb_bytes(bake.colours(scenery, points, unit(normals), texel)).reshape(len(corners), -1, 3)
    patches = np.empty((len(corners), height, width, 3), np.uint8)
    patches[:] = colours.mean(axis=1)[:, None, None]  # For engines that make mipmaps regardless.
    patches[:, is_read] = colours
    return patches
