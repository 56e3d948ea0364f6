"""Limits on the work of a dab and of a stroke, so that a mistaken setting is refused instead of running for hours.

Work is estimated from the settings, in updates: about what one step of a simple stencil does to one sample. It owes
nothing to the device, so a step that one machine takes, any other can replay.
"""

from typing import NamedTuple

from sculpt.errors import SculptError

MOST_IN_A_DAB = 3e9
MOST_IN_A_STROKE = 2e10
PASS = 20_000
"""What it takes to place a dab and send it to the device, however few its samples."""
_FOR_A_POINT = 2e7
_FEWEST_DABS = 32


class Allowance(NamedTuple):
    """Of dabs in a stroke. Each point adds to it, so a hand can go on drawing, and a long path is no mistake."""

    first: int
    each: int


def checked_work(brush: object, work: float, settings: str) -> float:
    """Of one dab. `settings` are those that it grows with."""
    if work > MOST_IN_A_DAB:
        raise SculptError(
            f"one dab of this {type(brush).__name__} would take {work / 1e9:,.1f} billion updates of a sample, "
            f"and the limit is {MOST_IN_A_DAB / 1e9:g} billion; use a smaller {settings}"
        )
    return work


def in_proportion(work: float) -> float:
    """For a dab whose work is in proportion to what it changes. A stroke may have a few of those at any size."""
    return min(work, MOST_IN_A_STROKE / _FEWEST_DABS)


def allowance(work: float) -> Allowance:
    return Allowance(int(MOST_IN_A_STROKE / work), int(_FOR_A_POINT / work) + 1)
