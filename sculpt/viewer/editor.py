"""What the pointer and the keys do. It needs no window."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sculpt import PaintDensity, World
from sculpt.viewer import pen
from sculpt.viewer.hand import Hand, ring
from sculpt.viewer.palette import KEYS, Palette
from sculpt.viewer.rig import Place, Rig

_FLIGHT = {"d": (1, 0, 0), "a": (-1, 0, 0), "e": (0, 1, 0), "q": (0, -1, 0), "w": (0, 0, 1), "s": (0, 0, -1)}
_WITH_SEA = 1.35
"""Land is framed this much too large, which also keeps its shores from under the panels."""

Cursor = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The brush's place, the normal there, and its ring."""


class Editor:
    """Buttons are "left", "middle" and "right", and modifiers "ctrl", "shift" and "alt". Times are in seconds."""

    def __init__(self, world: World, aspect: float) -> None:
        self.world, self.rig, self.palette = world, Rig(), Palette(world)
        self.rig.aspect = aspect
        self.pen = pen.Pen(world, self.rig)
        self._dragged_to: Place | None = None
        self.hand: Hand | None = None
        self.pointer: Place | None = None
        self.edits = 0
        """Goes up whenever the terrain may have changed."""
        self.on_edit: Callable[[], None] = lambda: None
        """Called before each stroke or other change."""
        self._drag: tuple[str, bool, np.ndarray] | None = None  # Its button, whether it pans, and its pivot.
        self._flying: set[str] = set()
        self._time = 0.0
        self.frame()

    @property
    def is_moving(self) -> bool:
        """Whether time alone changes something."""
        return bool(self.hand or self._flying)

    def frame(self) -> None:
        """An island's sea floor is hidden, so it is left out, unless there is little of it or hardly any land."""
        ground, sea = self._ground(), self.world.map.parameters["sea_level"]
        land = ground if sea is None else ground[ground[:, 1] > sea]
        if 0.05 < len(land) / len(ground) < 0.75:
            middle = land.mean(axis=0)
            ground = middle + _WITH_SEA * (land - middle)
        self.rig.frame(ground)

    def under_pointer(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The place and its normal."""
        if self.pointer is None:
            return None
        hit = self.world.raycast(self.rig.position, self.rig.ray(self.pointer))
        return (hit.position, hit.normal) if hit.hit else None

    def cursor(self) -> Cursor | None:
        if self.hand:
            in_space, brush, point, normal = self.hand.in_space, self.hand.brush, self.hand.point, self.hand.normal
        elif not self._drag and not self.pen.is_in_hand and (found := self.under_pointer()):
            in_space, brush, (point, normal) = self.palette.is_in_space(), self.palette.tool, found
        else:
            return None
        return point, normal, ring(self.world, brush.radius, point, normal if in_space else None)

    def press(self, button: str, modifiers: Collection[str], now: float) -> None:
        if self.hand or self._drag or self.pen.is_dragging or self.pointer is None:
            return
        if button != "left" or "alt" in modifiers:
            self._drag = button, button == "middle" or "shift" in modifiers, self._pivot()
        elif self.pen.is_in_hand:
            found, self._dragged_to = self.under_pointer(), self.pointer
            self.change(partial(self.pen.press, self.pointer, found[0] if found else None, modifiers))
        elif found := self.under_pointer():
            self._before_edit()
            brush = self.palette.brush("ctrl" in modifiers, "shift" in modifiers)
            self.hand = Hand(self.world, brush, self.palette.is_in_space(), self.rig.position, found, now)

    def release(self, button: str, now: float) -> None:
        if self._drag and self._drag[0] == button:
            self._drag = None
        elif button == "left" and self.hand:
            self.tick(now)
            hand, self.hand, self.edits = self.hand, None, self.edits + 1
            hand.stroke.finish()
        elif button == "left" and self.pen.is_dragging:
            try:
                self.tick(now)
            finally:
                self.change(self.pen.finish)

    def change(self, action: Callable[[], object]) -> None:
        """Does something to the world that is not a stroke."""
        self._before_edit()
        action()

    def change_look(self, name: str, value: Any) -> None:
        self.world.look = replace(self.world.look, **{name: value})

    def set_snow_line(self, height: float | None) -> None:
        """A new one starts on the highest ground, whatever it is given."""
        if height is not None and self.world.look.snow_line is None:
            height = float(np.quantile(self._ground()[:, 1], 0.9))
        self.change_look("snow_line", height)

    def choose(self, tool: int) -> None:
        if self.pen.is_in_hand:
            self.change(self.pen.put_down)
        self.palette.chosen = tool
        if isinstance(self.palette.tool, PaintDensity):
            self.change_look("scatter", True)

    def move(self, place: Place | None) -> None:
        if self._drag and place and self.pointer:
            _, pans, pivot = self._drag
            (self.rig.pan if pans else self.rig.orbit)(pivot, np.subtract(place, self.pointer))
        if place or not (self._drag or self.hand):
            self.pointer = place

    def scroll(self, clicks: float) -> None:
        if not self.hand:
            self.rig.zoom(self._pivot(), clicks)

    def key(self, name: str, is_down: bool, modifiers: Collection[str], now: float) -> None:
        if not is_down:
            self._flying.discard(name)
        elif name == "escape":
            self.cancel()
        elif "ctrl" in modifiers:
            if name in ("z", "y"):
                self.go_through_history(-1 if name == "z" and "shift" not in modifiers else 1)
        elif name in _FLIGHT:
            self._time = self._time if self._flying else now
            self._flying.add(name)
        elif name == "f":
            self.frame()
        elif name in ("[", "]"):
            self.palette.resize(1 if name == "]" else -1)
        elif len(name) == 1 and name in KEYS:
            self.choose(KEYS.index(name))
        elif not self.hand and name in (pen.KEY, "enter", "delete"):
            self.change({pen.KEY: self.pen.take, "enter": self.pen.finish, "delete": self.pen.remove}[name])

    def cancel(self) -> None:
        if self.hand:
            self.hand.stroke.cancel()
            self.hand, self.edits = None, self.edits + 1
        elif self.pen.is_in_hand:
            self.change(self.pen.cancel)

    def let_go(self, now: float) -> None:
        """As if every key and button were released."""
        self._flying.clear()
        self._drag = None
        self.release("left", now)

    def go_through_history(self, steps: int) -> None:
        if self.pen.has_outline:
            self.cancel()
            steps = 0 if steps == -1 else steps  # That was the thing to undo.
        if not self.hand:
            self.edits += 1
            self.pen.finish()
            for _ in range(abs(steps)):
                (self.world.redo if steps > 0 else self.world.undo)()

    def tick(self, now: float) -> None:
        if self._flying:
            # Slow near the ground and in caves, and fast high above them.
            around = self.world.raycast(self.rig.position, [(0, -1, 0), self.rig.axes[2]]).distance.min()
            if np.isfinite(around):
                self.rig.distance = max(float(around), 4 * self.world.cell_size)
            way = np.sum([_FLIGHT[name] for name in self._flying], axis=0)
            self.rig.fly(way, 1.2 * self.rig.distance * min(now - self._time, 0.25))
            self._time = now
        if self.pen.is_dragging and self.pointer != self._dragged_to and (found := self.under_pointer()):
            self._dragged_to = self.pointer
            self.change(partial(self.pen.drag, found[0]))
        if self.hand and self.pointer:
            self.edits += 1
            try:
                self.hand.follow(self.rig.position, self.rig.ray(self.pointer), now)
            except BaseException:
                self.cancel()
                raise

    def _before_edit(self) -> None:
        self.edits += 1
        self.on_edit()

    def _pivot(self) -> np.ndarray:
        """Over empty sky, the ground that looks nearest to the pointer, so that the camera cannot lose the world."""
        if found := self.under_pointer():
            return found[0]
        ways = (ground := self._ground()) - self.rig.position
        nearness = ways @ self.rig.ray(self.pointer or (0.5, 0.5)) / (np.linalg.norm(ways, axis=1) + 1e-30)
        return ground[nearness.argmax()]

    def _ground(self) -> np.ndarray:
        return self.world.drape(np.mgrid[0:1:33j, 0:1:33j].reshape(2, -1).T * self.world.extent)
