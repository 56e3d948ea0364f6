"""Makes one undo step of a change to the map that is tried again and again, as under a dragged slider."""

from collections.abc import Callable

from sculpt import World


class Amendment:
    def __init__(self, world: World) -> None:
        self._world = world
        self._step: object = None

    @property
    def is_open(self) -> bool:
        return self._step is not None

    def make[T](self, change: Callable[[], T]) -> T:
        """In place of the last one since `close`, which stays if this one fails."""
        was_undone = self.cancel()
        try:
            result = change()
        except BaseException:
            if was_undone and self._world.redo():
                self._step = self._world.history[-1]
            raise
        self._step = self._world.history[-1]
        return result

    def cancel(self) -> bool:
        step, self._step = self._step, None
        return any(last is step for last in self._world.history[-1:]) and self._world.undo()

    def close(self) -> None:
        self._step = None
