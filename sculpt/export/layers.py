"""One of a map's layers as a file."""

from pathlib import Path

import numpy as np
lazy from PIL import Image

from sculpt.errors import SculptError
from sculpt.export.job import Exported, Job
from sculpt.export.notes import typed, write_notes
from sculpt.export.staging import staging
from sculpt.formats.files import PathLike, checked_path, known_suffix, quoted
from sculpt.formats.legend import ENDING, TOP_CODE, Legend, signed
from sculpt.formats.raster_writers import write_geotiff, write_png
from sculpt.layers.colouring import Scale, biome_colours, is_picture
from sculpt.layers.parameters import Parameters

LAYER_SUFFIXES = (".png", ".tif", ".tiff", ".npy")
_UNITS = {"height": "metre", "water": "metre", "temperature": "degree Celsius", "flow": "square metre"}


def export_layer(job: Job, parameters: Parameters, name: str, path: PathLike) -> Exported:
    suffix, layers = known_suffix(path, LAYER_SUFFIXES, "export a layer to"), job.scenery.layers
    layers.refresh(parameters, [name])
    values, target = layers.image(name), checked_path(path)
    if suffix in (".tif", ".tiff") and is_picture(name, values):
        raise SculptError(f"cannot export {name!r} to {quoted(path)}: it is a picture; use .png or .npy")
    if name == "biome":
        job.notes += [f"{number} is {biome.name}" for number, biome in enumerate(parameters.biomes)]
    with staging(target) as stage:
        file = stage.path(target.name)
        if suffix == ".npy":
            with file.open("wb") as stream:
                np.save(stream, values)
        elif suffix != ".png":
            bands, cell_size = [values.astype(np.float32, copy=False)], job.field.lattice.cell_size
            write_geotiff(file, layers.grid[:2], bands, cell_size, job.georeference, _UNITS.get(name, ""))
        elif is_picture(name, values):
            write_png(file, layers.grid[:2], [values], channels=4)
        elif name == "biome":
            _write_indexed(file, values, biome_colours(parameters.biomes))
        else:
            scale = Scale.of(layers, name)
            write_png(file, layers.grid[:2], (scale.codes(row[None], TOP_CODE) for row in values), bits=16)
            steps = ", in equal ratios" if scale.is_logarithmic else ""
            job.notes.append(f"codes 0 to 65535 stand for {typed(scale.low)} to {typed(scale.high)}{steps}")
            if name == "height":  # So that it is read back as the heightmap that it is.
                job.notes += Legend(layers.grid[:2], layers.grid.cell_size, (scale.low, scale.high)).lines(suffix)
        if job.notes:
            write_notes(signed(job.notes, file) if name == "height" else job.notes, stage.path(target.name + ENDING))
    return Exported(tuple(stage.files), tuple(job.notes))


def _write_indexed(path: Path, numbers: np.ndarray, colours: np.ndarray) -> None:
    image = Image.fromarray(numbers)
    image.putpalette(colours[:, :3].tobytes())
    image.save(path, "PNG", bits=8)
