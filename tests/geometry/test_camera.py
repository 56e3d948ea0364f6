"""From pixels to rays and back."""

import numpy as np
import pytest

from sculpt import Camera, Raise, SculptError, World
from tests.worlds import rolling

SIZE = (640, 360)
CAMERAS = [
    Camera((60, 70, 190), (75, 15, 70)),
    Camera((5, 90, 5), (5, 0, 5), fov=120),
    Camera((5, -3, 5), (5, 9, 5), fov=2),
    Camera((5e7, 300, 5e7), (5e7 + 0.2, 300.1, 5e7 - 0.1)),
]


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_ray_lands_on_its_pixel_by_the_matrix_and_by_the_inverse(camera):
    pixels = np.random.default_rng(0).uniform(-0.5, 1.5, (4, 5, 2)) * SIZE
    rays = camera.rays(pixels, SIZE)
    np.testing.assert_allclose(np.linalg.norm(rays, axis=-1), np.ones((4, 5)))
    clip = np.dstack([100 * rays, np.ones((4, 5))]) @ camera.matrix(SIZE[0] / SIZE[1], camera.position).T
    np.testing.assert_allclose((clip[..., :2] / clip[..., 3:] * (1, -1) + 1) / 2 * SIZE, pixels, atol=1e-6)
    np.testing.assert_allclose(camera.pixels(camera.position + 100 * rays, SIZE), pixels, atol=1e-5)
    assert np.isnan(camera.pixels([camera.position, camera.position - rays[0, 0]], SIZE)).all()


def test_pixels_count_right_and_down_from_the_top_left_corner():
    camera = Camera((1, 2, 3), (1, 2, 0), fov=90)
    ways = np.array([(-2, 1, -1), (0, 0, -1), (2, -1, -1)])
    rays = camera.rays([(0, 0), (100, 50), (200, 100)], (200, 100))
    np.testing.assert_allclose(rays, ways / np.linalg.norm(ways, axis=1, keepdims=True), atol=1e-12)
    assert camera.rays((3, 4), SIZE).shape == (3,) and camera.pixels((0, 0, 0), SIZE).shape == (2,)
    assert camera.rays(np.zeros((0, 2)), SIZE).shape == (0, 3)


def test_a_click_picks_the_ground_that_is_drawn_there():
    world, camera = World.from_heights(rolling()), Camera((60, 200, 150), (75, 15, 70))
    ground = world.drape([(40, 50), (110, 90)])
    hits = world.raycast(camera.position, camera.rays(camera.pixels(ground, SIZE), SIZE))
    np.testing.assert_allclose(hits.position, ground, atol=0.01)

    before = world.render(camera=camera, size=(160, 90), lod=0).astype(int)
    world.apply(Raise(4, 2), world.raycast(camera.position, camera.rays((95.5, 30.5), (160, 90))).position[::2])
    change = abs(world.render(camera=camera, size=(160, 90), lod=0) - before).sum(axis=2)
    assert np.unravel_index(change.argmax(), change.shape) == pytest.approx((30, 95), abs=2)


@pytest.mark.parametrize(
    ("name", "pixels", "size"),
    [
        ("pixels", 3, SIZE),
        ("pixels", (1, 2, 3), SIZE),
        ("pixels", (1, np.nan), SIZE),
        ("pixels", "middle", SIZE),
        ("size", (1, 2), 16 / 9),
        ("size", (1, 2), (640, 0)),
        ("size", (1, 2), (np.inf, 360)),
    ],
)
def test_bad_arguments_are_named(name, pixels, size):
    with pytest.raises(SculptError, match=name):
        CAMERAS[0].rays(pixels, size)


@pytest.mark.parametrize(("size", "way"), [((1280, 720), (1, -1, 0)), ((300, 900), (0, -1, 0))])
def test_a_framing_camera_shows_all_its_points_and_fills_the_picture(size, way):
    points = np.random.default_rng(1).normal(0, (90, 10, 40), (50, 3)) + 1000
    places = Camera.framing(points, size, way).pixels(points, size) / size
    assert (abs(places - 0.5) < 0.4401).all() and np.ptp(places, axis=0).max() == pytest.approx(0.88)
    in_a_line = np.outer([1, 9], way)
    assert np.isfinite(Camera.framing(in_a_line, size, way).pixels(in_a_line, size)).all()
    with pytest.raises(SculptError, match="two different places"):
        Camera.framing([(1, 2, 3)] * 2)
