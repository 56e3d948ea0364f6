"""What the window's loop has yet to do before it may sleep."""

from collections import deque
from collections.abc import Callable

Action = Callable[[], object]
Later = Callable[[Action], None]

_SETTLING_FRAMES = 4
"""imgui takes a few frames to lay out what an event has changed."""


class Agenda:
    def __init__(self) -> None:
        self.actions: deque[Action] = deque()
        self.frames = _SETTLING_FRAMES

    def later(self, action: Action) -> None:
        """It runs between frames and after any slow work, where it can safely fail or take the world away."""
        self.actions.append(action)
        self.wake()

    def wake(self, frames: int = _SETTLING_FRAMES) -> None:
        self.frames = max(self.frames, frames)
