"""Keeps the window alive: errors become messages, and slow work runs on another thread."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sculpt import SculptError, SculptWarning


def printable(text: object) -> str:
    """A file's name may hold bytes that are not text, which imgui and glfw refuse."""
    return str(text).encode(errors="replace").decode()


class Runner:
    def __init__(self) -> None:
        self.messages: list[tuple[str, bool]] = []  # Each with whether it is an error.
        self.job: str | None = None
        """The label of the slow work in progress."""
        self.progress: float | None = None
        """The share of it that is done, if it says."""
        self.is_stopping = False
        self.on_done: Callable[[], None] = lambda: None
        self._thread: threading.Thread | None = None
        self._then: Callable[[], None] | None = None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Errors become messages."""
        try:
            yield
        except Exception as error:  # Not even a fault of our own may close the window on unsaved work.
            self.tell(str(error) if isinstance(error, SculptError) else repr(error), is_error=True)

    @contextmanager
    def hearing_warnings(self) -> Iterator[None]:
        """So do warnings, from any thread. The hook is the whole program's, so it is set only once."""
        with warnings.catch_warnings(action="always", category=SculptWarning):
            warnings.showwarning = lambda message, *_: self.tell(str(message))
            yield

    def tell(self, text: str, is_error: bool = False) -> None:
        if (message := (printable(text), is_error)) not in self.messages:
            self.messages.append(message)

    def drop_news(self) -> None:
        """An error stays until it has been dismissed."""
        self.messages = [message for message in self.messages if message[1]]

    def start(self, label: str, work: Callable[[], object], then: Callable[[], None] | None = None) -> None:
        """Nothing else may use the world until `poll` finds the work done. `then` follows if it succeeded."""

        def run() -> None:
            with self.reporting():
                work()
                self._then = then
            self.on_done()

        self.messages, self.progress, self.is_stopping = [], None, False
        self.job, self._then, self._thread = label, None, threading.Thread(target=run)
        self._thread.start()

    def poll(self) -> None:
        if self._thread and not self._thread.is_alive():
            self.wait()
            if self._then:
                self._then()

    def wait(self) -> None:
        """For the work to end. Nothing follows it."""
        if self._thread:
            self._thread.join()
        self.job = self._thread = None
