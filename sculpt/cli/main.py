"""The commands."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from sculpt import IMAGE_SUFFIXES, Camera, SculptError, device_info
from sculpt.cli.arguments import File, OptionalFile, Verbose, check_suffix, keep_input
from sculpt.cli.convert import convert
from sculpt.cli.demo import SMALLEST, Sculpture
from sculpt.cli.report import Report, note
from sculpt.cli.source import Source, with_source
from sculpt.cli.tiles import tiles
from sculpt.viewer.launch import edit
lazy from sculpt.viewer.window import has_display

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
)

Size = Annotated[tuple[int, int], typer.Option(help="The picture's pixels.", metavar="WIDTH HEIGHT")]
Place = tuple[float, float, float] | None


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"sculpt {version('sculpt')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Sculpt terrain with caves and overhangs, on the GPU."""


@app.command()
@with_source
def view(source: Source, file: OptionalFile = None) -> None:
    """Sculpt in a window: a saved world, a heightmap, or a generated landscape."""
    options = source.options(file)
    if not has_display():
        raise SculptError("there is no display to open a window on; sculpt demo and sculpt render need none")
    edit(file, **options)


@app.command()
@with_source
def demo(
    source: Source,
    file: OptionalFile = None,
    out: Annotated[Path, typer.Option(help="The folder for terrain.glb, terrain.png and terrain.sculpt.")] = Path(
        "out"
    ),
    size: Size = (1280, 720),
    verbose: Verbose = False,
) -> None:
    """Sculpt hills, a tunnel and an arch into a heightmap, or into a generated landscape."""
    for name in ("terrain.png", "terrain.sculpt"):
        keep_input(file, out / name)
    with Report(6, verbose) as report:
        with report.phase("load"):
            world = source.load(file)
        with report.phase("sculpt"):
            if min(world.shape) < SMALLEST:
                finer = (min(world.shape) - 1) * world.cell_size / (4 * SMALLEST)
                note(f"the world is too small to hold the sculpture; try --resample {finer:.2g}")
            sculpture = Sculpture(world)
            for brush, path in sculpture.strokes():
                world.apply(brush, path)
        with report.phase("save"):
            world.save(out / "terrain.sculpt")
        with report.phase("render"):
            world.render(out / "terrain.png", sculpture.camera(), size)
        with report.phase("mesh"):
            mesh = world.mesh(closed=True)
        with report.phase("write"):
            mesh.save(out / "terrain.glb")
    typer.echo(f"wrote {out / 'terrain.glb'} ({len(mesh.triangles):,} triangles), terrain.png and terrain.sculpt")


@app.command()
@with_source
def render(
    source: Source,
    file: File,
    out: Annotated[Path, typer.Argument(help="A .png or .jpg picture.")],
    size: Size = (1280, 720),
    eye: Annotated[
        Place, typer.Option(help="Where the camera is. By default it frames the world.", metavar="X Y Z")
    ] = None,
    target: Annotated[Place, typer.Option(help="What it looks at.", metavar="X Y Z")] = None,
    debug: Annotated[
        str | None,
        typer.Option(
            help="wireframe, level, kind or seams; or the scatter's spacing, regions, chunks or conflicts.",
            metavar="VIEW",
        ),
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Draw a lit picture of a heightmap or a world."""
    check_suffix(out, IMAGE_SUFFIXES)
    keep_input(file, out)
    if (eye is None) != (target is None):
        raise SculptError("--eye and --target go together; give both or neither")
    camera = Camera(eye, target) if eye and target else None
    with Report(2, verbose) as report:
        with report.phase("load"):
            world = source.load(file)
        with report.phase("render"):
            world.render(out, camera, size, debug=debug)
    typer.echo(f"wrote {out}")


app.command()(convert)
app.command()(tiles)


@app.command()
@with_source
def info(source: Source, file: OptionalFile = None, verbose: Verbose = False) -> None:
    """Print facts about the device, and about a heightmap or a world as sculpt reads it."""
    with Report(2, verbose) as report:
        with report.phase("device"):
            facts = {
                "sculpt": version("sculpt"),
                "device": "{name} ({kind}, {backend}, {driver})".format(**device_info()),
            }
        if file:
            with report.phase("load"):
                world = source.load(file)
                heights, stats = world.heights(), world.stats()
            (rows, cols), cell = world.shape, world.cell_size
            facts |= {
                "samples": f"{rows} rows x {cols} columns",
                "cell size": f"{cell:g} m",
                "volumes": f"{stats.volume_columns} of {stats.columns} columns, in {stats.volume_chunks} chunks",
                "history": f"{len(world.history)} steps, {stats.undoable} of them undoable",
                "extent": "{:g} m east x {:g} m south".format(*world.extent),
                "heights": f"{heights.min():g} to {heights.max():g} m",
            }
    for name, fact in facts.items():
        typer.echo(f"{name:<11}{fact}")


def main(arguments: list[str] | None = None) -> int:
    """Runs a command. Every error that a user can cause is one line on stderr."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments:
        arguments = ["view" if has_display() else "demo"]
        if arguments == ["demo"]:
            note("there is no display for the viewer, so this is the headless demo")
    try:
        return app(arguments, prog_name="sculpt", standalone_mode=False) or 0
    except SculptError as error:
        message, status = str(error), 1
    except MemoryError:
        message, status = "out of memory; use --crop or --resample to make the world smaller", 1
    except typer.TyperException as error:
        message, status = f"{error.format_message()} (see sculpt --help)", 2
    typer.echo(f"sculpt: {' '.join(message.splitlines())}", err=True)
    return status
