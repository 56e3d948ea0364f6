"""One world's viewports: chooses the levels that each shows, and draws them."""

import math
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import numpy as np
import wgpu

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.geometry.camera import Camera
from sculpt.meshing.builds import Tally
from sculpt.meshing.levels import View, checked_view
from sculpt.meshing.mesher import Mesher
from sculpt.meshing.pacing import Pacer, detail_of
from sculpt.meshing.selection import Lens, choose
from sculpt.meshing.showing import Remeshed
from sculpt.render import frame, offscreen
from sculpt.render.ground import Ground
from sculpt.render.look import QUALITIES, Quality
from sculpt.render.scenery import Scenery

MOST_VIEWPORTS = 16
_PICTURES = -1
"""The viewport of `render`, so that a picture never disturbs a moving view."""


@dataclass(frozen=True)
class Drawn:
    """What one `draw` did."""

    triangles: int
    """Sent to the camera, after culling."""
    remeshed: Remeshed
    behind: tuple[str, ...]
    """The map's layers, if they are shown as they were before an edit. Later frames catch up."""
    is_growing: bool = False
    """Whether some of the scatter in sight is missing or out of date. Later frames catch up."""


class Display:
    def __init__(self, mesher: Mesher) -> None:
        self.mesher, self.scenery = mesher, Scenery(mesher)
        self.tolerance, self.quality = 3.0, "auto"
        self._is_software = mesher.field.gpu.device.adapter.info["adapter_type"] == "CPU"
        self.viewports = {0: Pacer(mesher)}

    @cached_property
    def _ground(self) -> Ground:
        return Ground(self.mesher)

    def _chosen_quality(self, is_moving: bool) -> Quality:
        """One picture is worth waiting for on any device."""
        return QUALITIES.get(self.quality) or QUALITIES["low" if is_moving and self._is_software else "high"]

    def lens(self, camera: object, size: object, is_moving: bool = False) -> Lens:
        if not isinstance(camera, Camera):
            raise SculptError(f"camera must be a sculpt.Camera(position, target), not {camera!r}")
        return Lens(camera, *offscreen.checked_size(size), self.tolerance * self._chosen_quality(is_moving).coarseness)

    def view(self, lod: object, size: object) -> View:
        """From a caller's level, array of levels or camera."""
        offscreen.checked_size(size)
        if isinstance(lod, Camera):
            return choose(detail_of(self.mesher, self.lens(lod, size)), None)
        return checked_view(self.mesher.field.lattice, lod)

    def pacer(self, viewport: object) -> Pacer:
        return self._pacer(checks.integer("viewport", viewport, 0, MOST_VIEWPORTS - 1))

    def remesh(
        self, pacer: Pacer, camera: object, size: object, budget_ms: object, lod: object = None
    ) -> tuple[Tally, int]:
        """Also returns how many columns are pending."""
        tally = Tally()
        budget = checks.budget_seconds(budget_ms)
        if camera is not None and lod is None:
            return tally, pacer.follow(self.lens(camera, size, is_moving=True), budget, tally)
        pacer.fix(self.mesher.full if lod is None else self.view(lod, size), tally)
        return tally, 0

    def remesh_and_wait(self, pacer: Pacer, camera: object, size: object, budget_ms: object) -> Remeshed:
        tally, pending = self.remesh(pacer, camera, size, budget_ms)
        self.mesher.field.gpu.wait()
        tally.timings.lap("wait")
        return pacer.showing.report(tally, pending)

    def draw(
        self,
        pacer: Pacer,
        targets: tuple[wgpu.GPUTextureView, wgpu.GPUTextureView],
        camera: object,
        clear: bool,
        lod: object,
        debug: object,
        budget_ms: object,
    ) -> Drawn:
        frame.check_targets(self.mesher.field.gpu, *targets)
        size, mode = targets[0].size[:2], frame.checked_debug(debug)
        lens, start = self.lens(camera, size), perf_counter()
        remeshed = pacer.showing.report(*self.remesh(pacer, camera, size, budget_ms, lod))
        budget = checks.budget_seconds(budget_ms)
        left = budget and max(budget - sum(remeshed.timings.values()), 0)
        style, is_behind = self.scenery.style(self._chosen_quality(is_moving=True), mode, left)
        self._ground.update(pacer.showing, with_columns=bool(mode))
        style, waits_for, is_growing = self.scenery.wooded(
            style, self._ground.ranges, lens, math.inf if budget is None else start + budget, is_behind
        )
        behind = tuple(dict.fromkeys([*style.look.layers * is_behind, *waits_for]))
        return Drawn(frame.draw(self._ground, *targets, lens, clear, style), remeshed, behind, is_growing)

    def render(self, camera: object, size: object, lod: object, debug: object) -> np.ndarray:
        (width, height), mode = offscreen.checked_size(size), frame.checked_debug(debug)
        lens = self.lens(
            offscreen.default_camera(self.mesher.field, (width, height)) if camera is None else camera, size
        )
        self.remesh(pacer := self._pacer(_PICTURES), None, size, None, lens.camera if lod is None else lod)
        style, _ = self.scenery.style(self._chosen_quality(is_moving=False), mode)
        self._ground.update(pacer.showing, with_columns=bool(mode))
        return offscreen.render(self._ground, lens, self.scenery.wooded(style, self._ground.ranges, lens, math.inf)[0])

    def _pacer(self, viewport: int) -> Pacer:
        if viewport not in self.viewports:
            self.viewports[viewport] = Pacer(self.mesher)
        return self.viewports[viewport]
