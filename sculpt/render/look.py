"""How a world is lit and coloured, and how much work a frame may spend on that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.layers.catalogue import LAYERS
from sculpt.render.materials import Material

_FLAGS = ("snow", "water", "biomes", "roads")


@dataclass(frozen=True, kw_only=True)
class Look:
    """None of it changes the terrain. Angles are in degrees, and heights in metres."""

    sun_azimuth: float = 112.0
    """Clockwise from north."""
    sun_elevation: float = 30.0
    snow: bool = True
    snow_line: float | None = None
    """By default, generated mountains have their own and other land has none."""
    fog: float = 1.0
    """As a multiple of a light haze, which scales with the world."""
    water: bool = False
    """Whether the map's rivers and lakes show. Drawn rivers and springs turn them on in any case."""
    biomes: bool = False
    """Whether the map's biomes choose what covers gentle ground. Painted ones turn that on in any case."""
    roads: bool = True
    """Whether roads are surfaced with gravel."""
    scatter: bool | None = None
    """Whether the world's trees, bushes and rocks show. By default they do once a density has been painted."""
    overlay: str | None = None
    """A layer of the map to lay over the ground."""
    materials: tuple[Material, ...] = ()
    """Those that a user has changed: see `World.set_material`."""

    def __post_init__(self) -> None:
        if not isinstance(self.materials, (tuple, list)) or not all(isinstance(m, Material) for m in self.materials):
            raise SculptError("materials must be a sequence of sculpt.Material; world.set_material makes them")
        object.__setattr__(self, "materials", tuple({material.name: material for material in self.materials}.values()))
        flags = _FLAGS if self.scatter is None else (*_FLAGS, "scatter")
        vars(self).update({name: checks.flag(name, getattr(self, name)) for name in flags})
        if self.overlay is not None and (not isinstance(self.overlay, str) or self.overlay not in LAYERS):
            raise SculptError(f"overlay must be None or one of {', '.join(LAYERS)}, not {self.overlay!r}")
        limits = {"sun_azimuth": (-720, 720), "sun_elevation": (1, 90), "fog": (0, 1000)}
        if self.snow_line is not None:
            limits["snow_line"] = (-(10**15), 10**15)
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, checks.number(name, getattr(self, name), low, high))

    @property
    def layers(self) -> list[str]:
        """Those of the map that it needs."""
        names = self.water and "water", self.biomes and "biome", self.roads and "road", self.overlay
        return [name for name in names if name]

    @property
    def sun(self) -> np.ndarray:
        """The unit vector toward it."""
        turn, rise = math.radians(self.sun_azimuth), math.radians(self.sun_elevation)
        return np.array([math.sin(turn) * math.cos(rise), math.sin(rise), -math.cos(turn) * math.cos(rise)])


def snow_line_of(plan: Mapping[str, Any], given: float | None = None) -> float | None:
    lowest, highest = plan["base_range"]
    has_own = given is None and plan.get("kind") == "mountains" and highest > lowest
    return lowest + 0.7 * (highest - lowest) if has_own else given


class Quality(NamedTuple):
    sun_taps: int  # With none, the sun's map is not drawn and nothing casts a shadow.
    sky_taps: int
    octaves: int  # Of triplanar detail.
    samples: int  # A pixel, in `render`.
    coarseness: float  # Times the pixel tolerance.


QUALITIES = {"low": Quality(0, 4, 0, 1, 2), "medium": Quality(4, 8, 2, 4, 1.4), "high": Quality(8, 16, 4, 4, 1)}


def checked_quality(name: object) -> str:
    if not isinstance(name, str) or name not in ("auto", *QUALITIES):
        raise SculptError(f"quality must be one of {', '.join(map(repr, ('auto', *QUALITIES)))}, not {name!r}")
    return name
