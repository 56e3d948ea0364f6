"""The look of points on the surface, from the shader that draws it. Points are (n, 3), in metres."""

import numpy as np
import wgpu

from sculpt.field import queries
from sculpt.field.coat import MATERIALS
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS
from sculpt.gpu.context import Gpu
from sculpt.gpu.layout import Struct, f32, vec3f
from sculpt.gpu.wgsl import GROUP, Source
from sculpt.render.chart import chart_layout
from sculpt.render.look import QUALITIES
from sculpt.render.palette import paint_layout
from sculpt.render.scene import DECLARED, Finish, anchored, finish_of, scene_buffer, write_scene
from sculpt.render.scenery import Scenery

_POINT = Struct("SurfacePoint", place=vec3f, spacing=f32, normal=vec3f, sky=f32)
_AT_ONCE = 1 << 19


def colours(scenery: Scenery, points: np.ndarray, normals: np.ndarray, spacing: float) -> np.ndarray:
    """Linear albedo as (n, 3) float32, less the detail that samples `spacing` metres apart cannot hold."""
    return _bake(scenery, points, normals, spacing, False)


def weights(scenery: Scenery, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The share of each of MATERIALS, automatic and painted, as (n, 12) float32 that sum to 1."""
    return _bake(scenery, points, normals, scenery.field.lattice.cell_size, True)


def _pipeline(gpu: Gpu, finish: Finish, octaves: int, shares: bool) -> wgpu.GPUComputePipeline:
    groups = [
        gpu.device.create_bind_group_layout(
            entries=[{"binding": i, "visibility": "COMPUTE", "buffer": {"type": kind}} for i, kind in enumerate(kinds)]
        )
        for kinds in (["uniform"], ["read-only-storage", "storage"])
    ]
    module = Source("render/bake.wgsl", (*DECLARED, _POINT)).compile(gpu.device)
    return gpu.device.create_compute_pipeline(
        layout=gpu.device.create_pipeline_layout(
            bind_group_layouts=[*groups, gpu.once(paint_layout), gpu.once(chart_layout)]
        ),
        compute={"module": module, "constants": finish.constants | {"OCTAVES": octaves, "SHARES": shares}},
    )


def _sky(field: Field, points: np.ndarray) -> np.ndarray:
    """1 in the open, and 0 under a roof."""
    lattice, sky = field.lattice, np.ones(len(points))
    if field.chunks.columns:
        cells = np.clip(points[:, ::2] / lattice.cell_size, 0, (lattice.cols - 1, lattice.rows - 1))
        cx, cz = np.minimum(cells.astype(int) // CELLS, (lattice.nx - 1, lattice.nz - 1)).T
        inside = np.isin(cz * lattice.nx + cx, [z * lattice.nx + x for x, z in field.chunks.columns])
        sky[inside] = ~(queries.height_at(field, cells[inside]) > points[inside, 1] + 2 * lattice.cell_size)
    return sky


def _bake(scenery: Scenery, points: np.ndarray, normals: np.ndarray, spacing: float, shares: bool) -> np.ndarray:
    field, (style, _) = scenery.field, scenery.style(QUALITIES["high"], is_lit=False)
    look, palette, chart = style.look, style.palette, style.chart
    gpu, cells = field.gpu, spacing / field.lattice.cell_size
    octaves = sum(2.0 ** (2 - 2 * octave) > 2 * cells for octave in range(4))  # The others have faded out.
    pipeline = gpu.once(_pipeline, finish_of(look, palette.has_paint), octaves, shares)
    width = len(MATERIALS) if shares else 4
    result = np.empty((len(points), width if shares else 3), np.float32)
    for start in range(0, len(points), _AT_ONCE):
        some = np.asarray(points[start : start + _AT_ONCE], np.float64)
        anchor = anchored(field.lattice, some[len(some) // 2])
        items = np.empty(len(some), _POINT.dtype)
        items["place"], items["spacing"], items["sky"] = some - anchor, cells, _sky(field, some)
        items["normal"] = normals[start : start + _AT_ONCE]
        write_scene(field, look, anchor)
        inputs, baked = gpu.upload("items", items), gpu.memory.scratch("results", 4 * width * len(some))
        bound = [[(gpu.once(scene_buffer), 0)], [(inputs, items.nbytes), (baked, 0)]]
        groups = [
            gpu.device.create_bind_group(
                layout=pipeline.get_bind_group_layout(number),
                entries=[
                    {"binding": i, "resource": {"buffer": buffer.raw, "size": size or buffer.size}}
                    for i, (buffer, size) in enumerate(buffers)
                ],
            )
            for number, buffers in enumerate(bound)
        ]
        groups += [palette.bind_group(look.materials, anchor), chart.bind_group()]
        with gpu.rendering() as encoder:
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            for number, group in enumerate(groups):
                compute.set_bind_group(number, group)
            compute.dispatch_workgroups(-(-len(some) // GROUP))
            compute.end()
        values = gpu.read(baked, np.float32, width * len(some)).reshape(-1, width)
        result[start : start + _AT_ONCE] = values[:, : result.shape[1]]
        gpu.guard.checkpoint()
    return result
