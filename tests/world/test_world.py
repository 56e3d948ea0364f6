import gc

import numpy as np
import pytest
import rasterio
import trimesh

from sculpt import Carve, Raise, SculptError, SculptWarning, World
from sculpt.gpu import device
from tests.worlds import field_of, rolling


@pytest.mark.parametrize("suffix", [".glb", ".ply", ".obj", ".stl"])
def test_a_saved_solid_is_watertight_to_another_reader(tmp_path, suffix):
    world = World.from_heights(rolling((70, 80)) * 0.1, 0.1)
    world.apply(Carve(0.6), [(0, 1.2, 3), (7.9, 1.5, 4)])
    mesh = world.mesh(closed=True)
    mesh.save(tmp_path / f"solid{suffix}")
    loaded = trimesh.load(tmp_path / f"solid{suffix}", force="mesh")
    assert loaded.is_volume and len(loaded.faces) == len(mesh.triangles)


def test_a_geotiff_keeps_its_scale_and_place(tmp_path):
    heights, transform = rolling((40, 50)), rasterio.Affine(2, 0, 499_999, 0, -2, 5_000_001)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 50, 40, 1, "EPSG:32632", transform, "float32") as file:
        file.write(heights, 1)
    world = World.from_file(tmp_path / "a.tif")
    np.testing.assert_array_equal(world.heights(), heights)
    assert (world.cell_size, world.notes) == (2, ())
    assert world.from_geo(9, 45.1534772) == pytest.approx((0, 0), abs=0.05)


def test_what_is_assumed_is_told(data):
    with pytest.warns(SculptWarning, match="cell size"):
        world = World.from_file(data / "heightmap/worldcreator_ridged_2048_g16.png", height_range=(0, 400))
    heights = world.heights()
    assert (heights.shape, heights.min(), heights.max(), len(world.notes)) == ((2048, 2048), 0, 400, 1)


@pytest.mark.parametrize("ending", ["close", "drop"])
def test_a_finished_world_gives_its_memory_back_at_once(ending):
    def used_after_one():
        world = World.from_heights(rolling())
        memory = field_of(world).gpu.memory
        world.apply(Carve(9), (64, 64))
        with world.stroke(Raise(9)) as stroke:
            stroke.to((64, 64))
        world.render(size=(32, 32))
        if ending == "close":
            world.close()
            with pytest.raises(SculptError, match="closed"):
                world.heights()
        else:
            del world, stroke
        memory.drop_scratch()
        return memory.used

    gc.collect()
    gc.disable()
    try:
        used_after_one()  # What the device keeps for all worlds is made by the first.
        before = device.current().memory.used
        assert used_after_one() == before
    finally:
        gc.enable()


def test_closing_ends_an_open_stroke():
    with World.from_heights(rolling()) as world:
        started, waiting = world.stroke(Raise(5)), world.stroke(Raise(5))
        started.to((9, 9))
    for stroke in (started, waiting):
        with pytest.raises(SculptError, match=r"ended|closed"):
            stroke.to((20, 20))
