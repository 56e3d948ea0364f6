"""A history that starts from an array of signed distances."""

import math

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.chunks import Column
from sculpt.field.field import Field, check_reach, make_lattice
from sculpt.field.lattice import BAND, CELLS, ColumnKey, part_of, stored
from sculpt.field.survey import settle
from sculpt.field.workspace import Transfer, Workspace
from sculpt.gpu import device
from sculpt.history.history import History
from sculpt.history.origin import Stack

_CAP = int(BAND) + 1
"""Layers added below and above the array, in which the field reaches solid and air."""
_MOST_STEEPER = 16
"""A step across the surface that is this many times the usual one is taken for a marker of "far", and clamped."""


def from_volume(array: npt.ArrayLike, cell_size: float = 1.0, y0: float = 0.0) -> History:
    """`array[x, y, z]` is in metres, and its layer 0 is at height `y0`. All is solid below it, and air above."""
    values = checks.real_array("the volume", array)
    if values.ndim != 3 or min(values.shape) < 2:
        raise SculptError(f"the volume must be [x, y, z] with at least 2 samples on each axis, not {values.shape}")
    lattice = make_lattice(values.shape[::-2], cell_size)
    cell = lattice.cell_size
    bottom = round(checks.number("y0", y0) / cell, 6)
    reach = max(_CAP - bottom, bottom + values.shape[1] + _CAP) * cell
    check_reach(reach, cell, "the volume")
    unit = _unit(values, cell)

    gpu = device.current()
    with gpu.guard:
        field = Field(gpu, lattice)
        field.reach = reach
        for column in lattice.columns_in(lattice.ground):
            lines = stored((column[0], 0, column[1]))
            block = values[max(lines.x0, 0) : lines.x1, :, max(lines.z0, 0) : lines.z1].transpose(1, 2, 0) / unit
            past = [(max(-lines[axis], 0), max(lines[axis + 3] - values.shape[axis], 0)) for axis in (2, 0)]
            layers = np.pad(_capped(block, bottom % 1), [(0, 0), *past], "edge")
            _add_column(field, column, layers, math.ceil(bottom) - _CAP)
        settle(field)
        ranges = field.tiles.ranges()
        field.base_range = float(ranges.min()), float(ranges.max())
        field.tidy()

        history, chunks = History(field), field.chunks
        for column, stack in chunks.columns.items():
            history.origin.columns[column] = Stack.of(stack.floor, sorted(stack.slots.items()))
        history.origin.chunks = {key: chunks.shelf.blob(chunks.item(key)) for key in chunks}
        field.rest()
    return history


def _unit(values: np.ndarray, cell: float) -> float:
    """What stands for one cell. If values change faster than distances can, clamping would move the surface."""
    steps, has_solid = [], False
    for x in range(0, len(values), CELLS // 4):
        slab = values[x : x + CELLS // 4 + 1]
        if np.isnan(slab.min()):
            first = np.argwhere(np.isnan(slab))[0] + (x, 0, 0)
            raise SculptError(f"the volume holds NaN at {first.tolist()}; fill the gaps first")
        solid = slab < 0
        has_solid |= bool(solid.any())
        for axis in range(3):
            along, is_crossed = np.moveaxis(slab, axis, 0), np.moveaxis(np.diff(solid, axis=axis), axis, 0)
            steps.append(np.abs(np.array([along[:-1][is_crossed], along[1:][is_crossed]], float)).max(axis=0))
    if not has_solid:
        raise SculptError(
            "the volume has no negative value, so nothing in it is solid; for densities or a mask, pass level - array"
        )
    sizes = np.concatenate(steps)
    if not len(sizes := sizes[np.isfinite(sizes)]):
        return cell
    return max(cell, float(min(sizes.max(), _MOST_STEEPER * np.median(sizes))) / BAND)


def _capped(block: np.ndarray, lift: float) -> np.ndarray:
    """[y, z, x] in cells, raised by part of a cell. Open air and rock end about half a cell beyond it."""
    block = np.clip(block, -BAND, BAND).astype(np.float32)
    depths = np.arange(_CAP + 1, dtype=np.float32)[:, None, None]
    below = np.where(block[0] < 0, block[0] - 1, -np.maximum(block[0], 0.5)) - depths[:0:-1] + 1
    above = np.where(block[-1] < 0, np.maximum(-block[-1], 0.5), block[-1] + 1) + depths
    layers = np.clip(np.concatenate([below, block, above]), -BAND, BAND)
    return layers[:-1] + np.float32(1 - lift) * np.diff(layers, axis=0) if lift else layers


def _add_column(field: Field, column: ColumnKey, layers: np.ndarray, first: int) -> None:
    """`layers` are all that its chunks store from y = `first` up. Their first and last repeat."""
    chunks = field.chunks
    levels = range(first // CELLS - 1, (first + len(layers)) // CELLS + 1)
    chunks.columns[column] = Column(floor=levels[0])
    for cy in levels:
        box = stored(key := (column[0], cy, column[1]))
        samples = layers.take(np.arange(box.y0, box.y1) - first, axis=0, mode="clip")
        if samples.min() == BAND or samples.max() == -BAND:
            chunks.put(key, chunks.air if samples[0, 0, 0] > 0 else chunks.solid)
            continue
        chunks.release()
        chunks.spawn(key)
        work = Workspace(field.gpu, field.lattice, box)
        field.gpu.write(work.buffer, samples)
        work.scatter(Transfer([part_of(key, box)], chunks.slot))
        field.dirty.mark_blocks(key)
        field.gpu.guard.checkpoint()
    field.mark_kind(column)
