"""The calls that every edit makes, straight on wgpu-native's standard C API.

wgpu-py builds a descriptor and a wrapper for each encoder and pass, and waits by handing over to a polling
thread and back. Together that doubles the host's share of a small edit. This is the only module that uses its
internals, and the reason why its minor version is pinned.
"""

from typing import Any

import numpy as np
import wgpu
lazy from wgpu.backends.wgpu_native._api import libf
lazy from wgpu.backends.wgpu_native._ffi import ffi, lib

from sculpt.errors import SculptError

LOST = (
    "the GPU was lost, and the worlds on it with it; open the world's file again, "
    "which also brings back the strokes in its journal"
)


def handle(resource: wgpu.GPUObjectBase) -> Any:
    """Valid only while `resource` lives. A recorded command holds its own reference."""
    return resource._internal


def is_on(resource: wgpu.GPUObjectBase, device: wgpu.GPUDevice) -> bool:
    return resource._device is device


class Native:
    """One device's open encoder. Recording skips the checks of `libf`, since `submit` reports its errors."""

    def __init__(self, device: wgpu.GPUDevice) -> None:
        self._owner = device
        self._device, self._queue = handle(device), handle(device.queue)
        self._encoder: Any = None
        self._pass: Any = None
        self._statuses: list[int] = []
        record = self._statuses.append
        self._callback = ffi.callback(
            "void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)", lambda status, *_: record(status)
        )
        on_mapped = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": self._callback}
        self._on_mapped = ffi.new("WGPUBufferMapCallbackInfo *", on_mapped)

    @property
    def is_recording(self) -> bool:
        return self._encoder is not None

    def dispatch(self, pipeline: Any, bind_group: Any, offsets: list[int], x: int, y: int, z: int) -> None:
        if self._pass is None:
            self._pass = lib.wgpuCommandEncoderBeginComputePass(self._between_passes(), ffi.NULL)
        lib.wgpuComputePassEncoderSetPipeline(self._pass, pipeline)
        lib.wgpuComputePassEncoderSetBindGroup(self._pass, 0, bind_group, len(offsets), offsets)
        lib.wgpuComputePassEncoderDispatchWorkgroups(self._pass, x, y, z)

    def copy(self, source: Any, start: int, target: Any, to: int, nbytes: int) -> None:
        lib.wgpuCommandEncoderCopyBufferToBuffer(self._between_passes(), source, start, target, to, nbytes)

    def clear(self, buffer: Any, nbytes: int) -> None:
        lib.wgpuCommandEncoderClearBuffer(self._between_passes(), buffer, 0, nbytes)

    def write(self, buffer: Any, to: int, data: np.ndarray | bytearray) -> None:
        """Takes effect at the next submit, ahead of all its commands."""
        libf.wgpuQueueWriteBuffer(self._queue, buffer, to, ffi.from_buffer(data), len(data))

    def is_lost(self, buffer: Any) -> bool:
        """wgpu has no call that asks, but only a lost device refuses to write nothing to a writable buffer."""
        try:
            libf.wgpuQueueWriteBuffer(self._queue, buffer, 0, b"", 0)
        except wgpu.GPUError:
            return True
        return False

    def submit(self) -> None:
        encoder = self._between_passes()
        self._encoder = None
        try:
            # On a lost device, finishing raises an error where submitting would abort the process.
            commands = libf.wgpuCommandEncoderFinish(encoder, ffi.NULL)
            libf.wgpuQueueSubmit(self._queue, 1, [commands])
            lib.wgpuCommandBufferRelease(commands)
        finally:
            lib.wgpuCommandEncoderRelease(encoder)

    def wait(self) -> None:
        """Returns when all submitted work is done."""
        libf.wgpuDevicePoll(self._device, True, ffi.NULL)

    def read(self, buffer: Any, data: np.ndarray) -> None:
        """Fills contiguous bytes from the start of a mappable buffer, once the device is done with it."""
        mapped = self.map(buffer, len(data), is_read=True)
        try:
            ffi.memmove(data, mapped, len(data))
        finally:
            self.unmap(buffer)

    def map(self, buffer: Any, size: int, is_read: bool) -> Any:
        """The start of a mappable buffer, as a buffer object that must not be touched after `unmap`."""
        mode = wgpu.MapMode.READ if is_read else wgpu.MapMode.WRITE
        lib.wgpuBufferMapAsync(buffer, mode, 0, size, self._on_mapped[0])
        if not is_read:  # It is most likely idle, though the device is not.
            libf.wgpuDevicePoll(self._device, False, ffi.NULL)
        while not self._statuses:  # A host program's own polling may be the one to deliver it.
            self.wait()
        if self._statuses.pop() != lib.WGPUMapAsyncStatus_Success:
            raise SculptError(LOST)
        mapped = (lib.wgpuBufferGetConstMappedRange if is_read else lib.wgpuBufferGetMappedRange)(buffer, 0, size)
        return ffi.buffer(mapped, size)

    def unmap(self, buffer: Any) -> None:
        lib.wgpuBufferUnmap(buffer)

    def _between_passes(self) -> Any:
        if self._pass is not None:
            ended, self._pass = self._pass, None
            lib.wgpuComputePassEncoderEnd(ended)
            lib.wgpuComputePassEncoderRelease(ended)
        elif self._encoder is None:
            self._encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, ffi.NULL)
        return self._encoder
