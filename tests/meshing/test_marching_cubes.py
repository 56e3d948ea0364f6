import numpy as np
import pytest
from skimage.measure import marching_cubes as lewiner
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkMarchingCubes

from sculpt import Mesh, SculptError, marching_cubes
from sculpt.gpu import device
from sculpt.meshing import arrays
from tests.meshes import areas, assert_closed, assert_same, volume


def by_vtk(array, level):
    image, cubes = vtkImageData(), vtkMarchingCubes()
    image.SetDimensions(*array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(-array.astype(np.float32).ravel(), deep=True))
    cubes.SetInputData(image)
    cubes.SetValue(0, -level)
    cubes.Update()
    out = cubes.GetOutput()
    triangles = vtk_to_numpy(out.GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
    return Mesh(vtk_to_numpy(out.GetPoints().GetData()).copy(), None, triangles)


def assert_like_vtk(array, level):
    ours, theirs = marching_cubes(array, level), by_vtk(array, level)
    assert (len(ours.triangles), len(ours.vertices)) == (len(theirs.triangles), len(theirs.vertices))
    assert areas(ours).sum() == pytest.approx(areas(theirs).sum(), rel=0.005)


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def ball(shape, centre, radius):
    return np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) - centre, axis=-1) - radius


@pytest.mark.parametrize("level", [30.5, 127.5, 200.5])
def test_agrees_with_vtk_on_a_protein(data, level):
    assert_like_vtk(np.fromfile(data / "volume/ironProt.vtk", np.uint8, 68**3, offset=209).reshape(68, 68, 68), level)


@pytest.mark.parametrize(
    "shape", [(2, 2, 2), (2, 31, 3), (17, 17, 17), (5, 18, 33), (41, 2, 16), (23, 49, 34), (3, 3, 700)]
)
def test_agrees_with_vtk_on_random_volumes(shape):
    assert_like_vtk(noise(shape), 0.123)


@pytest.mark.parametrize("shape", [(1, 1, 1), (15, 16, 17), (31, 47, 20), (120, 120, 120)])
def test_padded_white_noise_is_closed(shape):
    assert_closed(marching_cubes(np.pad(noise(shape) - 0.2 - 5 * (shape[0] == 1), 1, constant_values=1)))


def test_a_surface_too_large_for_one_buffer_is_still_whole():
    checks = np.indices((158, 158, 158)).sum(axis=0) % 2 * 2.0 - 1
    mesh = marching_cubes(np.pad(checks, 1, constant_values=1).astype(np.float32))
    solid = int((checks < 0).sum())
    assert (len(mesh.vertices), len(mesh.triangles)) == (6 * solid, 8 * solid)
    assert mesh.triangles.max() == 6 * solid - 1


def test_slabs_leave_no_trace(monkeypatch):
    field = noise((40, 20, 35))
    whole = marching_cubes(field)
    monkeypatch.setattr(arrays, "_SLAB_SAMPLES", 9 * 32 * 48)
    assert_same(marching_cubes(field), whole)


@pytest.mark.parametrize("axis", [1, 2])
def test_a_long_volume_is_cut_along_its_length(monkeypatch, axis):
    shape, centre = np.roll((60, 20, 25), axis), np.roll((30.2, 9.1, 12.3), axis)
    monkeypatch.setattr(arrays, "_SLAB_SAMPLES", 8 * 32 * 32)
    mesh = marching_cubes(ball(shape, centre, 7), spacing=(1, 2, 3))
    assert_closed(mesh)
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices / (1, 2, 3) - centre, axis=1), 7, atol=0.03)


def test_axes_spacing_and_normals_are_as_in_scikit_image():
    field, spacing = ball((20, 30, 40), (9.2, 14.1, 25.3), 7), (0.5, 1.0, 2.0)
    mesh, theirs = marching_cubes(field, 0.25, spacing), lewiner(field, 0.25, spacing=spacing)[0]
    np.testing.assert_allclose(np.sort(mesh.vertices, axis=0), np.sort(theirs, axis=0), atol=0.021)
    outward = (mesh.vertices / spacing - (9.2, 14.1, 25.3)) / spacing
    np.testing.assert_allclose(mesh.normals, outward / np.linalg.norm(outward, axis=1, keepdims=True), atol=0.02)
    assert volume(mesh) == pytest.approx(4 / 3 * np.pi * 7.25**3, rel=0.02)


@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_zero_is_air_and_a_lone_one_has_a_surface(zero):
    field = np.pad(np.full((3, 3, 3), -1.0), 1, constant_values=1)
    field[2, 2, 2] = zero
    mesh = marching_cubes(field)
    assert_closed(mesh)
    assert (abs(mesh.vertices - 2).max(axis=1) < 0.011).sum() == 6
    assert len(marching_cubes(np.full((3, 3, 3), zero)).triangles) == 0


def test_any_dtype_and_layout():
    field = np.rint(ball((12, 13, 14), (6, 6, 6), 4) * 10) + 100
    expected = marching_cubes(field.astype(np.float32), 100.5)
    for other in (
        field,
        field.astype(np.uint8),
        field.astype(">i2"),
        np.asfortranarray(field),
        field.tolist(),
    ):
        assert_same(marching_cubes(other, 100.5), expected)
    np.testing.assert_array_equal(marching_cubes(field + 1e9, 1e9 + 100.5).triangles, expected.triangles)
    for scale in (1e-60, 1e-35, 1e25, 1e100):
        scaled = marching_cubes((field - 100.5) * scale)
        np.testing.assert_allclose(scaled.vertices, expected.vertices, atol=1e-3)
        np.testing.assert_allclose(scaled.normals, expected.normals, atol=1e-3)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_a_marker_for_far_away_changes_nothing(unit):
    field = (ball((40, 40, 40), (19.3, 20.1, 20), 10) * unit).astype(np.float32)
    assert_same(marching_cubes(np.where(field > 5 * unit, np.finfo(np.float32).max, field)), marching_cubes(field))


def test_the_widest_allowed_plane_fits():
    side = int(arrays._MOST_IN_PLANE**0.5) + 1
    field = np.broadcast_to(np.arange(side, dtype=np.float32) - 7.5, (4, side, side))
    assert len(arrays._march(device.current(), field, 0.0, (1.0, 1.0, 1.0)).triangles) == 2 * 3 * (side - 1)


@pytest.mark.parametrize("place", [(0, 0, 0), (3, 17, 2), (4, 19, 6)])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_non_finite_samples_are_refused(bad, place):
    field = noise((5, 20, 7))
    field[place] = bad
    with pytest.raises(SculptError, match="NaN"):
        marching_cubes(field)
    assert len(marching_cubes(noise((3, 4, 5))).triangles)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((4, 4)),), "3D"),
        ((np.zeros((1, 4, 4)),), "3D"),
        ((np.zeros((4, 4, 4), complex),), "real numbers"),
        ((np.zeros((4, 4, 4)), np.nan), "level"),
        ((np.zeros((4, 4, 4)), 0, 0), "spacing"),
        ((np.zeros((4, 4, 4)), 0, (1, 2)), "spacing"),
        ((np.broadcast_to(0.0, (1700, 1700, 1700)),), "too large"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(SculptError, match=cause):
        marching_cubes(*arguments)
