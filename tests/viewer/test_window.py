"""The real window, under Xvfb, driven by xdotool."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import ImageGrab

from sculpt import Carve, Raise, SculptWarning, World
from tests.worlds import names_in

pytestmark = pytest.mark.skipif(not sys.platform.startswith("linux"), reason="needs X")
SCULPT = shutil.which("sculpt", path=Path(sys.executable).parent)


class Desktop:
    def __init__(self, display, folder):
        self.display, self.folder = display, folder
        self.environment = {
            **os.environ,
            "DISPLAY": display,
            "XDG_STATE_HOME": str(folder / "state"),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_SESSION_TYPE": "x11",
        }
        self.environment.pop("WAYLAND_DISPLAY", None)

    @contextmanager
    def running(self, *command, title):
        with subprocess.Popen(
            command, env=self.environment, cwd=self.folder, stdout=subprocess.PIPE, text=True
        ) as self.process:
            try:
                self.wait_for_title(title)
                self.do("mousemove 640 400")
                yield self.process
            finally:
                self.process.kill()

    def xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=self.environment, capture_output=True, text=True, timeout=60
        ).stdout.strip()

    def do(self, *commands):
        for command in commands:
            self.xdotool(*command.split())
            self.wait_until_idle()

    def wait_until_idle(self):
        """Which also shows that an idle window uses no CPU."""
        process, used = psutil.Process(self.process.pid), None
        for _ in range(300):
            before, used = used, sum(process.cpu_times()[:2])
            if used == before and all(psutil.Process(t.id).status() != "running" for t in process.threads()):
                return
            time.sleep(0.2)
        raise AssertionError("the window never went idle")

    def drag(self, *places):
        self.xdotool(
            "mousedown",
            "1",
            *(word for x, y in places for word in f"sleep 0.2 mousemove {x} {y}".split()),
            "mouseup",
            "1",
        )
        self.wait_until_idle()

    def wait_for_title(self, title):
        for _ in range(600):
            if self.xdotool("search", "--name", "sculpt", "getwindowname") == title:
                return self.wait_until_idle()
            assert self.process.poll() is None
            time.sleep(0.1)
        raise AssertionError(f"no window called {title}")

    def picture(self):
        return np.array(ImageGrab.grab(xdisplay=self.display))[100:640, 300:1000].astype(int)


@pytest.fixture
def desktop(tmp_path):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Desktop(f":{server.stdout.readline().strip()}", tmp_path)
        finally:
            server.terminate()


def test_raise_carve_undo_redo_save_and_close(desktop):
    with desktop.running(SCULPT, title="untitled - sculpt") as process:
        desktop.do("mousemove 900 8")  # On the menu bar, so that no picture has a brush cursor in it.
        start = desktop.picture()
        assert (start[..., 1] > start[..., 2]).mean() > 0.2
        desktop.do("mousemove 640 400")
        desktop.drag((660, 410), (700, 420))
        desktop.wait_for_title("*untitled - sculpt")
        desktop.do("key 6", "mousemove 700 320")
        desktop.drag((705, 322))
        desktop.do("mousemove 60 94 click 1", "mousemove 900 8")  # On the palette, which must not sculpt.
        carved = desktop.picture()
        desktop.do("key ctrl+z", "key ctrl+z")
        assert abs(desktop.picture() - start).mean() < 0.1 * abs(carved - start).mean()
        desktop.do("key ctrl+y", "key ctrl+shift+z", "key ctrl+q", "key Escape")
        assert process.poll() is None
        desktop.do("key ctrl+s", "type --delay 1 a_hill_with_a_long_name", "key Return")
        desktop.wait_for_title("a_hill_with_a_long_name.sculpt - sculpt")
        desktop.xdotool("key", "ctrl+q")
        assert process.wait(60) == 0
    world = World.open(desktop.folder / "a_hill_with_a_long_name.sculpt")
    raised, carved = world.history
    base = world.replay([])
    assert (type(raised.brush), type(carved.brush)) == (Raise, Carve)
    assert world.height_at(raised.path[0]) > base.height_at(raised.path[0]) + 1
    assert world.distance(under := np.subtract(carved.path[0], (0, 5, 0))) > 0 > base.distance(under)
    assert names_in(desktop.folder / "state" / "sculpt") == ["recent"] and not list(desktop.folder.glob("*.recovery"))


def test_a_killed_viewer_loses_no_stroke_of_a_saved_world(desktop):
    World.generate((257, 257)).save(file := desktop.folder / "a.sculpt")
    with desktop.running(SCULPT, "view", file, title="a.sculpt - sculpt"):
        desktop.drag((660, 410)), desktop.drag((600, 410))
    with pytest.warns(SculptWarning, match="recovered 2"):
        assert World.open(file).digest() != World.open(file, recover=False).digest()


def test_a_killed_viewer_offers_its_untitled_world_at_the_next_start(desktop):
    with desktop.running(SCULPT, title="untitled - sculpt"):
        desktop.drag((660, 410))
    with desktop.running(SCULPT, title="untitled - sculpt"):
        desktop.do("key Escape")  # This one has no stroke, and must not be offered in its place.
    with desktop.running(SCULPT, title="untitled - sculpt") as process:
        desktop.do("key Return")
        desktop.wait_for_title("*untitled - sculpt")
        desktop.do("key ctrl+q", "key Return", "type found")
        desktop.xdotool("key", "Return")
        assert process.wait(60) == 0
    assert len(World.open(desktop.folder / "found.sculpt").history) == 1
    assert names_in(desktop.folder / "state" / "sculpt") == ["recent"]


LOSING = """
import signal, sys, sculpt
from sculpt.cli.main import main
sys.stderr = sys.stdout
world = sculpt.World.generate((65, 65))
signal.signal(signal.SIGUSR1, lambda *_: world.device.destroy())
stroke = sculpt.World.stroke
def doomed(self, brush):
    started = stroke(self, brush)
    if isinstance(brush, sculpt.Carve):
        started.to = lambda path, to=started.to: (to(path), self.device.destroy())
    return started
sculpt.World.stroke = doomed
"""
"""The start of a program whose device is destroyed by a signal, or in the middle of a Carve."""


def last_words(process, status):
    code, output = process.wait(60), process.stdout.read()
    assert code == status and "Traceback" not in output, output
    return output.splitlines()[-1]


def test_a_lost_gpu_ends_the_viewer_with_the_way_back_to_an_untitled_world(desktop):
    World.generate((65, 65)).export(desktop.folder / "a.png")
    program = LOSING + "sys.exit(main(['view', 'a.png']))"
    with desktop.running(sys.executable, "-c", program, title="a.png - sculpt") as process:
        desktop.drag((660, 410)), desktop.drag((600, 410))
        process.send_signal(signal.SIGUSR1)
        desktop.xdotool("mousemove", "500", "8")  # A frame that needs nothing of the world.
        assert re.fullmatch("sculpt: the GPU was lost; .* start sculpt again .* recover them", last_words(process, 1))
    with desktop.running(SCULPT, "view", "a.png", title="a.png - sculpt") as process:
        desktop.do("key Return")
        desktop.wait_for_title("*untitled - sculpt")
        desktop.do("key ctrl+q", "key Return", "type found")
        desktop.xdotool("key", "Return")
        assert process.wait(60) == 0
    found = World.open(desktop.folder / "found.sculpt")
    assert len(found.history) == 2 and found.digest() == found.replay().digest() != found.replay([]).digest()


def test_a_gpu_lost_in_mid_stroke_leaves_the_finished_ones_beside_the_file(desktop):
    World.generate((65, 65)).save(file := desktop.folder / "a.sculpt")
    program = LOSING + "sys.exit(main(['view', 'a.sculpt']))"
    with desktop.running(sys.executable, "-c", program, title="a.sculpt - sculpt") as process:
        desktop.drag((660, 410))
        desktop.xdotool("key", "6", "click", "1")
        assert re.fullmatch(f"sculpt: the GPU was lost; .* open '{file}' again .*", last_words(process, 1))
    with pytest.warns(SculptWarning, match="recovered 1"):
        assert type(World.open(file).history[0].brush) is Raise


def test_a_script_hears_of_a_lost_gpu_and_can_replay_the_strokes(desktop):
    program = LOSING + (
        "try: sculpt.view(world)\n"
        "except sculpt.SculptError as error: print(error); "
        "sculpt.World.generate((65, 65)).replay(world.history).save('again.sculpt')"
    )
    with desktop.running(sys.executable, "-c", program, title="untitled - sculpt") as process:
        desktop.drag((660, 410))
        process.send_signal(signal.SIGUSR1)
        desktop.xdotool("click", "1")
        assert re.fullmatch(r"the GPU was lost; .*replay\(old.history\).*", last_words(process, 0))
    assert len(World.open(desktop.folder / "again.sculpt").history) == 1


def test_a_script_gets_its_world_back_and_errors_leave_the_window_open(desktop):
    script = "import sculpt; w = sculpt.World.generate((129, 129)); print([len(sculpt.view(w).history) for _ in 'ab'])"
    with desktop.running(sys.executable, "-c", script, title="untitled - sculpt") as process:
        desktop.do("key ctrl+o", "type missing.png", "key Return")
        desktop.xdotool("search", "--name", "sculpt", "windowsize", "1100", "700")
        desktop.wait_until_idle()
        desktop.drag((660, 410))
        desktop.do("key ctrl+q")
        desktop.wait_for_title("untitled - sculpt")
        desktop.xdotool("key", "ctrl+q")
        assert (process.wait(60), process.stdout.read()) == (0, "[1, 1]\n")


def test_the_system_dialog_ends_with_its_question_and_a_failed_file_is_offered_again(desktop):
    (zenity := desktop.folder / "zenity").write_text("#!/bin/sh\nexec sleep 100\n")  # One that is never answered.
    zenity.chmod(0o755)
    desktop.environment["PATH"] = f"{desktop.folder}:{os.environ['PATH']}"
    World.generate((65, 65)).save(desktop.folder / "a.sculpt")
    with desktop.running(SCULPT, "view", "a.sculpt", title="a.sculpt - sculpt") as process:
        desktop.do("key ctrl+o", "type b.sculpt", "key Return", "key ctrl+o")
        desktop.xdotool("mousemove", "898", "358", "sleep", "0.3", "click", "1")
        for _ in range(100):
            if browsers := [child for child in psutil.Process(process.pid).children() if child.name() == "sleep"]:
                break
            time.sleep(0.1)
        desktop.do("key Escape")
        assert browsers and not browsers[0].is_running()
        shutil.copy(desktop.folder / "a.sculpt", desktop.folder / "b.sculpt")
        desktop.do("key ctrl+o", "key Return")
        desktop.wait_for_title("b.sculpt - sculpt")


def test_a_bad_file_and_a_bad_name_leave_a_usable_window_that_ctrl_c_ends(desktop):
    with desktop.running(SCULPT, "view", "missing.sculpt", title="sculpt") as process:
        desktop.do("key Escape")
        desktop.wait_for_title("untitled - sculpt")
        desktop.drag((660, 410))
        desktop.do("key ctrl+s", "type --delay 1 " + "long" * 66, "key Return")
        desktop.wait_for_title("*untitled - sculpt")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    with pytest.warns(SculptWarning, match="recovered 1"):
        World.open(*(desktop.folder / "state" / "sculpt").glob("*.sculpt"))


def test_with_no_display_the_bare_command_runs_the_demo_and_says_so(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    bare, view = (
        subprocess.run([SCULPT, *words], env=environment, cwd=tmp_path, capture_output=True, text=True)
        for words in ([], ["view"])
    )
    assert (bare.returncode, view.returncode) == (0, 1) and (tmp_path / "out" / "terrain.png").exists()
    assert all("no display" in result.stderr and result.stderr.count("\n") == 1 for result in (bare, view))
