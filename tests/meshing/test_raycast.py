import numpy as np
import pytest

from sculpt import Add, Carve, SculptError, World
from tests.meshes import corners
from tests.worlds import rolling


def by_brute_force(mesh, origin, direction):
    a, b, c = np.moveaxis(corners(mesh) - origin, 1, 0)
    normal = np.cross(b - a, c - a)
    turns = np.array([np.cross(p, q) @ direction for p, q in ((a, b), (b, c), (c, a))])
    with np.errstate(all="ignore"):
        distance = (a * normal).sum(axis=1) / (normal @ direction)
    distance[~(((turns >= 0).all(axis=0) | (turns <= 0).all(axis=0)) & (distance >= 0))] = np.inf
    nearest = np.argmin(distance)
    return distance[nearest], normal[nearest] / np.linalg.norm(normal[nearest])


@pytest.fixture(scope="module")
def world():
    saddles = np.indices((80, 140)).sum(axis=0) % 2
    world = World.from_heights((rolling((80, 140)) + saddles) * 0.5, 0.5)
    world.apply(Carve(3), [(2, 7, 10), (25, 10, 20)])
    world.apply(Add(2), (15, 35, 15))
    return world


def test_rays_hit_the_drawn_triangles(world):
    rng, mesh = np.random.default_rng(0), world.mesh()
    origins = rng.uniform((-10, 0, -10), (80, 40, 50), (160, 3))
    targets = world.drape(rng.uniform(0, (69.5, 39.5), (160, 2)))
    targets[:40, 0] = rng.uniform(31.8, 32.7, 40)  # The seam strip.
    targets[-20:, 1] += 30
    directions = (targets - origins) / np.linalg.norm(targets - origins, axis=1, keepdims=True)
    hits = world.raycast(origins, directions * 3)
    assert 0 < hits.hit.sum() < len(origins)
    for i, ray in enumerate(zip(origins, directions, strict=True)):
        distance, normal = by_brute_force(mesh, *ray)
        assert hits.distance[i] == pytest.approx(distance, abs=1e-3)
        if hits.hit[i]:
            np.testing.assert_allclose(hits.normal[i], normal, atol=5e-3)
            np.testing.assert_allclose(hits.position[i], ray[0] + distance * ray[1], atol=1e-3)
    assert np.isnan(hits.position[~hits.hit]).all() and np.isnan(hits.normal[~hits.hit]).all()


def test_no_ray_slips_through_a_vertex_an_edge_or_a_border(world):
    z, x = np.mgrid[0:39.6:0.25, 0:69.6:0.25]
    hits = world.raycast(np.dstack([x, np.full_like(x, 1e6), z]), (0, -1, 0))
    assert hits.hit.shape == x.shape and hits.hit.all()
    plain = np.s_[::2, 132::2]
    np.testing.assert_allclose(hits.position[plain][..., 1], world.heights()[:, 66:], atol=1e-4)


def test_rays_along_the_lattice():
    world = World.from_heights(np.tile(np.arange(200.0) / 4, (129, 1)))
    hits = world.raycast([(-5, 40, 64), (-5, 40, 0), (-5, 40, 128), (-5, 60, 64)], (1, 0, 0))
    np.testing.assert_allclose(hits.distance, [165, 165, 165, np.inf], atol=1e-3)


def test_one_ray_none_and_bad_ones(world):
    hit = world.raycast((15, 50, 15), (0, -1, 0))
    assert hit.hit and hit.distance == pytest.approx(13, abs=0.02) and hit.normal.shape == (3,)
    assert world.raycast(np.empty((0, 3)), (0, -1, 0)).position.shape == (0, 3)
    assert not world.raycast((500, 0, 0), (1, 0, 0)).hit
    for origins, directions, cause in (
        ((0, 0, 0), (0, 0, 0), "no length"),
        ((0, np.nan, 0), (0, 1, 0), "NaN"),
        (np.zeros((3, 3)), np.ones((2, 3)), "do not match"),
    ):
        with pytest.raises(SculptError, match=cause):
            world.raycast(origins, directions)
