"""The way in to every export: it chooses the exporter, and refuses options that are not that one's."""

import inspect
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sculpt.errors import SculptError
from sculpt.export import engines, mjcf
from sculpt.export.heightmaps import CODED_SUFFIXES, FLOAT_SUFFIXES, export_heightmap
from sculpt.export.instances import export_table, for_preset, write_for_engine
from sculpt.export.job import Exported, Job
from sculpt.export.maps import export_normals, export_splats
from sculpt.export.mesh_options import mesh_options
from sculpt.export.meshes import export_mesh
from sculpt.export.notes import typed, write_notes
from sculpt.export.staging import staging
from sculpt.field.field import sea_level_of
from sculpt.formats.files import PathLike, checked_path, quoted, writing
from sculpt.formats.legend import ENDING, read_legend
from sculpt.formats.meshes import MESH_SUFFIXES

_PRESETS: dict[str, Callable[..., None]] = {
    "unity": engines.unity,
    "unreal": engines.unreal,
    "godot": engines.godot,
    "mujoco": mjcf.mujoco,
}
_MAPS = {"normal": export_normals, "splat": export_splats}

EXPORT_SUFFIXES = (*CODED_SUFFIXES, *FLOAT_SUFFIXES, *MESH_SUFFIXES, ".csv")
PRESETS = tuple(_PRESETS)


def options_of(target: str) -> dict[str, Any]:
    """The options of `World.export` for a suffix, such as ".png", or for a preset, with their defaults."""
    name = target.lower() if isinstance(target, str) else ""
    if name in PRESETS:
        own = list(inspect.signature(_PRESETS[name]).parameters.values())[2:]
        return {each.name: each.default for each in own} | {"instances": None}
    if name == ".csv":
        return {"bounds": None}
    if name in MESH_SUFFIXES:
        return dict(mesh_options(name))
    if name in CODED_SUFFIXES:
        return {"map": "height", "height_range": None} if name == ".png" else {"height_range": None}
    if name in FLOAT_SUFFIXES:
        return {}
    known = ", ".join((*EXPORT_SUFFIXES, *PRESETS))
    raise SculptError(f"there is no export to {reprlib.repr(target)}; choose one of {known}")


def export(job: Job, path: PathLike, preset: str | None = None, **options: Any) -> Exported:
    """Writes the file at `path`, by its suffix, or fills the folder there for a preset."""
    place = checked_path(path)
    target = _target(place, preset)
    known = options_of(target)
    if unknown := [name for name in options if name not in known]:
        others = f"it takes {', '.join(known)}" if known else "it takes no options"
        raise SculptError(f"a {target} export has no option {' or '.join(map(repr, unknown))}; {others}")

    done = 0.0

    def progress(share: float) -> None:
        nonlocal done
        job.field.gpu.guard.checkpoint()
        if done < share < 1:
            job.progress(done := share)

    working = replace(job, progress=progress)
    if preset is not None:
        things = for_preset(working.part(0, 0.1), options.pop("instances", None))
        with staging(place / "terrain.txt") as stage:
            _PRESETS[target](working if things is None else working.part(0.1, 0.9), stage, **options)
            if things is not None:
                write_for_engine(working.part(0.9, 1), stage, things, target)
            job.notes += _water_notes(job)
            write_notes(job.notes, stage.path("terrain.txt"))
        files = stage.files
    elif target == ".csv":
        files = export_table(working, place, **options)
    elif target in MESH_SUFFIXES:
        files = export_mesh(working, place, **options)
    else:
        files = _export_raster(working, place, **options)
    job.progress(1.0)
    return Exported(tuple(files), tuple(job.notes))


def _water_notes(job: Job) -> Iterator[str]:
    if (sea := sea_level_of(job.field.plan)) is not None:
        yield f"the sea is left out; add a water plane at a height of {typed(sea)} m"
    if job.scenery.shown_look().water:
        yield 'rivers and lakes are left out; world.map.export("water", "water.tif") gives their depths'


def _target(path: Path, preset: object) -> str:
    """The suffix or the preset, in lower case."""
    suffix = path.suffix.lower()
    if preset is None:
        if suffix not in EXPORT_SUFFIXES:
            raise SculptError(
                f"cannot export to {quoted(path)}: the name must end in one of {', '.join(EXPORT_SUFFIXES)}, "
                "or be a folder with a preset"
            )
        return suffix
    if not isinstance(preset, str) or preset.lower() not in PRESETS:
        raise SculptError(f"preset must be one of {', '.join(PRESETS)}, not {reprlib.repr(preset)}")
    with writing(path):
        is_file = not path.is_dir() and (path.exists() or suffix in (*EXPORT_SUFFIXES, ".xml"))
    if is_file:
        raise SculptError(f"a preset writes several files, and {quoted(path)} names one; give a folder")
    return preset.lower()


def _export_raster(job: Job, path: Path, map: object = "height", height_range: object = None) -> list[Path]:
    if not isinstance(map, str) or map not in ("height", *_MAPS):
        raise SculptError(f'map must be "height", "normal" or "splat", not {reprlib.repr(map)}')
    if map == "height":
        return export_heightmap(job, path, height_range)
    if height_range is not None:
        raise SculptError(f"a {map} map has no option 'height_range'; leave it out")
    with writing(path):
        had_legend = path.is_file() and read_legend(path, [])
        files = _MAPS[map](job, path)
        if had_legend:
            path.with_name(path.name + ENDING).unlink(missing_ok=True)
    return files
