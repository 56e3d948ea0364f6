"""Compute shaders: a description that needs no device, and its compiled form."""

import re

import wgpu

from sculpt.gpu.layout import Declaration
from sculpt.gpu.native import handle
from sculpt.gpu.wgsl import Source

_BINDING = re.compile(r"@binding\((\d+)\) var<([\w, ]+)> (\w+)")
_KINDS = {"uniform": "uniform", "storage": "read-only-storage", "storage, read_write": "storage"}


class Kernel:
    """A WGSL file with one compute entry point, the declarations it needs and its override constants."""

    def __init__(self, path: str, *declarations: Declaration, **overrides: float) -> None:
        self.path = path
        self.declarations = declarations
        self.overrides = overrides


class Pipeline:
    """A kernel compiled for one device. Its bindings are read from the shader, and passed by name."""

    def __init__(self, device: wgpu.GPUDevice, kernel: Kernel) -> None:
        source = Source(kernel.path, kernel.declarations)
        found = sorted((int(index), _KINDS[space], name) for index, space, name in _BINDING.findall(source.text))
        self.bindings = [(index, name) for index, _, name in found]
        self.uniforms = [name for _, kind, name in found if kind == "uniform"]
        self.storage = [name for _, kind, name in found if kind != "uniform"]
        self.layout = device.create_bind_group_layout(
            entries=[
                {
                    "binding": index,
                    "visibility": wgpu.ShaderStage.COMPUTE,
                    "buffer": {"type": kind, "has_dynamic_offset": kind == "uniform"},
                }
                for index, kind, _ in found
            ]
        )
        self._raw = device.create_compute_pipeline(
            label=kernel.path,
            layout=device.create_pipeline_layout(bind_group_layouts=[self.layout]),
            compute={"module": source.compile(device), "constants": kernel.overrides},
        )
        self.handle = handle(self._raw)
