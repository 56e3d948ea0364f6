import tracemalloc

import numpy as np
import pytest

from sculpt.formats import sampling
from sculpt.formats.raster import read_raster
from sculpt.formats.source import Source


def positions(raster, x0=0, z0=0):
    row, col = np.indices(raster.heights.shape)
    return x0 + col * raster.cell_size, z0 + row * raster.cell_size


def test_a_crop_keeps_the_samples_inside_it(geotiff, terrain):
    path = geotiff(terrain)
    for crop, expected, note in [
        ((10, 4, 30, 20), terrain[2:11, 5:16], ()),
        ((9, 3, 31, 21), terrain[2:11, 5:16], ("crop starts at the first sample inside it, (10, 4)",)),
        (
            (100, 0, 999, 2),
            terrain[:2, 50:],
            ("crop was cut short at the edge of the file, which covers 104 x 72 m",),
        ),
    ]:
        raster = read_raster(path, crop=crop)
        np.testing.assert_array_equal(raster.heights, expected)
        assert raster.notes == note


def test_rounding_loses_no_sample(write, terrain):
    raster = read_raster(write("a.tif", terrain), cell_size=0.1, resample=0.1, crop=(0.3, 0.7, 2.3, 2.9))
    np.testing.assert_array_equal(raster.heights, terrain[7:30, 3:24])


@pytest.mark.parametrize("spacing", [0.3, 1, 1.9, 2, 2.1, 3.2, 4, 17, 60])
@pytest.mark.parametrize("start", [(0, 0), (0.7, 11.3)])
def test_a_plane_survives_any_spacing_up_to_its_edges(geotiff, spacing, start):
    z, x = np.indices((37, 53)) * 2
    raster = read_raster(geotiff(np.float32(3 * x - 2 * z)), resample=spacing, crop=(*start, 104, 72))
    x, z = positions(raster, *start)
    assert raster.cell_size == spacing
    assert 104 - spacing < x.max() <= 104 + 1e-9
    np.testing.assert_allclose(raster.heights, 3 * x - 2 * z, atol=1e-4)


@pytest.mark.parametrize("spacing", [0.7, 3.3])
def test_flat_ground_stays_exactly_flat(geotiff, spacing):
    assert (
        read_raster(geotiff(np.full((9, 9), 1234.567, "f4")), resample=spacing).heights == np.float32(1234.567)
    ).all()


def test_refining_is_cubic_and_passes_through_the_samples(geotiff, terrain):
    np.testing.assert_array_equal(read_raster(geotiff(terrain), resample=0.5).heights[::4, ::4], terrain)
    z, x = np.indices((20, 20)) * 2
    raster = read_raster(geotiff(np.float32(x**2 + z**2)), resample=0.5, crop=(2, 2, 36, 36))
    x, z = positions(raster, 2, 2)
    np.testing.assert_allclose(raster.heights, x**2 + z**2, atol=1e-3)


def test_refining_digs_no_trench_under_a_cliff(geotiff):
    heights = read_raster(geotiff(np.float32([[0, 0, 0, 100, 100, 100]] * 2)), resample=0.25).heights
    assert (np.diff(heights) >= 0).all()


def test_coarsening_averages(geotiff):
    checkers = np.indices((41, 41)).sum(axis=0) % 2 * np.float32(100)
    np.testing.assert_allclose(read_raster(geotiff(checkers), resample=8).heights[1:-1, 1:-1], 50)


@pytest.mark.parametrize("spacing", [0.5, 2, 5])
def test_results_depend_on_neither_crop_nor_strips(geotiff, terrain, monkeypatch, spacing):
    path = geotiff(terrain)
    whole = read_raster(path, resample=spacing).heights
    monkeypatch.setattr(sampling, "_STRIP", 100)
    part = read_raster(path, resample=spacing, crop=np.array([3, 2, 12, 9]) * spacing).heights
    np.testing.assert_allclose(part, whole[2:10, 3:13], rtol=1e-6)


def test_a_crop_of_a_huge_file_reads_only_its_window(sparse, monkeypatch):
    windows, read = [], Source.read
    monkeypatch.setattr(Source, "read", lambda self, *window: windows.append(window) or read(self, *window))
    assert read_raster(sparse(100_000, 100_000), crop=(5000, 7000, 5100, 7050)).heights.shape == (51, 101)
    assert windows == [(range(7000, 7051), range(5000, 5101))]


def test_coarsening_never_holds_the_whole_file(sparse):
    path = sparse(5000, 5000)
    tracemalloc.start()
    shape = read_raster(path, resample=50).heights.shape
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert shape == (100, 100)
    assert peak < 5000 * 5000
