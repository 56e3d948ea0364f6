"""The public face of a world's map."""

import math
import reprlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields, replace
from typing import Any

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.export.job import Exported, Job
from sculpt.export.layers import export_layer
from sculpt.export.pyramid import export_tiles
from sculpt.field.lattice import Lattice
from sculpt.formats.files import PathLike
from sculpt.formats.georeference import Georeference
from sculpt.history.history import History
from sculpt.history.regeneration import recipe_of
from sculpt.history.replay import change_map
from sculpt.layers.biomes import Biome
from sculpt.layers.catalogue import LAYERS, NODES
from sculpt.layers.features import Feature
from sculpt.layers.graph import Layers
from sculpt.layers.node import MapNode, TileNode
from sculpt.layers.parameters import Parameters
from sculpt.layers.plan import BASE, GENERATION, MapStep, features_of, parameters_of
from sculpt.layers.report import Refreshed
from sculpt.render.display import Display


def latitude_of(georeference: Georeference | None, lattice: Lattice) -> float | None:
    """Of the world's middle, if its file says where that is."""
    return georeference.latitude(lattice.extent[0] / 2, lattice.extent[1] / 2) if georeference else None


class Map:
    """Features, settings and layers. Each change is one undo step."""

    LAYERS = LAYERS
    """Those that every map has."""

    def __init__(
        self,
        history: Callable[[], AbstractContextManager[History]],
        display: Callable[[], Display],
        georeference: Georeference | None = None,
    ) -> None:
        self._history, self._display, self._georeference = history, display, georeference

    @property
    def features(self) -> dict[int, Feature]:
        """By id, as a new dict."""
        return features_of(self._display().mesher.field.plan)

    @property
    def parameters(self) -> dict[str, Any]:
        """All that `set` takes, with their present values."""
        plan = self._display().mesher.field.plan
        recipe = recipe_of(plan) if "kind" in plan else None
        generation = {name: recipe[name] for name in GENERATION} if recipe else {}
        return generation | vars(parameters_of(plan))

    def set(self, **parameters: Any) -> None:
        """None gives a setting its default. One of generation makes the land anew, and does the strokes again."""
        if stray := [name for name in parameters if name in BASE or name.isdecimal()]:
            raise SculptError(f"there is no setting {stray[0]!r}; there are {', '.join(self.parameters)}")
        if parameters.get("kind", "") is None and "kind" in self.parameters:
            parameters["kind"] = "mountains"
        if parameters.get("latitude", 0) is None:
            parameters["latitude"] = latitude_of(self._georeference, self._display().mesher.field.lattice)
        self.apply(MapStep(parameters))

    def add(self, feature: Feature) -> int:
        """Returns its id."""
        with self._history() as history:
            steps = [step for step in history.steps[: history.position] if isinstance(step, MapStep)]
            used = [int(name) for step in steps for name, _ in step.changes if name.isdecimal()]
            number = max([0, *used, *self.features]) + 1
            self.apply(MapStep({number: Feature() if feature is None else feature}))
        return number

    def update(self, id: int, **changes: Any) -> None:
        """Changes some of a feature's fields, such as its `points`."""
        feature = self._feature(id)
        known = [item.name for item in fields(feature)]
        if stray := [name for name in changes if name not in known]:
            raise SculptError(f"a {type(feature).__name__} has no {stray[0]!r}; it has {', '.join(known)}")
        self.apply(MapStep({id: replace(feature, **changes)}))

    def remove(self, id: int) -> None:
        """The ground under it comes back exactly."""
        self._feature(id)
        self.apply(MapStep({id: None}))

    def apply(self, step: MapStep) -> None:
        """Several changes as one step."""
        if not isinstance(step, MapStep):
            raise SculptError(f"expected a sculpt.MapStep, not a {type(step).__name__}")
        with self._history() as history:
            change_map(history, step, checks_carving=True)

    def add_biome(self, biome: Biome) -> int:
        """It goes last, and so wins wherever it suits. Returns its number."""
        self.set(biomes=(biomes := (*self.parameters["biomes"], biome)))
        return len(biomes) - 1

    @property
    def layers(self) -> tuple[str, ...]:
        """The names that `layer` takes."""
        return tuple(self._display().scenery.layers.names)

    def layer(self, name: str) -> np.ndarray:
        """Brought up to date, as a new array of the world's shape. A MapNode of your own gives its result."""
        with self._graph() as (layers, parameters):
            layers.refresh(parameters, [name])
            return layers.value(name)

    def rivers(self) -> list[np.ndarray]:
        """Each as (n, 3) points on its water, from its source down. Drawn ones come first."""
        return [points.copy() for points in self.layer("rivers")]

    def refresh(self, *names: str, budget_ms: float | None = None) -> Refreshed:
        """Brings those layers up to date, or all of them. If a budget runs out, the report is `pending`."""
        budget = checks.budget_seconds(budget_ms)
        with self._graph() as (layers, parameters):
            return layers.refresh(parameters, names or None, budget)

    @property
    def cache_budget(self) -> int:
        """The most bytes of replaced results that are kept, in case an undo wants them back."""
        return self._display().scenery.layers.cache.budget

    @cache_budget.setter
    def cache_budget(self, nbytes: float) -> None:
        with self._graph() as (layers, _):
            layers.cache.budget = math.ceil(checks.number("cache_budget", nbytes, 0))
            layers.cache.trim()

    def add_node(self, node: TileNode | MapNode) -> None:
        """A layer of your own, which replaces any earlier one of its name. It is neither saved nor undone."""
        if not isinstance(node, (TileNode, MapNode)):
            raise SculptError(f"expected a sculpt.TileNode or a sculpt.MapNode, not {reprlib.repr(node)}")
        if node.name in ("height", "painted", *[each.name for each in NODES]):
            raise SculptError(f"the map has a node of its own called {node.name!r}; choose another name")
        with self._graph() as (layers, _):
            layers.add(node)

    def export(self, name: str, path: PathLike) -> Exported:
        """Writes a layer as a .png, .tif or .npy file."""
        with self._graph() as (_, parameters):
            return export_layer(Job(self._display(), self._georeference, float), parameters, name, path)

    def tiles(
        self,
        name: str,
        folder: PathLike,
        concurrency: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Exported:
        """Writes a layer as a pyramid of z/x/y.png, on `concurrency` threads."""
        progress = checks.progress(progress)
        with self._graph() as (_, parameters):
            job = Job(self._display(), self._georeference, progress)
            return export_tiles(job, parameters, name, folder, concurrency)

    @contextmanager
    def _graph(self) -> Iterator[tuple[Layers, Parameters]]:
        with self._history() as history:
            yield self._display().scenery.layers, parameters_of(history.field.plan)

    def _feature(self, id: object) -> Feature:
        if (number := checks.integer("id", id, 1, 2**53)) not in (features := self.features):
            raise SculptError(f"there is no feature {number}; map.features has those that there are")
        return features[number]
