import json
import tracemalloc
from itertools import product

import numpy as np
import pytest
import trimesh

from sculpt import Camera, SculptError, World, marching_cubes
from sculpt.export import bands, meshes
from sculpt.formats import glb
from sculpt.formats import meshes as writers
from tests.export.mesh_files import cave_world, primitives, read, triangle_set, validator_findings, welded
from tests.meshes import areas, assert_closed, unpaired_edges, volume
from tests.worlds import names_in, rolling


@pytest.fixture(scope="module")
def world():
    return cave_world((140, 150))


@pytest.fixture
def narrow_bands(monkeypatch):
    monkeypatch.setattr(bands, "BAND_TRIANGLES", 1)


@pytest.mark.parametrize(
    ("suffix", "lod", "closed"),
    [
        (".glb", 0, True),
        (".GLB", 1, False),
        (".ply", [[1, 0, 1], [2, 1, 2], [3, 2, 3]], True),
        (".ply", [[2, 3, 3], [3, 2, 2], [2, 1, 1]], True),
        (".ply", Camera((0, 40, -900), (50, 10, 50)), False),
        (".obj", 2, True),
    ],
)
def test_bands_add_up_to_the_worlds_mesh(world, tmp_path, narrow_bands, suffix, lod, closed):
    shares = []
    (file,) = world.export(tmp_path / f"a{suffix}", lod=lod, closed=closed, progress=shares.append).files
    found, surface = read(file), world.mesh(lod)
    assert len(found.vertices) == len(world.mesh(lod, closed).vertices)
    count = len(surface.triangles)
    assert np.array_equal(
        triangle_set(type(found)(found.vertices, None, found.triangles[:count])), triangle_set(surface)
    )
    if closed:
        assert_closed(found)
        assert volume(found) == pytest.approx(volume(world.mesh(lod, closed)))
    assert shares == sorted(shares) and 0 < shares[0] < 0.5 and shares[-1] == 1


def test_the_validator_accepts_every_form_of_gltf(world, tmp_path, narrow_bands):
    forms = [
        {},
        {"look": "plain", "closed": True},
        {"look": "textures", "texture_size": 150, "closed": True},
        {"tile": 128, "lod": 2, "lods": 2},
        {"tile": 128, "lod": 3, "lods": 2, "texture_size": 16, "closed": True},
        {"max_error": 0.5, "lod": 2, "texture_size": 64},
        {"max_error": 0.5, "lod": 2, "look": "colours", "closed": True},
    ]
    for number, options in enumerate(forms):
        world.export(tmp_path / f"{number}.glb", **options)
    World.from_heights(np.zeros((2, 2))).export(tmp_path / "least.glb", look="textures")
    world.mesh(closed=True).save(tmp_path / "saved.glb")
    marching_cubes(np.random.default_rng(0).normal(size=(6, 7, 8))).save(tmp_path / "cubes.glb")
    good = (tmp_path / "cubes.glb").read_bytes()
    (tmp_path / "broken.glb").write_bytes(good[:-4] + b"\xff\xff\0\0")

    findings = validator_findings(sorted(tmp_path.glob("*.glb")))
    assert findings.pop("broken.glb")
    assert len(findings) == 24
    assert not {name: found for name, found in findings.items() if found}


def test_tiles_meet_at_any_mix_of_levels(tmp_path):
    world = cave_world((200, 330))
    files = world.export(tmp_path / "a.ply", tile=192, lods=4, look="plain").files
    index = json.loads((tmp_path / "a_ply.json").read_text())
    names = [f"a_x{x}_z{z}_lod{lod}.ply" for z, x, lod in product(range(2), range(2), range(4))]
    assert [file.name for file in files] == ["a_ply.json", *names]
    assert [lod["file"] for tile in index["tiles"] for lod in tile["lods"]] == names
    tiles = [[primitives(tmp_path / lod["file"])[0] for lod in tile["lods"]] for tile in index["tiles"]]
    for entry, levels in zip(index["tiles"], tiles, strict=True):
        bounds = np.array([mesh.bounds for mesh in levels])
        assert (entry["min"], entry["max"]) == (bounds[:, 0].min(axis=0).tolist(), bounds[:, 1].max(axis=0).tolist())
        assert entry["lods"][0]["error"] == 0 < entry["lods"][1]["error"] < entry["lods"][3]["error"]
    assert len(tiles[1][3].faces) < len(tiles[1][0].faces) / 8
    assert np.array_equal(triangle_set(welded([levels[0] for levels in tiles])), triangle_set(world.mesh()))

    far = np.float32([329, 199]) * np.float32(0.7)
    for mix in [(3, 3, 3, 3), (0, 3, 2, 1), (2, 0, 1, 3)]:
        mesh = welded([levels[level] for levels, level in zip(tiles, mix, strict=True)])
        ends = mesh.vertices[unpaired_edges(mesh)][..., ::2]
        assert ((ends == 0).all(axis=1) | (ends == far).all(axis=1)).any(axis=1).all()
        assert areas(mesh).min() > 0


def test_tiles_cut_through_a_tunnel_are_closed_solids(world, tmp_path):
    files = world.export(tmp_path / "a.ply", tile=64, lods=3, closed=True, look="plain").files[1:]
    tiles = [read(file) for file in files]
    for tile in tiles:
        assert_closed(tile)
    assert sum(map(volume, tiles[::3])) == pytest.approx(volume(world.mesh(closed=True)))


def test_tiles_that_cannot_shrink_are_counted(world, tmp_path):
    exported = world.export(tmp_path / "a.ply", tile=64, lods=2, look="plain")
    counts = np.reshape([len(read(file).triangles) for file in exported.files[1:]], (-1, 2))
    assert exported.notes[1].startswith(f"{np.count_nonzero(counts[:, 0] == counts[:, 1])} of them stay heavy")
    assert len(World.from_heights(rolling((70, 70))).export(tmp_path / "b.ply", tile=64, lods=2).notes) == 1


def test_exporting_again_gives_the_same_bytes_and_no_stale_tiles(world, tmp_path):
    first = {file: file.read_bytes() for file in world.export(tmp_path / "a.glb", tile=128, lod=2, lods=2).files}
    assert {
        file: file.read_bytes() for file in world.export(tmp_path / "a.glb", tile=128, lod=2, lods=2).files
    } == first
    world.export(tmp_path / "a.glb", lod=3)
    assert names_in(tmp_path) == ["a.glb"]


@pytest.mark.parametrize("name", ["a.glb", "a.ply", "a.stl"])
def test_memory_stays_well_under_the_size_of_the_mesh(tmp_path, monkeypatch, narrow_bands, name):
    world = World.from_heights(rolling((4097, 129)))
    monkeypatch.setattr("sculpt.formats.spool._IN_MEMORY", 1 << 16)
    world.export(tmp_path / name, lod=6)
    tracemalloc.start()
    try:
        world.export(tmp_path / name)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / name).stat().st_size / 3


@pytest.mark.parametrize("options", [{}, {"tile": 64}, {"look": "textures", "texture_size": 32}])
def test_an_interrupted_export_changes_nothing(world, tmp_path, narrow_bands, options):
    before = {file.name: file.read_bytes() for file in world.export(tmp_path / "a.glb", lod=4, **options).files}
    names = names_in(tmp_path)

    def stop(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        world.export(tmp_path / "a.glb", lod=3, progress=stop, **options)
    assert names_in(tmp_path) == names
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


def test_a_glb_past_its_limit_is_refused_before_any_meshing(world, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "GLB_LIMIT", 1_000_000)
    with monkeypatch.context() as patch, pytest.raises(SculptError, match=r"4 GiB.*tile=.*lod"):
        patch.setattr(bands, "collect", None)
        world.export(tmp_path / "new" / "a.glb")
    assert names_in(tmp_path) == []
    assert len(world.export(tmp_path / "a.glb", tile=128, look="plain").files) == 5


def test_a_glb_that_caves_take_past_its_limit_is_refused_too(world, tmp_path, monkeypatch):
    monkeypatch.setattr(glb, "GLB_LIMIT", 1_200_000)
    with pytest.raises(SculptError, match=r"4 GiB.*tile="):
        world.export(tmp_path / "a.glb")
    assert names_in(tmp_path) == []


def test_simplifying_past_free_memory_is_refused(world, tmp_path, monkeypatch):
    monkeypatch.setattr(meshes, "BYTES_A_TRIANGLE", 1 << 40)
    with pytest.raises(SculptError, match=r"simplifying .* memory.*lod"):
        world.export(tmp_path / "a.glb", max_error=1)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.glb", {"look": "shiny"}, "look must be"),
        ("a.ply", {"look": "textures"}, "export a .glb"),
        ("a.glb", {"look": "plain", "texture_size": 64}, "texture_size is for"),
        ("a.glb", {"texture_size": 1 << 15}, "texture_size must be"),
        ("a.glb", {"tile": 100}, "multiple of 64"),
        ("a.glb", {"tile": 0}, "in cells"),
        ("a.glb", {"lods": 2}, "add tile"),
        ("a.glb", {"tile": 64, "lod": 5, "lods": 3}, "at most 7"),
        ("a.glb", {"tile": 64, "lod": np.zeros((3, 3))}, "whole number"),
        ("a.glb", {"tile": 64, "max_error": 1}, "use lods"),
        ("a.glb", {"max_error": 0}, "greater than zero"),
        ("a.glb", {"closed": "yes"}, "True or False"),
        ("a.glb", {"size_mm": 100}, "no option"),
        ("a.stl", {"size_mm": float("nan")}, "finite"),
        ("a.stl", {"base_mm": 0}, "between"),
    ],
)
def test_bad_options_are_named(world, tmp_path, name, options, message):
    with pytest.raises(SculptError, match=message):
        world.export(tmp_path / name, **options)
    assert names_in(tmp_path) == []


def test_the_sea_is_not_dropped_silently(tmp_path):
    (note,) = World.generate((20, 30), kind="island").export(tmp_path / "a.glb").notes
    assert "water plane at y = 0 m" in note
    assert trimesh.load(tmp_path / "a.glb", force="mesh").bounds[0, 1] < 0
