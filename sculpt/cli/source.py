"""The options that say how to read a terrain file, shared by every command."""

import functools
import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from sculpt import WORLD_SUFFIX, SculptError, SculptWarning, World
from sculpt.cli.report import note


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Reading the file")


@dataclass(frozen=True)
class Source:
    cell_size: Annotated[float | None, _option("Metres between samples, if the file does not say.", "M")] = None
    height_range: Annotated[
        tuple[float, float] | None, _option("Metres of an image's lowest and highest code.", "LO HI")
    ] = None
    resample: Annotated[float | None, _option("A new spacing, in metres.", "M")] = None
    crop: Annotated[
        tuple[float, float, float, float] | None, _option("Metres from the north-west sample.", "X0 Z0 X1 Z1")
    ] = None
    nodata: Annotated[str, _option("What gaps become: auto, fill or a height in metres.", "HOW")] = "auto"
    height_unit: Annotated[str | None, _option("Of the file's heights: m, ft, us-ft, km, dm, cm or mm.", "UNIT")] = None
    encoding: Annotated[str | None, _option("Of a colour map tile: terrarium or terrain-rgb.", "NAME")] = None
    shape: Annotated[tuple[int, int] | None, _option("Of a RAW file that is not square.", "ROWS COLS")] = None
    byte_order: Annotated[str | None, _option("Of a RAW file: little or big.", "ORDER")] = None
    flip_rows: Annotated[bool | None, _option("The file starts with its south row, as Unity's RAW does.")] = None
    sea_level: Annotated[float | None, _option("The height of a sea, for coasts and islands.", "M")] = None

    def options(self, file: Path | None) -> dict[str, Any]:
        """Those that were given, for `World.from_file`."""
        given = {item.name: value for item in fields(self) if (value := getattr(self, item.name)) != item.default}
        if given and file is None:
            raise SculptError("the options for reading a file were given, but no file; name one or leave them out")
        if given and file and file.suffix.lower() == WORLD_SUFFIX:
            raise SculptError("the options for reading a heightmap do not apply to a saved world; leave them out")
        with suppress(ValueError):
            given["nodata"] = float(self.nodata)
        return given

    def load(self, file: Path | None) -> World:
        """Without a file, a generated landscape."""
        options = self.options(file)
        if file is None:
            return World.generate()
        if file.suffix.lower() == WORLD_SUFFIX:
            with warnings.catch_warnings(record=True, action="always", category=SculptWarning) as caught:
                world = World.open(file)
            note(*(warning.message for warning in caught))
            return world
        with warnings.catch_warnings(action="ignore", category=SculptWarning):
            world = World.from_file(file, **options)
        note(*world.notes)
        return world


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of Source in place of the command's `source` parameter."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        command(source=Source(**{item.name: arguments.pop(item.name) for item in fields(Source)}), **arguments)

    parameters = {**inspect.signature(command).parameters, **inspect.signature(Source).parameters}
    del parameters["source"]
    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters.values()]
    wrapper.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return wrapper
