"""Finds the cells that a heightmap cannot hold, and reads their triangles."""

import numpy as np

from sculpt.export.job import Job
from sculpt.export.places import Places
from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.geometry.parts import subset, welded
from sculpt.geometry.triangles import Triangles
from sculpt.meshing.collect import collect

_COLUMNS_AT_ONCE = 16


def overhung_samples(field: Field) -> Places:
    """Those with air under their topmost surface."""
    return Places(*queries.overhung_lines(field).T)


def cells_round(samples: Places, shape: tuple[int, int]) -> Places:
    """Those that have one of the samples as a corner, on a grid of that many (rows, cols) of samples."""
    return samples.spread(1, 0).within(shape[1] - 1, shape[0] - 1)


def sculpted_cells(field: Field) -> Places:
    """Those where the surface is not a plain height field."""
    return cells_round(overhung_samples(field), (field.lattice.rows, field.lattice.cols))


def straying_cells(job: Job, tolerance: float) -> Places:
    """Those of volume columns whose surface is over `tolerance` cells from their two height triangles.

    Besides the sculpted cells, these are sharp lips and creases that run between samples.
    """
    lattice, found = job.field.lattice, [np.empty((2, 0), int)]
    for part, (cx, cz) in job.each(list(job.field.chunks.columns)):
        box = lattice.own((cx, 0, cz)).levels(0, 1)
        surface = surface_in(part, Places.of_box(box.x0, box.z0, box.x1 - 1, box.z1 - 1))
        corners = surface.vertices[surface.triangles] - (box.x0, 0, box.z0)
        col, row = np.minimum(corners[..., ::2].mean(axis=1).astype(int), np.array(box.size[::2]) - 2).T
        heights = queries.heights(job.field, box).astype(np.float64) / lattice.cell_size
        nw, ne, sw, se = (heights[row + dz, col + dx] for dz in (0, 1) for dx in (0, 1))
        x, y, z = np.hstack([corners, (corners + np.roll(corners, 1, axis=1)) / 2]).T
        x, z = x - col, z - row
        east, south = np.where(x + z < 1, ne - nw, se - sw), np.where(x + z < 1, sw - nw, se - ne)
        gaps = np.abs(ne + east * (x - 1) + south * z - y) / np.sqrt(1 + east**2 + south**2)
        found.append(np.stack([col + box.x0, row + box.z0])[:, gaps.max(axis=0) > tolerance])
    return Places(*np.hstack(found))


def note_left_out(job: Job) -> None:
    if job.field.chunks.columns and (cells := len(sculpted_cells(job.field))):
        job.notes.append(
            f"this holds only the topmost surface, so the caves and overhangs in {cells:,} cells were left out; "
            "a mesh or a preset keeps them"
        )


def surface_in(job: Job, cells: Places) -> Triangles:
    """The world's triangles in some of its cells. Positions are float64 and in cells, and whole on the lattice."""
    mesher, columns, parts = job.display.mesher, Places(cells.x // CELLS, cells.z // CELLS), []
    for _, start in job.each(range(0, len(columns), _COLUMNS_AT_ONCE)):
        part = collect(mesher, mesher.full, columns=np.stack([columns.z, columns.x])[:, start:][:, :_COLUMNS_AT_ONCE])
        parts.append(kept_in(part._replace(vertices=_in_cells(part.vertices, job.field.lattice.cell_size)), cells))
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    parts = [part._replace(triangles=part.triangles + start) for part, start in zip(parts, starts, strict=False)]
    return welded(Triangles(*map(np.concatenate, zip(*parts, strict=True))))


def _in_cells(metres: np.ndarray, cell_size: float) -> np.ndarray:
    cells = metres.astype(np.float64) / cell_size
    whole = np.rint(cells)
    return np.where(whole.astype(np.float32) * np.float32(cell_size) == metres, whole, cells)


def kept_in(surface: Triangles, cells: Places) -> Triangles:
    """By where their middles are."""
    x, z = np.floor(surface.vertices[:, ::2][surface.triangles].mean(axis=1)).T
    return subset(surface, cells.has(x, z))[0]
