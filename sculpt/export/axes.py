"""Each engine's axes, units and sense of turning."""

from typing import NamedTuple

import numpy as np


class Axes(NamedTuple):
    order: tuple[int, ...] = (0, 1, 2)
    factors: tuple[int, ...] = (1, 1, 1)
    turn: int = 1
    """Its yaw for one degree of ours."""
    start: int = 0
    """The yaw that undoes what its importer does to a model."""
    says: str = "metres, and degrees about y"

    def of(self, points: np.ndarray) -> np.ndarray:
        return points[..., self.order] * self.factors


AXES = {
    "unity": Axes(factors=(1, 1, -1), turn=-1, start=180, says="metres, and degrees about y for models mirrored in x"),
    "unreal": Axes((0, 2, 1), (100, 100, 100), turn=-1, says="centimetres, and degrees of yaw"),
    "godot": Axes(),
    "mujoco": Axes((0, 2, 1), (1, -1, 1), says="metres, and degrees about z"),
}
