"""Erosion: its steps against numpy, what it keeps, what it makes of the land, and its place among the other brushes."""

import signal

import numpy as np
import pytest
from scipy import ndimage

from sculpt import Add, Carve, Erode, Erosion, LandMask, Raise, Road, SculptError, SculptWarning, World
from sculpt.brushes import passes, weathering
from sculpt.brushes.rescaling import coarsened, refined
from sculpt.gpu import device
from sculpt.viewer.script import as_python
from tests import reference
from tests.meshes import assert_closed
from tests.worlds import assert_copies_agree, rolling, samples
from tools.benchmarks import erosion_peer

PATH = [(50.25, 55.5), (70.75, 66.25), (60, 80)]
WAYS = {"world": lambda world: world.erode(), "brush": lambda world: world.apply(Erode(24), PATH)}
each_way = pytest.mark.parametrize("erode", WAYS.values(), ids=WAYS)


def eroded(heights, cell_size=1.0, **settings):
    world = World.from_heights(heights, cell_size)
    world.erode(**settings)
    return world.heights()


def out_from_middle(side):
    return np.hypot(*(np.indices((side, side)) - side // 2))


def cone(side=193, slope=0.5):
    return slope * np.maximum(side // 2 - 4 - out_from_middle(side), 0)


def steepest(heights):
    return np.degrees(np.arctan(max(abs(np.diff(heights, axis=axis)).max() for axis in (0, 1))))


def pits(heights, depth=0):
    round_about = np.arange(9).reshape(3, 3) != 4
    return (heights + depth < ndimage.minimum_filter(heights, footprint=round_about, mode="nearest")).sum()


def assert_same_volume(after, before):
    assert abs((after.astype(float) - before).mean()) < np.spacing(abs(before).max().astype(np.float32)) / 4


@pytest.mark.parametrize("kernel", [weathering.CUT, weathering.SETTLE], ids=["cut", "settle"])
def test_the_steps_equal_numpy_and_lose_nothing(kernel):
    height, rng = rolling((45, 53)), np.random.default_rng(0)
    load = rng.random(height.shape, np.float32) * (kernel is weathering.SETTLE)
    allowed = np.clip(3 * rng.random(height.shape, np.float32) - 0.1, 0, 1)
    arguments = kernel, weathering.Rates((-7, 90), 5, 0.6, 0.004, 0.05, 0.4), 10, height, load, allowed
    with (gpu := device.current()).guard:
        found = np.array(weathering.stepped(gpu, *arguments))
    # Now and then rounding tips a share of the water the other way.
    assert np.percentile(abs(found - erosion_peer.stepped(None, *arguments)), 95) < 1e-4
    assert abs(found[1] - load).max() > 0.2 and found[1].min() >= 0
    assert_same_volume(found.sum(axis=0, dtype=float), height.astype(float) + load)
    assert (found == (height, load))[:, allowed == 0].all()


@pytest.mark.parametrize("coarse", [(1, 1), (7, 3), (20, 30), (37, 49)])
def test_rescaling_keeps_volume_and_level_ground(coarse):
    rng = np.random.default_rng(0)
    for rescale, start, end in ((refined, coarse, (37, 50)), (coarsened, (37, 50), coarse)):
        array = rng.random(start, np.float32)
        assert rescale(array, end).mean() == pytest.approx(array.mean(), rel=1e-5)
        np.testing.assert_allclose(rescale(np.ones(start, np.float32), end), np.ones(end), rtol=1e-5)


@each_way
@pytest.mark.parametrize("level", [20, 3000])
def test_material_is_kept_and_the_result_repeats(erode, level):
    heights = rolling(level=level)
    first, second = World.from_heights(heights), World.from_heights(heights)
    erode(first), erode(second)
    assert first.digest() == second.digest()
    assert abs(first.heights() - heights).max() > 0.3
    assert_same_volume(first.heights(), heights)
    assert_copies_agree(first)


def test_the_brush_keeps_to_its_rim_its_masks_and_its_alpha():
    heights = rolling()
    xz = reference.ground_points(heights.shape)
    inside = reference.weight(xz, (64, 64), 30) > 0
    cases = [
        ({}, inside),
        ({"height_range": (None, 22), "height_fade": 0}, inside & (heights <= 22)),
        ({"alpha": np.tile(np.arange(60) >= 30, (60, 1)).astype(float)}, inside & (xz[..., 0] >= 63)),
    ]
    for options, allowed in cases:
        world = World.from_heights(heights)
        world.apply(Erode(30, **options), (64, 64))
        moved = world.heights() != heights
        assert not moved[~allowed].any() and moved[allowed].mean() > 0.8
        assert_same_volume(world.heights(), heights)


def test_a_stroke_is_the_same_wherever_the_tile_borders_fall():
    results = []
    for x, z in ((0, 0), (37, 22)):
        world = World.from_heights(np.pad(rolling(), ((z, 0), (x, 0))))
        world.apply(Erode(24, spacing=1), np.add(PATH, (x, z)))
        results.append(world.heights()[z:, x:])
    np.testing.assert_array_equal(*results)


def test_the_world_is_the_same_however_it_is_cut_up(monkeypatch):
    heights = rolling((150, 203))
    whole = eroded(heights, talus=20)
    monkeypatch.setattr(weathering, "PIECE_SIDE", 56)
    monkeypatch.setattr(passes, "PIECE_SAMPLES", 3000)
    np.testing.assert_array_equal(eroded(heights, talus=20), whole)


def test_a_cone_grows_branching_gullies_all_round():
    heights = eroded(cone(), gully_size=40)
    gullies = heights < ndimage.gaussian_filter(heights, 1.5) - 0.03

    # Follow every line's steepest way down. On the cone they run side by side, and here they must join.
    def streams(ground):
        rows, cols = np.indices(ground.shape)
        near = np.lib.stride_tricks.sliding_window_view(np.pad(ground, 1, "edge"), (3, 3)).reshape(*ground.shape, 9)
        way = ((ground[..., None] - near) / np.hypot(*np.indices((3, 3)) - 1).clip(1).ravel()).argmax(axis=-1)
        to = (np.clip(rows + way // 3 - 1, 0, 192) * 193 + np.clip(cols + way % 3 - 1, 0, 192)).ravel()
        area, forks = np.ones(to.size), np.zeros(to.size)
        for line in np.argsort(-ground, axis=None).tolist():
            area[to[line]] += area[line]
            forks[to[line]] += area[line] >= 12
        slope = out_from_middle(193) < 80
        return area.reshape(193, 193) * slope, (forks[slope.ravel()] >= 2).sum()

    (plain, _), (area, forks) = streams(cone()), streams(heights)
    assert area.max() > 4 * plain.max() and forks > 150
    assert gullies[area > 60].mean() > 0.6
    # No side, and no axis of the grid, is favoured.
    turn = np.arctan2(*(np.indices(heights.shape) - 96))
    sector = np.rint(turn / (np.pi / 4)).astype(int) % 8
    depths = [abs(heights - cone())[(sector == i) & (out_from_middle(193) < 80)].mean() for i in range(8)]
    assert max(depths) < 2 * min(depths) and np.mean(depths[::2]) == pytest.approx(np.mean(depths[1::2]), rel=0.25)
    assert heights[out_from_middle(193) > 92].mean() > 0.05  # An apron.


@pytest.mark.parametrize("kind", ["mountains", "hills", "island"])
def test_generated_land_is_left_with_fewer_pits_and_no_spikes(kind):
    before = World.generate((193, 193), 1, kind=kind).heights()
    after = eroded(before)
    assert pits(after) < pits(before) / 2
    assert after.max() <= before.max() and pits(after, 0.3) == 0
    assert pits(-after, 0.3) <= pits(-before, 0.3) and pits(-after, 1) == 0


@pytest.mark.parametrize("talus", [25, 45])
def test_cliffs_slide_toward_the_talus_angle_and_no_farther(talus):
    world = World.from_heights(np.where(out_from_middle(97) < 24, 14.0, 0))
    slopes = []
    for _ in range(4):
        world.erode(1, 40, talus=talus, rain=0)
        slopes.append(steepest(world.heights()))
    assert 60 > slopes[0] > slopes[1] > slopes[3] == pytest.approx(talus, abs=2)
    gentle = cone(65, 0.3).astype(np.float32)
    np.testing.assert_array_equal(eroded(gentle, talus=talus, rain=0), gentle)


@each_way
def test_level_ground_stays(erode):
    world = World.from_heights(np.full((90, 100), 1234.567))
    digest = world.digest()
    erode(world)
    assert world.digest() == digest


@each_way
def test_streams_end_at_the_sea(erode):
    heights = (cone(129) - 20).astype(np.float32)
    dry, wet = World.from_heights(heights), World.from_heights(heights)
    wet.map.set(sea_level=0)
    for world in (dry, wet):
        erode(world)
    cuts = [(heights - world.heights())[heights < 0].max() for world in (dry, wet)]
    assert cuts[0] > 0.5 and cuts[1] < 0.05
    assert wet.heights()[heights > 0].min() > -0.05 and (heights - wet.heights()).max() > 0.5
    assert_same_volume(wet.heights(), heights)
    assert wet.replay().digest() == wet.digest()


def test_a_sea_that_is_stored_as_its_surface_stays_and_a_sunken_cliff_slides():
    heights = np.maximum(cone(129) - 8, 0).astype(np.float32)
    world = World.from_heights(heights)
    world.map.set(sea_level=0)
    world.erode()
    assert not world.heights()[heights == 0].any() and abs(world.heights() - heights).max() > 0.5
    assert abs(world.heights() - heights)[heights < 0.5].max() < 0.1
    cliff = np.where(out_from_middle(65) < 16, -10.0, -24)
    world = World.from_heights(cliff)
    world.map.set(sea_level=0)
    world.erode(rain=0)
    np.testing.assert_array_equal(world.heights(), eroded(cliff, rain=0))


def test_generated_coasts_bring_their_sea_and_keep_it_in_a_file(tmp_path):
    def deepest_cut(before, after):
        return (before - after)[before < 0].max()

    island, masked = World.generate((129, 129), 1, kind="island"), World.generate((129, 129), 1)
    assert deepest_cut(island.heights(), World.generate((129, 129), 1, kind="island", erosion=0.5).heights()) < 0.02
    masked.map.add(LandMask([(30, 30), (100, 35), (95, 100), (35, 90)]))
    island.apply(Raise(9), (64, 64))
    island.save(tmp_path / "a.sculpt", history=False)
    for world in (island, masked, World.open(tmp_path / "a.sculpt")):
        before = world.heights()
        world.erode()
        assert deepest_cut(before, world.heights()) < 0.02


def test_new_land_is_eroded_with_the_sea_that_each_stroke_had():
    def made(seed, kind):
        world = World.generate((65, 65), seed, kind=kind)
        world.map.set(sea_level=4, wind=10)
        world.erode()
        world.map.set(sea_level=None)
        world.erode()
        return world

    world = made(1, "island")
    world.map.set(seed=2, kind="hills")
    fresh = made(2, "hills")
    for each in (world, fresh):
        each.erode()
    assert world.digest() == fresh.digest() == world.replay().digest()


def test_each_setting_does_its_job():
    heights = cone(97).astype(np.float32)
    moved = [abs(eroded(heights, strength=strength) - heights).mean() for strength in (0, 0.2, 0.5, 1)]
    assert moved[0] == 0 and (np.diff(moved) > 0).all()
    assert abs(eroded(heights, gully_size=30) - heights).mean() > 1.5 * moved[2]
    assert abs(eroded(heights, seed=1) - eroded(heights)).max() > 0.3
    np.testing.assert_array_equal(eroded(32 * heights, 32, gully_size=640), 32 * eroded(heights, gully_size=20))


@pytest.mark.parametrize("shape", [(2, 2), (2, 300), (67, 3), (9, 17)])
def test_awkward_worlds_and_extreme_settings(shape):
    heights = np.random.default_rng(0).normal(0, 300, shape).astype(np.float32)
    world = World.from_heights(heights)
    world.erode(1, gully_size=1e9, talus=0)
    world.erode(1, gully_size=0, talus=90)
    for radius in (0.3, 2, 1e6):
        world.apply(Erode(radius, 1), (1, 1))
    assert abs(world.heights()).max() < abs(heights).max()
    assert_same_volume(world.heights(), heights)


@each_way
def test_caves_and_arches_stay(erode):
    world = World.from_heights(rolling((100, 110)) + 0.4 * np.arange(110))
    world.apply(Carve(4), [(20, 2, 50), (90, 22, 50)])
    world.apply(Add(4), world.drape([(55, 68), (62, 76), (70, 84)], [0, 22, 0]))
    before, deep = world.heights(), np.arange(-4, 12)
    tunnel, floor = samples(world, deep), world.height_at((62, 76), below=world.height_at((62, 76)) - 10)
    erode(world)
    np.testing.assert_array_equal(samples(world, deep), tunnel)
    assert abs(world.heights() - before).max() > 0.3
    assert world.height_at((62, 76)) == pytest.approx(before[76, 62], abs=1e-3)
    assert world.height_at((62, 76), below=before[76, 62] - 10) == pytest.approx(floor, abs=1e-3)
    assert abs((world.heights() - before).mean()) < 1e-4
    assert_closed(world.mesh(closed=True))


def test_erosion_never_opens_a_cave():
    heights = cone(129, 0.6)
    plain, caved = World.from_heights(heights), World.from_heights(heights)
    caved.apply(Carve(3), (64, 22, 64))
    for world in (plain, caved):
        for _ in range(3):
            world.erode(1, 40, talus=5)
    assert plain.height_at((64, 64)) < 22 and caved.height_at((64, 64)) > 27
    assert caved.height_at((64, 64), below=23) == pytest.approx(19, abs=0.01)


@each_way
def test_it_works_beneath_a_road(erode):
    early, late = World.from_heights(rolling()), World.from_heights(rolling())
    road = Road([(10, 60), (70, 70), (140, 50)], 5, 4)
    early.map.add(road)
    early.heights()
    erode(early), erode(late)
    late.map.add(road)
    assert early.digest() == late.digest()


def test_the_world_erodes_in_one_step_that_undoes_replays_saves_and_prints(tmp_path):
    world, file = World.from_heights(rolling((70, 90))), tmp_path / "a.sculpt"
    world.apply(Raise(20, 9), (80, 60))
    world.save(file)
    world.journal, before = True, world.digest()
    assert world.erode(0.7, 12, seed=3).bounds == (0, 0, 89, 69)
    assert [step.brush for step in world.history][1:] == [Erosion(0.7, 12, seed=3)]
    after = world.digest()
    assert world.undo() and world.digest() == before != after
    assert world.redo() and world.digest() == after
    names = {"rolling": rolling}
    exec(as_python("World.from_heights(rolling((70, 90)))", world.history), names)
    assert names["world"].digest() == after
    for _ in range(40):  # Enough for the first steps to be replayed in batches.
        world.apply(Raise(3), (5, 5))
    last = world.digest()
    assert world.replay().digest() == last
    world.close()
    with pytest.warns(SculptWarning, match="recovered"):
        world = World.open(file)
    world.save(file)
    assert World.open(file).replay().digest() == last


def test_progress_rises_to_one_and_may_look_at_the_world():
    watched, plain, shares = World.from_heights(rolling()), World.from_heights(rolling()), []
    for world in (watched, plain):
        world.map.add(Road([(10, 60), (140, 50)], 5, 4))
    watched.erode(progress=lambda share: (shares.append(share), watched.heights()))
    plain.erode()
    assert len(shares) > 3 and (np.diff(shares) > 0).all() and shares[-1] == 1
    assert watched.digest() == plain.digest()


@pytest.mark.parametrize("at", [0, 1])
def test_ctrl_c_takes_it_all_back(at):
    world = World.from_heights(rolling())
    digest = world.digest()
    with pytest.raises(KeyboardInterrupt):
        world.erode(progress=lambda share: share >= at and signal.raise_signal(signal.SIGINT))
    assert world.digest() == digest and not world.history


@pytest.mark.parametrize(
    "bad",
    [{"strength": 2}, {"gully_size": -1}, {"talus": 91}, {"rain": np.nan}, {"seed": 0.5}, {"progress": 3}],
    ids=str,
)
def test_bad_settings_are_named(bad):
    world = World.from_heights(rolling((9, 9)))
    with pytest.raises(SculptError, match=f"^{next(iter(bad))} must be"):
        world.erode(**bad)
    assert not world.history
