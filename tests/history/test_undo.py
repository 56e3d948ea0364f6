"""Undo, redo, save, open and replay, against snapshots."""

import gc
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from sculpt import Add, Camera, Carve, Flatten, Lower, Raise, SculptError, SculptWarning, Smooth, World
from sculpt.field.lattice import TILE_BYTES
from sculpt.gpu.context import Gpu
from sculpt.gpu.memory import Memory
from sculpt.history import records
from sculpt.history.spill import Spill
from tests.meshes import assert_closed, assert_same
from tests.worlds import (
    assert_copies_agree,
    assert_twins_agree,
    field_of,
    fill_volume,
    mesher_of,
    promote,
    random_strokes,
    remeshed_from_scratch,
    rolling,
)


class Model:
    """A world beside a list of what it should be at each step."""

    def __init__(self, world, rng, budgets, folder):
        self.world, self.rng, self.budgets, self.file = world, rng, budgets, folder / "a.sculpt"
        self.strokes = random_strokes(world, rng, rounds=99)
        self.states, self.position = [self.snapshot()], 0
        self.set_budgets()

    def set_budgets(self):
        for name, value in self.budgets.items():
            setattr(self.world, name, value)

    def snapshot(self):
        return self.world.digest(), self.world.mesh()

    def stroke(self):
        brush, path = next(self.strokes)
        with self.world.stroke(brush) as stroke:
            for point in path:
                stroke.to(point)
                if self.rng.random() < 0.2:
                    stroke.dab()
        self.position += 1
        self.states[self.position :] = [None]

    def undo(self):
        assert self.world.undo() == (self.position > 0)
        self.position = max(self.position - 1, 0)

    def redo(self):
        assert self.world.redo() == (self.position + 1 < len(self.states))
        self.position = min(self.position + 1, len(self.states) - 1)

    def save(self):
        self.world.save(self.file)

    def reopen(self):
        self.save()
        self.world = World.open(self.file)
        self.strokes = random_strokes(self.world, self.rng, rounds=99)
        self.set_budgets()

    def check(self):
        world = self.world
        digest, mesh = state = self.snapshot()
        self.states[self.position] = self.states[self.position] or state
        assert digest == self.states[self.position][0]
        assert_same(mesh, self.states[self.position][1])
        assert len(world.history) == self.position and world.stats().undo_bytes <= world.undo_budget
        with world.replay() as again:
            assert again.digest() == digest
            assert_same(again.mesh(), mesh)  # Which is also a mesh made from scratch.


@pytest.mark.parametrize(
    ("seed", "budgets", "fails"),
    [
        (0, {}, False),
        (1, {"undo_budget": 1}, False),
        (2, {"undo_budget": 3e6, "volume_budget": 6e6}, False),
        (3, {}, True),
        (4, {"undo_budget": 1e5, "volume_budget": 12e6}, True),
    ],
    ids=["ample", "all spilled", "tight", "failing", "tight and failing"],
)
def test_any_mix_of_steps_matches_its_snapshots(seed, budgets, fails, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    model = Model(World.generate((150 + seed, 195), seed, 0.5 + seed, 50 * (0.5 + seed)), rng, budgets, tmp_path)
    actions = [model.stroke] * 5 + [model.undo] * 4 + [model.redo] * 2 + [model.save, model.reopen]
    real, failures = Memory.buffer, 0
    for action in [model.stroke] * 3 + list(rng.choice(actions, 30)):
        allowed = iter(range(rng.integers(4) if fails and rng.random() < 0.5 else 10**9))

        def buffer(*arguments, allowed=allowed):
            if next(allowed, None) is None:
                raise SculptError("no room")
            return real(*arguments)

        with monkeypatch.context() as patch:
            if fails:
                field_of(model.world).gpu.memory.drop_scratch()
                patch.setattr(Memory, "buffer", buffer)
            try:
                action()
            except SculptError as error:
                assert "no room" in str(error)
                failures += 1
        model.check()
    assert (failures > 2) == fails
    for action in [model.undo] * model.position + [model.redo] * (len(model.states) - 1):
        action()
        assert model.world.digest() == model.states[model.position][0]
    assert_copies_agree(model.world)
    assert_closed(mesh := model.world.mesh(closed=True))
    assert_same(remeshed_from_scratch(model.world).mesh(closed=True), mesh)


@pytest.mark.parametrize("budget", [256e6, 1], ids=["on the device", "spilled"])
@pytest.mark.parametrize("axis", range(3))
def test_one_sample_at_the_far_reach_of_a_block_remeshes_it_when_written_and_undone(budget, axis):
    # In noise every sample shows in some vertex. A block reads from one before its first corner to one after its last.
    rng = np.random.default_rng(axis)
    world = fill_volume(promote(World.from_heights(np.full((33, 33), 16.0))), rng.normal(size=(33, 29, 33)), y0=2)
    world.undo_budget = budget
    for place in (14, 15, 17, 18):
        corner, size = np.roll((place, 5, 5), axis).tolist(), np.roll((1, 4, 4), axis)
        before = world.mesh()
        fill_volume(world, rng.normal(size=size), corner[1], corner[0], corner[2])
        after = world.mesh()
        assert_twins_agree(world)
        for action, expected in ((world.undo, before), (world.redo, after)):
            assert action()
            assert_same(world.mesh(), expected)
            assert_twins_agree(world)
    assert_same(remeshed_from_scratch(world).mesh(), after)


def test_the_drawn_normals_follow_every_edit_and_undo():
    def drawn_normals(world):
        world.remesh()
        (page,) = mesher_of(world).normals.pages
        return field_of(world).gpu.read(page, np.uint32, page.size // 4).reshape(-1, 68, 68)[:, 1:66, 1:66]

    world, rng = World.from_heights(rolling((129, 129))), np.random.default_rng(0)
    for number in range(40):  # Hard dabs, so that the last sample within reach moves.
        world.remesh()
        world.apply(Raise(2.5, hardness=1), rng.integers(54, 74, 2))
        if number % 5 == 0:
            world.remesh(), world.undo()
        np.testing.assert_array_equal(drawn_normals(world), drawn_normals(World.from_heights(world.heights())))


def test_undo_takes_chunks_and_columns_away_and_redo_brings_them_back():
    world = World.from_heights(rolling())
    heights, follower = world.heights(), world.changes()
    world.apply(Carve(6), (64, 64))
    dug = world.stats().volume_chunks
    world.apply(Add(5), (64, 200, 64))
    built = world.stats().volume_chunks
    assert world.undo() and world.stats().volume_chunks == dug < built
    assert world.undo() and world.stats().volume_columns == 0 and not world.undo()
    np.testing.assert_array_equal(world.heights(), heights)
    assert world.changes(follower.version).removed == ()
    version = world.changes().version
    assert world.redo() and world.redo() and not world.redo()
    assert world.stats().volume_chunks == built and (1, 3, 1) in world.changes(version).changed


def test_undo_restores_a_chunk_that_was_swept_away_in_between():
    world = World.from_heights(rolling())
    world.apply(Add(5), (30, 160, 30))
    digest = world.digest()
    world.apply(Carve(14), (30, 160, 30))
    chunks = world.stats().volume_chunks  # Which sweeps.
    assert world.undo() and world.digest() == digest and world.stats().volume_chunks == chunks + 1
    assert world.redo() and world.stats().volume_chunks == chunks


def test_undo_shows_in_the_picture_at_any_level():
    world, camera = World.generate((257, 257)), Camera((128, 400, 500), (128, 0, 128))
    before = world.render(camera=camera, size=(96, 64))
    for brush in (Raise(30, 20), Carve(20)):
        world.apply(brush, (128, 128))
        assert (world.render(camera=camera, size=(96, 64)) != before).any()
    assert world.undo() and world.undo()
    np.testing.assert_array_equal(world.render(camera=camera, size=(96, 64)), before)


def test_a_new_stroke_ends_redo_and_a_cancelled_one_does_not():
    world = World.from_heights(rolling())
    world.apply(Raise(9), (20, 20)), world.apply(Lower(9), (60, 60)), world.undo()
    with world.stroke(Smooth(9)) as stroke:
        stroke.to((40, 40))
        for action in (world.undo, world.redo, world.replay):
            with pytest.raises(SculptError, match="still open"):
                action()
        stroke.cancel()
    assert world.stats().redoable == 1
    world.apply(Flatten(9), (-500, 0))
    assert not world.redo() and [type(step.brush) for step in world.history] == [Raise, Flatten]


def test_a_dropped_stroke_is_one_step_like_any_other():
    world = World.from_heights(rolling())
    digest = world.digest()
    world.stroke(Carve(5)).to([(20, 20), (51, 33)])
    assert len(world.history) == 1 and world.replay().digest() == world.digest()
    assert world.undo() and world.digest() == digest


def test_with_undo_off_nothing_grows_and_replay_still_works():
    world = World.from_heights(rolling())
    world.apply(Carve(6), (100, 100))
    world.undo_budget = 0
    used = []
    for point in np.random.default_rng(0).uniform(5, 50, (300, 2)):
        world.apply(Raise(8, 0.01), point), world.apply(Carve(2), point + 70)
        used.append(field_of(world).gpu.memory.used)
    assert max(used[100:]) <= used[99] and not world.undo() and world.stats().undo_bytes == 0
    assert world.replay().digest() == world.digest()


def test_old_patches_spill_when_the_allocator_refuses(monkeypatch):
    world = World.from_heights(rolling((513, 513)))
    memory, digest = field_of(world).gpu.memory, world.digest()
    gc.collect(), memory.drop_scratch()
    monkeypatch.setattr(memory, "limit", memory.used + 14_000_000)
    for _ in range(40):
        world.apply(Raise(300, 0.1), (256, 256))
    assert world.stats().undo_bytes < 14_000_000 < 40 * 64 * TILE_BYTES
    assert sum(iter(world.undo, False)) == 40 and world.digest() == digest


def test_a_stroke_that_fitted_in_memory_can_be_undone(monkeypatch):
    world = World.from_heights(rolling((1025, 1025)))
    digest, memory = world.digest(), field_of(world).gpu.memory
    world.apply(Raise(2000), (512, 512))
    gc.collect(), memory.drop_scratch()
    monkeypatch.setattr(memory, "caches", {world._document.history})
    world._document.history.origin.spill()
    monkeypatch.setattr(memory, "limit", memory.used + 100_000)
    assert world.undo() and world.redo() and world.undo()
    monkeypatch.undo()
    assert world.digest() == digest


def test_spilling_still_works_once_python_has_begun_to_exit(monkeypatch):
    (closed := ThreadPoolExecutor(1)).shutdown()
    monkeypatch.setattr(records, "_spiller", closed)
    world = World.from_heights(rolling())
    world.undo_budget, digest = 1, world.digest()
    world.apply(Raise(9), (9, 9))
    assert world.undo() and world.digest() == digest


def test_with_no_disk_to_spill_to_the_oldest_steps_go_and_the_rest_are_exact(monkeypatch):
    world, digests = World.from_heights(rolling()), []
    world.undo_budget = 3 * TILE_BYTES
    monkeypatch.setattr(
        Spill, "_database", sqlite3.connect(":memory:", check_same_thread=False)
    )  # It has no table, so every write fails.
    with pytest.warns(SculptWarning, match="can no longer be undone.*temporary file"):
        for _ in range(20):
            digests.append(world.digest())
            world.apply(Raise(8), (30, 30))
    undone = sum(iter(world.undo, False))
    assert 2 <= undone < 10 and world.digest() == digests[-undone] == world.replay().digest()


@pytest.mark.parametrize("budget", [256e6, 1])
def test_ctrl_c_in_the_middle_of_an_undo_leaves_the_step_done(monkeypatch, budget):
    world = promote(World.from_heights(rolling()), [(0, 0), (1, 0)])
    world.undo_budget = budget
    before = world.digest()
    world.apply(Carve(8), [(30, 20), (100, 100)])
    after, real = world.digest(), Gpu.copy
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Gpu, "copy", lambda *arguments: (real(*arguments), signal.raise_signal(signal.SIGINT)))
        world.undo()
    assert world.digest() == after and world.undo() and world.digest() == before


def test_a_dropped_world_frees_its_patches_without_the_collector(tmp_path):
    world = World.from_heights(rolling())
    memory = field_of(world).gpu.memory
    del world
    gc.collect(), memory.drop_scratch()
    used = memory.used
    gc.disable()
    try:
        world = World.from_heights(rolling())
        world.save(tmp_path / "a.sculpt")
        world.journal = True
        world.apply(Raise(9), (9, 9)), world.apply(Carve(9), (64, 64)), world.undo()
        del world
        memory.drop_scratch()
        assert memory.used <= used + 3_000_000  # The two shared chunks, if this is the first test to need them.
    finally:
        gc.enable()


def test_replaying_an_edited_history_moves_an_early_tunnel():
    world = World.from_heights(rolling(level=40))
    world.apply(Carve(5), [(20, 15, 30), (120, 15, 30)])
    world.apply(Raise(30, 4), (70, 70))
    tunnel, *rest = world.history
    moved = world.replay([replace(tunnel, path=np.add(tunnel.path, (0, 0, 60))), *rest])
    assert list(moved.distance([(70, 15, 30), (70, 15, 90)]) > 0) == [False, True]
    assert list(world.distance([(70, 15, 30), (70, 15, 90)]) > 0) == [True, False]
    assert moved.height_at((70, 70)) == pytest.approx(world.height_at((70, 70)), abs=0.01)
    assert moved.undo() and moved.undo() and moved.digest() == world.replay([]).digest()
    assert world.replay([(step.brush, step.path) for step in world.history]).digest() == world.digest()
