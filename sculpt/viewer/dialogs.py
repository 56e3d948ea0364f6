"""The questions that the viewer asks, one at a time."""

import inspect
import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import imgui
from imgui_bundle import portable_file_dialogs as native

from sculpt import EXPORT_SUFFIXES, HEIGHTMAP_SUFFIXES, PRESETS, WORLD_SUFFIX, World, export_options
from sculpt.viewer.desk import NEW, Desk
from sculpt.viewer.untitled import Untitled
from sculpt.viewer.widgets import form

_READABLE = ["Worlds and heightmaps", " ".join(f"*{s} *{s.upper()}" for s in (WORLD_SUFFIX, *HEIGHTMAP_SUFFIXES))]
_IMPORT = {name: each.default for name, each in list(inspect.signature(World.from_file).parameters.items())[1:]}
_TARGETS = sorted((*PRESETS, *EXPORT_SUFFIXES), key=lambda target: (target != ".glb", target not in PRESETS))


def _ending(target: str) -> str:
    return f"_{target}" if target in PRESETS else target


class Dialogs:
    def __init__(self, desk: Desk, image_of: Callable[[np.ndarray], imgui.ImTextureRef]) -> None:
        self._desk, self._start, self._image_of = desk, desk.runner.start, image_of
        self.current: tuple[str, Callable[[], None]] | None = None
        self.browser: native.open_file | native.save_file | None = None
        self._browsing_for: object = None
        self._path, self._has_generated = "", False
        self._values: dict[str, dict[str, Any]] = defaultdict(dict)  # What each form was last given.
        self._target = _TARGETS[0]

    def draw(self) -> None:
        if self.current != self._browsing_for:
            self.close_browser()
        if not self.current:
            return
        title, body = self.current
        imgui.open_popup(title)
        imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), imgui.Cond_.always, (0.5, 0.5))
        if imgui.begin_popup_modal(title, None, imgui.WindowFlags_.always_auto_resize)[0]:
            body()
            imgui.same_line()
            if imgui.button("Cancel") or imgui.is_key_pressed(imgui.Key.escape):
                self.current = None
            if not self.current or self.current[0] != title:
                imgui.close_current_popup()
            imgui.end_popup()

    def close_browser(self) -> None:
        """The system's dialog is another process, which must not outlive the question that it answers."""
        if self.browser:
            self.browser.kill()
            self.browser = None

    def leaving(self, then: Callable[[], None]) -> None:
        """Does `then` once any unsaved work has been saved or given up."""

        def body() -> None:
            imgui.text(f"Save the changes to {self._desk.name}?")
            if self._confirmed("Save"):
                self.save(then)
            imgui.same_line()
            if imgui.button("Don't save"):
                self.current = None
                then()

        if self._desk.has_unsaved_work:
            self.current = "Unsaved work", body
        else:
            then()

    def new(self) -> None:
        def body() -> None:
            settings = form(self._values["new"], NEW)
            if self._confirmed("Create"):
                self._replace("Generating", partial(self._desk.new, **settings))

        self.current = "New world", body

    def open(self, file: Path | None = None) -> None:
        """Asks nothing if it is given a saved world. A file that failed is offered again, as it may need an option."""
        if file and file.suffix.lower() == WORLD_SUFFIX:
            self._replace("Opening", partial(self._desk.open, file))
        else:
            self._path = str(file or self._desk.last_tried or "")
            self._ask_what_to_open()

    def _ask_what_to_open(self) -> None:
        def body() -> None:
            path = self._path_field(lambda: native.open_file("Open", self._path, _READABLE))
            options = self._import_options(path) if path.suffix.lower() not in ("", WORLD_SUFFIX) else {}
            if self._confirmed("Open"):
                self._replace("Opening", partial(self._desk.open, path, **options))

        self.current = "Open or import", body

    def save(self, then: Callable[[], None] | None = None, asks: bool = False) -> None:
        desk = self._desk
        if desk.file and not asks:
            self._start("Saving", partial(desk.save, desk.file), then)
        else:
            self._suggest(WORLD_SUFFIX)

            def body() -> None:
                if path := self._place_to_write(self._path_to_write(WORLD_SUFFIX), "Save"):
                    self._start("Saving", partial(desk.save, path, os.path.lexists(path)), then)

            self.current = "Save as", body

    def export(self) -> None:
        def body() -> None:
            labels = [f"A folder for {each.title()}" if each in PRESETS else each for each in _TARGETS]
            changed, number = imgui.combo("##target", _TARGETS.index(self._target), labels, len(labels))
            typed = Path(self._path).suffix.lower()
            if changed:
                self._path = self._path.removesuffix(_ending(self._target)) + _ending(_TARGETS[number])
            target = self._target = _TARGETS[number] if changed or typed not in _TARGETS else typed
            preset = target if target in PRESETS else None
            path = self._path_to_write("" if preset else target)
            defaults = export_options(target)
            if preset and self._desk.world:
                defaults["instances"] = bool(self._desk.world.look.scatter)
            options = form(self._values[target], defaults)
            if self._place_to_write(path, "Export"):
                self._start("Exporting", partial(self._desk.export, path, preset, **options))

        self._suggest(_ending(self._target))
        self.current = "Export", body

    def ask_for_file(self, title: str, take: Callable[[Path], object]) -> None:
        def body() -> None:
            path = self._path_field(lambda: native.open_file(title, self._path))
            if self._confirmed("Use it"):
                self._start("Reading", partial(take, path))

        self._path, self.current = "", (title, body)

    def begin_again(self) -> None:
        """What was asked for at the start could not be opened. If no other file is chosen, there is new land."""
        desk = self._desk
        if desk.last_tried:
            self._path, desk.last_tried = str(desk.last_tried), None
            self._ask_what_to_open()
        elif not self._has_generated:
            self._has_generated = True
            self._start("Generating", desk.new)
        else:
            self.new()

    def recover(self, orphans: list[Untitled], is_sure: bool = False) -> None:
        def body() -> None:
            imgui.text(f"sculpt did not close properly, and left a world that was never saved.\nLast edited: {when}")
            if self._confirmed("Recover it"):
                self._replace("Recovering", partial(self._desk.open, orphans[0].file))
            imgui.same_line()
            if imgui.button("Delete it for good" if is_sure else "Delete it..."):
                if is_sure:
                    orphans.pop(0).discard()
                self.recover(orphans, not is_sure)

        when = time.ctime(orphans[0].time) if orphans else ""
        self.current = ("Recover", body) if orphans else None

    def _import_options(self, path: Path) -> dict[str, Any]:
        imgui.separator_text("Tick only what the file does not say itself")
        imgui.begin_group()
        desk, options = self._desk, form(self._values[str(path)] if os.path.lexists(path) else {}, _IMPORT)
        imgui.end_group()
        if desk.previewed and desk.previewed[:2] == (path, options):
            imgui.same_line()
            imgui.image(self._image_of(desk.previewed.picture), desk.previewed.picture.shape[1::-1])
            imgui.push_text_wrap_pos(50 * imgui.get_font_size())
            imgui.text(desk.previewed.facts)
            imgui.pop_text_wrap_pos()
        else:
            if imgui.button("Preview"):
                self._start("Reading", partial(desk.preview, path, **options))
            imgui.same_line()
        return options

    def _replace(self, label: str, work: Callable[[], None]) -> None:
        self.leaving(partial(self._start, label, work))

    def _suggest(self, ending: str) -> None:
        folder = self._desk.file.parent if self._desk.file else Path.cwd()
        self._path = str(folder / (Path(self._desk.name).stem + ending))

    def _path_to_write(self, suffix: str) -> Path:
        path = self._path_field(lambda: native.save_file("Save", self._path, [suffix or "All", f"*{suffix}"]))
        return path.with_name(path.name + suffix) if path.name and path.suffix.lower() != suffix else path

    def _place_to_write(self, path: Path, label: str) -> Path | None:
        """The path, once it is confirmed. Replacing what is there takes a click, so that Enter alone never does it."""
        imgui.begin_disabled(not path.name)
        is_taken = bool(path.name) and os.path.lexists(path)
        is_chosen = imgui.button("Replace it") if is_taken else bool(path.name) and self._confirmed(label)
        imgui.end_disabled()
        if is_chosen:
            self.current = None
        return path if is_chosen else None

    def _path_field(self, browse: Callable[[], Any]) -> Path:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        size = imgui.get_font_size()
        imgui.set_next_item_width(min(32 * size, imgui.get_io().display_size.x - 8 * size))
        self._path = imgui.input_text("##path", self._path, imgui.InputTextFlags_.auto_select_all)[1]
        imgui.same_line()
        if imgui.button("Browse...") and not self.browser:
            self.browser, self._browsing_for = browse(), self.current
        if self.browser and self.browser.ready(0):
            chosen, self.browser = self.browser.result(), None
            self._path = (chosen if isinstance(chosen, str) else next(iter(chosen), "")) or self._path
        return Path(os.path.expanduser(self._path))  # noqa: PTH111  # pathlib's fails on half-typed names.

    def _confirmed(self, label: str) -> bool:
        if is_confirmed := imgui.button(label) or (
            imgui.is_key_pressed(imgui.Key.enter, False) and not imgui.is_window_appearing()
        ):
            self.current = None
        return is_confirmed
