"""Plans the square grid that `crop` and `resample` ask for. It needs no file."""

from dataclasses import dataclass

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError

SMALLER = "take a part with crop=(x0, z0, x1, z1), or a wider spacing with resample"
_SLACK = 1e-3  # Cells by which rounding may push a sample past a bound without losing it.


@dataclass(frozen=True)
class Grid:
    origin: np.ndarray
    """The (x, z) of the first sample, in metres from the file's north-west sample."""
    cell_size: float
    shape: tuple[int, int]

    @property
    def to_metres(self) -> np.ndarray:
        """3 x 3: takes (col, row, 1) to (x, z, 1), measured as `origin` is."""
        x, z = self.origin
        return np.array([[self.cell_size, 0, x], [0, self.cell_size, z], [0, 0, 1]])


def plan_grid(
    extent: np.ndarray,
    spacing: float,
    resample: float | None,
    crop: tuple[float, ...] | None,
    notes: list[str],
) -> Grid:
    """The grid over a file that reaches `extent` metres east and south, with samples `spacing` apart."""
    cell_size = resample or spacing
    covers = f"{extent[0]:,.7g} x {extent[1]:,.7g} m"
    start, stop = np.zeros(2), extent
    if crop is not None:
        start, stop = np.reshape(crop, (2, 2))
        if (start < 0).any() or (start >= extent).any():
            raise SculptError(f"crop starts outside it; give metres from its north-west sample, within {covers}")
        if (stop > extent + _SLACK * cell_size).any():
            notes.append(f"crop was cut short at the edge of the file, which covers {covers}")
        stop = np.minimum(stop, extent)
        if resample is None:
            # Starting between samples would interpolate, and so change, every height.
            asked, start = start, np.abs(np.ceil(start / cell_size - _SLACK)) * cell_size
            if (start - asked > _SLACK * cell_size).any():
                notes.append(f"crop starts at the first sample inside it, ({start[0]:.7g}, {start[1]:.7g})")

    with np.errstate(over="ignore"):
        cols, rows = np.floor((stop - start) / cell_size + _SLACK) + 1
    size = f"at {cell_size:g} m the result would have {rows:,.9g} x {cols:,.9g} samples"
    if min(rows, cols) < 2:
        raise SculptError(f"{size}, and the least is 2 x 2; use a larger crop or a smaller resample")
    if max(rows, cols) > checks.LATTICE_LIMIT + 1:
        raise SculptError(
            f"{size}, and the most is {checks.LATTICE_LIMIT + 1:,} a side; {SMALLER} (it covers {covers})"
        )
    return Grid(start, cell_size, (int(rows), int(cols)))
