import numpy as np
import pytest
from rasterio import Affine
from scipy import ndimage

from sculpt.errors import SculptError
from sculpt.formats.raster import read_raster
from sculpt.formats.voids import reaching_edge, repair

SLOPE = np.float32(100 + 10 * np.indices((30, 40))[1])
SEA, LAKE = np.zeros((2, *SLOPE.shape), bool)
SEA[:4, -5:] = SEA[-1, 0] = True
LAKE[10:13, 20:23] = True
VOID = SEA | LAKE


def check_auto(raster):
    np.testing.assert_array_equal(raster.heights[~VOID], SLOPE[~VOID])
    assert (raster.heights[SEA] == 100).all()
    np.testing.assert_allclose(raster.heights[LAKE], SLOPE[LAKE], atol=10)
    (note,) = raster.notes
    assert note.startswith(
        "30 samples had no data: 21 that reach the edge were set to the lowest height, 100 m, and 9 "
    )


@pytest.mark.parametrize(
    ("dtype", "marker", "declared"),
    [
        ("float32", -9999, -9999),
        ("float32", -9999.9, -9999.9),
        ("float32", 9999, 9999),
        ("float32", np.nan, np.nan),
        ("float32", np.nan, None),
        ("float32", -np.inf, -9999),
        ("float32", np.finfo("f4").min, -3.40282e38),
        ("float64", np.finfo("f8").min, None),
        ("float32", -32768, None),
        ("int16", -32768, None),
        ("int16", -32768, 0),
        ("int16", 0, 0),
        ("uint16", 65535, 65535),
    ],
)
def test_nodata_is_neither_pit_nor_spike(geotiff, dtype, marker, declared):
    check_auto(read_raster(geotiff(np.where(VOID, marker, SLOPE.astype("f8")).astype(dtype), nodata=declared)))


def test_a_mask_band_marks_nodata(geotiff):
    check_auto(read_raster(geotiff(SLOPE * ~VOID, edit=lambda dataset: dataset.write_mask(~VOID))))


def test_nodata_can_be_filled_or_given_a_height(geotiff):
    path = geotiff(np.where(VOID, np.nan, SLOPE))
    filled, level = read_raster(path, nodata="fill"), read_raster(path, nodata=-3.5)
    np.testing.assert_allclose(filled.heights, SLOPE, atol=30)
    np.testing.assert_array_equal(level.heights, np.where(VOID, -3.5, SLOPE))
    assert filled.notes == ("30 samples had no data, and were interpolated",)
    assert level.notes == ("30 samples had no data, and were set to -3.5 m",)


@pytest.mark.parametrize(("spacing", "voids_read"), [(0.7, 30), (3.1, 30), (20, 13)])
def test_resampling_does_not_mix_nodata_in(geotiff, spacing, voids_read):
    raster = read_raster(geotiff(np.where(VOID, np.float32(-9999), 250), nodata=-9999), resample=spacing)
    np.testing.assert_allclose(raster.heights, 250, rtol=1e-6)
    assert f"{voids_read} " in raster.notes[0]


def test_a_crop_through_a_lake_leaves_no_pit(geotiff):
    path = geotiff(np.where(VOID, np.nan, SLOPE))
    np.testing.assert_array_equal(read_raster(path, crop=(0, 0, 42, 22)).heights, read_raster(path).heights[:12, :22])


def test_the_corners_round_a_rotated_grid_are_nodata(geotiff):
    raster = read_raster(geotiff(SLOPE, transform=Affine(1.6, 1.2, 5e5, 1.2, -1.6, 5e6)), nodata=-1)
    assert (raster.heights[[0, 0, -1, -1], [0, -1, 0, -1]] == -1).all()
    assert np.count_nonzero(raster.heights != -1) == pytest.approx(SLOPE.size, rel=0.02)
    assert "rotated" in raster.notes[0]


def test_a_file_of_nothing_but_nodata_needs_a_height(geotiff):
    path = geotiff(np.full((4, 4), np.nan, np.float32))
    with pytest.raises(SculptError, match="has no data"):
        read_raster(path)
    assert (read_raster(path, nodata=2).heights == 2).all()


@pytest.mark.parametrize("density", [0, 0.1, 0.5, 0.6, 0.7, 0.99, 1])
def test_reaching_edge_agrees_with_scipy(density):
    random = np.random.default_rng(3)
    for shape in [(1, 5), (2, 2), (7, 3), (150, 200)]:
        mask = random.random(shape) < density
        np.testing.assert_array_equal(reaching_edge(mask), ~ndimage.binary_fill_holes(~mask))


@pytest.mark.parametrize("nodata", ["auto", "fill"])
@pytest.mark.parametrize("density", [0.001, 0.3, 0.6, 0.9995])
def test_every_void_is_filled_within_the_range_of_the_data(nodata, density):
    random = np.random.default_rng(4)
    heights = np.float32(np.where(random.random((40, 400)) < density, np.nan, random.uniform(5, 6, (40, 400))))
    repair(heights, nodata)
    assert 5 <= heights.min() <= heights.max() <= 6


def test_a_large_void_is_bridged_without_a_step():
    slope = np.float32(np.indices((300, 400))[1])
    heights = slope.copy()
    heights[20:280, 30:350] = np.nan
    repair(heights, "auto")
    assert np.abs(heights - slope).mean() < 0.05 * 320
    assert max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1)) < 0.1 * 320
