"""Sun, sea, snow, fog and quality."""

import io

import numpy as np
import pytest
from PIL import Image

from sculpt import Add, Camera, Carve, Look, World
from tests.pictures import SIZE, read, targets

ABOVE = Camera((64, 500, 64), (64, 0, 64), fov=np.degrees(2 * np.arctan(64 / 500)))


def from_above(world, **look):
    """A pixel to a cell, as [z, x]."""
    world.look = Look(**look)
    return world.render(camera=ABOVE, size=(128, 128))[..., :3].astype(int)


@pytest.mark.parametrize(("azimuth", "shadow"), [(0, (84, 64)), (90, (64, 44)), (225, (50, 78))])
def test_shadows_fall_away_from_the_sun(azimuth, shadow):
    world = World.from_heights(np.zeros((129, 129)))
    world.apply(Add(5), (64, 20, 64))
    green = from_above(world, sun_azimuth=azimuth, sun_elevation=45)[..., 1]
    assert green[shadow] < green[128 - shadow[0], 128 - shadow[1]] - 30


def test_sea_sand_grass_and_snow_lie_in_order_up_a_slope():
    world = World.from_heights(np.tile(np.arange(129) * 0.2, (129, 1)))
    world.map.set(sea_level=5)
    row = from_above(world, snow_line=18).mean(axis=0)
    sea, sand, grass, snow = row[[10, 25, 60, 120]]
    assert sea[2] > sea[0] + 20 and sand[0] > sand[1] > sand[2] and grass[1] > grass[0] and snow.min() > 200
    world.undo()
    bare = from_above(world, snow_line=18, snow=False).mean(axis=0)
    assert (bare[:, 1] > bare[:, 2]).all() and bare.max() < 200


def test_the_sea_reaches_the_horizon_and_leaves_a_cave_under_it_dry():
    world = World.generate((129, 129), kind="island")
    assert [each.map.parameters["sea_level"] for each in (world, World.generate((9, 9), kind="plains"))] == [0, None]
    world.apply(Carve(9), [(50, -30, 64), (80, -30, 64)])
    views = Camera((64, 200, 400), (64, 0, 1000)), Camera((50, -28, 64), (80, -32, 64))
    wet = [world.render(camera=camera, size=SIZE).astype(int) for camera in views]
    world.map.set(sea_level="none")
    dry = [world.render(camera=camera, size=SIZE).astype(int) for camera in views]
    assert (dry[0] - wet[0])[-20:, :, 0].min() > 40 and (dry[0] == wet[0])[:5].all()
    assert (wet[1][..., 0] >= wet[1][..., 2]).all()


def test_fog_thickens_toward_the_colour_of_the_sky():
    world = World.from_heights(np.zeros((129, 129)))
    clear, light, thick = (from_above(world, fog=fog)[..., 2].mean() for fog in (0, 1, 30))
    assert clear + 5 < light < thick - 50


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
def test_a_cave_is_dark_but_shows_its_shape(quality):
    world = World.from_heights(np.full((129, 129), 40.0))
    world.apply(Carve(9), [(20, 0, 64), (110, 0, 64)])
    world.quality = quality
    cave = world.render(camera=Camera((30, 0, 64), (110, 0, 64), 80), size=SIZE)[..., :3].mean(axis=2)
    assert 15 < cave.mean() < 0.75 * from_above(world).mean() and np.ptp(cave) > 20


def test_close_ground_is_as_sharp_at_the_far_corner_of_a_world():
    def roughness(x):
        camera = Camera((x, 2, 4), (x, 0, 4.1))
        return abs(np.diff(world.render(camera=camera, size=SIZE)[..., 1].astype(int), 2)).mean()

    world = World.from_heights(np.zeros((9, 65_537)))
    assert roughness(65_530) == pytest.approx(roughness(10), rel=0.25) and roughness(10) > 0.5


def test_a_software_device_draws_frames_lightly_and_pictures_well(host):
    world, camera = World.generate((257, 257)), Camera((128, 400, 900), (128, 0, 128))
    colour, depth = targets(host)
    frames = {}
    for world.quality in ("auto", "low", "high"):
        world.draw(colour, depth, camera, lod=6)  # So that no hysteresis carries over.
        frames[world.quality] = world.draw(colour, depth, camera).triangles, read(host, colour, np.uint8).tobytes()
    assert frames["low"][0] < frames["high"][0] / 2
    assert frames["auto"] == frames["low" if host.adapter.info["adapter_type"] == "CPU" else "high"]
    best, world.quality = world.render(size=SIZE), "auto"
    np.testing.assert_array_equal(world.render(size=SIZE), best)


def test_a_notebook_shows_a_picture():
    world = World.generate((65, 65))
    assert Image.open(io.BytesIO(world._repr_png_())).size == (800, 450)
    world.close()
    assert world._repr_png_() is None


@pytest.mark.parametrize(("level", "cell"), [(0, 230.0), (412.3, 1.0)])
def test_a_sea_stored_as_level_ground_looks_like_the_open_sea(level, cell):
    z, x = np.mgrid[-40:41, -40:41]
    island = cell * np.maximum(8 - np.hypot(x, z), 0)
    camera = Camera(np.array([40, 90, 130]) * cell + (0, level, 0), (40 * cell, level, 40 * cell))
    pictures = []
    for floor in (0, -8 * cell):
        world = World.from_heights(level + np.where(island > 0, island, floor), cell)
        world.map.set(sea_level=level)
        pictures.append(world.render(camera=camera, size=(160, 90)).astype(int))
    assert (abs(pictures[0] - pictures[1]).max(axis=2) > 30).mean() < 0.02


@pytest.mark.parametrize("kind", ["island", "mountains"])
def test_a_new_look_keeps_the_sea_the_snow_and_the_materials(kind):
    world = World.generate((65, 65), kind=kind)
    world.set_material("grass", (1, 0, 1))
    picture, water = world.render(size=SIZE), world.map.layer("water")
    world.look = Look()
    np.testing.assert_array_equal(world.render(size=SIZE), picture)
    np.testing.assert_array_equal(world.map.layer("water"), water)
    world.set_material("grass")
    assert world.look == Look()
