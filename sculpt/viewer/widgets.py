"""What panels share: lines over the terrain, and a widget for a brush's field or an option of any kind."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from imgui_bundle import imgui

_CHOICES = {
    "kind": ("mountains", "hills", "plains", "island"),
    "nodata": ("auto", "fill"),
    "height_unit": ("ft", "us-ft", "m", "km", "dm", "cm", "mm"),
    "encoding": ("terrarium", "terrain-rgb"),
    "byte_order": ("little", "big"),
    "map": ("height", "normal", "splat"),
    "look": ("colours", "textures", "plain"),
    "fit": ("pad", "resample", "tiles"),
}
_STARTS: dict[str, Any] = {
    "slope_range": (30.0, 90.0),
    "height_range": (0.0, 500.0),
    "stretch": (1.0, 1.0, 1.0),
    "rotation": (0.0, 0.0, 0.0),
    "normal": (0.0, 1.0, 0.0),
    "point": (0.0, 0.0, 0.0),
    "crop": (0.0, 0.0, 1000.0, 1000.0),
    "bounds": (0.0, 0.0, 1000.0, 1000.0),
    "shape": (513, 513),
    "flip_rows": True,
    "size": 1025,
    "tile": 256,
    "lods": 3,
    "texture_size": 2048,
    "size_mm": 150.0,
    "scale": 10.0,
    "max_error": 0.1,
} | dict.fromkeys(("cell_size", "resample", "floor", "height_fade", "base_mm", "gully_size"), 1.0)
"""What an optional setting becomes when it is ticked, if not zero or its first choice."""
_HINTS = {
    "cell_size": "metres between samples",
    "height_range": "metres at black and at white",
    "resample": "to a new cell size",
    "crop": "west, north, east and south, in metres",
    "bounds": "of the scatter to list: west, north, east and south",
    "instances": "trees, bushes and rocks",
    "nodata": "what gaps become",
    "encoding": "of a colour map tile",
    "shape": "rows and columns",
    "byte_order": "of a RAW file",
    "flip_rows": "for Unity's RAW",
    "sea_level": "for a coast or an island",
    "lod": "each level has a quarter of the triangles",
    "closed": "with walls and a base",
    "tile": "into files of this many cells a side",
    "lods": "levels for each tile",
    "max_error": "simplify to within this many metres",
    "look": "vertex colours, textures or neither",
    "texture_size": "texels along the longer side",
    "size_mm": "of the longer side",
    "base_mm": "under the lowest point",
    "exaggerate": "a factor on heights",
    "height_unit": "of the file's numbers",
    "fit": "to a size that the engine takes",
    "size": "samples a side",
}


def label_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def setting(
    name: str,
    value: Any,
    is_optional: bool,
    change: Callable[[Any], None],
    speed: float | None = None,
    choices: Sequence[str] = (),
) -> None:
    """Calls `change` if it is edited. With a `speed`, in metres a pixel, numbers are dragged, and otherwise typed."""
    label, size, choices = label_of(name), imgui.get_font_size(), choices or _CHOICES.get(name, ())
    if is_optional:
        changed, is_set = imgui.checkbox(label, value is not None)
        if changed:
            change((choices[0] if choices else _STARTS.get(name, 0.0)) if is_set else None)
        if value is None or value is True:
            return
        label = f"##{name}"
    new: Any
    if isinstance(value, bool):
        changed, new = imgui.checkbox(label, value)
    elif isinstance(value, str):
        imgui.set_next_item_width(7 * size)
        changed, number = imgui.combo(label, choices.index(value), list(choices), len(choices))
        new = choices[number]
    else:
        lanes, changed = list(value) if isinstance(value, tuple) else [value], False
        for i, lane in enumerate(lanes):
            if i or (is_optional and not speed):
                imgui.same_line()
            imgui.set_next_item_width(7 * size if len(lanes) == 1 else (4 if speed else 6) * size)
            pace = speed and (
                speed if is_optional and len(lanes) == 1 else max(abs(lane) / 100, 0.002 * len(lanes) ** 4)
            )
            is_edited, lanes[i] = _number(f"##{name}{i}" if i < len(lanes) - 1 else label, lane, pace)
            changed |= is_edited
        new = tuple(lanes) if isinstance(value, tuple) else lanes[0]
    if changed:
        change(new)


def _number(label: str, value: float, pace: float | None) -> tuple[bool, float]:
    if isinstance(value, int):
        return imgui.drag_int(label, value, 0.1) if pace else imgui.input_int(label, value, 0)
    return (
        imgui.drag_float(label, value, pace, format="%.4g") if pace else imgui.input_double(label, value, format="%.9g")
    )


def slider(
    name: str,
    value: float,
    low: float,
    high: float,
    change: Callable[[float], None],
    shown: str = "%.2f",
    is_logarithmic: bool = False,
) -> None:
    flags = imgui.SliderFlags_.always_clamp | (imgui.SliderFlags_.logarithmic if is_logarithmic else 0)
    imgui.set_next_item_width(7 * imgui.get_font_size())
    changed, value = imgui.slider_float(label_of(name), value, low, high, shown, flags)
    if changed:
        change(value)


def form(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Edits those of `values` that have a default, and returns the ones that differ from it."""
    for name, default in defaults.items():
        setting(name, values.get(name, default), default is None, lambda new, name=name: values.update({name: new}))  # type: ignore[misc]
        if name in _HINTS:
            imgui.same_line()
            imgui.text_disabled(_HINTS[name])
    return {name: values[name] for name, default in defaults.items() if values.get(name, default) != default}


def on_screen(places: np.ndarray) -> np.ndarray:
    """From shares of the picture to imgui's units."""
    size = imgui.get_io().display_size
    return places * (size.x, size.y)


def draw_line(places: np.ndarray, colour: int, width: float, is_closed: bool) -> None:
    """Behind the panels, with a gap at any place that is NaN."""
    canvas, points = imgui.get_background_draw_list(), places.tolist()
    for a, b in zip(points, points[1:] + points[:1] * is_closed, strict=False):
        if math.isfinite(a[0] + b[0]):
            canvas.add_line(a, b, colour, width)
