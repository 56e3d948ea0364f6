"""Which triangles a picture taken from straight above shows truly."""

import math

import numpy as np

from sculpt.export.boxes import any_in
from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.geometry.parts import crossed, unit
from sculpt.geometry.triangles import Triangles
from sculpt.meshing.mesher import Mesher
from sculpt.meshing.outlines import VOLUME_COLUMN

_STEEPEST = 2.0
"""Rise over run. A steeper face would stretch a texel to over twice its width."""
_WIDEST_MARGIN = 24
"""In cells. With texels that need more, hardly any of a volume column would be clear of its caves."""


def seen_from_above(mesher: Mesher, mesh: Triangles, texel: float, slack: float) -> np.ndarray:
    """For texels that many metres wide, and a mesh that strays up to `slack` metres from the true ground."""
    field, corners = mesher.field, mesh.vertices.take(mesh.triangles, axis=0).astype(np.float64)
    is_seen = unit(crossed(corners))[:, 1] >= 1 / math.hypot(1, _STEEPEST)
    is_volume, cell_size = mesher.builds.masks == VOLUME_COLUMN, field.lattice.cell_size
    if not is_volume.any():
        return is_seen
    # The first and last cell of each triangle's bounding box, as [x or z, triangle].
    a, b, c = corners[..., ::2].transpose(1, 2, 0) / cell_size
    far = np.array([[field.lattice.cols - 2], [field.lattice.rows - 2]])
    first = np.clip(np.minimum(np.minimum(a, b), c) + 0.05, 0, far).astype(int)
    last = np.clip(np.maximum(np.maximum(a, b), c) - 0.05, first, far).astype(int)
    doubtful = np.flatnonzero(is_seen & any_in(is_volume, first // CELLS, last // CELLS))
    is_seen[doubtful] = False

    # A texel is read up to one width away, and takes its slope from up to two more.
    margin = math.ceil(texel / cell_size) + 2 * max(int(texel / cell_size), 1)
    doubtful = doubtful[((last - first)[:, doubtful] < CELLS // 2).all(axis=0) & (margin <= _WIDEST_MARGIN)]
    centres = corners[doubtful].mean(axis=1)
    top = queries.height_at(field, centres[:, ::2] / cell_size)
    topmost = doubtful[top - centres[:, 1] < 0.5 * cell_size + slack]
    columns = first[1, topmost] // CELLS * field.lattice.nx + first[0, topmost] // CELLS
    for _, some in queries.groups(columns, topmost):
        low, high = np.maximum(first[:, some] - margin, 0), np.minimum(last[:, some] + margin, far)
        origin = low.min(axis=1, keepdims=True)
        is_seen[some] = ~any_in(_ledges(field, origin[:, 0], high.max(axis=1)), low - origin, high - origin)
    return is_seen


def _ledges(field: Field, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For the cells from one (x, z) to another, as [z, x]: where the topmost surface is steep, or jumps to another."""
    lines = np.stack(np.meshgrid(*map(np.arange, first, last + 2, strict=True)), axis=-1).astype(float)
    top = queries.height_at(field, lines.reshape(-1, 2)).reshape(lines.shape[:2]) / field.lattice.cell_size
    across, down = (np.abs(np.diff(top, axis=axis)) <= _STEEPEST for axis in (1, 0))
    return ~(across[1:] & across[:-1] & down[:, 1:] & down[:, :-1])
