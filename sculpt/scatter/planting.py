"""A world's scatter, as square chunks that are built when they are asked for, and again when their land has changed."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.geometry.box import Box
from sculpt.layers.graph import Layers
from sculpt.scatter import habitat
from sculpt.scatter.land import Land, Outlook, squares_over
from sculpt.scatter.points import Points, scatter_chunks
from sculpt.scatter.rules import FATES
from sculpt.scatter.settings import Scatter
from sculpt.scatter.table import Table

Place = tuple[int, int]
"""A chunk's number along x and z."""

_CHUNK_RADII = 96
_MOST_RADII = 1e8
"""Across a world."""
_MOST_CACHED = 1_500_000
"""Points, besides those in use."""
_MOST_FOLLOWED = 12_000
_BYTES_AN_INSTANCE = 100
_DEFAULT = Scatter()


@dataclass(frozen=True, eq=False)
class Instances(Table):
    """Scattered things, as arrays of one length."""

    position: np.ndarray
    """(n, 3) float64: where each model's origin is."""
    kind: np.ndarray
    """uint8 indices into `world.scatter.kinds`."""
    rotation: np.ndarray
    """float32 degrees about y, counter-clockwise seen from above."""
    scale: np.ndarray
    """float32, times the model's own size."""


@dataclass(eq=False)
class Chunk:
    points: Points
    """With candidates, those of every fate."""
    instances: Instances
    """One for each point. A height of NaN is not known, and is not drawn."""
    state: Hashable
    """Of all that it was built from."""
    checked: Hashable
    """The planting's stamp when that was last found to hold."""
    clock: int
    """That of the tiles when it last stood on them."""
    box: Box
    """Of the samples that it was built from."""
    drawn: object = None
    """What drawing has made of it."""


class Planting:
    def __init__(self, field: Field, layers: Layers) -> None:
        self._field, self._layers, lattice = field, layers, field.lattice
        self.far = lattice.extent
        self.chunks: OrderedDict[Place, Chunk] = OrderedDict()
        """Least recently used first. They may be out of date."""
        self.built = 0
        self._basis: Hashable = None
        self._layout: Hashable = None

    @property
    def scatter(self) -> Scatter:
        return self._field.plan.get("scatter", _DEFAULT)

    def checked(self, scatter: object) -> Scatter:
        if not isinstance(scatter, Scatter):
            raise SculptError(f"scatter must be a sculpt.Scatter, such as Scatter(r_min=3), not {scatter!r}")
        extent = max(self.far)
        if scatter.rules(scatter.size_in(extent, self._field.lattice.cell_size)).r_min < extent / _MOST_RADII:
            raise SculptError(f"in a world this wide, r_min must be at least {extent / _MOST_RADII:g} m; raise it")
        return scatter

    def begin(self, outlook: Outlook, candidates: bool = False) -> None:
        """Call before the rest, and again after any change to the world."""
        field, scatter, cell = self._field, self.scatter, self._field.lattice.cell_size
        if (basis := (scatter, outlook, candidates, field.base_range)) != self._basis:
            self.size = self.checked(scatter).size_in(max(self.far), cell)
            rules = self.rules = scatter.rules(self.size)
            self.side = max(_CHUNK_RADII * rules.r_min, rules.margin)
            # The fields need be no finer than the points, nor than suits a chunk that a wide halo has made large.
            self._stride = 2 ** max(math.floor(math.log2(self.side / 76 / cell)), 0)
            self._basis, self._outlook, self._candidates = basis, outlook, candidates
            self._serial = object()
            if (layout := (self.side, len(scatter.kinds), candidates)) != self._layout:
                self._layout, self.chunks = layout, OrderedDict()
        versions = [self._layers.version(name) for name in outlook.names]
        self.can_build = all(versions)
        self._stamp = self._serial, field.tiles.clock, field.coat.clock, *versions, bool(field.unsurveyed) and object()

    def spans(self, x0: float, z0: float, x1: float, z1: float) -> tuple[range, range]:
        """The numbers, along x and z, of the world's chunks that meet those bounds."""
        along_x, along_z = (
            range(math.floor(max(low, 0) / self.side), math.floor(min(high, far) / self.side) + 1 if low < far else 0)
            for low, high, far in zip((x0, z0), (x1, z1), self.far, strict=True)
        )
        return along_x, along_z

    def is_current(self, place: Place) -> bool:
        chunk = self.chunks.get(place)
        if chunk and chunk.checked != self._stamp and chunk.state == self._state(self._land(place)[0]):
            chunk.checked = self._stamp
        return chunk is not None and chunk.checked == self._stamp

    def build(self, place: Place) -> Chunk:
        field, scatter, rules, cell = self._field, self.scatter, self.rules, self._field.lattice.cell_size
        land, lines = self._land(place)
        fields = habitat.fields_of(land, scatter, rules, cell, self._stride, lines)
        bounds = np.minimum(np.add(place, [[0], [1]]) * self.side, self.far).ravel()
        (points,) = scatter_chunks(rules, fields, [bounds], self._candidates, field.gpu)
        cols, rows = np.rint(points.position.T / cell).astype(int)
        kind = habitat.kinds_at(points, land.climate(rows, cols), scatter.kinds)
        y = queries.height_at(field, points.position / cell)
        grows = habitat.is_firm(land, points, scatter, rules, cell) & (kind < len(scatter.kinds)) & ~np.isnan(y)
        points.fate[(points.fate == 0) & ~grows] = FATES.index("thinned")
        if not self._candidates:
            points, kind, y = points[grows], kind[grows], y[grows]
        # Orchards are of one age.
        spread = np.choose(points.region, (0.55, 0.2, 0.9)) * (points.random(1) - 0.5)
        scale = self.size * np.array([each.size for each in scatter.kinds]).take(kind, mode="clip") * (1 + spread)
        position = np.column_stack([points.position[:, 0], y, points.position[:, 1]])
        instances = Instances(position, kind, (360 * points.random(0)).astype("f4"), scale.astype("f4"))
        chunk = self.chunks[place] = Chunk(
            points, instances, self._state(land), self._stamp, field.tiles.clock, land.box
        )
        self.built += 1
        return chunk

    def keep(self, places: Sequence[Place]) -> list[Chunk]:
        """Those of them that there are. Others are dropped, the least recently used first, if there are too many."""
        found = [place for place in places if place in self.chunks]
        for place in found:
            self.chunks.move_to_end(place)
        if len(self.chunks) - len(found) > _MOST_CACHED // _CHUNK_RADII**2:
            sizes = np.array(
                [len(chunk.points) + 100 for chunk in self.chunks.values()][: len(self.chunks) - len(found)]
            )
            for _ in range((sizes[::-1].cumsum() > _MOST_CACHED).sum()):
                self.chunks.popitem(last=False)
        return [self.chunks[place] for place in found]

    def follow(self, chunks: Sequence[Chunk]) -> None:
        """Until those can be built again, puts what stands on changed ground back on it, or hides it if it is much."""
        field, cell, moved = self._field, self._field.lattice.cell_size, []
        for chunk in chunks:
            if len(chunk.points) and (field.unsurveyed or chunk.clock != field.tiles.clock):
                if len(which := self._on_changed_ground(chunk)):
                    moved.append((chunk, which))
                chunk.clock = field.tiles.clock
        if not moved:
            return
        xz = np.concatenate([chunk.points.position[which] for chunk, which in moved])
        heights = queries.height_at(field, xz / cell) if len(xz) <= _MOST_FOLLOWED else np.full(len(xz), np.nan)
        for chunk, which in moved:
            new, heights = heights[: len(which)], heights[len(which) :]
            if not np.array_equal(new, chunk.instances.position[which, 1], equal_nan=True):
                chunk.instances.position[which, 1] = new
                chunk.drawn = chunk.state = chunk.checked = None

    def check_size(self, bounds: object) -> tuple[float, float, float, float]:
        """Returns the part of them that is on the world, or all of that for None."""
        given = (0.0, 0.0, *self.far) if bounds is None else self.rules.checked_bounds(bounds, is_near=False)
        x0, z0, x1, z1 = (min(max(edge, 0), self.far[i % 2]) for i, edge in enumerate(given))
        most = int(0.52 * (x1 - x0) * (z1 - z0) / self.rules.r_min**2)
        remedy = "ask for smaller bounds, raise the scatter's r_min, or export without instances"
        checks.host_memory(f"a scatter of up to {most:,} instances", most * _BYTES_AN_INSTANCE, remedy)
        return x0, z0, x1, z1

    def instances(self, bounds: tuple[float, float, float, float], progress: Callable[[float], object]) -> Instances:
        """Within checked bounds, chunk by chunk. The layers must be up to date."""
        parts = [Instances(np.empty((0, 3)), *(np.empty(0, kind) for kind in ("u1", "f4", "f4")))]
        along_x, along_z = self.spans(*bounds)
        for done, (z, x) in enumerate(product(along_z, along_x), 1):
            chunk = self.chunks[x, z] if self.is_current((x, z)) else self.build((x, z))
            xz = chunk.points.position
            parts.append(chunk.instances[np.flatnonzero(((xz >= bounds[:2]) & (xz < bounds[2:])).all(axis=1))])
            self.keep([(x, z)])
            self._field.gpu.guard.checkpoint()
            progress(done / (len(along_x) * len(along_z)))
        return Instances.joined(parts)

    def _state(self, land: Land) -> Hashable:
        # No stamp tells whether an open stroke has changed a volume again.
        return self._serial, land.state(), bool(self._field.unsurveyed) and object()

    def _land(self, place: Place) -> tuple[Land, tuple[range, range]]:
        """All that can matter to the chunk, and the rows and columns of its fields."""
        lattice, stride, margin = self._field.lattice, self._stride, self.rules.margin
        step = stride * lattice.cell_size
        cols, rows = (
            range(math.floor((n * self.side - margin) / step), math.ceil((min(end, far) + margin) / step) + 1)
            for n, end, far in zip(place, np.add(place, 1) * self.side, self.far, strict=True)
        )
        box = Box((cols[0] - 1) * stride, 0, (rows[0] - 1) * stride, cols.stop * stride + 1, 1, rows.stop * stride + 1)
        return Land(self._field, self._layers, self._outlook, box.clip(lattice.ground)), (rows, cols)

    def _on_changed_ground(self, chunk: Chunk) -> np.ndarray:
        field, lattice = self._field, self._field.lattice
        boxes = [box for box in field.unsurveyed.values() if box.levels(0, 1).clip(chunk.box).samples]
        if not boxes and field.tiles.stamps[squares_over(chunk.box, CELLS, 1)].max() <= chunk.clock:
            return np.empty(0, int)
        x, z = (chunk.points.position.T / lattice.cell_size).astype(int)
        changed = field.tiles.stamps[(z // CELLS).clip(0, lattice.nz - 1), (x // CELLS).clip(0, lattice.nx - 1)]
        changed = changed > chunk.clock
        for box in boxes:
            changed |= (x >= box.x0 - 1) & (x < box.x1) & (z >= box.z0 - 1) & (z < box.z1)
        return np.flatnonzero(changed)
