"""Kinds of land, each at home in a range of climates."""

import reprlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.coat import MATERIALS

MOST_BIOMES = 255
_COLDEST, _HOTTEST = -1000.0, 1000.0


def _numbers(name: str, value: object, count: int, low: float, high: float) -> tuple[float, ...]:
    if (array := checks.real_array(name, value)).shape != (count,):
        raise SculptError(f"{name} must be {count} numbers, not {reprlib.repr(value)}")
    return tuple(checks.number(name, each, low, high) for each in array.tolist())


def check_name_and_climate(what: str, values: dict[str, Any]) -> None:
    """Of a biome or a kind of scattered thing: checks its name, and cleans the ranges of its climate in place."""
    if not isinstance(name := values["name"], str) or not name.isprintable() or not 0 < len(name) <= 100:
        raise SculptError(f"{what}'s name must be one line of up to 100 letters, not {reprlib.repr(name)}")
    for name, limits in (("temperature", (_COLDEST, _HOTTEST)), ("moisture", (0, 1))):
        low, high = values[name] = _numbers(f"{what}'s {name}", values[name], 2, *limits)
        if low > high:
            raise SculptError(f"{what}'s {name} must go from low to high, not from {low:g} to {high:g}")


@dataclass(frozen=True)
class Biome:
    """Where several suit a place, the last in the map's `biomes` has it. Where none does, the nearest in climate."""

    name: str
    temperature: Sequence[float] = (_COLDEST, _HOTTEST)
    """From and to, in degrees Celsius."""
    moisture: Sequence[float] = (0.0, 1.0)
    colour: Sequence[float] = (0.5, 0.5, 0.5)
    """sRGB, from 0 to 1."""
    material: str = "grass"
    """What covers its gentle ground."""
    trees: float = 0.0
    """How thickly they stand, from 0 to 1."""
    _: KW_ONLY
    under_water: bool = False
    """It lies under the sea, lakes and rivers, instead of on dry land."""
    automatic: bool = True
    """If not, it appears only where it is painted."""

    def __post_init__(self) -> None:
        check_name_and_climate("a biome", vars(self))
        if not isinstance(self.material, str) or self.material not in MATERIALS:
            raise SculptError(f"material must be one of {', '.join(MATERIALS)}, not {reprlib.repr(self.material)}")
        vars(self).update(
            colour=_numbers("a biome's colour", self.colour, 3, 0, 1),
            trees=checks.number("trees", self.trees, 0, 1),
            under_water=checks.flag("under_water", self.under_water),
            automatic=checks.flag("automatic", self.automatic),
        )


BIOMES = (
    Biome("water", colour=(0.27, 0.5, 0.64), material="sand", under_water=True),
    Biome("desert", (8, _HOTTEST), (0, 0.14), (0.82, 0.72, 0.52), "sand"),
    Biome("steppe", (2, 21), (0.14, 0.3), (0.7, 0.68, 0.43), "grass", 0.01),
    Biome("grassland", (2, 21), (0.3, 0.5), (0.53, 0.64, 0.34), "grass", 0.06),
    Biome("forest", (7, 21), (0.5, 0.76), (0.33, 0.53, 0.27), "grass", 0.7),
    Biome("rainforest", (7, 21), (0.76, 1), (0.2, 0.45, 0.26), "moss", 1),
    Biome("savanna", (21, _HOTTEST), (0.14, 0.55), (0.68, 0.66, 0.32), "grass", 0.1),
    Biome("jungle", (21, _HOTTEST), (0.55, 1), (0.14, 0.46, 0.18), "moss", 1),
    Biome("taiga", (1, 7), (0.42, 1), (0.24, 0.41, 0.31), "grass", 0.8),
    Biome("barrens", (-3, 8), (0, 0.14), (0.63, 0.58, 0.5), "gravel"),
    Biome("tundra", (-3, 2), (0.14, 1), (0.56, 0.58, 0.48), "moss", 0.01),
    Biome("snow", (_COLDEST, -3), (0, 1), (0.94, 0.95, 0.97), "snow"),
)
"""Paint stores a biome's number, so new ones may only go on the end."""


def checked_biomes(value: object) -> tuple[Biome, ...]:
    if not isinstance(value, (tuple, list)) or not all(type(each) is Biome for each in value):
        raise SculptError(f"biomes must be a list of sculpt.Biome, not {reprlib.repr(value)}")
    if not 1 <= len(value) <= MOST_BIOMES:
        raise SculptError(f"a map has 1 to {MOST_BIOMES} biomes, not {len(value)}")
    return tuple(value)
