"""What a user can get wrong gives a quick SculptError that names the cause, and changes nothing."""

import copy
import gc
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from sculpt import (
    Add,
    Brush,
    Camera,
    Carve,
    Flatten,
    Inflate,
    Look,
    Lower,
    Noise,
    Raise,
    SculptError,
    Smooth,
    SmoothVolume,
    World,
)
from sculpt.gpu.context import Gpu
from sculpt.gpu.memory import Memory
from sculpt.gpu.pool import Pool
from tests.meshes import assert_closed, assert_same
from tests.worlds import assert_copies_agree, field_of, rolling

NAN, INF = float("nan"), float("inf")
MISTAKES = [
    ("radius must be greater than zero", lambda w: Raise(0)),
    ("radius must be greater than zero", lambda w: Carve(-3)),
    ("radius must be a finite", lambda w: Smooth(NAN)),
    ("radius must be a number", lambda w: Add("5")),
    ("amount must be a finite", lambda w: Lower(5, INF)),
    ("strength must be between 0 and 1", lambda w: Flatten(5, 1.5)),
    ("height must be a finite", lambda w: Flatten(5, 1, NAN)),
    ("blend must be at least 0", lambda w: Carve(5, -1)),
    ("iterations must be a whole", lambda w: SmoothVolume(5, 1, 2.5)),
    ("seed must be a whole", lambda w: Noise(5, 1, 3, -1)),
    ("hardness", lambda w: Raise(5, hardness=2)),
    ("spacing", lambda w: Raise(5, spacing=0)),
    ("expected a brush", lambda w: w.apply(Raise, (1, 1))),
    ("expected a brush", lambda w: w.apply(Brush(3), (1, 1))),
    ("from 0 to 6, not 7", lambda w: w.mesh(lod=7)),
    ("from 0 to 6, not 1.5", lambda w: w.mesh(lod=1.5)),
    ("from 0 to 6, not True", lambda w: w.mesh(True)),
    ("a level for each column", lambda w: w.mesh(lod=np.zeros((9, 9), int))),
    ("whole numbers from 0 to 6", lambda w: w.render(lod=np.full(w.columns, NAN))),
    ("debug must be one of", lambda w: w.render(debug="wires")),
    ("since", lambda w: w.changes(10**6)),
    ("key must be", lambda w: w.chunk_mesh((0, 0))),
    ("key's cx", lambda w: w.chunk_mesh((-1, 0, 0))),
    ("budget_ms", lambda w: w.remesh(Camera((0, 9, 0), (1, 0, 1)), budget_ms=-1)),
    ("pixel_tolerance", lambda w: setattr(w, "pixel_tolerance", 0)),
    ("sun_elevation", lambda w: Look(sun_elevation=-5)),
    ("snow_line", lambda w: Look(snow_line=NAN)),
    ("sea_level", lambda w: World.from_file("a.png", sea_level=NAN)),
    ("no setting 'sea_level'", lambda w: setattr(w, "sea_level", 3)),
    ("sculpt.Look", lambda w: setattr(w, "look", {})),
    ("quality must be", lambda w: setattr(w, "quality", "ultra")),
    ("volume_budget", lambda w: setattr(w, "volume_budget", -1)),
    ("limit of 65536 cells", lambda w: w.apply(Add(900_000), (1, 1))),
    ("cannot be copied", copy.deepcopy),
    ("camera must be", lambda w: w.remesh((0, 9, 0))),
    ("resample=0.1", lambda w: w.apply(Carve(0.4), (1, 1))),
    ("NaN", lambda w: w.apply(Raise(5), [(1, 1), (9, 9), (NAN, 1)])),
    ("infinite", lambda w: w.apply(Carve(5), (1, INF, 1))),
    ("points", lambda w: w.apply(Raise(5), (1, 2, 3, 4))),
    ("regular array", lambda w: w.apply(Raise(5), [(1, 2), (1, 2, 3)])),
    ("real numbers", lambda w: w.apply(Raise(5), None)),
    ("dabs", lambda w: w.apply(Raise(1e-5), [(0, 0), (100, 100)])),
    ("limit of 65536 cells", lambda w: w.apply(Raise(9, 1e9), (130, 130))),
    ("limit of 65536 cells", lambda w: w.apply(Flatten(9, 1, 1e6), (130, 130))),
    ("too steep", lambda w: w.apply(Raise(9, 9000), (30, 30))),
    ("Add or Carve", lambda w: w.apply(Inflate(9, 1e4), (30, 30))),
    ("smaller radius", lambda w: w.apply(SmoothVolume(5000), (30, 30))),
    ("2 to 65537", lambda w: World.generate((10**6, 10))),
    ("2 to 65537", lambda w: World.from_heights([[1, 2]])),
    ("2 to 65537", lambda w: World.from_heights(np.zeros((4, 4, 3)))),
    (r"\[1, 0\] is nan", lambda w: World.from_heights([[0, 0], [NAN, 0]])),
    ("masked", lambda w: World.from_heights(np.ma.masked_less(np.eye(3), 1))),
    ("larger cell_size", lambda w: World.from_heights(np.full((2, 2), 1000.0), 0.001)),
    ("cell_size", lambda w: World.from_heights(np.zeros((2, 2)), 0)),
    ("kind must be one of", lambda w: World.generate(kind="moon")),
    ("relief", lambda w: World.generate(relief=NAN)),
    ("feature_size", lambda w: World.generate(feature_size=0)),
    ("no_such.png", lambda w: World.from_file("no_such.png")),
    ("NaN", lambda w: w.height_at((NAN, 0))),
    ("below", lambda w: w.height_at((1, 1), below=NAN)),
    ("xyz", lambda w: w.distance((1, 1))),
    ("no georeference", lambda w: w.from_geo(7, 46)),
    ("same point", lambda w: Camera((1, 2, 3), (1, 2, 3))),
    ("fov", lambda w: Camera((1, 2, 3), (0, 0, 0), 180)),
    ("size", lambda w: w.render(size=(0, 10))),
    ("size", lambda w: w.render(size=(9000, 10))),
    ("Camera", lambda w: w.render(camera=(1, 2, 3))),
    (".png", lambda w: w.render("picture.doc")),
    (".glb", lambda w: w.mesh().save("mesh.doc")),
]


def with_cave():
    world = World.from_heights(rolling())
    world.apply(Carve(6), [(20, 12, 30), (45, 18, 32)])
    return world


@pytest.fixture(scope="module")
def world():
    return with_cave()


@pytest.mark.parametrize(("cause", "mistake"), MISTAKES, ids=[cause for cause, _ in MISTAKES])
def test_mistake(world, cause, mistake):
    digest, start = world.digest(), time.perf_counter()
    with pytest.raises(SculptError, match=cause) as error:
        mistake(world)
    assert time.perf_counter() - start < 5
    assert "\n" not in str(error.value)
    assert world.digest() == digest


@pytest.mark.parametrize(("side", "radius"), [(2049, 900), (129, 20_000)])
def test_a_brush_too_large_for_memory_is_refused_before_it_starts(monkeypatch, side, radius):
    world = World.from_heights(np.zeros((side, side)))
    memory, digest = field_of(world).gpu.memory, world.digest()
    monkeypatch.setattr(memory, "limit", memory.used + 10**9)
    monkeypatch.setattr(Pool, "take", lambda *_: pytest.fail("it began to make chunks"))
    with pytest.raises(SculptError, match="device memory"):
        world.apply(Carve(radius), (side / 2, 0, side / 2))
    assert world.digest() == digest


def test_a_world_too_large_for_memory_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr(field_of(World.generate((2, 2))).gpu.memory, "limit", 16 * 10**9)
    with pytest.raises(SculptError, match="device memory"):
        World.generate((65_537, 65_537))


def test_a_small_brush_still_works_after_a_large_one_ran_out_of_memory(monkeypatch):
    world = World.from_heights(np.zeros((2049, 2049)))
    memory = field_of(world).gpu.memory
    memory.drop_scratch()
    gc.collect()
    monkeypatch.setattr(memory, "caches", set())  # Other tests' worlds would make room.
    monkeypatch.setattr(memory, "limit", memory.used + 12_000_000)
    with pytest.raises(SculptError, match="device memory"):
        world.apply(Raise(1000), (1000, 1000))
    world.apply(Raise(2), (1000, 1000))
    assert world.height_at((1000, 1000)) == 1


def test_heights_cannot_leave_the_lattice_from_a_floating_island():
    world = World.from_heights(np.zeros((9, 9)))
    world.apply(Add(20), (4, 65_000, 4))
    with pytest.raises(SculptError, match="limit of 65536"):
        world.apply(Raise(50, 2000), (4, 4))


def test_strokes_that_add_up_to_the_limit_do_not_keep_measuring_the_world(monkeypatch):
    world = World.from_heights(np.zeros((9, 9)))
    for kind in (Raise, Lower, Raise, Lower):
        world.apply(kind(3, 30_000), (4, 4))
    for kind in (Raise, Lower):
        world.apply(kind(3, 6000), (4, 4))
    monkeypatch.setattr(Gpu, "read_into", lambda *_: pytest.fail("a stroke waited for the device"))
    for kind in (Raise, Lower) * 5:
        world.apply(kind(3, 1000), (4, 4))


def test_the_limit_still_holds_after_a_cancelled_stroke_brought_the_ground_down():
    world = World.from_heights(np.full((9, 9), 60_000.0))
    with world.stroke(Lower(100, 60_000, hardness=0.9)) as stroke:
        stroke.to((4, 4))
        stroke.cancel()
    with pytest.raises(SculptError, match="limit of 65536"):
        world.apply(Raise(3, 6000), (4, 4))


def test_a_query_that_finds_the_open_stroke_impossible_says_so():
    world = with_cave()
    digest = world.digest()
    with world.stroke(Raise(8, 5000)) as stroke:
        stroke.to((30, 30))
        with pytest.raises(SculptError, match="open stroke was cancelled"):
            world.height_at((1, 1))
    assert (stroke.bounds, world.digest()) == (None, digest)


def test_ctrl_c_at_the_very_end_of_a_live_step_cancels_the_stroke(monkeypatch):
    world = with_cave()
    digest, stroke = world.digest(), world.stroke(Raise(8))
    monkeypatch.setattr(Gpu, "start", lambda gpu: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        stroke.to((30, 30))
    assert world.digest() == digest


STROKES = [
    (Carve(9, 2), [(30, 15, 40), (100, -90, 100)]),
    (Lower(25, 40), [(30, 30), (70, 60)]),
    (Inflate(9), [(60, 60), (70, 70)]),
]


@pytest.mark.parametrize(("brush", "path"), STROKES)
def test_running_out_of_memory_at_any_point_loses_nothing(monkeypatch, brush, path):
    expected, real = with_cave(), Memory.buffer
    digest = expected.digest()
    expected.apply(brush, path)
    for allowed in range(99):
        world, made = with_cave(), []
        field_of(world).gpu.memory._scratch.clear()

        def buffer(*arguments, made=made, allowed=allowed):
            if len(made) == allowed:
                raise SculptError("no room")
            made.append(real(*arguments))
            return made[-1]

        applied = finished = False
        with monkeypatch.context() as patch:
            patch.setattr(Memory, "buffer", buffer)
            try:
                applied = world.apply(brush, path)
                finished = world.remesh()
            except SculptError:
                pass
        if not applied:
            assert world.digest() == digest
            world.apply(brush, path)
        assert_same(world.mesh(), expected.mesh())
        if finished:
            break
    assert 5 < allowed < 98


@pytest.mark.parametrize(("brush", "path"), STROKES)
def test_ctrl_c_at_any_dispatch_rolls_the_stroke_back(monkeypatch, brush, path):
    world, real = with_cave(), Gpu.run
    digest, mesh, handler = world.digest(), world.mesh(), signal.getsignal(signal.SIGINT)
    for at in range(0, 999, 3):
        calls = []

        def run(*arguments, calls=calls, at=at, **bindings):
            calls.append(real(*arguments, **bindings))
            if len(calls) == at + 1:
                signal.raise_signal(signal.SIGINT)

        with monkeypatch.context() as patch:
            patch.setattr(Gpu, "run", run)
            try:
                world.apply(brush, path)
                break
            except KeyboardInterrupt:
                pass
        assert world.digest() == digest, at
        assert_same(world.mesh(), mesh)
    assert at > 6 and len(calls) <= at and world.digest() != digest
    assert signal.getsignal(signal.SIGINT) is handler
    assert_copies_agree(world)
    assert_closed(world.mesh(closed=True))


HAMMERED = """
import signal, numpy as np, sculpt
armed = False
def on_interrupt(*_):
    global armed
    if armed:
        armed = False
        raise KeyboardInterrupt
signal.signal(signal.SIGINT, on_interrupt)
world, rng, caught = sculpt.World.generate((129, 129)), np.random.default_rng(0), 0
print(flush=True)
while caught < 150:
    brush, path = (sculpt.Carve(6), sculpt.Raise(9))[caught % 2], rng.uniform(0, 128, (2, 2))
    try:
        armed = True
        world.apply(brush, path), world.remesh(), world.heights()
        armed = False
    except KeyboardInterrupt:
        caught += 1
signal.signal(signal.SIGINT, signal.SIG_IGN)
from sculpt.gpu.pool import Pool
from tests.meshes import assert_closed
assert_closed(world.mesh(closed=True))
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_a_hail_of_real_interrupts_never_aborts_the_process():
    with subprocess.Popen([sys.executable, "-c", HAMMERED], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        deadline, rng = time.monotonic() + 120, np.random.default_rng(0)
        while process.poll() is None and time.monotonic() < deadline:
            time.sleep(rng.uniform(0.001, 0.03))
            process.send_signal(signal.SIGINT)
        process.kill()
    assert process.returncode == 0
