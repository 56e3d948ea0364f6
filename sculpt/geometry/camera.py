"""Cameras, and their matrices: for column vectors, with reversed depth (1 is nearest, 0 is farthest)."""

import math
import reprlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError

with warnings.catch_warnings(action="ignore"):  # A docstring of its has a bad escape, which shows when it is compiled.
    from pyrr import matrix44

_USUAL_WAY = (0.393, -0.5, -0.772)
"""From above the south-west."""
_MARGIN = 0.06
"""Of a framed picture, on each side."""


@dataclass(frozen=True, init=False)
class Camera:
    """Looks from `position` at `target` with y up. `fov` is vertical, in degrees; nothing nearer than `near` shows."""

    position: tuple[float, ...]
    target: tuple[float, ...]
    fov: float
    near: float

    def __init__(
        self, position: npt.ArrayLike, target: npt.ArrayLike, fov: float = 50, near: float | None = None
    ) -> None:
        for name, value in (("position", position), ("target", target)):
            point = checks.points(name, value, (3,))
            if point.ndim != 1:
                raise SculptError(f"{name} must be one (x, y, z) point, not an array of shape {point.shape}")
            object.__setattr__(self, name, tuple(point.tolist()))
        if self.distance < 1e-12:
            raise SculptError("the camera's position and target are the same point; move one of them")
        object.__setattr__(self, "fov", checks.number("fov", fov, 0.01, 179))
        near = min(self.distance / 1000, 0.1) if near is None else checks.positive("near", near)
        object.__setattr__(self, "near", near)

    @classmethod
    def framing(
        cls, points: npt.ArrayLike, size: npt.ArrayLike = (1280, 720), way: npt.ArrayLike = _USUAL_WAY, fov: float = 50
    ) -> Camera:
        """The nearest that looks that `way` and shows all the points in a picture of `size`, with a margin."""
        places, aim = checks.points("points", points, (3,)).reshape(-1, 3), cls((0, 0, 0), way, fov)
        if not len(places) or not np.ptp(places, axis=0).any():
            raise SculptError("points must hold at least two different places")
        axes = look(np.zeros(3), np.array(aim.target))[:3, :3] * [[1], [1], [-1]]  # Right, up and forward.
        corner = axes @ aim.rays(np.multiply(_sides(size), (1 - _MARGIN, _MARGIN)), size)
        seen, slopes = places @ axes.T, corner[:2] / corner[2]
        high, low = ((side * seen[:, :2] - slopes * seen[:, 2:]).max(axis=0) for side in (1, -1))
        depth = min((-(high + low) / (2 * slopes)).min(), seen[:, 2].min() - np.ptp(seen[:, 2]) / 100)
        position = np.array([*(high - low) / 2, depth]) @ axes
        return cls(position, position + axes[2] * (seen[:, 2].mean() - depth), fov)

    @property
    def distance(self) -> float:
        return math.dist(self.position, self.target)

    def matrix(self, aspect: float, origin: npt.ArrayLike = (0, 0, 0)) -> np.ndarray:
        """The 4 x 4 view-projection of points measured from `origin`. Depth is `near` over the distance ahead."""
        projection = matrix44.create_perspective_projection(self.fov, aspect, 1, 2, dtype=float).T
        projection[2] = (0, 0, 0, self.near)
        return projection @ look(np.subtract(self.position, origin), np.subtract(self.target, self.position))

    def rays(self, pixels: npt.ArrayLike, size: npt.ArrayLike) -> np.ndarray:
        """Unit directions from `position` through (x, y) places in a picture of `size`, from its top left corner."""
        places = checks.real_array("pixels", pixels)
        if places.shape[-1:] != (2,) or not np.isfinite(places).all():
            raise SculptError(f"pixels must be one or more finite (x, y) places, not {reprlib.repr(pixels)}")
        across, down, forward = np.linalg.inv(self._onto(size)).T
        ways = places[..., :1] * across + places[..., 1:] * down + forward
        return ways / np.linalg.norm(ways, axis=-1, keepdims=True)

    def pixels(self, points: npt.ArrayLike, size: npt.ArrayLike) -> np.ndarray:
        """Where points show in a picture of `size`, as `rays` takes them. NaN for those that are not ahead."""
        seen = (checks.points("points", points, (3,)) - self.position) @ self._onto(size).T
        return seen[..., :2] / np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)

    def _onto(self, size: npt.ArrayLike) -> np.ndarray:
        """The 3 x 3 that takes an offset from `position` to its pixel's (x, y, 1), times its distance ahead."""
        width, height = _sides(size)
        x, y, _, ahead = self.matrix(width / height, self.position)[:, :3]
        return np.array([(ahead + x) * (width / 2), (ahead - y) * (height / 2), ahead])


def _sides(size: npt.ArrayLike) -> list[float]:
    sides = checks.real_array("size", size)
    if sides.shape != (2,):
        raise SculptError(f"size must be the picture's (width, height), not {reprlib.repr(size)}")
    return [checks.positive("each side of size", side) for side in sides.tolist()]


def look(eye: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The view matrix. Looking straight up or down, north is at the top."""
    view = _turn(*direction.tolist()).copy()
    view[:3, 3] = view[:3, :3] @ -eye
    return view


@lru_cache(16)
def _turn(x: float, y: float, z: float) -> np.ndarray:
    forward = np.array([x, y, z]) / math.hypot(x, y, z)
    up = (0.0, 1.0, 0.0) if math.hypot(forward[0], forward[2]) > 1e-9 else (0.0, 0.0, -1.0)
    return matrix44.create_look_at(np.zeros(3), forward, np.array(up), dtype=float).T


def parallel(centre: np.ndarray, direction: np.ndarray, radius: float, depth: float) -> np.ndarray:
    """An orthographic view-projection, `radius` to each side of `centre` and `depth` before and behind it."""
    projection = np.diag([1 / radius, 1 / radius, 0.5 / depth, 1])
    projection[2, 3] = 0.5
    return projection @ look(centre, direction)


def in_view(matrix: np.ndarray, low: Sequence[np.ndarray], high: Sequence[np.ndarray]) -> np.ndarray:
    """Which boxes are not wholly beyond one side of the view. Their x, y and z are arrays that broadcast together."""
    inside = np.True_
    for *normal, offset in (matrix[3] + np.concatenate([matrix[:2], -matrix[:2]])).tolist():
        x, y, z = (way * (far if way > 0 else near) for way, near, far in zip(normal, low, high, strict=True))
        inside = inside & (y + z >= -offset - x)
    return np.asarray(inside)
