"""Reads the resident meshes back as one mesh, in an order that depends only on the terrain."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.dirty import BLOCK
from sculpt.field.lattice import STORED
from sculpt.geometry.triangles import Triangles, first_equal
from sculpt.gpu.memory import Buffer
from sculpt.meshing.mesher import Mesher
from sculpt.meshing.patches import outline_triangles
from sculpt.meshing.vertex import UNPACK, UNPACK_PATCHES, read_vertices


class _Group(NamedTuple):
    """Meshes with equal numbers of vertices and one list of triangles between them."""

    positions: np.ndarray
    normals: np.ndarray
    on_border: np.ndarray  # True at least for every vertex that another mesh may also have.
    copies: int
    triangles: np.ndarray


def collect(mesher: Mesher) -> Triangles:
    total = mesher.patches.triangles + mesher.pieces.triangles
    if total >= 2**31:
        raise SculptError(f"the mesh would have {total:,} triangles, past the limit of 2 billion; resample the world")
    checks.host_memory("the mesh", 56 * total, "crop or resample the world")
    groups = [*_patches(mesher), *_pieces(mesher)]

    # Only vertices on borders are sorted to find their twins; the first of each set stays.
    offsets = np.cumsum([0, *(len(group.positions) for group in groups)]).tolist()
    border = np.flatnonzero(np.concatenate([group.on_border for group in groups]))
    twin = border[first_equal(np.concatenate([group.positions[group.on_border] for group in groups]))]
    kept = np.ones(offsets[-1], bool)
    kept[border] = twin == border
    number = np.cumsum(kept, dtype=np.int32) - 1
    count = int(number[-1]) + 1
    number[border] = number[twin]

    mesh = Triangles(np.empty((count, 3), np.float32), np.empty((count, 3), np.float32), np.empty((total, 3), np.int32))
    vertex = triangle = 0
    for group, start, stop in zip(groups, offsets, offsets[1:], strict=False):
        chosen = np.flatnonzero(kept[start:stop])
        for source, target in ((group.positions, mesh.vertices), (group.normals, mesh.normals)):
            source.take(chosen, axis=0, out=target[vertex : vertex + len(chosen)], mode="clip")
        out = mesh.triangles[triangle : triangle + group.copies * len(group.triangles)]
        numbers = number[start:stop].reshape(group.copies, -1)
        numbers.take(group.triangles.ravel(), axis=1, out=out.reshape(group.copies, -1), mode="clip")
        vertex, triangle = vertex + len(chosen), triangle + len(out)
    return mesh


def _patches(mesher: Mesher) -> Iterator[_Group]:
    gpu, cell_size = mesher.field.gpu, mesher.field.lattice.cell_size
    loaded, floats = -1, np.empty(0)
    for page, outline, firsts in mesher.patches.groups():
        if page != loaded:
            heights, key = mesher.field.tiles.pages[page], mesher.patches.page_key(page)
            packed = mesher.patches.pages[page]
            loaded, floats = page, np.empty((2, heights.size // 4, 3), np.float32)
            sources: dict[str, Buffer | bytes] = {"heights": heights, "packed_normals": packed, "page": key}
            read_vertices(gpu, UNPACK_PATCHES, sources, floats[0], floats[1], cell_size)
        corners = outline_triangles(outline)
        uses = np.bincount(corners.ravel(), minlength=STORED**2)
        used, renumber = np.flatnonzero(uses), np.cumsum(uses > 0) - 1
        chosen = (firsts[:, None] + used).ravel()
        positions, normals = (array.take(chosen, axis=0) for array in floats)
        # Six triangles meet at a vertex that the patch surrounds.
        yield _Group(positions, normals, np.tile(uses[used] < 6, len(firsts)), len(firsts), renumber[corners])


def _pieces(mesher: Mesher) -> Iterator[_Group]:
    table = mesher.pieces.table()
    if not len(table):
        return
    gpu, cell_size = mesher.field.gpu, mesher.field.lattice.cell_size
    table = table[np.lexsort((*table["low"].T, table["is_strip"]))]
    first_vertex = np.cumsum(table["vertices"]) - table["vertices"]
    first_triangle = np.cumsum(table["triangles"]) - table["triangles"]
    positions, normals = np.empty((2, mesher.pieces.vertices, 3), np.float32)
    triangles = np.empty((mesher.pieces.triangles, 3), np.int32)
    for number, page in mesher.pieces.pages.items():
        floats = np.empty((2, page.vertices_used, 3), np.float32)
        read_vertices(gpu, UNPACK, {"vertices": page.vertices}, floats[0], floats[1], cell_size)
        indices = gpu.read(page.indices, np.int32, 3 * page.triangles_used).reshape(-1, 3)
        here = table["page"] == number
        rows = np.column_stack([first_vertex[here], first_triangle[here]]).tolist()
        for (_, v0, vertices, t0, count, *_), (v, t) in zip(table[here].tolist(), rows, strict=True):
            positions[v : v + vertices], normals[v : v + vertices] = (array[v0 : v0 + vertices] for array in floats)
            np.add(indices[t0 : t0 + count], v, out=triangles[t : t + count])
    blocks = positions * np.float32(1 / (BLOCK * cell_size))
    near_face = np.abs(blocks - np.rint(blocks)) < 0.002
    on_border = (
        near_face[:, 0] | near_face[:, 1] | near_face[:, 2] | np.repeat(table["is_strip"] > 0, table["vertices"])
    )
    yield _Group(positions, normals, on_border, 1, triangles)
