"""The demo's sculpture: hills, a tunnel and an arch, sized and placed to suit any terrain."""

from collections.abc import Iterator

import numpy as np

from sculpt import (
    Add,
    Brush,
    Camera,
    Carve,
    Deflate,
    Flatten,
    Inflate,
    Noise,
    Raise,
    Smooth,
    SmoothVolume,
    World,
)

SMALLEST = 64
"""Samples a side that the sculpture needs."""


class Sculpture:
    """Laid out in units of `size` metres from a site, and seen from the south."""

    def __init__(self, world: World) -> None:
        self._world = world
        rows, cols = world.shape
        self.size = float(np.clip(min(rows, cols) / 12, 12, 96)) * world.cell_size
        self.site = self._choose_site()

    def camera(self) -> Camera:
        eye, target = self.at(0.1, 0.75, 3.9), self.at(0.0, 0.5, 0.0)
        eye[1] = max(eye[1], self._world.drape(eye[::2], 0.3 * self.size)[1])
        return Camera(eye, target, fov=38)

    def strokes(self) -> Iterator[tuple[Brush, np.ndarray]]:
        s, at = self.size, self.at
        yield Flatten(3.2 * s, 1, self.site[1], hardness=0.45), at(0, 0, 0.9)[::2]
        for x, z, radius, height in ((-1.0, -0.1, 1.35, 1.0), (-1.9, -0.6, 1.0, 0.5), (0.3, -1.9, 1.2, 0.55)):
            yield Raise(radius * s, height * s, hardness=0.1), at(x, 0, z)[::2]
        yield Noise(2.2 * s, 0.11 * s, 0.55 * s, seed=1), at(-1.0, 0, -0.4)[::2]
        yield Noise(4.5 * s, 0.018 * s, 0.17 * s, seed=2, hardness=0.4), at(0, 0, 0.5)[::2]
        yield Smooth(0.6 * s, 0.8), at(-0.7, 0, 1.1)[::2]

        # The tunnel points at the camera, so that daylight shows at its far end.
        yield Carve(0.25 * s, blend=0.04 * s), np.array([at(-1.35, 0.2, -1.5), at(-0.62, 0.27, 1.3)])

        angles = np.linspace(-0.1, np.pi + 0.1, 17)
        arch = np.array([at(1.15 + 0.62 * np.cos(a), 0.85 * np.sin(a), 0.3 + 0.15 * np.cos(a)) for a in angles])
        yield Add(0.12 * s, blend=0.1 * s), arch
        for leg in (arch[:4], arch[-4:]):
            yield Add(0.17 * s, blend=0.2 * s), leg
        rng = np.random.default_rng(3)
        for i in range(48):
            weather = (Inflate, Deflate)[i % 2](rng.uniform(0.08, 0.16) * s, 0.03 * s)
            way = rng.normal(size=3)
            yield weather, arch[rng.integers(len(arch))] + 0.13 * s * way / np.linalg.norm(way)
        yield SmoothVolume(0.3 * s, 0.6, spacing=1), arch

    def at(self, x: float, y: float, z: float) -> np.ndarray:
        return self.site + self.size * np.array([x, y, z])

    def _choose_site(self) -> np.ndarray:
        """Level ground, with nothing in the camera's way and if possible high ground behind."""
        world = self._world
        far = np.array(world.extent)
        low = np.minimum(np.array([2.6, 3.0]) * self.size, far / 2)
        high = np.maximum(far - np.array([2.6, 3.6]) * self.size, far / 2)
        sites = _grid(low, high, 24)
        stage = world.drape(sites[:, None] + self.size * _grid((-2, -1), (2, 3.5), 5))[..., 1]
        behind = world.drape(sites[:, None] + self.size * _grid((-3, -7), (3, -3), 5))[..., 1]
        level = stage.mean(axis=1)
        best = np.argmax(np.minimum(behind.mean(axis=1) - level, 1.5 * self.size) - 4 * stage.std(axis=1))
        return np.array([sites[best, 0], level[best], sites[best, 1]])


def _grid(low: np.ndarray | tuple[float, float], high: np.ndarray | tuple[float, float], count: int) -> np.ndarray:
    return np.stack(np.meshgrid(*np.linspace(low, high, count).T), axis=-1).reshape(-1, 2)
