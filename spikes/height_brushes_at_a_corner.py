"""Does a chunk corner leave a mark on height brushes? python spikes/height_brushes_at_a_corner.py [FOLDER]

The same land gets the same strokes twice: once over the corner where four tiles meet, and once shifted so that
they fall inside a single tile.
"""

import sys
from pathlib import Path

import numpy as np

from sculpt import Camera, Flatten, Lower, Noise, Raise, Smooth, World

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out")
land = World.generate((161, 161), seed=2, relief=25, feature_size=50).heights()
on_corner, inside = World.from_heights(land), World.from_heights(land[32:, 32:])
path = np.array([(56, 57), (64, 64), (72, 66)])

worst = 0.0
for brush in (Raise(18, 2), Lower(7, 1.5), Smooth(16, 0.8), Flatten(6, 0.5)):
    on_corner.apply(brush, path)
    inside.apply(brush, path - 32)
    difference = abs(on_corner.heights()[32:, 32:] - inside.heights()).max()
    worst = max(worst, difference)
    print(f"{type(brush).__name__:<8} differs by {difference:g} m")

on_corner.apply(Noise(24, 0.4, 5), path)  # Anchored to the world, so it cannot be shifted and compared.
corner = on_corner.drape((64, 64))
on_corner.render(folder / "height_brushes.png", Camera(corner + (10, 45, 55), corner), (640, 400))
print(f"The corner leaves {'a' if worst else 'no'} mark. It is in the middle of {folder / 'height_brushes.png'}")
sys.exit(bool(worst))
