"""The scatter's part of the Map panel."""

from collections.abc import Callable
from functools import partial
from typing import Any

from imgui_bundle import imgui

from sculpt import Kind
from sculpt.viewer.agenda import Later
from sculpt.viewer.editor import Editor
from sculpt.viewer.gardener import Gardener
from sculpt.viewer.toolbox import AskForFile
from sculpt.viewer.widgets import label_of, setting, slider

OVERLAYS = {
    "spacing": "Blue is dense, and yellow sparse",
    "regions": "Green forest, red orchard, yellow meadow",
    "chunks": "Each is built alone",
    "conflicts": "Green kept, red lost a clash,\nyellow undecided, blue thinned out",
}
"""The scatter's debug views, with their legends."""
_SLIDERS = {"cover": (0, 1), "orchards": (0, 1), "meadows": (0, 1), "max_slope": (0, 89)}
_LENGTHS = {"size": (0.01, 20, 1), "r_min": (0.1, 200, 4), "r_max": (0.1, 800, 16), "border": (0, 200, 10)}
"""From, to, and what each starts as when it stops being automatic."""


class ScatterPanel:
    def __init__(self, editor: Editor, later: Later, ask: AskForFile) -> None:
        self._editor, self._later, self._ask, self._gardener = editor, later, ask, Gardener(editor)

    def draw(self, debug: str | None, show: Callable[[str | None], None]) -> None:
        editor, gardener, scatter = self._editor, self._gardener, self._editor.world.scatter
        if gardener.amendment.is_open and not imgui.is_any_item_active():
            self._later(gardener.amendment.close)
        if not imgui.collapsing_header("Trees and scatter"):
            return
        imgui.push_id("scatter")
        setting("show", bool(editor.world.look.scatter), False, self._deferred(editor.change_look, "scatter"))
        shown, choices = debug if debug in OVERLAYS else "nothing", ("nothing", *OVERLAYS)
        setting("overlay", shown, False, lambda name: show(name if name in OVERLAYS else None), None, choices)
        if debug in OVERLAYS:
            imgui.text_disabled(OVERLAYS[debug])
        for name, limits in _SLIDERS.items():
            slider(name, getattr(scatter, name), *limits, self._deferred(gardener.set, name))
        if imgui.tree_node("Spacing"):
            self._spacing()
            imgui.tree_pop()
        for number, kind in enumerate(scatter.kinds):
            if imgui.tree_node(f"{kind.name.replace('#', '# ')}###kind {number}"):
                self._kind(number, kind)
                imgui.tree_pop()
        if imgui.button("Add a glTF model..."):
            self._ask("Choose a .glb or .gltf model", gardener.add)
        imgui.pop_id()

    def _spacing(self) -> None:
        scatter = self._editor.world.scatter
        for name, (low, high, start) in _LENGTHS.items():
            value, change = getattr(scatter, name), self._deferred(self._gardener.set, name)
            changed, is_set = imgui.checkbox(f"##own {name}", value is not None)
            if changed:
                change(start if is_set else None)
            imgui.same_line()
            if value is None:
                imgui.text_disabled(f"{label_of(name)}: automatic")
            else:
                slider(name, value, low, high, change, is_logarithmic=True)
        for name, (low, high) in (("seed", (0, 2**31 - 1)), ("rounds", (1, 10))):
            imgui.set_next_item_width(7 * imgui.get_font_size())
            changed, number = imgui.input_int(label_of(name), min(getattr(scatter, name), high))
            if changed:
                self._deferred(self._gardener.set, name)(min(max(number, low), high))
        change = self._deferred(self._gardener.set, "clash")
        setting("clash", scatter.clash, False, change, None, ("larger", "mean", "smaller"))

    def _kind(self, number: int, kind: Kind) -> None:
        change = partial(self._deferred, self._gardener.set_kind, number)
        setting("region", kind.region, False, change("region"), None, ("forest", "orchard", "meadow"))
        slider("share", kind.share, 0, 2, change("share"))
        slider("size", kind.size, 0.01, 100, change("size"), is_logarithmic=True)
        if imgui.button("Remove"):
            self._later(partial(self._gardener.remove, number))

    def _deferred(self, action: Callable[..., object], *first: object) -> Callable[[Any], None]:
        return lambda value: self._later(partial(action, *first, value))
