"""Records work for one device, and is the one place that submits it."""

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import wgpu

from sculpt.errors import SculptError
from sculpt.gpu.guard import Guard
from sculpt.gpu.kernel import Kernel, Pipeline
from sculpt.gpu.layout import UNIFORM_BYTES
from sculpt.gpu.memory import Buffer, Memory
from sculpt.gpu.native import LOST, Native, handle
from sculpt.gpu.wgsl import GROUP

SMALL_BYTES = 1 << 20
"""A read or write of at most this much makes no buffer, and so works when memory has run out."""

_DOWNLOAD = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
_ARENA_BYTES = 1 << 19
_UNIFORM_ALIGNMENT = 256
_MAX_GROUPS = 65_535
_PIECE_BYTES = 16 << 20
# Past either of these the recorded work is finished first, which bounds both memory and the wait for Ctrl-C.
_BACKLOG_DISPATCHES = 512
_BACKLOG_THREADS = 1 << 20
_WORTH_A_SUBMIT = 800


def _drain(native: Native, pid: int) -> None:
    if os.getpid() == pid:  # A forked child has no driver threads to wait for.
        native.wait()


class Gpu:
    """Commands pile up in one encoder until a result is needed, or there are enough to `start` on.

    Uniform values are plain bytes. They are gathered in one arena, written once a submit and bound by
    dynamic offset, so a dispatch makes neither a buffer nor a bind group.
    """

    def __init__(self, device: wgpu.GPUDevice) -> None:
        self.device = device
        self._native = Native(device)
        self._bind_groups: dict[tuple[Any, ...], wgpu.GPUBindGroup] = {}
        self._made: dict[Any, Any] = {}
        self.memory = Memory(device, self._evict)
        usage = wgpu.BufferUsage
        self._arena = self.memory.buffer("uniforms", _ARENA_BYTES + UNIFORM_BYTES, usage.UNIFORM | usage.COPY_DST)
        self.is_lost = partial(self._native.is_lost, self._arena.handle)
        self.guard = Guard(self.is_lost)
        self._downloads = [self.memory.buffer("small download", 2 * SMALL_BYTES, _DOWNLOAD) for _ in range(2)]
        self._uniforms = bytearray()
        self._dispatches = self._threads = self._threads_submitted = self._bytes_written = 0
        self._busy, self._uploads = False, 0
        # A driver that is still at work when its libraries unload can crash the process on its way out.
        weakref.finalize(self, _drain, self._native, os.getpid())

    def check_alive(self) -> None:
        if self.is_lost():
            raise SculptError(LOST)

    @contextmanager
    def unless_lost(self) -> Iterator[None]:
        """For tidying up, which a lost device cuts short without an error."""
        try:
            yield
        except wgpu.GPUError, SculptError:
            if not self.is_lost():
                raise

    def once[T](self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(self, *arguments)`, called the first time and remembered for the life of the device."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(self, *arguments)
        return self._made[key]

    def run(self, kernel: Kernel, threads: int, jobs_count: int = 1, /, **bindings: Any) -> None:
        """Dispatches at least `threads` invocations for each job: see `lib/thread.wgsl`."""
        if not threads or not jobs_count:
            return
        pipeline = self._made.get(kernel)
        if pipeline is None:
            pipeline = self._made[kernel] = Pipeline(self.device, kernel)
        key = (pipeline, *[bindings[name].serial for name in pipeline.storage])
        group = self._bind_groups.get(key) or self._bind(key, pipeline, bindings)

        if self._dispatches > _BACKLOG_DISPATCHES or self._threads > _BACKLOG_THREADS:
            self.wait()
        elif len(self._uniforms) + UNIFORM_BYTES * len(pipeline.uniforms) > _ARENA_BYTES:
            self.submit()
        offsets = []
        for name in pipeline.uniforms:
            offsets.append(len(self._uniforms))
            self._uniforms += bindings[name]
            self._uniforms += bytes(-len(self._uniforms) % _UNIFORM_ALIGNMENT)

        groups = -(-threads // GROUP)
        folds = -(-groups // _MAX_GROUPS)
        self._native.dispatch(pipeline.handle, handle(group), offsets, -(-groups // folds), folds, jobs_count)
        self._dispatches += 1
        self._threads += threads * jobs_count

    def copy(self, source: Buffer, start: int, target: Buffer, to: int, nbytes: int) -> None:
        self._native.copy(source.handle, start, target.handle, to, nbytes)

    def clear(self, buffer: Buffer, nbytes: int) -> None:
        self._native.clear(buffer.handle, nbytes)

    def write(self, target: Buffer, array: np.ndarray, to: int = 0) -> None:
        """Uploads a contiguous array, after all that has been recorded so far."""
        self.submit()
        data = array.reshape(-1).view(np.uint8)
        if len(data) <= SMALL_BYTES:
            self._native.write(target.handle, to, data)
            self._bytes_written += len(data)
            if self._bytes_written > _PIECE_BYTES:  # The driver keeps a copy of each until the device has taken it.
                self._native.submit()
                self._native.wait()
                self._idle()
            return
        for start in range(0, len(data), _PIECE_BYTES):
            piece = data[start : start + _PIECE_BYTES]
            with self.writing([(target, to + start, len(piece))]) as mapped:
                mapped[:] = piece

    @contextmanager
    def writing(self, ranges: Sequence[tuple[Buffer, int, int]]) -> Iterator[np.ndarray]:
        """Bytes for each (buffer, start, length) in turn, to be filled in place and not kept."""
        # `write_buffer` takes fresh memory each time, whose page faults cost three times the copy.
        nbytes, done = sum([length for _, _, length in ranges]), 0
        self._uploads += 1  # Two buffers take turns, so that one is filled while the device empties the other.
        staging = self.memory.scratch(
            f"upload {self._uploads % 2}", nbytes, wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC
        )
        self.submit()
        mapped = self._native.map(staging.handle, nbytes, is_read=False)
        try:
            yield np.frombuffer(mapped, np.uint8)
        finally:
            self._native.unmap(staging.handle)
        for target, start, length in ranges:
            self.copy(staging, done, target, start, length)
            done += length

    def upload(self, label: str, array: np.ndarray) -> Buffer:
        """The scratch buffer of that label, holding `array`."""
        buffer = self.memory.scratch(label, array.nbytes)
        self.write(buffer, np.ascontiguousarray(array))
        return buffer

    def read(self, source: Buffer, dtype: npt.DTypeLike, count: int, start: int = 0) -> np.ndarray:
        """`count` values from byte `start` on, once all recorded work is done."""
        result = np.empty(count, dtype)
        self.read_into(result, source, start)
        return result

    def read_into(self, result: np.ndarray, source: Buffer, start: int = 0) -> None:
        data = result.reshape(-1).view(np.uint8)
        staging = self._downloads[0]
        if len(data) > SMALL_BYTES:
            staging = self.memory.scratch("download", min(len(data), _PIECE_BYTES), _DOWNLOAD)
        for at in range(0, len(data), _PIECE_BYTES):
            piece = data[at : at + _PIECE_BYTES]
            self.copy(source, start + at, staging, 0, len(piece))
            self.submit()
            self._native.read(staging.handle, piece)
            self._idle()

    def read_ranges[T](
        self, ranges: Sequence[tuple[Buffer, int, int]], take: Callable[[int, np.ndarray], T]
    ) -> list[T]:
        """`take(number, its bytes)` for each (buffer, start, length), which must copy what it keeps.

        No range may be over twice SMALL_BYTES. Makes no buffer.
        """
        fetched = self._fetch(ranges)
        results: list[T] = []
        lot = next(fetched, None)
        while lot:
            staging, ends = lot
            data = np.frombuffer(self._native.map(staging.handle, ends[-1], is_read=True), np.uint8)
            try:
                self._idle()
                lot = next(fetched, None)  # The device fills one buffer while the host empties the other.
                for first, end in pairwise(ends):
                    results.append(take(len(results), data[first:end]))
            finally:
                self._native.unmap(staging.handle)
        return results

    @contextmanager
    def rendering(self) -> Iterator[wgpu.GPUCommandEncoder]:
        """An encoder of its own, submitted at the end of the block. If it fails, no edit goes with it."""
        self.submit()
        encoder = self.device.create_command_encoder()
        yield encoder
        self.device.queue.submit([encoder.finish()])
        self._busy = True

    def submit(self) -> None:
        if not self._native.is_recording:
            return
        if self._uniforms:
            uniforms, self._uniforms = self._uniforms, bytearray()
            self._native.write(self._arena.handle, 0, uniforms)
        self._native.submit()
        self._threads_submitted = self._threads
        self._busy = True

    def start(self) -> None:
        """Submits if there is enough recorded to be worth running while the host plans what comes next."""
        if self._threads - self._threads_submitted > _WORTH_A_SUBMIT:
            self.submit()

    def wait(self) -> None:
        self.submit()
        if self._busy:
            self._native.wait()
            self._idle()

    def _fetch(self, ranges: Sequence[tuple[Buffer, int, int]]) -> Iterator[tuple[Buffer, list[int]]]:
        """Submits the copying of as many ranges as a download buffer holds, and gives it with where they end."""
        turns = cycle(self._downloads)
        staging, ends = next(turns), [0]
        for number, (source, start, length) in enumerate(ranges, 1):
            self.copy(source, start, staging, ends[-1], length)
            ends.append(ends[-1] + length)
            if number == len(ranges) or ends[-1] + ranges[number][2] > staging.size:
                self.submit()
                yield staging, ends
                staging, ends = next(turns), [0]

    def _idle(self) -> None:
        self._busy = False
        self._dispatches = self._threads = self._threads_submitted = self._bytes_written = 0

    def _bind(self, key: tuple[Any, ...], pipeline: Pipeline, bindings: dict[str, Any]) -> wgpu.GPUBindGroup:
        uniform = {"buffer": self._arena.raw, "size": UNIFORM_BYTES}
        entries = [
            {
                "binding": i,
                "resource": uniform if name in pipeline.uniforms else {"buffer": bindings[name].raw},
            }
            for i, name in pipeline.bindings
        ]
        group = self._bind_groups[key] = self.device.create_bind_group(layout=pipeline.layout, entries=entries)
        return group

    def _evict(self, serial: int) -> None:
        # A live bind group would keep the dropped buffer's memory.
        for key in list(self._bind_groups):
            if serial in key:
                self._bind_groups.pop(key, None)
