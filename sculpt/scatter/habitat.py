"""From the land to a scatter's fields, and from its points to the things that stand on them.

Every value is a function of the samples at and beside its own place, so it is the same through any window.
"""

import math
from collections.abc import Sequence

import numpy as np

from sculpt.layers.hashing import uniform
from sculpt.scatter.fields import GridFields
from sculpt.scatter.land import Climate, Land
from sculpt.scatter.points import Points
from sculpt.scatter.rules import REGIONS, Rules
from sculpt.scatter.settings import Kind, Scatter

FOREST, ORCHARD, MEADOW = range(len(REGIONS))
BANK = 0.8
"""Things keep this many r_min from water and roads."""
_OPEN = 0.08
"""Land with a lower density of trees is no forest."""


def _noise(rows: np.ndarray, cols: np.ndarray, width: float, seed: int) -> np.ndarray:
    """From -1 to 1, on a grid of ascending rows and columns, with features `width` of those across."""
    (zs, down), (xs, across) = (np.divmod(lines / width + 0.37 * (seed % 8), 1) for lines in (rows, cols))
    z, x = (np.arange(int(at[0]), int(at[-1]) + 2).astype(np.uint64) for at in (zs, xs))
    values = (2 * uniform((z[:, None] * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed << 24)) ^ x) - 1).astype("f4")
    for at, part in ((zs, down), (xs, across)):
        first, blend = (at - at[0]).astype(int), (part * part * (3 - 2 * part)).astype("f4")[:, None]
        values = (values[first] * (1 - blend) + values[first + 1] * blend).T
    return values


def _ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return ((values - zero) / (one - zero)).clip(0, 1)


def fields_of(
    land: Land, scatter: Scatter, rules: Rules, cell: float, stride: int, lines: Sequence[range]
) -> GridFields:
    """On every `stride`th sample. `lines` are the rows and the columns, in strides."""
    step = stride * cell
    rows, cols = (np.arange(each.start, each.stop) for each in lines)
    z, x = rows[:, None] * stride, cols * stride
    trees, warmth, moisture = land.climate(z, x)
    along_x = land.at("height", z, x + stride) - land.at("height", z, x - stride)
    along_z = land.at("height", z + stride, x) - land.at("height", z - stride, x)
    slope = np.sqrt(along_x**2 + along_z**2) / (2 * step)

    def noise(radii: float, number: int) -> np.ndarray:
        return _noise(rows, cols, max(radii * rules.r_min / step, radii / 12), 8 * scatter.seed + number)

    # Woods and clearings. Damp ground and hillsides are the more wooded, as level land is the first to be cleared.
    groves = 0.6 * noise(42, 0) + 0.36 * noise(17, 1) + 0.2 * noise(6, 2)
    wooded = groves + 1.1 * (trees - 0.72) + 0.6 * (moisture - 0.58) + 0.8 * np.minimum(slope, 0.45) - 0.12
    wooded += 4.4 * (scatter.cover - 0.5)
    steepest = max(math.tan(math.radians(scatter.max_slope)), 1e-3)
    density = (
        _ramp(wooded, -0.16, 0.16) * np.sqrt(np.sqrt(trees)) * (0.5 + 0.5 * _ramp(slope, steepest, 0.6 * steepest))
    )
    left = np.float32(1)
    if painted := land.painted(z, x):
        left = np.maximum(1 - painted[0] - painted[1], 0)
        density = np.minimum(density * left + painted[1], 1)

    is_forest = density > _OPEN
    is_mild = (trees > 0.03) & (warmth > 9) & (moisture > 0.3) & (slope < 0.22) & (left > 0.5)
    is_orchard = ~is_forest & is_mild & (noise(24, 3) > 1 - 2 * scatter.orchards)
    # Scrub gathers along the edge of a wood, and in patches.
    scrub = np.maximum(_ramp(wooded, -0.4, -0.1), _ramp(groves, -0.2, -0.7))
    spacing = np.select([is_forest, is_orchard], [1 - density, 0], 0.55 - 0.55 * scrub)
    keep = np.select([is_forest, is_orchard], [_ramp(density, 0, 0.25), 1], scatter.meadows * left)
    region = np.select([is_forest, is_orchard], [FOREST, ORCHARD], MEADOW)
    return GridFields(step, spacing, region, keep, (lines[0].start, lines[1].start))


def is_firm(land: Land, points: Points, scatter: Scatter, rules: Rules, cell: float) -> np.ndarray:
    """Whether each is clear of cliffs, water and roads. This reads every sample, whatever the fields' stride."""
    x, z = points.position.T / cell
    rows, cols = z.astype(int), x.astype(int)
    (a, b), (c, d) = land.at("height", rows + np.arange(2)[:, None, None], cols + np.arange(2)[:, None])
    squares = np.maximum((b - a) ** 2 + (c - a) ** 2, (d - b) ** 2 + (d - c) ** 2)  # Of the cell's two triangles.
    bank = np.array([-BANK, 0, 0, BANK])[:, None] * rules.r_min / cell + np.array([0, 0, 1, 1])[:, None]
    is_taken = land.is_taken((z + bank).astype(int)[:, None], (x + bank).astype(int)).any(axis=(0, 1))
    return ~is_taken & (squares <= (math.tan(math.radians(scatter.max_slope)) * cell) ** 2)


def kinds_at(points: Points, climate: Climate, kinds: Sequence[Kind]) -> np.ndarray:
    """An index for each, or one past the last where nothing grows."""
    # Each point feels a slightly different climate, so that kinds mingle where they meet.
    warmth = climate.temperature + 5 * (points.random(3) - 0.5)
    moisture = (climate.moisture + 0.08 * (points.random(4) - 0.5)).clip(0, 1)
    shares = [
        kind.share
        * (points.region == REGIONS.index(kind.region))
        * (warmth.clip(*kind.temperature) == warmth)
        * (moisture.clip(*kind.moisture) == moisture)
        for kind in kinds
    ]
    ends = np.cumsum(shares, axis=0)
    return (ends <= points.random(2) * np.maximum(ends[-1], 1)).sum(axis=0).astype(np.uint8)
