"""From volume to heights: the topmost surface of volume columns, and the topmost ceiling.

The result depends on the volume alone, so it makes no difference when, or how often, a line is surveyed.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from sculpt.checks import LATTICE_LIMIT
from sculpt.field.chunks import origin_index
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, LATTICE, ColumnKey, Key
from sculpt.field.workspace import FRAME, Locate, Workspace
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, i32, vec2i, vec3i
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item

CEILING_DATUM = -2 * LATTICE_LIMIT
CEILINGS = Constants(CEILING_DATUM=CEILING_DATUM)
"""Ceilings are measured from below everything, so that zero can stand for none."""

_SURVEYED = Struct("Surveyed", origin=vec3i, address=i32, first=vec2i, size=vec2i, mask=i32)
_TOPS, _CEILINGS = (
    Kernel("field/survey.wgsl", LATTICE, FRAME, _SURVEYED, CEILINGS, CEILINGS=flag) for flag in (False, True)
)


def survey(field: Field, column: ColumnKey) -> tuple[Workspace, Box]:
    """True heights for the column's unsurveyed lines, and the box of those lines. The tiles are not written."""
    box = _lines_of(field, column, field.unsurveyed[column])
    work = field.tiles.gather(box)
    _survey(field, column, box, work, _TOPS, field.chunks.slot)
    return work, box


def tops(field: Field, column: ColumnKey) -> np.ndarray:
    """The true heights of a volume column's 65 x 65 lines, or zero past the world's edge."""
    box = _lines_of(field, column, field.lattice.ground)
    work, result = field.tiles.gather(box), np.zeros((CELLS + 1, CELLS + 1), np.float32)
    if column in field.unsurveyed:
        _survey(field, column, box, work, _TOPS, field.chunks.slot)
    result[box.within(box)] = work.read(box)
    return result


def settle(field: Field) -> None:
    """Brings every tile up to date with the volume. Not while a stroke may still be rolled back."""
    for column in list(field.unsurveyed):
        field.tiles.scatter(survey(field, column)[0])
        del field.unsurveyed[column]
        field.gpu.guard.checkpoint()


def settle_brushed(field: Field) -> None:
    """The same before an edit, when features may have been lifted from some of the tiles and not from others."""
    field.beneath.lift_round(field.unsurveyed)
    settle(field)


def brushed_tops(field: Field, box: Box, label: str) -> Workspace:
    """The topmost surface beneath any features, whatever the tiles record."""
    work, chunks = field.tiles.gather(box, label, field.beneath.tile), field.chunks
    for cx, cz in field.lattice.columns_in(box):
        if (cx, cz) in chunks.columns:
            items = {(cx, cy, cz): e for cy, e in field.beneath.entries((cx, cz)).items() if isinstance(e, Item)}
            locate = partial(_slot_among, field, items)
            _survey(field, (cx, cz), _lines_of(field, (cx, cz), box), work, _TOPS, locate, items)
    return work


def ceilings(field: Field, box: Box, locate: Locate) -> Workspace | None:
    """The underside of the topmost rock on each line, or None if the box has no volume column."""
    columns = [column for column in field.lattice.columns_in(box) if column in field.chunks.columns]
    if not columns:
        return None
    work = Workspace(field.gpu, field.lattice, box, "ceilings")
    field.gpu.clear(work.buffer, 4 * work.box.samples)
    for column in columns:
        _survey(field, column, _lines_of(field, column, box), work, _CEILINGS, locate)
    return work


def _slot_among(field: Field, items: dict[Key, Item], key: Key) -> Slot:
    return field.chunks.shelf.slot(items[key])


def _lines_of(field: Field, column: ColumnKey, box: Box) -> Box:
    return box.clip(field.lattice.own((column[0], 0, column[1]))).levels(0, 1)


def _survey(
    field: Field, column: ColumnKey, box: Box, work: Workspace, kernel: Kernel, locate: Locate, keys: Iterable[Key] = ()
) -> None:
    lines = box.x0, box.z0, *box.size[::2], field.chunks.seam_mask(column)
    for key in keys or field.chunks.stack(column):  # Upward, so that the highest surface is written last.
        field.chunks.release()
        slot = locate(key)
        chunk = _SURVEYED.pack(*[index * CELLS for index in key], origin_index(slot), *lines)
        work.run(kernel, 4 * box.size[2] * bool(box.samples), chunk=chunk, store=slot.page)
