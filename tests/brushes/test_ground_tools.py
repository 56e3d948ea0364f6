"""Masks, alphas, Terrace, Stamp, Ramp and pasted heights, against numpy over the corner where four tiles meet."""

import numpy as np
import pytest
import rasterio
from PIL import Image

from sculpt import (
    Add,
    Carve,
    Flatten,
    Lower,
    Noise,
    NoiseVolume,
    Raise,
    Ramp,
    SculptError,
    Smooth,
    Stamp,
    Step,
    Terrace,
    World,
)
from sculpt.brushes.step import from_json, to_json
from tests import reference
from tests.meshes import assert_closed
from tests.worlds import assert_copies_agree, every_brush, rolling, samples

HEIGHTS = rolling((100, 110))
XZ = reference.ground_points(HEIGHTS.shape)
PATH = [(50.3, 55.1), (70.7, 66.2), (112, 80)]
DABS = {
    Raise: lambda h, w: h + 0.8 * w,
    Smooth: lambda h, w: h + 0.8 * w * (reference.local_mean(h, 17) - h),
}


def sculpted(brush, path, heights=HEIGHTS):
    world = World.from_heights(heights)
    world.apply(brush, path)
    assert_copies_agree(world)
    return world.heights()


def level(brush, path=(64, 64)):
    return sculpted(brush, path, np.zeros((129, 129)))


@pytest.mark.parametrize("accumulate", [True, False])
@pytest.mark.parametrize("kind", DABS)
def test_masks_judge_the_ground_as_the_stroke_found_it(kind, accumulate):
    brush = kind(17, 0.8, slope_range=(15, 25), height_range=(20, 24), height_fade=1.5, accumulate=accumulate)
    mask = reference.mask(HEIGHTS, brush)
    expected = reference.stroke(HEIGHTS.astype(float), XZ, brush, PATH, lambda h, w: DABS[kind](h, w * mask))
    result = sculpted(brush, PATH)
    assert abs(expected - HEIGHTS).max() > 0.1
    np.testing.assert_allclose(result, expected, atol=1e-3, rtol=0)
    np.testing.assert_array_equal(result[mask == 0], HEIGHTS[mask == 0])


def test_ranges_can_be_open_and_hard():
    result = sculpted(
        Lower(300, 1, hardness=1, height_range=(22, np.inf), height_fade=0, slope_range=(None, 90)), (5, 5)
    )
    np.testing.assert_array_equal(result, HEIGHTS - (HEIGHTS >= 22))


@pytest.mark.parametrize("kind", DABS)
def test_an_alpha_multiplies_the_weight(kind):
    image, centre = np.random.default_rng(0).random((34, 34)), (60.25, 66.5)
    w = reference.weight(XZ, centre, 17, 0.5) * reference.on_image(XZ - centre, image, 25)[0]
    result = sculpted(kind(17, 0.8, alpha=image, rotation=25, hardness=0.5), centre)
    np.testing.assert_allclose(result, DABS[kind](HEIGHTS.astype(float), w), atol=1e-4, rtol=0)


def test_images_are_north_up_and_turn_counter_clockwise():
    north_east = np.array([[0, 1], [0, 0]])
    for rotation, (east, south) in ((0, (1, -1)), (90, (-1, -1)), (180, (-1, 1))):
        for brush in (Stamp(20, north_east, rotation=rotation), Raise(20, alpha=north_east, rotation=rotation)):
            row, col = np.unravel_index(level(brush).argmax(), (129, 129))
            assert (np.sign(col - 64), np.sign(row - 64)) == (east, south)


@pytest.mark.parametrize("mode", Stamp.choices("mode"))
def test_stamp(mode):
    image, centre = np.random.default_rng(1).random((24, 40)), (60.25, 66.5)
    values, x, z = reference.on_image(XZ - centre, image, -70)
    w = reference.ease((20 - abs(x)) / 5) * reference.ease((12 - abs(z)) / 3)
    base = World.from_heights(HEIGHTS).height_at(centre)
    goal = {
        "add": HEIGHTS + 5 * values,
        "subtract": HEIGHTS - 5 * values,
        "max": np.maximum(HEIGHTS, base + 5 * values),
        "min": np.minimum(HEIGHTS, base - 5 * values),
        "replace": base + 5 * values,
    }[mode]
    result = sculpted(Stamp(20, image, 5, -70, mode), centre)
    np.testing.assert_allclose(result, HEIGHTS + w * (goal - HEIGHTS), atol=1e-4, rtol=0)
    np.testing.assert_array_equal(result[w == 0], HEIGHTS[w == 0])


@pytest.mark.parametrize("brush", [Stamp(50, np.ones((3, 5)), 1, 20), Raise(50, alpha=np.ones((3, 5)), rotation=20)])
def test_an_oblong_image_keeps_its_shape_and_has_no_step_at_its_rim(brush):
    result = level(brush)
    _, x, z = reference.on_image(reference.ground_points(result.shape) - 64, np.ones((1, 1)), 20)
    assert [abs(along[result > 0]).max() for along in (x, z)] == pytest.approx([50, 30], abs=0.5)
    assert result.max() == 1 and max(abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) < 0.21


def test_a_large_image_does_not_alias_and_a_small_one_shows_no_facets():
    stripes = np.tile(np.arange(1000) % 7 < 2, (1000, 1))
    np.testing.assert_allclose(level(Stamp(12, stripes, 7), (64.3, 64))[58:70, 58:70], 2, atol=0.03)
    bump = level(Stamp(60, np.pad([[1.0]], 2), 24))[64]
    assert bump.max() == pytest.approx(24, rel=0.01) and abs(np.diff(bump, 2)).max() < 0.6  # Bilinear kinks by 2.


def test_an_image_is_the_same_however_it_is_given(tmp_path):
    codes = np.random.default_rng(2).integers(0, 256, (9, 12), np.uint8)
    codes[0, :2] = 0, 255
    Image.fromarray(codes).save(tmp_path / "a.png")
    expected = level(Stamp(20, codes / 255))
    for image in (codes, codes.astype(np.uint16) * 257, codes * 3.0 + 1500, codes.tolist(), tmp_path / "a.png"):
        np.testing.assert_allclose(level(Stamp(20, image)), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["mountain1_y_f32.exr", "round4_rgb_f32_piz.exr"])
def test_real_brush_images(data, name):
    assert 28 < level(Stamp(60, data / "brush" / name, 30)).max() <= 30


def test_terrace():
    brush, found = Terrace(17, 3, 0.6, 0.4, 0.5), (HEIGHTS - 0.5) / 3
    ledges = 0.5 + 3 * (np.floor(found) + reference.ease((found % 1 - 0.2) / 0.6))
    expected = reference.stroke(HEIGHTS.astype(float), XZ, brush, PATH, lambda h, w: h + 0.6 * w * (ledges - h))
    np.testing.assert_allclose(sculpted(brush, PATH), expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("is_exact", [False, True])
def test_a_ramp_runs_from_the_first_point_to_the_last(is_exact):
    a, b = np.array([10.25, 30.5]), np.array([100.5, 90.75])
    world = World.from_heights(HEIGHTS)
    points = world.drape([a, (5, 95), (64, 64), b], [3, 50, 0, -9] if is_exact else 0)
    with world.stroke(Ramp(8)) as stroke:
        for point in points:
            stroke.to(point if is_exact else point[::2])
            assert world.height_at(point[::2]) == pytest.approx(point[1], abs=0.3)

    t = np.clip((XZ - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)
    w = reference.weight(XZ, a + t[..., None] * (b - a), 8, 0.5)
    expected = HEIGHTS + w * (points[0, 1] + t * (points[-1, 1] - points[0, 1]) - HEIGHTS)
    np.testing.assert_allclose(world.heights(), expected, atol=1e-4, rtol=0)
    np.testing.assert_array_equal(world.heights(), sculpted(Ramp(8), points[[0, -1], :: 2 - is_exact]))
    assert len(world.history) == 1 and world.undo() and (world.heights() == HEIGHTS).all()


def test_a_ramp_from_far_away_keeps_its_grade():
    result = level(Ramp(8), [(-1e9, -1e8, 64), (1e9, 1e8, 64)])
    np.testing.assert_allclose(result[64], np.arange(129) / 10, atol=1e-4)


def test_set_heights_is_exact_and_is_one_step(tmp_path):
    world, patch = World.from_heights(HEIGHTS, 0.3), np.random.default_rng(3).normal(0, 99, (41, 70)).astype("f4")
    world.set_heights(patch, at=(40 * 0.3, 59 * 0.3))
    expected = HEIGHTS.copy()
    expected[59:, 40:] = patch
    patch[:] = 0
    world.save(tmp_path / "a.sculpt")
    for each in (world, world.replay(), World.open(tmp_path / "a.sculpt"), World.open(tmp_path / "a.sculpt").replay()):
        np.testing.assert_array_equal(each.heights(), expected)
        assert_copies_agree(each)
        assert each.undo() and not each.undo() and (each.heights() == HEIGHTS).all()


@pytest.mark.parametrize(
    "edit",
    [
        lambda world: world.set_heights(HEIGHTS[30:90, 30:90] + 4, (30, 30)),
        lambda world: world.apply(Ramp(12), [(40, 24, 40), (90, 30, 80)]),
        lambda world: world.apply(Stamp(25, [[0.5, 1]], 9), (64, 64)),
        lambda world: world.apply(Terrace(25, 5, 1, slope_range=(5, 90)), (64, 64)),
    ],
)
def test_caves_beneath_are_kept(edit):
    world, plain = World.from_heights(HEIGHTS), World.from_heights(HEIGHTS)
    world.apply(Carve(5), [(40, -5, 50), (85, -5, 70)])
    cave = samples(world, np.arange(-12, 3))
    edit(world), edit(plain)
    np.testing.assert_array_equal(samples(world, np.arange(-12, 3)), cave)
    np.testing.assert_allclose(world.heights(), plain.heights(), atol=3e-3)
    assert abs(plain.heights() - HEIGHTS).max() > 1
    assert_closed(world.mesh(closed=True))


def test_a_batched_replay_of_every_brush_equals_the_strokes(tmp_path):
    rng, world = np.random.default_rng(4), World.from_heights(rolling((80, 420)))
    for brush in every_brush(rng):
        x = rng.uniform(10, 60) if brush.is_volume else rng.uniform(10, 400)
        world.apply(Raise(30, 0.5), [(x + 40, 30), (x - 40, 50)])
        world.apply(brush, [(x, 35), (x + 9, 44)])
    for _ in range(32):
        world.apply(Raise(3), (400, 70))
    world.save(tmp_path / "a.sculpt")
    assert World.open(tmp_path / "a.sculpt").replay().digest() == world.digest()


@pytest.mark.parametrize(("kind", "name"), [(Stamp, "image"), (Raise, "alpha"), (Add, "shape"), (Add, "mesh")])
def test_a_stored_step_never_reads_a_file(kind, name, tmp_path):
    Image.new("L", (4, 4), 9).save(tmp_path / "a.png")
    stored = to_json(Step(kind(5), (1, 1)))
    stored["settings"][name] = str(tmp_path / "a.png")
    with pytest.raises(SculptError, match=f"{name} cannot be"):
        from_json(stored)


@pytest.mark.parametrize(
    ("cause", "attempt"),
    [
        ("swap them", lambda w: Raise(5, slope_range=(40, 10))),
        ("between 0 and 90", lambda w: Smooth(5, slope_range=(0, 120))),
        ("must be a pair", lambda w: Flatten(5, height_range=3)),
        ("must be a number", lambda w: Flatten(5, height_range=([1, 2], 3))),
        ("no such local file", lambda w: Raise(5, alpha="missing.png")),
        (r"\[row, col\]", lambda w: Stamp(5, np.ones((4, 4, 3)))),
        ("NaN", lambda w: Stamp(5, [[np.nan]])),
        ("'subtract'", lambda w: Stamp(5, [[1]], mode="multiply")),
        ("needs an image", lambda w: w.apply(Stamp(5), (9, 9))),
        ("limit of 65536", lambda w: w.apply(Stamp(5, [[1]], 1e6), (9, 9))),
        ("limit of 65536", lambda w: w.apply(Ramp(5), [(9, 0, 9), (20, 1e6, 9)])),
        ("far finer", lambda w: w.apply(Terrace(5, 1e-9), (9, 9))),
        ("do not fit", lambda w: w.set_heights(HEIGHTS.T)),
        ("do not fit", lambda w: w.set_heights([[1]], (-1, 0))),
        (r"\[0, 1\] is nan", lambda w: w.set_heights([[1, np.nan]])),
        (r"\[row, col\]", lambda w: w.set_heights([1, 2])),
        (r"\[row, col\]", lambda w: w.set_heights(np.ones((0, 3)))),
        ("limit of 65536", lambda w: w.set_heights([[1e6]])),
    ],
)
def test_bad_input_is_named_and_changes_nothing(cause, attempt):
    world = World.from_heights(HEIGHTS)
    with pytest.raises(SculptError, match=cause):
        attempt(world)
    assert not world.history and (world.heights() == HEIGHTS).all()


def test_the_gaps_of_a_stamped_elevation_model_are_its_lowest_ground(tmp_path):
    heights = np.full((20, 20), 300, np.float32)
    heights[8:12, 8:12], heights[:3] = 400, -9999
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 20, 20, 1, transform=rasterio.Affine.scale(2), dtype="float32", nodata=-9999
    ) as dataset:
        dataset.write(heights, 1)
    np.testing.assert_array_equal(Stamp(9, tmp_path / "a.tif").image.array, heights == 400)


@pytest.mark.parametrize("kind", [Noise, NoiseVolume])
def test_noise_is_scaled_to_its_brush_by_default(kind):
    results = []
    for cell in (1 / 16, 32):
        world = World.from_heights(np.zeros((65, 65)), cell)
        world.apply(kind(20 * cell, cell), (32 * cell, 32 * cell))
        results.append(world.heights() / cell)
        assert world.replay().digest() == world.digest()
    np.testing.assert_allclose(*results, atol=1e-3)
    assert results[0].min() < -0.2 and results[0].max() > 0.2
