"""The render pipelines and what they bind, made once for each device and kind of target."""

from typing import Any, NamedTuple

import wgpu

from sculpt.field.lattice import LATTICE
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import Struct, f32, mat4x4f, vec2i, vec3f
from sculpt.gpu.wgsl import Source
from sculpt.meshing.vertex import VERTEX_BYTES

SCENE = Struct(
    "Scene",
    to_screen=mat4x4f,
    to_ray=mat4x4f,
    to_sun=mat4x4f,
    to_overhead=mat4x4f,
    anchor=vec2i,  # In cells. Places and heights below are in metres from it.
    anchor_y=f32,
    cell_size=f32,
    eye=vec3f,
    haze=f32,  # Optical depth a metre.
    sun=vec3f,
    map_radius=f32,
    lowest=f32,
    highest=f32,
)
MAP_SIZE = 2048

_DECLARED = (LATTICE, SCENE)


def _stream(location: int, kind: str, stride: int, step: str = "vertex") -> dict[str, Any]:
    return {
        "array_stride": stride,
        "step_mode": step,
        "attributes": [{"format": kind, "offset": 0, "shader_location": location}],
    }


_STREAMS = {
    "patch": [_stream(0, "float32", 4), _stream(1, "uint32", 4), _stream(2, "sint32x2", 8, "instance")],
    "piece": [_stream(0, "uint32x4", VERTEX_BYTES)],
}


class MeshPipelines(NamedTuple):
    patches: wgpu.GPURenderPipeline
    pieces: wgpu.GPURenderPipeline


class DepthMap(NamedTuple):
    view: wgpu.GPUTextureView
    pipelines: MeshPipelines


def _mesh_pipelines(
    device: wgpu.GPUDevice, module: wgpu.GPUShaderModule, constants: dict[str, bool], **state: Any
) -> MeshPipelines:
    """The module has an entry point for each way that vertices are stored."""
    stages = [
        {"module": module, "entry_point": f"{name}_main", "buffers": streams, "constants": constants}
        for name, streams in _STREAMS.items()
    ]
    return MeshPipelines(*[device.create_render_pipeline(vertex=stage, **state) for stage in stages])


def _bind(
    device: wgpu.GPUDevice, *slots: tuple[dict[str, Any], Any]
) -> tuple[wgpu.GPUPipelineLayout, wgpu.GPUBindGroup]:
    """Each slot is a kind of binding and its resource."""
    stages = wgpu.ShaderStage.VERTEX | wgpu.ShaderStage.FRAGMENT
    layout = device.create_bind_group_layout(
        entries=[{"binding": i, "visibility": stages, **kind} for i, (kind, _) in enumerate(slots)]
    )
    entries = [{"binding": i, "resource": resource} for i, (_, resource) in enumerate(slots)]
    return device.create_pipeline_layout(bind_group_layouts=[layout]), device.create_bind_group(
        layout=layout, entries=entries
    )


class Shared:
    """The scene's uniform, the depth maps, and the bindings through which the terrain shader reads them."""

    def __init__(self, gpu: Gpu) -> None:
        device = gpu.device
        self.scene = gpu.memory.buffer("scene", SCENE.size, wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST)
        self.terrain = Source("render/terrain.wgsl", _DECLARED).compile(device)
        depth = Source("render/depth.wgsl", _DECLARED).compile(device)
        scene: tuple[dict[str, Any], Any] = {"buffer": {}}, {"buffer": self.scene.raw}
        depth_layout, self.scene_only = _bind(device, scene)

        def depth_map(overhead: bool) -> DepthMap:
            size, usage = (MAP_SIZE, MAP_SIZE, 1), "RENDER_ATTACHMENT|TEXTURE_BINDING"
            pipelines = _mesh_pipelines(
                device,
                depth,
                {"OVERHEAD": overhead},
                layout=depth_layout,
                primitive={"cull_mode": "front" if overhead else "none"},  # From above, only ceilings.
                depth_stencil=_depth_state("depth32float", True),
            )
            return DepthMap(
                device.create_texture(size=size, format="depth32float", usage=usage).create_view(), pipelines
            )

        self.sun, self.ceilings = depth_map(False), depth_map(True)
        self.drawn_for: Any = None
        """What the depth maps show now."""
        texture = {"texture": {"sample_type": "depth"}}
        sampler = device.create_sampler(compare="greater-equal", mag_filter="linear", min_filter="linear")
        self.layout, self.bind_group = _bind(
            device,
            scene,
            (texture, self.sun.view),
            (texture, self.ceilings.view),
            ({"sampler": {"type": "comparison"}}, sampler),
        )


def _depth_state(kind: str, writes: bool) -> dict[str, Any]:
    return {"format": kind, "depth_write_enabled": writes, "depth_compare": "greater-equal"}


def colour_pipelines(gpu: Gpu, colour: str, depth: str, samples: int) -> tuple[MeshPipelines, wgpu.GPURenderPipeline]:
    """For the terrain, and for the sky."""
    shared = gpu.once(Shared)

    def state(name: str) -> dict[str, Any]:
        fragment = {
            "module": shared.terrain,
            "entry_point": f"{name}_fragment",
            "targets": [{"format": colour}],
        }
        return {
            "layout": shared.layout,
            "fragment": {**fragment, "constants": {"ENCODE": colour.endswith("unorm")}},
            "depth_stencil": _depth_state(depth, name == "surface"),
            "multisample": {"count": samples},
        }

    sky = gpu.device.create_render_pipeline(
        vertex={"module": shared.terrain, "entry_point": "sky_vertex"}, **state("sky")
    )
    return _mesh_pipelines(gpu.device, shared.terrain, {}, **state("surface")), sky
