"""Reading the field: all heights, and heights and distances at points. Points are float64, in cells."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np

from sculpt import checks
from sculpt.checks import LATTICE_LIMIT
from sculpt.field.chunks import origin_index
from sculpt.field.field import Field
from sculpt.field.ground import LINE
from sculpt.field.lattice import BAND, CELLS, LATTICE, LAYER, STORED, TILE_BYTES, UNIT, ColumnKey
from sculpt.field.patch import Patch
from sculpt.field.survey import ceilings, survey
from sculpt.field.workspace import FRAME, PIECE_SAMPLES, frame
from sculpt.geometry.box import Box
from sculpt.gpu.batch import BATCH, map_items
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, i32, vec3f, vec3i
from sculpt.gpu.pool import Slot
from sculpt.gpu.shelf import Item

_RUN = 64
"""The most tiles in one copy. It divides a page, so a run that ends at a multiple of it stays within one."""

_PROBE = Struct("Probe", cell=vec3i, address=i32, offset=vec3f)
_DECLARED = (LATTICE, BATCH, _PROBE)
_TILE_HEIGHT = Kernel("field/tile_height.wgsl", *_DECLARED)
_TILE_DISTANCE = Kernel("field/tile_distance.wgsl", *_DECLARED, FRAME, LINE)
_CHUNK_FLOOR = Kernel("field/chunk_floor.wgsl", *_DECLARED)
_CHUNK_DISTANCE = Kernel("field/chunk_distance.wgsl", *_DECLARED)


def heights(field: Field, window: Box | None = None) -> np.ndarray:
    """The topmost surface of the whole world, or of a box of heights inside it."""
    window = window or field.lattice.ground
    checks.host_memory("the array of heights", 4 * window.samples, "use height_at on a part of it")
    result = np.empty((window.size[2], window.size[0]), np.float32)
    for piece in window.pieces(PIECE_SAMPLES):
        _read_tiles(field, piece, result[piece.within(window)])
        field.gpu.guard.checkpoint()
    for column, lines in field.unsurveyed.items():
        if lines.levels(0, 1).clip(window).samples:
            work, box = survey(field, column)
            if (box := box.clip(window)).samples:
                result[box.within(window)] = work.read(box)
            field.gpu.guard.checkpoint()
    return result


def height_range(field: Field) -> tuple[float, float]:
    """The lowest and highest of `heights`, without reading them all."""
    ranges = field.tiles.ranges().copy()
    for cx, cz in field.unsurveyed:
        own = heights(field, field.lattice.own((cx, 0, cz)).levels(0, 1))
        ranges[cz, cx] = own.min(), own.max()
    return float(ranges.min()), float(ranges.max())


def overhung_lines(field: Field) -> np.ndarray:
    """The (col, row) of each sample that has air somewhere under its topmost surface. Some come twice."""
    found = [np.empty((0, 2), np.int64)]
    for cx, cz in field.chunks.columns:
        box = field.lattice.own((cx, 0, cz)).levels(0, 1)
        if work := ceilings(field, box, field.chunks.slot):
            found.append(np.argwhere(work.read(box).T) + (box.x0, box.z0))
        field.gpu.guard.checkpoint()
    return np.concatenate(found)


def _read_tiles(field: Field, box: Box, result: np.ndarray) -> None:
    """Rows of tiles are contiguous, and copying them whole is several times quicker than a kernel that gathers."""
    nx, nz = field.lattice.nx, field.lattice.nz
    # A tile stores its far face too, so a box that ends on one needs no further tile.
    xs, zs = (
        range(min(low // CELLS, count - 1), max(min(low // CELLS + 1, count), -(-(high - 1) // CELLS)))
        for low, high, count in ((box.x0, box.x1, nx), (box.z0, box.z1, nz))
    )
    runs = []
    for cz in zs:
        breaks = range(xs.start + _RUN - (cz * nx + xs.start) % _RUN, xs.stop, _RUN)
        runs += [(cx, end, cz) for cx, end in pairwise([xs.start, *breaks, xs.stop])]

    def take(number: int, data: np.ndarray) -> None:
        cx, end, cz = runs[number]
        run = Box(cx * CELLS, 0, cz * CELLS, end * CELLS + 1, 1, (cz + 1) * CELLS + 1)
        part = run.clip(box)
        tiles = data.view(np.float32).reshape(-1, STORED, STORED)[:, 1 + part.z0 - run.z0 : 1 + part.z1 - run.z0, 1:]
        target, wide = result[part.within(box)], run._replace(z0=part.z0, z1=part.z1)
        strip = target if part == wide else np.empty(wide.size[::-2], np.float32)
        strip[:, :-1].reshape(len(strip), -1, CELLS)[:] = tiles[:, :, :CELLS].swapaxes(0, 1)
        strip[:, -1] = tiles[-1, :, CELLS]
        if strip is not target:
            target[:] = strip[part.within(wide)]

    field.gpu.read_ranges([(*field.tiles.slot((cx, 0, cz)), (end - cx) * TILE_BYTES) for cx, end, cz in runs], take)


def height_at(field: Field, xz: np.ndarray, below: np.ndarray | None = None, patch: Patch | None = None) -> np.ndarray:
    """Metres, or NaN where there is no floor. With a volume stroke's `patch`, as that stroke found them."""
    cell_size, chunks = field.lattice.cell_size, field.chunks
    limits = np.full(len(xz), np.inf) if below is None else below + 2 / UNIT  # A floor is under its own height.
    points = _Points(field, np.column_stack([xz[:, 0], np.zeros(len(xz)), xz[:, 1]]))
    result = np.full(len(xz), np.nan)

    on_tiles, columns = points.sort(patch.promoted if patch else set())
    found = points.ask_tiles(_TILE_HEIGHT, on_tiles)
    result[on_tiles] = np.where(found <= limits[on_tiles] * cell_size, found, np.nan)

    entry, locate, most = chunks.entry, chunks.slot, None
    if patch:
        entry, locate, most = patch.entry, patch.chunk, field.chunk_patches.room
    asked = [(key, group) for column, group in columns for key in chunks.stack(column) if isinstance(entry(key), Item)]
    for batch in chunks.batches(asked, itemgetter(0), most):
        keys, members = zip(*batch, strict=True)
        who = np.concatenate(members)
        bottom = np.repeat([key[1] * CELLS for key in keys], [len(group) for group in members])
        probes = points.probes(who)
        probes["offset"][:, 1] = np.clip(limits[who] - bottom, -1, CELLS)
        floors = points.ask_chunks(_CHUNK_FLOOR, probes, members, [locate(key) for key in keys])
        np.fmax.at(result, who, np.where(floors >= 0, (bottom + floors) * cell_size, np.nan))
    return result


def distance(field: Field, xyz: np.ndarray) -> np.ndarray:
    """Metres. Beyond the world's sides there is only air."""
    lattice = field.lattice
    points = _Points(field, xyz)
    result = np.full(len(xyz), BAND)
    on_tiles, columns = points.sort(set())
    result[on_tiles] = points.ask_tiles(_TILE_DISTANCE, on_tiles, frame=frame(lattice, lattice.ground))
    asked = [
        ((cx, cy, cz), group)
        for (cx, cz), members in columns
        for cy, group in groups(points.cell[members, 1] // CELLS, members)
    ]
    for batch in field.chunks.batches(asked, itemgetter(0)):
        keys, members = zip(*batch, strict=True)
        who, slots = np.concatenate(members), [field.chunks.slot(key) for key in keys]
        result[who] = points.ask_chunks(_CHUNK_DISTANCE, points.probes(who), members, slots)
    return result * lattice.cell_size


def groups(labels: np.ndarray, members: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label that occurs, ascending, with the members that have it."""
    order = np.argsort(labels, kind="stable")
    values, starts = np.unique(labels[order], return_index=True)
    return zip(values.tolist(), np.split(members[order], starts[1:]), strict=False)


class _Points:
    """Points split into a column, a cell and an offset in it, so that far ones are as exact as near ones."""

    def __init__(self, field: Field, xyz: np.ndarray) -> None:
        self._field = field
        lattice = field.lattice
        # The rounding puts `col * cell_size / cell_size` back on its sample.
        xyz = np.rint(np.clip(xyz, -2 * LATTICE_LIMIT, 2 * LATTICE_LIMIT) * 2.0**30) * 2.0**-30
        x, z = xyz[:, 0], xyz[:, 2]
        self._inside = (x >= 0) & (x <= lattice.cols - 1) & (z >= 0) & (z <= lattice.rows - 1)
        whole = np.floor(xyz)
        self.cell, self._offset = whole.astype(np.int32), (xyz - whole).astype(np.float32)
        self._cx = np.minimum(self.cell[:, 0] // CELLS, lattice.nx - 1)
        self._cz = np.minimum(self.cell[:, 2] // CELLS, lattice.nz - 1)

    def sort(self, as_tiles: set[ColumnKey]) -> tuple[np.ndarray, list[tuple[ColumnKey, np.ndarray]]]:
        """The points over height columns, and those in each volume column."""
        nx = self._field.lattice.nx
        inside = np.flatnonzero(self._inside)
        numbers = self._cz[inside] * nx + self._cx[inside]
        volumes = [cz * nx + cx for cx, cz in self._field.chunks.columns.keys() - as_tiles]
        in_volume = np.isin(numbers, volumes)
        columns = groups(numbers[in_volume], inside[in_volume])
        return inside[~in_volume], [((number % nx, number // nx), members) for number, members in columns]

    def probes(self, who: np.ndarray) -> np.ndarray:
        """Their addresses are relative to the tile's or chunk's sample (0, 0, 0)."""
        probes = np.zeros(len(who), _PROBE.dtype)
        cell = probes["cell"] = self.cell.take(who, axis=0)
        probes["offset"] = self._offset.take(who, axis=0)
        probes["address"] = (cell[:, 2] - self._cz[who] * CELLS) * STORED + cell[:, 0] - self._cx[who] * CELLS
        return probes

    def ask_tiles(self, kernel: Kernel, who: np.ndarray, **bindings: bytes) -> np.ndarray:
        tiles = self._field.tiles
        probes = self.probes(who)
        page_of, origins = tiles.addresses(self._cx[who], self._cz[who])
        probes["address"] += origins
        pages = [{"store": page} for page in tiles.pages]
        return map_items(self._field.gpu, kernel, probes, page_of, pages, np.float32, **bindings)

    def ask_chunks(
        self, kernel: Kernel, probes: np.ndarray, groups: Sequence[np.ndarray], slots: Sequence[Slot]
    ) -> np.ndarray:
        """The probes come in groups, each for the chunk in one slot."""
        counts = [len(group) for group in groups]
        numbers = {page: number for number, page in enumerate(dict.fromkeys(slot.page for slot in slots))}
        origins = np.repeat([origin_index(slot) for slot in slots], counts)
        probes["address"] += origins + probes["cell"][:, 1] % CELLS * LAYER
        page_of = np.repeat([numbers[slot.page] for slot in slots], counts)
        return map_items(self._field.gpu, kernel, probes, page_of, [{"store": page} for page in numbers], np.float32)
