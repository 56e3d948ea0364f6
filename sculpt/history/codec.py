"""Values and steps as compressed JSON, and what all stored bytes share. See docs/world-file.md.

What is read may have come from anywhere, so a size is checked before it is decompressed.
"""

import json
import struct
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import zstandard

from sculpt.brushes.step import Step, from_json, to_json
from sculpt.errors import SculptError
from sculpt.geometry.asset import Asset
from sculpt.layers.plan import MapStep, Planned, value_from_json, value_to_json

_MOST_JSON_BYTES = 64 << 20


class Damaged(SculptError):
    """Stored bytes do not say what they should."""


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Whatever goes wrong in taking stored values apart is their fault."""
    try:
        yield
    except Damaged:
        raise
    except (
        ValueError,
        ArithmeticError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        struct.error,
        zstandard.ZstdError,
        SculptError,
    ) as error:
        raise Damaged(f"{what} is not valid ({textwrap.shorten(str(error), 300)})") from error


def compress(data: bytes | np.ndarray) -> bytes:
    return bytes(memoryview(zstandard.compress(memoryview(data).cast("B"), 1)))


def check_size(blob: bytes, least: int, most: int) -> bytes:
    if not least <= (size := zstandard.frame_content_size(blob)) <= most:
        raise ValueError(f"it declares a size of {size:,} bytes")
    return blob


def to_text(value: Any, holds_assets: bool = False) -> bytes:
    """JSON, in which an asset is only named, unless it `holds_assets`."""

    def plain(value: Any) -> dict[str, Any]:
        if isinstance(value, Asset):
            return {"array": value.to_text()} if holds_assets else {"asset": value.key}
        return value_to_json(value)

    return json.dumps(value, separators=(",", ":"), default=plain).encode()


def from_text(text: bytes, assets: Mapping[int, Asset]) -> Any:
    def parse(value: dict[str, Any]) -> Any:
        if "array" in value:
            return Asset.from_text(value["array"])
        return assets[value["asset"]] if "asset" in value else value_from_json(value) if "value" in value else value

    return json.loads(text, object_hook=parse)


def step_to_json(step: Step | MapStep) -> dict[str, Any]:
    return {"map": dict(step.changes)} if isinstance(step, MapStep) else to_json(step)


def step_from_json(value: dict[str, Any]) -> Step | MapStep:
    return MapStep(value["map"]) if "map" in value else from_json(value)


def assets_of(steps: Iterable[Step | MapStep]) -> Iterator[Asset]:
    settings = (vars(step.brush) if isinstance(step, Step) else step.changes for step in steps)
    return assets_in({id(each): each for each in settings}.values())


def assets_in(values: Iterable[object]) -> Iterator[Asset]:
    for value in values:
        if isinstance(value, Asset):
            yield value
        elif isinstance(value, Planned):
            yield from assets_in(vars(value).values())
        elif isinstance(value, (dict, list, tuple)):
            yield from assets_in(value.values() if isinstance(value, dict) else value)


def read_assets(rows: Iterable[tuple[int, bytes]]) -> dict[int, Asset]:
    with parsing("one of its images or meshes"):
        assets = {key: Asset.from_bytes(blob) for key, blob in rows}
        if any(key != asset.key for key, asset in assets.items()):  # A save would store it where no step looks.
            raise ValueError("it is not the one that its key names")
        return assets


def pack_json(value: Any, holds_assets: bool = False) -> bytes:
    text = to_text(value, holds_assets)
    if len(text) > _MOST_JSON_BYTES:
        raise SculptError("a stroke of millions of points is too long to store; save with history=False")
    return compress(text)


def unpack_json(blob: bytes, assets: Mapping[int, Asset] | None = None) -> Any:
    """Without `assets`, their names stay as they are."""
    text = zstandard.decompress(check_size(blob, 1, _MOST_JSON_BYTES))
    return json.loads(text) if assets is None else from_text(text, assets)
