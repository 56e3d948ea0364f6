"""The command that cuts a layer of the map into tiles."""

from pathlib import Path
from typing import Annotated

import typer

from sculpt import Map, SculptError
from sculpt.cli.arguments import File, Verbose
from sculpt.cli.report import Report, note
from sculpt.cli.source import Source, with_source


@with_source
def tiles(
    source: Source,
    file: File,
    folder: Annotated[Path, typer.Argument(help="Where z/x/y.png and tiles.json go.", metavar="DIR")],
    layer: Annotated[str, typer.Option(help=f"One of {', '.join(Map.LAYERS)}.", metavar="NAME")] = "color",
    concurrency: Annotated[
        int | None, typer.Option(help="Tiles written at once. By default one for each core.", metavar="N", min=1)
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Write a layer of the map as a pyramid of PNG tiles, for a web map."""
    if layer not in Map.LAYERS:
        raise SculptError(f"--layer must be one of {', '.join(Map.LAYERS)}, not {layer!r}")
    with Report(6, verbose) as report:
        with report.phase("load"):
            world = source.load(file)
        with report.phase("layers", 2):
            refreshed = world.map.refresh(layer)
        with report.phase("tiles", 3) as progress:
            exported = world.map.tiles(layer, folder, concurrency, progress)
    if verbose:
        typer.echo(refreshed, err=True)
    note(*exported.notes)
    typer.echo(f"wrote {len(exported.files):,} files in {folder}")
