"""What a command shows while it works."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from sculpt import Timings


def note(*lines: object) -> None:
    for line in lines:
        typer.echo(f"note: {line}", err=True)


class Report:
    """A progress bar on a terminal, and with `verbose` each phase's time and share at the end."""

    def __init__(self, steps: int, verbose: bool) -> None:
        """`steps` is the sum of those of its phases."""
        console = Console(stderr=True)
        columns = TextColumn("{task.description:<8}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self._progress.add_task("", total=steps)
        self._done = 0
        self._timings = Timings()
        self._verbose = verbose

    def __enter__(self) -> Report:
        self._progress.start()
        return self

    def __exit__(self, kind: type | None, *details: object) -> None:
        self._progress.stop()
        if self._verbose and not kind:
            total = sum(self._timings.values())
            for name, seconds in self._timings.items():
                typer.echo(f"{name:<8}{seconds:8.3f} s{seconds / total:6.0%}", err=True)

    @contextmanager
    def phase(self, name: str, steps: int = 1) -> Iterator[Callable[[float], None]]:
        """Gives a function that takes the share of the phase that is done."""
        self._progress.update(self._task, description=name)
        yield lambda share: self._progress.update(self._task, completed=self._done + share * steps)
        self._timings.lap(name)
        self._done += steps
        self._progress.update(self._task, completed=self._done)
