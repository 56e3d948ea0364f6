"""Heights as 16-bit codes."""

from dataclasses import dataclass

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.export.job import Job
from sculpt.export.notes import typed
from sculpt.field import queries
from sculpt.formats.legend import TOP_CODE


@dataclass(frozen=True)
class Coding:
    """The metres of the lowest and the highest 16-bit code."""

    low: float
    high: float

    @classmethod
    def of(cls, job: Job, height_range: object = None) -> Coding:
        """The caller's range, which must hold the terrain, or else the terrain's own."""
        # The shortest decimals that are the same Float32, so that people can type in the very numbers used.
        low, high = (float(str(np.float32(height))) for height in queries.height_range(job.field))
        if height_range is None:
            return cls(low, high if high > low else low + max(1, 2**-20 * abs(low)))
        ends = checks.real_array("height_range", height_range)
        if ends.shape != (2,):
            raise SculptError(f"height_range must be (lo, hi) in metres, not an array of shape {ends.shape}")
        coding = cls(*(checks.number("height_range", end) for end in ends.tolist()))
        slack = coding.span / TOP_CODE / 2
        if coding.span <= 0 or low < coding.low - slack or high > coding.high + slack:
            raise SculptError(
                f"height_range must rise, and hold the terrain's {typed(low)} to {typed(high)} m, but is "
                f"{typed(coding.low)} to {typed(coding.high)}; widen it or leave it out"
            )
        return coding

    @property
    def span(self) -> float:
        return self.high - self.low

    def codes(self, heights: np.ndarray) -> np.ndarray:
        scaled = np.subtract(heights, self.low - self.span / TOP_CODE / 2, dtype=np.float64)
        scaled *= TOP_CODE / self.span
        return scaled.clip(0, TOP_CODE, out=scaled).astype(np.uint16)

    def stored(self, heights: np.ndarray) -> np.ndarray:
        """What their codes stand for."""
        return self.low + self.codes(heights) * (self.span / TOP_CODE)
