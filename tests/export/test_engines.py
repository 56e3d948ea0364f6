"""Each test places the files as its engine would, from the noted numbers alone."""

import re
from collections import Counter

import numpy as np
import OpenEXR
import pytest
import trimesh
from PIL import Image
from scipy.ndimage import binary_dilation, map_coordinates

from sculpt import Add, Carve, Paint, SculptError, Spring, World
from sculpt.export import sheet
from tests.worlds import rolling

CELL = 0.3


@pytest.fixture(autouse=True)
def many_bands(monkeypatch):
    monkeypatch.setattr(sheet, "_BAND_SAMPLES", 5000)


@pytest.fixture(scope="module")
def world():
    """A tunnel that opens at both ends and crosses columns and tiles, a shaft, an arch, and a cave at the edge."""
    z, x = np.indices((100, 150))
    world = World.from_heights((rolling((100, 150)) + 25 * np.exp(-(((x - 70) / 18) ** 2)) + 0.05 * z) * CELL, CELL)
    world.apply(Carve(5 * CELL), CELL * np.array([(25, 27, 55), (70, 24, 66), (135, 31, 70)]))
    world.apply(Carve(3 * CELL), CELL * np.array([(70, 24, 70), (70, 70, 72)]))
    world.apply(Add(3 * CELL), CELL * np.array([(20, 18, 10), (30, 40, 20), (40, 18, 30)]))
    world.apply(Carve(4 * CELL), CELL * np.array([149, 12, 99]))
    world.apply(Paint(10 * CELL, material="gravel", strength=1, hardness=0.5), (120 * CELL, 20 * CELL))
    return world


@pytest.fixture(scope="module")
def overhung(world):
    """The samples that have air under rock."""
    z, x, y = np.indices((*world.shape, 64))
    is_solid = world.distance(np.stack([x, y, z], -1) * CELL) < 0
    return (is_solid[..., 1:] & ~is_solid[..., :-1]).any(axis=-1)


def cells_touching(samples):
    return samples[1:, 1:] | samples[1:, :-1] | samples[:-1, 1:] | samples[:-1, :-1]


def numbers(folder, start):
    (line,) = (line for line in (folder / "terrain.txt").read_text().splitlines() if line.startswith(start))
    return np.array(line.rpartition(":")[2].split(","), float)


def picture(path):
    return np.array(Image.open(path))


def assemble(parts):
    """From {(col, row): array}. Where tiles overlap they must agree."""
    shape = np.max([(row + len(part), col + part.shape[1]) for (col, row), part in parts.items()], axis=0)
    whole = np.full(shape, np.nan)
    for (col, row), part in parts.items():
        place = whole[row : row + len(part), col : col + part.shape[1]]
        assert (np.isnan(place) | (place == part)).all()
        place[:] = part
    assert not np.isnan(whole).any()
    return whole


def load_unity(folder):
    """Heights north first, the metres between them along x and z, one code's metres, and the cells that are holes."""
    size, heights, holes = numbers(folder, "terrain size"), {}, {}
    side = int(re.search(r"resolution (\d+)", (folder / "terrain.txt").read_text())[1])
    assert side in [2**n + 1 for n in range(5, 13)]
    spacing = size[::2] / (side - 1)
    for file in folder.glob("height*.raw"):
        x, y, north = numbers(folder, f"position of {file.name}")
        at, tag = tuple(np.rint((x, -north - size[2]) / spacing).astype(int)), file.stem[len("height") :]
        heights[at] = y + np.fromfile(file, "<u2").reshape(side, side)[::-1] / 65536 * size[1]
        holes[at] = picture(folder / f"holes{tag}.png") == 0
        assert picture(folder / f"splat_0{tag}.png").shape == (side - 1, side - 1, 4)
    return assemble(heights), spacing, size[1] / 65536, assemble(holes) > 0


def load_unreal(folder):
    scale, heights, hidden = numbers(folder, "scale"), {}, {}
    for file in folder.glob("height*.png"):
        location, tag = numbers(folder, f"location of {file.name}"), file.stem[len("height") :]
        at, codes = tuple(np.rint(location[:2] / scale[:2]).astype(int)), picture(file)
        assert codes.shape in [(n, n) for n in (127, 253, 505)]
        heights[at] = (location[2] + (codes - 32768.0) / 128 * scale[2]) / 100
        hidden[at] = picture(folder / f"holes{tag}.png") == 255
        assert (sum(picture(layer).astype(int) for layer in folder.glob(f"layer_*{tag}.png")) == 255).all()
    return assemble(heights), scale[:2] / 100, scale[2] / 12800, cells_touching(assemble(hidden) > 0)


def exr(path):
    pixels = OpenEXR.File(str(path)).channels()["RGB"].pixels
    assert pixels.dtype == np.float32 and (pixels == pixels[..., :1]).all()
    return pixels[..., 0].copy()


def load_godot(folder):
    hidden = exr(folder / "control.exr").view(np.uint32) & 4 > 0
    assert np.array_equal(hidden, picture(folder / "holes.png") == 255)
    return exr(folder / "height.exr"), numbers(folder, "vertex spacing").repeat(2), 0, cells_touching(hidden)


@pytest.mark.parametrize(
    ("preset", "fit", "size"),
    [
        *((preset, fit, None) for preset in ("unity", "unreal") for fit in ("pad", "tiles", "resample")),
        ("unity", "resample", 65),
        ("godot", None, None),
    ],
)
def test_the_heightmap_and_the_caves_make_one_surface(tmp_path, world, overhung, preset, fit, size):
    shares = []
    exported = world.export(tmp_path, preset, shares.append, **({"fit": fit, "size": size} if fit else {}))
    assert shares == sorted(shares) and shares[-1] == 1 and np.diff([0, *shares]).max() < 0.25
    assert sorted(exported.files) == sorted(tmp_path.glob("[!.]*"))
    heights, spacing, code, holes = {"unity": load_unity, "unreal": load_unreal, "godot": load_godot}[preset](tmp_path)
    places = np.indices(heights.shape) * spacing[::-1, None, None] / CELL
    expected = map_coordinates(world.heights().astype(float), places, order=1, mode="nearest")
    assert np.abs(heights - expected).max() <= code / 2 + (1e-5 if fit == "resample" else 1e-7)

    if fit == "resample":
        assert places[:, -1, -1] == pytest.approx((99, 149))
        rows, cols = (np.argwhere(cells_touching(overhung)) + 0.5).T * CELL / spacing[::-1, None]
        assert holes[rows.astype(int), cols.astype(int)].all()
    else:
        holes, sculpted = holes[:99, :149], cells_touching(overhung)
        assert np.array_equal(holes, binary_dilation(sculpted, np.ones((3, 3))) if preset == "unreal" else sculpted)

    mesh = trimesh.load(tmp_path / "caves.glb", force="mesh", process=False)
    assert len(mesh.faces) < (40_000 if fit == "resample" else 12_000)  # The whole world has 45,000.
    assert np.abs(world.distance(np.clip(mesh.vertices, 0, (149 * CELL, 1e9, 99 * CELL)))).mean() < 0.05 * CELL

    forward, backward = (Counter(map(tuple, edges.tolist())) for edges in (mesh.edges, mesh.edges[:, ::-1]))
    loose = np.array(list((forward - backward).elements()))
    # Seen from above, the mesh's rim winds once round the middle of each hole, and round nothing else.
    (x0, z0), (x1, z1) = (mesh.vertices[loose][..., ::2] / spacing).transpose(1, 2, 0)
    middles = np.arange(len(holes))[:, None] + 0.5
    row, edge = np.nonzero((z0 < middles) != (z1 < middles))
    turns = np.zeros((len(holes), holes.shape[1] + 1))
    np.add.at(turns, (row, np.rint((x0 + x1)[edge] / 2).astype(int)), np.sign(z1 - z0)[edge])
    assert np.array_equal(turns.cumsum(axis=1)[:, :-1], holes)

    along = mesh.vertices[loose].transpose(0, 2, 1) @ [[1, 0.5, 0], [0, 0.5, 1]]
    x, y, z = along[(along[:, ::2] < np.array([[149], [99]]) * CELL - 1e-4).all(axis=1)[:, 1]].transpose(1, 0, 2)
    on_heightmap = map_coordinates(heights, (z / spacing[1], x / spacing[0]), order=1, mode="nearest")
    assert len(x) > 100 and np.abs(y - on_heightmap).max() < 1e-3 * CELL
    assert np.minimum(*(np.abs(u - np.rint(u)) for u in (x / spacing[0], z / spacing[1]))).max() < 1e-4


def test_the_cave_mesh_has_every_roof_and_the_maps_have_the_paint(tmp_path, world):
    world.export(tmp_path, "godot")
    mesh = trimesh.load(tmp_path / "caves.glb", force="mesh", process=False)
    whole = trimesh.Trimesh(world.mesh().vertices, world.mesh().triangles, process=False)
    ours, theirs = (each.area_faces[each.face_normals[:, 1] < -0.5].sum() for each in (mesh, whole))
    assert ours == pytest.approx(theirs, rel=0.01)
    control = exr(tmp_path / "control.exr").view(np.uint32)
    assert (control[20, 120] >> 27, control[20, 120] >> 14 & 255) == (5, 0) and control[80, 120] >> 27 < 4
    assert picture(tmp_path / "splat_1.png")[20, 120].tolist() == [0, 255, 0, 0]


def test_exporting_again_keeps_the_names_and_drops_what_is_stale(tmp_path, world):
    (tmp_path / "height_x9_y9.raw").write_text("mine")
    first = world.export(tmp_path, "unity", fit="tiles")
    assert world.export(tmp_path, "Unity", fit="tiles") == first and tmp_path / "height_x2_y1.raw" in first.files
    World.from_heights(rolling((33, 33))).export(tmp_path, "unity")
    names = sorted(path.name for path in tmp_path.glob("[!.]*"))
    assert names == ["height.raw", "height_x9_y9.raw", "splat_0.png", "terrain.txt"]


def test_a_world_too_large_to_pad_is_refused(tmp_path):
    with pytest.raises(SculptError, match=r"4097 x 4097.*tiles"):
        World.from_heights(np.zeros((2, 4098))).export(tmp_path, "unity")


def test_a_preset_says_where_the_water_goes(tmp_path):
    world = World.generate((40, 40), kind="island")
    world.map.add(Spring((20, 20)))
    *_, sea, rivers = world.export(tmp_path, preset="godot").notes
    assert sea.endswith("water plane at a height of 0 m") and rivers.startswith("rivers and lakes are left out")
