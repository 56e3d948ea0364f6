"""A layer as z/x/y PNG tiles. At the deepest zoom a pixel is a sample; at zoom 0 the map fits in one tile."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
lazy from PIL import Image

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.export.job import Exported, Job
from sculpt.formats.files import PathLike, checked_path, quoted, temporary_beside, writing
from sculpt.layers.colouring import Colouring
from sculpt.layers.node import MAP_TILE
from sculpt.layers.parameters import Parameters

MOST_CONCURRENCY = 256
_RECORD = "tiles.json"
_GENERATOR = "sculpt"


def export_tiles(job: Job, parameters: Parameters, name: str, folder: PathLike, concurrency: object) -> Exported:
    """All or nothing. An earlier pyramid in the folder is replaced, and nothing else there is touched."""
    place, layers = checked_path(folder), job.scenery.layers
    threads = (
        (os.cpu_count() or 1)
        if concurrency is None
        else checks.integer("concurrency", concurrency, 1, MOST_CONCURRENCY)
    )
    deepest = (max(layers.grid.tiles) - 1).bit_length()
    with writing(place):
        old = _earlier_pyramid(place, deepest)
    layers.refresh(parameters, [name])
    paint = Colouring.of(layers, name, parameters.biomes)
    if paint.scale:
        job.notes.append(f"the colours run from {paint.scale.low:g} to {paint.scale.high:g}")
    with writing(place), temporary_beside(place / _RECORD) as new:
        names = _write_levels(job, new, lambda tz, tx: paint(layers.tile(name, tz, tx)), deepest, threads)
        rows, cols, cell_size = layers.grid
        record = {"generator": _GENERATOR, "layer": name, "tiles": "{z}/{x}/{y}.png", "minzoom": 0, "maxzoom": deepest}
        record |= {"width": cols, "height": rows, "cell_size": cell_size, "notes": job.notes}
        (new / _RECORD).write_text(json.dumps(record, indent=2), "utf-8")
        with ExitStack() as undo:
            for entry in old:
                undo.callback(entry.replace(new / f"old {entry.name}").replace, entry)
            for each in [*map(str, range(deepest + 1)), _RECORD]:
                undo.callback((new / each).replace(place / each).replace, new / each)
            undo.pop_all()
    job.progress(1.0)
    return Exported(tuple(place / each for each in [_RECORD, *names]), tuple(job.notes))


def _earlier_pyramid(folder: Path, deepest: int) -> list[Path]:
    """What is to be replaced. Refuses a folder where that would take anything else with it."""
    if folder.exists() and not folder.is_dir():
        raise SculptError(f"tiles are many files, and {quoted(folder)} is one; give a folder")
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        own = [_RECORD, *map(str, range(min(record["maxzoom"], 32) + 1))] if record["generator"] == _GENERATOR else []
    except FileNotFoundError, KeyError, TypeError, ValueError:
        own = []
    old = [folder / name for name in own if (folder / name).exists()]
    foreign = [folder / name for name in (_RECORD, *map(str, range(deepest + 1))) if name not in own]
    for level in old[1:]:
        files = (file for file in level.rglob("*") if file.is_file() and file.name not in (".DS_Store", "Thumbs.db"))
        foreign += [file for file in files if file.suffix != ".png" or not (file.parent.name + file.stem).isdecimal()]
    if found := next((path for path in foreign if path.exists()), None):
        raise SculptError(
            f"{quoted(found)} is not from sculpt tiles, and would be lost; move it, or give another folder"
        )
    return old


def _write_levels(
    job: Job, folder: Path, picture: Callable[[int, int], np.ndarray], deepest: int, threads: int
) -> list[str]:
    grid = job.scenery.layers.grid
    levels = {z: list(np.ndindex(*[-(-n // 2 ** (deepest - z)) for n in grid.tiles])) for z in range(deepest, -1, -1)}
    halves: dict[tuple[int, int, int], Image.Image] = {}

    def write(z: int, place: tuple[int, ...]) -> str:
        (y, x), image = place, Image.new("RGBA", (MAP_TILE, MAP_TILE))
        if z == deepest:
            image.paste(Image.fromarray(picture(y, x)))
        for down, right in np.ndindex(2, 2):
            if half := halves.pop((z + 1, 2 * y + down, 2 * x + right), None):
                image.paste(half, (right * MAP_TILE // 2, down * MAP_TILE // 2))
        (folder / f"{z}/{x}").mkdir(parents=True, exist_ok=True)
        image.save(folder / (name := f"{z}/{x}/{y}.png"), compress_level=3)
        halves[z, y, x] = image.reduce(2)  # Which weighs colours by their alpha.
        return name

    names: list[str] = []
    pool = ThreadPoolExecutor(threads)
    try:
        for z, places in levels.items():
            for name in pool.map(partial(write, z), places):
                names.append(name)
                job.field.gpu.guard.checkpoint()
                job.progress(len(names) / (1 + sum(map(len, levels.values()))))
    finally:
        pool.shutdown(cancel_futures=True)
    return names
