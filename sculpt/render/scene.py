"""The uniform that tells the terrain's shaders where they are: see `lib/scene.wgsl`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import wgpu

from sculpt.field.field import Field, sea_level_of
from sculpt.field.lattice import CELLS, LATTICE, Lattice
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import Struct, f32, mat4x4f, vec2i, vec3f
from sculpt.gpu.memory import Buffer
from sculpt.render.chart import CHART
from sculpt.render.look import Look
from sculpt.render.palette import PAINT

_SCENE = Struct(
    "Scene",
    to_screen=mat4x4f,
    to_ray=mat4x4f,
    to_sun=mat4x4f,
    to_overhead=mat4x4f,
    eye=vec3f,  # Places and heights are in metres from the anchor.
    haze=f32,  # Optical depth a metre.
    pixel=f32,  # Its width a metre away.
    map_radius=f32,
    sight=f32,  # See `Woods`.
    farthest=f32,
    anchor=vec2i,  # In cells.
    sun=vec3f,
    anchor_y=f32,
    last=vec2i,
    cell_size=f32,
    lowest=f32,
    highest=f32,
    sea=f32,
    snow=f32,
)
DECLARED = (LATTICE, _SCENE, *PAINT, *CHART)

_NO_CAMERA = (0.0,) * 72
_NEVER = 1e18
"""Metres to a sea or a snow line that is not there."""


class Finish(NamedTuple):
    """Which parts of `lib/materials.wgsl` a world needs."""

    has_paint: bool
    has_own: bool
    has_textures: bool
    has_biomes: bool
    has_roads: bool

    @property
    def constants(self) -> dict[str, float]:
        return {name.upper(): value for name, value in self._asdict().items()}


def finish_of(look: Look, has_paint: bool) -> Finish:
    return Finish(
        has_paint, bool(look.materials), any(material.texture for material in look.materials), look.biomes, look.roads
    )


def scene_buffer(gpu: Gpu) -> Buffer:
    return gpu.memory.buffer("scene", _SCENE.size, wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST)


def anchored(lattice: Lattice, point: npt.ArrayLike) -> np.ndarray:
    """The nearest sample, in metres, at a height that a Float32 holds."""
    anchor = np.rint(np.divide(point, lattice.cell_size)) * lattice.cell_size
    anchor[1] = np.float32(anchor[1])
    return anchor


def write_scene(field: Field, look: Look, anchor: np.ndarray, camera: Sequence[float] = _NO_CAMERA) -> None:
    """`camera` is the fields before the anchor."""
    lattice, (x, y, z) = field.lattice, anchor.tolist()
    cell, sea = lattice.cell_size, sea_level_of(field.plan)
    lowest, highest = field.base_range  # So that an edit never recolours the rest of the world.
    scene = _SCENE.pack(
        *(*camera, round(x / cell), round(z / cell), *look.sun, y, lattice.cols - 1, lattice.rows - 1, cell),
        *(lowest - y, (highest if highest > lowest else lowest + CELLS * cell) - y),
        -_NEVER if sea is None else sea - y,
        _NEVER if look.snow_line is None else look.snow_line - y,
    )
    field.gpu.write(field.gpu.once(scene_buffer), np.frombuffer(scene, np.uint8))
