"""A world's triangles: as arrays and files, and on the screen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import wgpu

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.export.exporting import export
from sculpt.export.job import Exported, Job
from sculpt.formats.files import PathLike
from sculpt.formats.images import check_image_path, png_bytes, read_texture, write_image
from sculpt.geometry.asset import Asset
from sculpt.geometry.camera import Camera
from sculpt.geometry.walls import close
from sculpt.meshing.changes import Changes, checked_key
from sculpt.meshing.collect import collect
from sculpt.meshing.showing import Remeshed
from sculpt.render.display import Drawn
from sculpt.render.look import Look, checked_quality
from sculpt.render.materials import TEXTURE_SIDE, Material
from sculpt.world.base import Base
from sculpt.world.mesh import Mesh

Lod = int | npt.ArrayLike | Camera
"""A level for the whole world, an array [cz, cx] with one for each column, or a camera to choose them."""
_SIZE = (1280, 720)


class Surfaces(Base):
    def remesh(
        self,
        camera: Camera | None = None,
        size: Sequence[int] = _SIZE,
        budget_ms: float | None = None,
        viewport: int = 0,
    ) -> Remeshed:
        """Brings the drawable meshes up to date, and waits for the GPU. Calls that need them do this themselves.

        With a camera they are at its levels for a picture of `size`, and otherwise at full resolution.
        """
        with self._reading():
            display = self._open()
            return display.remesh_and_wait(display.pacer(viewport), camera, size, budget_ms)

    def mesh(self, lod: Lod = 0, closed: bool = False, size: Sequence[int] = _SIZE, morph: bool = False) -> Mesh:
        """The whole surface. `closed` adds walls and a base, making it a solid.

        A camera chooses levels for a picture of `size`, and `morph` then puts the vertices where they are drawn.
        """
        closed, morph = checks.flag("closed", closed), checks.flag("morph", morph)
        with self._reading() as mesher:
            surface = collect(mesher, self._open().view(lod, size), morph=morph)
        return Mesh(*(close(surface, *self.shape, self.cell_size) if closed else surface))

    def changes(self, since: int = 0) -> Changes:
        """The chunks whose meshes differ from those at version `since`. From 0, that is all of them."""
        with self._reading() as mesher:
            mesher.absorb()
            return mesher.log.since(since)

    def chunk_mesh(self, key: Sequence[int], lod: Lod = 0, size: Sequence[int] = _SIZE) -> Mesh:
        """The part of `mesh(lod)` that belongs to one (cx, cy, cz) from `changes`."""
        with self._reading() as mesher:
            return Mesh(*collect(mesher, self._open().view(lod, size), checked_key(self._lattice, key)))

    def export(
        self,
        path: PathLike,
        preset: str | None = None,
        progress: Callable[[float], object] | None = None,
        **options: Any,
    ) -> Exported:
        """Writes a heightmap, map or mesh by its suffix, or a folder for an engine's `preset`, all or nothing."""
        progress = checks.progress(progress)
        with self._reading():
            return export(Job(self._open(), self._georeference, progress), path, preset, **options)

    @property
    def pixel_tolerance(self) -> float:
        """How far on screen a level that a camera chooses may stray from the true surface."""
        return self._open().tolerance

    @pixel_tolerance.setter
    def pixel_tolerance(self, pixels: float) -> None:
        self._open().tolerance = checks.number("pixel_tolerance", pixels, 0.01, 1000)

    @property
    def look(self) -> Look:
        """How the world is drawn. It is saved with the world, but is not a step. A new one keeps the old materials."""
        return self._scenery.look

    @look.setter
    def look(self, look: Look) -> None:
        if not isinstance(look, Look):
            raise SculptError(f"look must be a sculpt.Look, such as Look(water=True), not {look!r}")
        self._scenery.look = replace(look, materials=(*self.look.materials, *look.materials))

    def set_material(
        self,
        name: str,
        colour: Sequence[float] | None = None,
        texture: PathLike | npt.ArrayLike | None = None,
        size: float = 4.0,
    ) -> None:
        """Gives a material an sRGB colour, or a picture `size` metres wide, or with neither its built-in look."""
        picture = None if texture is None else Asset(read_texture(texture, TEXTURE_SIDE))
        material = Material(name, colour, picture, size)  # type: ignore[arg-type]
        others = tuple(other for other in self.look.materials if other.name != name)
        self._scenery.look = replace(self.look, materials=(*others, material) if material.colour or picture else others)

    @property
    def quality(self) -> str:
        """Of drawing: "low", "medium", "high" or "auto", which is high but for `draw` and `remesh` in software."""
        return self._open().quality

    @quality.setter
    def quality(self, name: str) -> None:
        self._open().quality = checked_quality(name)

    def render(
        self,
        path: PathLike | None = None,
        camera: Camera | None = None,
        size: Sequence[int] = _SIZE,
        lod: Lod | None = None,
        debug: str | None = None,
    ) -> np.ndarray:
        """A lit picture as RGBA uint8, also saved if there is a `path`. Without a camera it frames the world.

        The camera chooses the levels, unless `lod` does. `debug` is "wireframe", "level", "kind" or "seams"; or of the
        scatter, "spacing", "regions", "chunks" or "conflicts".
        """
        if path is not None:
            check_image_path(path)
        with self._reading():
            picture = self._open().render(camera, size, lod, debug)
        if path is not None:
            write_image(path, picture)
        return picture

    def draw(
        self,
        color_view: wgpu.GPUTextureView,
        depth_view: wgpu.GPUTextureView,
        camera: Camera,
        clear: bool = True,
        lod: Lod | None = None,
        debug: str | None = None,
        budget_ms: float | None = 4.0,
        viewport: int = 0,
    ) -> Drawn:
        """Submits a frame into a host program's textures, with the reversed depth of `camera.matrix`.

        With `clear=False` it draws no sky, and goes among what the textures already hold. Changes of level
        that do not fit `budget_ms` are left to later frames. Each such camera needs its own `viewport`.
        """
        with self._reading():
            display = self._open()
            return display.draw(
                display.pacer(viewport),
                (color_view, depth_view),
                camera,
                checks.flag("clear", clear),
                lod,
                debug,
                budget_ms,
            )

    def _repr_png_(self) -> bytes | None:
        """How a notebook shows the world."""
        return png_bytes(self.render(size=(800, 450))) if self._display else None
