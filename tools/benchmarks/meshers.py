"""`marching_cubes`, from an array to arrays."""

from collections.abc import Iterator

import numpy as np
from skimage.measure import marching_cubes as lewiner

from benchmarks.peers import FlyingEdges
from benchmarks.race import Row, agree, race
from sculpt import marching_cubes


def caves(heights: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """Terrain stretched over half the volume's height, with 12 spheres carved out of it."""
    step = (len(heights) - 1) // (side - 1)
    ground = heights[::step, ::step]
    ground = (ground - ground.min()) / np.ptp(ground) * side / 2 + side * 0.41
    x, y, z = np.ogrid[:side, :side, :side]
    field = y - ground[:, None, :]
    for (cx, cy, cz), radius in zip(
        rng.uniform(0.1, (0.9, 0.5, 0.9), (12, 3)), rng.uniform(0.08, 0.2, 12), strict=True
    ):
        field = np.maximum(
            field, radius * side - np.sqrt((x - cx * side) ** 2 + (y - cy * side) ** 2 + (z - cz * side) ** 2)
        )
    return np.ascontiguousarray(np.clip(field, -4, 4), np.float32)


def rows(land: dict[str, np.ndarray], rng: np.random.Generator) -> Iterator[Row]:
    for name, heights in land.items():
        for side in (65, 257):
            field = caves(heights, side, rng)
            triangles = len(marching_cubes(field).triangles)
            vtk = FlyingEdges(-field)  # What VTK calls above the level is our solid.
            agree("triangles", triangles, vtk.mesh(), triangles / 1000)
            agree("triangles", triangles, len(lewiner(field, 0.0)[1]), triangles / 100)
            peers = {
                "VTK": lambda _, vtk=vtk: vtk.arrays(),
                "scikit-image": lambda array: lewiner(array, 0.0),
            }
            for peer, mesh in peers.items():
                times = race(marching_cubes, mesh, [field] * 18)
                yield Row(f"marching_cubes {side}^3, {name}", peer, times, f"{triangles:,} triangles")
