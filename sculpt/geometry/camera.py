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
        sides = checks.real_array("size", size)
        if sides.shape != (2,):
            raise SculptError(f"size must be the picture's (width, height), not {reprlib.repr(size)}")
        width, height = (checks.positive("each side of size", side) for side in sides.tolist())
        x, y, _, ahead = self.matrix(width / height, self.position)[:, :3]
        return np.array([(ahead + x) * (width / 2), (ahead - y) * (height / 2), ahead])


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


def framing(low: np.ndarray, high: np.ndarray, aspect: float) -> Camera:
    """A view of a whole box, from above its south-west."""
    centre, fov = (low + high) / 2, 35
    back = np.array([-0.38, 0.55, 0.74])
    turn = look(np.zeros(3), -back)[:3, :3]
    corners = (np.array(np.meshgrid(*zip(low, high, strict=True))).reshape(3, -1).T - centre) @ turn.T
    slopes = math.tan(math.radians(fov / 2)) * np.array([aspect, 1])
    distance = (abs(corners[:, :2]) / slopes + corners[:, 2:]).max()
    return Camera(centre + turn[2] * distance, centre, fov)


def in_view(matrix: np.ndarray, low: Sequence[np.ndarray], high: Sequence[np.ndarray]) -> np.ndarray:
    """Which boxes are not wholly beyond one side of the view. Their x, y and z are arrays that broadcast together."""
    inside = np.True_
    for *normal, offset in (matrix[3] + np.concatenate([matrix[:2], -matrix[:2]])).tolist():
        x, y, z = (way * (far if way > 0 else near) for way, near, far in zip(normal, low, high, strict=True))
        inside = inside & (y + z >= -offset - x)
    return np.asarray(inside)
