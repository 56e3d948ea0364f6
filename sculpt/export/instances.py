"""A world's scatter as a CSV table, or as glTF with EXT_mesh_gpu_instancing."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sculpt import checks
from sculpt.export.axes import AXES, Axes
from sculpt.export.job import Job
from sculpt.export.staging import Stage, staging
from sculpt.formats.glb import glb_in
from sculpt.formats.meshes import write_mesh, write_parts
from sculpt.formats.spool import lots
from sculpt.geometry.parts import Part, numbered
from sculpt.geometry.triangles import Triangles
from sculpt.scatter.planting import Instances
from sculpt.scatter.settings import Kind
from sculpt.scatter.stored import model_of


def export_table(job: Job, path: Path, bounds: object = None) -> list[Path]:
    things = job.scenery.instances(bounds, job.part(0, 0.5).progress)
    with staging(path) as stage:
        _write_table(job.part(0.5, 1), stage.path(path.name), things, Axes())
    job.notes.append(f"{len(things):,} instances, in {Axes().says}")
    return stage.files


def for_preset(job: Job, is_wanted: object) -> Instances | None:
    """By default there are some if the look shows them. This comes first, so that too many are refused at once."""
    if not (job.scenery.shown_look().scatter if is_wanted is None else checks.flag("instances", is_wanted)):
        return None
    return job.scenery.instances(None, job.progress)


def write_for_engine(job: Job, stage: Stage, things: Instances, preset: str) -> None:
    axes, kinds = AXES[preset], job.scenery.planting.scatter.kinds
    _write_table(job, stage.path("instances.csv"), things, axes)
    suffix = ".stl" if preset == "mujoco" else ".glb"
    for number in np.unique(things.kind).tolist():
        part, file = _part_of(kinds[number]), stage.path(f"model_{number}{suffix}")
        if suffix == ".stl":
            vertices, normals = (axes.of(array).astype("f4") for array in part.mesh[:2])
            write_mesh(file, vertices, normals, part.mesh.triangles)
        else:
            write_parts(file, [part])
    job.notes.append(f"instances.csv places {len(things):,} of model_KIND{suffix}, in this engine's {axes.says}")
    if suffix == ".glb" and len(things):
        write_instanced(stage.path("instances.glb"), things, kinds)
        job.notes.append(
            "instances.glb is all of them, to be placed as any caves.glb is, for importers with EXT_mesh_gpu_instancing"
        )


def write_instanced(path: Path, things: Instances, kinds: Sequence[Kind], after: Path | None = None) -> None:
    """A node for each kind that occurs. They follow all that is in the file `after`."""
    with path.open("wb") as stream, glb_in(stream, 2 * len(kinds), after) as glb:
        material = glb.material("scatter")
        for number in np.unique(things.kind).tolist():
            own = things[things.kind == number]
            half, zero = np.radians(own.rotation.astype(float)) / 2, np.zeros(len(own))
            rotation, scale = np.column_stack([zero, np.sin(half), zero, np.cos(half)]), own.scale[:, None].repeat(3, 1)
            glb.instanced(kinds[number].name, _part_of(kinds[number]), material, own.position, rotation, scale)


def _part_of(kind: Kind) -> Part:
    shape = model_of(kind.model).levels[0]
    # A file's normals can be of any length, or of none, and glTF's must be of one.
    lengths = np.linalg.norm(shape.normals, axis=1, keepdims=True)
    normals = np.where(lengths > 1e-6, shape.normals / lengths.clip(1e-6), np.array([0, 1, 0], "f4"))
    return numbered(Triangles(shape.vertices, normals, shape.triangles))._replace(colours=shape.colours.clip(0, 1))


def _write_table(job: Job, path: Path, things: Instances, axes: Axes) -> None:
    # A spreadsheet would run a name that starts as a formula does.
    names = ["'" * (kind.name.lstrip()[:1] in "=+-@") + kind.name for kind in job.scenery.planting.scatter.kinds]
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["kind", "name", "x", "y", "z", "yaw", "scale"])
        for _, rows in job.each(list(lots(np.arange(len(things))))):
            some, kinds = things[rows], things.kind[rows].tolist()
            numbers = *axes.of(some.position).T, (axes.start + axes.turn * some.rotation) % 360, some.scale
            columns = [[f"{value:.9g}" for value in column.tolist()] for column in numbers]
            table.writerows(zip(kinds, [names[kind] for kind in kinds], *columns, strict=True))
