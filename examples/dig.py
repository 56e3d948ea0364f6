"""A small game with its own window, device and pipeline. Click to dig, click a gem to take it, and scroll to turn.

python examples/dig.py
python examples/dig.py --offscreen dig.png  # plays itself, and saves a frame
"""

import argparse
from pathlib import Path

import numpy as np
import wgpu
from PIL import Image

import sculpt
from sculpt import Camera, Carve, World

GEM_RADIUS = 2


class Game:
    def __init__(self, canvas):
        self.canvas, self.context = canvas, canvas.get_context("wgpu")
        self.device = device = wgpu.gpu.request_adapter_sync().request_device_sync()
        self.format = self.context.get_preferred_format(device.adapter)
        self.context.configure(device=device, format=self.format)
        sculpt.use_device(device)

        self.world = World.generate((65, 65), seed=4, kind="hills", relief=10)
        self.gems = self.world.drape([(20, 24), (44, 30), (30, 46)], offset=[-1, -3, -5])
        self.turn, self.depth = 0.0, None

        shader = device.create_shader_module(code=Path(__file__).with_suffix(".wgsl").read_text("utf-8"))
        centre = {"format": "float32x3", "offset": 0, "shader_location": 0}
        centres = {"array_stride": 12, "step_mode": "instance", "attributes": [centre]}
        self.pipeline = device.create_render_pipeline(
            layout="auto",
            vertex={"module": shader, "buffers": [centres]},
            fragment={"module": shader, "targets": [{"format": self.format}]},
            # The terrain's depth is reversed.
            depth_stencil={"format": "depth32float", "depth_write_enabled": True, "depth_compare": "greater"},
        )
        self.matrix = device.create_buffer(size=64, usage="UNIFORM|COPY_DST")
        self.centres = device.create_buffer(size=12 * len(self.gems), usage="VERTEX|COPY_DST")
        entries = [{"binding": 0, "resource": {"buffer": self.matrix}}]
        self.group = device.create_bind_group(layout=self.pipeline.get_bind_group_layout(0), entries=entries)

    @property
    def camera(self):
        return Camera((32 + 40 * np.sin(self.turn), 50, 32 + 40 * np.cos(self.turn)), (32, 0, 32))

    def strike(self, pixel):
        """Takes a gem that the ray meets before the ground, or else digs."""
        eye, direction = self.camera.position, self.camera.rays(pixel, self.canvas.get_logical_size())
        hit = self.world.raycast(eye, direction)
        along = (self.gems - eye) @ direction
        is_met = np.linalg.norm(eye + along[:, None] * direction - self.gems, axis=1) < GEM_RADIUS
        if (is_taken := is_met & (along - GEM_RADIUS < hit.distance)).any():
            self.gems = self.gems[~is_taken]
            print(f"{len(self.gems)} gems left")
        elif hit.hit:
            self.world.apply(Carve(radius=3.5, blend=1), hit.position)

    def on_event(self, event):
        if event["event_type"] == "wheel":
            self.turn += event["dy"] / 500
        else:
            self.strike((event["x"], event["y"]))
        self.canvas.request_draw()

    def draw(self):
        device, camera, colour = self.device, self.camera, self.context.get_current_texture().create_view()
        if not self.depth or self.depth.size != colour.size:
            depth = device.create_texture(size=colour.size, format="depth32float", usage="RENDER_ATTACHMENT")
            self.depth = depth.create_view()
        if self.world.draw(colour, self.depth, camera).remeshed.pending:
            self.canvas.request_draw()
        if not len(self.gems):
            return

        matrix = camera.matrix(colour.size[0] / colour.size[1])
        device.queue.write_buffer(self.matrix, 0, matrix.T.astype("f4", order="C"))  # WGSL stores columns.
        device.queue.write_buffer(self.centres, 0, self.gems.astype("f4"))
        encoder = device.create_command_encoder()
        gems = encoder.begin_render_pass(
            color_attachments=[{"view": colour, "load_op": "load", "store_op": "store"}],
            depth_stencil_attachment={"view": self.depth, "depth_load_op": "load", "depth_store_op": "store"},
        )
        gems.set_pipeline(self.pipeline)
        gems.set_bind_group(0, self.group)
        gems.set_vertex_buffer(0, self.centres)
        gems.draw(24, len(self.gems))
        gems.end()
        device.queue.submit([encoder.finish()])


def play():
    from rendercanvas.glfw import RenderCanvas, loop

    game = Game(canvas := RenderCanvas(size=(960, 540), title="Dig for three gems"))
    canvas.add_event_handler(game.on_event, "pointer_down", "wheel")
    canvas.request_draw(game.draw)
    loop.run()


def play_itself(picture):
    from rendercanvas.offscreen import RenderCanvas

    game = Game(canvas := RenderCanvas(size=(640, 360)))
    canvas.request_draw(game.draw)
    while len(game.gems):
        Image.fromarray(canvas.draw()).save(picture)
        game.strike(game.camera.pixels(game.gems[0], canvas.get_logical_size()))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--offscreen", metavar="PICTURE")
arguments = parser.parse_args()
play_itself(arguments.offscreen) if arguments.offscreen else play()
