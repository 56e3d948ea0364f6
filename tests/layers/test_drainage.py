import heapq
import warnings

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import cKDTree
from skimage.morphology import reconstruction

from sculpt import Flatten, Lower, Raise, River, SculptWarning, Spring, World
from sculpt.layers.drainage.grid import DOWN, RIGHT, STAY
from sculpt.layers.drainage.nodes import NODES
from sculpt.layers.graph import Layers
from sculpt.layers.parameters import Parameters
from tests.worlds import field_of

NO_RIVERS = 1e12


def drained(world, **parameters):
    layers = Layers(field_of(world), NODES)
    layers.refresh(Parameters(**parameters))
    return layers


def bumps(shape, seed, blur=9):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return (noise * (10 / noise.std())).astype(np.float32)


def bowl(shape, centre, radius):
    return np.minimum(np.hypot(*(np.indices(shape).T - centre).T) - radius, 0).astype(np.float32)


def outlets(heights, sea_level):
    is_edge = np.pad(np.zeros(np.subtract(heights.shape, 2), bool), 1, constant_values=True)
    return is_edge if sea_level is None else is_edge | (heights <= sea_level)


def priority_flood(heights, sea_level):
    filled, seen = heights.tolist(), np.pad(outlets(heights, sea_level), (0, 1), constant_values=True).tolist()
    heap = sorted((filled[r][c], r, c) for r, c in np.argwhere(outlets(heights, sea_level)).tolist())
    while heap:
        level, row, col = heapq.heappop(heap)
        for r in (row - 1, row, row + 1):
            for c in (col - 1, col, col + 1):
                if not seen[r][c]:
                    seen[r][c], filled[r][c] = True, max(level, filled[r][c])
                    heapq.heappush(heap, (filled[r][c], r, c))
    return np.array(filled, np.float32)


def assert_drains(layers, heights, sea_level):
    """Counts that add up at every sample leave no room for a cycle."""
    ways = np.block([[tile.ways for tile in row] for row in layers.value("catchments")])
    filled, counts = layers.value("filled"), np.rint(layers.value("flow") / layers.grid.cell_size**2)
    np.testing.assert_array_equal(ways == STAY, outlets(heights, sea_level))
    rows, cols = np.nonzero(ways != STAY)
    below = rows + DOWN[ways[rows, cols]], cols + RIGHT[ways[rows, cols]]
    assert (filled[below] <= filled[rows, cols]).all()
    expected = np.ones(heights.shape)
    np.add.at(expected, below, counts[rows, cols])
    np.testing.assert_array_equal(counts, expected)
    assert counts[ways == STAY].sum() == heights.size


def spiral():
    """A level canal between walls, which winds in and out of four tiles."""
    z, x = np.indices((300, 300)) - 255.5
    return np.where((np.hypot(x, z) / 8 + np.arctan2(z, x) / (2 * np.pi)) % 1 < 0.5, 0, 5) + 5 * (np.hypot(x, z) > 60)


TERRAINS = {
    "smallest": lambda: np.zeros((2, 2)),
    "one pit": lambda: np.pad([[-1.0]], 1),
    "thin": lambda: bumps((3, 700), 1, 1),
    "white noise": lambda: bumps((258, 271), 2, 0),
    "three levels": lambda: np.random.default_rng(3).integers(-1, 2, (270, 257)) * -1.0,
    "smooth": lambda: bumps((259, 513), 4),
    "plateaus": lambda: np.round(bumps((530, 290), 5, 25) / 7),
    "lake round a whole tile": lambda: bowl((580, 580), (384, 384), 190) + bumps((580, 580), 6) / 20,
    "spiral": spiral,
    "almost level": lambda: bumps((40, 300), 7, 2) * 1e-38,
}


@pytest.mark.parametrize(
    ("name", "sea_level"), [*((name, None) for name in TERRAINS), ("smooth", -4.0), ("plateaus", -1.0), ("thin", 99.0)]
)
def test_hollows_fill_as_a_heap_fills_them_and_all_land_drains(name, sea_level):
    world = World.from_heights(TERRAINS[name](), 2.0)
    heights, layers = world.heights(), drained(world, sea_level=sea_level)
    np.testing.assert_array_equal(layers.value("filled"), priority_flood(heights, sea_level))
    assert_drains(layers, heights, sea_level)
    water = layers.value("water")
    assert water.dtype == np.float32 and water.min() >= 0 and np.isfinite(water).all()
    assert all((np.diff(river[:, 1]) <= 0).all() for river in layers.value("rivers"))


def test_real_lakes_equal_scikit_images(data):
    with warnings.catch_warnings(action="ignore", category=SculptWarning):
        # Whole metres make thousands of flats.
        heights = np.rint(World.from_file(data / "hgt/N44W072.hgt").heights())
    layers = drained(World.from_heights(heights, 64.0))
    flooded = heights.copy()
    flooded[1:-1, 1:-1] = heights.max()
    np.testing.assert_array_equal(layers.value("filled"), reconstruction(flooded, heights, "erosion"))
    assert (layers.value("filled") > heights).mean() > 0.02
    assert_drains(layers, heights, None)


def test_an_open_plain_is_dry_and_stays_so_far_from_a_hill():
    world = World.from_heights(np.zeros((600, 800)))
    layers = drained(world)
    assert_drains(layers, world.heights(), None)
    assert not layers.value("water").any() and layers.value("rivers") == []
    world.apply(Raise(20, 5), (200, 60))
    layers.refresh(Parameters())
    assert not layers.value("water")[:, :100].any() and not layers.value("water")[160:].any()


@pytest.mark.parametrize("lake_area", [0, 900, 2500])
def test_water_is_the_sea_and_the_hollows_that_are_large_enough(lake_area):
    heights = bumps((300, 520), 8, 4)
    layers = drained(World.from_heights(heights, 3.0), sea_level=-18, lake_area=lake_area, river_area=NO_RIVERS)
    depths = layers.value("filled") - heights
    hollows = ndimage.label(depths > 0, np.ones((3, 3)))[0]
    lakes = depths * (np.bincount(hollows.ravel())[hollows] * 9 >= lake_area)
    assert lakes[255:257].any() and lakes[:, 255:257].any()
    np.testing.assert_array_equal(layers.value("water"), np.maximum(lakes, -18 - heights))


def test_a_sea_that_is_stored_as_level_ground_is_water():
    world = World.from_heights(heights := np.maximum(bumps((100, 120), 8, 4), 0))
    world.map.set(sea_level=0, river_area=NO_RIVERS, lake_area=NO_RIVERS)
    np.testing.assert_array_equal(world.map.layer("water") > 0, heights == 0)
    np.testing.assert_array_equal(world.map.layer("biome") == 0, heights == 0)
    red, _, blue, _ = world.map.layer("relief")[heights == 0].T
    assert (blue > red).all()


def valley():
    """It runs down across the tiles at a slant that no way of the eight has."""
    z, x = np.indices((300, 560))
    return 0.5 * abs(z - 100 - 0.3 * x) - 0.05 * x


def test_a_river_is_a_smooth_ribbon_in_its_valley_that_grows_downstream():
    world = World.from_heights(valley(), 2.0)
    layers = drained(world, river_area=20_000, river_width=2)
    water, river = layers.value("water"), max(layers.value("rivers"), key=len)
    x, z = river[:, 0] / 2, river[:, 2] / 2
    assert x[0] < 60 and x[-1] == 559 and abs(z - 100 - 0.3 * x).max() < 2.5
    assert abs(np.diff(np.arctan2(np.diff(z), np.diff(x))))[3:-6].max() < 0.2  # A staircase turns by 0.79.
    assert (ndimage.map_coordinates(water, [z, x], order=1)[3:] > 0).all()
    assert (water[:, 500] > 0).sum() > 1.5 * (water[:, 100] > 0).sum()
    assert abs(np.diff(np.log(water[:, 100:550].sum(axis=0)))).max() < 0.15
    wide = water[:, 400:500]
    assert abs(np.diff(wide, axis=0)).max() < 0.5 * wide.max() and wide[wide > 0].min() < 0.02 * wide.max()
    assert drained(world, river_area=20_000).value("water").sum() < water.sum() / 2


def test_a_springs_river_passes_through_a_lake_to_the_sea():
    heights = valley() + bowl((300, 560), (177, 256), 20) / 3
    world = World.from_heights(heights)
    world.map.add(Spring((40, 30)))
    world.map.add(Spring((-500, 30)))
    layers = drained(world, river_area=NO_RIVERS, sea_level=-22)
    (river,) = layers.value("rivers")
    assert tuple(river[0]) == (40, world.heights()[30, 40], 30) and river[-1, 1] == -22 and 435 < river[-1, 0] < 450
    assert (np.diff(river[:, 1]) <= 0).all() and (river[:, 1] == layers.value("filled")[177, 256]).sum() > 30
    assert (ndimage.map_coordinates(layers.value("water"), river[:-1, ::-2].T, order=1) > 0).all()


def test_a_drawn_rivers_channel_holds_water_that_runs_on_from_its_end():
    world = World.from_heights(valley(), 2.0)
    world.map.add(River([(300, 60), (500, 140), (640, 240)], width=16, depth=3))
    layers = drained(world, river_area=NO_RIVERS, lake_area=NO_RIVERS)
    (drawn, onward), water = layers.value("rivers"), layers.value("water")
    np.testing.assert_allclose(ndimage.map_coordinates(water, drawn[:, ::-2].T / 2, order=1), 3, atol=0.4)
    assert tuple(onward[0, ::2]) == (640, 240) and onward[-1, 0] == 1118
    wet = np.argwhere(water > 0)[:, ::-1] * 2
    assert cKDTree(np.concatenate([drawn, onward])[:, ::2]).query(wet)[0].max() < 8.5


def test_a_drawn_river_is_listed_once_and_others_end_on_it_and_go_on_from_it():
    world = World.from_heights(valley())
    world.map.add(River([(200, 160), (300, 190), (400, 220)], width=6))
    drawn, *others = world.map.rivers()
    tree = cKDTree(drawn[:, ::2])
    gaps = [tree.query(river[:, ::2])[0] for river in others]
    assert all((each[1:-1] > 2).all() for each in gaps) and all((np.diff(each[:, 1]) <= 0).all() for each in others)
    assert any(each[-1] == 0 and river[0, 0] < 150 for river, each in zip(others, gaps, strict=True))
    assert [river[-1, 0] for river, each in zip(others, gaps, strict=True) if each[0] == 0] == [559]


def test_on_plateaus_moving_a_spring_changes_no_unconnected_river():
    world = World.from_heights(np.round(bumps((300, 400), 9, 20) / 5))
    rng, parameters = np.random.default_rng(9), Parameters(seed=5)
    moved, *_ = [world.map.add(Spring(place)) for place in rng.uniform(20, 280, (9, 2))]
    layers = drained(world, seed=5)

    def systems():
        """Sets of rivers, by their mouth."""
        rivers, found = layers.value("rivers"), {}
        flows_into = {tuple(point): river for river in rivers for point in river[:-1]}
        for river in rivers:
            last = river
            while tuple(last[-1]) in flows_into:
                last = flows_into[tuple(last[-1])]
            found.setdefault(tuple(last[-1]), []).append(river)
        return found

    for place in rng.uniform(20, 280, (4, 2)):
        before, springs = systems(), np.rint([world.map.features[moved].xz, place])
        world.map.update(moved, xz=place)
        report, after = layers.refresh(parameters), systems()
        assert "flow" not in report.nodes
        points = [np.concatenate(rivers)[:, ::2] for each in (before, after) for rivers in each.values()]
        is_fed = [cKDTree(each).query(springs)[0].min() < 6 for each in points]
        fed = {mouth for mouth, is_near in zip([*before, *after], is_fed, strict=True) if is_near}
        others = (before.keys() | after.keys()) - fed
        assert fed and len(others) > 5
        for mouth in others:
            assert [river.tobytes() for river in before[mouth]] == [river.tobytes() for river in after[mouth]]


def test_the_seed_bends_rivers_and_leaves_the_flow_alone():
    layers = drained(World.from_heights(bumps((200, 200), 10, 20) / 10))
    before = layers.value("rivers")
    assert "flow" not in layers.refresh(Parameters(seed=1)).nodes
    moves = np.concatenate(layers.value("rivers")) - np.concatenate(before)
    assert 1 < abs(moves).max() < 16 and not moves[:, 1].any()


def test_an_empty_edit_computes_nothing_and_a_small_one_little():
    world = World.from_heights(bumps((520, 800), 11) + 0.1 * np.arange(800))
    layers = drained(world)
    world.apply(Raise(30, 0), (250, 250))
    assert layers.refresh(Parameters()).misses == 0
    world.apply(Raise(10, 0.5), (380, 120))
    nodes = layers.refresh(Parameters()).nodes
    assert nodes["basins"].misses == 1 and nodes["catchments"].misses <= 2 and nodes["water"].misses <= 3


@pytest.mark.parametrize("step", [0, 6])
def test_a_refresh_equals_a_fresh_computation(step):
    heights, rng = bumps((300, 530), 12, 14), np.random.default_rng(step)
    world = World.from_heights(np.round(heights / step) * step if step else heights)
    spring, river = world.map.add(Spring((90, 90))), world.map.add(River([(200, 200), (300, 280)]))
    layers = drained(world, sea_level=-15)
    for number in range(12):
        path = (256, 256) + rng.normal(0, 30, (2, 2)) if number % 2 else rng.uniform(0, (530, 300), (2, 2))
        if number % 6 < 3:
            world.apply([Raise(25, 5), Lower(40, 3), Flatten(30, 1, hardness=0.8)][number % 6], path)
        elif number % 6 == 3:
            world.undo()
        elif number % 6 == 4:
            world.map.update(spring, xz=path[0])
        else:
            world.map.update(river, points=path)
        layers.refresh(Parameters(sea_level=-15))
        fresh = drained(world, sea_level=-15)
        for name in ("flow", "water"):
            assert layers.value(name).tobytes() == fresh.value(name).tobytes()
        assert [each.tobytes() for each in layers.value("rivers")] == [each.tobytes() for each in fresh.value("rivers")]
    assert_drains(layers, world.heights(), -15)
