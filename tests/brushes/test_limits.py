"""Settings that would run for minutes are refused before any work, and heavy ones that people use are not."""

import numpy as np
import pytest
import trimesh

from sculpt import (
    Add,
    Carve,
    Deflate,
    Erode,
    FlattenVolume,
    NoiseVolume,
    Paint,
    Raise,
    SculptError,
    Smooth,
    SmoothVolume,
    World,
)
from sculpt.brushes import effort
from sculpt.brushes.painting import Course
from sculpt.field.lattice import Lattice

RING = trimesh.creation.torus(1, 0.3)
ACROSS = [(0, 250), (500, 250)]
CIRCLE = 250 + 200 * np.column_stack([np.cos(np.arange(100) / 16), np.sin(np.arange(100) / 16)])


@pytest.fixture(scope="module")
def world():
    return World.from_heights(np.zeros((513, 513)))


@pytest.mark.parametrize(
    ("brush", "path", "message"),
    [
        (Carve(5, 300), (250, 250), "limit of 256 cells"),
        (Add(10, 200, shape=RING), (250, 250), "smaller radius or blend"),
        (Add(120, shape=trimesh.creation.cylinder(1, 2, sections=50_000)), (250, 250), "simpler mesh"),
        (Add([5, 20], 50, shape=RING), ACROSS, "larger spacing"),
        (Carve(2, 200), ACROSS, "larger spacing"),
        (Deflate(120, 250), (250, 250), "smaller radius or amount"),
        (NoiseVolume(100, 60), (250, 250), "smaller radius or amount"),
        (SmoothVolume(100, iterations=1000), (250, 250), "fewer iterations"),
        (SmoothVolume(20, iterations=1000, spacing=0.01), ACROSS, "larger spacing"),
        (Erode(0.01), ACROSS, "larger spacing"),
        (Erode(30, spacing=0.001), CIRCLE, "larger spacing"),
        (Smooth(1, spacing=0.001), CIRCLE, "larger spacing"),
        (Raise(0.001), ACROSS, "larger spacing"),
    ],
)
def test_endless_work_is_refused_before_any_is_done(world, monkeypatch, brush, path, message):
    with monkeypatch.context() as patch:
        # A taper paints as it goes, and has set down its first copy by the time that it is refused.
        patch.setattr(type(brush), "paint", lambda self, passes, dabs: self.sizes or pytest.fail("it was painted"))
        with pytest.raises(SculptError, match=message):
            world.apply(brush, path)
    assert not world.history and not world.heights().any()


@pytest.mark.parametrize(
    ("brush", "length"),
    [
        (Raise(1), 16_000),
        (Raise(8000), 16_000),
        (Paint(100, spacing=0.01), 16_000),
        (Smooth(2), 16_000),
        (Smooth(1000), 16_000),
        (Erode(30), 16_000),
        (Erode(4000), 16_000),
        (Carve(100, 50), 8000),
        (Add(20, shape="box", stretch=(30, 1, 0.1)), 8000),
        (Add(100, 30, shape=RING, spacing=2), 16_000),
        (Deflate(32, 16), 4000),
        (Deflate(100, 50), 200),
        (SmoothVolume(64, iterations=20), 4000),
        (FlattenVolume(150, 1), 400),
    ],
)
def test_heavy_work_that_people_do_is_taken(brush, length):
    stations = Course(Lattice(16_385, 16_385, 1.0), brush).stations
    found = stations.to((0, 0, 0), False) + stations.to((length, 0, 0), False)
    assert len(found) == length // (brush.radius * brush.spacing) + 1


def test_a_live_stroke_can_go_on_past_the_limit_and_be_replayed(monkeypatch):
    monkeypatch.setattr(effort, "MOST_IN_A_STROKE", 10 * effort.PASS * 32)
    monkeypatch.setattr(effort, "_FOR_A_POINT", 4 * effort.PASS)
    world, path = World.from_heights(np.zeros((9, 300))), [(x, 4) for x in range(300)]
    with pytest.raises(SculptError, match="the limit is"):
        world.apply(Raise(2), [path[0], path[-1]])
    with world.stroke(Raise(2)) as stroke:
        for point in path:
            stroke.to(point)
    assert world.replay().digest() == world.digest()


def test_smoothing_over_caves_has_a_limit_of_its_own(monkeypatch):
    monkeypatch.setattr(effort, "MOST_IN_A_DAB", 100_000)
    world = World.from_heights(np.zeros((129, 129)))
    world.apply(Smooth(60), (64, 64))
    world.apply(Carve(3), (64, -8, 64))
    with pytest.raises(SculptError, match="smaller radius over caves"):
        world.apply(Smooth(60), (64, 64))
