"""A history together with the file that it is saved in, and that file's journal."""

import os
import warnings
from pathlib import Path
from typing import Any

from sculpt.errors import SculptError, SculptWarning
from sculpt.formats.files import PathLike, known_suffix, quoted
from sculpt.history import journal
from sculpt.history.database import WORLD_SUFFIX
from sculpt.history.history import AnyStep, History
from sculpt.history.loading import load
from sculpt.history.replay import perform, replay
from sculpt.history.saving import Link, save


class Keeper:
    """Follows a history as it moves. It holds no reference back, so that a dropped world is freed at once."""

    def __init__(self, saved: list[AnyStep], position: int) -> None:
        self.journal: journal.Journal | None = None
        self._saved, self.position = saved, position
        self.kept = position
        """How many of the steps that are done are also the file's."""

    def __call__(self, steps: list[AnyStep], position: int) -> None:
        self.kept = min(self.kept, position)
        while self.kept < min(position, len(self._saved)) and steps[self.kept] == self._saved[self.kept]:
            self.kept += 1
        if self.journal:
            try:
                self.journal.follow(self.kept, steps, position)
            except SculptError as error:
                self.stop()
                warnings.warn(f"the journal has stopped, so save soon: {error}", SculptWarning, stacklevel=2)

    def stop(self) -> None:
        if self.journal:
            self.journal.close()
            self.journal = None


class Document:
    def __init__(self, history: History, link: Link | None = None) -> None:
        self.history, self.recovered = history, 0
        self._identities: dict[Path, str] = {}  # Of every file that it has read or written.
        self._journals: set[str] = set()  # Those that it has kept, recovered or been told to pass over.
        self._attach(link)

    @classmethod
    def open(cls, path: PathLike, recover: bool) -> tuple[Document, dict[str, Any]]:
        history, link, about = load(path)
        document, found = cls(history, link), journal.look(link.file)
        document._journals.add(found.name)
        is_stale = found.has_work and found.save != link.identity
        if recover and (is_stale or found.damage):
            cause = "the world's file has been saved again since" if is_stale else found.damage
            message = f"some unsaved work in {quoted(journal.beside(link.file))} cannot be recovered: {cause}"
            warnings.warn(message, SculptWarning, stacklevel=3)
        if recover and found.has_work and not is_stale:
            with history.field.gpu.guard:
                document._recover(found, link)
        return document, about

    @property
    def is_saved(self) -> bool:
        return bool(self._link) and self.history.position == self._keeper.kept == self._keeper.position

    @property
    def file(self) -> Path | None:
        return self._link.file if self._link else None

    @property
    def has_journal(self) -> bool:
        return self._keeper.journal is not None

    def start_journal(self) -> None:
        link, keeper = self._link, self._keeper
        if not link or not link.has_history:
            raise SculptError("a journal lies beside a world's file; save the world, with its history, first")
        if not keeper.journal:
            found = self._unclaimed(link.file, "open the file again once that program has ended")
            if found.damage or (found.has_work and found.save != link.identity):
                journal.remove(link.file, keep_copy=True)
            steps = self.history.steps[keeper.kept : self.history.position]
            keeper.journal = journal.Journal(link.file, link.identity, link.position, keeper.kept, steps)
            self._journals.add(keeper.journal.name)

    def discard_journal(self) -> None:
        """Refused where a lost device has left the user no way to save what it holds."""
        if self.has_journal and not self.is_saved:
            self.history.field.gpu.check_alive()
        self._remove_journal()

    def save(self, about: dict[str, Any], path: PathLike, with_history: bool, overwrite: bool) -> None:
        known_suffix(path, [WORLD_SUFFIX], "save a world as")
        file, old, had_journal = Path(os.path.realpath(path)), self._link, self.has_journal
        is_same = old is not None and old.file == file
        if not overwrite and not (is_same and had_journal) and file.exists():
            self._unclaimed(file, "save under another name, or pass overwrite=True to replace it")
        expected = None if overwrite else self._identities.get(file)
        new = save(self.history, about, file, old if is_same else None, expected, with_history)
        self._identities[file] = new.identity
        if with_history or is_same or not old or not old.has_history:  # Otherwise it was only a copy.
            if had_journal:
                self._remove_journal()
            self._attach(new)
        if not (found := journal.look(file)).is_in_use:
            journal.remove(file, keep_copy=bool(found.damage) or (found.has_work and found.name not in self._journals))
        if had_journal:
            try:
                self.start_journal()
            except SculptError as error:
                warnings.warn(f"the world is saved, but its journal has stopped: {error}", SculptWarning, stacklevel=3)

    def close(self) -> None:
        """A journal that holds unsaved work stays."""
        if self.is_saved and (self.has_journal or self.recovered):
            self._remove_journal()
        self._keeper.stop()
        self.history.close()

    def _remove_journal(self) -> None:
        """Unless it is another program's."""
        self._keeper.stop()
        if self._link and (name := journal.look(self._link.file).name) and name in self._journals:
            journal.remove(self._link.file)

    def _attach(self, link: Link | None) -> None:
        history, self._link = self.history, link
        stored = max(len(link.tokens["steps"]) if link else 0, history.position)
        self._keeper = history.on_move = Keeper(history.steps[:stored], history.position)
        if link:
            self._identities[link.file] = link.identity

    def _unclaimed(self, file: Path, remedy: str) -> journal.Found:
        """What lies beside the file, which must not be work that this world knows nothing of."""
        found = journal.look(file)
        if found.is_in_use or (found.has_work and found.name not in self._journals):
            raise SculptError(f"another program has, or has left, unsaved work on {quoted(file)}; {remedy}")
        return found

    def _recover(self, found: journal.Found, link: Link) -> None:
        history = self.history
        try:
            if found.kept < history.oldest:  # They were undone by patches that the file had no room for.
                self.history = history = replay(history, history.steps[: found.kept])
                history.on_move, self._keeper.kept = self._keeper, found.kept
                link.status = ()  # Its rows are another field's, so the next save writes them all.
            while history.position != found.kept:
                if not (history.undo() if history.position > found.kept else history.redo()):
                    raise SculptError("the journal counts more steps than the file has")
            for step in found.steps:
                perform(history, step)
        except SculptError as error:
            raise SculptError(
                f"cannot recover the unsaved work on {quoted(link.file)}: {error}; recover=False opens it as saved"
            ) from error
        self.recovered = abs(found.kept - link.position) + len(found.steps)
