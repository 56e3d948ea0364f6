"""Turns a held button and a moving pointer into one stroke."""

import numpy as np

from sculpt import Brush, Erode, Paint, Ramp, Stamp, Stroke, World

DAB_SECONDS = 0.08
_MOST_DABS = 4
"""At once. A frame that took longer than that many is a stall, not a wish for more.
Erosion gets only one, since more would cause a stall."""
_RADII_A_SECOND = 1.5
_ROUNDING = 1e-6
"""A ray that has turned by less is that of a still pointer, on a camera that may be flying."""
_RING = np.exp(2j * np.pi * np.arange(48) / 48).view(float).reshape(-1, 2)


class Hand:
    """The brush stays on the pointer's ray, and moves along it only so fast.

    Otherwise it would follow the surface that it is itself moving, toward the camera or through the world.
    """

    def __init__(
        self,
        world: World,
        brush: Brush,
        in_space: bool,
        eye: np.ndarray,
        hit: tuple[np.ndarray, np.ndarray],
        now: float,
    ) -> None:
        self._world, self.brush, self.in_space = world, brush, in_space
        self._digs = in_space and not isinstance(brush, Paint)
        point, self.normal = hit
        self.point = point
        self._ray = (point - eye) / np.linalg.norm(point - eye)
        self._dabbed = now
        self.stroke: Stroke = world.stroke(brush)
        self._go(eye, self._ray, float(np.linalg.norm(point - eye)))

    def follow(self, eye: np.ndarray, ray: np.ndarray, now: float) -> None:
        depth = float(np.linalg.norm(self.point - eye))
        swept = float(np.linalg.norm(eye + ray * depth - self.point))
        if swept > 0.1 * self.brush.radius and abs(ray - self._ray).max() > _ROUNDING:
            # Ground seen at a slant runs away several times faster than the pointer.
            slack = (1.5 if self._digs else 8) * swept
            slack = np.inf if isinstance(self.brush, (Paint, Ramp)) else slack
            self._go(eye, ray, depth + np.clip(self._gap(eye, ray, depth, np.inf), -slack, slack))
            self._dabbed = now
            return
        due = int((now - self._dabbed) / DAB_SECONDS)
        self._dabbed += due * DAB_SECONDS
        for _ in range(min(due, 1 if isinstance(self.brush, Erode) else _MOST_DABS)):
            if self._digs:
                pace = _RADII_A_SECOND * DAB_SECONDS * self.brush.radius
                step = float(np.clip(self._gap(eye, self._ray, depth, 2.5 * self.brush.radius), -pace, pace))
                depth = max(depth + step, min(depth, 3 * self.brush.radius))
                self._go(eye, self._ray, depth)
            if not self.brush.is_swept and not isinstance(self.brush, (Ramp, Stamp)):
                self.stroke.dab()

    def _gap(self, eye: np.ndarray, ray: np.ndarray, depth: float, most: float) -> float:
        """From the brush to the surface along the ray, or 0 if that is so far that the brush has broken through."""
        hit = self._world.raycast(eye, ray)
        if not abs(gap := float(hit.distance) - depth) < most:
            return 0.0
        self.normal = hit.normal
        return gap

    def _go(self, eye: np.ndarray, ray: np.ndarray, depth: float) -> None:
        self.point, self._ray = eye + ray * depth, ray
        self.stroke.to(self.point if self.in_space else self.point[::2])


def ring(world: World, radius: float, point: np.ndarray, normal: np.ndarray | None) -> np.ndarray:
    """Points round the brush, on the surface where there is one near. With no normal, on the ground."""
    up = np.array([0.0, 1, 0]) if normal is None else normal
    points = point + radius * _RING @ np.linalg.svd(up[None])[2][1:]
    if normal is None:
        return world.drape(points[:, ::2])
    # From the air over the middle, since in a cave there may be none over the rim.
    start = point + 0.5 * radius * up
    hits = world.raycast(start, points - start)
    return np.where((hits.distance < 1.6 * radius)[:, None], hits.position, points)
