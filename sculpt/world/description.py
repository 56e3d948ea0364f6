"""What a world's file keeps beside its terrain and history: where its heights came from, and how it looks."""

from dataclasses import asdict
from typing import Any

from sculpt import checks
from sculpt.formats.files import PathLike, unreadable
from sculpt.formats.georeference import Georeference
from sculpt.history import codec
from sculpt.render.look import Look
from sculpt.render.materials import Material


def describe(georeference: Georeference | None, notes: tuple[str, ...], look: Look) -> dict[str, Any]:
    return {"georeference": georeference and asdict(georeference), "notes": list(map(str, notes)), "look": asdict(look)}


def read_description(path: PathLike, about: dict[str, Any]) -> tuple[Georeference | None, tuple[str, ...], Look]:
    try:
        with codec.parsing("its georeference or look"):
            if place := about["georeference"]:
                numbers = [checks.number("to_crs", value) for value in (place["centre_east"], *place["to_crs"])]
                east, a, b, c, d, e, f = numbers
                place = Georeference(str(place["crs"]), (a, b, c, d, e, f), east)
            look = about["look"] | {
                "materials": [Material(**material) for material in about["look"].get("materials", ())]
            }
            return place or None, tuple(map(str, about["notes"])), Look(**look)
    except codec.Damaged as error:
        raise unreadable(path, f"the file is damaged: {error}") from error
