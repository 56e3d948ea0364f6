"""The window, and its loop: which sleeps until there is something to do."""

import warnings
from functools import partial
from time import perf_counter

import glfw
from imgui_bundle import ImVec2, imgui

from sculpt import Camera, SculptError, current_device
from sculpt.viewer.agenda import Agenda
from sculpt.viewer.desk import Desk
from sculpt.viewer.dialogs import Dialogs
from sculpt.viewer.editor import Cursor, Editor
from sculpt.viewer.events import Events
from sculpt.viewer.interrupts import noting_interrupts
from sculpt.viewer.menus import Menus
from sculpt.viewer.panels import Panels
from sculpt.viewer.picture import Picture
from sculpt.viewer.runner import printable
from sculpt.viewer.screen import Screen, start_imgui
from sculpt.viewer.untitled import Untitled

_SIZE = (1280, 720)


def has_display() -> bool:
    with warnings.catch_warnings(action="ignore"):
        return bool(glfw.init()) and glfw.get_platform() != glfw.PLATFORM_NULL


class Window:
    def __init__(self, desk: Desk, camera: Camera | None = None) -> None:
        if not has_display():
            raise SculptError("there is no display to open a window on; world.render and sculpt render need none")
        device = desk.world.device if desk.world else current_device()
        glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
        glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
        self._window = glfw.create_window(*_SIZE, "sculpt", None, None)
        self._imgui = start_imgui(self._window)
        self._desk, self._runner, self._first_camera = desk, desk.runner, camera
        self._agenda, self._screen = Agenda(), Screen(self._window, device)
        self._dialogs = Dialogs(desk, self._screen.image_of)
        self._panels = Panels(desk.runner, self._agenda.later, self._dialogs.ask_for_file)
        self._menus = Menus(desk, self._dialogs, self._panels, self._agenda.later, self._quit)
        self._picture = Picture(self._screen, self._panels)
        self._events = Events(self._window, self._agenda, desk.runner, self._dialogs, self._menus, self._active)
        self._editor: Editor | None = None
        self._is_done, self._title = False, ""
        desk.runner.on_done = glfw.post_empty_event

    def run(self) -> None:
        try:
            self._loop()
        except Exception as error:
            if not self._screen.is_lost:
                raise
            self._runner.wait()  # It may be changing which world is in hand.
            raise SculptError(f"the GPU was lost; {self._desk.way_back()}") from error
        finally:
            self._close()

    def _loop(self) -> None:
        if self._desk.offers_recovery:
            with self._runner.reporting():
                self._dialogs.recover(Untitled.orphans())
        last = perf_counter()
        with noting_interrupts(glfw.post_empty_event) as interrupted:
            while not self._is_done:
                self._wait()
                if interrupted.is_set():
                    raise KeyboardInterrupt
                now = perf_counter()
                imgui.get_io().delta_time, last = min(max(now - last, 1e-4), 0.1), now
                self._step(now)

    def _close(self) -> None:
        self._dialogs.close_browser()
        self._runner.wait()
        if editor := self._active():
            with self._runner.reporting():
                editor.let_go(perf_counter())
        self._screen.close()
        imgui.destroy_context(self._imgui)
        glfw.destroy_window(self._window)
        glfw.poll_events()

    def _wait(self) -> None:
        if self._wants_frame():
            glfw.poll_events()
        elif self._runner.job or self._dialogs.browser:
            glfw.wait_events_timeout(0.1)
            self._agenda.wake(1)
        else:
            glfw.wait_events()

    def _wants_frame(self) -> bool:
        return bool(self._agenda.frames or (self._editor and self._editor.is_moving))

    def _step(self, now: float) -> None:
        size = glfw.get_framebuffer_size(self._window)
        is_visible = min(*size, *glfw.get_window_size(self._window)) > 0
        is_visible = is_visible and not glfw.get_window_attrib(self._window, glfw.ICONIFIED)
        self._act(size[0] / size[1] if is_visible else 16 / 9)
        if not is_visible or self._is_done:
            self._agenda.frames = 0
        elif self._wants_frame():
            self._agenda.frames = max(self._agenda.frames - 1, 0)
            self._frame(size, now)

    def _act(self, aspect: float) -> None:
        """Takes up the result of slow work, and then what is on the agenda."""
        runner, actions = self._runner, self._agenda.actions
        if runner.job:
            with runner.reporting():
                runner.poll()
            if not runner.job:
                self._agenda.wake()
        if not runner.job and self._desk.world and not self._active():
            editor = self._editor = Editor(self._desk.world, aspect)
            editor.on_edit = self._desk.before_edit
            editor.pen.slowly = lambda work: actions.appendleft(partial(runner.start, "Generating", work))
            if self._first_camera:
                editor.rig.take(self._first_camera)
                self._first_camera = None
        while actions and not runner.job and not self._is_done:
            with runner.reporting():
                actions.popleft()()

    def _frame(self, size: tuple[int, int], now: float) -> None:
        timings, cursor = self._panels.timings, None
        if editor := self._active():
            with self._runner.reporting():
                editor.rig.aspect = size[0] / size[1]
                editor.tick(now)
                if editor.hand:
                    timings["brush"].append(perf_counter() - now)
                # Before drawing, which a ray would otherwise have to wait for.
                if editor.hand or not (self._dialogs.current or self._events.is_over_panel()):
                    cursor = editor.cursor()
                if self._picture.update(editor, size):
                    self._agenda.wake(1)
                if not editor.hand:
                    self._set_title(f"{'*' * self._desk.has_unsaved_work}{self._desk.name} - sculpt")
        elif not self._runner.job and not self._dialogs.current:
            self._dialogs.begin_again()
        started = perf_counter()
        self._lay_out(size, editor, cursor)
        timings["panels"].append(perf_counter() - started)
        self._screen.present(size)
        if editor and editor.is_moving:
            timings["brush cycle" if editor.hand else "frame"].append(perf_counter() - now)

    def _lay_out(self, size: tuple[int, int], editor: Editor | None, cursor: Cursor | None) -> None:
        io, scale = imgui.get_io(), glfw.get_window_content_scale(self._window)[0]
        self._events.scale = scale * glfw.get_window_size(self._window)[0] / size[0]
        io.display_size, io.display_framebuffer_scale = ImVec2(*size) / scale, ImVec2(scale, scale)
        imgui.new_frame()
        if self._screen.picture:
            imgui.get_background_draw_list().add_image(self._screen.picture, (0, 0), io.display_size)
        if editor:
            with self._runner.reporting():
                self._menus.draw(editor)
                self._panels.draw(editor, cursor)
        self._panels.draw_notices()
        if not self._runner.job:
            with self._runner.reporting():
                self._dialogs.draw()
        imgui.render()
        if len(self._imgui.input_events_queue):  # It takes about one key a frame.
            self._agenda.wake()

    def _set_title(self, title: str) -> None:
        if title != self._title:
            glfw.set_window_title(self._window, printable(title))
            self._title = title

    def _active(self) -> Editor | None:
        """The editor, if it is that of the world in hand and no slow work is using that."""
        editor = self._editor
        return editor if editor and not self._runner.job and editor.world is self._desk.world else None

    def _quit(self) -> None:
        self._is_done = True
