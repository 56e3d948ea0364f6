"""What grows in a world, and how thickly. Plain values, which a world's plan holds."""

import reprlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.geometry.asset import Asset
from sculpt.layers.biomes import check_name_and_climate
from sculpt.layers.plan import Planned
from sculpt.scatter.models import MODELS
from sculpt.scatter.rules import MOST_RATIO, REGIONS, Rules
from sculpt.scatter.stored import is_model

MOST_KINDS = 32
_SPACING = 4.6
"""The default r_min, in metres for models of their own size: crowns then just close."""


@dataclass(frozen=True)
class Kind(Planned):
    """One sort of thing that is scattered."""

    name: str
    model: str | Asset
    """The name of a built-in one, or what `load_model` gives."""
    region: str = "forest"
    share: float = 1.0
    """Of the places that suit it. Where the shares of several add up to over 1, they are in proportion."""
    _: KW_ONLY
    size: float = 1.0
    temperature: Sequence[float] = (-1000.0, 1000.0)
    """From and to, in degrees Celsius."""
    moisture: Sequence[float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        check_name_and_climate("a kind", vars(self))
        if not (self.model in MODELS if isinstance(self.model, str) else is_model(self.model)):
            raise SculptError(
                f"a model is one of {', '.join(MODELS)}, or sculpt.load_model(path), not {reprlib.repr(self.model)}"
            )
        if not isinstance(self.region, str) or self.region not in REGIONS:
            raise SculptError(f"region must be one of {', '.join(REGIONS)}, not {reprlib.repr(self.region)}")
        vars(self).update(
            share=checks.number("share", self.share, 0, 100),
            size=checks.number("size", self.size, 1e-3, 1e3),
        )


KINDS = (
    Kind("conifer", "conifer", temperature=(-1000, 12.5)),
    Kind("broadleaf", "broadleaf", temperature=(9.5, 1000)),
    Kind("fruit tree", "fruit_tree", "orchard"),
    Kind("bush", "bush", "meadow", 0.7, size=1.25, temperature=(1, 1000), moisture=(0.12, 1)),
    Kind("rock", "rock", "meadow", 0.15, size=1.25),
)


@dataclass(frozen=True, kw_only=True)
class Scatter(Planned):
    """Lengths are in metres."""

    size: float | None = None
    """Times the models' own. By default 1, or less in a world that is small and has small cells."""
    r_min: float | None = None
    """The spacing in the thickest forest. By default it follows `size`."""
    r_max: float | None = None
    """And in the thinnest. By default 4 times r_min."""
    seed: int = 0
    rounds: int = 3
    clash: str = "larger"
    border: float | None = None
    """The width over which two regions mingle. By default 3 times r_min."""
    cover: float = 0.5
    """How far forest spreads where the biome has trees: 0 for none, and 1 for no clearings."""
    orchards: float = 0.25
    """How much of the open, gentle and mild land is planted, from 0 to 1."""
    meadows: float = 0.4
    """How thickly things lie on open land, from 0 to 1."""
    max_slope: float = 42.0
    """In degrees. Steeper ground is a cliff."""
    kinds: Sequence[Kind] = KINDS

    def __post_init__(self) -> None:
        values = vars(self)
        for name in ("size", "r_min", "r_max"):
            if values[name] is not None:
                values[name] = checks.number(name, checks.positive(name, values[name]), 1e-6, 1e6)
        for name, most in (("cover", 1), ("orchards", 1), ("meadows", 1), ("max_slope", 89)):
            values[name] = checks.number(name, values[name], 0, most)
        if not isinstance(self.kinds, (tuple, list)) or not all(type(kind) is Kind for kind in self.kinds):
            raise SculptError(f"kinds must be a list of sculpt.Kind, not {reprlib.repr(self.kinds)}")
        if not 1 <= len(self.kinds) <= MOST_KINDS:
            raise SculptError(f"a scatter has 1 to {MOST_KINDS} kinds, not {len(self.kinds)}; a share of 0 grows none")
        rules = self.rules(self.size or 1)
        values.update(kinds=tuple(self.kinds), seed=rules.seed, rounds=rules.rounds)
        values.update(border=None if self.border is None else rules.border)

    def size_in(self, extent: float, cell_size: float) -> float:
        """A small world is mostly a model of a larger one, where trees of full size would dwarf the hills."""
        return self.size or max(min(max(0.35 * cell_size, extent / 1500), 1), extent / 1e8)

    def rules(self, size: float) -> Rules:
        r_min = self.r_min or _SPACING * size
        if self.r_max and not self.r_min:
            r_min = min(max(r_min, self.r_max / MOST_RATIO), self.r_max)
        border = 3 * r_min if self.border is None else self.border
        return Rules(r_min, self.r_max or 4 * r_min, self.seed, self.rounds, self.clash, border)
