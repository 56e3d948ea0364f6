"""Turns one brush and its points into dabs, and those into one edit."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

from sculpt.brushes.base import Brush, Laid
from sculpt.brushes.effort import allowance
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab, Point, Stations, snap
from sculpt.brushes.site import Site, ground_under
from sculpt.brushes.step import Step, checked_brush
from sculpt.errors import SculptError
from sculpt.field.edit import Edit
from sculpt.field.field import Field
from sculpt.field.lattice import Lattice
from sculpt.geometry.box import Box

_MOST_RADIUS = 1e9


class Recorder(Protocol):
    def commit(self, edit: Edit, step: Step) -> None:
        """Commits the edit. If it raises while the edit is still open, that can be rolled back."""


class Course:
    """Where a brush's dabs fall in one world. Needs no device."""

    def __init__(self, lattice: Lattice, brush: Brush) -> None:
        self._cell_size, self._is_volume = lattice.cell_size, checked_brush(brush).is_volume
        brush.check(lattice.cell_size)
        self.reach = brush.reach(lattice.cell_size)
        if not 1 / _MOST_RADIUS <= self.reach <= _MOST_RADIUS:
            raise SculptError(f"radius {brush.radius:g} m is out of all scale with {lattice.cell_size:g} m cells")
        self.limits = lattice.space if brush.is_volume else lattice.ground
        step = brush.spacing * brush.radius / lattice.cell_size
        self.stations = Stations(step, self.limits, self.reach + step, allowance(brush.work(lattice)))

    def in_cells(self, points: Sequence[Point]) -> list[Point]:
        cell, is_exact = self._cell_size, self._is_volume and len(points[0]) == 3
        return [(point[0] / cell, point[1] / cell if is_exact else 0.0, point[-1] / cell) for point in points]


def legs(step: Step) -> list[Sequence[Point]]:
    """The step's points in runs, with a `dab()` between each run and the next. Only the first is never empty."""
    ends = [0, *(number + 1 for number in step.repeats), len(step.path)]
    return [step.path[start:end] for start, end in pairwise(ends)]


class Painting:
    """Call its methods under the device's guard, and `cancel` if one of them fails."""

    def __init__(self, field: Field, brush: Brush, recorder: Recorder) -> None:
        self._course = Course(field.lattice, brush)
        self._field, self._recorder = field, recorder
        self._given = self._brush = brush
        self.path: list[Point] = []
        self._repeats: list[int] = []
        self._placer = brush.placer(field.lattice.cell_size, self._course.limits)
        self._size = 1.0  # At the path's last point.
        self._passes: Passes | None = None
        self._kept: Box | None = None
        self._ended = False

    @property
    def is_open(self) -> bool:
        """The world can end a stroke too, by closing or by failing to catch up with it."""
        return not self._ended and (not self._passes or self._passes.edit.is_open)

    @property
    def changed(self) -> Box | None:
        return self._passes.changed if self._passes and self.is_open else self._kept

    def extend(self, metres: Sequence[Point], owner: object) -> None:
        """The stroke is finished for `owner` if that is dropped."""
        if not metres:
            return
        self.path += metres
        if isinstance(self._given, Laid):
            self._lay(self._given, owner)
            return
        if not self._passes:
            self._field.check_idle()
            if self._given.sees_features:
                self._field.carve(self._field)
            self._begin(self._given.started(self._site(metres[0])), owner)
        points = self._course.in_cells(metres)
        if sizes := self._brush.sizes:
            self._check_sizes(len(self.path) <= len(sizes))
            for point, size in zip(points, sizes[len(self.path) - len(points) :], strict=False):
                self._taper_to(point, size)
        else:
            self._paint(self._stations(points))

    def repeat(self) -> None:
        self._repeats.append(len(self.path) - 1)
        self._paint([self._course.stations.last])

    def finish(self) -> None:
        if passes := self._passes:
            self._check_sizes(len(self._brush.sizes or self.path) == len(self.path))
            if self._placer.is_continuous and len(self.path[0]) == 2:
                self._paint([self._course.stations.last])
            self._apply(self._placer.end())
            step = object.__new__(Step).fill(self._given, tuple(self.path), tuple(self._repeats))
            self._recorder.commit(passes.edit, step)
            self._kept = passes.changed
        self._passes, self._ended = None, True

    def cancel(self) -> None:
        if self._passes:
            self._passes.edit.roll_back()
        self._passes, self._ended = None, True

    def _begin(self, brush: Brush, owner: object) -> Passes:
        self._brush = brush
        self._passes = Passes(Edit(self._field, owner, self.finish), brush, on_ground=len(self.path[0]) == 2)
        return self._passes

    def _lay(self, given: Laid, owner: object) -> None:
        if self._passes:
            self._passes.edit.roll_back()
        self._field.check_idle()
        brush, dabs = given.laid(self._site(self.path[0]), self._site(self.path[-1]))
        self._begin(brush, owner)
        self._apply(dabs)

    def _site(self, point: Point) -> Site:
        site = Site(self._field, point)
        self._lift_at([site.place], self._course.reach)
        return site

    def _lift_at(self, points: list[Point], reach: float) -> None:
        if self._field.beneath.is_in_use:
            lattice = self._field.lattice
            for point in points:
                x, z = min(max(int(point[0]), 0), lattice.cols - 1), min(max(int(point[2]), 0), lattice.rows - 1)
                self._lift(Box(x, 0, z, x + 1, 1, z + 1).grow(math.ceil(reach)))

    def _lift(self, box: Box) -> None:
        if not self._given.sees_features:
            self._field.beneath.lift_near(box, may_promote=self._given.is_volume)

    def _check_sizes(self, they_fit: bool) -> None:
        if not they_fit:
            raise SculptError(
                f"the brush has {len(self._brush.sizes or ())} radii and the path has {len(self.path)} points; "
                "give one radius for each point"
            )

    def _stations(self, points: list[Point]) -> list[Point | None]:
        stations, is_continuous = self._course.stations, self._placer.is_continuous
        if is_continuous and len(self.path[0]) == 3:
            stations.last = points[-1]
            return [*points]
        return [at for point in points for at in stations.to(point, is_continuous)]

    def _taper_to(self, point: Point, size: float) -> None:
        tail, before, self._size = self._course.stations.last or point, self._size, size
        stations, length = self._stations([point]), math.dist(tail, point)
        if self._placer.is_continuous:  # The size turns a corner here, even if the path does not.
            stations.append(point)
        left = [math.dist(at, point) / length if at and length else 0.0 for at in stations]
        self._paint(stations, [size + share * (before - size) for share in left])

    def _paint(self, stations: list[Point | None], sizes: list[float] | None = None) -> None:
        assert self._passes
        points = [snap(point) for point in stations if point]
        if points and self._brush.is_volume and len(self.path[0]) == 2:
            self._lift_at(points, 1)
            levels = ground_under(self._field, points, self._passes.edit.patch) / self._passes.cell_size
            points = [snap((x, y, z)) for (x, _, z), y in zip(points, levels.tolist(), strict=True)]
        placed, sized = iter(points), zip(stations, sizes or [self._size] * len(stations), strict=True)
        self._apply([dab for station, size in sized for dab in self._placer.to(station and next(placed), size)])

    def _apply(self, dabs: list[Dab]) -> None:
        assert self._passes
        if dabs:
            for dab in dabs if self._field.beneath.is_in_use else ():
                self._lift(dab.box.grow(math.ceil(self._course.reach / 8)))  # A brush may read that far round it.
            self._brush.paint(self._passes, dabs)
            self._field.gpu.start()
