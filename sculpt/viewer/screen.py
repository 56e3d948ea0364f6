"""The window's surface. The terrain is drawn to a texture of its own, so that panels can be redrawn without it."""

import os
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import glfw
import numpy as np
import wgpu
from imgui_bundle import imgui
from wgpu.utils.glfw_present_info import get_glfw_present_info
from wgpu.utils.imgui import ImguiWgpuBackend

from sculpt import Camera, Drawn, World


def start_imgui(window: Any) -> imgui.internal.Context:
    imgui.set_current_context(context := imgui.create_context())
    io, platform, style = imgui.get_io(), imgui.get_platform_io(), imgui.get_style()
    io.set_ini_filename("")
    io.config_error_recovery_enable_assert = False  # An error in a panel must not take the window with it.
    io.fonts.add_font_from_file_ttf(str(files("imgui_bundle") / "assets/fonts/Roboto/Roboto-Regular.ttf"), 16)
    platform.platform_set_clipboard_text_fn = lambda _, text: glfw.set_clipboard_string(window, text)
    platform.platform_get_clipboard_text_fn = lambda _: os.fsdecode(glfw.get_clipboard_string(window) or "")
    style.window_rounding, style.frame_rounding, style.window_border_size = 6, 3, 0
    for part, colour in (
        (imgui.Col_.modal_window_dim_bg, (0, 0, 0, 0.5)),
        (imgui.Col_.frame_bg, (0.25, 0.3, 0.38, 1)),
        (imgui.Col_.popup_bg, (0.08, 0.08, 0.08, 1)),  # Or a dialog's text would show through its lists.
    ):
        style.set_color_(part, colour)
    return context


class Screen:
    def __init__(self, window: Any, device: wgpu.GPUDevice) -> None:
        self._device, self.is_software = device, device.adapter.info["adapter_type"] == "CPU"
        self._context = wgpu.gpu.get_canvas_context(get_glfw_present_info(window))
        self._format = self._context.get_preferred_format(device.adapter)
        self._context.configure(device=device, format=self._format)
        self._backend = ImguiWgpuBackend(device, self._format)
        self._shape: tuple[int, int, int] | None = None
        self._image: tuple[np.ndarray, imgui.ImTextureRef] | None = None
        self.picture: imgui.ImTextureRef | None = None

    @property
    def is_lost(self) -> bool:
        try:
            self._check_device()
        except wgpu.GPUError:
            return True
        return False

    def draw_world(
        self, world: World, camera: Camera, size: tuple[int, int], samples: int, debug: str | None, budget_ms: float
    ) -> Drawn:
        if self._shape != (*size, samples):
            self._shape = (*size, samples)
            # The panels' shader takes every texture for sRGB-encoded, and decodes it itself.
            self._resolved = self._texture("rgba8unorm", size, 1, "RENDER_ATTACHMENT|TEXTURE_BINDING")
            self._colour = self._texture("rgba8unorm", size, samples) if samples > 1 else self._resolved
            self._depth = self._texture("depth32float", size, samples)
            if self.picture:
                self._backend.unregister_texture(self.picture)
            self.picture = self._backend.register_texture(self._resolved)
        drawn = world.draw(self._colour, self._depth, camera, debug=debug, budget_ms=budget_ms)
        if samples > 1:
            self._pass({"view": self._colour, "resolve_target": self._resolved, "load_op": "load"}, lambda _: None)
        return drawn

    def image_of(self, picture: np.ndarray) -> imgui.ImTextureRef:
        """For panels, until it is asked for another RGBA picture."""
        if not self._image or self._image[0] is not picture:
            view = self._texture("rgba8unorm", picture.shape[1::-1], 1, "COPY_DST|TEXTURE_BINDING")
            self._device.queue.write_texture(
                {"texture": view.texture}, picture, {"bytes_per_row": picture.strides[0]}, view.size
            )
            if self._image:
                self._backend.unregister_texture(self._image[1])
            self._image = picture, self._backend.register_texture(view)
        return self._image[1]

    def present(self, size: tuple[int, int]) -> None:
        self._check_device()  # Asking a lost device's surface for a texture would abort the process.
        self._context.set_physical_size(*size)
        try:
            view = self._context.get_current_texture().create_view()
        except wgpu.DrawCancelled:
            return
        attachment = {"view": view, "load_op": "clear", "clear_value": (0.02, 0.025, 0.03, 1)}
        self._pass(attachment, lambda render_pass: self._backend.render(imgui.get_draw_data(), render_pass))
        self._context.present()

    def close(self) -> None:
        """Before the window goes."""
        self._context.unconfigure()
        del self._context

    def _check_device(self) -> None:
        """Only a lost device refuses to record nothing."""
        self._device.create_command_encoder().finish()

    def _texture(
        self, kind: str, size: tuple[int, ...], samples: int, usage: str = "RENDER_ATTACHMENT"
    ) -> wgpu.GPUTextureView:
        return self._device.create_texture(
            size=(*size, 1), format=kind, sample_count=samples, usage=usage
        ).create_view()

    def _pass(self, attachment: dict[str, Any], record: Callable[[wgpu.GPURenderPassEncoder], None]) -> None:
        encoder = self._device.create_command_encoder()
        render_pass = encoder.begin_render_pass(color_attachments=[{**attachment, "store_op": "store"}])
        record(render_pass)
        render_pass.end()
        self._device.queue.submit([encoder.finish()])
