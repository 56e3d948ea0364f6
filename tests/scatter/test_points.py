import itertools
import time

import numpy as np
import pytest
from scipy.spatial import cKDTree

from sculpt import SculptError
from sculpt.scatter import pieces
from sculpt.scatter.fields import GridFields, NoiseFields
from sculpt.scatter.points import Points, scatter_chunks, scatter_points
from sculpt.scatter.rules import CLASHES, Rules
from tests.scatter import reference
from tests.scatter.reference import FOREST, KEPT, MEADOW, ORCHARD, REJECTED, THINNED, UNDECIDED

SEEDS = range(10)
# In r_min. The third is where the low word of a cell's coordinates runs over.
PLACES = [(0, 0), (-5000.3, 724), (2**32 / 2**0.5, -(2**31) / 2**0.5), (1e9, -1e9), (-9.9e11, 9.9e11)]


def joined(rules, parts):
    """In the order that one call gives: by block, tile and cell, each in rows from north to south."""
    points = Points.joined(parts)
    x, z = np.floor(points.position / rules.cell).astype(np.int64).T
    return points[np.lexsort([axis // side for side in (1, pieces.TILE, pieces.BLOCK) for axis in (x, z)])]


def square(middle, side):
    return tuple(np.add(np.tile(middle, 2), np.array([-1, -1, 1, 1]) * side / 2))


def inside(points, bounds):
    return ((points.position >= bounds[:2]) & (points.position < bounds[2:])).all(axis=1)


def assert_same(one, other):
    for name, array in vars(one).items():
        np.testing.assert_array_equal(array, getattr(other, name), name, strict=True)


def partition(bounds, rng, points):
    """Strips, each cut differently. Some cuts go exactly through points."""

    def cuts(axis):
        found = [*rng.uniform(bounds[axis], bounds[axis + 2], 2), rng.choice(points.position[:, axis])]
        return itertools.pairwise(sorted([bounds[axis], *found, bounds[axis + 2]]))

    return [(x0, z0, x1, z1) for z0, z1 in cuts(1) for x0, x1 in cuts(0)]


def patchwork(rng, shape=(61, 81)):
    """Spacing, regions and keep that jump from sample to sample."""
    return rng.random(shape), rng.integers(3, size=shape), rng.choice([0, 0.5, 1], shape, p=[0.05, 0.2, 0.75])


@pytest.mark.parametrize("seed", SEEDS)
def test_chunked_equals_whole(seed):
    rng, r_min, middle = np.random.default_rng(seed), (1, 0.3, 7)[seed % 3], PLACES[seed % 5]
    rules = Rules(r_min, 4 * r_min, seed, clash=CLASHES[seed % 4 % 3], border=seed % 2 * 20 * r_min)
    bounds = square(np.multiply(middle, r_min), 180 * r_min)
    grid = GridFields(3.1 * r_min, *patchwork(rng), origin=bounds[:2])
    for fields, candidates in itertools.product((NoiseFields(regions=True), grid), (False, True)):
        [whole] = scatter_chunks(rules, fields, [bounds], candidates)
        chunks = partition(bounds, rng, whole)
        parts = scatter_chunks(rules, fields, chunks, candidates)
        assert len(whole) > 500
        assert_same(joined(rules, parts[::-1]), whole)
        assert_same(scatter_chunks(rules, fields, [chunks[5]], candidates)[0], whole[inside(whole, chunks[5])])


def test_many_batches_equal_one(monkeypatch):
    arguments = (-800, -30, 800, 30), 1, 4
    whole = scatter_points(*arguments)
    monkeypatch.setattr(pieces, "_BATCH_TILES", 1)
    assert_same(scatter_points(*arguments), whole)


def test_more_chunks_than_one_dispatch_takes():
    rules, count = Rules(1, 1, rounds=1), pieces.PIECE.capacity + 5
    parts = scatter_chunks(rules, NoiseFields(), [(x, 0, x + 1, 2) for x in range(count)])
    assert_same(joined(rules, parts), scatter_points((0, 0, count, 2), 1, 1, rounds=1))


class Placed(NoiseFields):
    """Has only the candidates at `units`, each of the widest radius."""

    def __init__(self, units):
        vars(self).update(units=units)

    def sow(self, gpu, rules, threads, jobs, /, **bindings):
        layouts = np.frombuffer(bindings["pieces"], pieces.PIECE.dtype)
        words = np.zeros((layouts["tiles"].prod(axis=1).sum(), 16), np.uint32)
        for piece, place in itertools.product(layouts, self.units):
            (x, z), (col, row) = np.divmod(place // 256 - piece["low"], 4)
            if 0 <= x < piece["tiles"][0] and 0 <= z < piece["tiles"][1]:
                tile = piece["first"] + z * piece["tiles"][0] + x
                words[tile, 4 * row + col] = place[0] % 256 | place[1] % 256 << 8 | rules.widest << 16
        members = ((words > 0) @ (1 << np.arange(16))).astype(np.uint32)
        arrays = {"candidates": words, "states": members, "sown": members, "threats": members | 6 << 16}
        for name, array in arrays.items():
            gpu.write(bindings[name], array)


def chain(rules, axis, way, links):
    """Units in a line, each just clashing with the next and outranking it. The first is at the edge of its tile."""
    units = np.zeros((100_000, links + 1, 2), np.int64)
    units[..., axis] = way * rules.widest * np.arange(links + 1) - (way > 0)
    units[..., 1 - axis] = 256 * np.arange(len(units))[:, None]
    falls = (np.diff(reference.ranks(units // 256, rules.seed).astype(np.int64)) < 0).all(axis=1)
    return units[np.flatnonzero(falls)[0]]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("links", "fate", "if_short"), [(6, UNDECIDED, REJECTED), (5, REJECTED, KEPT)])
def test_a_chain_of_conflicts_needs_the_whole_halo(seed, links, fate, if_short, monkeypatch):
    rules = Rules(1, 4, seed)
    assert rules.halo == pytest.approx(2 * 4 * 3, rel=1e-3)
    units = chain(rules, seed % 2, (1, -1)[seed // 2 % 2], links)
    end = (units[-1] + 0.5) * rules.unit
    chunk = square(end, rules.unit)

    def at_the_end(bounds):
        everything, kept = (scatter_chunks(rules, Placed(units), [bounds], flag)[0] for flag in (True, False))
        return everything.fate[inside(everything, chunk)].item(), inside(kept, chunk).any()

    assert at_the_end(square(end, 100)) == at_the_end(chunk) == (fate, False)
    monkeypatch.setattr(Rules, "halo", 0.999 * links * rules.r_max)
    assert at_the_end(chunk) == (if_short, if_short == KEPT)


@pytest.mark.parametrize("seed", SEEDS)
def test_fates_equal_the_reference(seed):
    rules = Rules(1, 4, seed, rounds=(3, 1, 3, 5)[seed % 4], clash=CLASHES[seed % 3], border=seed)
    bounds, inner = square(PLACES[seed % 5], 150), square(PLACES[seed % 5], 150 - 2 * rules.halo)
    spacing, region, _ = patchwork(np.random.default_rng(seed))
    for fields in (NoiseFields(regions=True, feature_size=20), GridFields(2.5, spacing, region, origin=bounds[:2])):
        [candidates], [kept] = (scatter_chunks(rules, fields, [bounds], flag) for flag in (True, False))
        known = inside(candidates, inner)
        np.testing.assert_array_equal(candidates.fate[known], reference.fates(rules, candidates)[known])
        assert_same(kept, candidates[candidates.fate == KEPT])


@pytest.mark.parametrize(("r_max", "rounds"), [(1, 10), (32, 1)])
def test_the_widest_settings_equal_the_reference(r_max, rounds):
    rules, spacing = Rules(1, r_max, rounds=rounds), np.ones((71, 71))
    spacing[::9, ::9] = spacing[1::9, ::9] = 0  # Thickets, each within reach of a few giants.
    [candidates] = scatter_chunks(rules, GridFields(r_max / 8 + 1, spacing), [(0, 0, 350, 350)], True)
    side = 70 * (r_max / 8 + 1)
    known = inside(candidates, square((side / 2, side / 2), side - 2 * rules.halo))
    assert known.sum() > 100
    np.testing.assert_array_equal(candidates.fate[known], reference.fates(rules, candidates)[known])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_tree_is_nearer_to_any_point_than_its_radius(seed):
    rng, rules = np.random.default_rng(seed), Rules(1, 4, seed, border=seed % 2 * 15)
    bounds = square(PLACES[seed % 5], 240)
    grid = GridFields(4, *patchwork(rng), origin=bounds[:2])
    for fields in (NoiseFields(regions=True, feature_size=20), grid):
        chunks = [square(np.add(bounds[:2], (x, z)), 80) for x in (40, 120, 200) for z in (40, 120, 200)]
        points = joined(rules, scatter_chunks(rules, fields, chunks))
        assert set(points.region) == {FOREST, ORCHARD, MEADOW}
        room = reference.nearest(points)
        assert room[points.region != MEADOW].min() >= 1
        assert room[points.region == MEADOW].min() < 0.9
        assert 1 <= points.radius.min() < points.radius.max() <= 4


def test_forest_is_equally_full_from_dense_to_sparse():
    edges, side = np.array([-1, 0.2, 0.4, 0.6, 0.8, 2]), 500
    counts, areas, rooms = np.zeros(5), np.zeros(5), []
    for seed in SEEDS:
        bounds = square(PLACES[seed % 5], side)
        points = scatter_points(bounds, 1, 4, seed)
        spacing = np.log2(points.radius) / 2
        counts += np.histogram(spacing, edges, weights=points.radius**2)[0]
        # The field is smooth, so the nearest point tells the spacing of any place.
        places = np.stack(np.meshgrid(*[np.arange(2, side, 4)] * 2), axis=-1).reshape(-1, 2)
        areas += 16 * np.histogram(spacing[cKDTree(points.position - bounds[:2]).query(places)[1]], edges)[0]
        rooms.append(reference.nearest(points))
    fullness, room = counts / areas, np.concatenate(rooms).mean()
    print(f"density x r^2 from dense to sparse: {fullness.round(3)}; mean nearest neighbour {room:.3f} r")
    assert areas.min() > 0.05 * areas.sum()
    assert 0.44 < fullness.min() <= fullness.max() < 0.53
    assert room == pytest.approx(1.16, abs=0.03)


@pytest.mark.parametrize("region", [FOREST, ORCHARD, MEADOW])
@pytest.mark.parametrize("octave", [0, 1, 2])
def test_every_region_has_a_like_density(region, octave):
    side = 150 * 2**octave
    fields = GridFields(side, np.full((2, 2), octave / 2), region, origin=(-1e9, 1e9))
    [points] = scatter_chunks(Rules(1, 4), fields, [fields.extent])
    assert set(points.region) == {region}
    np.testing.assert_allclose(points.radius, 2**octave, rtol=1e-3)
    assert 0.44 < len(points) * 4**octave / side**2 < 0.53
    if region == ORCHARD:
        rows = (points.position - points.position[0]) / (2**octave / np.sqrt(0.47))
        assert 0.005 < np.abs(rows - rows.round()).max() < 0.05
        assert len(points) == np.prod(np.ptp(rows.round(), axis=0) + 1)


def test_a_soft_border_mingles_regions_over_its_width():
    fields = GridFields(1, 0, np.tile(np.arange(61) > 29, (1001, 1)) * MEADOW)
    for border in (0, 30):
        [points] = scatter_chunks(Rules(1, 4, border=border), fields, [fields.extent], True)
        x = points.position[:, 0] - 29.5
        assert max(x[points.region == FOREST].max(), -x[points.region == MEADOW].min()) <= border / 2 + 0.36
    # A forest has two candidates a square metre.
    share = np.histogram(x[points.region == FOREST], 6, (-15, 15))[0] / (2 * 5 * 1000)
    assert share == pytest.approx(np.arange(5.5, 0, -1) / 6, abs=0.02)


def test_keep_thins_points_and_moves_none():
    keep, rules = np.ones((51, 151)), Rules(1, 4)
    keep[:, 50:100], keep[10, 120], keep[:, 140:] = 0.3, 0, 0
    full, thin = (GridFields(2, np.zeros_like(keep), keep=each) for each in (1, keep))
    [before], [after] = (scatter_chunks(rules, fields, [(-1e6, -1e6, 1e6, 1e6)]) for fields in (full, thin))
    assert inside(before, (0, 0, 300, 100)).all()
    stays = np.isin(before.hash, after.hash)
    assert_same(after, before[stays])
    barred = inside(before, (238, 18, 242, 22)) | inside(before, (278, 0, 300, 100))
    assert (stays != barred)[~inside(before, (98, 0, 200, 100))].all()
    assert stays[inside(before, (100, 0, 198, 100))].mean() == pytest.approx(0.3, abs=0.02)
    [candidates] = scatter_chunks(rules, thin, [thin.extent], True)
    np.testing.assert_array_equal(candidates.position[candidates.fate == THINNED], before.position[~stays])


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_fields_within_the_margin_matter(seed):
    rng, rules, step = np.random.default_rng(seed), Rules(1, 4, seed, border=9), 1.7
    arrays, at = patchwork(rng, (100, 120)), np.array([65_000, -40])
    chunk = np.array(square((at[::-1] + (60, 50)) * step, 50))
    col, row = np.floor((chunk[:2] - rules.margin) / step).astype(int) - at[::-1]
    right, bottom = np.ceil((chunk[2:] + rules.margin) / step).astype(int) - at[::-1] + 1
    window = GridFields(step, *(array[row:bottom, col:right] for array in arrays), at=at + (row, col))
    whole = GridFields(step, *arrays, at=at)
    assert_same(*(scatter_chunks(rules, fields, [chunk], True)[0] for fields in (whole, window)))


def test_hashes_are_even_and_tell_places_and_seeds_apart():
    points = scatter_points((0, 0, 200, 200), 1, 1)
    assert set(points.radius) == {1}
    values = [points.hash / 2**32, points.random(), points.random(1), *(points.position.T * 2**0.5 % 1)]
    for value in values:
        assert np.histogram(value, 8, (0, 1))[0] == pytest.approx(len(points) / 8, rel=0.1)
    assert np.abs(np.corrcoef(values) - np.eye(5)).max() < 0.03
    shift = 2**32 / 2**0.5
    for bounds, seed in [((0, 0, 200, 200), 1), ((-200, -200, 0, 0), 0), ((shift, 0, shift + 200, 200), 0)]:
        assert np.isin(scatter_points(bounds, 1, 1, seed).hash, points.hash).sum() < 5


def test_empty_bounds_give_empty_arrays():
    for bounds in [(3, 3, 3, 9), (0, 0, 1e-6, 1e-6)]:
        points = scatter_points(bounds, 1, 4)
        assert (points.position.shape, points.radius.shape, points.region.shape) == ((0, 2), (0,), (0,))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        *[({"r_min": bad}, "r_min must") for bad in (0, -1, np.nan, np.inf, "1", None, 1e-20)],
        *[({"r_max": bad}, "r_max must") for bad in (0.5, 33, np.nan)],
        *[({"bounds": bad}, "bounds must") for bad in ((0, 0, 1), (5, 0, 1, 9), (0, 0, np.inf, 1), "abcd", None)],
        ({"bounds": (2e12, 0, 2e12 + 9, 9)}, "within 1e.12 times r_min"),
        ({"bounds": (0, 0, 1e7, 1e7)}, "memory.*smaller bounds"),
        ({"bounds": (0, 0, 1e11, 1e-9)}, "covers up to.*smaller bounds"),
        *[({name: bad}, name) for name, bad in [("rounds", 0), ("rounds", 11), ("seed", -1), ("seed", 0.5)]],
        *[({name: bad}, name) for name, bad in [("clash", "max"), ("border", -1), ("regions", "no")]],
    ],
)
def test_bad_arguments_are_refused_quickly(changes, words):
    start = time.process_time()
    with pytest.raises(SculptError, match=words):
        scatter_points(**{"bounds": (0, 0, 9, 9), "r_min": 1, "r_max": 4} | changes)
    assert time.process_time() - start < 0.5


@pytest.mark.parametrize(
    "arrays",
    [(0.5,), (np.zeros((1, 5)),), (np.zeros((2, 2)), np.zeros((3, 2))), (np.full((2, 2), np.nan),), (np.eye(2), 3)],
)
def test_bad_grids_are_refused(arrays):
    with pytest.raises(SculptError, match="must"):
        GridFields(1, *arrays)
