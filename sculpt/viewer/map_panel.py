"""The panel of the map's features and settings, and the features' nodes over the terrain."""

import math
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from sculpt import Fault, Feature, LandMask, Map, MapStep, River, Road, Spring
from sculpt.viewer import pen
from sculpt.viewer.agenda import Later
from sculpt.viewer.amendment import Amendment
from sculpt.viewer.editor import Editor
from sculpt.viewer.widgets import draw_line, on_screen, setting, slider

_SLIDERS = {
    "wind": (0, 360, "from %.0f°"),
    "humidity": (0, 1, "%.2f"),
    "rain_shadow": (0, 3, "%.2f"),
    "latitude": (-90, 90, "%.0f°"),
    "warmth": (-30, 30, "%+.0f °C"),
    "cooling": (0, 60, "%.0f °C"),
    "river_width": (0.1, 5, "%.2f"),
}
_GENERATION = ("kind", "seed", "erosion", "relief", "feature_size")
_COLOURS = {Road: 0xFF40C8FF, River: 0xFFFFD080, Spring: 0xFFFFD080, Fault: 0xFF6060FF, LandMask: 0xFF90FF90}


class MapPanel:
    def __init__(self, editor: Editor, later: Later, slowly: Callable[..., None]) -> None:
        """`slowly(label, work)` runs work behind a progress bar."""
        self.editor, self._later, self._slowly = editor, later, slowly
        self._amendment = Amendment(editor.world)
        self._generation: dict[str, Any] = {}
        self._lines: tuple[int, dict[int | None, tuple[Feature, np.ndarray]]] = -1, {}

    def draw(self) -> None:
        world = self.editor.world
        if self._amendment.is_open and not imgui.is_any_item_active():
            self._later(self._amendment.close)
        for name in ("water", "biomes"):
            setting(name, getattr(world.look, name), False, partial(self._change_look, name))
            imgui.same_line()
        imgui.new_line()
        choices = ("nothing", *Map.LAYERS)
        show = partial(self._change_look, "overlay")
        setting("overlay", world.look.overlay or choices[0], False, show, None, choices)
        self._features()
        parameters = world.map.parameters
        if imgui.collapsing_header("Climate and water"):
            for name, (low, high, shown) in _SLIDERS.items():
                slider(name, parameters[name], low, high, partial(self._set, name), shown)
            setting("sea_level", parameters["sea_level"], True, self._set_sea, world.cell_size / 4)
            area = math.prod(world.shape) * world.cell_size**2
            for name in ("river_area", "lake_area"):
                change = partial(self._set_area, name, area / 300, parameters[name])
                setting(name, parameters[name], True, change, area / 50_000)
        if imgui.collapsing_header("Land"):
            self._land(parameters)

    def draw_nodes(self) -> None:
        editor, canvas = self.editor, imgui.get_background_draw_list()
        if self._lines[0] != editor.edits:
            self._lines = editor.edits, editor.pen.lines()
        for number, (feature, nodes) in self._lines[1].items():
            places, colour = on_screen(editor.rig.project(nodes)), _COLOURS[type(feature)]
            is_selected = number == editor.pen.selected
            draw_line(places, colour if is_selected else colour & 0x80FFFFFF, 1.5, isinstance(feature, LandMask))
            for place in places[np.isfinite(places[:, 0])].tolist():
                canvas.add_circle_filled(place, 7, 0xFFFFFFFF if is_selected else 0xA0000000)
                canvas.add_circle_filled(place, 5, colour)

    def _features(self) -> None:
        editor, own, size = self.editor, self.editor.pen, imgui.get_font_size()
        imgui.separator_text("Draw")
        for place, kind in enumerate(own.kinds):
            if place % 3:
                imgui.same_line()
            imgui.begin_disabled(isinstance(own.kinds[kind], LandMask) and "kind" not in editor.world.map.parameters)
            if imgui.selectable(kind, own.kind == kind, 0, (4 * size, 0))[0]:
                self._edit(partial(own.take, kind))
            imgui.end_disabled()
        if imgui.selectable(f"{pen.KEY.upper()}  Move nodes", own.is_in_hand and not own.kind)[0]:
            self._edit(own.take)
        if (feature := editor.world.map.features.get(own.selected or 0)) and not own.is_drawing:
            imgui.separator_text(f"{type(feature).__name__} {own.selected}")
            for item in fields(feature)[1:]:
                change = partial(self._update, own.selected or 0, feature, item.name)
                setting(item.name, getattr(feature, item.name), False, change, editor.world.cell_size / 4)
            if imgui.button("Remove"):
                self._edit(own.remove)

    def _land(self, parameters: dict[str, Any]) -> None:
        world, wanted = self.editor.world, self._generation
        if "kind" in parameters:
            for name in _GENERATION:
                value = wanted.get(name, parameters[name])
                start = max(world.shape) * world.cell_size / (5 if name == "relief" else 2)
                change = partial(self._want, name, start if value is None else None)
                setting(name, value, name in ("relief", "feature_size"), change)
            if imgui.button("Generate again"):
                self._generation = {}
                self._slow("Generating", partial(world.map.set, **wanted))
            imgui.set_item_tooltip("Makes the land anew, and does your strokes again on it.")
        if imgui.button("Erode the whole world"):
            self._slow("Eroding", world.erode)

    def _want(self, name: str, start: float | None, value: object) -> None:
        self._generation[name] = start or value

    def _edit(self, action: Callable[[], object]) -> None:
        self._later(partial(self.editor.change, action))

    def _slow(self, label: str, work: Callable[[], object]) -> None:
        self._edit(self.editor.pen.finish)
        self._edit(partial(self._slowly, label, work))

    def _amend(self, step: Callable[[], MapStep]) -> None:
        self._edit(self.editor.pen.finish)
        self._edit(partial(self._amendment.make, lambda: self.editor.world.map.apply(step())))

    def _set(self, name: str, value: object) -> None:
        self._amend(partial(MapStep, {name: value}))

    def _set_area(self, name: str, start: float, old: float | None, value: float | None) -> None:
        self._set(name, value if value is None else start if old is None else max(value, 0))

    def _set_sea(self, level: float | None) -> None:
        self._set("sea_level", "none" if level is None else level)

    def _update(self, number: int, feature: Any, name: str, value: Any) -> None:
        if isinstance(feature, LandMask):
            self._edit(self.editor.pen.finish)
            self._edit(partial(self.editor.pen.revise, number, replace(feature, **{name: value})))
        elif name == "offset" or value > 0:  # A slider can be dragged past its end.
            self._amend(lambda: MapStep({number: replace(feature, **{name: value})}))

    def _change_look(self, name: str, value: object) -> None:
        self._later(partial(self.editor.change_look, name, None if value == "nothing" else value))
