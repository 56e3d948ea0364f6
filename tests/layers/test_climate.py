"""The layers mean what the manual says."""

import numpy as np
import pytest

from sculpt import Look, PaintBiome, SculptError, SculptWarning, World
from sculpt.layers.biomes import BIOMES, Biome

NAMES = [biome.name for biome in BIOMES]


def cone(side=257, cell_size=1.0):
    z, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    return World.from_heights(np.maximum(0.45 - np.hypot(x, z), 0) * side * cell_size * 0.45, cell_size)


@pytest.mark.parametrize("cell_size", [0.1, 400])
@pytest.mark.parametrize(("wind", "upwind"), [(270, (0, -1)), (0, (-1, 0)), (135, (0.7, 0.7))])
def test_the_windward_side_is_wet_and_the_lee_is_dry(cell_size, wind, upwind):
    world = cone(cell_size=cell_size)
    world.map.set(wind=wind)
    windward, lee = (tuple((128 + side * 40 * np.array(upwind)).astype(int)) for side in (1, -1))
    moisture, biome = world.map.layer("moisture"), world.map.layer("biome")
    assert moisture[windward] > 0.68 and moisture[lee] < 0.2
    assert NAMES[biome[128, 128]] == "snow"


def check_mostly_green_with_cold_summits(world):
    biome, heights = world.map.layer("biome"), world.heights()
    assert np.isin(biome, [NAMES.index(name) for name in ("grassland", "forest", "rainforest", "taiga")]).mean() > 0.6
    assert NAMES[biome.flat[heights.argmax()]] == "snow"


def test_the_defaults_suit_a_generated_world():
    check_mostly_green_with_cold_summits(World.generate())


def test_the_defaults_suit_a_real_range(data):
    with pytest.warns(SculptWarning):
        check_mostly_green_with_cold_summits(World.from_file(data / "hgt/N44W072.hgt", resample=250))


def test_temperature_falls_with_latitude_and_height():
    world = cone()
    world.map.set(latitude=30, latitude_span=60, cooling=10, warmth=1)
    degrees = world.map.layer("temperature")
    assert degrees[-1, 0] == 28 and degrees[0, 0] == pytest.approx(5, abs=0.1) and (np.diff(degrees[:, 0]) > 0).all()
    assert degrees[128, 0] - degrees[128, 128] == pytest.approx(10, rel=0.04)


@pytest.mark.parametrize("shape", [(2, 2), (2, 300), (258, 3)])
def test_flat_and_narrow_worlds_have_every_layer(shape):
    world = World.from_heights(np.full(shape, 100.0))
    layers = {name: world.map.layer(name) for name in world.map.layers}
    assert all(layer.shape[:2] == shape and np.isfinite(layer).all() for layer in layers.values())
    kinds = [(layer.dtype.name, *layer.shape[2:]) for layer in layers.values()]
    assert kinds == [("float32",)] * 5 + [("uint8",)] * 2 + [("uint8", 4)] * 3
    assert not layers["contours"][..., 3].any() and (layers["color"][..., 3] == 255).all()


def test_contours_lie_at_their_heights_across_tile_borders():
    world = World.from_heights(np.tile(np.arange(300) / 2 + 0.1, (3, 1)))
    world.map.set(contour_interval=16)
    assert np.flatnonzero(world.map.layer("contours")[1, :, 3] > 100).tolist() == list(range(32, 300, 32))


def test_biomes_are_the_last_that_suits_or_else_the_nearest():
    world = cone()
    world.map.set(sea_level=2)
    degrees, moisture, is_wet = (
        world.map.layer("temperature"),
        world.map.layer("moisture"),
        world.map.layer("water") > 0,
    )
    before = world.map.layer("biome")
    number = world.map.add_biome(Biome("heath", (4, 9), (0.25, 0.75)))
    suits = (abs(degrees - 6.5) <= 2.5) & (abs(moisture - 0.5) <= 0.25) & ~is_wet
    assert suits.any() and (world.map.layer("biome") == np.where(suits, number, before)).all()
    assert ((before == NAMES.index("water")) == is_wet).all()
    world.map.set(biomes=[Biome("cold", (-50, -2)), Biome("warm", (10, 50)), Biome("moon", automatic=False)])
    assert (world.map.layer("biome") == (degrees >= 4)).all()


def test_painted_and_custom_biomes_undo_and_are_saved(tmp_path):
    world = World.from_heights(np.zeros((257, 321)))
    before = world.map.layer("biome")
    number = world.map.add_biome(Biome("lava field", colour=(1, 0, 0), material="lava", automatic=False))
    for place in [(256, 128), (320, 256)]:
        world.apply(PaintBiome(20, number), place)
    world.apply(PaintBiome(20, 200), (50, 50))  # There is no such biome.
    z, x = np.indices(world.shape)
    away = np.minimum(np.hypot(x - 256, z - 128), np.hypot(x - 320, z - 256))
    painted = world.map.layer("biome")
    assert (painted[away < 18] == number).all() and (painted == before)[away > 20].all()
    assert world.map.layer("color")[128, 256].tolist() == [255, 0, 0, 255]
    world.save(tmp_path / "a.sculpt")
    opened = World.open(tmp_path / "a.sculpt")
    assert opened.map.parameters == world.map.parameters and (opened.map.layer("biome") == painted).all()
    opened.apply(PaintBiome(30, erase=True), (256, 128))
    assert opened.map.layer("biome")[128, 256] == before[128, 256]
    while world.undo():
        pass
    assert (world.map.layer("biome") == before).all() and world.map.parameters["biomes"] == BIOMES


@pytest.mark.parametrize(
    "mistake",
    [
        lambda map: map.set(wind="west"),
        lambda map: map.set(latitude=91),
        lambda map: map.set(contour_interval=0),
        lambda map: map.set(biomes=[]),
        lambda map: map.add_biome("heath"),
        lambda map: map.add_biome(Biome("heath", (9, 4))),
        lambda map: map.add_biome(Biome("heath", colour=(200, 100, 0))),
        lambda map: map.add_biome(Biome("heath", material="peat")),
        lambda map: map.layer("colour"),
        lambda map: map.layer(["color"]),
        lambda map: map.refresh(budget_ms=-1),
    ],
)
def test_mistakes_are_refused(mistake):
    world = World.from_heights(np.zeros((4, 4)))
    with pytest.raises(SculptError):
        mistake(world.map)
    assert not world.history


@pytest.mark.filterwarnings("ignore::sculpt.SculptWarning")
@pytest.mark.parametrize(
    ("name", "latitude"), [("etopo1_1deg", 0), ("eudem_sao_miguel", 37.8), ("linz_lidar_1m", -41.9)]
)
def test_a_georeferenced_world_lies_at_its_own_latitude(data, tmp_path, name, latitude):
    World.from_file(data / f"geotiff/{name}.tif").save(tmp_path / "a.sculpt")
    world = World.open(tmp_path / "a.sculpt").replay()
    assert (own := world.map.parameters["latitude"]) == pytest.approx(latitude, abs=0.05) and not world.history
    world.map.set(latitude=10), world.map.set(latitude=None)
    assert world.map.parameters["latitude"] == own


def test_the_snow_line_and_the_sea_follow_regenerated_land_unless_they_were_set():
    def shown(world):
        return world._scenery.shown_look().snow_line, world.map.parameters["sea_level"]

    world = World.generate((65, 65), 1)
    first = shown(world)
    world.map.set(relief=200)
    assert shown(world) == shown(World.generate((65, 65), 1, relief=200)) != first
    world.map.set(kind="island")
    assert shown(world) == (None, 0)
    world.undo(), world.undo()
    assert shown(world) == first
    world.look = Look(snow_line=3)
    world.map.set(sea_level=1), world.map.set(relief=50)
    assert shown(world) == (3, 1)
