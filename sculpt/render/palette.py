"""The device's copy of a world's paint and of its materials: bind group 2 of `lib/paint.wgsl`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import wgpu
lazy from PIL import Image

from sculpt.errors import SculptError
from sculpt.field.coat import BIOMES, DENSITY, GROUND, MATERIALS
from sculpt.field.dirty import BLOCK, BLOCKS
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, ColumnKey, Key
from sculpt.field.survey import tops
from sculpt.geometry.asset import Asset
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import Constants, Struct, f32, i32, vec3f
from sculpt.render.materials import BUILT_IN, TEXTURE_SIDE, Material
from sculpt.render.textures import counted_texture, flush

_SWATCH = Struct(
    "Swatch",
    albedo=vec3f,
    is_own=f32,  # Otherwise an automatic material keeps its procedural colour.
    across=vec3f,  # The anchor's place in the texture's width, on each axis.
    mottle=f32,
    down=vec3f,
    bumps=f32,
    widths=f32,  # Of the texture, in a metre.
    heights=f32,
    layer=i32,
)
_ROW, _LAYER_ROWS = (BLOCK + 1) ** 3, 256
PAINT = (_SWATCH, Constants(MATERIALS=len(MATERIALS), BLOCK=BLOCK, LAYER_ROWS=_LAYER_ROWS, TEXTURE_SIDE=TEXTURE_SIDE))
_UNIFORM = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
_MOST_LAYERS = 256
_ALWAYS_TOP = np.float32(-1e30)


def paint_layout(gpu: Gpu) -> wgpu.GPUBindGroupLayout:
    kinds: list[dict[str, Any]] = [
        {"texture": {"sample_type": "uint", "view_dimension": "2d-array"}},
        {"buffer": {"type": "read-only-storage"}},
        {"buffer": {}},
        {"texture": {"view_dimension": "2d-array"}},
        {"sampler": {}},
    ]
    entries = [{"binding": i, "visibility": "FRAGMENT|COMPUTE", **kind} for i, kind in enumerate(kinds)]
    return gpu.device.create_bind_group_layout(entries=entries)


class Palette:
    """Each brick is a row of an atlas. A texel has its materials in three words, and in the fourth its line's top."""

    def __init__(self, field: Field) -> None:
        self._field, gpu = field, field.gpu
        self._rows: dict[Key, int] = {}
        self._free: list[int] = []
        self._atlas = self._texture("paint", "rgba32uint", (1, 1, 1), 16)
        self._pictures = self._texture("textures", "rgba8unorm-srgb", (1, 1, 1), 4)
        self._shown: list[Asset] = []
        self._index = gpu.memory.buffer("paint index", 0)
        self._swatches = gpu.memory.buffer("materials", len(MATERIALS) * _SWATCH.size, _UNIFORM)
        self._packed = b""
        modes = dict.fromkeys(("address_mode_u", "address_mode_v"), "repeat")
        modes |= dict.fromkeys(("mag_filter", "min_filter", "mipmap_filter"), "linear")
        self._sampler = gpu.device.create_sampler(**modes)
        self._group: wgpu.GPUBindGroup | None = None
        field.coat.stale.update(field.coat.bricks)

    @property
    def has_paint(self) -> bool:
        return bool(self._rows)

    def update(self) -> None:
        """Call after `Mesher.absorb`."""
        field, rows, coat = self._field, self._rows, self._field.coat
        if not coat.stale:
            return
        kept = {key for key in coat.stale if key in coat and key[1] not in (BIOMES, DENSITY)}
        gone, new = (coat.stale - kept) & rows.keys(), kept - rows.keys()
        if len(new) > len(self._free) + len(gone):
            self._grow(len(rows) + len(new))
        self._free += [rows.pop(key) for key in gone]
        rows.update({key: self._free.pop() for key in new})
        if gone or new:
            self._write_index()
        for number, key in enumerate([key for key in coat.stale if key in rows], 1):
            self._write_row(key)
            if not number % _LAYER_ROWS:
                flush(field.gpu)
        coat.stale.clear()

    def bind_group(self, materials: Iterable[Material], anchor: np.ndarray) -> wgpu.GPUBindGroup:
        """For places in metres from `anchor`."""
        gpu, own = self._field.gpu, {material.name: material for material in materials}
        pictures = [material.texture for material in own.values() if material.texture]
        if pictures != self._shown:
            self._write_pictures(pictures)
        packed = b"".join([_swatch(name, own.get(name), pictures, anchor) for name in MATERIALS] if own else _PLAIN)
        if packed != self._packed:
            gpu.write(self._swatches, np.frombuffer(packed, np.uint8))
            self._packed = packed
        if not self._group:
            atlas, layers = (texture.create_view(dimension="2d-array") for texture in (self._atlas, self._pictures))
            resources = atlas, {"buffer": self._index.raw}, {"buffer": self._swatches.raw}, layers, self._sampler
            entries = [{"binding": i, "resource": resource} for i, resource in enumerate(resources)]
            self._group = gpu.device.create_bind_group(layout=gpu.once(paint_layout), entries=entries)
        return self._group

    def _texture(self, label: str, kind: str, size: tuple[int, int, int], texel_bytes: int, mips: int = 1) -> Any:
        self._group = None
        return counted_texture(self._field.gpu, label, kind, size, texel_bytes, mips)

    def _grow(self, rows: int) -> None:
        old, had = self._atlas, len(self._rows) + len(self._free)
        layers = -(-rows // _LAYER_ROWS)
        if layers > _MOST_LAYERS:
            raise SculptError(
                f"paint on over {_MOST_LAYERS * _LAYER_ROWS:,} columns and blocks cannot be drawn; undo some"
            )
        layers = min(layers + layers // 4, _MOST_LAYERS)
        self._atlas = self._texture("paint", "rgba32uint", (_ROW, _LAYER_ROWS, layers), 16)
        if had:
            with self._field.gpu.rendering() as encoder:
                encoder.copy_texture_to_texture({"texture": old}, {"texture": self._atlas}, old.size)
        self._free += reversed(range(had, layers * _LAYER_ROWS))

    def _write_row(self, key: Key) -> None:
        field, samples = self._field, self._field.coat.samples(key)
        texels = np.empty((samples.shape[1], 4), np.float32)
        texels.view(np.uint8)[:, : len(samples)] = samples.T
        column: ColumnKey = key[::2]
        texels[:, 3] = (
            tops(field, column).ravel() if key[1] == GROUND and column in field.chunks.columns else _ALWAYS_TOP
        )
        layer, row = divmod(self._rows[key], _LAYER_ROWS)
        target = {"texture": self._atlas, "origin": (0, row, layer)}
        field.gpu.device.queue.write_texture(target, texels, {"bytes_per_row": texels.nbytes}, (len(texels), 1, 1))

    def _write_index(self) -> None:
        """For each column its ground brick, and the start, first layer and layers of a dense list of its others."""
        gpu, lattice = self._field.gpu, self._field.lattice
        x, y, z = np.array(list(self._rows), np.int32).reshape(-1, 3).T
        rows, is_ground = np.fromiter(self._rows.values(), np.int32) + 1, y == GROUND
        heads = np.zeros((lattice.nz * lattice.nx, 4), np.int32)
        heads[(z * lattice.nx + x)[is_ground], 0] = rows[is_ground]
        x, y, z, rows = (values[~is_ground] for values in (x, y, z, rows))
        columns, which = np.unique(z // BLOCKS * lattice.nx + x // BLOCKS, return_inverse=True)
        low, high = np.full(len(columns), -GROUND), np.full(len(columns), GROUND)
        np.minimum.at(low, which, y)
        np.maximum.at(high, which, y + 1)
        starts = heads.size + np.concatenate([[0], np.cumsum(high - low)]) * BLOCKS**2
        heads[columns, 1:] = np.column_stack([starts[:-1], low, high - low])
        index = np.concatenate([heads.ravel(), np.zeros(starts[-1] - heads.size, np.int32)])
        index[starts[which] + ((y - low[which]) * BLOCKS + z % BLOCKS) * BLOCKS + x % BLOCKS] = rows
        if index.nbytes > self._index.size:
            self._index, self._group = gpu.memory.buffer("paint index", index.nbytes + 4 * CELLS**2), None
        gpu.write(self._index, index)

    def _write_pictures(self, pictures: list[Asset]) -> None:
        side = TEXTURE_SIDE if pictures else 1
        self._pictures = self._texture(
            "textures", "rgba8unorm-srgb", (side, side, len(pictures) or 1), 6, side.bit_length()
        )
        for layer, asset in enumerate(pictures):
            image = Image.fromarray(asset.array).convert("RGBA")
            for mip in range(side.bit_length()):
                image = image.resize((width := side >> mip, width), Image.Resampling.BOX if mip else None)
                target = {"texture": self._pictures, "mip_level": mip, "origin": (0, 0, layer)}
                layout = {"bytes_per_row": 4 * width}
                self._field.gpu.device.queue.write_texture(target, image.tobytes(), layout, (width, width, 1))
        self._shown = pictures


def _swatch(name: str, own: Material | None, pictures: list[Asset], anchor: np.ndarray) -> bytes:
    albedo, mottle, bumps = BUILT_IN.get(name, ((0, 0, 0), 0.3, 0.1))
    layer, widths, heights = -1, 0.0, 0.0
    if own and own.texture:
        rows, cols, _ = own.texture.array.shape
        layer, widths, heights, mottle = pictures.index(own.texture), 1 / own.size, cols / rows / own.size, 0
    across, down = anchor * widths % 1, anchor * heights % 1
    is_own = bool(own) or name in BUILT_IN
    return _SWATCH.pack(*(own.albedo if own else albedo), is_own, *across, mottle, *down, bumps, widths, heights, layer)


_PLAIN = [_swatch(name, None, [], np.zeros(3)) for name in MATERIALS]
