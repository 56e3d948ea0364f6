"""From heights as a caller sees them, features included, to the brushed heights that give those."""

import numpy as np

from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.survey import brushed_tops
from sculpt.field.workspace import PIECE_SAMPLES, Workspace
from sculpt.geometry.asset import Asset
from sculpt.geometry.box import Box
from sculpt.layers.carving import Carver
from sculpt.layers.courses import STAGES
from sculpt.layers.features import Fault
from sculpt.layers.segments import Segments


def beneath_features(field: Field, heights: Asset, box: Box) -> Asset | np.ndarray:
    """What to paste in a carved field. A height that is already so keeps what lies beneath it.

    The others lose the offsets of faults, which will be added again. Roads and rivers set their own heights.
    """
    assert isinstance(field.carve, Carver)
    table, lattice = field.carve.table, field.lattice
    if not len(table):
        return heights
    brushed = heights.array.copy()
    columns = np.array([cz * lattice.nx + cx for cx, cz in lattice.columns_in(box)])
    faults = Segments(field, table[table["feature"] % 4 == STAGES.index(Fault)], columns)
    for cx, cz in faults.columns:
        part = lattice.own((cx, 0, cz)).clip(box)
        offsets = Workspace(field.gpu, lattice, part)
        field.gpu.clear(offsets.buffer, 4 * offsets.box.samples)
        faults.carve_workspace((cx, cz), offsets)
        brushed[part.within(box)] = heights.array[part.within(box)] - offsets.read(part)
    for piece in box.pieces(PIECE_SAMPLES):
        is_kept = heights.array[piece.within(box)] == queries.heights(field, piece)
        np.copyto(brushed[piece.within(box)], brushed_tops(field, piece, "tops").read(piece), where=is_kept)
    return brushed
