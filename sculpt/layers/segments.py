"""Carves heights with the segments of features. Each tile is given only those that can reach what it stores."""

import numpy as np

from sculpt.errors import SculptError
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, STORED, ColumnKey, Lattice
from sculpt.field.workspace import FRAME, Workspace, frame
from sculpt.geometry.box import Box
from sculpt.gpu.batch import BATCH, map_items
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, f32, i32, vec2f, vec2i
from sculpt.gpu.memory import Buffer
from sculpt.layers.binning import squares_met
from sculpt.layers.courses import SEGMENT, STAGE_NAMES

_JOB = Struct("Job", origin=vec2i, quads=vec2i, address=i32, first=i32, count=i32)
_POINT = Struct("CarvedPoint", place=vec2f, height=f32, first=i32, count=i32)
_BOXES = Kernel("layers/carve_boxes.wgsl", FRAME, SEGMENT, STAGE_NAMES, _JOB)
_POINTS = Kernel("layers/carve_points.wgsl", FRAME, SEGMENT, STAGE_NAMES, BATCH, _POINT)
_MARGIN = 5
"""Cells beyond a column within which a carved height can change what the column stores."""
_MOST_IN_TILE = 30_000
_WORK_AT_ONCE = 100_000
"""Pairs of a segment and a tile."""


def reached(lattice: Lattice, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a segment's index and the number of a column that it may change, in the segments' order."""
    reach, starts, ends = segments["reach"] + _MARGIN, segments["start"].T, segments["end"].T
    x, z = zip(np.minimum(starts, ends) - reach, np.maximum(starts, ends) + reach, strict=True)
    return squares_met(x, z, CELLS, (lattice.nz, lattice.nx))


class Segments:
    """On the device until the next is made. `table` is in the order of carving."""

    def __init__(self, field: Field, table: np.ndarray, columns: np.ndarray) -> None:
        """`columns` are the numbers of those that will be asked about."""
        self._field, lattice = field, field.lattice
        is_wanted = np.zeros(lattice.nz * lattice.nx, bool)
        is_wanted[columns] = True
        which, numbers = reached(lattice, table)
        which, numbers = which[is_wanted[numbers]], numbers[is_wanted[numbers]]
        self._table, self._order = table, which[np.argsort(numbers, kind="stable")].astype(np.int32)
        self._counts = np.bincount(numbers, minlength=len(is_wanted))
        self._firsts = np.cumsum(self._counts) - self._counts
        if self._counts.max() > _MOST_IN_TILE:
            raise SculptError("thousands of features pass through one place; remove some of them")
        self.columns: list[ColumnKey] = [divmod(n, lattice.nx)[::-1] for n in np.flatnonzero(self._counts).tolist()]
        """Those that a segment reaches."""
        if self.columns:
            uploads = {"segments": table, "order": self._order}
            self._bindings = {name: field.gpu.upload(f"feature {name}", array) for name, array in uploads.items()}
            self._frame = frame(lattice, lattice.ground)

    def box_in(self, column: ColumnKey) -> Box:
        """Holds all that the column's segments reach."""
        first, count = self._range(column)
        near = self._table[self._order[first : first + count]]
        ends, reach = np.concatenate([near["start"], near["end"]]), int(near["reach"].max()) + 3
        (x0, z0), (x1, z1) = np.floor(ends.min(axis=0)).tolist(), np.ceil(ends.max(axis=0)).tolist()
        return Box(int(x0), 0, int(z0), int(x1) + 1, 1, int(z1) + 1).grow(reach)

    def carve_tiles(self) -> None:
        jobs: list[bytes] = []
        page, work = None, 0
        for cx, cz in self.columns:
            slot, (first, count) = self._field.tiles.slot((cx, 0, cz)), self._range((cx, cz))
            if page and (slot.page is not page or work > _WORK_AT_ONCE):
                self._run(page, STORED**2 // 4, jobs)
                jobs, work = [], 0
            jobs.append(_JOB.pack(cx * CELLS - 1, cz * CELLS - 1, STORED // 4, STORED, slot.start // 16, first, count))
            page, work = slot.page, work + count
        if page:
            self._run(page, STORED**2 // 4, jobs)

    def carve_workspace(self, column: ColumnKey, work: Workspace) -> None:
        """It must lie within a line of what the column stores."""
        box = work.box
        job = _JOB.pack(box.x0, box.z0, box.size[0] // 4, box.size[2], 0, *self._range(column))
        self._run(work.buffer, box.samples // 4, [job])

    def carve_points(self, places: np.ndarray, columns: np.ndarray, heights: np.ndarray) -> np.ndarray:
        if not self.columns:
            return heights
        items = np.zeros(len(places), _POINT.dtype)
        items["place"], items["height"] = places, heights
        items["first"], items["count"] = self._firsts[columns], self._counts[columns]
        pages = np.zeros(len(items), int)
        return map_items(self._field.gpu, _POINTS, items, pages, [self._bindings], np.float32, frame=self._frame)

    def _range(self, column: ColumnKey) -> tuple[int, int]:
        number = column[1] * self._field.lattice.nx + column[0]
        return int(self._firsts[number]), int(self._counts[number])

    def _run(self, store: Buffer, threads: int, jobs: list[bytes]) -> None:
        self._field.gpu.run(
            _BOXES, threads, len(jobs), frame=self._frame, jobs=b"".join(jobs), store=store, **self._bindings
        )
