"""Paint: materials over the automatic ones. The device weighs the dabs, and the field's coat takes the result."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from typing import Annotated

import numpy as np

from sculpt import checks
from sculpt.brushes.base import Choice, Flag, Share, SoftBrush
from sculpt.brushes.batches import batches
from sculpt.brushes.kernels import THIS_PASS
from sculpt.brushes.masks import MASKS, Patterned, mask_overrides
from sculpt.brushes.passes import Passes
from sculpt.brushes.path import DAB, Dab
from sculpt.field.coat import BIOMES, DENSITY, DEPTH_STEPS, GROUND, MATERIALS
from sculpt.field.dirty import BLOCK
from sculpt.field.lattice import CELLS, LATTICE, Key
from sculpt.field.workspace import FRAME, frame
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, i32, vec3i
from sculpt.gpu.memory import Buffer

_COATED = Struct("Coated", origin=vec3i, address=i32, low=vec3i, first=i32, quads=vec3i)
_AT_ONCE = {False: 512, True: 8}
"""Tiles, or chunks."""


@cache
def _kernel(layout: Struct, **overrides: bool) -> Kernel:
    declared = LATTICE, FRAME, DAB, MASKS, THIS_PASS, _COATED, layout, Constants(DEPTH_STEPS=DEPTH_STEPS)
    return Kernel("brushes/paint.wgsl", *declared, **overrides)


@dataclass(frozen=True)
class _Coating(Patterned, SoftBrush):
    shader = "brushes/paint.wgsl"
    is_volume = sees_features = True

    @property
    def _coat(self) -> tuple[int | None, int]:
        """What it lays, or None if it erases; and the y of the bricks that take it on the ground."""
        raise NotImplementedError

    def paint(self, passes: Passes, dabs: list[Dab]) -> None:
        terrain = passes.edit.field
        lattice, chunks = terrain.lattice, terrain.chunks
        passes.edit.begin_heights()
        for box, batch in batches(dabs):
            columns, area = lattice.columns_in(box), box.levels(0, 1)
            tiles = [(cx, 0, cz) for cx, cz in columns]
            for start in range(0, len(tiles), _AT_ONCE[False]):
                self._lay(passes, batch, area, tiles[start : start + _AT_ONCE[False]], False)
            if not passes.on_ground and self._coat[1] == GROUND:
                keys = [key for column in columns if column in chunks.columns for key in chunks.stack(column)]
                for some in chunks.batches(
                    [key for key in keys if box.clip(lattice.own(key)).samples], most=_AT_ONCE[True]
                ):
                    self._lay(passes, batch, box, some, True)
            passes.changed = box.union(passes.changed)

    def _lay(self, passes: Passes, dabs: list[Dab], box: Box, keys: list[Key], is_volume: bool) -> None:
        terrain = passes.edit.field
        material, sheet = self._coat
        for key, part, depths in self._depths(passes, dabs, box, keys, is_volume):
            side = BLOCK if is_volume else CELLS
            for x, y, z in product(*[range(index * CELLS, index * CELLS + CELLS, side) for index in key]):
                window = part.clip(brick := Box(x, y, z, x + side + 1, y + side + 1, z + side + 1))
                if window.samples:
                    name = x // side, y // side if is_volume else sheet, z // side
                    terrain.coat.lay(
                        material, name, _slices(window, brick), depths[_slices(window, part)], self.accumulate
                    )
        terrain.gpu.guard.checkpoint()

    def _depths(
        self, passes: Passes, dabs: list[Dab], box: Box, keys: list[Key], is_volume: bool
    ) -> Iterator[tuple[Key, Box, np.ndarray]]:
        """For each tile or chunk, its part of the box and the depths there."""
        terrain = passes.edit.field
        gpu, lattice = terrain.gpu, terrain.lattice
        parts, starts = [box.clip(lattice.own(key)) for key in keys], [0]
        jobs: dict[Buffer, list[bytes]] = defaultdict(list)
        for key, part in zip(keys, parts, strict=True):
            (page, start), (nx, ny, nz) = (terrain.chunks if is_volume else terrain.tiles).slot(key), part.size
            origin = key[0] * CELLS - 1, key[1] * CELLS - is_volume, key[2] * CELLS - 1
            jobs[page].append(_COATED.pack(*origin, start // 4, *part[:3], starts[-1], -(-nx // 4), ny, nz))
            starts.append(starts[-1] + -(-nx // 4) * ny * nz)
        kernel = _kernel(
            self.layout,
            IS_VOLUME=is_volume,
            IS_FLAT=passes.on_ground or self._coat[1] != GROUND,
            **mask_overrides(self),
        )
        reach, depths = self.reach(lattice.cell_size), gpu.memory.scratch("results", 16 * starts[-1])
        shared = passes.stroke_masks | {
            "frame": frame(lattice, box),
            "brush": self.packed,
            "dabs": b"".join([dab.packed for dab in dabs]),
            "this_pass": THIS_PASS.pack(len(dabs), reach, reach, 0),
        }
        for page, packed in jobs.items():
            gpu.run(
                kernel,
                int(np.diff(starts).max()),
                len(packed),
                parts=b"".join(packed),
                store=page,
                depths=depths,
                **shared,
            )
        found = np.split(gpu.read(depths, np.int32, 4 * starts[-1]), 4 * np.array(starts[1:-1], int))
        for key, part, values in zip(keys, parts, found, strict=True):
            yield key, part, values.reshape(*part.size[1:], -1)


@dataclass(frozen=True)
class Paint(_Coating):
    """Each dab covers the share `strength` of what shows with `material`, or with `erase` takes paint away."""

    material: Annotated[str, Choice(MATERIALS), None] = "dirt"
    strength: Share = 1.0
    erase: Flag = field(default=False, kw_only=True)

    @property
    def _coat(self) -> tuple[int | None, int]:
        return None if self.erase else MATERIALS.index(self.material), GROUND


@dataclass(frozen=True)
class PaintBiome(_Coating):
    """Overrides the map's biome with the one numbered `biome`, wherever the stroke covers more than half."""

    biome: Annotated[int, partial(checks.integer, low=0, high=254), None] = 0
    strength: Share = field(default=1.0, kw_only=True)
    hardness: Share = field(default=0.9, kw_only=True)
    erase: Flag = field(default=False, kw_only=True)

    @property
    def _coat(self) -> tuple[int | None, int]:
        return None if self.erase else self.biome, BIOMES


@dataclass(frozen=True)
class PaintDensity(_Coating):
    """Plants or clears the scatter, whatever the biome: `density` is 1 for thick forest, and 0 for bare ground."""

    density: Share = 1.0
    strength: Share = 1.0
    hardness: Share = field(default=0.5, kw_only=True)
    erase: Flag = field(default=False, kw_only=True)

    @property
    def _coat(self) -> tuple[int | None, int]:
        return None if self.erase else round(255 * self.density), DENSITY


def _slices(box: Box, whole: Box) -> tuple[slice, ...]:
    return tuple([slice(box[axis] - whole[axis], box[axis + 3] - whole[axis]) for axis in (1, 2, 0)])
