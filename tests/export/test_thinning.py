import numpy as np
import pytest

from sculpt.export.thinning import PlainGround
from sculpt.geometry.parts import crossed


def grid_mesh(heights):
    rows, cols = heights.shape
    z, x = np.mgrid[:rows, :cols]
    first = (z * cols + x)[:-1, :-1].reshape(-1, 1, 1)
    triangles = (first + [(0, cols, 1), (1, cols, cols + 1)]).reshape(-1, 3)
    return np.stack([x, heights, z], axis=-1).reshape(-1, 3).astype(np.float32), triangles


def height_of(heights, x, z):
    col, row = np.minimum(x.astype(int), heights.shape[1] - 2), np.minimum(z.astype(int), heights.shape[0] - 2)
    nw, ne, sw, se = (heights[row + dz, col + dx] for dz in (0, 1) for dx in (0, 1))
    x, z = x - col, z - row
    return np.where(x + z < 1, nw + (ne - nw) * x + (sw - nw) * z, se + (sw - se) * (1 - x) + (ne - se) * (1 - z))


def open_sides(triangles):
    sides = {(int(t[i]), int(t[i - 2])) for t in triangles for i in range(3)}
    assert len(sides) == triangles.size
    return {(a, b) for a, b in sides if (b, a) not in sides}


@pytest.mark.parametrize("seed", range(40))
def test_thinned_ground_covers_the_same_cells_within_the_bound_between_samples_too(seed):
    random = np.random.default_rng(seed)
    shape, bound = random.integers(2, 30, 2), random.choice([0.05, 0.6, 3])
    kinds = random.normal(size=shape), random.random(shape) < 0.1, random.normal(size=shape).cumsum(0).cumsum(1) / 4
    heights = np.float32(kinds[seed % 3]).astype(float)
    vertices, triangles = grid_mesh(heights)
    is_other = random.random(len(triangles)) < 0.02 * (seed % 2)
    triangles[is_other] = np.roll(triangles[is_other], 1, axis=1)  # So that their cells do not count as plain.

    plain = PlainGround(vertices, triangles, 1)
    thin = plain.thinned(bound, float)
    assert len(plain.rest) == 2 * len(np.unique(np.flatnonzero(is_other) // 2))
    whole = np.concatenate([thin, plain.rest])
    areas = crossed(vertices[whole])[:, 1]
    assert areas.min() >= 1 and areas.sum() == len(triangles)
    for ends in open_sides(whole):
        x, _, z = vertices[list(ends)].T
        assert any((axis == edge).all() for axis, size in ((x, shape[1]), (z, shape[0])) for edge in (0, size - 1))
    shares = random.dirichlet((0.2,) * 3, 300)
    x, y, z = (shares @ vertices[thin].astype(float)).reshape(-1, 3).T
    assert np.abs(y - height_of(heights, x, z)).max(initial=0) <= bound + 1e-9


def test_a_plane_is_two_triangles():
    vertices, triangles = grid_mesh(np.add.outer(np.arange(40) * 0.5, np.arange(70) * -2.0))
    assert len(PlainGround(vertices, triangles, 1).thinned(1e-3, float)) == 2
