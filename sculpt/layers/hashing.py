"""Random-looking values that follow from whole numbers alone, by SplitMix64's finaliser."""

import numpy as np


def _mixed(bits: np.ndarray) -> np.ndarray:
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * np.uint64(factor)
    return bits


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """64 bits for each."""
    bits = _mixed(numbers.astype(np.uint64))
    return bits ^ bits >> 31


def uniform(bits: np.ndarray) -> np.ndarray:
    """A value in [0, 1) for each uint64. It rests on the high bits, which need no last round."""
    return (_mixed(bits) >> 11) / 2.0**53
