"""Things on the map that can be moved or removed later. Points are (x, z) in metres; only a road heeds a y."""

from dataclasses import dataclass
from typing import Any

import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError

Points = tuple[tuple[float, ...], ...]

MOST_POINTS = 4000


def _points(kind: object, value: object, least: int, keeps_y: bool = False) -> Points:
    array = checks.points("points", value, (2, 3))
    if array.ndim != 2 or not least <= len(array) <= MOST_POINTS:
        raise SculptError(
            f"a {type(kind).__name__} needs a list of {least} to {MOST_POINTS:,} points, not an array of {array.shape}"
        )
    return tuple(map(tuple, (array if keeps_y else array[:, [0, -1]]).tolist()))


@dataclass(frozen=True)
class Feature:
    def __post_init__(self) -> None:
        vars(self).update(self._checked())

    def _checked(self) -> dict[str, Any]:
        raise SculptError("a feature is a Road, a River, a Fault, a Spring or a LandMask")


@dataclass(frozen=True)
class Road(Feature):
    """Level for `width` across, and blended into the ground over `shoulder` on each side.

    With (x, z) points it follows the ground, no steeper than `max_grade`. With (x, y, z) points it keeps their heights.
    """

    points: npt.ArrayLike
    width: float = 8.0
    shoulder: float = 8.0
    max_grade: float = 0.12

    def _checked(self) -> dict[str, Any]:
        return {
            "points": _points(self, self.points, 2, keeps_y=True),
            "width": checks.positive("width", self.width),
            "shoulder": checks.number("shoulder", self.shoulder, 0),
            "max_grade": checks.number("max_grade", self.max_grade, 0, 1000),
        }


@dataclass(frozen=True)
class River(Feature):
    """A channel from its first point to its last, whose bed never rises on the way."""

    points: npt.ArrayLike
    width: float = 8.0
    depth: float = 2.0

    def _checked(self) -> dict[str, Any]:
        sizes = {name: checks.positive(name, getattr(self, name)) for name in ("width", "depth")}
        return {"points": _points(self, self.points, 2), **sizes}


@dataclass(frozen=True)
class Fault(Feature):
    """A scarp `offset` high, up on the left of its way and down on the right, fading over `width` to each side."""

    points: npt.ArrayLike
    offset: float = 10.0
    width: float = 100.0

    def _checked(self) -> dict[str, Any]:
        sizes = {"offset": checks.number("offset", self.offset), "width": checks.positive("width", self.width)}
        return {"points": _points(self, self.points, 2), **sizes}


@dataclass(frozen=True)
class Spring(Feature):
    """A river starts here, however little land drains to it, and finds its own way."""

    xz: npt.ArrayLike

    def _checked(self) -> dict[str, Any]:
        if (point := checks.points("xz", self.xz, (2, 3))).ndim != 1:
            raise SculptError(f"a Spring is at one (x, z) point, not an array of shape {point.shape}")
        return {"xz": tuple(point[[0, -1]].tolist())}


@dataclass(frozen=True)
class LandMask(Feature):
    """A polygon that is generated as land, or with `is_land=False` as sea."""

    points: npt.ArrayLike
    is_land: bool = True

    def _checked(self) -> dict[str, Any]:
        return {"points": _points(self, self.points, 3), "is_land": checks.flag("is_land", self.is_land)}


FEATURES = (Road, River, Fault, Spring, LandMask)
