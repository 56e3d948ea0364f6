"""The dispatches that turn a batch of pieces into points: sow, contest twice a round, count and emit."""

import itertools
from functools import cache

import numpy as np

from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, i32, u32
from sculpt.scatter.fields import Fields
from sculpt.scatter.pieces import LATTICE, PIECE, TILE, Piece
from sculpt.scatter.rules import CLASHES, UNITS, Rules

_STEP = Struct("Step", seed=u32, reach=i32)
_HARVEST = Struct("Harvest", seed=u32, wants_all=u32, total=u32)
_COUNT = Kernel("scatter/count.wgsl", LATTICE, PIECE, _HARVEST)
_EMIT = Kernel("scatter/emit.wgsl", LATTICE, PIECE, _HARVEST)

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A piece's places (n, 2) in units from its corner, hashes, and traits: see `scatter/emit.wgsl`."""


@cache
def _contest(clash: str, is_winning: bool, varies: bool) -> Kernel:
    overrides = {"CLASH": CLASHES.index(clash), "IS_WINNING": is_winning, "VARIES": varies}
    return Kernel("scatter/contest.wgsl", LATTICE, PIECE, _STEP, **overrides)


def run(gpu: Gpu, rules: Rules, fields: Fields, batch: list[Piece], wants_all: bool) -> list[Found]:
    """With `wants_all` it gives every candidate, whatever its fate."""
    *firsts, tiles = itertools.accumulate((piece.size for piece in batch), initial=0)
    size = max(piece.size for piece in batch), len(batch)
    names = "states", "sown", "even", "odd"
    states, sown, even, odd = (gpu.memory.scratch(f"scatter {name}", 4 * tiles) for name in names)
    common = {
        "pieces": b"".join(piece.packed(first) for piece, first in zip(batch, firsts, strict=True)),
        "candidates": gpu.memory.scratch("scatter candidates", 4 * TILE**2 * tiles),
        "states": states,
    }
    fields.sow(gpu, rules, *size, sown=sown, threats=odd, **common)

    step, threats, spare = _STEP.pack(rules.seed, -(-rules.widest // (TILE * UNITS))), odd, even
    # The last half round only tells the rejected from the undecided.
    for number in range(2 * rules.rounds - (not wants_all)):
        kernel = _contest(rules.clash, number % 2 == 0, rules.r_max > rules.r_min)
        gpu.run(kernel, *size, step=step, threats=threats, next_threats=spare, **common)
        threats, spare = spare, threats

    # The host adds up the counts, so that nothing overflows and the order does not depend on thread timing.
    gpu.run(_COUNT, *size, harvest=_HARVEST.pack(rules.seed, wants_all, 0), sown=sown, chosen=even, **common)
    starts = np.zeros(tiles + 1, np.uint32)
    np.cumsum(np.bitwise_count(gpu.read(even, np.uint32, tiles)), dtype=np.uint32, out=starts[1:])
    total = int(starts[-1])
    found = np.empty(4 * total, np.uint32)
    if total:
        gpu.write(odd, starts[:-1])
        output = gpu.memory.scratch("scatter points", found.nbytes)
        harvest = _HARVEST.pack(rules.seed, wants_all, total)
        gpu.run(_EMIT, *size, harvest=harvest, sown=sown, chosen=even, starts=odd, points=output, **common)
        gpu.read_into(found, output)
    places, hashes, traits = found[: 2 * total].view(np.int32).reshape(-1, 2), *found[2 * total :].reshape(2, -1)
    return [(places[a:b], hashes[a:b], traits[a:b]) for a, b in itertools.pairwise(starts[[*firsts, tiles]].tolist())]
