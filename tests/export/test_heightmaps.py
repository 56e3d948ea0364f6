import re
import tracemalloc

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.transform import Affine

from sculpt import EXPORT_SUFFIXES, PRESETS, Add, Carve, Lower, Paint, SculptError, World, export_options
from sculpt.export import sheet
from sculpt.field import queries
from sculpt.geometry.box import Box
from tests.worlds import promote, rolling

pytestmark = pytest.mark.filterwarnings("ignore::sculpt.SculptWarning")


@pytest.fixture(autouse=True)
def many_bands(monkeypatch):
    monkeypatch.setattr(sheet, "_BAND_SAMPLES", 2000)


def noted_range(exported):
    return tuple(map(float, re.search(r"range is (\S+) to (\S+) m", "\n".join(exported.notes)).groups()))


@pytest.mark.parametrize("suffix", [".png", ".r16", ".RAW"])
@pytest.mark.parametrize("level", [-12.25, 3000.574])
def test_codes_come_back_within_half_of_one(tmp_path, suffix, level):
    heights, path = rolling((70, 131), level), tmp_path / f"é a{suffix}"
    exported = World.from_heights(heights, 2.5).export(path)
    low, high = noted_range(exported)
    assert (np.float32(low), np.float32(high)) == (heights.min(), heights.max())
    codes = np.array(Image.open(path)) if suffix == ".png" else np.fromfile(path, "<u2").reshape(70, 131)
    assert (codes.min(), codes.max()) == (0, 65535)
    half = (high - low) / 65535 / 2
    assert np.abs(low + codes * (2 * half) - heights).max() <= half + np.spacing(abs(heights).max()) / 2
    back = World.from_file(path)
    assert (back.cell_size, back.notes) == (2.5, ())
    assert np.abs(back.heights() - heights).max() <= half + np.spacing(abs(heights).max())
    assert exported.files == (path, tmp_path / f"{path.name}.txt")
    assert tuple(exported.files[1].read_text().splitlines()[:-1]) == exported.notes
    assert "70 rows of 131" in exported.notes[0] and "2.5 m" in exported.notes[0]


@pytest.mark.parametrize("suffix", [".r32", ".exr", ".tif", ".tiff", ".npy"])
@pytest.mark.parametrize("scale", [1, 1 / 300], ids=["hills", "under a metre"])
def test_floats_come_back_exactly(tmp_path, suffix, scale):
    heights, path = np.float32(rolling((70, 131), -3) * scale), tmp_path / f"é a{suffix}"
    World.from_heights(heights, 2.5 * scale).export(path)
    back = World.from_file(path)
    assert back.cell_size == 2.5 * scale and np.array_equal(back.heights(), heights)


@pytest.mark.parametrize("suffix", [".png", ".raw"])
def test_options_overrule_what_was_written_beside_a_heightmap(tmp_path, suffix):
    heights = rolling((32, 128))
    (path, _) = World.from_heights(heights, 2.5).export(tmp_path / f"a{suffix}").files
    wider, coded = World.from_file(path, cell_size=4), World.from_file(path, height_range=(0, 1))
    assert wider.cell_size == 4 and np.allclose(wider.heights(), heights, atol=1e-3)
    assert (coded.cell_size, coded.heights().min(), coded.heights().max()) == (2.5, 0, 1)
    assert World.from_file(path, height_unit="m").heights().max() == 65535
    assert np.array_equal(World.from_file(path, crop=(5, 10, 50, 20)).heights(), wider.heights()[4:9, 2:21])
    assert suffix == ".png" or World.from_file(path, shape=(64, 64)).shape == (64, 64)


@pytest.mark.parametrize("suffix", [".png", ".r16", ".exr"])
def test_text_beside_a_heightmap_is_believed_only_while_both_are_as_exported(tmp_path, suffix):
    path, legend = World.from_heights(rolling((513, 513)), 2.5).export(tmp_path / f"a{suffix}").files
    text = legend.read_text()

    def read_with(content):
        legend.write_bytes(content)
        world = World.from_file(path)
        return world.cell_size, any(f"{legend.name!r} beside it was not used" in note for note in world.notes)

    assert read_with(text.replace("\n", " \r\n").encode("utf-8-sig") + b"\r\n") == (2.5, False)
    assert read_with(text.replace("2.5 m", "3.5 m").encode()) == (1, True)
    assert read_with(text.splitlines()[0].encode()) == (1, True)
    assert read_with(b"Cell size: 30 m\n\xff\xfe") == read_with(b"") == (1, False)
    World.from_heights(rolling((513, 513))[::-1]).export(path)
    assert read_with(text.encode()) == (1, True)


@pytest.mark.parametrize("level", [0, -7.5, 4e7])
def test_a_flat_map_comes_back_flat(tmp_path, level):
    for name in ("a.png", "a.raw", "a.r32"):
        World.from_heights(np.full((2, 8), level), 1000).export(tmp_path / name)
        assert np.array_equal(World.from_file(tmp_path / name).heights(), np.full((2, 8), level))


def test_a_chosen_range_must_hold_the_terrain(tmp_path):
    world = World.from_heights([[0, 10, 20], [30, 40, 50]])
    world.export(tmp_path / "a.r16", height_range=(-10, 645.35))
    assert np.fromfile(tmp_path / "a.r16", "<u2").tolist() == [1000, 2000, 3000, 4000, 5000, 6000]
    for wrong in ((1, 50), (0, 49), (50, 0), 5, (0, np.inf), "ab"):
        with pytest.raises(SculptError, match="height_range"):
            world.export(tmp_path / "b.r16", height_range=wrong)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32632", Affine(5, 0, 400_000, 0, -5, 5_100_000)),
        ("EPSG:2227", Affine(10, 0, 6_000_000, 0, -10, 2_100_000)),
        ("EPSG:2227+6360", Affine(10, 0, 6_000_000, 0, -10, 2_100_000)),
        ("EPSG:4326", Affine(0.001, 0, 7, 0, -0.001, 46)),
        ("EPSG:3857", Affine(20, 0, 800_000, 0, -20, 5_800_000)),
    ],
)
def test_georeferencing_returns(tmp_path, crs, transform):
    profile = {"width": 60, "height": 40, "count": 1, "dtype": "float32", "crs": crs, "transform": transform}
    with rasterio.open(tmp_path / "in.tif", "w", **profile) as dataset:
        dataset.write(rolling((40, 60)), 1)
        place, crs, first = dataset.lnglat(), dataset.crs, dataset.xy(0, 0)
    world = World.from_file(tmp_path / "in.tif")
    world.save(tmp_path / "a.sculpt")
    World.open(tmp_path / "a.sculpt").export(tmp_path / "out.tif")
    with rasterio.open(tmp_path / "out.tif") as dataset:
        assert dataset.crs == crs and dataset.xy(0, 0) == pytest.approx(first, abs=1e-6)
        assert crs.is_geographic or dataset.transform.almost_equals(transform)
    back = World.from_file(tmp_path / "out.tif")
    assert back.cell_size == pytest.approx(world.cell_size) and np.array_equal(back.heights(), world.heights())
    assert back.from_geo(*place) == pytest.approx(world.from_geo(*place), abs=0.01)


def test_only_real_caves_are_reported_as_left_out(tmp_path):
    world = World.from_heights(rolling((100, 140)))
    promote(world)
    world.apply(Carve(12), world.drape((100, 64), 7))
    assert "left out" not in " ".join(world.export(tmp_path / "a.npy").notes)
    world.apply(Lower(30, 25), (64, 64))
    world.apply(Add(5), (64, 60, 30))
    exported, heights = world.export(tmp_path / "a.png"), world.heights()
    assert np.float32(noted_range(exported)).tolist() == [heights.min(), heights.max()]
    assert 80 < int(re.search(r"in (\d+) cells were left out", exported.notes[-1])[1]) < 120
    world.export(tmp_path / "a.npy")
    assert np.array_equal(np.load(tmp_path / "a.npy"), heights) and heights[30, 64] == pytest.approx(65, abs=0.1)


def test_normals_face_down_the_slope(tmp_path):
    z, x = np.indices((50, 90)) * 2.0
    world = World.from_heights(0.5 * x + 0.01 * z * z, 2)
    world.export(tmp_path / "a.png")
    assert list(world.export(tmp_path / "a.png", map="normal").files) == list(tmp_path.iterdir())
    found = np.array(Image.open(tmp_path / "a.png")) / 127.5 - 1
    expected = np.stack([np.full_like(x, -0.5), 0.02 * z, np.ones_like(x)], -1)
    expected /= np.linalg.norm(expected, axis=-1, keepdims=True)
    assert np.abs(found - expected)[1:-1].max() < 0.0041


def test_splat_maps_sum_to_one_and_hold_the_paint(tmp_path):
    world = World.from_heights(rolling((50, 90)), 2)
    assert world.export(tmp_path / "a.png", map="splat").files == (tmp_path / "a.png",)
    world.apply(Paint(16, material="ice", strength=1, hardness=0.5), (140, 30))
    exported = world.export(tmp_path / "a.png", map="splat")
    assert [file.name for file in exported.files] == ["a.png", "a_2.png"] and "clay, ice" in exported.notes[1]
    first, last = (np.array(Image.open(file)) for file in exported.files)
    assert (first.sum(axis=2) + last.sum(axis=2) == 255).all()
    assert last[15, 70].tolist() == [0, 255, 0, 0] and not last[25:].any() and not last[:, :60].any()


@pytest.mark.parametrize("suffix", [".png", ".r16", ".exr", ".tif", ".npy"])
def test_heights_stream_and_report_progress(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(sheet, "_BAND_SAMPLES", 1 << 14)
    world, shares = World.from_heights(rolling((1100, 1000))), []
    World.from_heights(np.eye(2)).export(tmp_path / f"a{suffix}")
    tracemalloc.start()
    world.export(tmp_path / f"a{suffix}", progress=shares.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6  # The heights are 4.4 MB, and their codes 2.2.
    assert shares[-1] == 1 and 0 < np.diff([0, *shares]).min() <= np.diff([0, *shares]).max() < 0.07


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.xyz", {}, r"\.png.*preset"),
        ("a.png", {"colour": 1}, "'colour'.*map, height_range"),
        ("a.exr", {"height_range": (0, 1)}, "'height_range'"),
        ("a.r16", {"map": "normal"}, "'map'"),
        ("a.png", {"map": "bump"}, "splat"),
        ("a.png", {"map": "normal", "height_range": (0, 1)}, "'height_range'"),
        ("a.glb", {"fit": "pad"}, "'fit'"),
        ("a", {"preset": "blender"}, "unity, unreal"),
        ("a.png", {"preset": "unity"}, "folder"),
        ("a", {"preset": "godot", "fit": "tiles"}, "'fit'"),
        ("a/b", {"preset": "unity", "fit": "crop"}, "resample"),
        ("a", {"preset": "unity", "size": 100}, "33, 65"),
        ("a", {"preset": "unity", "size": 33}, "tiles"),
        ("\udcff/a.exr", {}, "cannot write"),
        ("a\0.png", {}, "file name"),
        ("a" * 300 + ".png", {}, "cannot write"),
        ("a" * 300, {"preset": "mujoco"}, "cannot write"),
    ],
)
def test_wrong_requests_are_refused_by_name(tmp_path, name, options, cause):
    with pytest.raises(SculptError, match=cause):
        World.from_heights(rolling((20, 40))).export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", [*EXPORT_SUFFIXES, *PRESETS])
def test_every_target_takes_its_own_defaults(tmp_path, target):
    preset = target if target in PRESETS else None
    exported = World.from_heights([[0, 1], [2, 4]]).export(tmp_path / f"a{target}", preset, **export_options(target))
    assert exported.files and all(file.stat().st_size for file in exported.files)


@pytest.mark.parametrize("shape", [(2, 2), (129, 65), (66, 130), (1100, 4200)], ids=str)
def test_any_window_of_heights_is_that_part_of_the_whole(shape):
    """The last has runs of tiles that cross from one page to the next."""
    rng = np.random.default_rng(0)
    heights = rng.random(shape, np.float32)
    world = World.from_heights(heights)
    assert np.array_equal(world.heights(), heights)
    with world._reading() as mesher:
        for _ in range(60):
            edges = (np.clip(64 * rng.integers(0, n // 64 + 2, 2) + rng.integers(-1, 2, 2), 0, n - 1) for n in shape)
            (z0, z1), (x0, x1) = (np.sort(ends) + (0, 1) for ends in edges)
            found = queries.heights(mesher.field, Box(*map(int, (x0, 0, z0, x1, 1, z1))))
            assert np.array_equal(found, heights[z0:z1, x0:x1])


@pytest.mark.filterwarnings("ignore::sculpt.SculptWarning")
def test_a_crop_of_a_grid_in_degrees_comes_back_on_its_own_samples(tmp_path):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.01, 0, 10, 0, -0.01, 62)}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 200, 200, 1, dtype="float32", **place) as dataset:
        dataset.write(rolling((200, 200)), 1)
    world = World.from_file(tmp_path / "a.tif", crop=(0, 0, 90_000, 40_000), resample=500, sea_level=19)
    assert world.map.parameters["sea_level"] == 19 and not world.history
    world.export(tmp_path / "b.tif")
    again = World.from_file(tmp_path / "b.tif")
    assert again.digest() == world.digest() and again.from_geo(10.5, 61.9) == pytest.approx(world.from_geo(10.5, 61.9))
    with rasterio.open(tmp_path / "b.tif", "r+") as dataset:
        dataset.transform = rasterio.Affine(*np.multiply(dataset.transform[:6], (2, 1, 1, 1, 2, 1)))
    assert World.from_file(tmp_path / "b.tif").cell_size == pytest.approx(1000, rel=0.01)
