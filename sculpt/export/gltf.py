"""Meshes with the world's look as vertex colours."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sculpt.export.job import Job
from sculpt.formats.meshes import check_mesh_size, write_parts
from sculpt.geometry.parts import Part, numbered
from sculpt.geometry.triangles import Triangles
from sculpt.render import bake


def coloured(job: Job, parts: Iterable[Part], spacing: float) -> Iterator[Part]:
    """`spacing` is the metres between vertices."""
    return (part._replace(colours=bake.colours(job.scenery, *part.fresh_points(), spacing)) for part in parts)


def write_glb(job: Job, path: Path, surface: Triangles) -> None:
    """Any triangles of the world's surface at full resolution, in its own metres and axes."""
    check_mesh_size(path, len(surface.vertices), len(surface.triangles), True)
    write_parts(path, coloured(job, [numbered(surface)], job.field.lattice.cell_size))
