"""The menu bar."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from sculpt.viewer.agenda import Action, Later
from sculpt.viewer.desk import Desk
from sculpt.viewer.dialogs import Dialogs
from sculpt.viewer.editor import Editor
from sculpt.viewer.panels import Panels
from sculpt.viewer.runner import printable
from sculpt.viewer.script import as_python
from sculpt.viewer.widgets import setting, slider

QUIT = "Ctrl+Q"


class Menus:
    def __init__(self, desk: Desk, dialogs: Dialogs, panels: Panels, later: Later, quit: Callable[[], None]) -> None:
        self._desk, self._dialogs, self._panels, self._later = desk, dialogs, panels, later
        self.shortcuts: dict[str, Action] = {
            "Ctrl+N": dialogs.new,
            "Ctrl+O": dialogs.open,
            "Ctrl+S": dialogs.save,
            "Ctrl+Shift+S": partial(dialogs.save, asks=True),
            "Ctrl+E": dialogs.export,
            QUIT: partial(dialogs.leaving, quit),
            "F1": lambda: panels.shows.update(Help=not panels.shows["Help"]),
        }
        """The commands that are not the editor's."""

    def draw(self, editor: Editor) -> None:
        if imgui.begin_main_menu_bar():
            for name, body in (("File", self._file), ("Edit", self._edit), ("View", self._view), ("Look", self._look)):
                if imgui.begin_menu(name):
                    body(editor)
                    if imgui.is_key_pressed(imgui.Key.escape):
                        imgui.close_current_popup()
                    imgui.end_menu()
            imgui.end_main_menu_bar()

    def _item(self, label: str, keys: str, action: Action, is_ticked: bool = False) -> None:
        if imgui.menu_item_simple(label, keys, is_ticked):
            self._later(action)

    def _command(self, label: str, keys: str) -> None:
        self._item(label, keys, self.shortcuts[keys])

    def _file(self, editor: Editor) -> None:
        self._command("New...", "Ctrl+N")
        self._command("Open or import...", "Ctrl+O")
        if imgui.begin_menu("Recent"):
            for file in self._desk.recent():
                self._item(printable(file), "", partial(self._dialogs.open, file))
            imgui.end_menu()
        self._command("Save", "Ctrl+S")
        self._command("Save as...", "Ctrl+Shift+S")
        self._command("Export...", "Ctrl+E")
        self._command("Quit", QUIT)

    def _edit(self, editor: Editor) -> None:
        self._item("Undo", "Ctrl+Z", partial(editor.go_through_history, -1))
        self._item("Redo", "Ctrl+Y", partial(editor.go_through_history, 1))
        self._item(
            "Copy as Python", "", lambda: imgui.set_clipboard_text(as_python(self._desk.base, editor.world.history))
        )

    def _view(self, editor: Editor) -> None:
        panels, world = self._panels, editor.world
        for name, is_shown in panels.shows.items():
            panels.shows[name] = imgui.menu_item(name, "F1" if name == "Help" else "", is_shown)[1]
        imgui.separator_text("Quality")
        for name in ("auto", "low", "medium", "high"):
            self._item(name.title(), "", partial(setattr, world, "quality", name), world.quality == name)
        imgui.separator_text("Show")
        for view in (None, "wireframe", "level", "kind", "seams"):
            self._item((view or "terrain").title(), "", partial(setattr, panels, "debug", view), panels.debug == view)

    def _look(self, editor: Editor) -> None:
        world = editor.world

        def change(name: str, value: object) -> None:
            self._later(partial(editor.change_look, name, value))

        for name, low, high in (("sun_azimuth", 0, 360), ("sun_elevation", 1, 90), ("fog", 0, 20)):
            slider(name, getattr(world.look, name), low, high, partial(change, name), "%.1f")
        setting("snow", world.look.snow, False, partial(change, "snow"))
        setting(
            "snow_line",
            world.look.snow_line,
            True,
            lambda height: self._later(partial(editor.set_snow_line, height)),
            world.cell_size / 4,
        )
