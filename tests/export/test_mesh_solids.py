"""Printing and simplifying."""

import re
import tracemalloc

import numpy as np
import pytest
import trimesh
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

from sculpt import Add, Carve, World
from sculpt.export import bands
from sculpt.export.simplify import BYTES_A_TRIANGLE
from tests.export.mesh_files import cave_world, read
from tests.meshes import corners, unpaired_edges, volume
from tests.worlds import rolling


@pytest.fixture(autouse=True)
def narrow_bands(monkeypatch):
    monkeypatch.setattr(bands, "BAND_TRIANGLES", 1)


def printed(world, path, **options):
    exported = world.export(path, **options)
    mesh = trimesh.load(exported.files[-1])
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    return mesh, exported.notes


def test_a_print_is_z_up_in_millimetres_with_north_along_y(tmp_path):
    heights = 1800 + rolling((70, 101))
    heights[10, 90] = 1850
    mesh, notes = printed(World.from_heights(heights, 2), tmp_path / "a.stl", size_mm=100, base_mm=5, exaggerate=3)
    top = 5 + 1.5 * (1850 - heights.min())
    np.testing.assert_allclose(mesh.bounds, [(0, 0, 0), (100, 69, top)], atol=1e-3)
    np.testing.assert_allclose(mesh.vertices[mesh.vertices[:, 2].argmax(), :2], (90, 59))
    assert np.sort(mesh.vertices[:, 2])[3:5] == pytest.approx([0, 5], abs=1e-3)
    assert notes == (f"the model is 100.0 x 69.0 x {top:.1f} mm, at 1:2,000", "no floating pieces", "no sealed voids")
    stored = np.frombuffer((tmp_path / "a.stl").read_bytes(), "3f, 9f, H", offset=84)["f0"]
    np.testing.assert_allclose(stored, mesh.face_normals, atol=1e-5)


def test_floating_pieces_and_sealed_voids_are_reported(tmp_path):
    world = cave_world((260, 100), cell=1)
    world.apply(Add(6), (50, 60, 64))  # Across two bands.
    world.apply(Add(4), (99, 60, 30))  # Cut by the world's edge.
    world.apply(Carve(5), (30, -20, 65))
    world.apply(Carve(4), (0, -30, 20))  # Open, through a wall.
    mesh, (_, pieces, voids) = printed(world, tmp_path / "a.stl", size_mm=259)
    shells = [shell.volume for shell in mesh.split(only_watertight=False)]
    _, ball, half, void = sorted(shells, reverse=True)
    assert pieces.startswith("2 floating pieces") and voids.startswith("1 sealed void ")
    listed = np.array(re.findall(r"([\d.]+) mm3 at \((\S+), (\S+), (\S+)\)", pieces + voids), float)
    np.testing.assert_allclose(listed[:, 0], [ball, half, -void], rtol=1e-3)
    np.testing.assert_allclose(listed[:, 1:], [(50, 60, 64), (97.5, 60, 30), (30, -20, 65)], atol=1)
    assert np.sort(mesh.vertices[:, 2])[4] == pytest.approx(3, abs=1e-4)  # The base is under the deepest cave.


@pytest.mark.parametrize("options", [{"size_mm": 1, "base_mm": 500, "exaggerate": 0.01}, {"tile": 64, "lod": 1}])
def test_vertices_that_rounding_brings_together_stay_apart(tmp_path, options):
    world = cave_world()
    mesh, _ = printed(world, tmp_path / "a.stl", **options)
    if "tile" not in options:
        assert len(mesh.vertices) == len(world.mesh(closed=True).vertices)


def test_a_large_piece_is_reported_without_an_exponent(tmp_path):
    world = World.from_heights(np.zeros((30, 30)))
    world.apply(Add(6), (15, 20, 15))
    assert re.match(r"1 floating piece \(8\d{3}00 mm3", world.export(tmp_path / "a.stl", size_mm=290).notes[1])


def farthest(mesh, other):
    """From its vertices and from random points all over it."""
    random = np.random.default_rng(3)
    some = corners(mesh)[random.integers(len(mesh.triangles), size=8000)]
    points = np.concatenate([mesh.vertices, (some * random.dirichlet((0.5,) * 3, len(some))[..., None]).sum(axis=1)])
    places, cells, surface, found = vtkPoints(), vtkCellArray(), vtkPolyData(), vtkDoubleArray()
    places.SetData(numpy_support.numpy_to_vtk(other.vertices.astype(float), deep=True))
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(other.triangles.astype(np.int64).ravel(), deep=True))
    surface.SetPoints(places)
    surface.SetPolys(cells)
    distance = vtkImplicitPolyDataDistance()
    distance.SetInput(surface)
    distance.FunctionValue(numpy_support.numpy_to_vtk(points, deep=True), found)
    return np.abs(numpy_support.vtk_to_numpy(found)).max()


@pytest.fixture(scope="module")
def awkward():
    """With a speck, a bubble and a needle, which are no thicker than the widest bound."""
    world = cave_world((60, 70), cell=1)
    world.apply(Add(1), (50.2, 45, 50))
    world.apply(Carve(1), (50.2, 0, 10))
    world.apply(Add(1), [(60, 10, 20), (60, 45, 20)])
    return world


@pytest.mark.parametrize(("bound", "closed", "share"), [(0.1, True, 0.7), (0.5, False, 0.2), (2, True, 0.15)])
def test_a_simplified_mesh_is_within_its_bound_both_ways(awkward, tmp_path, bound, closed, share):
    exported = awkward.export(tmp_path / "a.ply", max_error=bound, closed=closed)
    found, full = read(exported.files[0]), awkward.mesh(closed=closed)
    assert len(found.triangles) < share * len(full.triangles)
    assert max(farthest(found, full), farthest(full, found)) <= bound
    if closed:
        assert not len(unpaired_edges(found))
        assert volume(found) == pytest.approx(volume(full), rel=0.02)
    else:
        assert np.isin(found.vertices[unpaired_edges(found)][..., ::2], (0, 69, 59)).any(axis=2).all()


def tunnelled():
    world, rng = World.generate((65, 65), seed=0), np.random.default_rng(0)
    for _ in range(6):
        world.apply(Carve(rng.uniform(3, 9)), world.drape(rng.uniform(0, 64, (3, 2)), rng.uniform(-6, 2)))
    return world


@pytest.mark.parametrize("bound", [0.6, 8])
def test_fins_between_tunnels_cost_triangles_only_where_they_stand(tmp_path, bound):
    world = tunnelled()
    found, full = read(world.export(tmp_path / "a.ply", closed=True, max_error=bound).files[0]), world.mesh(closed=True)
    assert len(found.triangles) < 0.2 * len(full.triangles) and not len(unpaired_edges(found))
    assert max(farthest(found, full), farthest(full, found)) <= bound


def test_a_coarse_bound_keeps_to_the_memory_that_was_checked_for(tmp_path):
    world = tunnelled()
    world.export(tmp_path / "a.ply", closed=True, max_error=2)  # So that importing libraries is not counted.
    tracemalloc.start()
    try:
        world.export(tmp_path / "a.ply", closed=True, max_error=12)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < BYTES_A_TRIANGLE * len(world.mesh(closed=True).triangles)


def test_simplifying_flat_faces_leaves_no_triangle_without_area(tmp_path):
    world = World.from_heights(np.zeros((60, 70)), 0.7)
    world.apply(Carve(4, shape="box"), [(7, -1, 7), (35, -1, 28)])
    world.apply(Carve(3, shape="cylinder"), [(30, -2, 7), (7, -2, 35)])
    world.apply(Add(3, shape="box"), [(14, 1, 35), (42, 1, 14)])
    for bound in (0.03, 0.3):
        found = read(world.export(tmp_path / "a.ply", closed=True, max_error=bound).files[0])
        a, b, c = found.vertices[found.triangles].astype(float).swapaxes(0, 1)
        assert np.linalg.norm(np.cross(b - a, c - a), axis=1).min() > 1e-6


def terraces(shape):
    return np.floor(rolling(shape) / 4) * 9


@pytest.mark.parametrize(
    ("heights", "options", "share"),
    [
        (rolling((70, 90)), {"max_error": 0.3}, 0.3),
        (rolling((70, 90)), {"max_error": 1, "lod": 1}, 0.4),  # Its last cells are narrow.
        (rolling((70, 140)), {"max_error": 1, "lod": np.array([[0, 1, 1]] * 2)}, 0.2),
        (terraces((50, 60)), {"max_error": 1.5}, 0.3),
        (np.zeros((2, 40)), {"max_error": 0.1}, 0.2),
    ],
)
def test_simplified_heights_are_closed_and_within_the_bound(tmp_path, heights, options, share):
    world = World.from_heights(heights, 0.7)
    found = read(world.export(tmp_path / "a.ply", closed=True, **options).files[0])
    full = world.mesh(options.get("lod", 0), closed=True)
    assert len(found.triangles) < share * len(full.triangles) and not len(unpaired_edges(found))
    assert max(farthest(found, full), farthest(full, found)) <= options["max_error"]


def test_ground_round_a_cave_is_thinned_and_stays_joined_to_it(tmp_path):
    world = World.from_heights(rolling((100, 200)))
    world.apply(Carve(5), world.drape([(20, 20), (40, 35)], -3))
    found = read(world.export(tmp_path / "a.ply", closed=True, max_error=0.5).files[0])
    full = world.mesh(closed=True)
    assert len(found.triangles) < 0.15 * len(full.triangles) and not len(unpaired_edges(found))
    assert max(farthest(found, full), farthest(full, found)) <= 0.5


def test_a_simplified_print_is_watertight_on_a_flat_base(awkward, tmp_path):
    mesh, notes = printed(awkward, tmp_path / "a.stl", max_error=1, size_mm=69)
    assert mesh.area_faces[(mesh.triangles[..., 2] == 0).all(axis=1)].sum() == pytest.approx(69 * 59)
    assert notes[2].startswith("1 floating piece ") and notes[3].startswith("1 sealed void ")
