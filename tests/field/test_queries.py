import numpy as np
import pytest

from sculpt import Add, Carve, Raise, World
from tests.worlds import promote, rolling


def test_height_at_follows_the_triangles():
    world = World.from_heights([[0, 0], [0, 4]], 2.0)
    assert world.height_at([(0.5, 0.5), (1, 1), (1.5, 1.5), (2, 2), (2, 1)]).tolist() == [0, 0, 2, 4, 2]
    assert np.ndim(world.height_at((1, 1))) == 0
    assert world.height_at(np.ones((3, 4, 2))).shape == (3, 4)
    assert world.height_at(np.empty((0, 2))).shape == (0,)


@pytest.mark.parametrize("cell", [0.1, 30.87])
def test_height_at_every_sample_is_heights(cell):
    world = World.from_heights(rolling((129, 131)) * cell, cell)
    xz = np.dstack(np.indices(world.shape)[::-1]) * cell
    np.testing.assert_array_equal(world.height_at(xz), world.heights())
    between = xz[:-1, :-1] + 0.4 * cell
    before = world.height_at(between)
    promote(world)
    assert abs(world.height_at(between) - before).max() < 0.02 * cell
    world.apply(Carve(6 * cell), (64 * cell, 64 * cell))
    np.testing.assert_allclose(world.height_at(xz), world.heights(), atol=3e-4 * cell)


def test_floors_under_a_height():
    world = World.from_heights(np.full((70, 140), 10.25))
    world.apply(Add(3), (20, 64, 20))
    world.apply(Carve(4), (20, -70, 20))
    floors = world.height_at([(20, 20)] * 6, below=[99, 67, 60, 10.25, 10, -80])
    np.testing.assert_allclose(floors, [67, 67, 10.25, 10.25, -74, np.nan], atol=1e-3)
    np.testing.assert_array_equal(world.height_at([(100, 20)] * 2, below=[10.25, 10]), [10.25, np.nan])
    assert world.heights()[20, 20] == 67


def test_beyond_the_world():
    world = World.from_heights(np.full((9, 9), 3.0), 2.0)
    assert np.isnan(world.height_at([(-0.01, 4), (4, 16.01), (1e20, 0)])).all()
    assert world.distance([(-1, 0, 4), (4, 1e20, 4), (4, -1e20, 4)]).tolist() == [8, 8, -8]
    assert world.drape([(-5, 4), (4, 4)], offset=[1, 2]).tolist() == [[-5, 4, 4], [4, 5, 4]]


def test_distance_is_in_metres_and_negative_in_solid():
    world = World.from_heights(np.full((70, 70), 5.0), 0.5)
    assert world.distance([(9, 5.6, 9), (9, 4.2, 9), (9, 50, 9)]) == pytest.approx([0.6, -0.8, 2])
    world.apply(Carve(3), (16, -10, 16))
    assert world.distance([(18, -10, 16), (16, -14, 16)]) == pytest.approx([1, -1])


def test_digest_is_equal_exactly_when_the_terrain_is():
    def made(*strokes, heights=None, cell=1.0):
        world = World.from_heights(np.zeros((70, 140)) if heights is None else heights, cell)
        for brush, path in strokes:
            world.apply(brush, path)
        return world.digest()

    a, b = (Carve(5), (30, 0, 30)), (Add(5), (100, 2, 30))
    assert made(a, b) == made(b, a)
    assert made(a) == made(a, (Add(3), (30, 300, 30)), (Carve(12), (30, 300, 30)))
    assert made() == made(heights=np.full((70, 140), -0.0))
    others = [
        made(),
        made(a),
        made(a, (Carve(2), (30, -100, 30))),
        made(a, (Carve(2), (30, -164, 30))),
        made((Raise(2, 1e-6), (139, 69))),
        made(cell=2.0),
        made(heights=np.zeros((140, 70))),
    ]
    assert len(set(others)) == len(others)
