"""From volume to heights: the topmost surface of volume columns.

The result depends on the volume alone, so it makes no difference when, or how often, a line is surveyed.
"""

from sculpt.field.chunks import ORIGIN
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, LATTICE, ColumnKey
from sculpt.field.workspace import FRAME, Workspace
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, i32, vec3i

_SURVEYED = Struct("Surveyed", origin=vec3i, address=i32, mask=i32)
_SURVEY = Kernel("field/survey.wgsl", LATTICE, FRAME, _SURVEYED)


def survey(field: Field, column: ColumnKey) -> tuple[Workspace, Box]:
    """True heights for the column's unsurveyed lines, and the box of those lines. The tiles are not written."""
    cx, cz = column
    box = field.unsurveyed[column].clip(field.lattice.own((cx, 0, cz))).levels(0, 1)
    work = field.tiles.gather(box)
    mask = field.chunks.seam_mask(column)
    for key in field.chunks.stack(column):  # Upward, so that the highest surface is written last.
        page, start = field.chunks.slot(key)
        chunk = _SURVEYED.pack(cx * CELLS, key[1] * CELLS, cz * CELLS, start // 4 + ORIGIN, mask)
        work.run(_SURVEY, work.box.samples, chunk=chunk, store=page)
    return work, box


def settle(field: Field) -> None:
    """Brings every tile up to date with the volume. Not once a stroke has written heights."""
    for column in list(field.unsurveyed):
        field.tiles.scatter(survey(field, column)[0])
        del field.unsurveyed[column]
        field.gpu.guard.checkpoint()
