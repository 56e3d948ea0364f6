"""A world's history and its file."""

import math
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy.typing as npt

from sculpt import checks
from sculpt.brushes.base import Brush
from sculpt.brushes.step import Step
from sculpt.errors import SculptWarning
from sculpt.formats.files import PathLike
from sculpt.history.document import Document
from sculpt.history.replay import checked_steps, replay
from sculpt.layers.plan import MapStep
from sculpt.world.base import Base
from sculpt.world.description import describe, read_description


class Records(Base):
    @classmethod
    def open(cls, path: PathLike, recover: bool = True) -> Self:
        """A saved world, with its history. Strokes that a crash left in its journal are done again, with a warning."""
        document, about = Document.open(path, checks.flag("recover", recover))
        world = cls(document)
        world._georeference, world.notes, world._scenery.look = read_description(path, about)
        if document.recovered:
            warnings.warn(f"recovered {document.recovered} unsaved steps from the journal", SculptWarning, stacklevel=2)
        return world

    def save(self, path: PathLike, history: bool = True, overwrite: bool = False) -> None:
        """Writes a .sculpt file, all or nothing. One that something else has changed since needs `overwrite`."""
        about = describe(self._georeference, self.notes, self._scenery.look)
        with self._reading(sees_features=False):
            self._document.save(about, path, checks.flag("history", history), checks.flag("overwrite", overwrite))

    @property
    def path(self) -> Path | None:
        """Of the world's file, if it has been opened or saved."""
        return self._document.file

    @property
    def is_saved(self) -> bool:
        """Whether the terrain is that of the file last opened or saved."""
        with self._history() as history:
            return self._document.is_saved and not history.field.edit

    @property
    def recovered(self) -> int:
        """How many steps `open` did or undid from a journal."""
        return self._document.recovered

    @property
    def journal(self) -> bool:
        """Whether each step is also written beside the world's file, to outlive a crash. Turning it off discards it."""
        return self._document.has_journal

    @journal.setter
    def journal(self, is_on: bool) -> None:
        with self._history():
            if checks.flag("journal", is_on):
                self._document.start_journal()
            else:
                self._document.discard_journal()

    @property
    def history(self) -> list[Step | MapStep]:
        """The steps that made the terrain from its base, oldest first, as a new list. Undone ones are not in it."""
        with self._history() as history:
            return history.steps[: history.position]

    @property
    def undo_budget(self) -> int:
        """Bytes of undo patches in memory. Older ones wait on disk. 0 turns undo off."""
        return self._document.history.budget

    @undo_budget.setter
    def undo_budget(self, nbytes: float) -> None:
        with self._history() as history:
            history.budget = math.ceil(checks.number("undo_budget", nbytes, 0))

    def undo(self) -> bool:
        """Takes back the last step. Returns False if there is none that can be."""
        with self._history() as history:
            return history.undo()

    def redo(self) -> bool:
        """Puts back the last step undone. Returns False if there is none."""
        with self._history() as history:
            return history.redo()

    def replay(self, history: Iterable[Step | MapStep | tuple[Brush, npt.ArrayLike]] | None = None) -> Self:
        """A new world, made from this one's base terrain by its history or by other steps."""
        steps = self.history if history is None else checked_steps(history)
        with self._history() as source:
            source.field.check_idle()
            world = type(self)(Document(replay(source, steps)))
        old, new = self._open(), world._open()
        world._georeference, world.notes = self._georeference, self.notes
        new.scenery.look, new.quality, new.tolerance = old.scenery.look, old.quality, old.tolerance
        return world
