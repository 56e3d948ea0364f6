from collections import Counter
from importlib.resources import files
from itertools import pairwise, product

import numpy as np
import pytest

from sculpt.geometry.cases import cube_cases
from sculpt.geometry.proof import CUBE, Cell, faults, sides
from tools.make_cube_table import table_text

TABLE = cube_cases()
CORNERS = np.array(CUBE.corners)
MIDPOINTS = CORNERS[np.array(CUBE.edges)].mean(axis=1)


def failing_cases(table):
    return [case for case, row in enumerate(table) if faults(CUBE, case, row)]


@pytest.mark.parametrize("case", range(256))
def test_case_is_proven(case):
    assert faults(CUBE, case, TABLE[case]) == []


def test_table_is_the_classic_one():
    assert len(TABLE) == 256
    assert sum(map(len, TABLE)) == 820
    assert max(map(len, TABLE)) == 5


def test_committed_table_is_what_the_tool_makes():
    assert files("sculpt.geometry").joinpath("cube_cases.json").read_text(encoding="utf-8") == table_text()


def test_numbering_is_as_documented():
    assert [x + 2 * y + 4 * z for x, y, z in CUBE.corners] == list(range(8))
    for axis, u, v in product(range(3), (0, 1), (0, 1)):
        assert MIDPOINTS[4 * axis + u + 2 * v].tolist() == np.insert([u, v * 1.0], axis, 0.5).tolist()


@pytest.mark.parametrize("corner", range(8))
def test_a_lone_solid_corner_is_counter_clockwise_from_the_air(corner):
    ((a, b, c),) = MIDPOINTS[np.array(TABLE[1 << corner])]
    assert np.cross(b - a, c - a) @ (a - CORNERS[corner]) > 0


@pytest.mark.parametrize("axis", range(3))
def test_every_pair_of_neighbours_closes_its_shared_face_and_draws_no_side_twice(axis):
    shifts = [np.zeros(3), np.eye(3)[axis]]
    vertices = [[tuple(point) for point in (MIDPOINTS + shift).tolist()] for shift in shifts]
    shared = set(vertices[0]) & set(vertices[1])
    high = [c for c in range(8) if c >> axis & 1]
    pairs = [
        (near, far)
        for near, far in product(range(256), repeat=2)
        if all(near >> c & 1 == far >> (c ^ 1 << axis) & 1 for c in high)
    ]
    assert len(pairs) == 4096
    for pair in pairs:
        drawn = Counter((at[a], at[b]) for at, case in zip(vertices, pair, strict=True) for a, b in sides(TABLE[case]))
        assert set(drawn.values()) <= {1}, pair
        assert all((b, a) in drawn for a, b in drawn if a in shared and b in shared), pair


def test_a_dropped_row_fails_from_there_on():
    assert failing_cases(TABLE[:100] + TABLE[101:]) == list(range(100, 255))


@pytest.mark.parametrize("shift", [-1, 1, 2, 16, 128])
def test_a_shifted_table_fails_wherever_it_differs(shift):
    shifted = TABLE[shift:] + TABLE[:shift]
    assert failing_cases(shifted) == [case for case in range(256) if shifted[case] != TABLE[case]]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda triangle: [triangle[::-1]], id="flipped"),
        pytest.param(lambda triangle: [], id="dropped"),
        pytest.param(lambda triangle: [triangle, triangle], id="doubled"),
        pytest.param(lambda triangle: [triangle, (triangle[0],) * 3], id="degenerate"),
    ],
)
def test_damage_to_any_one_triangle_fails(damage):
    for case, row in enumerate(TABLE):
        for i, triangle in enumerate(row):
            assert faults(CUBE, case, [*row[:i], *damage(triangle), *row[i + 1 :]]), (case, i)


def test_a_diagonal_in_a_face_fails():
    # Solid corners 0 and 3 are joined over z = 1, so one loop crosses the z = 0 face twice.
    case = 0b10111001
    following = {a: b for a, b in sides(TABLE[case]) if (b, a) not in sides(TABLE[case])}
    loop = [0]
    while following[loop[-1]] != 0:
        loop.append(following[loop[-1]])
    fan = [(0, b, c) for b, c in pairwise(loop[1:])]
    (fault,) = faults(CUBE, case, fan)
    assert fault.startswith("inner sides that lie in a face")


def test_the_proof_serves_other_cells():
    tetrahedron = Cell(
        corners=((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)),
        edges=((0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)),
        faces=((0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)),
    )
    assert faults(tetrahedron, 0b0001, [(0, 1, 2)]) == []
    assert faults(tetrahedron, 0b1110, [(0, 1, 2)]) != []
