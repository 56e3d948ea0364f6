"""The marching cubes case table."""

import json
from functools import cache
from importlib.resources import files

Triangle = tuple[int, int, int]


@cache
def cube_cases() -> tuple[tuple[Triangle, ...], ...]:
    """The triangles of each of the 256 cases, as triples of edge numbers.

    - Corner `c = x + 2*y + 4*z`. Bit `c` of the case number is set when that corner is solid.
    - Edge `e = 4*axis + u + 2*v`, where `axis` is 0, 1, 2 for x, y, z, and `(u, v)` are the edge's
      coordinates on the other two axes: `(y, z)` for x edges, `(x, z)` for y, `(x, y)` for z.
    - Triangles are counter-clockwise seen from the air, in right-handed x, y, z.

    The table is VTK's, read out by `tools/make_cube_table.py`.
    """
    table = json.loads(files("sculpt.geometry").joinpath("cube_cases.json").read_text(encoding="utf-8"))
    return tuple(tuple((a, b, c) for a, b, c in row) for row in table["cases"])
