"""Height brushes move the topmost surface, and leave what is under it alone."""

import numpy as np
import pytest

from sculpt import Add, Carve, Flatten, Lower, Raise, World
from tests.meshes import assert_closed
from tests.worlds import assert_copies_agree, promote, rolling, samples

TUNNEL = [(10, -40, 60), (140, -43, 70)]


def test_fifty_strokes_move_the_ground_and_not_the_tunnel():
    plain, caved = World.from_heights(rolling()), World.from_heights(rolling())
    caved.apply(Carve(7), TUNNEL)
    deep = np.arange(-56, -28)
    before = samples(caved, deep)
    rng = np.random.default_rng(0)
    for i in range(50):
        brush, path = (
            (Raise, Lower)[i % 2](rng.uniform(8, 30), rng.uniform(0.2, 2)),
            rng.uniform(30, 110, (2, 2)),
        )
        plain.apply(brush, path)
        caved.apply(brush, path)
    assert abs(plain.heights() - rolling()).max() > 8
    np.testing.assert_array_equal(samples(caved, deep), before)
    assert abs(caved.heights() - plain.heights()).max() < 0.005
    # The slopes agree too, so no trace of the tunnel's outline shows above it.
    assert abs(samples(caved, np.arange(0, 45)) - samples(plain, np.arange(0, 45))).max() < 0.01
    assert_closed(caved.mesh(closed=True))


def test_lowering_far_enough_opens_the_tunnel():
    world = World.from_heights(np.full((130, 150), 20.3))
    world.apply(Carve(7), [(10, -40, 64), (140, -40, 64)])
    world.apply(Flatten(20, 1, -30, hardness=0.5), (64, 64))
    assert world.height_at((64, 64)) == pytest.approx(-30, abs=0.01)
    world.apply(Lower(20, 8, hardness=0.5), (64, 64))
    assert world.height_at((64, 64)) == pytest.approx(-47, abs=0.01)
    assert world.height_at((64, 73)) == pytest.approx(-38, abs=0.01)
    assert world.height_at((110, 64), below=-40) == pytest.approx(-47, abs=0.01)
    assert_closed(world.mesh(closed=True))


def test_a_thin_roof_keeps_its_ceiling():
    world = World.from_heights(np.full((70, 70), 20.3))
    world.apply(Carve(7), [(5, 12.1, 32), (65, 12.1, 32)])
    ceiling = world.raycast((32, 12, 32), (0, 1, 0)).position
    for step in range(1, 21):
        world.apply(Raise(15, 0.37), (32, 32))
        assert world.height_at((32, 32)) == pytest.approx(20.3 + 0.37 * step, abs=0.005)
    np.testing.assert_allclose(world.raycast((32, 12, 32), (0, 1, 0)).position, ceiling, atol=1e-3)
    assert_closed(world.mesh(closed=True))


def test_sculpted_ground_slides_without_drifting():
    world = World.from_heights(rolling((70, 70)))
    world.apply(Carve(9), (32, 25, 32))
    world.apply(Add(6), (48, 22, 40))
    before = world.heights()
    for amount in np.random.default_rng(2).uniform(0.1, 3, 15):
        world.apply(Raise(60, amount, hardness=0.8), (35, 35))
        world.apply(Lower(60, amount, hardness=0.8), (35, 35))
    assert abs(world.heights() - before).max() < 0.01
    assert_closed(world.mesh(closed=True))


def test_raising_a_bridge_leaves_the_ground_under_it():
    world = World.from_heights(np.full((70, 70), 5.5))
    world.apply(Add(4), [(10, 30, 32), (60, 30, 32)])
    world.apply(Raise(12, 3), (32, 32))
    assert world.height_at((32, 32)) == pytest.approx(37, abs=0.01)
    assert world.raycast((32, 15, 32), [(0, 1, 0), (0, -1, 0)]).position[:, 1] == pytest.approx([26, 5.5], abs=0.02)


@pytest.mark.parametrize("amount", [300, -300])
def test_chunks_follow_the_ground_up_and_down(amount):
    world = promote(World.from_heights(rolling((130, 130))), [(0, 0), (1, 1)])
    world.apply(Raise(30, amount, hardness=0.7), (64, 60))
    assert world.height_at((60, 60)) == pytest.approx(rolling((130, 130))[60, 60] + amount, abs=0.002)
    assert_closed(world.mesh(closed=True))
    promote(world)
    assert_copies_agree(world)
    assert_closed(world.mesh(closed=True))
