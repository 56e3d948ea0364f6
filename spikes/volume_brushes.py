"""Why is volume smoothing a Laplacian, and not a pull toward zero? python spikes/volume_brushes.py [FOLDER]

Draws the volume brushes' work, then smooths a rough ball both ways and draws a slice through each field.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from sculpt import Add, Camera, Carve, Deflate, Inflate, SmoothVolume, World, marching_cubes

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out")
centre, radius, dabs = np.array([64.0, 14, 64]), 26, 8
world = World.from_heights(np.zeros((129, 129)))
world.apply(Add(12, blend=5), centre)
world.apply(Carve(4), [centre - (0, 0, 16), centre + (0, 0, 16)])
rng = np.random.default_rng(0)
for number, way in enumerate(rng.normal(size=(120, 3))):
    world.apply((Inflate, Deflate)[number % 2](3.5, 1), centre + 12 * way / np.linalg.norm(way))
camera = Camera(centre + (14, 12, 46), centre)
rough_picture = world.render(camera=camera, size=(492, 410))

points = np.moveaxis(np.mgrid[-20:21, -20:21, -20:21], 0, -1) + centre
rough = world.distance(points)
t = np.maximum(0, 1 - np.linalg.norm(points - centre, axis=-1) / radius)
pulled = rough * (1 - t * t * (3 - 2 * t)) ** dabs
for _ in range(dabs):
    world.apply(SmoothVolume(radius, 1), centre)
fields = {"rough": rough, "Laplacian": world.distance(points), "pull to zero": pulled}

creases, slopes = {}, {}
for name, field in fields.items():
    mesh = marching_cubes(field)
    a, b = mesh.normals[mesh.triangles[:, 0]], mesh.normals[mesh.triangles[:, 1]]
    creases[name] = np.degrees(np.arccos(np.clip((a * b).sum(axis=1), -1, 1))).mean()
    slopes[name] = np.percentile(np.linalg.norm(np.gradient(field), axis=0)[abs(rough) < 1], 10)
    print(f"{name:<13} normals turn {creases[name]:4.1f} degrees an edge; the slope falls to {slopes[name]:.3f}")

slices = np.hstack([field[:, ::-1, 20].T for field in fields.values()])
colours = np.where(slices[..., None] < 0, (200, 110, 40), (60, 120, 220)) * (0.25 + abs(slices[..., None]) * 0.1875)
top = np.hstack([rough_picture, world.render(camera=camera, size=(492, 410))])[..., :3]
folder.mkdir(parents=True, exist_ok=True)
sheet = np.vstack([top, colours.repeat(8, 0).repeat(8, 1).astype(np.uint8)])
Image.fromarray(sheet).save(folder / "volume_brushes.png")
print(f"Before and after the Laplacian, above those three slices: {folder / 'volume_brushes.png'}")
sys.exit(not (creases["Laplacian"] < min(creases["rough"], creases["pull to zero"]) and slopes["pull to zero"] < 0.1))
