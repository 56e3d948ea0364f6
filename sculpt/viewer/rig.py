"""A camera that orbits, pans, zooms and flies. Screen places are shares of the picture, from its top left."""

import math

import numpy as np

from sculpt import Camera

FOV = 50.0
_STEEPEST = math.radians(89)
_NEAREST, _FARTHEST = 0.3, 1e7

Place = tuple[float, float]


class Rig:
    def __init__(self) -> None:
        self.position = np.zeros(3)
        self.yaw = self.pitch = 0.0
        self.distance = 1.0
        """To what it last looked at. It sets the pace of flying and where shadows are sharpest."""
        self.aspect = 16 / 9

    @property
    def axes(self) -> np.ndarray:
        """Right, up and forward."""
        (sy, sp), (cy, cp) = np.sin([self.yaw, self.pitch]), np.cos([self.yaw, self.pitch])
        return np.array([(cy, 0, sy), (-sy * sp, cp, cy * sp), (sy * cp, sp, -cy * cp)])

    @property
    def camera(self) -> Camera:
        return Camera(self.position, self.position + self.axes[2] * self.distance, FOV)

    def ray(self, place: Place) -> np.ndarray:
        return self.camera.rays(np.multiply(place, self._size), self._size)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Screen places, and NaN for what is behind."""
        return self.camera.pixels(points, self._size) / self._size

    def frame(self, points: np.ndarray) -> None:
        self.take(Camera.framing(points, self._size, fov=FOV))

    def take(self, camera: Camera) -> None:
        """Its place and its direction."""
        x, y, z = np.subtract(camera.target, camera.position)
        self.position, self.distance = np.array(camera.position), camera.distance
        self.yaw, self.pitch = math.atan2(x, -z), min(max(math.atan2(y, math.hypot(x, z)), -_STEEPEST), _STEEPEST)

    def orbit(self, pivot: np.ndarray, moved: np.ndarray) -> None:
        """The pivot keeps its place on the screen."""
        seen = self.axes @ (self.position - pivot)
        self.yaw += 4 * moved[0]
        self.pitch = min(max(self.pitch - 2.5 * moved[1], -_STEEPEST), _STEEPEST)
        self.position = pivot + seen @ self.axes

    def pan(self, pivot: np.ndarray, moved: np.ndarray) -> None:
        """The pivot follows the pointer."""
        depth = max(float((pivot - self.position) @ self.axes[2]), _NEAREST)
        self.position = self.position - (self._slopes(*moved) * depth) @ self.axes[:2]

    def zoom(self, point: np.ndarray, clicks: float) -> None:
        """Toward a point, which it never reaches."""
        gap = max(float(np.linalg.norm(point - self.position)), 1e-9)
        self.distance = min(max(gap * 0.85**clicks, min(gap, _NEAREST)), _FARTHEST)
        self.position = point + (self.position - point) * (self.distance / gap)

    def fly(self, way: np.ndarray, metres: float) -> None:
        """`way` is right, straight up and forward."""
        right, _, forward = self.axes
        self.position = self.position + metres * (way @ np.array([right, (0, 1, 0), forward]))

    @property
    def _size(self) -> tuple[float, float]:
        return self.aspect, 1

    def _slopes(self, right: float, down: float) -> np.ndarray:
        """Metres right and up for each one ahead, at those shares of the picture from its middle."""
        seen = self.axes @ self.ray((0.5 + right, 0.5 + down))
        return seen[:2] / seen[2]
