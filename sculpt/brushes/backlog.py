"""Height strokes that wait, so that each patch of ground is read and written once for hundreds of dabs.

A sample still takes its dabs in order and from the live shader, so the bits are those of one stroke at a time.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from sculpt.brushes.height import HeightBrush
from sculpt.brushes.kernels import THIS_PASS, brush_kernel
from sculpt.brushes.masks import mask_bindings
from sculpt.brushes.painting import Course, legs
from sculpt.brushes.path import DAB, point_dabs
from sculpt.brushes.step import Step
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, Key, Part, in_quads
from sculpt.field.workspace import Transfer, Workspace
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel

_WIDTH, _DEPTH = 64, 128
"""Of a region: small, since every row tests each of its dabs, but with rows enough for two workgroups."""
_MOST_WAITING = 1 << 21
MOST_LIFTS = DAB.capacity
"""Dabs in one dispatch. No height brush's settings are larger than a dab."""
_DAB, _BRUSH = 3, 3 + DAB.size // 4


class _Stroke(NamedTuple):
    kernel: Kernel
    rows: np.ndarray  # For each dab, as Int32: the bits of its x, z and reach, then it and its brush, packed.


class Backlog:
    def __init__(self, field: Field, before_writing: Callable[[list[Key]], None]) -> None:
        self._field, self._before_writing = field, before_writing
        self._regions: dict[tuple[int, int], list[_Stroke]] = defaultdict(list)
        self._waiting = 0

    @property
    def is_waiting(self) -> bool:
        return bool(self._regions)

    def footprint(self, step: Step, course: Course) -> Box:
        """Holds every height that the step can read or write. A volume brush reads whole columns."""
        x, _, z = zip(*course.in_cells(step.path), strict=True)
        margin = math.ceil(course.reach * 1.125) + (
            CELLS + 8 if step.brush.is_volume or self._field.chunks.columns else 4
        )
        box = Box(math.floor(min(x)), 0, math.floor(min(z)), math.ceil(max(x)) + 1, 1, math.ceil(max(z)) + 1)
        return box.grow(margin).clip(self._field.lattice.ground)

    def add(self, step: Step, course: Course) -> bool:
        """Takes the step, unless it depends on more than each sample's own height, or lies over a volume."""
        brush, field = step.brush, self._field
        if not isinstance(brush, HeightBrush) or not brush.is_local:
            return False
        stations = []
        for number, points in enumerate(legs(step)):
            stations += [course.stations.last] if number else []
            stations += [
                at for point in (course.in_cells(points) if points else ()) for at in course.stations.to(point, False)
            ]
        places, dabs = point_dabs([at for at in stations if at], course.limits)
        low, high = (
            np.floor(places.min(axis=0) - course.reach).tolist(),
            np.ceil(places.max(axis=0) + course.reach).tolist(),
        )
        box = Box(int(low[0]), 0, int(low[2]), int(high[0]) + 1, 1, int(high[2]) + 1).clip(field.lattice.ground)
        if field.chunks.columns and any(
            column in field.chunks.columns for column in field.lattice.columns_in(box.grow(4))
        ):
            return False
        if (reach := brush.farthest(field.reach, len(dabs))) > field.most_reach:
            self.flush(None)
            field.measure_reach()
            if (reach := brush.farthest(field.reach, len(dabs))) > field.most_reach:
                return False
        field.reach = reach
        rows = np.empty((len(dabs), _BRUSH + len(brush.packed) // 4), np.int32)
        floats = rows.view(np.float32)
        floats[:, :2], floats[:, 2] = places[:, ::2], course.reach
        rows[:, _DAB:_BRUSH] = dabs.view(np.int32).reshape(len(dabs), -1)
        rows[:, _BRUSH:] = np.frombuffer(brush.packed, np.int32)
        # The very kernel that `Passes.lift` accumulates with.
        stroke = _Stroke(brush_kernel(brush.shader, brush.sign, brush.layout, ACCUMULATE=True, IS_VOLUME=False), rows)
        for region in self._regions_in(box):
            self._regions[region].append(stroke)
        self._waiting += len(dabs)
        if self._waiting > _MOST_WAITING:
            self.flush(None)
        return True

    def flush(self, box: Box | None) -> None:
        """Applies all that waits for any sample in the box, or everywhere."""
        field = self._field
        for region in sorted(self._regions) if box is None else self._regions_in(box):
            if strokes := self._regions.pop(region, None):
                x, z = region[0] * _WIDTH - 1, region[1] * _DEPTH - 1
                self._apply(Box(x, 0, z, x + _WIDTH, 1, z + _DEPTH).clip(field.lattice.ground), strokes)
                field.gpu.start()
                field.gpu.guard.checkpoint()
        if box is None:
            self._waiting = 0

    def _regions_in(self, box: Box) -> list[tuple[int, int]]:
        xs, zs = (
            range((box.x0 + 1) // _WIDTH, box.x1 // _WIDTH + 1),
            range((box.z0 + 1) // _DEPTH, box.z1 // _DEPTH + 1),
        )
        return list(product(xs, zs)) if box.samples else []

    def _apply(self, box: Box, strokes: list[_Stroke]) -> None:
        field, runs = self._field, []
        for kernel, run in groupby(strokes, lambda stroke: stroke.kernel):
            rows = np.concatenate([stroke.rows for stroke in run])
            x, z, reach = rows[:, :_DAB].T.view(np.float32)
            across, down = np.clip(x, box.x0, box.x1 - 1) - x, np.clip(z, box.z0, box.z1 - 1) - z
            rows = rows.compress(np.hypot(across, down) <= reach * 1.001, axis=0)
            for start in range(0, len(rows), MOST_LIFTS):
                some = rows[start : start + MOST_LIFTS]
                runs.append((kernel, len(some), some[:, _DAB:_BRUSH].tobytes(), some[:, _BRUSH:].tobytes()))
        if runs:
            parts = field.lattice.tile_parts(in_quads(box))
            self._before_writing([part.key for part in parts])
            field.dirty.mark_tiles(parts)
            field.tiles.changed(parts[0].key, parts[-1].key)
            _lift(field, box, parts, runs)


def _lift(field: Field, box: Box, parts: list[Part], runs: list[tuple[Kernel, int, bytes, bytes]]) -> None:
    """Applies runs of dabs, each a kernel, a count, and the packed dabs and their brushes. Keeps no patch."""
    work, start = Workspace(field.gpu, field.lattice, box), field.gpu.memory.scratch("start", 0)
    # Idle invocations among the busy ones would leave the device's cores with uneven shares.
    owners = Transfer(field.lattice.owned(parts), field.tiles.slot)
    unused = {"start": start, "allowed": start, **mask_bindings(field.gpu, None, field.lattice.cell_size)}
    for kernel, count, dabs, brushes in runs:
        work.gather(owners, kernel, dabs=dabs, brushes=brushes, this_pass=THIS_PASS.pack(count, 0, 0, 0), **unused)
    work.share(Transfer(parts, field.tiles.slot))
