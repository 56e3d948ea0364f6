"""What the tests ask of any mesh."""

import numpy as np


def unpaired_edges(mesh):
    """The directed edges that do not have exactly one opposite, or that occur twice."""
    triangles = mesh.triangles.astype(np.int64)
    a, b = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    forward, backward = np.sort(a << 32 | b), np.sort(b << 32 | a)
    repeated = forward[1:][forward[1:] == forward[:-1]]
    lonely = forward[:0] if np.array_equal(forward, backward) else np.setdiff1d(forward, backward)
    bad = np.concatenate([repeated, lonely])
    return np.column_stack([bad >> 32, bad & 0xFFFFFFFF])


def corners(mesh):
    return mesh.vertices.astype(np.float64)[mesh.triangles]


def areas(mesh):
    points = corners(mesh)
    return np.linalg.norm(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]), axis=1) / 2


def volume(mesh):
    points = corners(mesh) - mesh.vertices[0]
    return np.einsum("ij,ij", points[:, 0], np.cross(points[:, 1], points[:, 2])) / 6


def assert_closed(mesh):
    assert np.isfinite(mesh.vertices).all()
    assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-4)
    bad = unpaired_edges(mesh)
    assert not len(bad), f"{len(bad)} open edges, such as {mesh.vertices[bad[:3]].tolist()}"
    assert areas(mesh).min() > 0
    assert np.bincount(mesh.triangles.ravel(), minlength=len(mesh.vertices)).all(), "a vertex is unused"
    assert volume(mesh) > 0


def assert_same(a, b):
    for name in ("vertices", "normals", "triangles"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
