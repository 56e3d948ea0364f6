"""Water and landslides, under a brush and over the whole world. They move the topmost surface and keep its volume."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np
lazy from scipy import ndimage

from sculpt import checks
from sculpt.brushes.base import Brush, Laid, Length, Seed, Share, optional
from sculpt.brushes.effort import PASS, in_proportion
from sculpt.brushes.masks import Patterned
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import Dab, make_dab
from sculpt.brushes.rescaling import coarsened, refined
from sculpt.brushes.site import Site
from sculpt.brushes.weathering import Weather, shrunk, weathered
from sculpt.field.field import sea_level_of
from sculpt.field.lattice import Lattice
from sculpt.geometry.box import Box

Progress = Callable[[float], object]

_progress: ContextVar[Progress] = ContextVar("progress", default=float)
_HOST_BYTES = 56
"""For each sample, at the peak."""
_DAB_SIDE = 160
"""A wider dab works on a grid of this many cells across, which bounds its cost."""
_MOST_GULLY_CELLS = 256
"""By default. Wider gullies would reshape a large map's mountains."""
_ROOF = 3
"""Cells of rock that are left over a cave."""
_SHELTER = 8
"""A ceiling is an overhang if there is lower ground within this many cells."""
_SHORE = 16
"""Cells over which erosion fades toward a sea that has no bed."""


@dataclass(frozen=True)
class _Eroding(Brush):
    strength: Share = 0.5
    gully_size: Annotated[float | None, optional(partial(checks.number, low=0)), None] = None
    talus: Annotated[float, partial(checks.number, low=0, high=90), None] = 50.0
    rain: Share = 1.0
    seed: Seed = 0

    def _weather(self, usual_size: float, cell_size: float, steps: int, pace: float, mud: float) -> Weather:
        size = usual_size if self.gully_size is None else self.gully_size
        talus = math.tan(math.radians(self.talus))
        return Weather(self.strength * self.rain, self.strength, talus, size / cell_size, self.seed, steps, pace, mud)


@dataclass(frozen=True)
class Erode(_Eroding, Patterned):
    """Rain cuts branching gullies up to `gully_size` apart, and slopes steeper than `talus` degrees slide."""

    hardness: Share = field(default=0.3, kw_only=True)

    shader = "brushes/erode.wgsl"

    def work(self, lattice: Lattice) -> float:
        lines = self._lines(lattice)
        return in_proportion(10 * PASS + 200 * min(lines, _DAB_SIDE**2) + 6 * lines)

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        # The rock's pattern stays put under a stroke. If it went with each dab it would be stamped out in a row.
        first = passes.kept.setdefault("first", dabs[0].core)
        for dab in dabs:
            stride = max(max(dab.box.size) / _DAB_SIDE, 1.0)
            weather = self._weather(self.radius / 2, stride * passes.cell_size, steps=21, pace=2, mud=0.3)
            origin = (dab.box.x0 - first.x0) / stride, (dab.box.z0 - first.z0) / stride
            _erode(passes, dab.box, partial(passes.weights, dab), stride, weather._replace(origin=origin), float)


@dataclass(frozen=True)
class Erosion(_Eroding, Laid):
    """What `World.erode` applies: the settings of `Erode`, on the whole world, from any point of it."""

    radius: Length = field(default=1.0, kw_only=True, repr=False)

    shader = "brushes/erode_cut.wgsl"

    def reach(self, cell_size: float) -> float:
        return 2 * checks.LATTICE_LIMIT

    def laid(self, first: Site, last: Site) -> tuple[Brush, list[Dab]]:
        dab = make_dab(first.place, first.place, self.reach(1), first.lattice.ground)
        return self, [dab] if dab else []

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        for _, box, _ in dabs:
            usual_size = min(max(box.size) / 10, _MOST_GULLY_CELLS) * passes.cell_size
            weather = self._weather(usual_size, passes.cell_size, steps=48, pace=1, mud=0.11)
            _erode(passes, box, partial(np.ones, box.size[::-2], np.float32), 1.0, weather, _progress.get())


@contextmanager
def reporting(progress: Progress | None) -> Iterator[None]:
    """Tells `progress` the share done of an `Erosion` in the block. Brushes are saved, so they cannot hold it."""
    token = _progress.set(checks.progress(progress))
    try:
        yield
    finally:
        _progress.reset(token)


def _erode(
    passes: Passes, box: Box, weights: Callable[[], np.ndarray], stride: float, weather: Weather, progress: Progress
) -> None:
    """The finest grid's cells are `stride` samples wide."""
    terrain, cell = passes.edit.field, passes.cell_size
    checks.host_memory(f"eroding {box.samples:,} samples", _HOST_BYTES * box.samples, "use a smaller world or brush")
    heights = passes.heights(box)
    allowed, deepest = weights(), None
    if slabs := passes.slabs(box):
        tops, ceilings = slabs
        allowed *= _exposure(tops, ceilings)
        deepest = np.minimum(_lowest_tops(ceilings) - heights / cell, 0)

    # From the lowest point, Float32 has the most bits left for slopes, and level ground is exactly level.
    shape, lowest = shrunk(heights.shape, stride), heights.min()
    ground = coarsened(heights - lowest, shape) / (cell * stride)
    if (sea := sea_level_of(terrain.plan)) is not None:
        weather = weather._replace(sea=(sea - float(lowest)) / (cell * stride))
        if (is_surface := heights == np.float32(sea)).any():
            allowed *= _inland(is_surface)
    change = refined(weathered(terrain.gpu, ground, coarsened(allowed, shape), weather, progress), heights.shape)
    change *= stride * np.minimum(3 * allowed, 1)  # Coarse grids spill past the rim and the masks.
    if deepest is not None:
        np.maximum(change, deepest, out=change)
    heights += _balanced(change) * cell

    terrain.beneath.lift_near(box)  # `progress` may have looked at the world, which carves its features again.
    passes.paste(np.where(change != 0, heights, np.nan), box)
    passes.edit.limit_heights(max(terrain.reach, -float(heights.min()), float(heights.max())))


def _exposure(tops: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    """Zero on and beside overhangs, which as heights look like cliffs and would be torn down. One away from them."""
    overhangs = ceilings > ndimage.minimum_filter(tops, 2 * _SHELTER + 1)
    near = ndimage.maximum_filter(overhangs, 2 * _SHELTER + 1)
    return np.maximum(1 - 1.25 * ndimage.uniform_filter(near.astype(np.float32), 2 * _SHELTER - 3), 0)


def _inland(is_surface: np.ndarray) -> np.ndarray:
    """Zero where the sea is stored as its surface, as in most elevation models, since any silt there would make land.

    It rises to one away from there, or a ledge would be left along the shore.
    """
    near = ndimage.uniform_filter(is_surface.astype(np.float32), 2 * _SHORE + 1)
    return np.maximum(1 - 2 * near, 0) ** 2 * ~is_surface


def _lowest_tops(ceilings: np.ndarray) -> np.ndarray:
    """Those that leave every cave its roof and walls."""
    return ndimage.maximum_filter(ceilings, 2 * _ROOF + 1) + _ROOF


def _balanced(change: np.ndarray) -> np.ndarray:
    """Scales down the larger of the cut and the fill, in place, until they are equal."""
    is_fill = change > 0
    fill, cut = (abs(float(change.sum(dtype=float, where=side))) for side in (is_fill, ~is_fill))
    if fill != cut:
        np.multiply(change, min(fill, cut) / max(fill, cut), out=change, where=is_fill if fill > cut else ~is_fill)
    return change
