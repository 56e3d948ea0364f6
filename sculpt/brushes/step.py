"""A finished stroke as a plain value, and as JSON."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.brushes import erosion, height, paint, paste, volume
from sculpt.brushes.base import Brush
from sculpt.errors import SculptError

_MOST_REPEATS = 1_000_000


def checked_brush(brush: object) -> Brush:
    if not isinstance(brush, Brush) or not hasattr(brush, "shader"):
        raise SculptError(f"expected a brush such as Raise(radius=10), not {brush!r}")
    return brush


def checked_path(path: npt.ArrayLike) -> np.ndarray:
    """(n, 2) or (n, 3)."""
    array = checks.points("path", path, (2, 3))
    if array.ndim > 2:
        raise SculptError(f"path must be one point or a sequence of them, not an array of shape {array.shape}")
    return array.reshape(-1, array.shape[-1])


@dataclass(frozen=True, init=False, slots=True)
class Step:
    """One stroke of a history. `dataclasses.replace` makes a changed copy."""

    brush: Brush
    path: tuple[tuple[float, ...], ...]
    """In metres, as it was given."""
    repeats: tuple[int, ...]
    """For each `dab()`, the number of the point that it repeated."""

    def __init__(self, brush: Brush, path: npt.ArrayLike, repeats: Sequence[int] = ()) -> None:
        points = tuple(map(tuple, checked_path(path).tolist()))
        numbers = checks.real_array("repeats", repeats).ravel().tolist()
        if not points or len(numbers) > _MOST_REPEATS:
            raise SculptError(f"a step needs at least one point, and at most {_MOST_REPEATS:,} repeats")
        numbers = sorted(checks.integer("each of repeats", number, 0, len(points) - 1) for number in numbers)
        self.fill(checked_brush(brush), points, tuple(numbers))

    def fill(self, brush: Brush, path: tuple[tuple[float, ...], ...], repeats: tuple[int, ...]) -> Step:
        """Unchecked, for a stroke that has just used these values."""
        object.__setattr__(self, "brush", brush)
        object.__setattr__(self, "path", path)
        object.__setattr__(self, "repeats", repeats)
        return self


@cache
def _kinds() -> dict[str, type[Brush]]:
    found = {**vars(height), **vars(volume), **vars(paint), **vars(paste), **vars(erosion)}
    brushes = {name: kind for name, kind in found.items() if isinstance(kind, type) and issubclass(kind, Brush)}
    return {name: kind for name, kind in brushes.items() if hasattr(kind, "shader") and not name.startswith("_")}


def to_json(step: Step) -> dict[str, Any]:
    """A user's subclass of a brush is written as that brush."""
    kind = next(kind for kind in type(step.brush).__mro__ if _kinds().get(kind.__name__) is kind)
    settings = {item.name: getattr(step.brush, item.name) for item in fields(kind)}
    return {"brush": kind.__name__, "settings": settings, "path": step.path, "repeats": step.repeats}


def from_json(value: dict[str, Any]) -> Step:
    """Never reads a file, as a brush would if it were given a name in place of an asset."""
    kind, settings = _kinds()[value["brush"]], value["settings"]
    for name, given in settings.items():
        if isinstance(given, str) and (name in kind.assets() or given not in (kind.choices(name) or [given])):
            raise SculptError(f"{name} cannot be {reprlib.repr(given)}")
    return Step(kind(**settings), value["path"], value["repeats"])
