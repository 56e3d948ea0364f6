import numpy as np
import pytest

from sculpt import (
    Add,
    Carve,
    Erode,
    Fault,
    Flatten,
    LandMask,
    MapStep,
    Paint,
    Raise,
    River,
    Road,
    SculptError,
    SculptWarning,
    Spring,
    Step,
    World,
)
from tests.meshes import assert_closed, assert_same
from tests.worlds import assert_copies_agree, field_of, random_strokes, remeshed_from_scratch, rolling


def random_feature(rng, world):
    points = rng.uniform(-5, np.array(world.shape[::-1]) + 5, (rng.integers(2, 5), 2)) * world.cell_size
    width, depth = rng.uniform(2, 9) * world.cell_size, rng.uniform(1, 4) * world.cell_size
    return [Road(points, width, 2 * depth), River(points, width, depth), Fault(points, 2 * depth, 3 * width)][
        rng.integers(3)
    ]


def strokes_of(world):
    return [step for step in world.history if isinstance(step, Step) and not isinstance(step.brush, Paint)]


def ridge():
    return np.maximum(40 - abs(np.arange(200.0) - 100), 0)[None].repeat(129, 0)


@pytest.mark.parametrize(("seed", "cell"), [(0, 1), (1, 0.3), (2, 1)])
def test_any_mix_of_strokes_and_features_equals_the_features_carved_last(seed, cell, tmp_path):
    rng = np.random.default_rng(seed)
    world = World.from_heights(np.pad(rolling(), ((0, 0), (0, 150)), "reflect") * cell, cell)
    if seed == 2:
        world.volume_budget, world.undo_budget = 6e6, 1
    digests = {0: world.digest()}

    def note():
        count = len(world.history)
        digests[count] = world.digest() if rng.random() < 0.7 else None  # Reading is what carves.

    for _ in range(3):
        world.map.add(random_feature(rng, world)), note()
    for brush, path in random_strokes(world, rng, 1):
        if isinstance(brush, Paint):
            continue
        for cancels in (True, False)[rng.integers(2) :]:
            with world.stroke(brush) as stroke:
                for point in path:
                    stroke.to(point)
                    if rng.random() < 0.5:
                        world.remesh()
                if cancels:
                    stroke.cancel()
        note()
        if (chance := rng.random()) < 0.3:
            world.map.update(int(rng.integers(1, 4)), points=random_feature(rng, world).points), note()
        elif chance < 0.5:
            world.undo()
            assert digests[len(world.history)] in (None, world.digest())
    assert_closed(mesh := world.mesh(closed=True))
    assert_copies_agree(world)
    plain = world.replay(strokes_of(world))
    bare, digest = plain.digest(), world.digest()
    plain.map.apply(MapStep(world.map.features))
    assert plain.digest() == digest == world.replay().digest() != bare
    assert_same(remeshed_from_scratch(plain).mesh(closed=True), mesh)

    world.save(tmp_path / "a.sculpt")
    for each in (world, World.open(tmp_path / "a.sculpt")):
        assert each.digest() == digest
        each.map.apply(MapStep(dict.fromkeys(each.map.features)))
        assert each.digest() == bare and not field_of(each).beneath.tiles and not field_of(each).beneath.stacks
    while world.undo():
        assert digests[len(world.history)] in (None, world.digest())


@pytest.mark.parametrize("brush", [Raise(80, 3), Flatten(80, 0.5, accumulate=False), Carve(9), Erode(30)], ids=repr)
def test_a_long_slanting_stroke_bakes_in_no_feature_beside_its_path(brush):
    world = World.generate((700, 700))
    bare = world.digest()
    world.map.add(River([(20, 20), (300, 200), (680, 680)])), world.map.add(Road([(20, 400), (250, 330), (690, 30)]))
    before = world.digest()
    for path in np.random.default_rng(0).uniform(0, 700, (2 if isinstance(brush, (Carve, Erode)) else 8, 2, 2)):
        world.apply(brush, path), world.heights(), world.undo()
        assert world.digest() == before
    world.map.apply(MapStep({1: None, 2: None}))
    assert world.digest() == bare


def test_every_frame_of_a_stroke_over_a_feature_is_closed_and_shows_both():
    world = World.from_heights(ridge())
    world.map.add(River([(0, 64), (199, 66)], 6, 3))
    for brush in (Raise(12, 2), Add(6), Raise(12, 2)):
        with world.stroke(brush) as stroke:
            for x in (20, 60, 70):
                stroke.to((x, 60))
                assert_closed(world.mesh(closed=True))
                assert world.height_at((x, 64.5)) < -2 < 0 < world.height_at((x, 54))


def test_only_tiles_under_a_feature_keep_a_copy_and_a_moved_node_carves_only_near_it():
    world = World.from_heights(np.zeros((513, 1025)))
    points = [(x, 32.0) for x in range(0, 1025, 64)]
    river = world.map.add(River(points))
    assert {cz for _, _, cz in field_of(world).beneath.tiles} == {0}
    world.remesh(), world.apply(Raise(9), (500, 400))
    assert world.remesh().tiles == 1
    world.map.update(river, points=[*points[:-1], (1024, 100)])
    assert (world.heights()[:, :880] == world.replay(world.history[:2]).heights()[:, :880]).all()


def test_beds_never_rise_downstream_even_where_rivers_cross_or_the_ground_is_edited():
    from sculpt.layers.carving import drawn_rivers

    world, rng = World.generate((257, 300), 4, cell_size=2), np.random.default_rng(1)
    for _ in range(5):
        world.map.add(
            River(np.linspace(*rng.uniform(20, 490, (2, 2)), 4) + rng.normal(0, 6, (4, 2)), 12, rng.uniform(1, 4))
        )
    for _ in range(2):
        before = world.heights()
        for river, line in drawn_rivers(field_of(world)):
            bed = world.height_at(line[:, ::2])
            assert (np.diff(line[:, 1]) <= 1e-9).all() and np.median(abs(line[:, 1] - river.depth - bed)) < 0.2
            assert np.percentile(bed - np.minimum.accumulate(bed), 90) < 0.3
        world.apply(Flatten(60, 1, -20), line[5, ::2])
    assert (world.heights() <= before).all()


def test_a_road_is_level_across_and_no_steeper_than_its_grade():
    world = World.from_heights(ridge() + 0.2 * np.arange(129)[:, None])
    world.map.add(Road([(5, 64), (195, 64)], 8, 6, 0.1))
    heights = world.heights()
    assert abs(np.diff(heights[64, 6:195])).max() < 0.105 and np.ptp(heights[61:68, 10:190], axis=0).max() < 0.05
    assert (heights[:53] == world.replay([]).heights()[:53]).all()
    world.map.update(1, points=[(5, 50, 64), (195, 70, 64)])
    assert world.height_at((100, 64)) == pytest.approx(60, abs=0.02)


@pytest.mark.parametrize("points", [[(5, 64), (195, 64)], [(5, 0, 64), (195, 0, 64)]])
def test_a_road_runs_through_a_tunnel_and_leaves_the_ridge_whole(points):
    world = World.from_heights(ridge())
    world.apply(Carve(6, floor=3), [(50, 3, 64), (150, 3, 64)])
    before = world.heights()
    world.map.add(Road(points, 6, 8))
    assert (world.heights()[:, 80:121] == before[:, 80:121]).all() and world.height_at((100, 64)) == 40
    assert world.height_at([(x, 64) for x in range(5, 196)], below=2) == pytest.approx(0, abs=0.1)
    assert_closed(world.mesh(closed=True))


def test_a_fault_lifts_its_left_and_leaves_a_tunnel_where_it_was_dug():
    world = World.from_heights(np.full((129, 200), 30.0))
    world.apply(Carve(4), [(100, 0, 20), (100, 0, 110)])
    world.map.add(Fault([(0, 64), (199, 64)], 10, 40))
    assert world.height_at([(100, 62), (100, 66), (100, 10)]) == pytest.approx([35, 25, 30], abs=0.1)
    assert world.height_at([(100, 62), (100, 66)], below=0) == pytest.approx(-4, abs=0.05)


def test_paint_lands_on_a_road_and_the_journal_recovers_features(tmp_path):
    (world := World.from_heights(ridge())).save(file := tmp_path / "a.sculpt")
    world.journal = True
    world.map.add(Road([(5, 0, 64), (195, 0, 64)]))
    world.apply(Paint(4, "asphalt"), (100, 0, 64))
    world.map.add(Spring((3, 4))), world.map.set(sea_level=2)
    digest, features = world.digest(), world.map.features
    assert world.materials_at((100, 64))[10] == 1
    world.close()
    with pytest.warns(SculptWarning, match="recovered 4"):
        world = World.open(file)
    assert (world.digest(), world.map.features, world.map.parameters["sea_level"]) == (digest, features, 2)
    assert world.replay(world.history + [(Raise(1, 0), (1, 1))] * 40).digest() == digest


def test_a_new_seed_or_land_mask_regenerates_the_base_and_replays_the_strokes(tmp_path):
    def sculpted(seed):
        world = World.generate((129, 200), seed)
        world.apply(Carve(6), [(30, 60), (60, 70)]), world.apply(Raise(20, 3), (150, 50)), world.apply(Paint(9), (9, 9))
        world.apply(Carve(5), (170, 12, 100))
        world.map.add(Road([(10, 10), (190, 120)]))
        return world

    world = sculpted(1)
    first = world.digest()
    world.map.set(seed=2)
    assert world.digest() == sculpted(2).digest() == world.replay().digest() != first
    assert_closed(world.mesh(closed=True))
    world.map.add(LandMask([(20, 20), (180, 20), (180, 110), (20, 110)]))
    world.map.add(LandMask([(90, 0), (130, 0), (130, 60), (90, 60)], is_land=False))
    assert (world.height_at([(60, 90), (150, 80)]) > 0).all() and (world.height_at([(5, 100), (110, 25)]) < 0).all()
    assert world.map.parameters["sea_level"] == 0
    world.save(tmp_path / "a.sculpt"), world.save(tmp_path / "b.sculpt", history=False)
    world = World.open(tmp_path / "a.sculpt")
    assert all(world.undo() for _ in range(3)) and world.digest() == first and world.map.parameters["seed"] == 1
    world.map.set(kind="hills"), world.map.set(kind=None)
    assert world.digest() == first
    flat = World.open(tmp_path / "b.sculpt")
    digest = flat.digest()
    flat.map.set(seed=5)
    assert flat.digest() == digest


def test_a_sea_mask_cuts_a_bay_and_leaves_the_island_an_island():
    world = World.generate((129, 129), 1, kind="island")
    was_sea = world.heights() < -0.5
    assert world.height_at((64, 95)) > 0
    world.map.add(LandMask([(55, 85), (75, 85), (75, 128), (55, 128)], is_land=False))
    assert world.height_at((64, 95)) < 0 < world.height_at((64, 50)) and (world.heights()[was_sea] < 0).all()


@pytest.mark.parametrize(
    ("words", "mistake"),
    [
        ("2 to 4,000", lambda m: Road([(1, 2)])),
        ("one place", lambda m: m.add(Road([(1, 2), (1, 2)]))),
        ("width", lambda m: m.update(1, width=-1)),
        ("has no 'colour'", lambda m: m.update(1, colour=1)),
        ("no feature 7", lambda m: m.remove(7)),
        ("expected a Road", lambda m: m.add("road")),
        ("Road", lambda m: m.add(None)),
        ("no setting 'gravity'", lambda m: m.set(gravity=1)),
        ("World.generate", lambda m: m.set(relief=5)),
        ("World.generate", lambda m: m.add(LandMask([(0, 0), (9, 0), (0, 9)]))),
        ("narrow it", lambda m: m.update(1, width=1e6)),
        ("far outside", lambda m: m.add(River([(0, 0), (1e9, 0)]))),
        ("limit", lambda m: m.add(Fault([(0, 0), (99, 99)], 1e9))),
        ("too steep", lambda m: m.add(Road([(0, 30_000, 64), (199, 30_000, 64)]))),
    ],
)
def test_mistakes_name_their_cause_and_change_nothing(words, mistake):
    world = World.from_heights(ridge())
    world.apply(Carve(4), (100, 64))
    world.map.add(River([(0, 60), (199, 60)]))
    digest = world.digest()
    with pytest.raises(SculptError, match=words):
        mistake(world.map)
    assert (world.digest(), len(world.history), len(world.map.features)) == (digest, 2, 1)


def steepest(world, start, end):
    places = np.linspace(start, end, 400)
    return abs(np.diff(world.height_at(places))).max() / np.linalg.norm(places[1] - places[0])


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("start", [(128, 128), (128, 20), (40, 60)], ids=["tee", "crossroads", "slanting"])
def test_roads_keep_their_grade_through_a_junction(seed, start):
    world, main, side = World.generate((257, 257), seed), [(20, 128), (236, 128)], [start, (128, 236)]
    world.map.add(Road(main))
    alone = world.digest()
    number = world.map.add(Road(side))
    assert max(steepest(world, *main), steepest(world, *side)) < 0.16
    assert world.replay().digest() == world.digest()
    world.map.remove(number)
    assert world.digest() == alone


def test_a_circuit_ends_at_the_height_that_it_began():
    world, turns = World.generate((257, 257), 2), np.linspace(0, 2 * np.pi, 13)
    world.map.add(Road(128 + 80 * np.column_stack([np.cos(turns), np.sin(turns)])))
    assert steepest(world, (207, 118), (207, 138)) < 0.16


def test_a_road_comes_to_one_that_has_heights_of_its_own():
    world = World.from_heights(np.zeros((200, 129)))
    world.map.add(Road([(64, 20), (64, 190)]))
    world.map.add(Road([(0, 8, 100), (128, 8, 100)]))
    np.testing.assert_allclose(world.height_at(np.linspace((5, 100), (120, 100), 50)), 8, atol=0.05)
    assert steepest(world, (64, 20), (64, 190)) < 0.16 and abs(world.height_at((64, 188))) < 1e-4


def test_heights_that_are_read_and_set_again_take_no_feature_twice():
    world = World.from_heights(rolling((150, 140)))
    world.apply(Carve(4), world.drape((30, 120), -12))
    base = world.heights()
    features = [world.map.add(each) for each in (Fault([(0, 64), (139, 70)], 20), Road([(100, 5), (110, 140)]))]
    heights = world.heights()
    world.set_heights(heights)
    np.testing.assert_allclose(world.heights(), heights, atol=1e-3)
    heights[40:90, 10:70] = 3
    world.set_heights(heights[30:100, 5:80], at=(5, 30))
    np.testing.assert_allclose(world.heights(), heights, atol=1e-3)
    for number in features:
        world.map.remove(number)
    np.testing.assert_allclose(world.heights()[:, 70:], base[:, 70:], atol=1e-3)


def test_only_a_road_heeds_the_y_of_its_points():
    points = [(1, 50, 2), (30, 60, 40)]
    assert (River(points), Spring(points[0])) == (River([(1, 2), (30, 40)]), Spring((1, 2)))
    assert Road(points).points == tuple(points)


@pytest.mark.parametrize("seed", [2, 3, 5])
def test_a_road_starts_and_ends_on_the_ground(seed):
    world, ends = World.generate((257, 257), seed), [(30, 230), (230, 220)]
    ground = world.height_at(ends)
    assert abs(np.diff(ground)) < 0.12 * 200
    world.map.add(Road(ends))
    np.testing.assert_allclose(world.height_at(ends), ground, atol=0.15)
    assert steepest(world, *ends) < 0.16


def test_streets_on_a_gentle_slope_move_little_ground():
    world = World.from_heights(slope := np.tile(0.08 * np.arange(129), (129, 1)))
    for at in range(10, 125, 30):
        world.map.add(Road([(0, at), (128, at)])), world.map.add(Road([(at, 0), (at, 128)]))
    assert abs(world.heights() - slope).max() < 0.5


def test_a_river_in_a_tunnel_does_not_meet_the_one_above():
    world = World.from_heights(ridge())
    world.apply(Carve(7), [(40, 5, 64), (160, 5, 64)])
    world.map.add(River([(100, 5), (100, 124)])), world.map.add(River([(10, 64), (190, 64)]))
    assert world.height_at((100, 110)) == pytest.approx(38, abs=0.1)
