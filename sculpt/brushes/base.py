"""What all brushes share. A brush's validation and its shader's `Brush` struct follow from its fields."""

import reprlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, partial
from typing import Annotated, Any, ClassVar, NamedTuple, cast, get_type_hints

from sculpt import checks
from sculpt.brushes.effort import PASS, in_proportion
from sculpt.brushes.path import Dab, Placer
from sculpt.brushes.site import Site
from sculpt.errors import SculptError
from sculpt.field.lattice import Lattice
from sculpt.geometry.box import Box
from sculpt.gpu.layout import Struct, Type, f32, u32
lazy from sculpt.brushes.passes import Passes

Check = Callable[[str, Any], Any]


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


class Choice(tuple[str, ...]):
    """The check for one of some words. A shader gets its number."""

    def __call__(self, name: str, value: object) -> str:
        if not isinstance(value, str) or value not in self:
            raise SculptError(f"{name} must be one of {', '.join(map(repr, self))}, not {reprlib.repr(value)}")
        return value


class Loaded(NamedTuple):
    """The check for an asset, which may be given as an array or read from a file."""

    load: Check
    is_optional: bool = True

    def __call__(self, name: str, value: object) -> Any:
        return None if value is None and self.is_optional else self.load(name, value)


# A field's type carries its check, and its type in the shader or None if it gets there some other way.
Length = Annotated[float, checks.positive, f32]
OptionalLength = Annotated[float | None, optional(checks.positive), f32]
Metres = Annotated[float, checks.number, f32]
OptionalMetres = Annotated[float | None, optional(checks.number), f32]
Distance = Annotated[float, partial(checks.number, low=0), f32]
Share = Annotated[float, partial(checks.number, low=0, high=1), f32]
Spacing = Annotated[float, partial(checks.number, low=0.001, high=1000), f32]
Seed = Annotated[int, partial(checks.integer, low=0, high=2**32 - 1), u32]
Count = Annotated[int, partial(checks.integer, low=1, high=1000), u32]
Flag = Annotated[bool, checks.flag, u32]


class _Schema(NamedTuple):
    checks: dict[str, Check]
    defaults: dict[str, Any]
    members: list[str]
    layout: Struct


@cache
def _schema(kind: Any) -> _Schema:
    hints = get_type_hints(kind, include_extras=True)
    notes = {item.name: hints[item.name].__metadata__ for item in fields(kind)}
    members = {name: lanes for name, (_, lanes) in notes.items() if lanes}
    return _Schema(
        {name: check for name, (check, _) in notes.items()},
        {item.name: item.default for item in fields(kind)},
        list(members),
        _layout(tuple(members.items())),
    )


@cache
def _layout(members: tuple[tuple[str, Type], ...]) -> Struct:
    """Brushes with the same fields share one, and so can share a pipeline."""
    return Struct("Brush", **dict(members))


@dataclass(frozen=True)
class Brush:
    """Dabs fall at a stroke's first point, and then every `spacing * radius` metres along it."""

    radius: Length
    spacing: Spacing = field(default=0.25, kw_only=True)

    shader: ClassVar[str]
    sign: ClassVar[float] = 1.0
    """The shader's SIGN, by which a brush and its opposite share one."""
    reads_start: ClassVar[bool] = False
    """Its pointwise shader needs the samples as the stroke found them, even where dabs add up."""
    is_volume: ClassVar[bool] = False
    is_swept: ClassVar[bool] = False
    sees_features: ClassVar[bool] = False
    """Otherwise it works on the terrain beneath them. One that does must change none."""

    def __post_init__(self) -> None:
        schema = self._schema
        for name, check in schema.checks.items():
            if (value := getattr(self, name)) is not schema.defaults[name]:
                object.__setattr__(self, name, check(name, value))

    @classmethod
    def choices(cls, name: str) -> tuple[str, ...]:
        """The words that a field can be set to, or none if it is of another kind."""
        check = _schema(cast(Hashable, cls)).checks.get(name)
        return tuple(check) if isinstance(check, Choice) else ()

    @classmethod
    def assets(cls) -> tuple[str, ...]:
        """The fields that hold an image, a mesh or an array."""
        return tuple(name for name, check in _schema(cast(Hashable, cls)).checks.items() if isinstance(check, Loaded))

    @property
    def _schema(self) -> _Schema:
        return _schema(cast(Hashable, type(self)))

    @property
    def layout(self) -> Struct:
        return self._schema.layout

    @cached_property
    def packed(self) -> bytes:
        return self.pack()

    def pack(self, **changes: float) -> bytes:
        """Its struct, with some values changed. One that is not set is zero."""
        schema, given = self._schema, vars(self) | changes
        values = [(name, given[name] or 0) for name in schema.members]
        return schema.layout.pack(*[self.choices(name).index(v) if isinstance(v, str) else v for name, v in values])

    def check(self, cell_size: float) -> None:
        """Refuses a brush that cannot work at this cell size."""

    def reach(self, cell_size: float) -> float:
        """How far from a dab samples can change, in cells."""
        return self.radius / cell_size

    def work(self, lattice: Lattice) -> float:
        """Of one dab: see `effort.py`. A brush whose settings can make that any size refuses too much."""
        return in_proportion(PASS + self._lines(lattice) / 2)

    def _lines(self, lattice: Lattice) -> float:
        """The most of the world's vertical lines that a dab covers."""
        side = 2 * self.reach(lattice.cell_size)
        return min(side, lattice.rows) * min(side, lattice.cols)

    @property
    def sizes(self) -> tuple[float, ...] | None:
        """The share of the radius at each point of the path, if that varies."""
        return None

    def placer(self, cell_size: float, limits: Box) -> Placer:
        return Placer(self.reach(cell_size), limits, self.is_swept)

    def started(self, first: Site) -> Brush:
        """The brush with any setting that depends on the terrain at a stroke's first point filled in."""
        return self

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Laid(Brush):
    """Only the two ends of its path matter. A live stroke takes it back and lays it again at every new point."""

    def laid(self, first: Site, last: Site) -> tuple[Brush, list[Dab]]:
        """The brush with any setting that depends on the ends filled in, and all its dabs."""
        raise NotImplementedError


@dataclass(frozen=True)
class SoftBrush(Brush):
    """A dab's weight falls smoothly to zero at the radius, from a flat top `hardness * radius` wide.

    Dabs add up. With `accumulate=False` each sample takes only the dab that moves it farthest.
    """

    hardness: Share = field(default=0.0, kw_only=True)
    accumulate: Flag = field(default=True, kw_only=True)
