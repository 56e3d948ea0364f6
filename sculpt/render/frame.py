"""Draws one frame of a world into a colour and a depth texture."""

from typing import Any, NamedTuple

import numpy as np
import wgpu

from sculpt.errors import SculptError
from sculpt.field.field import sea_level_of
from sculpt.field.lattice import CELLS, Lattice
from sculpt.geometry.camera import parallel
from sculpt.gpu.context import Gpu
from sculpt.gpu.native import is_on
from sculpt.meshing.selection import Lens
from sculpt.render.chart import Chart
from sculpt.render.draws import Draws
from sculpt.render.ground import Ground
from sculpt.render.look import Look, Quality
from sculpt.render.palette import Palette
from sculpt.render.pipelines import (
    DEBUG_VIEWS,
    Shading,
    Shared,
    Targets,
    caster_pipeline,
    instance_pipeline,
    sky_pipeline,
    terrain_pipelines,
)
from sculpt.render.scene import anchored, finish_of, write_scene
from sculpt.render.woods import Woods


class Style(NamedTuple):
    look: Look
    quality: Quality
    debug: str | None
    palette: Palette
    chart: Chart
    woods: Woods | None = None


def _bounds(lattice: Lattice, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners, in metres, of a box round the world and all those heights."""
    east, south = lattice.extent
    return np.array([0, heights.min(), 0]), np.array([east, heights.max(), south])


def checked_debug(debug: object) -> str | None:
    if debug is None or (isinstance(debug, str) and debug in DEBUG_VIEWS):
        return debug
    raise SculptError(f"debug must be one of {', '.join(map(repr, DEBUG_VIEWS))}, not {debug!r}")


def draw(
    ground: Ground, colour: wgpu.GPUTextureView, depth: wgpu.GPUTextureView, lens: Lens, clear: bool, style: Style
) -> int:
    """Submits a frame of the ground as last updated, into checked targets. Returns how many triangles were in sight."""
    mesher, camera, (look, quality, debug, palette, chart, woods) = ground.mesher, lens.camera, style
    gpu, lattice, cell = mesher.field.gpu, mesher.field.lattice, mesher.field.lattice.cell_size
    shared = gpu.once(Shared)
    targets = Targets(colour.texture.format, depth.texture.format, colour.texture.sample_count)
    has_sea = sea_level_of(mesher.field.plan) is not None
    shown = [bool(part) and not debug for part in (has_sea, look.water, look.overlay)]
    shading = Shading(targets, quality, finish_of(look, palette.has_paint), shown[0], shown[1], shown[2], debug)
    try:
        surface, sky = gpu.once(terrain_pipelines, shading, False), gpu.once(sky_pipeline, shading)
    except wgpu.GPUError as error:
        raise SculptError(
            f"cannot draw into {targets.colour} and {targets.depth}; try rgba8unorm and depth32float"
        ) from error

    low, high = _bounds(lattice, ground.ranges)
    span = float(np.linalg.norm(high - low))
    # Shadows cover what is round the target, or the whole world if that is no larger.
    radius, centre = max(1.3 * camera.distance, 2 * CELLS * cell), np.clip(camera.target, low, high)
    if radius > span / 2:
        radius, centre = 0.55 * span, (low + high) / 2
    to_sun, to_overhead = (parallel(centre, -way, radius, span) for way in (look.sun, np.array([0.0, 1.0, 0.0])))

    origin = anchored(lattice, np.clip(camera.position, low, high))
    from_anchor = np.eye(4)
    from_anchor[:3, 3] = origin
    aspect = lens.width / lens.height
    to_ray = np.linalg.inv(camera.matrix(aspect, camera.position))
    matrices = camera.matrix(aspect, origin), to_ray, to_sun @ from_anchor, to_overhead @ from_anchor
    haze = 0.06 * look.fog / max(span, camera.distance)
    numbers = [*(matrix.T.ravel() for matrix in matrices), camera.position - origin, (haze, lens.pixel, radius)]
    numbers.append((woods.sight, woods.farthest) if woods else (0, 0))
    write_scene(mesher.field, look, origin, np.concatenate(numbers).tolist())
    materials = palette.bind_group(look.materials, origin)

    state = (ground.version, to_sun.tobytes(), bool(quality.sun_taps), woods and quality.sun_taps and woods.version)
    maps = []
    if shared.drawn_for != state and not debug:
        if quality.sun_taps:
            maps.append((shared.sun, Draws(ground, to_sun, "sun draws")))
        maps.append((shared.ceilings, Draws(ground, to_overhead, "ceiling draws", patches=False)))
    layers = [(Draws(ground, to_screen := camera.matrix(aspect), "camera draws"), surface)]
    if debug == "wireframe":
        wires = Draws(ground, to_screen, "wire draws", wires=True)
        layers.append((wires, gpu.once(terrain_pipelines, shading, True)))
    load = "clear" if clear else "load"
    with gpu.rendering() as encoder:
        for target, casters in maps:
            attachment = _depth_attachment(target.view, "clear")
            render_pass = encoder.begin_render_pass(color_attachments=[], depth_stencil_attachment=attachment)
            render_pass.set_bind_group(0, shared.scene_only)
            casters.record(render_pass, target.pipelines)
            if woods and target is shared.sun:
                woods.record(render_pass, gpu.once(caster_pipeline))
            render_pass.end()
        render_pass = encoder.begin_render_pass(
            color_attachments=[{"view": colour, "load_op": load, "store_op": "store"}],
            depth_stencil_attachment=_depth_attachment(depth, load),
        )
        render_pass.set_bind_group(0, shared.bind_group)
        if woods:  # First, since the ground that they hide is dearer to shade.
            woods.record(render_pass, gpu.once(instance_pipeline, targets, 0 if debug else quality.sun_taps))
        render_pass.set_bind_group(2, materials)
        render_pass.set_bind_group(3, chart.bind_group())
        for draws, pipelines in layers:
            draws.record(render_pass, pipelines)
        if clear:
            render_pass.set_pipeline(sky)
            render_pass.draw(3)
        render_pass.end()
    if maps:
        shared.drawn_for = state
    return layers[0][0].triangles + (woods.triangles if woods else 0)


def _depth_attachment(view: wgpu.GPUTextureView, load: str) -> dict[str, Any]:
    attachment = {"view": view, "depth_load_op": load, "depth_store_op": "store", "depth_clear_value": 0.0}
    if "stencil" in view.texture.format:
        attachment |= {"stencil_load_op": "load", "stencil_store_op": "store"}
    return attachment


def check_targets(gpu: Gpu, colour: wgpu.GPUTextureView, depth: wgpu.GPUTextureView) -> None:
    for name, view in (("color_view", colour), ("depth_view", depth)):
        if not isinstance(view, wgpu.GPUTextureView):
            raise SculptError(f"{name} must be a wgpu texture view, from texture.create_view()")
        if not is_on(view, gpu.device):
            raise SculptError(f"{name} is on another device; call sculpt.use_device(device) before making the world")
        if not view.texture.usage & wgpu.TextureUsage.RENDER_ATTACHMENT:
            raise SculptError(f"{name}'s texture must be made with the RENDER_ATTACHMENT usage")
        try:
            view.texture.create_view()  # The only way to ask. Submitting a destroyed texture aborts the process.
        except wgpu.GPUError as error:
            raise SculptError(f"{name}'s texture has been destroyed; pass a view of the current one") from error
    if not depth.texture.format.startswith("depth"):  # wgpu would abort the process.
        raise SculptError(f"cannot draw with {depth.texture.format} for depth_view; try depth32float")
    if (colour.size, colour.texture.sample_count) != (depth.size, depth.texture.sample_count):
        raise SculptError("color_view and depth_view must have the same size and sample count")
