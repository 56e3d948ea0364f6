"""The built-in trees, bush and rock.

Foliage is lit as one soft body: its normals point away from the crown's middle more than from its own faces, and it is
darker low down and inside. Every level of a model shares that shading, so a change of level is hard to see.
"""

import reprlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import ConvexHull

from sculpt.errors import SculptError
from sculpt.geometry.parts import crossed, unit
from sculpt.scatter.model import Model, Shape, lathe, merged

Vector = tuple[float, float, float]
Levels = tuple[list[Shape], list[Shape], list[Shape]]

_UP = np.array([0.0, 1.0, 0.0])
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_BARK = np.array([0.085, 0.052, 0.03])


def _blend(low: Sequence[float], high: Sequence[float], share: np.ndarray) -> np.ndarray:
    return np.add(low, np.subtract(high, low) * share.clip(0, 1)[:, None])


def _spiral(count: int, lowest: float = -1.0) -> np.ndarray:
    """Directions spread evenly over the part of a sphere that is above `lowest`."""
    y, angle = 1 - (1 - lowest) * (np.arange(count) + 0.5) / count, np.arange(count) * _GOLDEN_ANGLE
    return np.column_stack([np.sqrt(1 - y * y) * np.cos(angle), y, np.sqrt(1 - y * y) * np.sin(angle)])


def _hull(points: np.ndarray) -> np.ndarray:
    hull = ConvexHull(points)
    is_outward = (crossed(points[hull.simplices]) * hull.equations[:, :3]).sum(axis=1) > 0
    return np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])


def _wood(profile: Sequence[tuple[float, float]], sides: int, lean: Vector = (0, 0, 0), fork: float = 0.0) -> Shape:
    """A trunk, or a bough that leaves it at the height `fork` and moves by `lean` for each metre up."""
    vertices, triangles = lathe(profile, sides)
    normals = unit(vertices * (1, 0, 1))
    vertices = vertices + np.outer(vertices[:, 1] - fork, lean)
    shade = 1.1 - 0.55 * (vertices[:, 1] / profile[-1][1]).clip(0, 1)
    return Shape(vertices, normals, np.outer(shade, _BARK), triangles)


class _Crown(NamedTuple):
    """Clumps of leaves within an ellipsoid."""

    middle: Vector
    radii: Vector
    dark: Vector
    light: Vector

    def shaded(self, places: np.ndarray, outward: np.ndarray, triangles: np.ndarray, tint: float = 1.0) -> Shape:
        """`places` are in the unit sphere."""
        lit = (0.45 + 0.42 * places[:, 1] + 0.16 * outward[:, 1]) * np.linalg.norm(places, axis=1).clip(0.4, 1) ** 1.5
        colours = _blend(self.dark, self.light, lit) * (tint**1.5, tint, 1)
        normals = unit(unit(places) + 0.9 * outward + 0.35 * _UP)
        return Shape(self.middle + places * self.radii, normals, colours, triangles)

    def clumps(self, count: int, corners: int, rng: np.random.Generator) -> list[Shape]:
        """A core and `count` round it, less the triangles that are buried."""
        middles = np.vstack([[0, -0.08, 0], _spiral(count, -0.62) * rng.uniform(0.54, 0.66, (count, 1))])
        sizes = np.append(0.68, rng.uniform(0.4, 0.52, count))
        ball = _spiral(corners)
        triangles, found = _hull(ball), []
        for middle, size in zip(middles, sizes, strict=True):
            turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
            outward = ball @ (turn * np.linalg.det(turn))
            places = middle + outward * size * rng.uniform(0.94, 1.08, (corners, 1))
            is_inside = np.linalg.norm(places[:, None] - middles, axis=2) < 0.78 * sizes
            is_buried = is_inside[triangles].all(axis=1).any(axis=1)
            found.append(self.shaded(places, outward, triangles[~is_buried], rng.uniform(0.88, 1.14)))
        return found

    def lump(self, corners: int, rng: np.random.Generator) -> Shape:
        outward = _spiral(corners)
        places = outward * rng.uniform(0.84, 1.12, (corners, 1))
        places[:, 1] = places[:, 1].clip(-0.72)
        return self.shaded(places, outward, _hull(outward), 0.96)

    def speck(self) -> Shape:
        """Eight triangles, larger than the crown so that they cover as much."""
        places, triangles = lathe([(1.27, -0.55), (0.85, 0.86)], 3)
        return self.shaded(places, unit(places), np.vstack([triangles, [(2, 1, 0), (3, 4, 5)]]), 0.95)


def _tree(crown: _Crown, girth: float, clumps: int, rng: np.random.Generator) -> Levels:
    top = crown.middle[1]
    fork, ways = 0.55 * (top - 0.7 * crown.radii[1]), unit(_spiral(3) * (1, 0, 1))
    trunk = _wood([(1.7 * girth, -0.6), (girth, 0.5), (0.6 * girth, top)], 5, (0.03, 0, 0.02))
    boughs = [_wood([(0.7 * girth, fork), (0, top)], 3, (0.6 * x, 0, 0.6 * z), fork) for x, _, z in ways]
    return (
        [*crown.clumps(clumps, 16, rng), trunk, *boughs],
        [crown.lump(26, rng), _wood([(1.4 * girth, -0.6), (0.9 * girth, top)], 4)],
        [crown.speck(), _wood([(2.2 * girth, -0.6), (0, top + 0.5 * crown.radii[1])], 3)],
    )


def _broadleaf(rng: np.random.Generator) -> Levels:
    return _tree(_Crown((0.1, 6.2, 0.1), (3.7, 3.7, 3.7), (0.007, 0.026, 0.008), (0.075, 0.165, 0.025)), 0.3, 9, rng)


def _fruit_tree(rng: np.random.Generator) -> Levels:
    crown = _Crown((0, 3.1, 0), (2.2, 1.8, 2.2), (0.015, 0.045, 0.01), (0.11, 0.2, 0.035))
    levels = _tree(crown, 0.15, 7, rng)
    leaves = merged(levels[0][:8]).vertices
    ball, triangles = lathe([(0, -1), (1.15, 0), (0, 1)], 3)
    for way in _spiral(9, -0.55):
        # Each hangs from the leaf that is farthest out that way.
        place = leaves[((leaves - crown.middle) / crown.radii @ way).argmax()]
        levels[0].append(
            Shape(place - 0.06 * way + 0.14 * ball, unit(ball + way), np.tile((0.55, 0.05, 0.02), (5, 1)), triangles)
        )
    return levels


def _bush(rng: np.random.Generator) -> Levels:
    crown = _Crown((0, 0.42, 0), (1.15, 0.95, 1.15), (0.01, 0.03, 0.01), (0.075, 0.15, 0.035))
    return crown.clumps(9, 14, rng), [crown.lump(22, rng)], [crown.speck()]


def _conifer(rng: np.random.Generator) -> Levels:
    height, lowest, widest = 13.0, 1.7, 2.75

    def shaded(vertices: np.ndarray, triangles: np.ndarray, lit: np.ndarray) -> Shape:
        colours = _blend((0.004, 0.015, 0.009), (0.036, 0.1, 0.036), lit * (0.6 + 0.5 * vertices[:, 1] / height))
        return Shape(vertices, unit(unit(vertices * (1, 0, 1)) + 0.7 * _UP), colours, triangles)

    def tiers(count: int, sides: int, notch: float) -> list[Shape]:
        """Skirts of drooping boughs, each hiding the top of the one below."""
        found = []
        for number in range(count):
            share, top = number / (count + 0.45), min((number + 2.3) / (count + 1.3), 1)
            y, radius = lowest + (height - lowest) * share, widest * (1 - share) ** 0.9
            profile = [(0, y + 0.12 * radius), (radius, y), (0, lowest + (height - lowest) * top)]
            vertices, triangles = lathe(profile, sides, number * _GOLDEN_ANGLE)
            cut = notch * (np.arange(sides) % 2)
            vertices[1:-1, ::2] *= ((1 + notch / 2 - cut) * rng.uniform(0.92, 1.08, sides))[:, None]
            vertices[1:-1, 1] += radius * (0.6 * cut - 0.3 * notch + rng.uniform(-0.05, 0.05, sides))
            lit = np.array([0, *(0.8 + notch * 0.7 - 1.5 * cut), 0.9 if number == count - 1 else 0.1])
            found.append(shaded(vertices, triangles, lit))
        return found

    spire = lathe([(0, -0.6), (0.9 * widest, lowest + 0.3), (0, height)], 5)
    return (
        [*tiers(8, 14, 0.3), _wood([(0.42, -0.6), (0.26, 0.5), (0.2, 3)], 5)],
        [*tiers(4, 6, 0), _wood([(0.36, -0.6), (0.22, 3)], 4)],
        [shaded(*spire, np.array([0, *[0.55] * 5, 0.65]))],
    )


def _rock(rng: np.random.Generator) -> Levels:
    planes, depths = unit(_spiral(14) + rng.normal(0, 0.2, (14, 3))), rng.uniform(0.72, 0.95, 14)

    def stone(ways: np.ndarray, middle: Vector, size: float) -> Shape:
        """A ball with slices knocked off, in flat faces."""
        places = ways / (ways @ planes.T / depths).max(axis=1).clip(0.95)[:, None]
        corners = (middle + size * places * (1.15, 0.8, 0.9))[_hull(ways)]
        vertices, normals = corners.reshape(-1, 3), unit(crossed(corners)).repeat(3, axis=0)
        colours = _blend((0.075, 0.07, 0.06), (0.24, 0.225, 0.2), 0.15 + 0.6 * vertices[:, 1] + 0.2 * normals[:, 1])
        mottle = rng.uniform(0.92, 1.08, (len(corners), 1)).repeat(3, axis=0)
        return Shape(vertices, normals, colours * mottle, np.arange(len(vertices)).reshape(-1, 3))

    main, second, third = (0, 0.3, 0), (1.05, 0.05, 0.55), (-0.6, 0.0, -0.95)
    return (
        [stone(_spiral(48), main, 1), stone(-_spiral(22), second, 0.5), stone(_spiral(14), third, 0.35)],
        [stone(_spiral(20), main, 1.06), stone(-_spiral(8), second, 0.58)],
        [stone(_spiral(7), main, 1.3)],
    )


_MAKERS: dict[str, Callable[[np.random.Generator], Levels]] = {
    "conifer": _conifer,
    "broadleaf": _broadleaf,
    "fruit_tree": _fruit_tree,
    "bush": _bush,
    "rock": _rock,
}
MODELS = tuple(_MAKERS)


def built_in(name: str) -> Model:
    """One of MODELS. Its arrays are shared, and cannot be written to."""
    if not isinstance(name, str) or name not in MODELS:
        raise SculptError(f"a built-in model is one of {', '.join(MODELS)}, not {reprlib.repr(name)}")
    return _made(name)


@cache
def _made(name: str) -> Model:
    levels = tuple(map(merged, _MAKERS[name](np.random.default_rng(1))))
    for shape in levels:
        for array in shape:
            array.flags.writeable = False
    return Model(name, levels)
