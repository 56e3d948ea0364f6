"""Wall-clock time by phase."""

from time import perf_counter


class Timings(dict[str, float]):
    """Seconds spent in each named phase, in the order that they first ran."""

    def __init__(self) -> None:
        self._since = perf_counter()

    def lap(self, phase: str) -> None:
        """Gives `phase` the time since the last lap, or since the start."""
        before, self._since = self._since, perf_counter()
        self[phase] = self.get(phase, 0.0) + self._since - before
