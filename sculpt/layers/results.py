"""Nodes' results with their hashes, and the cache of those that have been replaced."""

import numbers
import reprlib
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import xxhash

from sculpt.errors import SculptError

_OVERHEAD = 100
"""About what Python spends on an object, in bytes."""


class Result:
    """Making one freezes the value's arrays."""

    __slots__ = ("_parts", "digest", "nbytes", "value")

    def __init__(self, value: Any) -> None:
        state = xxhash.xxh3_128()
        self.value, self.nbytes = value, 4 * _OVERHEAD + _absorb(state, value)
        self.digest = state.digest()
        self._parts: dict[tuple[int, int, int, int], bytes] = {}

    def part_digest(self, top: int, bottom: int, left: int, right: int) -> bytes:
        """Of some rows and columns of an image."""
        if (bottom - top, right - left) == self.value.shape[:2]:
            return self.digest
        if (part := (top, bottom, left, right)) not in self._parts:
            samples = self.value[top:bottom, left:right]
            self._parts[part] = xxhash.xxh3_128_digest(samples.tobytes())
        return self._parts[part]


@lru_cache(maxsize=4096)
def _heading(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    return f"{dtype.str if dtype.names is None else dtype}{shape}".encode()


def _absorb(state: xxhash.xxh3_128, value: Any) -> int:
    """Returns the value's size in bytes."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        value.flags.writeable = False
        state.update(_heading(value.dtype, value.shape))
        state.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        return _OVERHEAD + value.nbytes
    if isinstance(value, Result):
        state.update(value.digest)
        return value.nbytes
    if value is None or isinstance(value, (str, bytes, float, numbers.Number, np.generic)):
        state.update(text := f"{value!r};".encode())
        return len(text) + 32
    if isinstance(value, Mapping):
        items = [item for pair in value.items() for item in pair]
    elif is_dataclass(value):
        items = [getattr(value, item.name) for item in fields(value)]
    elif isinstance(value, (tuple, list, np.ndarray)):
        items = list(value)
    else:
        raise SculptError(
            f"a node's result cannot hold {reprlib.repr(value)}; use arrays, numbers, strings, "
            "and tuples, lists, dicts or dataclasses of them"
        )
    state.update(f"{type(value).__name__}({len(items)})".encode())
    return _OVERHEAD + sum([_absorb(state, item) for item in items])


class Cache:
    """Results in use are held by their nodes, not here, so no budget can make a refresh compute anything twice."""

    def __init__(self, budget: int) -> None:
        self.budget, self.nbytes = budget, 0
        self._results: OrderedDict[bytes, Result] = OrderedDict()

    def take(self, key: bytes) -> Result | None:
        if result := self._results.pop(key, None):
            self.nbytes -= result.nbytes
        return result

    def put(self, key: bytes, result: Result) -> None:
        self.take(key)
        self._results[key] = result
        self.nbytes += result.nbytes
        self.trim()

    def trim(self) -> None:
        while self.nbytes > self.budget:
            self.take(next(iter(self._results)))
