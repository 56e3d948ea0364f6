"""Sample-aligned resampling along one axis: averaging to a wider spacing, cubic to a finer one.

Both reproduce a plane exactly, at any ratio and up to the edges. GDAL's and Pillow's averages treat pixels as
flat squares, which at a ratio such as cos(latitude) turns an even slope into stripes that lighting shows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_BLOCK = 32  # Results per weight matrix. Each matrix is dense, so a large one would be mostly zeros.
_LINES = 192  # Lines in a product. A small one stays in the cache, and on one thread, which busy cores cannot stall.


@dataclass(frozen=True)
class Axis:
    """`count` positions, `step` apart from `start`, measured in the samples of a line `size` long."""

    start: float
    step: float
    count: int
    size: int

    @classmethod
    def between(cls, first: int, last: int, step: float, size: int) -> Axis:
        """From one sample to another, with the largest even step that is at most `step`."""
        cells = math.ceil((last - first) / step)
        return cls(first, (last - first) / cells if cells else 1, cells + 1, size)

    @property
    def is_slice(self) -> bool:
        return self.step == 1 and self.start == int(self.start)

    @property
    def span(self) -> range:
        """The samples that the results depend on."""
        reach = self._reach
        return range(max(reach.start, 0), min(reach.stop, self.size))

    @property
    def _reach(self) -> range:
        if self.is_slice:
            return range(int(self.start), int(self.start) + self.count)
        radius = self.step / 2 + 1 if self.step > 1 else 2
        last = self.start + self.step * (self.count - 1)
        return range(math.floor(self.start - radius) + 1, math.ceil(last + radius))

    def parts(self, length: int) -> Iterator[tuple[slice, Axis]]:
        """Consecutive pieces of at most `length` results."""
        for first in range(0, self.count, length):
            count = min(length, self.count - first)
            yield (
                slice(first, first + count),
                Axis(self.start + first * self.step, self.step, count, self.size),
            )

    def stages(self, margin: int) -> tuple[Axis, Axis]:
        """This axis as two in turn: one that only averages or slices, then one that only refines or slices.

        The first yields up to `margin` more results at each end than the second needs.
        """
        coarse = self if self.step > 1 else Axis(self.span.start, 1, len(self.span), self.size)
        before = min(margin, max(0, int(coarse.start / coarse.step)))
        after = min(margin, max(0, int((self.size - 1 - coarse.start) / coarse.step) + 1 - coarse.count))
        wide = Axis(coarse.start - before * coarse.step, coarse.step, before + coarse.count + after, self.size)
        if self.step > 1:
            return wide, Axis(before, 1, self.count, wide.count)
        return wide, Axis(self.start - wide.start, self.step, self.count, wide.count)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Resamples along the first axis of `values`, which holds the samples of `span`, all finite."""
        if self.is_slice:
            return values
        result = np.empty_like(values, shape=(self.count, values.shape[1]))
        for first in range(0, values.shape[1], _LINES):
            lines, out = values[:, first : first + _LINES], result[:, first : first + _LINES]
            for results, samples, weights, left in self._blocks:
                # In float64, so that rounding back to float32 leaves flat ground exactly flat.
                block = weights @ lines[samples]
                if self.step <= 1:
                    # A cubic overshoots at a cliff, which would dig a trench along every coast.
                    a, b = lines[left], lines[left + 1]
                    np.clip(block, np.minimum(a, b), np.maximum(a, b), out=block)
                out[results] = block
        return result

    @cached_property
    def _blocks(self) -> list[tuple[slice, slice, np.ndarray, np.ndarray]]:
        """For each block of results: the samples it reads, their weights, and each result's left sample."""
        blocks = []
        first = self.span.start
        for results, part in self.parts(_BLOCK):
            positions = part.start + part.step * np.arange(part.count)
            left = np.clip(positions.astype(int), 0, self.size - 2) - first
            blocks.append(
                (
                    results,
                    slice(part.span.start - first, part.span.stop - first),
                    part._weights(positions),
                    left,
                )
            )
        return blocks

    def _weights(self, positions: np.ndarray) -> np.ndarray:
        """[result, sample of `span`]."""
        reach, span = self._reach, self.span
        samples = np.arange(reach.start, reach.stop)
        offsets = samples - positions[:, None]
        weights = _box_mean(offsets, self.step) if self.step > 1 else _catmull_rom(offsets)
        # Past an end the line carries on as its mirror image through the end sample, which keeps slopes.
        for i in np.flatnonzero((samples < 0) | (samples >= self.size)).tolist():
            end = (0 if samples[i] < 0 else self.size - 1) - reach.start
            mirror = min(max(2 * end - i, span.start - reach.start), span.stop - 1 - reach.start)
            weights[:, end] += 2 * weights[:, i]
            weights[:, mirror] -= weights[:, i]
        return weights[:, span.start - reach.start : span.stop - reach.start]


def _box_mean(offsets: np.ndarray, width: float) -> np.ndarray:
    """Weights that give the mean, over `width`, of the straight lines between the samples."""
    ends = np.clip([offsets + width / 2, offsets - width / 2], -1, 1)
    area = ends - ends * np.abs(ends) / 2
    return (area[0] - area[1]) / width


def _catmull_rom(offsets: np.ndarray) -> np.ndarray:
    t = np.minimum(np.abs(offsets), 2)
    return np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, -0.5 * (t - 1) * (t - 2) ** 2)


def resample(values: np.ndarray, rows: Axis, cols: Axis) -> np.ndarray:
    """Both axes of a finite array that holds the samples of `rows.span` and `cols.span`."""
    if rows.step > 1:
        return cols.apply(rows.apply(values).T).T
    return rows.apply(cols.apply(values.T).T)


def average(values: np.ndarray, rows: Axis, cols: Axis) -> np.ndarray:
    """As `resample`, for axes that do not refine. It leaves NaN out, and gives NaN where there is no more."""
    if (rows.is_slice and cols.is_slice) or not np.isnan(values.min()):
        return resample(values, rows, cols)
    void = np.isnan(values)
    total = resample(np.where(void, np.float64(0), values), rows, cols)
    weight = resample((~void).astype(np.float64), rows, cols)
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 1e-6)
