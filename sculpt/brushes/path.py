"""Where dabs fall along a path, whatever the rate at which its points arrive. In cells, with no device."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sculpt.brushes.effort import Allowance
from sculpt.errors import SculptError
from sculpt.geometry.box import Box
from sculpt.gpu.layout import Struct, vec3f, vec3i

Point = tuple[float, ...]

DAB = Struct("Dab", anchor=vec3i, start=vec3f, end=vec3f)
"""A segment, as offsets from a lattice point. Only a sweep's has any length."""

_SLACK = 1e-6  # So that a dab due exactly at a path's end falls, however the length was summed.
_STRAIGHT = math.cos(math.radians(1))


class Dab(NamedTuple):
    packed: bytes
    box: Box  # The samples that it can change.
    core: Box  # The samples round the segment itself.


def centre_of(dab: Dab) -> np.ndarray:
    record = np.frombuffer(dab.packed, DAB.dtype)[0]
    return record["anchor"] + record["start"]


def snap(point: Point) -> Point:
    """Rounds to 1/256 cell, which Float32 offsets hold exactly."""
    return tuple([round(value * 256) / 256 for value in point])


def make_dab(a: Point, b: Point, reach: float, limits: Box, first: float = 0.0, last: float = 1.0) -> Dab | None:
    """The dab over the given shares of the way from a to b, or None if it reaches no sample within `limits`."""
    anchor, start, end, low, high, inner, outer = [], [], [], [], [], [], []
    for axis in range(3):
        span = b[axis] - a[axis]
        origin = min(max(math.floor(a[axis] + first * span), limits[axis]), limits[axis + 3])
        p, q = a[axis] - origin + first * span, a[axis] - origin + last * span
        anchor.append(origin)
        start.append(p)
        end.append(q)
        p, q = (p, q) if p < q else (q, p)
        low.append(max(origin + math.floor(p - reach) + 1, limits[axis]))
        high.append(min(origin + math.ceil(q + reach), limits[axis + 3]))
        inner.append(origin + math.floor(p))
        outer.append(origin + math.ceil(q) + 1)
    box = Box(*low, *high)
    return Dab(DAB.pack(*anchor, *start, *end), box, Box(*inner, *outer)) if box.samples else None


def point_dabs(points: list[Point], limits: Box) -> tuple[np.ndarray, np.ndarray]:
    """Many points snapped, and what `make_dab` packs for each."""
    places = np.rint(np.array(points) * 256) / 256
    dabs = np.zeros(len(points), DAB.dtype)
    dabs["anchor"] = anchors = np.minimum(np.maximum(np.floor(places), limits[:3]), limits[3:])
    dabs["start"] = dabs["end"] = places - anchors
    return places, dabs


def within(a: Point, b: Point, limits: Box, margin: float) -> tuple[float, float]:
    """The shares of the way from a to b between which it is within `margin` of the box. Empty if reversed."""
    first, last = 0.0, 1.0
    for axis in range(3):
        low, high, span = limits[axis] - margin - a[axis], limits[axis + 3] + margin - a[axis], b[axis] - a[axis]
        if low <= 0 <= high and low <= span <= high:
            continue
        if span:
            enter, leave = sorted((low / span, high / span))
            first, last = max(first, enter), min(last, leave)
        else:
            return 1.0, 0.0
    return first, last


def sweep_dabs(a: Point, b: Point, reach: float, limits: Box) -> Iterator[Dab]:
    """A segment in pieces short enough for their boxes to fit it closely."""
    first, last = (0.0, 1.0) if a == b else within(a, b, limits, reach)
    if first > last:
        return
    pieces = max(math.ceil(math.dist(a, b) * (last - first) / max(2 * reach, 16)), 1)
    share = (last - first) / pieces
    for piece in range(pieces):
        if dab := make_dab(a, b, reach, limits, first + piece * share, first + (piece + 1) * share):
            yield dab


class Placer:
    """Turns the places that a stroke passes into dabs: one at each, or if `is_continuous` the segments between them."""

    def __init__(self, reach: float, limits: Box, is_continuous: bool) -> None:
        self._reach, self._limits, self.is_continuous = reach, limits, is_continuous
        self._tail: Point | None = None

    def to(self, point: Point | None, size: float) -> list[Dab]:
        """None is a gap. `size` is the share of the radius there, which only a brush with a `taper` varies."""
        if not self.is_continuous:
            dab = point and make_dab(point, point, self._reach, self._limits)
            return [dab] if dab else []
        tail, self._tail = self._tail, point
        return list(sweep_dabs(tail or point, point, self._reach, self._limits)) if point and point != tail else []

    def end(self) -> list[Dab]:
        """Those that had to wait for the end of the stroke."""
        return []


class Stations:
    """The first point of a path, and one every `step` along it.

    Those farther than `margin` from `limits` are skipped without being visited, and a None marks the gap.
    """

    def __init__(self, step: float, limits: Box, margin: float, allowance: Allowance) -> None:
        self._step, self._limits, self._margin = step, limits, margin
        self._allowed, self._allowed_each = allowance
        self._placed = 0
        self._travelled = 0.0
        self._next = 1
        self._heading: Point | None = None
        self.last: Point | None = None

    def to(self, b: Point, corners: bool) -> list[Point | None]:
        """The stations up to b. With `corners`, also the point before if the path turned there."""
        a, self.last = self.last, b
        self._allowed += self._allowed_each
        if a is None:
            return [b]
        length = math.dist(a, b)
        if not length:
            return []
        x, y, z = a
        heading = dx, dy, dz = (b[0] - x) / length, (b[1] - y) / length, (b[2] - z) / length
        found: list[Point | None] = []
        if corners and self._heading and sum(p * q for p, q in zip(heading, self._heading, strict=True)) < _STRAIGHT:
            found.append(a)
        start, step = self._travelled, self._step
        due = range(self._next, math.floor((start + length + _SLACK) / step) + 1)
        self._heading, self._travelled, self._next = heading, start + length, max(due.stop, self._next)
        if not due:
            return found

        first, last = within(a, b, self._limits, self._margin)
        low = max(due.start, math.ceil((start + min(first, 2) * length - _SLACK) / step))
        high = min(due.stop, math.floor((start + max(last, -1) * length + _SLACK) / step) + 1)
        if high > low:
            self._placed += high - low
            if self._placed > self._allowed:
                raise SculptError(
                    f"the stroke would need at least {self._placed:,} dabs, and with these settings the limit is "
                    f"{self._allowed:,}; use a larger spacing, or several shorter strokes"
                )
        if low > due.start:
            found.append(None)
        found += [(x + dx * t, y + dy * t, z + dz * t) for t in [k * step - start for k in range(low, high)]]
        if high < due.stop:
            found.append(None)
        return found
