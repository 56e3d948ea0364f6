import numpy as np
import pytest

from sculpt import World
from sculpt.field import generate
from tests.worlds import assert_copies_agree


def slopes(heights):
    return np.hypot(*np.gradient(heights))


@pytest.mark.parametrize("kind", generate.KINDS)
def test_a_seed_gives_one_landscape_of_the_asked_relief(kind):
    one, again, other = (World.generate((150, 200), seed, relief=37, kind=kind) for seed in (4, 4, 5))
    assert one.digest() == again.digest() != other.digest()
    assert np.ptp(one.heights()) == pytest.approx(37, rel=1e-5)
    assert_copies_agree(one)


@pytest.mark.parametrize("seed", range(6))
def test_mountains_have_plains_and_steep_ridges(seed):
    heights = World.generate(seed=seed).heights()
    steep = slopes(heights)
    assert (steep < 0.15).mean() > 0.08 and (steep > 0.7).mean() > 0.05
    assert np.median(heights) < 0.45 * heights.max()  # Plain noise would be symmetric.


@pytest.mark.parametrize("seed", range(6))
def test_an_island_has_sea_all_round(seed):
    heights = World.generate((200, 260), seed, kind="island").heights()
    assert max(heights[[0, -1]].max(), heights[:, [0, -1]].max()) < 0 < heights[100, 130]


def test_sizes_scale_with_the_world():
    np.testing.assert_allclose(
        World.generate((99, 99), cell_size=8).heights(), 8 * World.generate((99, 99)).heights(), atol=1e-3
    )
    fine, coarse = (World.generate((257, 257), relief=30, feature_size=size).heights() for size in (40, 400))
    assert slopes(fine).mean() > 2 * slopes(coarse).mean()


def test_pieces_leave_no_trace(monkeypatch):
    whole = World.generate((150, 200)).digest()
    monkeypatch.setattr(generate, "PIECE_SAMPLES", 8000)
    assert World.generate((150, 200)).digest() == whole


@pytest.mark.parametrize("shape", [(2, 2), (2, 500), (3, 3)])
def test_the_smallest_worlds(shape):
    assert np.isfinite(World.generate(shape).heights()).all()
