"""Takes glfw's events to imgui at once, and puts those meant for the editor or a command on the agenda."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import glfw
from imgui_bundle import imgui

from sculpt.viewer import keys
from sculpt.viewer.agenda import Action, Agenda
from sculpt.viewer.dialogs import Dialogs
from sculpt.viewer.editor import Editor
from sculpt.viewer.menus import QUIT, Menus
from sculpt.viewer.runner import Runner


class Events:
    def __init__(
        self,
        window: Any,
        agenda: Agenda,
        runner: Runner,
        dialogs: Dialogs,
        menus: Menus,
        editor: Callable[[], Editor | None],
    ) -> None:
        """`editor` gives the one that can take input at that moment."""
        self._window, self._agenda, self._runner, self._editor = window, agenda, runner, editor
        self._dialogs, self._shortcuts = dialogs, menus.shortcuts
        self.scale = 1.0
        """Window units to one of imgui's."""
        self._listen(glfw.set_cursor_pos_callback, self._on_move)
        self._listen(glfw.set_cursor_enter_callback, self._on_enter)
        self._listen(glfw.set_mouse_button_callback, self._on_button)
        self._listen(glfw.set_scroll_callback, self._on_scroll)
        self._listen(glfw.set_key_callback, self._on_key)
        self._listen(glfw.set_char_callback, imgui.get_io().add_input_character)
        self._listen(glfw.set_drop_callback, self._on_drop)
        self._listen(glfw.set_window_close_callback, self._on_close)
        self._listen(glfw.set_window_focus_callback, self._on_focus)
        self._listen(glfw.set_window_refresh_callback)
        self._listen(glfw.set_framebuffer_size_callback)
        self._listen(glfw.set_window_iconify_callback)

    def is_over_panel(self) -> bool:
        """imgui's own answer is a frame old, which a quick click can outrun."""
        context = imgui.get_current_context()
        assert context
        place = imgui.ImVec2(*glfw.get_cursor_pos(self._window)) / self.scale
        return len(context.open_popup_stack) > 0 or any(
            window.active and not window.flags & imgui.WindowFlags_.no_mouse_inputs and window.rect().contains(place)
            for window in context.windows
        )

    def _listen(self, register: Callable[..., object], handler: Callable[..., None] = lambda *_: None) -> None:
        def callback(window: Any, *arguments: Any) -> None:
            self._agenda.wake()
            handler(*arguments)

        register(self._window, callback)

    def _tell(self, event: Callable[[Editor], None]) -> None:
        def deliver() -> None:
            if editor := self._editor():
                event(editor)

        self._agenda.later(deliver)

    def _offer(self, event: Callable[[Editor], None]) -> None:
        """Unless a dialog or slow work is in its way."""
        if not (self._dialogs.current or self._runner.job):
            self._tell(event)

    def _let_go(self) -> None:
        now = perf_counter()
        self._tell(lambda editor: editor.let_go(now))

    def _command(self, command: Action) -> None:
        self._let_go()
        self._agenda.later(command)

    def _on_move(self, x: float, y: float) -> None:
        width, height = glfw.get_window_size(self._window)
        imgui.get_io().add_mouse_pos_event(x / self.scale, y / self.scale)
        self._offer(lambda editor: editor.move((x / max(width, 1), y / max(height, 1))))

    def _on_enter(self, has_entered: int) -> None:
        if not has_entered:
            self._offer(lambda editor: editor.move(None))

    def _on_button(self, button: int, action: int, bits: int) -> None:
        if button not in keys.BUTTONS:
            return
        name, now = keys.BUTTONS[button], perf_counter()
        imgui.get_io().add_mouse_button_event(button, action == glfw.PRESS)
        if action != glfw.PRESS:
            self._tell(lambda editor: editor.release(name, now))
        elif not self.is_over_panel():
            self._on_move(*glfw.get_cursor_pos(self._window))  # It may have moved behind a dialog.
            self._offer(lambda editor: editor.press(name, keys.modifiers_of(bits), now))

    def _on_scroll(self, x: float, y: float) -> None:
        imgui.get_io().add_mouse_wheel_event(x, y)
        if not self.is_over_panel():
            self._offer(lambda editor: editor.scroll(y))

    def _on_key(self, key: int, scancode: int, action: int, bits: int) -> None:
        io, is_down, modifiers, now = imgui.get_io(), action != glfw.RELEASE, keys.modifiers_of(bits), perf_counter()
        if key in keys.IMGUI_KEYS:
            for bit, modifier in keys.IMGUI_MODIFIERS.items():
                io.add_key_event(modifier, bool(bits & bit) and is_down)
            io.add_key_event(keys.IMGUI_KEYS[key], is_down)
        name = keys.name_of(key, scancode, is_down and "ctrl" in modifiers)
        chord = keys.chord_of(name, modifiers)
        if not is_down:
            self._tell(lambda editor: editor.key(name, False, modifiers, now))
        elif self._dialogs.current and chord != QUIT:
            return
        elif chord in self._shortcuts:
            self._command(self._shortcuts[chord])
        elif not io.want_text_input:
            self._offer(lambda editor: editor.key(name, True, modifiers, now))

    def _on_drop(self, paths: list[str]) -> None:
        self._command(partial(self._dialogs.open, Path(paths[0])))

    def _on_close(self) -> None:
        glfw.set_window_should_close(self._window, False)
        self._command(self._shortcuts[QUIT])

    def _on_focus(self, has_focus: int) -> None:
        if not has_focus:
            self._let_go()
