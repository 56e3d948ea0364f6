"""Decides when the terrain is drawn again, how finely, and what a frame may spend on catching up."""

from time import perf_counter

from sculpt.viewer.editor import Editor
from sculpt.viewer.panels import Panels
from sculpt.viewer.screen import Screen

_SOFTWARE_PIXELS = 960 * 540
_MAP_MS = 12
_MOVING_MS, _RESTING_MS = 4, 40


class Picture:
    def __init__(self, screen: Screen, panels: Panels) -> None:
        self._screen, self._panels = screen, panels
        self._state: object = None  # All that the last picture depended on.
        self._is_stale = False
        self._behind: tuple[str, ...] = ()  # The map's layers that it lacked.

    def update(self, editor: Editor, size: tuple[int, int]) -> bool:
        """Returns whether another frame would improve it."""
        world, panels = editor.world, self._panels
        is_light = world.quality == "low" or (world.quality == "auto" and self._screen.is_software)
        if is_light and (shrink := (_SOFTWARE_PIXELS / (size[0] * size[1])) ** 0.5) < 1:
            size = max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)
        camera = editor.rig.camera
        state = editor, editor.edits, camera, size, world.look, world.quality, panels.debug
        is_same = state == self._state
        # What fails is not tried again at every frame, so each flag is cleared before its work.
        if is_same and not self._is_stale and self._behind and not editor.hand:
            # The picture would be the same, so the frame's time goes to the map.
            layers, self._behind = self._behind, ()
            if world.map.refresh(*layers, budget_ms=_MAP_MS).pending:
                self._behind = layers
            else:
                self._is_stale = True
        if self._is_stale or not is_same:
            self._state, self._is_stale, self._behind, started = state, False, (), perf_counter()
            budget = _RESTING_MS if is_same and not editor.hand else _MOVING_MS
            drawn = self._screen.draw_world(world, camera, size, 1 if is_light else 4, panels.debug, budget)
            panels.triangles, self._behind = drawn.triangles, drawn.behind
            self._is_stale = bool(drawn.remeshed.pending or (drawn.is_growing and not drawn.behind))
            for phase, seconds in (*drawn.remeshed.timings.items(), ("whole draw", perf_counter() - started)):
                panels.timings[phase].append(seconds)
        return self._is_stale or bool(self._behind)
