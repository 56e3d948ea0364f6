"""What covers one world's ground: its look, paint, map and scatter, each brought up to date when it is needed."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from time import perf_counter

import numpy as np

from sculpt.field import coat
from sculpt.layers.biomes import BIOMES
from sculpt.layers.features import River, Road, Spring
from sculpt.layers.graph import Layers
from sculpt.layers.plan import parameters_of
from sculpt.meshing.mesher import Mesher
from sculpt.meshing.selection import Lens
from sculpt.render import frame
from sculpt.render.chart import Chart
from sculpt.render.look import Look, Quality, snow_line_of
from sculpt.render.palette import Palette
from sculpt.render.stands import SCATTER_VIEWS
from sculpt.render.woods import Woods
from sculpt.scatter.land import CLIMATE, Outlook
from sculpt.scatter.planting import Instances, Planting


class Scenery:
    def __init__(self, mesher: Mesher) -> None:
        self.mesher, self.field, self.look = mesher, mesher.field, Look()
        self._planned: object = None
        self._kinds: set[type] = set()

    @cached_property
    def _palette(self) -> Palette:
        return Palette(self.field)

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.field)

    @cached_property
    def _chart(self) -> Chart:
        return Chart(self.field)

    @cached_property
    def planting(self) -> Planting:
        return Planting(self.field, self.layers)

    @cached_property
    def _woods(self) -> Woods:
        return Woods(self.field, self.planting)

    def instances(self, bounds: object, progress: Callable[[float], object] = float) -> Instances:
        field, outlook = self.field, self._outlook()
        self.planting.begin(outlook)
        within = self.planting.check_size(bounds)
        self.layers.refresh(parameters_of(field.plan), outlook.names)
        self.planting.begin(outlook)
        return self.planting.instances(within, progress)

    def shown_look(self) -> Look:
        """With what the land and the map add to it."""
        field, look, kinds = self.field, self.look, self._kinds_planned()
        shown = {
            "snow_line": snow_line_of(field.plan, look.snow_line) if look.snow else None,
            "water": look.water or not kinds.isdisjoint((River, Spring)),
            "roads": look.roads and Road in kinds,
            "biomes": look.biomes or field.coat.has(coat.BIOMES),
            "scatter": field.coat.has(coat.DENSITY) if look.scatter is None else look.scatter,
        }
        return look if shown.items() <= vars(look).items() else replace(look, **shown)  # type: ignore[arg-type]

    def style(
        self, quality: Quality, debug: str | None = None, budget: float | None = None, is_lit: bool = True
    ) -> tuple[frame.Style, bool]:
        """Brings paint and the map up to date, within `budget` seconds. Also returns whether the map is behind."""
        field, look, chart, is_behind = self.field, self.shown_look(), self._chart, False
        self.mesher.absorb()
        self._palette.update()
        look = look if is_lit else replace(look, water=False, overlay=None)
        if look.layers and not debug:
            # The map's threads would compete with a stroke for the interpreter, so they wait for its end.
            is_behind = budget is not None and field.edit is not None
            is_behind = is_behind or not chart.update(self.layers, parameters_of(field.plan), look, budget)
        return frame.Style(look, quality, debug, self._palette, chart), is_behind

    def wooded(
        self, style: frame.Style, ranges: np.ndarray, lens: Lens, deadline: float, is_behind: bool = False
    ) -> tuple[frame.Style, tuple[str, ...], bool]:
        """Adds the scatter, if it shows. Also returns the layers that it waits for, and whether it is growing."""
        if not (style.debug in SCATTER_VIEWS if style.debug else style.look.scatter):
            return style, (), False
        field, outlook, candidates = self.field, self._outlook(), style.debug == "conflicts"
        self.planting.begin(outlook, candidates)
        prospect = self._woods.prospect(ranges, lens, style.look, style.quality, style.debug)
        if not prospect.seen and not self.planting.can_build:
            return style, (), False  # The map is computed for the whole world, so it waits until a tree could show.
        budget = None if deadline == math.inf else max(deadline - perf_counter(), 0)
        is_behind = is_behind or (budget is not None and field.edit is not None)
        if not is_behind:
            parameters = parameters_of(field.plan)
            is_behind = not self._chart.refresh(self.layers, parameters, outlook.names, budget)
            if not is_behind and not all(map(self.layers.version, outlook.names)):  # They do not fit in memory.
                return style, (), False
        self.planting.begin(outlook, candidates)
        # Nothing is built during a stroke, unless that is what the stroke is for.
        builds = self.planting.can_build and (not is_behind or field.coat.has_wet_density)
        is_done = self._woods.update(prospect, deadline if builds else None)
        return style._replace(woods=self._woods), outlook.names * is_behind, not is_done

    def _outlook(self) -> Outlook:
        plan = self.field.plan
        names = CLIMATE + ("road",) * (Road in self._kinds_planned())
        return Outlook(names, plan.get("biomes", BIOMES), snow_line_of(plan))

    def _kinds_planned(self) -> set[type]:
        if self._planned is not (plan := self.field.plan):
            self._planned, self._kinds = plan, set(map(type, plan.values()))
        return self._kinds
