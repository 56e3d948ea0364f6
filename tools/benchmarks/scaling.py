"""The same edit in a large world or a long-used one, against a small fresh world."""

from collections.abc import Iterator

import numpy as np

from benchmarks.edits import Editor, places
from benchmarks.race import Row, agree, race
from sculpt import Carve, Raise, World


def rows(land: dict[str, np.ndarray], rng: np.random.Generator) -> Iterator[Row]:
    heights = land["generated"][:513, :513]
    for label, padding, strokes in (("8193^2 world", 8193 - 513, 0), ("after 7,000 strokes", 0, 7000)):
        small, other = (
            World.from_heights(heights),
            World.from_heights(np.pad(heights, (0, padding), "reflect")),
        )
        for number, point in enumerate(places(rng, strokes, 400, 512)):  # Clear of the timed dabs.
            other.apply(Raise(32, 20 if number % 2 else -20), point)
        for brush in (Raise(32, 0.5), Carve(8)):
            points = small.drape(places(rng, 300, 40, 300))
            times = race(Editor(other, brush), Editor(small, brush), points)
            agree("heights", other.height_at(points[:, ::2]), small.height_at(points[:, ::2]), 0)
            yield Row(
                f"{type(brush).__name__} r={brush.radius:g}, {label}",
                "513^2 world",
                times,
                f"{len(times)} dabs",
            )
