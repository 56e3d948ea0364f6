"""Blocking waits, straight on wgpu-native.

wgpu-py waits by handing over to a polling thread and back, which adds a fifth to the time of a small edit.
This is the only module that uses its internals, and the reason why its minor version is pinned.
"""

import numpy as np
import wgpu

from sculpt.errors import SculptError


class Native:
    def __init__(self, device: wgpu.GPUDevice) -> None:
        # Importing the backend loads its library, which `import sculpt` should not wait for.
        from wgpu.backends.wgpu_native._api import libf
        from wgpu.backends.wgpu_native._ffi import ffi, lib

        self._ffi, self._calls, self._device = ffi, libf, device
        self._success = lib.WGPUMapAsyncStatus_Success
        self._statuses: list[int] = []
        record = self._statuses.append
        self._callback = ffi.callback(
            "void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)", lambda status, *_: record(status)
        )
        self._on_mapped = ffi.new(
            "WGPUBufferMapCallbackInfo *", {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": self._callback}
        )

    def wait(self) -> None:
        """Returns when all submitted work is done."""
        self._calls.wgpuDevicePoll(self._device._internal, True, self._ffi.NULL)

    def transfer(self, buffer: wgpu.GPUBuffer, data: np.ndarray, is_read: bool) -> None:
        """Copies contiguous bytes from or to the start of a mappable buffer, once the device is done with it."""
        calls, handle, size = self._calls, buffer._internal, len(data)
        calls.wgpuBufferMapAsync(handle, wgpu.MapMode.READ if is_read else wgpu.MapMode.WRITE, 0, size, self._on_mapped[0])
        while not self._statuses:  # A host program's own polling may be the one to deliver it.
            self.wait()
        if self._statuses.pop() != self._success:
            raise SculptError("the GPU stopped responding; restart the program")
        try:
            mapped = calls.wgpuBufferGetMappedRange(handle, 0, size)
            self._ffi.memmove(*((data, mapped) if is_read else (mapped, data)), size)
        finally:
            calls.wgpuBufferUnmap(handle)
