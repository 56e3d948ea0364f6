"""All the samples of one world."""

import math
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any, Protocol

import numpy as np

from sculpt import checks
from sculpt.checks import LATTICE_LIMIT
from sculpt.errors import SculptError, SculptWarning
from sculpt.field.beneath import Beneath
from sculpt.field.chunks import Chunks
from sculpt.field.coat import Coat
from sculpt.field.dirty import Dirty, blocks_near
from sculpt.field.lattice import CELLS, CHUNK_BYTES, TILE_BYTES, ColumnKey, Key, Lattice, Part, box_of, stored
from sculpt.field.tiles import Tiles
from sculpt.geometry.box import Box
from sculpt.gpu import device
from sculpt.gpu.context import Gpu
from sculpt.gpu.pool import Pool
from sculpt.gpu.shelf import Shelf

CLOSED = "the world is closed; make or load another"
NO_SEA = "none"
"""A `sea_level` that takes away the land's own."""

_MOST_DEFAULT_BUDGET = 2_000_000_000
_PATCH_SHARE = 4
"""One part in this many of the volume budget is for the open stroke's patches."""


class OpenEdit(Protocol):
    @property
    def is_abandoned(self) -> bool: ...

    def flush(self) -> None: ...

    def finish(self) -> None: ...

    def roll_back(self) -> None: ...


class Field:
    def __init__(self, gpu: Gpu, lattice: Lattice) -> None:
        self.gpu, self.lattice = gpu, lattice
        self.tiles = Tiles(gpu, lattice)
        self.chunk_patches = Shelf(gpu, "volume patches", CHUNK_BYTES, first_slots=8, budget=0)
        self.chunks = Chunks(gpu, lattice, self.chunk_patches)
        self.coat = Coat()
        self.dirty = Dirty()
        self.beneath = Beneath(gpu, lattice, self.tiles, self.chunks, self.dirty)
        self.plan: Mapping[str, Any] = {"base_range": (math.inf, -math.inf)}
        """Features and settings: see `layers/plan.py`. It is replaced, and never changed."""
        self.carve: Callable[[Field], None] = lambda field: None
        """Brings the features into the samples."""
        self.unsurveyed: dict[ColumnKey, Box] = {}
        """Lines of volume columns whose topmost surface may differ from their tile."""
        self.reach = 0.0
        """No height is farther than this from zero, in metres."""
        self.most_reach = LATTICE_LIMIT * lattice.cell_size
        self.tile_patches = Pool(gpu, "height patches", TILE_BYTES, first_slots=128)
        self.edit: OpenEdit | None = None
        self.is_closed = False
        left = gpu.memory.limit - 2 * lattice.nx * lattice.nz * TILE_BYTES  # Normals take as much as heights.
        self.volume_budget = min(max(left // 2, 0), _MOST_DEFAULT_BUDGET)

    @property
    def base_range(self) -> tuple[float, float]:
        """The lowest and highest height before any edit."""
        low, high = self.plan["base_range"]
        return low, high

    @base_range.setter
    def base_range(self, heights: tuple[float, float]) -> None:
        self.change_plan({"base_range": heights})

    def change_plan(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Returns what the entries were. None stands for no entry."""
        old = {name: self.plan.get(name) for name in changes}
        if changes:
            self.plan = {name: value for name, value in {**self.plan, **changes}.items() if value is not None}
        return old

    @property
    def volume_budget(self) -> int:
        """The most bytes of device memory that chunks and their patches hold between calls."""
        return self.chunks.shelf.budget + self.chunk_patches.budget

    @volume_budget.setter
    def volume_budget(self, nbytes: int) -> None:
        nbytes = checks.integer("volume_budget", nbytes, 0, 2**63 - 1)
        with self.gpu.guard:
            self.chunk_patches.budget = nbytes // (_PATCH_SHARE * CHUNK_BYTES) * CHUNK_BYTES
            self.chunks.shelf.budget = nbytes - self.chunk_patches.budget
            self.rest()

    def volume_bytes(self) -> tuple[int, int]:
        """What chunks and their patches hold: in device buffers, and compressed on the host."""
        chunks, patches = self.chunks.shelf, self.chunk_patches
        return chunks.device_bytes + patches.device_bytes, chunks.host_bytes + patches.host_bytes

    def rest(self) -> None:
        """Call at the end of every public call. It releases all chunks, and needs no new device memory."""
        if not self.is_closed:
            self.chunks.shelf.rest()
            self.chunk_patches.rest()

    def measure_reach(self) -> None:
        """Tightens the bound, and fails if a height has left the lattice."""
        reach = float(abs(self.tiles.ranges()).max())
        check_reach(reach, self.lattice.cell_size)
        # Lowering may yet uncover the floor of any cave.
        caves = max((max(-cy, cy + 1) for _, cy, _ in self.chunks), default=0)
        self.reach = max(reach, caves * CELLS * self.lattice.cell_size)

    def adopt_edit(self) -> None:
        """Finishes an open stroke that nobody else can any more, so that what it shows is kept."""
        if (edit := self.edit) and edit.is_abandoned:
            try:
                with self.gpu.unless_lost():
                    edit.finish()
            except BaseException as error:
                edit.roll_back()
                if not isinstance(error, SculptError):
                    raise
                warnings.warn(f"the open stroke was cancelled, because {error}", SculptWarning, stacklevel=2)

    def check_idle(self) -> None:
        if self.is_closed:
            raise SculptError(CLOSED)
        self.gpu.check_alive()
        self.adopt_edit()
        if self.edit:
            raise SculptError("another stroke is still open on this world; finish or cancel it first")

    def catch_up(self) -> None:
        """Call before reading the field, which may be in the middle of a live stroke."""
        if self.edit:
            try:
                self.edit.flush()
            except SculptError as error:
                self.edit.roll_back()
                raise SculptError(f"the open stroke was cancelled, because {error}") from error

    def close(self) -> None:
        """Lets go of all device memory, even if a stroke still refers to the field."""
        if self.edit:
            self.edit.roll_back()
        self.is_closed = True
        del self.tiles, self.coat, self.beneath, self.chunks, self.tile_patches, self.chunk_patches
        self.gpu.memory.drop_scratch(larger_than=16 << 20)
        with self.gpu.unless_lost():
            self.gpu.wait()

    def mark_pasted(self, tiles: Collection[Key]) -> None:
        """Whole tiles have been put back. What they record of volumes may have been out of date when copied."""
        self.dirty.mark_whole_tiles(tiles)
        for key in tiles:
            self.tiles.changed(key, key)
        self.mark_recorded(tiles)

    def mark_recorded(self, tiles: Collection[Key]) -> None:
        """What those tiles record of volumes is not from a survey."""
        if volumes := self.chunks.columns:
            for key in tiles:
                near = self.lattice.columns_in(lines := stored(key))
                if recorded := [column for column in near if column in volumes]:
                    self.dirty.seams.update(near)
                    for column in recorded:
                        self.unsurveyed[column] = lines.union(self.unsurveyed.get(column))

    def mark_written(self, place: Part | Key) -> None:
        """Part of a chunk, or all of it, has been put back."""
        key, box = (place.key, box_of(place)) if isinstance(place, Part) else (place, stored(place))
        self.dirty.mark_blocks(key, blocks_near(key, box))
        if (column := key[::2]) in self.lattice.columns_in(box):
            self.unsurveyed[column] = box.union(self.unsurveyed.get(column))

    def mark_kind(self, column: ColumnKey) -> None:
        """The column has become a volume, or stopped being one."""
        lines = stored((column[0], 0, column[1]))
        self.dirty.seams.update(self.lattice.columns_in(lines))
        self.unsurveyed[column] = lines
        if column not in self.chunks.columns:
            del self.unsurveyed[column]

    def tidy(self) -> None:
        """Frees all-air and all-solid chunks. Not during a stroke, whose patch refers to them."""
        for key in self.chunks.sweep():
            self.dirty.mark_blocks(key)


def sea_level_of(plan: Mapping[str, Any]) -> float | None:
    """The one that has been set, or else any that the land was generated or read with."""
    level = plan.get("sea_level", plan.get("base_sea"))
    return None if level == NO_SEA else level


def make_lattice(shape: tuple[int, ...], cell_size: object) -> Lattice:
    if len(shape) != 2 or not all(2 <= n <= LATTICE_LIMIT + 1 for n in shape):
        raise SculptError(f"a world is (rows, cols) with 2 to {LATTICE_LIMIT + 1} samples on each axis, not {shape}")
    size = checks.number("cell_size", checks.positive("cell_size", cell_size), 1e-9, 1e9)
    return Lattice(shape[0], shape[1], size)


def check_reach(reach: float, cell_size: float, what: str = "the ground") -> None:
    if reach > LATTICE_LIMIT * cell_size:
        raise SculptError(
            f"{what} would pass the limit of {LATTICE_LIMIT} cells of "
            f"{cell_size:g} m above or below zero; use a larger cell_size, or heights nearer zero"
        )


def from_heights(array: object, cell_size: object) -> Field:
    heights = checks.real_array("heights", array)
    lattice = make_lattice(heights.shape, cell_size)
    gpu = device.current()

    def check(first_row: int, rows: np.ndarray) -> None:
        low, high = float(rows.min()), float(rows.max())
        if not math.isfinite(low) or not math.isfinite(high):
            row, col = np.argwhere(~np.isfinite(rows))[0]
            raise SculptError(
                f"heights must be finite, but [{first_row + row}, {col}] is {rows[row, col]}; fill the gaps first"
            )
        field.base_range = min(field.base_range[0], low), max(field.base_range[1], high)
        field.reach = max(field.reach, -low, high)
        check_reach(field.reach, lattice.cell_size)

    with gpu.guard:
        field = Field(gpu, lattice)
        field.tiles.fill(heights, check)
    return field
