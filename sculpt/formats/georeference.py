"""Ties a world's metres to longitude and latitude."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
lazy from rasterio._err import CPLE_BaseError
lazy from rasterio.crs import CRS
lazy from rasterio.warp import transform

from sculpt import checks
from sculpt.errors import SculptError

SPACING_TAG = "SCULPT_CELL_SIZE"
"""Of a GeoTIFF that is exported: its cell size in metres, then the width and height of a pixel for which that holds."""
_EARTH_RADIUS = 6_378_137.0


@dataclass(frozen=True)
class Georeference:
    """Plain values, so that it can be compared, pickled and saved."""

    crs: str
    """The file's coordinate system, as WKT."""
    to_crs: tuple[float, ...]
    """(a, b, c, d, e, f): the world's (x, z) lies at (a x + b z + c, d x + e z + f) in `crs`."""
    centre_east: float
    """The first coordinate of the file's centre, in `crs`. Longitudes wrap opposite it."""

    def to_world(self, lon: float, lat: float) -> tuple[float, float]:
        """The (x, z) in metres of a place in WGS 84 degrees. It may lie off the world."""
        lon, lat = checks.number("lon", lon, -360, 360), checks.number("lat", lat, -90, 90)
        radius, _ = _ellipsoid(self.crs)
        # WGS 84 means nothing on the Moon or Mars.
        is_earth = math.isclose(radius, _EARTH_RADIUS, rel_tol=0.01)
        degrees = CRS.from_epsg(4326).to_wkt() if is_earth else _own_degrees(self.crs)
        east, north = _transform(degrees, self.crs, np.array([[lon], [lat]]))[:, 0]
        if not math.isfinite(east + north):
            raise SculptError(
                f"lon {lon:g}, lat {lat:g} is outside the file's map projection; give the longitude first"
            )
        crs = _parsed(self.crs)
        if crs.is_geographic:
            east = self.centre_east + math.remainder(east - self.centre_east, math.tau / crs.units_factor[1])
        matrix = np.reshape(self.to_crs, (2, 3))
        x, z = np.linalg.solve(matrix[:, :2], (east, north) - matrix[:, 2])
        return float(x), float(z)

    def latitude(self, x: float, z: float) -> float | None:
        """Of a place in the world, in degrees north. None where the map projection does not reach."""
        point = np.reshape(self.to_crs, (2, 3)) @ (x, z, 1)
        degrees = float(_transform(self.crs, _own_degrees(self.crs), point[:, None])[1, 0])
        return degrees if abs(degrees) <= 90 else None

    def distortion(self, width: float, depth: float) -> float:
        """The largest relative error of a distance along x or z, in a world of this many metres."""
        matrix = np.reshape(self.to_crs, (2, 3))
        x, z = np.meshgrid(np.linspace(0, width - 1, 3), np.linspace(0, depth - 1, 3))
        points = matrix @ (x.ravel(), z.ravel(), np.ones(9))
        lengths = ground_lengths(self.crs, points, matrix[:, :2])
        return float(np.abs(lengths - 1).max(where=np.isfinite(lengths), initial=0))


def metres_per_radian(crs: str, latitude: np.ndarray) -> np.ndarray:
    """The eastward and the northward ground distance of one radian, at latitudes in radians."""
    radius, flattening = _ellipsoid(crs)
    eccentricity_squared = flattening * (2 - flattening)
    w = 1 - eccentricity_squared * np.sin(latitude) ** 2
    return radius * np.array([np.cos(latitude) / np.sqrt(w), (1 - eccentricity_squared) / w**1.5])


def ground_lengths(crs: str, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Metres on the ground, [step, point], of short steps (2, k) taken from points (2, n), both in `crs`."""
    ends = np.hstack([points, *(points + step[:, None] for step in steps.T)])
    radians = np.radians(_transform(crs, _own_degrees(crs), ends)).reshape(2, -1, points.shape[1])
    turn = (radians[:, 1:] - radians[:, :1] + math.pi) % math.tau - math.pi
    return np.hypot(*(turn * metres_per_radian(crs, radians[1, :1])))


def _ellipsoid(crs: str) -> tuple[float, float]:
    """The equatorial radius and the flattening, which rasterio gives only as part of the WKT."""
    radius, inverse = map(float, re.findall(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', crs)[0])
    return radius, 1 / inverse if inverse else 0.0


def _own_degrees(crs: str) -> str:
    return "+proj=longlat +a={!r} +f={!r}".format(*_ellipsoid(crs))


@lru_cache(maxsize=16)
def _parsed(crs: str) -> Any:
    return (CRS.from_proj4 if crs.startswith("+") else CRS.from_wkt)(crs)


def _transform(source: str, target: str, points: np.ndarray) -> np.ndarray:
    """Points of shape (2, n) in another coordinate system, with NaN where it does not reach."""
    try:
        result = np.array(transform(_parsed(source), _parsed(target), *points))
    except CPLE_BaseError:
        return np.full(points.shape, np.nan)
    return np.where(np.isfinite(result), result, np.nan)
