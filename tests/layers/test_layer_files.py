"""Layers as files and as tile pyramids, read back with other libraries."""

import json
import re

import numpy as np
import pytest
import rasterio
from PIL import Image

from sculpt import SculptError, World
from sculpt.cli.main import main


@pytest.fixture(scope="module")
def world():
    return World.generate((260, 600), seed=1, cell_size=2, kind="island")


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "suffix"), [("color", ".png"), ("biome", ".png"), ("flow", ".npy"), ("relief", ".NPY")]
)
def test_exact_files(world, tmp_path, name, suffix):
    file = world.map.export(name, tmp_path / f"a{suffix}").files[0]
    assert ((pixels if suffix == ".png" else np.load)(file) == world.map.layer(name)).all()


def test_a_png_of_numbers_says_what_its_codes_mean(world, tmp_path):
    picture, notes = world.map.export("temperature", tmp_path / "a.png").files
    low, high = map(float, re.search(r"for (\S+) to (\S+)", notes.read_text()).groups())
    assert abs(low + pixels(picture) / 65535 * (high - low) - world.map.layer("temperature")).max() < 1e-3


def test_a_geotiff_has_the_values_their_unit_and_the_cell_size(world, tmp_path):
    assert world.map.export("temperature", tmp_path / "a.tif").files == tuple(tmp_path.iterdir())
    with rasterio.open(tmp_path / "a.tif") as dataset:
        assert (dataset.read(1) == world.map.layer("temperature")).all()
        assert (dataset.units, dataset.res) == (("degree Celsius",), (2, 2))


@pytest.mark.parametrize(
    ("name", "file"), [("color", "a.tif"), ("color", "a.jpg"), ("snow", "a.png"), ("peak", "a.npy")]
)
def test_a_refused_export_writes_nothing(world, tmp_path, name, file):
    with pytest.raises(SculptError):
        world.map.export(name, tmp_path / file)
    assert not list(tmp_path.iterdir())


def test_a_pyramid_holds_the_layer_at_every_zoom(world, tmp_path):
    shares, expected = [], np.pad(world.map.layer("color"), [(0, 1024 - 260), (0, 1024 - 600), (0, 0)])
    files = world.map.tiles("color", tmp_path / "a", 3, shares.append).files
    assert len(files) == len(contents(tmp_path)) == 1 + 6 + 2 + 1 and shares == sorted(shares) and shares[-1] == 1
    for file in files[1:]:
        z, x, y = map(int, file.with_suffix("").parts[-3:])
        level = expected.reshape(256 << z, 4 >> z, 256 << z, 4 >> z, 4).mean(axis=(1, 3))
        assert abs(pixels(file) - level[256 * y :, 256 * x :][:256, :256]).max() <= 2 - z
    world.map.tiles("color", tmp_path / "b", 1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("name", ["height", "temperature", "moisture", "flow", "water", "biome", "contours"])
def test_any_layer_makes_tiles(world, tmp_path, name):
    world.map.tiles(name, tmp_path)
    assert len(np.unique(pixels(tmp_path / "2/1/0.png").view(np.uint32))) > 3


def test_a_pyramid_replaces_only_an_earlier_one_and_only_when_complete(world, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    world.map.tiles("relief", tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ZeroDivisionError):
        world.map.tiles("color", tmp_path, progress=lambda share: 1 / (share < 0.5))
    assert contents(tmp_path) == before
    (tmp_path / "2/notes.txt").write_text("mine")
    with pytest.raises(SculptError, match="would be lost"):
        world.map.tiles("color", tmp_path)
    (tmp_path / "2/notes.txt").unlink()
    World.generate((20, 20)).map.tiles("relief", tmp_path)
    assert set(contents(tmp_path)) == {"index.html", "tiles.json", "0/0/0.png"}
    (tmp_path / "tiles.json").unlink()
    with pytest.raises(SculptError, match="would be lost"):
        world.map.tiles("color", tmp_path)


def test_the_command(world, tmp_path, capsys):
    world.save(file := tmp_path / "a.sculpt")
    command = ["tiles", str(file), str(tmp_path / "out")]
    assert main([*command, "--layer", "contours", "--concurrency", "2", "--verbose"]) == 0
    assert re.search(r"contours +miss.*260 x 600 x 4.*ms\nrefreshed 100", capsys.readouterr().err)
    assert json.loads((tmp_path / "out/tiles.json").read_text())["maxzoom"] == 2
    assert (pixels(tmp_path / "out/2/1/0.png") == world.map.layer("contours")[:256, 256:512]).all()
    for options, status in [(["--layer", "snow"], 1), (["--concurrency", "0"], 2), (["--sea-level", "3"], 1)]:
        assert main(command + options) == status and capsys.readouterr().err.count("\n") == 1


def test_the_height_layer_reads_back_as_a_heightmap(tmp_path):
    world = World.generate((40, 50), cell_size=7)
    world.map.export("height", tmp_path / "h.png")
    again = World.from_file(tmp_path / "h.png")
    assert again.cell_size == 7
    np.testing.assert_allclose(again.heights(), world.heights(), atol=0.01)
