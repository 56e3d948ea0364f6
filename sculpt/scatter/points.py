"""Scattered points: for any bounds on the endless plane, or for chunks of any fields."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.gpu import device
from sculpt.gpu.context import Gpu
from sculpt.layers.hashing import uniform
from sculpt.scatter import passes
from sculpt.scatter.fields import Fields, NoiseFields
from sculpt.scatter.pieces import Piece, batches, pieces
from sculpt.scatter.rules import UNITS, Bounds, Rules
from sculpt.scatter.table import Table

MOST_AREA = 1e9
"""In one call, in squares of r_min and with the halo."""
_BYTES_A_POINT = 48


@dataclass(frozen=True, eq=False)
class Points(Table):
    """Arrays of one length. Any two points come in the same order in every result that holds both."""

    position: np.ndarray
    """(n, 2) float64: x and z."""
    radius: np.ndarray
    """The spacing at each, in metres."""
    region: np.ndarray
    """uint8 indices into REGIONS."""
    hash: np.ndarray
    """uint32, from the seed and the point's cell alone."""
    fate: np.ndarray
    """uint8 indices into FATES. All are 0, kept, unless every candidate was asked for."""

    def random(self, number: int = 0) -> np.ndarray:
        """A value in [0, 1) that belongs to each point. Each `number` gives an unrelated one."""
        return uniform(self.hash.astype(np.uint64) + np.uint64(checks.integer("number", number, 0, 2**32 - 1) << 32))


def scatter_points(
    bounds: npt.ArrayLike,
    r_min: float,
    r_max: float,
    seed: int = 0,
    regions: bool = False,
    rounds: int = 3,
    *,
    clash: str = "larger",
    border: float = 0.0,
    feature_size: float | None = None,
    candidates: bool = False,
) -> Points:
    """The points of an endless field that lie in the half-open `bounds=(x0, z0, x1, z1)`, in metres.

    Their spacing varies from `r_min` to `r_max` over at least `feature_size`. With `regions` the field has orchards
    and meadows as well as forest, which mingle over the width `border`. Two points clash when nearer than the
    "larger", "mean" or "smaller" of their radii. With `candidates`, those that lost are given too: see `Points.fate`.
    """
    rules, fields = Rules(r_min, r_max, seed, rounds, clash, border), NoiseFields(regions, feature_size)
    return scatter_chunks(rules, fields, [bounds], checks.flag("candidates", candidates))[0]


def scatter_chunks(
    rules: Rules, fields: Fields, chunks: Iterable[npt.ArrayLike], candidates: bool = False, gpu: Gpu | None = None
) -> list[Points]:
    """The points within each of several bounds. Each is computed alone with its halo, and small ones share a submit."""
    clipped = [fields.clipped(rules.checked_bounds(bounds)) for bounds in chunks]
    _check_size(rules, clipped, candidates)
    found: list[list[tuple[Piece, passes.Found]]] = [[] for _ in clipped]
    gpu = gpu or device.current()
    with gpu.guard:
        for batch in batches(pieces(rules, clipped)):
            for piece, arrays in zip(batch, passes.run(gpu, rules, fields, batch, candidates), strict=True):
                found[piece.chunk].append((piece, arrays))
            gpu.guard.checkpoint()
    return [_unpacked(rules, parts) for parts in found]


def _check_size(rules: Rules, chunks: list[Bounds], candidates: bool) -> None:
    sides = [((x1 - x0) / rules.r_min, (z1 - z0) / rules.r_min) for x0, z0, x1, z1 in chunks]
    remedy, halo = "use smaller bounds or a larger r_min", 2 * rules.halo / rules.r_min
    most = int(sum(x * z for x, z in sides) * (2 if candidates else 0.52))
    checks.host_memory(f"a scatter of up to {most:,} points", most * _BYTES_A_POINT, remedy)
    if (area := sum((x + halo) * (z + halo) for x, z in sides)) > MOST_AREA:
        raise SculptError(f"one scatter covers up to {MOST_AREA:g} squares of r_min, not {area:.3g}; {remedy}")


def _unpacked(rules: Rules, parts: list[tuple[Piece, passes.Found]]) -> Points:
    count = sum(len(hashes) for _, (_, hashes, _) in parts)
    points = Points(np.empty((count, 2)), *(np.empty(count, kind) for kind in ("f8", "u1", "u4", "u1")))
    end = 0
    for piece, (places, hashes, traits) in parts:
        part = points[end : (end := end + len(hashes))]
        part.position[:] = places
        # The sum is exact, so a position does not depend on its piece. As a complex number, one loop adds both axes.
        part.position.view(complex)[:] += complex(*(cell * UNITS + 0.5 for cell in piece.corner))
        part.position[:] *= rules.unit
        np.multiply(traits.view(np.uint16)[::2], rules.unit, out=part.radius)
        part.radius.clip(rules.r_min, rules.r_max, out=part.radius)
        part.region[:], part.fate[:], part.hash[:] = traits.view(np.uint8)[2::4], traits.view(np.uint8)[3::4], hashes
    return points
