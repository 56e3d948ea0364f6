"""Batched replay gives the bits of one stroke at a time."""

import copy
import pickle
import re

import numpy as np
import pytest

from sculpt import (
    Asset,
    Carve,
    Erosion,
    Flatten,
    Lower,
    Noise,
    PaintBiome,
    PaintDensity,
    Raise,
    SculptError,
    Smooth,
    Step,
    World,
)
from sculpt.brushes import backlog
from sculpt.brushes.base import Brush
from sculpt.brushes.height import HeightBrush
from sculpt.brushes.path import DAB
from sculpt.brushes.step import _kinds, from_json, to_json
from sculpt.history import replay
from tests.meshes import assert_same
from tests.worlds import assert_copies_agree, every_brush, rolling


def wander(world, rng, count, others=()):
    far, cell = np.array(world.shape[::-1]) - 1, world.cell_size
    for _ in range(count):
        radius, soft = (
            rng.uniform(1, 70) * cell,
            {"hardness": rng.choice([0, 0.5, 1]), "spacing": rng.choice([0.25, 1])},
        )
        brushes = [Raise(radius, rng.normal() * cell, **soft), Lower(radius, cell, **soft)] * 3
        brushes += [
            Noise(radius, cell, 9 * cell, int(rng.integers(9))),
            Flatten(radius, 0.3, 10 * cell, **soft),
            *others,
        ]
        path = (rng.uniform(-20, far + 20) + rng.normal(0, 15, (rng.integers(1, 6), 2)).cumsum(axis=0)) * cell
        with world.stroke(brushes[rng.integers(len(brushes))]) as stroke:
            for point in path:
                stroke.to(point)
                if rng.random() < 0.1:
                    stroke.dab()


@pytest.mark.parametrize(("shape", "cell"), [((300, 259), 1), ((129, 513), 0.37), ((2, 66), 30)])
def test_batched_height_strokes_have_the_same_bits(shape, cell, monkeypatch):
    world = World.from_heights(rolling(shape) * cell, cell)
    wander(world, np.random.default_rng(0), 400)
    monkeypatch.setattr(backlog, "MOST_LIFTS", 100)
    monkeypatch.setattr(backlog, "_MOST_WAITING", 1000)
    again = world.replay()
    np.testing.assert_array_equal(again.heights(), world.heights())
    assert_copies_agree(again)
    assert again.history == world.history and again.stats().undoable == replay.UNDOABLE
    while again.undo():
        assert world.undo()
    assert again.digest() == world.digest() == again.replay().digest()


@pytest.mark.parametrize("seed", range(3))
def test_strokes_that_cannot_be_batched_keep_their_place_among_those_that_can(seed):
    rng = np.random.default_rng(seed)
    world = World.from_heights(rolling((400, 500)))
    others = [Smooth(25), Flatten(20), Raise(20, 2, accumulate=False)]
    wander(world, rng, 90, others)
    world.apply(Carve(7), rng.uniform(0, 200, 2))
    wander(world, rng, 60, others)
    again = world.replay()
    assert again.digest() == world.digest()
    assert_same(again.mesh(2), world.mesh(2))
    while again.undo():
        assert world.undo()
    assert again.digest() == world.digest()


def test_a_patch_made_while_other_strokes_wait_is_not_kept():
    # The smoothing's patch is of a tile whose other end has not yet been raised.
    steps = [(Raise(3), (120, 30)), (Smooth(3), (70, 30)), *[(Raise(3), (9, 9))] * replay.UNDOABLE]
    again = World.from_heights(rolling()).replay(steps)
    while again.undo():
        assert again.digest() == again.replay().digest()


def test_a_wide_dab_reaches_the_overlap_of_a_tile_that_it_only_grazes():
    for offset in range(-3, 4):
        world = World.from_heights(rolling((449, 449)))
        world.apply(Raise(180.5, hardness=1), (258 + offset, 258 + offset))  # The corner of (1, 1) is 181 away.
        assert_copies_agree(world)


def test_a_replay_that_leaves_the_lattice_names_the_step():
    world = World.from_heights(np.zeros((9, 9)))
    there_and_back = [Step(kind(5, 40_000), (4, 4)) for kind in (Raise, Lower)] * 30
    assert abs(world.replay(there_and_back).heights()).max() < 1
    with pytest.raises(SculptError, match="step 1: the ground would pass the limit"):
        world.replay([there_and_back[0], *there_and_back])


@pytest.mark.parametrize(
    ("cause", "steps"),
    [
        ("list of steps", 3),
        ("step 0 must be", [Raise(3)]),
        ("step 1: expected a brush", [(Raise(3), (1, 1)), ("Raise", (1, 1))]),
        ("step 0: path holds NaN", [(Raise(3), (1, np.nan))]),
        ("step 0: a step needs", [(Raise(3), np.empty((0, 2)))]),
        ("step 0: Carve's radius", [(Carve(0.1), (1, 1))]),
    ],
)
def test_bad_steps_are_named(cause, steps):
    with pytest.raises(SculptError, match=cause):
        World.from_heights(np.zeros((9, 9))).replay(steps)


def test_steps_are_plain_values():
    brushes = [*every_brush(np.random.default_rng(0)), PaintBiome(3, 2), PaintDensity(3), Erosion()]
    assert {type(brush) for brush in brushes} == set(_kinds().values())
    for brush in brushes:
        step = Step(brush, [(0.1, 1 / 3), (2, 3)], [1, 0, 1])
        assets = {repr(value): value for value in vars(brush).values() if isinstance(value, Asset)}
        text = re.sub("<Asset.*?>", lambda found: f"assets[{found[0]!r}]", repr(step))
        assert step == from_json(to_json(step)) == pickle.loads(pickle.dumps(step)) == copy.deepcopy(step)
        assert eval(text, {"Step": Step, "assets": assets, **_kinds()}) == step and hash(step)
        assert not isinstance(brush, HeightBrush) or brush.layout.capacity >= backlog.MOST_LIFTS == DAB.capacity

    class Hill(Raise):
        pass

    assert from_json(to_json(Step(Hill(3), (0, 0)))).brush == Raise(3) and issubclass(Hill, Brush)
