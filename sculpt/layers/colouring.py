"""Any layer as a picture."""

from dataclasses import dataclass

import numpy as np

from sculpt.errors import SculptError
from sculpt.layers.biomes import Biome
from sculpt.layers.graph import Layers

_RAMPS = {
    "temperature": ["2c4f9e", "8fc1de", "f6f2c8", "f0a35e", "b3261e"],
    "moisture": ["a8702d", "ead9a2", "7fbf9b", "1d5c8f"],
    "flow": ["f7f7f2", "cfe0e6", "4c92c4", "08245c"],
    "water": ["6fb0d4", "1a4073"],
}
"""sRGB, from a layer's lowest value to its highest. Others are grey."""


@dataclass(frozen=True)
class Scale:
    """The values that stand for black and for white."""

    low: float
    high: float
    is_logarithmic: bool

    @classmethod
    def of(cls, layers: Layers, name: str) -> Scale:
        if name == "moisture":
            return cls(0, 1, False)
        tiles = (layers.tile(name, *place) for place in np.ndindex(layers.grid.tiles))
        ends = [
            float(end) for tile in tiles if (some := tile[np.isfinite(tile)]).size for end in (some.min(), some.max())
        ]
        low, high = min(ends, default=0), max(ends, default=0)
        if name == "flow":  # On an even scale only the largest river would show.
            return cls(least := layers.grid.cell_size**2, max(high, 2 * least), True)
        return cls(low, high if high > low else low + max(1, abs(low)), False)

    def codes(self, values: np.ndarray, top: int) -> np.ndarray:
        """Whole numbers from 0 to `top`, still as floats. NaN gets 0."""
        values = np.fmin(np.fmax(values.astype(float), self.low), self.high)
        if self.is_logarithmic:
            return np.rint(top * np.log(values / self.low) / np.log(self.high / self.low))
        return np.rint(top * (values - self.low) / (self.high - self.low))


def biome_colours(biomes: tuple[Biome, ...]) -> np.ndarray:
    """RGBA bytes, by number."""
    return np.rint(255 * np.array([(*biome.colour, 1) for biome in biomes])).astype(np.uint8)


def is_picture(name: str, sample: np.ndarray) -> bool:
    """Refuses a layer that is neither that nor one number a sample."""
    if sample.ndim != 2 and (sample.dtype != np.uint8 or sample.shape[2:] != (4,)):
        raise SculptError(f"the layer {name!r} is neither one number a sample nor uint8 RGBA; export it as .npy")
    return sample.ndim != 2


@dataclass(frozen=True)
class Colouring:
    """Turns tiles into RGBA bytes. Two that are equal colour alike."""

    name: str
    scale: Scale | None = None
    biomes: tuple[Biome, ...] = ()

    @classmethod
    def of(cls, layers: Layers, name: str, biomes: tuple[Biome, ...]) -> Colouring:
        """For the layer as it was last complete."""
        layers.check_image(name)
        if is_picture(name, layers.tile(name, 0, 0)):
            return cls(name)
        return cls(name, biomes=biomes) if name == "biome" else cls(name, Scale.of(layers, name))

    def __call__(self, tile: np.ndarray) -> np.ndarray:
        if not self.scale:
            return biome_colours(self.biomes).take(tile, axis=0, mode="clip") if self.biomes else tile
        stops = np.array([list(bytes.fromhex(f"{stop}ff")) for stop in _RAMPS.get(self.name, ["000000", "ffffff"])])
        ramp = np.rint([np.interp(range(256), np.linspace(0, 255, len(stops)), lane) for lane in stops.T])
        picture = ramp.T.astype(np.uint8).take(self.scale.codes(tile, 255).astype(int), axis=0)
        picture[tile <= 0 if self.name in ("water", "road") else np.isnan(tile)] = 0
        return picture
