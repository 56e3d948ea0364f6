"""The terrain that a history's strokes make of newly generated land, as a revision of the terrain that is there."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from sculpt.brushes.erosion import Erosion
from sculpt.brushes.stroke import Stroke
from sculpt.field.field import Field
from sculpt.field.generate import KINDS, Coast, generate
from sculpt.field.revision import Revision
from sculpt.field.survey import settle
from sculpt.gpu.shelf import Item
from sculpt.history.history import AnyStep, History
from sculpt.layers.features import LandMask
from sculpt.layers.plan import MapStep, features_of


def recipe_of(plan: Mapping[str, Any]) -> dict[str, Any]:
    """All that generation reads."""
    masks = [mask for mask in features_of(plan).values() if isinstance(mask, LandMask)]
    return {
        "seed": plan.get("seed", 0),
        "kind": plan.get("kind"),
        "relief": plan.get("relief"),
        "feature_size": plan.get("feature_size"),
        "erosion": plan.get("erosion", 0.0),
        "coasts": [Coast(mask.points, mask.is_land) for mask in masks],
    }


def weathered(field: Field, erosion: float, has_coasts: bool = False) -> Field:
    """Erodes newly generated land, as a part of its base and not as a step."""
    if has_coasts or KINDS[field.plan["kind"]].island:
        field.change_plan({"base_sea": 0.0})
    if erosion:
        with field.gpu.guard, closing(History(field)) as history:
            history.budget = 0
            with Stroke(field, Erosion(erosion, seed=field.plan["seed"]), history) as stroke:
                stroke.to((0, 0))
    field.change_plan({"erosion": erosion})
    return field


def generated(like: Field, plan: Mapping[str, Any]) -> Field:
    recipe = recipe_of(plan)
    erosion = recipe.pop("erosion")
    field = weathered(generate(like.gpu, like.lattice, **recipe), erosion, bool(recipe["coasts"]))
    field.volume_budget = like.volume_budget
    return field


def shaping(steps: Iterable[AnyStep]) -> Iterator[AnyStep]:
    """The strokes, and the changes of the sea's level between them, which erosion reads."""
    for step in steps:
        if not isinstance(step, MapStep):
            yield step
        elif sea := [change for change in step.changes if change[0] == "sea_level"]:
            yield MapStep(sea)


def revision_to(field: Field, other: Field) -> Revision:
    """It borrows the other's tiles, so that must outlive the pasting."""
    settle(other)
    lattice, mine, theirs = field.lattice, field.chunks.columns, other.chunks.columns
    tiles = [(cx, 0, cz) for cx, cz in lattice.columns_in(lattice.ground)]
    revision = Revision(other.reach, {key: other.tiles.slot(key) for key in tiles})
    revision.paint = dict.fromkeys(field.coat.bricks, b"") | other.coat.bricks
    revision.columns = {c: theirs[c].floor if c in theirs else None for c in mine.keys() ^ theirs.keys()}
    for (cx, cz), column in theirs.items():
        levels = set(column.slots)
        if old := mine.get((cx, cz)):
            levels |= {*old.slots, *range(*sorted((old.floor, column.floor)))}
        for cy in levels:
            entry = other.chunks.entry((cx, cy, cz))
            revision.chunks[cx, cy, cz] = Item(other.chunks.shelf.blob(entry)) if isinstance(entry, Item) else entry
    return revision
