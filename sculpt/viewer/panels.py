"""The palette, the lists, and all else that lies over the terrain."""

import math
from collections import defaultdict, deque
from functools import partial

import numpy as np
from imgui_bundle import imgui

from sculpt import MapStep, Stats, Step
from sculpt.viewer.agenda import Later
from sculpt.viewer.editor import Cursor, Editor
from sculpt.viewer.map_panel import MapPanel
from sculpt.viewer.runner import Runner
from sculpt.viewer.scatter_panel import ScatterPanel
from sculpt.viewer.toolbox import AskForFile, draw_toolbox
from sculpt.viewer.widgets import draw_line, label_of, on_screen

_FIXED = imgui.WindowFlags_.no_move | imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_focus_on_appearing
_HINT = "Left: sculpt    Right: orbit    Middle: pan    Wheel: zoom    6: carve a cave    F1: help"
_DRAWING = "Click to lay each node    Enter, or a click on a node: finish    Esc: cancel"
_MOVING = (
    "Drag a node    Shift + click: add one    Ctrl + click: take one away    Delete: remove the feature    1: sculpt"
)
HELP = {
    "Left button": "Sculpt. Hold still to keep going, or to dig deeper.",
    "Ctrl, Shift": "Invert the brush; smooth",
    "[ ]": "Size",
    "Esc": "Cancel the stroke",
    "V": "Move the nodes of roads, rivers and faults",
    "Right, or Alt + left": "Orbit round the point under the cursor",
    "Middle, or Shift + right": "Pan",
    "Wheel": "Zoom to the cursor",
    "W A S D  Q E": "Fly",
    "F": "Frame the land",
    "Ctrl + Z, Y": "Undo; redo",
    "Ctrl + N, O, S, E, Q": "New; open; save; export; quit",
}


class Panels:
    def __init__(self, runner: Runner, later: Later, ask: AskForFile) -> None:
        self._runner, self._later, self._ask = runner, later, ask
        self.debug: str | None = None
        self.shows = {"Help": False, "History": True, "Map": True, "Timings": False}
        self.timings: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=240))
        self.triangles = 0
        self._map: MapPanel | None = None
        self._listed: tuple[tuple[Editor, int], list[Step | MapStep], Stats] | None = None

    def draw(self, editor: Editor, cursor: Cursor | None) -> None:
        if not self._map or self._map.editor is not editor:
            self._map = MapPanel(editor, self._later, self._runner.start)
            self._scatter = ScatterPanel(editor, self._later, self._ask)
        self._palette(editor)
        if editor.pen.is_in_hand:
            self._map.draw_nodes()
        for name, body, corner in (
            ("History", self._history, (1, 1)),
            ("Map", self._map_and_scatter, (1, 0)),
            ("Timings", self._timings, (0.5, 0)),
            ("Help", self._help, (0.5, 0.5)),
        ):
            if self.shows[name]:
                _place(corner[0], corner[1], 0.7 if name == "Map" else 0.28 if name == "History" else 1)
                is_open, self.shows[name] = imgui.begin(name, True, _FIXED)  # type: ignore[assignment]
                try:
                    if is_open:
                        body(editor)
                finally:
                    imgui.end()
        self._cursor(editor, cursor)

    def draw_notices(self) -> None:
        """These need no world, so they go on while it is busy."""
        runner = self._runner
        if runner.job or runner.messages:
            _place(0.5, 0)
            imgui.begin("##notices", None, _FIXED | imgui.WindowFlags_.no_decoration)
            imgui.push_text_wrap_pos(36 * imgui.get_font_size())
            if runner.job:
                share = -imgui.get_time() if runner.progress is None else runner.progress
                imgui.progress_bar(share, (20 * imgui.get_font_size(), 0), f"{runner.job}...")
                if runner.progress is not None and imgui.button("Stop"):
                    runner.is_stopping = True
            for text, is_error in runner.messages[-4:]:
                imgui.text_colored((1, 0.55, 0.45, 1) if is_error else (1, 1, 1, 1), text)
            imgui.pop_text_wrap_pos()
            if runner.messages and imgui.button("OK"):
                runner.messages.clear()
            imgui.end()

    def _palette(self, editor: Editor) -> None:
        _place(0, 0, 0.92)
        try:
            if imgui.begin("Tools", None, _FIXED)[0]:
                draw_toolbox(editor, lambda tool: self._later(partial(editor.choose, tool)), self._ask)
        finally:
            imgui.end()

    def _map_and_scatter(self, editor: Editor) -> None:
        assert self._map
        self._map.draw()
        self._scatter.draw(self.debug, lambda view: self._later(partial(setattr, self, "debug", view)))

    def _history(self, editor: Editor) -> None:
        if not self._listed or (self._listed[0] != (editor, editor.edits) and not editor.hand):
            self._listed = (editor, editor.edits), editor.world.history, editor.world.stats()
        _, steps, stats = self._listed
        size, done, go = imgui.get_font_size(), len(steps), 0
        imgui.begin_child(
            "steps", (10 * size, min(done + 1 + bool(stats.redoable), 7) * imgui.get_text_line_height_with_spacing())
        )
        is_at_end = imgui.get_scroll_y() >= imgui.get_scroll_max_y()
        (rows := imgui.ListClipper()).begin(done + 1 + bool(stats.redoable))
        while rows.step():
            for row in range(rows.display_start, rows.display_end):
                label = (
                    "Start"
                    if not row
                    else f"Redo ({stats.redoable})"
                    if row > done
                    else f"{row}  {_name_of(steps[row - 1])}"
                )
                imgui.begin_disabled(row < done - stats.undoable)
                go = row - done if imgui.selectable(label, row == done)[0] else go
                imgui.end_disabled()
        if is_at_end:
            imgui.set_scroll_here_y(1)
        imgui.end_child()
        if go:
            self._later(partial(editor.go_through_history, go))

    def _timings(self, editor: Editor) -> None:
        imgui.text(f"{self.triangles:,} triangles\nMilliseconds: median, P95")
        for phase, times in self.timings.items():
            imgui.text(phase)
            for column, seconds in zip((7, 11), np.percentile(times, (50, 95)), strict=True):
                imgui.same_line(column * imgui.get_font_size())
                imgui.text(f"{seconds * 1e3:.1f}")

    def _help(self, editor: Editor) -> None:
        for keys, effect in HELP.items():
            imgui.text(keys)
            imgui.same_line(12 * imgui.get_font_size())
            imgui.text(effect)

    def _cursor(self, editor: Editor, cursor: Cursor | None) -> None:
        pen = editor.pen
        status = _HINT if not pen.is_in_hand else _DRAWING if pen.kind else _MOVING
        if cursor:
            (x, y, z), normal, ring = cursor
            slope = math.degrees(math.acos(min(max(normal[1], -1), 1)))
            status = f"x {x:,.1f}   z {z:,.1f}   height {y:,.1f} m   slope {slope:.0f}°    |    {status}"
            places = on_screen(editor.rig.project(ring))
            for colour, width in ((0x70000000, 4), (0xFFFFFFFF, 1.5)):
                draw_line(places, colour, width, is_closed=True)
        _place(0, 1)
        imgui.begin("##status", None, _FIXED | imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_inputs)
        imgui.text(status)
        imgui.end()


def _name_of(step: Step | MapStep) -> str:
    if isinstance(step, Step):
        return type(step.brush).__name__
    name, value = step.changes[0] if step.changes else ("nothing", None)
    return (type(value).__name__ if value else "Remove") if name.isdecimal() else label_of(name)


def _place(x: float, y: float, tallest: float = 1) -> None:
    """All are shares of the window."""
    viewport, gap = imgui.get_main_viewport(), imgui.get_font_size() / 2
    corner, size = viewport.work_pos, viewport.work_size
    place = corner.x + gap + x * (size.x - 2 * gap), corner.y + gap + y * (size.y - 2 * gap)
    imgui.set_next_window_pos(place, imgui.Cond_.always, (x, y))
    imgui.set_next_window_size_constraints((0, 0), (size.x, tallest * (size.y - 2 * gap)))
