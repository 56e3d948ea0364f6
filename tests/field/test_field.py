import numpy as np
import pytest

from sculpt import Add, Carve, Deflate, Raise, World
from sculpt.field.dirty import blocks_near
from sculpt.field.lattice import CHUNK_BYTES, Lattice
from sculpt.geometry.box import Box
from tests import reference
from tests.worlds import assert_copies_agree, field_of, promote, rolling, samples


@pytest.mark.parametrize("shape", [(2, 2), (64, 65), (65, 66), (3, 1000), (130, 67), (2200, 2100)])
def test_heights_are_stored_exactly(shape):
    heights = np.random.default_rng(0).normal(0, 1000, shape).astype(np.float32)
    world = World.from_heights(heights, 0.3)
    assert (world.shape, world.cell_size) == (shape, 0.3)
    np.testing.assert_array_equal(world.heights(), heights)
    assert sum(page.size for page in field_of(world).tiles.pages) <= max(6 * heights.size, 300_000)


def test_any_array_layout_is_read_alike():
    heights = np.arange(70 * 90).reshape(70, 90)
    for other in (
        np.asfortranarray(heights),
        heights.astype(">u2"),
        heights.tolist(),
        np.ma.array(heights),
        heights[::-1][::-1],
    ):
        np.testing.assert_array_equal(World.from_heights(other).heights(), heights)


def test_an_edit_across_two_pages_of_tiles():
    world = World.from_heights(np.zeros((2200, 2100)))
    world.apply(Raise(100, 5), (64, 31 * 64))
    z, x = np.indices(world.shape)
    expected = 5 * reference.weight(np.dstack([x, z]), (64, 31 * 64), 100)
    np.testing.assert_allclose(world.heights(), expected, atol=1e-5)
    world.apply(Carve(5), (64, 31 * 64))
    assert world.raycast((64, 99, 31 * 64), (0, -1, 0)).position[1] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("steepness", [1, 12])
def test_promotion_fills_the_volume_and_keeps_the_heights(steepness):
    heights, levels = rolling((100, 130), level=-3) * steepness, np.arange(-70, 70, steepness // 4 + 1)
    world = World.from_heights(heights)
    expected = reference.fill(heights, levels)
    np.testing.assert_allclose(samples(world, levels), expected, atol=1e-4)
    promote(world)
    np.testing.assert_allclose(samples(world, levels), expected, atol=1e-4)
    assert abs(world.heights() - heights).max() < 0.0002
    assert_copies_agree(world)


@pytest.mark.parametrize(("level", "cell"), [(2000, 0.1), (-40_000, 0.7), (3000, 0.3), (300, 0.3)])
def test_promotion_keeps_heights_far_from_zero(level, cell):
    heights = (rolling((70, 70)).astype(float) * cell + level).astype(np.float32)
    world = promote(World.from_heights(heights, cell))
    assert abs(world.heights() - heights).max() < 0.0005 * cell


def test_a_volume_brush_promotes_what_it_comes_near_and_no_more():
    for x, columns in ((64 - 5 - 4 - 2, 1), (64 - 5 - 4 - 1.9, 2)):
        world = World.from_heights(np.zeros((200, 200)))
        world.apply(Carve(5), (x, 30))
        assert world.stats().volume_columns == columns


def test_chunks_appear_where_edits_reach_and_empty_ones_cost_nothing():
    world = World.from_heights(np.full((65, 65), 30.0))
    world.apply(Carve(5), (32, 32))
    assert world.stats().volume_chunks == 1
    world.apply(Add(5), (32, 1000 * 64 + 32, 32))
    world.apply(Carve(5), (32, -1000 * 64 + 32, 32))
    assert world.stats().volume_chunks == 3
    assert world.height_at((32, 32)) == 1000 * 64 + 37
    assert world.distance([(32, 500, 32), (32, -500, 32), (32, -1000 * 64 + 32, 32)]).tolist() == [4, -4, 4]
    world.apply(Carve(14), (32, 1000 * 64 + 32, 32))
    world.apply(Add(14), (32, -1000 * 64 + 32, 32))
    assert world.stats().volume_chunks == 1
    assert world.mesh().vertices[:, 1].max() <= 30
    assert CHUNK_BYTES < 1.5e6


def test_the_inside_of_a_huge_cavern_costs_nothing():
    world = World.from_heights(np.zeros((193, 193)))
    world.apply(Carve(80), (96, -288, 96))
    assert (1, -5, 1) not in set(field_of(world).chunks)
    assert world.distance((96, -288, 96)) == 4
    assert_copies_agree(world)


def test_a_column_promoted_beside_a_removed_tower_agrees_with_it():
    heights = np.zeros((65, 193))
    heights[31:34, 67] = 60
    world = World.from_heights(heights)
    world.apply(Deflate(28, 2, hardness=1), [(94.1, 66, 32), (94.1, 0, 32)])
    world.apply(Raise(3), (180, 30))
    assert world.heights()[32, 67] < 5 and (0, 0) not in field_of(world).chunks.columns
    promote(world)
    assert_copies_agree(world)


def test_planning_needs_no_device():
    parts = Lattice(200, 200, 1.0).chunk_parts(Box(59, 8, 8, 71, 9, 9), {(0, 0), (1, 0)})
    assert [(part.key, part.x, part.nx) for part in parts] == [((0, 0, 0), 60, 8), ((1, 0, 0), 0, 8)]
    assert [blocks_near((0, 0, 0), Box(x, 5, 5, x + 1, 6, 6)) for x in (14, 15, 17, 18)] == [1, 3, 3, 2]
