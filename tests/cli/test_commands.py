import inspect
import re
from functools import partialmethod
from importlib.metadata import version

import numpy as np
import pytest
import trimesh
from PIL import Image
from rich.progress import Progress

from sculpt import EXPORT_SUFFIXES, PRESETS, Carve, World, export_options
from sculpt.cli.convert import convert
from sculpt.cli.demo import Sculpture
from sculpt.cli.main import main
from tests.worlds import rolling


@pytest.fixture
def heightmap(tmp_path):
    path = tmp_path / "terrain.png"
    Image.fromarray((rolling((70, 90)) * 1000).astype(np.uint16)).save(path)
    return str(path)


def assert_tunnel_and_arch(world):
    sculpture = Sculpture(world)
    for brush, path in sculpture.strokes():
        world.apply(brush, path)
    for inside in (sculpture.at(-0.9, 0.3, 0.2), sculpture.at(1.15, 0.4, 0.3)):
        hits = world.raycast(inside, [(0, 1, 0), (0, -1, 0), np.subtract(sculpture.camera().position, inside)])
        assert world.distance(inside) > 0 and hits.hit[:2].all()
        assert hits.distance[2] > np.linalg.norm(inside - sculpture.camera().position)


@pytest.mark.parametrize(("seed", "kind"), [(0, "mountains"), (1, "mountains"), (2, "island")])
def test_the_camera_sees_into_the_tunnel_and_under_the_arch(seed, kind):
    assert_tunnel_and_arch(World.generate(seed=seed, kind=kind))


def test_the_demo_on_the_real_heightmap(data):
    assert_tunnel_and_arch(World.from_file(data / "heightmap/worldcreator_ridged_2048_g16.png", 1, (0, 400)))


def test_demo_writes_a_solid_and_a_picture(tmp_path, capsys, heightmap):
    out = tmp_path / "new folder"
    assert main(["demo", heightmap, "--height-range", "-5", "40", "--out", str(out), "--size", "320", "180", "-v"]) == 0
    assert trimesh.load(out / "terrain.glb", force="mesh").is_volume
    assert World.open(out / "terrain.sculpt").undo()
    assert Image.open(out / "terrain.png").size == (320, 180)
    assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == [
        "note:",
        "load",
        "sculpt",
        "save",
        "render",
        "mesh",
        "write",
    ]


def test_convert_passes_the_reading_options_on(tmp_path, heightmap):
    options = [
        "--cell-size",
        "2",
        "--height-range",
        "0",
        "65.535",
        "--crop",
        "20",
        "20",
        "100",
        "60",
        "--resample",
        "4",
    ]
    assert main(["convert", heightmap, str(tmp_path / "a.PLY"), *options]) == 0
    mesh = trimesh.load(tmp_path / "a.PLY")
    assert len(mesh.vertices) == 21 * 11 and mesh.bounds[1, ::2].tolist() == [80, 40]


def test_convert_at_a_level_and_render_a_debug_view(tmp_path, heightmap):
    for lod in "02":
        assert main(["convert", heightmap, str(tmp_path / f"{lod}.stl"), "--lod", lod, "--no-closed"]) == 0
    fine, coarse = (trimesh.load(tmp_path / f"{lod}.stl") for lod in "02")
    assert len(coarse.faces) == pytest.approx(len(fine.faces) / 16, rel=0.1)
    assert main(["render", heightmap, str(tmp_path / "a.png"), "--size", "64", "48", "--debug", "kind"]) == 0
    red, green, _ = Image.open(tmp_path / "a.png").convert("RGB").getpixel((32, 24))
    assert green > red + 50


def test_worlds_go_in_and_out_of_the_commands(tmp_path, capsys, heightmap):
    first, second = str(tmp_path / "a.sculpt"), str(tmp_path / "b.SCULPT")
    assert main(["convert", heightmap, first, "--cell-size", "2", "--height-range", "0", "50", "-v"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == ["load", "save"]
    world = World.open(first)
    world.apply(Carve(8), (40, 40))
    world.save(first)
    assert main(["convert", first, second, "--no-history"]) == main(["convert", second, str(tmp_path / "a.glb")]) == 0
    assert len(trimesh.load(tmp_path / "a.glb", force="mesh").faces) == len(world.mesh().triangles)
    assert main(["render", second, str(tmp_path / "a.png"), "--size", "32", "32"]) == 0
    for file, steps in ((first, 1), (second, 0)):
        assert main(["info", file]) == 0 and f"{steps} steps" in capsys.readouterr().out
    for wrong in (["info", first, "--resample", "4"], ["convert", first, second, "--lod", "1"]):
        assert main(wrong) == 1 and "leave" in capsys.readouterr().err


def test_convert_to_heightmaps_maps_and_presets(tmp_path, capsys, heightmap):
    source = [heightmap, "--cell-size", "2", "--height-range", "0", "65.535"]
    assert main(["convert", *source, str(tmp_path / "a.r16"), "--out-range", "0", "131.07"]) == 0
    codes = np.fromfile(tmp_path / "a.r16", "<u2").reshape(70, 90)
    assert np.abs(codes - np.array(Image.open(heightmap)) / 2).max() <= 0.5
    out, error = capsys.readouterr()
    assert "a.r16, a.r16.txt" in out and "note: the height range is 0 to 131.07 m" in error
    assert main(["convert", *source, str(tmp_path / "a.png"), "--map", "normal"]) == 0
    assert Image.open(tmp_path / "a.png").mode == "RGB"
    assert main(["convert", *source, str(tmp_path), "--preset", "unity", "--fit", "tiles", "--size", "33"]) == 0
    out, error = capsys.readouterr()
    assert len(list(tmp_path.glob("height_*.raw"))) == 9 and "19 files" in out and "terrain size: 64, " in error
    assert main(["convert", str(tmp_path / "height_x0_y0.raw"), str(tmp_path), "--preset", "unity"]) == 1
    assert "overwrite the input" in capsys.readouterr().err


def test_convert_has_every_export_option():
    flags = {*inspect.signature(convert).parameters}
    assert all(flags.issuperset(export_options(target)) for target in (*EXPORT_SUFFIXES, *PRESETS))


def test_a_terminal_gets_the_share_done(tmp_path, monkeypatch, capsys, heightmap):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(Progress, "update", partialmethod(Progress.update, refresh=True))
    assert main(["convert", heightmap, str(tmp_path / "a"), "--preset", "godot"]) == 0
    shown = [int(share) for share in re.findall(r"(\d+)%", capsys.readouterr().err)]
    assert shown == sorted(shown) and len(set(shown)) > 4 and shown[-1] == 100


def test_render_and_info(tmp_path, capsys, heightmap):
    view = ["--eye", "0", "50", "0", "--target", "40", "0", "40"]
    assert main(["render", heightmap, str(tmp_path / "a.jpg"), "--size", "64", "48", *view]) == 0
    assert Image.open(tmp_path / "a.jpg").size == (64, 48)
    assert main(["info", heightmap, "--cell-size", "2"]) == 0
    out = capsys.readouterr().out
    assert "70 rows x 90 columns" in out and "178 m east x 138 m south" in out and "device" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo missing.png", "missing.png"),
        ("demo --resample 2", "no file"),
        ("demo terrain.png --out .", "overwrite"),
        ("demo --size 8 8 --out junk.png", "junk.png"),
        ("info junk.png", "junk.png"),
        ("info terrain.png --cell-size nan", "cell_size"),
        ("info terrain.png --cell-size wide", "--cell-size"),
        ("info terrain.png --nodata maybe", "nodata"),
        ("render terrain.png terrain.png", "overwrite"),
        ("render terrain.png a.png --eye 1 2 3", "--target"),
        ("convert terrain.png a.xyz", ".glb"),
        ("convert terrain.png folder", "--preset"),
        ("convert terrain.png a --preset cry", "unity"),
        ("convert terrain.png a.png --preset unity --height-range 0 9 --cell-size 1", "folder"),
        ("convert missing.png a.png --max-error 1", "--max-error"),
        ("convert missing.png a.exr --out-range 0 1", "--out-range"),
        ("convert missing.png a.glb --no-history", "--no-history"),
        ("convert terrain.png", "Missing"),
        ("explode", "explode"),
    ],
)
def test_errors_are_one_line(tmp_path, monkeypatch, capsys, heightmap, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk.png").write_text("not a picture")
    assert main(arguments.split()) != 0
    error = capsys.readouterr().err
    assert error.count("\n") == 1 and cause in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["junk.png", "terrain.png"]


def test_the_version_is_printed(capsys):
    assert main(["--version"]) == 0 and capsys.readouterr().out == f"sculpt {version('sculpt')}\n"
