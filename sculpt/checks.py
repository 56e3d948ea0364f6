"""Turns callers' arguments into clean values, or raises a SculptError that names the argument."""

import math
import numbers
import reprlib
from collections.abc import Callable
from typing import cast

import numpy as np
import psutil

from sculpt.errors import SculptError

LATTICE_LIMIT = 65_536
"""Every sample lies within this many cells of the origin, on each axis."""


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite float within `low` and `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise SculptError(f"{name} must be a number, not {reprlib.repr(value)}")
    if not abs(cast(float, value)) < 1e30:  # Also NaN. Leaves headroom in the shaders' Float32.
        raise SculptError(f"{name} must be a finite number smaller than 1e30, not {reprlib.repr(value)}")
    result = float(value)
    if not low <= result <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise SculptError(f"{name} must be {allowed}, not {result:g}")
    return result


def positive(name: str, value: object) -> float:
    result = number(name, value)
    if result <= 0:
        raise SculptError(f"{name} must be greater than zero, not {result:g}")
    return result


def integer(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise SculptError(f"{name} must be a whole number from {low} to {high}, not {reprlib.repr(value)}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, (int, np.bool_, np.integer)) or value not in (True, False):
        raise SculptError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def progress(value: object) -> Callable[[float], object]:
    """None gives one that does nothing."""
    if value is not None and not callable(value):
        raise SculptError(f"progress must be a function that takes the share done, not {value!r}")
    return value or float


def budget_seconds(budget_ms: object) -> float | None:
    return None if budget_ms is None else number("budget_ms", budget_ms, 0) / 1000


def real_array(name: str, value: object) -> np.ndarray:
    """An array of real numbers in its own dtype, not copied and not yet checked for NaN."""
    if hasattr(value, "mask") and np.ma.is_masked(value):  # Loading `np.ma` takes 15 ms.
        raise SculptError(f"{name} has masked values; fill them first, for example with .filled(0)")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise SculptError(f"{name} must be a regular array of numbers, with rows of one length") from error
    if array.dtype.kind not in "fiub":
        raise SculptError(f"{name} must hold real numbers, not {reprlib.repr(value)}")
    return array


def points(name: str, value: object, widths: tuple[int, ...]) -> np.ndarray:
    """Finite float64 points of shape (..., width), for one of the allowed widths."""
    array = real_array(name, value).astype(np.float64, copy=False)
    if array.ndim == 0 or array.shape[-1] not in widths:
        forms = " or ".join({2: "(x, z)", 3: "(x, y, z)"}[width] for width in widths)
        raise SculptError(f"{name} must be one or more {forms} points, not an array of shape {array.shape}")
    # For the one point of a live stroke, a loop is several times quicker than numpy.
    if not (all(abs(v) < 1e30 for v in array.tolist()) if array.ndim == 1 else (np.abs(array) < 1e30).all()):
        raise SculptError(f"{name} holds NaN, an infinite value or one past 1e30; every coordinate must be finite")
    return array


def each(name: str, value: object, shape: tuple[int, ...]) -> np.ndarray:
    """One finite float64 for all the points of an array of `shape`, or one for each, flattened."""
    array = real_array(name, value).astype(np.float64)
    if not np.isfinite(array).all():
        raise SculptError(f"{name} holds NaN or an infinite value; it must be finite")
    try:
        return np.broadcast_to(array, shape).ravel()
    except ValueError as error:
        raise SculptError(f"{name} must be one number, or one for each of the {shape} points") from error


def host_memory(what: str, nbytes: int, remedy: str) -> None:
    """Refuses work that needs more memory than is free, before any of it is taken."""
    if nbytes < 1 << 26:
        return
    free = psutil.virtual_memory().available
    if nbytes > free:
        raise SculptError(f"{what} needs {size(nbytes)} of memory and {size(free)} is free; {remedy}")


def size(nbytes: float) -> str:
    return f"{nbytes / 1e9:,.1f} GB" if nbytes >= 1e9 else f"{nbytes / 1e6:.1f} MB"
