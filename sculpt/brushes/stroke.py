"""A stroke: one brush along one path, kept or rolled back as a whole."""

from collections.abc import Callable
from types import TracebackType

import numpy.typing as npt

from sculpt.brushes.base import Brush
from sculpt.brushes.painting import Painting, Recorder
from sculpt.brushes.step import checked_path
from sculpt.errors import SculptError
from sculpt.field.field import Field


class Stroke:
    """Made by `World.stroke`. Leaving its `with` block finishes it, or cancels it if an exception is passing."""

    def __init__(self, field: Field, brush: Brush, recorder: Recorder) -> None:
        self._field = field
        self._painting = Painting(field, brush, recorder)

    @property
    def bounds(self) -> tuple[float, float, float, float] | None:
        """(x0, z0, x1, z1) in metres around all that the stroke has changed, or None if that is nothing."""
        if not (box := self._painting.changed):
            return None
        cell = self._field.lattice.cell_size
        box = box.grow(1).clip(self._field.lattice.space)  # The cells that changed end at the next samples.
        return box.x0 * cell, box.z0 * cell, (box.x1 - 1) * cell, (box.z1 - 1) * cell

    def to(self, point: npt.ArrayLike) -> None:
        """Extends the path to a point, or through several."""
        array, path = checked_path(point), self._painting.path
        if path and len(path[0]) != array.shape[1]:
            raise SculptError("a stroke's points must be all (x, z) or all (x, y, z); world.drape converts them")
        self._attempt(self._painting.extend, list(map(tuple, array.tolist())), self)

    def dab(self) -> None:
        """Repeats the brush at the path's last point."""
        if not self._painting.path:
            raise SculptError("the stroke has no point to repeat yet; call to(point) first")
        self._attempt(self._painting.repeat)

    def finish(self) -> None:
        """Keeps the stroke. Does nothing if it has already ended."""
        if self._painting.is_open:
            self._attempt(self._painting.finish)

    def cancel(self) -> None:
        """Puts back all that the stroke changed. Does nothing if it has already ended."""
        with self._field.gpu.guard:
            self._painting.cancel()
            self._field.rest()

    def __enter__(self) -> Stroke:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error:
            self.cancel()
        else:
            self.finish()

    def _attempt(self, step: Callable[..., None], *arguments: object) -> None:
        """Runs a step, and cancels the whole stroke if it fails or the guard lets a held Ctrl-C through."""
        try:
            with self._field.gpu.guard:
                if not self._painting.is_open:
                    raise SculptError("the stroke has ended; start another with world.stroke(brush)")
                step(*arguments)
                self._field.rest()
        except BaseException:
            self.cancel()
            raise
