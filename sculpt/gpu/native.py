"""The calls that every edit makes, straight on wgpu-native's standard C API.

wgpu-py builds a descriptor and a wrapper for each encoder and pass, and waits by handing over to a polling
thread and back. Together that doubles the host's share of a small edit. This is the only module that uses its
internals, and the reason why its minor version is pinned.
"""

from typing import Any

import numpy as np
import wgpu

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
    """One device's open encoder. Recording is unchecked, since `submit` reports whatever it did wrong."""

    def __init__(self, device: wgpu.GPUDevice) -> None:
        # Importing the backend loads its library, which `import sculpt` should not wait for.
        from wgpu.backends.wgpu_native._api import libf
        from wgpu.backends.wgpu_native._ffi import ffi, lib

        self._ffi, self._lib, self._checked = ffi, lib, libf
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
        lib = self._lib
        if self._pass is None:
            self._pass = lib.wgpuCommandEncoderBeginComputePass(self._between_passes(), self._ffi.NULL)
        lib.wgpuComputePassEncoderSetPipeline(self._pass, pipeline)
        lib.wgpuComputePassEncoderSetBindGroup(self._pass, 0, bind_group, len(offsets), offsets)
        lib.wgpuComputePassEncoderDispatchWorkgroups(self._pass, x, y, z)

    def copy(self, source: Any, start: int, target: Any, to: int, nbytes: int) -> None:
        self._lib.wgpuCommandEncoderCopyBufferToBuffer(self._between_passes(), source, start, target, to, nbytes)

    def clear(self, buffer: Any, nbytes: int) -> None:
        self._lib.wgpuCommandEncoderClearBuffer(self._between_passes(), buffer, 0, nbytes)

    def write(self, buffer: Any, to: int, data: np.ndarray | bytearray) -> None:
        """Takes effect at the next submit, ahead of all its commands."""
        self._checked.wgpuQueueWriteBuffer(self._queue, buffer, to, self._ffi.from_buffer(data), len(data))

    def is_lost(self, buffer: Any) -> bool:
        """wgpu has no call that asks, but only a lost device refuses to write nothing to a writable buffer."""
        try:
            self._checked.wgpuQueueWriteBuffer(self._queue, buffer, 0, b"", 0)
        except wgpu.GPUError:
            return True
        return False

    def submit(self) -> None:
        encoder = self._between_passes()
        self._encoder = None
        try:
            # On a lost device, finishing raises an error where submitting would abort the process.
            commands = self._checked.wgpuCommandEncoderFinish(encoder, self._ffi.NULL)
            self._checked.wgpuQueueSubmit(self._queue, 1, [commands])
            self._lib.wgpuCommandBufferRelease(commands)
        finally:
            self._lib.wgpuCommandEncoderRelease(encoder)

    def wait(self) -> None:
        """Returns when all submitted work is done."""
        self._checked.wgpuDevicePoll(self._device, True, self._ffi.NULL)

    def read(self, buffer: Any, data: np.ndarray) -> None:
        """Fills contiguous bytes from the start of a mappable buffer, once the device is done with it."""
        mapped = self.map(buffer, len(data), is_read=True)
        try:
            self._ffi.memmove(data, mapped, len(data))
        finally:
            self.unmap(buffer)

    def map(self, buffer: Any, size: int, is_read: bool) -> Any:
        """The start of a mappable buffer, as a buffer object that must not be touched after `unmap`."""
        lib = self._lib
        mode = wgpu.MapMode.READ if is_read else wgpu.MapMode.WRITE
        lib.wgpuBufferMapAsync(buffer, mode, 0, size, self._on_mapped[0])
        if not is_read:  # It is most likely idle, though the device is not.
            self._checked.wgpuDevicePoll(self._device, False, self._ffi.NULL)
        while not self._statuses:  # A host program's own polling may be the one to deliver it.
            self.wait()
        if self._statuses.pop() != lib.WGPUMapAsyncStatus_Success:
            raise SculptError(LOST)
        mapped = (lib.wgpuBufferGetConstMappedRange if is_read else lib.wgpuBufferGetMappedRange)(buffer, 0, size)
        return self._ffi.buffer(mapped, size)

    def unmap(self, buffer: Any) -> None:
        self._lib.wgpuBufferUnmap(buffer)

    def _between_passes(self) -> Any:
        if self._pass is not None:
            ended, self._pass = self._pass, None
            self._lib.wgpuComputePassEncoderEnd(ended)
            self._lib.wgpuComputePassEncoderRelease(ended)
        elif self._encoder is None:
            self._encoder = self._lib.wgpuDeviceCreateCommandEncoder(self._device, self._ffi.NULL)
        return self._encoder
