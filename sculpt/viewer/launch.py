"""Opens the viewer. Importing this loads no window library."""

from functools import partial
from pathlib import Path
from typing import Any

from sculpt.errors import SculptError
lazy from sculpt import Camera, World
lazy from sculpt.viewer.desk import Desk
lazy from sculpt.viewer.window import Window


def view(world: World, camera: Camera | None = None) -> World:
    """Opens the world in a window, and returns it with the edits made once that is closed."""
    if not isinstance(world, World):
        raise SculptError(f"view needs a sculpt.World, not a {type(world).__name__}")
    if not isinstance(camera, Camera | None):
        raise SculptError(f"camera must be a sculpt.Camera(position, target), not {camera!r}")
    with (desk := Desk(world)).runner.hearing_warnings():
        Window(desk, camera).run()
    desk.close()
    return world


def edit(file: Path | None, **options: Any) -> None:
    """The viewer as a program: on a saved world, on a heightmap with the options of `from_file`, or on new land."""
    window = Window(desk := Desk())
    with desk.runner.hearing_warnings():
        desk.runner.start(*(("Opening", partial(desk.open, file, **options)) if file else ("Generating", desk.new)))
        window.run()
    desk.close()  # Not after an exception, so that the journal outlives it.
