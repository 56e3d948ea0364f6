"""Height tiles: one for every column, in metres.

Under a volume column the tile is a record of the topmost surface, which `survey` brings up to date.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sculpt.field.extremes import extremes
from sculpt.field.lattice import CELLS, STORED, TILE_BYTES, ColumnKey, Key, Lattice, Part, in_quads
from sculpt.field.workspace import Locate, Transfer, Workspace
from sculpt.geometry.box import Box
from sculpt.gpu.context import SMALL_BYTES, Gpu
from sculpt.gpu.memory import DRAWABLE, Buffer
from sculpt.gpu.pool import Slot

PAGE_TILES = 1024
_TILES_AT_ONCE = 2 * SMALL_BYTES // TILE_BYTES


def tile_place[Index: (int, np.ndarray)](nx: int, cx: Index, cz: Index) -> tuple[Index, Index]:
    """Each tile's page, and the index in it of the first sample that the tile stores."""
    page, index = divmod(cz * nx + cx, PAGE_TILES)
    return page, index * STORED**2


def _slot(pages: list[Buffer], nx: int, key: Key) -> Slot:
    page, first = tile_place(nx, key[0], key[2])
    return Slot(pages[page], 4 * first)


class Tiles:
    """Tiles lie in row order, so an address is arithmetic."""

    def __init__(self, gpu: Gpu, lattice: Lattice) -> None:
        self._gpu, self._lattice = gpu, lattice
        count = lattice.nx * lattice.nz
        gpu.memory.require(
            f"a world of {lattice.rows} x {lattice.cols} samples", count * TILE_BYTES, "crop or resample it"
        )
        self.pages = [
            gpu.memory.buffer("heights", min(PAGE_TILES, count - first) * TILE_BYTES, DRAWABLE)
            for first in range(0, count, PAGE_TILES)
        ]
        self.slot: Locate = cache(partial(_slot, self.pages, lattice.nx))
        self._ranges = np.empty((lattice.nz, lattice.nx, 2), np.float32)
        self.stamps = np.zeros((lattice.nz, lattice.nx), np.int64)
        """A tile whose stamp is the same has the same samples."""
        self.clock = 0
        self._measured = self.stamps - 1

    def addresses[Index: (int, np.ndarray)](self, cx: Index, cz: Index) -> tuple[Index, Index]:
        """The page of each tile, and the index in it of the tile's sample (0, 0)."""
        page, first = tile_place(self._lattice.nx, cx, cz)
        return page, first + STORED + 1

    def gather(self, box: Box, label: str = "work", locate: Locate | None = None) -> Workspace:
        work = Workspace(self._gpu, self._lattice, box, label)
        return work.gather(Transfer(self._lattice.tile_parts(work.box), locate or self.slot))

    def scatter(self, work: Workspace) -> None:
        parts = self._lattice.tile_parts(work.box)
        work.scatter(Transfer(parts, self.slot))
        self.changed(parts[0].key, parts[-1].key)

    def changed(self, first: Key, last: Key) -> None:
        self.clock += 1
        self.stamps[first[2] : last[2] + 1, first[0] : last[0] + 1] = self.clock

    def copy(self, sources: Iterable[Slot], targets: Iterable[Slot]) -> None:
        """Tiles that are adjacent on both sides share a copy call."""
        runs: list[tuple[Slot, Slot]] = []
        lengths: list[int] = []
        expected = None
        for source, target in zip(sources, targets, strict=True):
            if (*source, *target) == expected:
                lengths[-1] += 1
            else:
                runs.append((source, target))
                lengths.append(1)
            expected = (source.page, source.start + TILE_BYTES, target.page, target.start + TILE_BYTES)
        for (source, target), length in zip(runs, lengths, strict=True):
            self._gpu.copy(*source, *target, length * TILE_BYTES)

    def read(self, slots: Sequence[Slot]) -> Iterator[np.ndarray]:
        """The samples of tiles or their copies, as [z, x]. Needs no new device memory."""
        for start in range(0, len(slots), _TILES_AT_ONCE):
            ranges = [(*slot, TILE_BYTES) for slot in slots[start : start + _TILES_AT_ONCE]]
            yield from self._gpu.read_ranges(ranges, lambda _, data: data.view(np.float32).reshape(STORED, -1).copy())

    def write(self, tiles: Mapping[Key, np.ndarray]) -> None:
        """All that each of them stores, overlap included."""
        # Adjacent tiles share a write, which is kept small enough to need no memory.
        runs: dict[tuple[Buffer, int, int], list[Key]] = defaultdict(list)
        for number, key in enumerate(sorted(tiles, key=lambda key: key[::-1])):
            page, start = self.slot(key)
            runs[page, start - number * TILE_BYTES, number // (SMALL_BYTES // TILE_BYTES)].append(key)
        for keys in runs.values():
            page, start = self.slot(keys[0])
            self._gpu.write(page, np.concatenate([tiles[key] for key in keys]), start)

    def fill(self, heights: np.ndarray, check: Callable[[int, np.ndarray], None]) -> None:
        """Writes the whole world. `check` sees each band of rows first, with the number of its first row."""
        lattice, nx = self._lattice, self._lattice.nx
        step = min(max(_TILES_AT_ONCE // nx, 1), lattice.nz)
        band = np.zeros((step * CELLS + STORED - CELLS, nx * CELLS + STORED - CELLS), np.float32)
        tiles = sliding_window_view(band, (STORED, STORED))[::CELLS, ::CELLS]
        east = in_quads(lattice.ground).x1 + 1
        for cz in range(0, lattice.nz, step):
            z = max(cz * CELLS - 1, 0)
            rows = heights[z : cz * CELLS - 1 + len(band)]
            check(z, rows)
            inner = band[not cz : (not cz) + len(rows)]
            inner[:, 1 : lattice.cols + 1], inner[:, :1], inner[:, lattice.cols + 1 : east] = (
                rows,
                rows[:, :1],
                rows[:, -1:],
            )
            band[(not cz) + len(rows) :] = 0
            first, end = cz * nx, min(cz + step, lattice.nz) * nx
            edges = [first, *range(first + PAGE_TILES - first % PAGE_TILES, end, PAGE_TILES), end]
            ranges = [(*self.slot((a % nx, 0, a // nx)), (b - a) * TILE_BYTES) for a, b in pairwise(edges)]
            with self._gpu.writing(ranges) as data:
                data.view(np.float32).reshape(-1, *tiles.shape[1:])[:] = tiles[: (end - first) // nx]
            self._gpu.guard.checkpoint()
        self.changed((0, 0, 0), (nx, 0, lattice.nz))

    def ranges(self, first: ColumnKey = (0, 0), last: ColumnKey | None = None) -> np.ndarray:
        """The lowest and highest height of each tile from `first` to `last`, as [cz, cx, 2]."""
        last = last or (self._lattice.nx, self._lattice.nz)
        window = np.s_[first[1] : last[1] + 1, first[0] : last[0] + 1]
        stale = self._measured[window] != self.stamps[window]
        rows, cols = divmod(np.flatnonzero(stale), stale.shape[1])
        rows, cols = rows + first[1], cols + first[0]
        parts = []
        for cx, cz in zip(cols.tolist(), rows.tolist(), strict=True):
            own = self._lattice.own((cx, 0, cz)).levels(0, 1)
            parts.append(Part((cx, 0, cz), 0, 1, 0, 1, *own.size))
        self._ranges[rows, cols] = extremes(self._gpu, parts, self.slot)
        self._measured[rows, cols] = self.stamps[rows, cols]
        return self._ranges[window]
