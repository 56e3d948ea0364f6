"""A world's paint: how much of each material lies over the automatic ones, in 255ths.

It is kept in bricks, of two kinds. A column's ground brick has a sample for each of its lines, and so follows the
topmost surface wherever that is moved. A space brick has 17^3 samples in a volume, for all other surfaces. Bricks
share their faces. They are small and seldom written, so the host holds them, compressed, and drawing keeps a copy.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import zstandard

from sculpt.field.dirty import BLOCK, Dirty
from sculpt.field.lattice import CELLS, Key

MATERIALS = ("grass", "rock", "sand", "snow", "dirt", "gravel", "mud", "moss", "clay", "ice", "asphalt", "lava")
"""The first four are also laid automatically."""
GROUND = -(1 << 14)
"""In place of y in the key of a ground brick, whose x and z are its column's. A space brick's count blocks."""
BIOMES = GROUND + 1
"""The same for a brick of painted biomes, which has one plane: 0 for none, or one more than the biome's number."""
DENSITY = GROUND + 2
"""And for one of the scatter's painted density, which has two: how much is painted bare, and how much thick."""
DEPTH_STEPS = 4096
"""A stroke adds up its depth, log2 of what still shows through, in whole numbers, so that order cannot matter."""
MOST_DEPTH = 16 * DEPTH_STEPS

_COVER = np.rint(256 - 256 * np.exp2(-np.arange(MOST_DEPTH + 1) / DEPTH_STEPS)).astype(np.uint16)


def brick_shape(key: Key) -> tuple[int, int, int]:
    """[y, z, x]"""
    return (1, CELLS + 1, CELLS + 1) if key[1] <= DENSITY else (BLOCK + 1,) * 3


def _planes(key: Key) -> int:
    return {BIOMES: 1, DENSITY: 2}.get(key[1], len(MATERIALS))


def brick_bytes(key: Key) -> int:
    ny, nz, nx = brick_shape(key)
    return _planes(key) * ny * nz * nx


class Coat:
    def __init__(self) -> None:
        self.bricks: dict[Key, bytes] = {}
        """Each a zstandard frame of [material, y, z, x]. One with no paint is left out."""
        self.stale: set[Key] = set()
        """Changed since drawing last looked."""
        self.clock = 0
        """Goes up with every change."""
        self._wet: dict[Key, np.ndarray] = {}  # The open stroke's depths.
        self._material: int | None = None
        self._sheets: set[int] | None = None

    def __iter__(self) -> Iterator[Key]:
        return iter(self.bricks.keys() | self._wet)

    def __contains__(self, key: Key) -> bool:
        return key in self.bricks or key in self._wet

    def has(self, sheet: int) -> bool:
        """Whether any brick of BIOMES, or of DENSITY, has been painted."""
        if self._sheets is None:
            self._sheets = {key[1] for key in self.bricks}
        return sheet in self._sheets

    @property
    def wet_biomes(self) -> list[Key]:
        """The bricks of biomes that the open stroke has painted."""
        return [key for key in self._wet if key[1] == BIOMES]

    @property
    def has_wet_density(self) -> bool:
        return any(key[1] == DENSITY for key in self._wet)

    def state(self, key: Key) -> bytes:
        """Equal only for equal samples."""
        return self.samples(key).tobytes() if key in self._wet else self.bricks[key]

    def expire(self, dirty: Dirty) -> None:
        """Drawing keeps a volume's topmost surface with its ground brick."""
        if self.bricks:
            columns = dirty.seams.union([key[::2] for key in dirty.blocks])
            self.stale.update([key for cx, cz in columns if (key := (cx, GROUND, cz)) in self.bricks])

    def samples(self, key: Key) -> np.ndarray:
        """As [material, sample], with the open stroke."""
        data = zstandard.decompress(self.bricks[key]) if key in self.bricks else bytes(brick_bytes(key))
        samples = np.frombuffer(data, np.uint8).reshape(_planes(key), -1)
        if key in self._wet:
            samples, cover = samples.copy(), _COVER.take(self._wet[key].ravel())
            if key[1] == BIOMES:
                samples[0, cover > 128] = 0 if self._material is None else self._material + 1
                return samples
            if key[1] == DENSITY:
                thick = np.array([[0], [0]] if self._material is None else [[255 - self._material], [self._material]])
                return (samples * (256 - cover) + thick * cover + 128 >> 8).astype(np.uint8)
            for number in {*np.flatnonzero(samples.any(axis=1)).tolist(), self._material} - {None}:
                laid = 255 * cover if number == self._material else 0
                samples[number] = samples[number] * (256 - cover) + laid + 128 >> 8
        return samples

    def lay(self, material: int | None, key: Key, window: tuple[slice, ...], depths: np.ndarray, adds: bool) -> None:
        """Part of the open stroke, which with no material erases. A density is given in 255ths."""
        if (material is not None or key in self.bricks) and depths.any():
            if key not in self._wet:
                self._wet[key] = np.zeros(brick_shape(key), np.int32)
            wet, self._material = self._wet[key][window], material
            np.minimum(wet + depths if adds else np.maximum(wet, depths), MOST_DEPTH, out=wet)
            self.stale.add(key)
            self.clock += 1

    def dried(self) -> dict[Key, bytes]:
        """What to `exchange` in order to keep the open stroke."""
        bricks = {}
        for key in self._wet:
            samples = self.samples(key)
            bricks[key] = bytes(memoryview(zstandard.compress(samples.data, 1))) if samples.any() else b""
        return bricks

    def wipe(self) -> None:
        """Forgets the open stroke."""
        self.stale.update(self._wet)
        self._wet = {}
        self.clock += 1

    def exchange(self, bricks: Mapping[Key, bytes]) -> dict[Key, bytes]:
        """Puts those in, and returns what they were. An empty one stands for no paint."""
        self.wipe()
        old = {key: self.bricks.pop(key, b"") for key in bricks}
        self.bricks.update({key: brick for key, brick in bricks.items() if brick})
        self.stale.update(bricks)
        self._sheets = None if bricks else self._sheets
        return old
