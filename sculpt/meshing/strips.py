"""Remeshes seam strips: the cells of a height column that touch a volume column. See `lib/strip.wgsl`."""

from collections import defaultdict

import numpy as np

from sculpt.field.chunks import origin_index
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, LATTICE, ColumnKey, Key
from sculpt.field.workspace import FRAME, frame
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, i32, vec2i, vec3i
from sculpt.gpu.memory import BINDING_BYTES, Buffer
from sculpt.meshing.blocks import chunk_volume
from sculpt.meshing.cubes import VOLUME
from sculpt.meshing.pieces import Pieces
from sculpt.meshing.vertex import VERTEX_BYTES

_BORDER = 4 * CELLS
_STRIP = Struct("Strip", origin=vec2i, tile=i32, mask=i32, chunk_origin=vec3i, chunk=i32, first_cell=i32)
_FAN = Struct("Fan", size=i32, vertex=i32, triangle=i32, index=i32)
_COUNT = Kernel("meshing/strip_count.wgsl", LATTICE, FRAME, _STRIP)
_EMIT = Kernel("meshing/strip_emit.wgsl", LATTICE, FRAME, _STRIP, _FAN, VOLUME)
MOST_STRIPS = 256


def remesh_strips(field: Field, pieces: Pieces, masks: dict[ColumnKey, int]) -> None:
    """For at most MOST_STRIPS height columns, each with its mask of volume neighbours."""
    gpu, lattice, chunks = field.gpu, field.lattice, field.chunks
    place = frame(lattice, lattice.ground)
    counts: dict[Buffer, list[bytes]] = defaultdict(list)
    emits: dict[tuple[Buffer, Buffer], list[bytes]] = defaultdict(list)
    shapes = []
    for number, ((cx, cz), mask) in enumerate(masks.items()):
        number_of_page, tile = field.tiles.addresses(cx, cz)
        heights, head = field.tiles.pages[number_of_page], (cx * CELLS, cz * CELLS, tile, mask)
        counts[heights].append(_STRIP.pack(*head, 0, 0, 0, 0, number * _BORDER))
        beside: list[Key] = [
            key for bit, other in lattice.around((cx, cz)) if bit & mask for key in chunks.stack(other)
        ]
        for key in beside:
            slot = chunks.slot(key)
            origin = [index * CELLS for index in key]
            emits[heights, slot.page].append(_STRIP.pack(*head, *origin, origin_index(slot), number * _BORDER))
        own = lattice.own((cx, 0, cz))
        # The chunks beside hold all the ground within two lines of the face, and so all of the strip.
        levels = [key[1] for key in beside]
        shapes.append(
            (
                1,
                own.x0,
                min(levels) * CELLS - 1,
                own.z0,
                own.x1 - 1,
                max(levels) * CELLS + CELLS + 3,
                own.z1 - 1,
            )
        )

    out = gpu.memory.scratch("rings", 4 * _BORDER * len(masks))
    for heights, jobs in counts.items():
        gpu.run(_COUNT, _BORDER, len(jobs), frame=place, strips=b"".join(jobs), heights=heights, rings=out)
    rings = gpu.read(out, np.int32, _BORDER * len(masks))
    starts = np.zeros((len(rings) + 1, 2), np.int64)
    np.cumsum(np.column_stack([rings + (rings > 0), rings]), axis=0, out=starts[1:])
    if starts[-1, 0] * VERTEX_BYTES > BINDING_BYTES:  # Only among many cliffs thousands of cells tall.
        items = list(masks.items())
        remesh_strips(field, pieces, dict(items[::2]))
        remesh_strips(field, pieces, dict(items[1::2]))
        return

    room = pieces.reserve(*starts[-1].tolist())
    page, first_vertex, first_triangle = room
    fans = np.empty(len(rings), _FAN.dtype)
    fans["size"] = rings
    fans["vertex"], fans["triangle"] = (starts[:-1] + (first_vertex, first_triangle)).T
    fans["index"] = starts[:-1, 0] - np.repeat(starts[:-1:_BORDER, 0], _BORDER)
    shared = {
        "fans": gpu.upload("fans", fans),
        "vertices": page.vertices,
        "indices": page.indices,
        "volume": chunk_volume(lattice),
    }
    for (heights, samples), jobs in emits.items():
        for start in range(0, len(jobs), _STRIP.capacity):
            some = jobs[start : start + _STRIP.capacity]
            gpu.run(
                _EMIT,
                _BORDER,
                len(some),
                frame=place,
                strips=b"".join(some),
                heights=heights,
                samples=samples,
                **shared,
            )
    pieces.register(room, list(masks), shapes, starts[::_BORDER].tolist())
