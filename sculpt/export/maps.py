"""Pictures of the topmost surface, north up: its normals, and its materials' weights."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sculpt.export.caves import note_left_out
from sculpt.export.job import Job
from sculpt.export.sheet import Sheet
from sculpt.export.staging import Stage, staging
from sculpt.field.coat import MATERIALS
from sculpt.formats.raster_writers import write_png
from sculpt.render import bake

_NORMAL_SCALE = np.array([127.5, -127.5, 127.5], np.float32)
_RUNNING_TOTAL = 255 * np.triu(np.ones((len(MATERIALS),) * 2, np.float32))


class Weights:
    """Each material's share of a sheet's points, as bytes that sum to 255. Several files need them, one by one."""

    def __init__(self, job: Job, sheet: Sheet, spool: BinaryIO) -> None:
        self.shape, self._spool = sheet.shape, spool
        self.is_used = np.zeros(len(MATERIALS), bool)
        self._bands: list[Sheet] = []
        for band in sheet.bands(job, unit=1):
            shares = _shares(job, band.core())
            self.is_used |= shares.max(axis=0).max(axis=0) > 0
            self._bands.append(band)
            np.save(spool, shares)

    def bands(self, job: Job, materials: slice = slice(None)) -> Iterator[np.ndarray]:
        self._spool.seek(0)
        for _, band in job.each(self._bands):
            yield band.padded(np.load(self._spool)[..., materials])


@contextmanager
def weights_of(job: Job, sheet: Sheet, stage: Stage) -> Iterator[Weights]:
    """They wait on the export's own disk, since the system's temporary folder may be memory."""
    with tempfile.TemporaryFile(dir=stage.folder) as spool:
        yield Weights(job, sheet, spool)


def _shares(job: Job, sheet: Sheet) -> np.ndarray:
    cell_size = job.field.lattice.cell_size
    points = np.stack(np.broadcast_arrays(sheet.xs * cell_size, sheet.heights(), sheet.zs[:, None] * cell_size), -1)
    weights = bake.weights(job.scenery, points.reshape(-1, 3), sheet.normals().reshape(-1, 3))
    # Rounding the running total, rather than each share, keeps the sum exact.
    totals = np.rint(weights @ _RUNNING_TOTAL).astype(np.uint8)
    return np.diff(totals, prepend=np.uint8(0)).reshape(*sheet.shape, -1)


def write_splats(job: Job, weights: Weights, place: Callable[[int], Path]) -> list[int]:
    """The first map, and each later one that has anything on it, at `place(its number)`. Returns those numbers."""
    numbers = sorted({0, *(np.flatnonzero(weights.is_used) // 4).tolist()})
    for part, number in job.each(numbers):
        write_png(place(number), weights.shape, weights.bands(part, slice(4 * number, 4 * number + 4)), channels=4)
    return numbers


def splat_note(number: int, name: str) -> str:
    return f"{name} has the weights of {', '.join(MATERIALS[4 * number : 4 * number + 4])} in red, green, blue, alpha"


def export_splats(job: Job, path: Path) -> list[Path]:
    names = [path.name, *(f"{path.stem}_{number}{path.suffix}" for number in range(1, len(MATERIALS) // 4))]
    with staging(path) as stage, weights_of(job.part(0, 0.6), Sheet.of(job.field), stage) as weights:
        numbers = write_splats(job.part(0.6, 1), weights, lambda number: stage.path(names[number]))
        job.notes += [splat_note(number, names[number]) for number in numbers]
        note_left_out(job)
    return stage.files


def export_normals(job: Job, path: Path) -> list[Path]:
    sheet = Sheet.of(job.field)
    colours = (band.normals()[..., [0, 2, 1]] * _NORMAL_SCALE + 128 for band in sheet.bands(job, unit=1))
    job.notes.append("red is east, green north and blue up, as in OpenGL; flip green for DirectX and Unreal")
    note_left_out(job)
    with staging(path) as stage:
        write_png(stage.path(path.name), sheet.shape, colours, channels=3)
    return stage.files
