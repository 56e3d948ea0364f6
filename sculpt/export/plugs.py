"""The mesh that fills the holes of an engine's heightmap, and meets it exactly along their rims."""

from collections.abc import Callable

import numpy as np

from sculpt.export.caves import kept_in, surface_in
from sculpt.export.cutting import cut_at_grid
from sculpt.export.job import Job
from sculpt.export.layout import Layout
from sculpt.export.places import Places
from sculpt.geometry.parts import welded
from sculpt.geometry.triangles import Triangles


def plug(job: Job, layout: Layout, holes: Places, stored: Callable[[np.ndarray], np.ndarray]) -> Triangles:
    """In the world's metres. `holes` are cells of the layout, and `stored` gives heights as the engine has them."""
    cell_size, (x_step, z_step) = job.field.lattice.cell_size, layout.steps
    surface = surface_in(job, holes.scaled(x_step, z_step))
    cells = surface.vertices[:, ::2][surface.triangles].mean(axis=1).T
    surface = surface._replace(vertices=surface.vertices * (1 / x_step, cell_size, 1 / z_step))
    if layout.steps != (1, 1):
        ring = holes.spread(1, 1).within(layout.covered[1] - 1, layout.covered[0] - 1) - holes
        surface = kept_in(cut_at_grid(surface, ring.scaled(x_step, z_step, reach=0.01).has(*cells)), holes)
    _meet(surface.vertices, layout, holes, stored)
    metres = surface.vertices * (x_step * cell_size, 1, z_step * cell_size)
    return welded(surface._replace(vertices=metres.astype(np.float32)))


def _meet(vertices: np.ndarray, layout: Layout, holes: Places, stored: Callable[[np.ndarray], np.ndarray]) -> None:
    """Moves each vertex that touches a cell of the heightmap onto that cell's straight side."""
    xz, last = vertices[:, ::2], np.array(layout.covered[::-1]) - 2
    before, after = (np.clip(cells, 0, last).astype(int).T for cells in (np.ceil(xz) - 1, np.floor(xz)))
    inner = np.logical_and.reduce([holes.has(x[0], z[1]) for x in (before, after) for z in (before, after)])
    rim = vertices[~inner]
    start, end = np.floor(rim[:, ::2]).astype(int), np.ceil(rim[:, ::2]).astype(int)
    first, second = (stored(layout.whole.heights_at(*sample.T)).astype(np.float64) for sample in (start, end))
    along = (rim[:, ::2] - start).max(axis=1)
    # Up a wall, many vertices are nearly equally far along, so there they keep their heights instead.
    is_steep = np.abs(second - first) > layout.whole.field.lattice.cell_size * max(layout.steps)
    along[is_steep] = np.clip((rim[:, 1] - first)[is_steep] / (second - first)[is_steep], 0, 1)
    rim[:, ::2], rim[:, 1] = start + (end - start) * along[:, None], first + (second - first) * along
    vertices[~inner] = rim
