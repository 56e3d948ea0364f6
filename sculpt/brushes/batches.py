"""Chooses which dabs share a dispatch. Needs no device."""

from collections.abc import Iterator

from sculpt.brushes.path import Dab
from sculpt.geometry.box import Box

# In units of one dab on one sample.
_TRANSFER_COST = 6
_DISPATCH_COST = 500_000
MOST_IN_BATCH = 64


def batches(dabs: list[Dab]) -> Iterator[tuple[Box, list[Dab]]]:
    """Runs of dabs that are cheaper to apply together, over the box that holds them all."""
    box, batch = dabs[0].box, [dabs[0]]
    for dab in dabs[1:]:
        joined, each = box.union(dab.box), len(batch) + _TRANSFER_COST
        apart = box.samples * each + dab.box.samples * (1 + _TRANSFER_COST) + _DISPATCH_COST
        if len(batch) < MOST_IN_BATCH and joined.samples * (each + 1) < apart:
            box = joined
            batch.append(dab)
        else:
            yield box, batch
            box, batch = dab.box, [dab]
    yield box, batch
