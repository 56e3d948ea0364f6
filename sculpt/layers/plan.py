"""A field's plan: its features, and the settings of its map, scatter and generation, each under a name."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.field import NO_SEA, sea_level_of
from sculpt.field.generate import checked_kind
from sculpt.layers.features import FEATURES, Feature
from sculpt.layers.parameters import VALUE_TYPES, Parameters

PARAMETERS = tuple(item.name for item in fields(Parameters))
GENERATION = ("seed", "kind", "relief", "feature_size", "erosion")
"""A plan has a "kind" only if its base terrain can be generated again."""
BASE = ("base_range", "base_sea")
"""Facts about the base terrain, which nobody sets: its lowest and highest height, and any sea that it was made with."""
_TYPES = {kind.__name__: kind for kind in (*FEATURES, *VALUE_TYPES)}


class Planned:
    """A frozen dataclass from a package above this one that a plan may hold. Files store it by name and fields."""

    def __init_subclass__(cls) -> None:
        _TYPES.setdefault(cls.__name__, cls)


def checked_entry(name: object, value: Any) -> tuple[str, Any]:
    """A feature's name is its number. None stands for no feature, or for a setting's default."""
    if not isinstance(name, str) or name.isdecimal():
        number = checks.integer("a feature's id", int(name) if isinstance(name, str) else name, 1, 2**53)
        if value is not None and type(value) not in FEATURES:
            raise SculptError(f"expected a Road, River, Fault, Spring or LandMask, not {reprlib.repr(value)}")
        return str(number), value
    if name == "scatter":
        if value is not None and type(value) is not _TYPES["Scatter"]:
            raise SculptError(f"scatter must be a sculpt.Scatter, not {reprlib.repr(value)}")
        return name, value
    if name not in (*PARAMETERS, *GENERATION, *BASE):
        raise SculptError(
            f"there is no setting {name!r}; there are {', '.join(dict.fromkeys(PARAMETERS + GENERATION))}"
        )
    if value is None or (name == "sea_level" and isinstance(value, str) and value == NO_SEA):
        return name, value
    if name in PARAMETERS:
        return name, getattr(Parameters(**{name: value}), name)
    if name == "base_range":
        low, high = (checks.number(name, height) for height in value)
        return name, (low, high)
    return name, checked_kind(value) if name == "kind" else checks.number(
        name, value, 0, 1 if name == "erosion" else 1e15
    )


@dataclass(frozen=True, init=False)
class MapStep:
    """A step of a history that sets features, by their ids, or settings, by their names."""

    changes: tuple[tuple[str, Any], ...]

    def __init__(self, changes: Any) -> None:
        try:
            given = dict(changes)
        except (TypeError, ValueError) as error:
            raise SculptError(f"changes must map ids and names to values, not {reprlib.repr(changes)}") from error
        vars(self).update(changes=tuple(checked_entry(*entry) for entry in given.items()))


def features_of(plan: Mapping[str, Any]) -> dict[int, Feature]:
    """Oldest first."""
    return dict(sorted((int(name), value) for name, value in plan.items() if name.isdecimal()))


def parameters_of(plan: Mapping[str, Any]) -> Parameters:
    given = {name: plan[name] for name in PARAMETERS if name in plan}
    given["sea_level"] = sea_level_of(plan)
    return Parameters(**given)


def value_to_json(value: Any) -> dict[str, Any]:
    return {"value": type(value).__name__, "fields": {item.name: getattr(value, item.name) for item in fields(value)}}


def value_from_json(value: dict[str, Any]) -> Any:
    return _TYPES[value["value"]](**value["fields"])
