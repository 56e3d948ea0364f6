"""The command that turns any input into any output."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sculpt import EXPORT_SUFFIXES, PRESETS, WORLD_SUFFIX, SculptError, export_options
from sculpt.cli.arguments import File, Verbose, check_suffix, keep_input
from sculpt.cli.report import Report, note
from sculpt.cli.source import Source, with_source

_PRESET_STEMS = ("height", "splat", "layer", "holes", "control")
"""How the names of a preset's pictures and heightmaps begin."""
_MOST_LISTED = 6


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=f"Writing {panel}")


@with_source
def convert(
    source: Source,
    file: File,
    out: Annotated[
        Path, typer.Argument(help=f"A {', '.join(EXPORT_SUFFIXES)} or {WORLD_SUFFIX} file, or a preset's folder.")
    ],
    preset: Annotated[str | None, _option("for an engine", f"One of {', '.join(PRESETS)}.", "NAME")] = None,
    fit: Annotated[str | None, _option("for an engine", "pad (the default), resample or tiles.", "HOW")] = None,
    size: Annotated[int | None, _option("for an engine", "Samples a side, in each heightmap.", "N")] = None,
    map: Annotated[str | None, _option("heightmaps", "A PNG's kind: height, normal or splat.", "KIND")] = None,
    out_range: Annotated[
        tuple[float, float] | None, _option("heightmaps", "Metres of the lowest and highest 16-bit code.", "LO HI")
    ] = None,
    closed: Annotated[bool | None, _option("meshes", "Add walls and a base, as an STL has by default.")] = None,
    lod: Annotated[int | None, _option("meshes", "Each level has a quarter of the triangles.", "N")] = None,
    max_error: Annotated[float | None, _option("meshes", "Simplify, to within this many metres.", "M")] = None,
    look: Annotated[str | None, _option("meshes", "colours, textures or plain.", "KIND")] = None,
    texture_size: Annotated[int | None, _option("meshes", "Pixels a side, in each texture.", "N")] = None,
    tile: Annotated[int | None, _option("meshes", "Write tiles of this many cells a side.", "N")] = None,
    lods: Annotated[int | None, _option("meshes", "Levels of detail for each tile.", "N")] = None,
    size_mm: Annotated[float | None, _option("meshes", "An STL's longer side.", "MM")] = None,
    base_mm: Annotated[float | None, _option("meshes", "The thickness of an STL's base.", "MM")] = None,
    exaggerate: Annotated[float | None, _option("meshes", "Multiplies an STL's heights.", "TIMES")] = None,
    instances: Annotated[bool | None, _option("the scatter", "Whether a .glb or a preset has it.")] = None,
    bounds: Annotated[
        tuple[float, float, float, float] | None, _option("the scatter", "The part that a .csv lists.", "X0 Z0 X1 Z1")
    ] = None,
    history: Annotated[bool | None, _option("worlds", "Whether a .sculpt world keeps its history.")] = None,
    verbose: Verbose = False,
) -> None:
    """Turn a heightmap or a world into a heightmap, a map, a mesh, a list of trees, a world, or an engine's folder."""
    options: dict[str, Any] = {"fit": fit, "size": size, "map": map, "height_range": out_range, "history": history}
    options |= {"closed": closed, "lod": lod, "max_error": max_error, "look": look, "texture_size": texture_size}
    options |= {"tile": tile, "lods": lods, "size_mm": size_mm, "base_mm": base_mm, "exaggerate": exaggerate}
    options |= {"instances": instances, "bounds": bounds}
    given = {name: value for name, value in options.items() if value is not None}
    target = _checked_target(file, out, preset, given)
    with Report(5, verbose) as report:
        with report.phase("load"):
            world = source.load(file)
        if target == WORLD_SUFFIX:
            with report.phase("save", 4):
                world.save(out, **given)
            typer.echo(f"wrote {out}")
            return
        with report.phase("export", 4) as progress:
            exported = world.export(out, preset, progress, **given)
    note(*exported.notes)
    first, *others = exported.files
    if len(others) < _MOST_LISTED:
        typer.echo(f"wrote {', '.join([str(first), *(other.name for other in others)])}")
    else:
        typer.echo(f"wrote {len(exported.files):,} files in {first.parent}")


def _checked_target(file: Path, out: Path, preset: str | None, given: dict[str, Any]) -> str:
    """The suffix or the preset. What can be refused without the input is, since that may be slow to load."""
    keep_input(file, out)
    target = out.suffix.lower() if preset is None else preset.lower()
    if preset is None:
        check_suffix(out, (*EXPORT_SUFFIXES, WORLD_SUFFIX), ", or a folder with --preset")
    elif target not in PRESETS:
        raise SculptError(f"--preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    elif file.suffix.lower() != WORLD_SUFFIX and file.stem.lower().split("_")[0] in _PRESET_STEMS:
        keep_input(file, out / file.name)
    known = ["history"] if target == WORLD_SUFFIX else export_options(target)
    if wrong := [name for name in given if name not in known]:
        flag = "out-range" if wrong[0] == "height_range" else wrong[0].replace("_", "-")
        raise SculptError(f"--{'no-' * (given[wrong[0]] is False)}{flag} does not apply to {target}; leave it out")
    return target
