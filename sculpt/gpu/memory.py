"""Buffers, counted against a limit before they are made: running out can lose the device."""

import itertools
import os
import weakref
from collections.abc import Callable
from functools import partial
from typing import Protocol

import psutil
import wgpu

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.gpu.native import handle

BINDING_BYTES = 128 << 20
"""WebGPU's default limit on one storage binding, and so the largest buffer that is made."""

_Usage = wgpu.BufferUsage
STORAGE = _Usage.STORAGE | _Usage.COPY_SRC | _Usage.COPY_DST
DRAWABLE = STORAGE | _Usage.VERTEX | _Usage.INDEX


class Buffer:
    """Device memory that is given back when the last reference to it is dropped."""

    _serials = itertools.count()

    def __init__(self, raw: wgpu.GPUBuffer, size: int, on_drop: Callable[[int, int], None]) -> None:
        self.raw, self.handle, self.size = raw, handle(raw), size
        self.serial = next(self._serials)
        self._on_drop = on_drop

    def swap(self, other: Buffer) -> None:
        """Exchanges the memory behind the two, so that all who hold this one get the other's."""
        self.__dict__, other.__dict__ = other.__dict__, self.__dict__

    def __del__(self) -> None:
        self._on_drop(self.serial, self.size)


class Cache(Protocol):
    """Holds buffers that it can do without."""

    def idle_bytes(self) -> int:
        """How much it could give back now."""

    def give_back(self, nbytes: int) -> None:
        """Drops at least that much, or all that it can."""


class Memory:
    """Makes buffers, and tells `on_drop` the serial of each one that goes."""

    def __init__(self, device: wgpu.GPUDevice, on_drop: Callable[[int], None]) -> None:
        self._device = device
        self._on_drop = on_drop
        self._scratch: dict[str, Buffer] = {}
        self._is_host_memory = device.adapter.info["adapter_type"] != "DiscreteGPU"
        self.used = 0
        self.limit = _limit()
        self.caches: weakref.WeakSet[Cache] = weakref.WeakSet()

    @property
    def spare(self) -> int:
        """How much a cache may grow by, leaving room for the buffers that work cannot do without."""
        return max(0, self.limit - self.used - min(self.limit // 4, BINDING_BYTES))

    def check(self, what: str, nbytes: int, remedy: str) -> None:
        """Fails unless `require` could make that much room. It takes nothing from the caches."""
        if self.used + nbytes > self.limit:
            self.drop_scratch()
            self._refuse_unless_left(what, nbytes, remedy, sum(cache.idle_bytes() for cache in self.caches))
        if self._is_host_memory:
            checks.host_memory(what, nbytes, remedy)

    def require(self, what: str, nbytes: int, remedy: str = "use a smaller world or brush") -> None:
        """Makes that much room, or fails."""
        self.check(what, nbytes, remedy)
        if self.used + nbytes > self.limit:
            for cache in list(self.caches):
                cache.give_back(self.used + nbytes - self.limit)
            self._refuse_unless_left(what, nbytes, remedy)

    def buffer(self, label: str, size: int, usage: int = STORAGE) -> Buffer:
        size = max(16, size + -size % 16)
        if size > BINDING_BYTES:
            raise SculptError(f"{checks.size(size)} of {label} is too much for one buffer; work in smaller parts")
        self.require(f"the {label} buffer", size)
        try:
            buffer = Buffer(self._device.create_buffer(label=label, size=size, usage=usage), size, self._dropped)
        except wgpu.GPUOutOfMemoryError as error:
            raise SculptError(
                f"the device has no room for {checks.size(size)} of {label}; use a smaller world or brush"
            ) from error
        self.used += size
        return buffer

    def count(self, nbytes: int) -> Callable[[], None]:
        """Counts memory that is not a buffer's, until what it returns is called."""
        self.used += nbytes
        return partial(self._dropped, -1, nbytes)

    def scratch(self, label: str, size: int, usage: int = STORAGE) -> Buffer:
        """A shared buffer of at least `size` bytes. What it holds lasts until the label is next asked for."""
        buffer = self._scratch.get(label)
        if buffer is None or buffer.size < size:
            rounded = min(1 << max(16, (size - 1).bit_length()), BINDING_BYTES)
            buffer = self.buffer(label, max(size, rounded), usage)
            self._scratch[label] = buffer
        return buffer

    def drop_scratch(self, larger_than: int = 0) -> None:
        self._scratch = {label: buffer for label, buffer in self._scratch.items() if buffer.size <= larger_than}

    def _refuse_unless_left(self, what: str, nbytes: int, remedy: str, idle: int = 0) -> None:
        left = self.limit - self.used + idle
        if nbytes > left:
            raise SculptError(
                f"{what} needs {checks.size(nbytes)} of device memory, and "
                f"{checks.size(max(0, left))} is left of the {checks.size(self.limit)} "
                f"limit; {remedy}, or raise SCULPT_MEMORY_MB"
            )

    def _dropped(self, serial: int, size: int) -> None:
        self.used -= size
        self._on_drop(serial)


def _limit() -> int:
    # WebGPU cannot tell how much memory a device has, so the host's stands in for it.
    setting = os.environ.get("SCULPT_MEMORY_MB")
    if not setting:
        return psutil.virtual_memory().total // 2
    if not setting.isdecimal():
        raise SculptError(f"SCULPT_MEMORY_MB must be a whole number of megabytes, not {setting!r}")
    return int(setting) * 1_000_000
