"""Each brush against one big numpy array, over the corner where eight chunks meet and off the world's edge."""

import numpy as np
import pytest

from sculpt import Add, Carve, Deflate, Flatten, Inflate, Lower, Noise, Raise, Smooth, SmoothVolume, World
from tests import reference
from tests.worlds import assert_copies_agree, lattice_points, promote, rolling, samples

PATHS = {"corner": [(50.3, 55.1), (70.7, 66.2), (60, 80)], "edge": [(-4, 70), (9.5, 58), (3, 92.2)]}
SOFT = [{}, {"hardness": 0.5, "spacing": 0.4}, {"accumulate": False}]
HEIGHT_BRUSHES = {
    "Raise": (lambda **k: Raise(17, 1.5, **k), lambda h, w, xz: h + 1.5 * w),
    "Lower": (lambda **k: Lower(17, 1.5, **k), lambda h, w, xz: h - 1.5 * w),
    "Flatten": (lambda **k: Flatten(17, 0.6, 11, **k), lambda h, w, xz: h + 0.6 * w * (11 - h)),
    "Noise": (lambda **k: Noise(17, 2, 7, 5, **k), lambda h, w, xz: h + 2 * w * reference.bumps(xz, 7, 5)),
    "Smooth": (
        lambda **k: Smooth(17, 0.8, **k),
        lambda h, w, xz: h + 0.8 * w * (reference.local_mean(h, 17) - h),
    ),
}
STENCIL_BRUSHES = {
    "Inflate": (lambda **k: Inflate(11, 0.7, **k), lambda f, w, b: reference.offset(f, w, 0.7, b)),
    "Deflate": (lambda **k: Deflate(11, 0.7, **k), lambda f, w, b: reference.offset(f, w, -0.7, b)),
    "SmoothVolume": (
        lambda **k: SmoothVolume(11, 0.8, 2, **k),
        lambda f, w, b: reference.laplacian(reference.laplacian(f, 0.8 * w), 0.8 * w),
    ),
}
LEVELS = np.arange(-28, 29)


@pytest.mark.parametrize("is_volume", [False, True], ids=["tiles", "chunks"])
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("options", SOFT, ids=str)
@pytest.mark.parametrize("name", HEIGHT_BRUSHES)
def test_height_brush(name, options, path, is_volume):
    make, dab = HEIGHT_BRUSHES[name]
    heights, brush = rolling((90, 100)), make(**options)
    world = World.from_heights(heights)
    if is_volume:
        promote(world)
    change = world.apply(brush, PATHS[path])

    xz = reference.ground_points(heights.shape)
    expected = reference.stroke(heights.astype(float), xz, brush, PATHS[path], lambda h, w: dab(h, w, xz))
    result = world.heights()
    assert abs(expected - heights).max() > 0.1
    np.testing.assert_allclose(result, expected, atol=1e-3 if is_volume else 2e-4, rtol=0)
    np.testing.assert_allclose(result[expected == heights], heights[expected == heights], atol=1e-3 * is_volume, rtol=0)
    moved = xz[abs(result - heights) > 1e-3]
    assert (moved >= change.bounds[:2]).all() and (moved <= change.bounds[2:]).all()
    assert_copies_agree(world)


def volume_case(path):
    world = World.from_heights(rolling((90, 84), level=-2))
    points = np.array([(x, y, z) for (x, z), y in zip(PATHS[path], (-3.3, 2, 0.4), strict=True)])
    return world, points, lattice_points(world, LEVELS), samples(world, LEVELS)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("blend", [0, 3, 9])
@pytest.mark.parametrize("kind", [Add, Carve])
def test_sweep(kind, blend, path):
    world, points, lattice, before = volume_case(path)
    heights = world.heights()
    world.apply(kind(7.5, blend), points)

    side = 1 if kind is Add else -1
    expected = side * reference.add(side * before, reference.capsules(lattice, points, 7.5), blend)
    np.testing.assert_allclose(samples(world, LEVELS), expected, atol=1e-4, rtol=0)
    outside = reference.capsules(reference.ground_points(world.shape), points[:, ::2], 7.5 + blend + 4) > 0
    assert abs(world.heights() - heights)[outside].max() < 1e-3
    assert_copies_agree(world)


@pytest.mark.parametrize(("options", "path"), [*zip(SOFT, ["corner"] * 3, strict=True), ({}, "edge")], ids=str)
@pytest.mark.parametrize("name", STENCIL_BRUSHES)
def test_stencil_brush(name, options, path):
    make, dab = STENCIL_BRUSHES[name]
    world, points, lattice, before = volume_case(path)
    brush, heights = make(**{"spacing": 0.8, **options}), world.heights()
    world.apply(brush, points)

    near = np.s_[:, 12:-12, 40:]  # Holds the whole footprint.
    expected = before.copy()
    expected[near] = reference.stroke(before[near], lattice[near], brush, points, lambda f, w: dab(f, w, brush))
    assert abs(expected - before).max() > 0.1
    np.testing.assert_allclose(samples(world, LEVELS), expected, atol=1e-4, rtol=0)
    outside = reference.capsules(reference.ground_points(world.shape), points[:, ::2], 11 + 4) > 0
    assert abs(world.heights() - heights)[outside].max() < 1e-3
    assert_copies_agree(world)


@pytest.mark.parametrize("cell", [0.05, 30.0])
def test_brushes_are_in_metres(cell):
    def sculpted(scale):
        world = World.from_heights(rolling() * scale, scale)
        for brush in (Raise(20 * scale, 2 * scale), Noise(20 * scale, scale, 5 * scale), Smooth(9 * scale)):
            world.apply(brush, np.array([(50, 60), (70, 66)]) * scale)
        for brush in (
            Carve(7 * scale, 2 * scale),
            Inflate(9 * scale, 0.7 * scale),
            Flatten(9 * scale, 1, 25 * scale),
        ):
            world.apply(brush, np.array([(50, 24, 60), (70, 28, 66)]) * scale)
        return samples(world, np.arange(12, 40))

    assert np.percentile(abs(sculpted(cell) - sculpted(1.0)), 99.99) < 0.01


def test_a_long_raise_lifts_its_centre_line_four_times_and_once_without_accumulating():
    for accumulate, expected in ((True, 12), (False, 3)):
        world = World.from_heights(np.zeros((65, 200)))
        world.apply(Raise(16, 3, accumulate=accumulate), [(20, 32), (180, 32)])
        assert world.height_at((100, 32)) == pytest.approx(expected, rel=0.01)


def test_flatten_defaults_to_the_ground_under_the_first_point():
    world = World.from_heights(rolling())
    target = world.height_at((30.5, 40.25))
    world.apply(Flatten(12, 1, hardness=0.6), [(30.5, 40.25), (100, 40)])
    np.testing.assert_allclose(world.heights()[38:43, 30:98], target, atol=1e-4)


@pytest.mark.parametrize("slope", [0, 1, 3])
@pytest.mark.parametrize(("radius", "amount"), [(16, 0.2), (16, 1), (16, 3), (16, 8), (4, 2), (3, 1)])
@pytest.mark.parametrize("kind", [Inflate, Deflate])
def test_a_first_gradual_dab_moves_the_surface_by_amount_times_weight(kind, radius, amount, slope):
    world = World.from_heights(np.tile(slope * np.arange(80.0) + 0.3, (80, 1)))
    normal = np.array([-slope, 1, 0]) / np.hypot(slope, 1)
    centre = np.array([40, slope * 40 + 0.3, 40])
    world.apply(kind(radius, amount), centre)
    for aside, w in ((0, 1), (radius / 2, 0.5)):
        moved = 10 - world.raycast(centre + (0, 0, aside) + 10 * normal, -normal).distance
        assert moved == pytest.approx((1 if kind is Inflate else -1) * amount * w, rel=0.2)
