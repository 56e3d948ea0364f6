"""A MuJoCo model of the terrain. Our (x, y, z) is its (x, -z, y).

Its height fields have no holes, and it collides a plain mesh as its convex hull. So the rock round caves is cut into
closed solids that collide by signed distance, and the height field is sunk out of the way beneath them.
"""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
lazy from manifold3d import Manifold, Mesh

from sculpt.export.axes import AXES
from sculpt.export.caves import sculpted_cells, straying_cells, surface_in
from sculpt.export.job import Job
from sculpt.export.notes import typed
from sculpt.export.places import Places
from sculpt.export.sheet import Sheet
from sculpt.export.staging import Stage
from sculpt.formats.meshes import write_mesh
from sculpt.formats.raster_writers import write_raw
from sculpt.geometry.triangles import Triangles, ranges
from sculpt.geometry.walls import close

_SIDE = 32
"""Of a solid, in cells. MuJoCo samples distances on a grid of fixed size, so a larger one is less exact."""
_OVERLAP = 3
"""Cells. That grid rounds a solid's edges, so they are kept away from where it alone is the ground."""
_TOLERANCE = 0.15
"""Cells. Where sculpting has left the height field farther than this from the surface, a solid stands in too."""
_EARTH = "0.55 0.48 0.36 1"


def mujoco(job: Job, stage: Stage) -> None:
    lattice = job.field.lattice
    cells = lattice.cols - 1, lattice.rows - 1
    model = Element("mujoco", model="terrain")
    assets, body = SubElement(model, "asset"), SubElement(model, "worldbody")
    SubElement(body, "light", name="terrain_sun", directional="true", dir="1 -0.5 -1.5")

    # The height field slopes down to its sunken samples inside the rock, in the plain cells round the caves.
    sunk, floor = (sculpted_cells(job.field) | straying_cells(job.part(0, 0.2), _TOLERANCE)).spread(0, 1), np.inf
    for part, block in job.part(0.2, 0.8).each(sunk.spread(1, 0).within(*cells).blocks(_SIDE)):
        rock, corner = _rock(part, block.spread(_OVERLAP, _OVERLAP).within(*cells))
        floor = min(floor, (corner[1] - 1) * lattice.cell_size)
        for number, (vertices, triangles) in enumerate(_slabs(rock)):
            name = f"cave_x{block.x[0] // _SIDE}_y{block.z[0] // _SIDE}_{number}"
            vertices = AXES["mujoco"].of(vertices * lattice.cell_size)
            write_mesh(stage.path(f"{name}.stl"), vertices, np.zeros_like(vertices), triangles)
            SubElement(assets, "mesh", name=name, file=f"{name}.stl")
            shared = {"mesh": name, "pos": _vector(*AXES["mujoco"].of(corner * lattice.cell_size))}
            # Rays often miss an sdf geom. They pass through one that cannot be seen, and hit its twin exactly.
            SubElement(body, "geom", shared, name=name, type="sdf", rgba="0 0 0 0")
            SubElement(body, "geom", shared, type="mesh", contype="0", conaffinity="0", rgba=_EARTH)
    solids = len(assets)

    low, high = _write_heights(job.part(0.8 if solids else 0, 1), stage, sunk, floor)
    east, south = (count * lattice.cell_size / 2 for count in cells)
    size, place = _vector(east, south, high - low or 1, 2 * lattice.cell_size), _vector(east, -south, low)
    SubElement(assets, "hfield", name="terrain", file="terrain.bin", size=size)
    SubElement(body, "geom", name="terrain", type="hfield", hfield="terrain", pos=place, rgba=_EARTH)
    ElementTree.indent(model)
    stage.path("terrain.xml").write_text(ElementTree.tostring(model, "unicode") + "\n", "utf-8")
    job.notes += [
        "load or include terrain.xml; the terrain's (x, y, z) is MuJoCo's (x, -z, y), in metres",
        f'its height field has size="{size}" and pos="{place}"',
    ]
    if solids:
        job.notes.append(f"the caves and overhangs collide as sdf geoms, {solids:,} in all")


def _write_heights(job: Job, stage: Stage, sunk: Places, floor: float) -> tuple[float, float]:
    """Returns the lowest and the highest, which MuJoCo scales to 0 and 1."""
    sheet, ends = Sheet.of(job.field), list[float]()

    def bands() -> Iterator[np.ndarray]:
        for band in sheet.bands(job, backward=True):
            heights = band.heights()
            heights[sunk.window(0, int(band.zs[0]), band.shape)] = floor
            ends.extend((float(heights.min()), float(heights.max())))
            yield heights[::-1]

    write_raw(stage.path("terrain.bin"), sheet.shape, bands(), np.array(sheet.shape, "<i4").tobytes())
    return min(ends), max(ends)


def _rock(job: Job, cells: Places) -> tuple[Triangles, np.ndarray]:
    """The rectangle round the cells as a closed solid, in cells from the lowest corner of its surface; and that."""
    x0, z0, x1, z1 = cells.x.min(), cells.z.min(), cells.x.max() + 1, cells.z.max() + 1
    surface = surface_in(job, Places.of_box(x0, z0, x1, z1))
    corner = np.floor(surface.vertices.min(axis=0))
    local = surface._replace(vertices=(surface.vertices - corner).astype(np.float32))
    return close(local, z1 - z0 + 1, x1 - x0 + 1, 1.0), corner


def _slabs(rock: Triangles) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Its vertices and triangles; or, if it is tall, those of each overlapping layer that has some of the surface."""
    heights = rock.vertices[:, 1]
    if heights.max() < _SIDE + 2 * _OVERLAP:
        yield rock.vertices, rock.triangles
        return
    solid = Manifold(Mesh(rock.vertices, rock.triangles.astype(np.uint32)))
    spans = (heights[rock.triangles[(heights[rock.triangles] >= 0).all(axis=1)]] // _SIDE).astype(int)
    for layer in np.unique(ranges(spans.min(axis=1), np.ptp(spans, axis=1) + 1)).tolist():
        # Vertices lie on whole heights, so the cuts are made between those.
        low, high = layer * _SIDE - _OVERLAP - 0.5, (layer + 1) * _SIDE + _OVERLAP + 0.5
        slab = solid.trim_by_plane((0, 1, 0), low).trim_by_plane((0, -1, 0), -high).to_mesh()
        yield slab.vert_properties, slab.tri_verts.astype(np.int32)


def _vector(*numbers: float) -> str:
    return " ".join(map(typed, numbers))
