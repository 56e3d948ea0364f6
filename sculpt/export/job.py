"""What every exporter is given, and what an export hands back."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sculpt.field.field import Field
from sculpt.formats.georeference import Georeference
from sculpt.render.display import Display
from sculpt.render.scenery import Scenery


@dataclass(frozen=True)
class Exported:
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    """The numbers to type into an engine, and whatever had to be left out."""


@dataclass
class Job:
    display: Display
    georeference: Georeference | None
    progress: Callable[[float], object]
    """Takes the share of the work that is done."""
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def field(self) -> Field:
        return self.display.mesher.field

    @property
    def scenery(self) -> Scenery:
        return self.display.scenery

    def part(self, start: float, stop: float) -> Job:
        """The same job, for work that is this stretch of the whole."""
        return dataclasses.replace(self, progress=lambda share: self.progress(start + share * (stop - start)))

    def each[T](self, items: Sequence[T]) -> Iterator[tuple[Job, T]]:
        """Each item with an equal part of the job."""
        for number, item in enumerate(items):
            yield (part := self.part(number / len(items), (number + 1) / len(items))), item
            part.progress(1)
