"""Opens the device on first use, or adopts a host program's."""

import os
import tempfile
import threading

import wgpu

from sculpt.errors import SculptError
from sculpt.gpu import type_names
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import UNIFORM_BYTES
from sculpt.gpu.memory import BINDING_BYTES

# WebGPU's defaults, which every backend offers. A limit left out would get the adapter's maximum, and
# what passed on one device could then fail on another.
DEFAULT_LIMITS = {
    "max-bind-groups": 4,
    "max-buffer-size": 256 << 20,
    "max-color-attachments": 8,
    "max-compute-invocations-per-workgroup": 256,
    "max-compute-workgroup-size-x": 256,
    "max-compute-workgroup-size-y": 256,
    "max-compute-workgroup-size-z": 64,
    "max-compute-workgroup-storage-size": 16_384,
    "max-compute-workgroups-per-dimension": 65_535,
    "max-dynamic-storage-buffers-per-pipeline-layout": 4,
    "max-dynamic-uniform-buffers-per-pipeline-layout": 8,
    "max-sampled-textures-per-shader-stage": 16,
    "max-samplers-per-shader-stage": 16,
    "max-storage-buffer-binding-size": BINDING_BYTES,
    "max-storage-buffers-per-shader-stage": 8,
    "max-storage-textures-per-shader-stage": 4,
    "max-texture-dimension-2d": 8192,
    "max-uniform-buffer-binding-size": UNIFORM_BYTES,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-vertex-attributes": 16,
    "max-vertex-buffers": 8,
    "min-storage-buffer-offset-alignment": 256,
    "min-uniform-buffer-offset-alignment": 256,
}

_NO_ADAPTER = (
    "no Vulkan, Metal or DirectX 12 adapter was found; install a graphics driver, or on Debian and Ubuntu "
    "the software one: apt-get install mesa-vulkan-drivers"
)

_lock = threading.Lock()
_current: Gpu | None = None


def current() -> Gpu:
    """The device that new worlds live on. One that is lost gives way to a new one."""
    global _current
    with _lock:
        if _current is None or _current.is_lost():
            _current = Gpu(_adapter().request_device_sync(label="sculpt", required_limits=DEFAULT_LIMITS))
        return _current


def current_device() -> wgpu.GPUDevice:
    """The one that new worlds live on. Opens it if need be."""
    return current().device


def use_device(device: wgpu.GPUDevice) -> None:
    """Puts worlds made from now on on a host program's device. Existing worlds stay where they are."""
    global _current
    if not isinstance(device, wgpu.GPUDevice):
        raise SculptError(f"use_device needs a wgpu.GPUDevice, not {type(device).__name__}")
    with _lock:
        if _current is None or _current.device is not device:
            type_names.hasten()
            _current = Gpu(device)


def device_info() -> dict[str, str]:
    """The `name`, `kind`, `backend` and `driver` of the device in use. Opens it if need be."""
    info = current_device().adapter.info
    keys = {"name": "device", "kind": "adapter_type", "backend": "backend_type", "driver": "description"}
    return {name: info[key] for name, key in keys.items()}


def _adapter() -> wgpu.GPUAdapter:
    type_names.hasten()
    # Mesa looks for a Wayland socket there, and prints an error on a headless machine that has no such folder.
    borrowed = "XDG_RUNTIME_DIR" not in os.environ
    os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except (RuntimeError, ValueError) as error:
        raise SculptError(_NO_ADAPTER) from error
    finally:
        if borrowed:
            del os.environ["XDG_RUNTIME_DIR"]
    if adapter is None or adapter.info["backend_type"].startswith("OpenGL"):
        raise SculptError(_NO_ADAPTER)
    return adapter
