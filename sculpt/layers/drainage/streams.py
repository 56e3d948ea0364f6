"""The samples that rivers pass through: where enough land drains, and below springs."""

from collections.abc import Sequence

import numpy as np

from sculpt.layers.drainage.grid import DOWN, RIGHT, STAY, Plot

STREAM = np.dtype([("number", "i8"), ("area", "f4"), ("way", "u1"), ("room", "u1")], align=True)
"""`area` is rounded down to four bits, and `room` says in eighths how level the banks are. Both are coarse so that a
small edit leaves most of the river below it exactly as it was."""

_BANK = 3
"""Samples from a river to where its banks are measured."""
_HALF_ROOM = 0.08
"""The slope of banks that halves a river's room to wander."""


def describe(
    plot: Plot, samples: np.ndarray, ways: np.ndarray, flow: np.ndarray, filled: np.ndarray, cell_size: float
) -> np.ndarray:
    """`samples` are numbered within the tile."""
    rows, cols = np.divmod(samples, plot.shape[1])
    bank_rows = np.clip(rows + _BANK * DOWN[:STAY, None], 0, plot.shape[0] - 1)
    bank_cols = np.clip(cols + _BANK * RIGHT[:STAY, None], 0, plot.shape[1] - 1)
    slopes = abs(filled[bank_rows, bank_cols] - filled.take(samples)).max(axis=0) / (_BANK * cell_size)
    streams = np.zeros(len(samples), STREAM)
    streams["number"], streams["way"] = plot.numbers(rows, cols), ways.take(samples)
    streams["area"] = (flow.take(samples).view(np.int32) & -(1 << 20)).view(np.float32)
    streams["room"] = np.rint(8 / (1 + slopes / _HALF_ROOM))
    return streams


def below_springs(
    springs: np.ndarray,
    side: int,
    ways: Sequence[Sequence[np.ndarray]],
    flow: Sequence[Sequence[np.ndarray]],
    least: float,
) -> dict[tuple[int, int], np.ndarray]:
    """By tile, the samples from each (row, col) down to an outlet, or to a river with a flow of at least `least`."""
    found: dict[tuple[int, int], set[int]] = {}
    moves = list(zip(DOWN.tolist(), RIGHT.tolist(), strict=True))
    for row, col in springs.tolist():
        is_flowing = True
        while is_flowing:
            (tz, row), (tx, col) = divmod(row, side), divmod(col, side)
            (rows, cols), seen = ways[tz][tx].shape, found.setdefault((tz, tx), set())
            way_at, flow_at = ways[tz][tx].item, flow[tz][tx].item
            while 0 <= row < rows and 0 <= col < cols:
                if (sample := row * cols + col) in seen or flow_at(sample) >= least:
                    is_flowing = False
                    break
                seen.add(sample)
                down, right = moves[way_at(sample)]
                row, col = row + down, col + right
            row, col = row + tz * side, col + tx * side
    return {tile: np.array(sorted(samples)) for tile, samples in found.items() if samples}
