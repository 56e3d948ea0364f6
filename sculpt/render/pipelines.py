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

_VERTICES = [
    {"array_stride": VERTEX_BYTES, "attributes": [{"format": "uint32x4", "offset": 0, "shader_location": 0}]}
]


class DepthMap(NamedTuple):
    view: wgpu.GPUTextureView
    pipeline: wgpu.GPURenderPipeline
    bind_group: wgpu.GPUBindGroup


class Shared:
    """The scene's uniform, the depth maps, and the bindings through which the terrain shader reads them."""

    def __init__(self, gpu: Gpu) -> None:
        device = gpu.device
        self.scene = gpu.memory.buffer(
            "scene", SCENE.size, wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        )
        self.terrain = Source("render/terrain.wgsl", (LATTICE, SCENE)).compile(device)
        depth = Source("render/depth.wgsl", (LATTICE, SCENE)).compile(device)
        # From above, only faces that look down are drawn: the ceilings.
        self.sun, self.ceilings = (
            self._depth_map(device, depth, *how) for how in (("sun", "none"), ("overhead", "front"))
        )
        self.drawn_for: Any = None
        """What the depth maps show now."""

        stage = wgpu.ShaderStage
        kinds = [
            {"buffer": {}},
            *[{"texture": {"sample_type": "depth"}}] * 2,
            {"sampler": {"type": "comparison"}},
        ]
        layout = device.create_bind_group_layout(
            entries=[
                {"binding": i, "visibility": stage.VERTEX | stage.FRAGMENT, **kind}
                for i, kind in enumerate(kinds)
            ]
        )
        sampler = device.create_sampler(compare="greater-equal", mag_filter="linear", min_filter="linear")
        resources = [{"buffer": self.scene.raw}, self.sun.view, self.ceilings.view, sampler]
        self.layout = device.create_pipeline_layout(bind_group_layouts=[layout])
        self.bind_group = device.create_bind_group(
            layout=layout,
            entries=[{"binding": i, "resource": resource} for i, resource in enumerate(resources)],
        )

    def _depth_map(
        self, device: wgpu.GPUDevice, module: wgpu.GPUShaderModule, entry: str, cull: str
    ) -> DepthMap:
        texture = device.create_texture(
            size=(MAP_SIZE, MAP_SIZE, 1), format="depth32float", usage="RENDER_ATTACHMENT|TEXTURE_BINDING"
        )
        pipeline = device.create_render_pipeline(
            layout="auto",
            vertex={"module": module, "entry_point": entry, "buffers": _VERTICES},
            primitive={"cull_mode": cull},
            depth_stencil={"format": "depth32float", "depth_write_enabled": True, "depth_compare": "greater"},
        )
        entries = [{"binding": 0, "resource": {"buffer": self.scene.raw}}]
        bind_group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
        return DepthMap(texture.create_view(), pipeline, bind_group)


def colour_pipeline(gpu: Gpu, name: str, colour: str, depth: str, samples: int) -> wgpu.GPURenderPipeline:
    """`name` is "surface" or "sky"."""
    shared, is_surface = gpu.once(Shared), name == "surface"
    return gpu.device.create_render_pipeline(
        layout=shared.layout,
        vertex={
            "module": shared.terrain,
            "entry_point": f"{name}_vertex",
            "buffers": _VERTICES if is_surface else [],
        },
        fragment={
            "module": shared.terrain,
            "entry_point": f"{name}_fragment",
            "constants": {"ENCODE": colour.endswith("unorm")},
            "targets": [{"format": colour}],
        },
        depth_stencil={"format": depth, "depth_write_enabled": is_surface, "depth_compare": "greater-equal"},
        multisample={"count": samples},
    )
