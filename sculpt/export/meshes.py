"""Exports a world as a mesh: whole, simplified or in tiles."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sculpt import checks
from sculpt.export import bands
from sculpt.export.gltf import coloured
from sculpt.export.instances import write_instanced
from sculpt.export.job import Job
from sculpt.export.mesh_options import Options, checked_options
from sculpt.export.mesh_tiles import tile_meshes, tile_views, tile_windows
from sculpt.export.printing import model_of, printable
from sculpt.export.shells import Shells
from sculpt.export.simplify import BYTES_A_TRIANGLE, simplified
from sculpt.export.staging import Stage, staging
from sculpt.export.textures import write_textured
from sculpt.field.field import sea_level_of
from sculpt.formats.meshes import check_mesh_path, check_mesh_size, write_parts
from sculpt.geometry.parts import Part, joined, numbered
from sculpt.geometry.walls import base_under
from sculpt.meshing.levels import View

_TEXELS_A_CELL = 4
_USUAL_TEXTURE = 4096
"""The largest that is chosen unasked. Phones may take no more."""


def export_mesh(job: Job, path: Path, **options: Any) -> list[Path]:
    """Writes all of its files or none. `options` are those of `mesh_options`."""
    checked = checked_options(job.display, suffix := check_mesh_path(path), options)
    things = job.scenery.instances(None, job.part(0, 0.2).progress) if checked.instances else None
    export = _Export(job.part(0.2, 1) if things else job, path, checked)
    with staging(path) as stage:
        if export.options.tile:
            export.tiles(stage, export.options.tile)
        elif things:
            export.whole(ground := stage.folder / f"{stage.folder.name}.glb")
            write_instanced(stage.path(path.name), things, job.scenery.planting.scatter.kinds, ground)
        else:
            export.whole(stage.path(path.name))
    job.notes += export.notes()
    if things:
        job.notes.append(f"its {len(things):,} instances need an importer that has EXT_mesh_gpu_instancing")
    elif job.scenery.shown_look().scatter and not checked.instances and suffix != ".stl":
        job.notes.append("the scatter is not part of the mesh; export a .csv, or a .glb with instances")
    return stage.files


class _Export:
    def __init__(self, job: Job, path: Path, options: Options) -> None:
        self._job, self._path, self.options = job, path, options
        self._mesher = mesher = job.display.mesher
        self._lattice = lattice = mesher.field.lattice
        self._fence = bands.fence_of(lattice, bands.everything(lattice))
        self._check_size()
        self._shells, self._notes = Shells(mesher), list[str]()
        self._model, self._base, self._high = None, 0.0, 0.0
        if options.closed or options.printing or options.max_error:
            low, self._high = bands.height_range(mesher, mesher.full if options.tile else options.view)
            self._base = base_under(low, self._high, lattice.cell_size)
            if options.printing:
                self._model = model_of(self._fence.east, self._fence.south, low, *options.printing)
                self._base = self._model.base

    def whole(self, file: Path) -> None:
        job, options, window = self._job, self.options, bands.everything(self._lattice)
        if options.max_error:
            parts, finishing = self._simplified(job.part(0, 0.8), options.max_error), job.part(0.8, 1)
        else:
            # The ground's texture is baked before the first band is done.
            finishing = job.part(0, baked := 0.4 if options.look == "textures" else 0)
            parts = self._parts(job.part(baked, 1), options.closed)
        self._write(finishing, file, parts, len(bands.band_windows(self._lattice, options.view)), window, options.view)

    def tiles(self, stage: Stage, tile: int) -> None:
        options, path, windows = self.options, self._path, tile_windows(self._lattice, tile)
        levels = range(finest := int(options.view.levels.max()), finest + options.lods)
        views, entries, unshrunk = tile_views(self._mesher, tile, levels), [], 0
        index = stage.path(f"{path.stem}_{path.suffix[1:].lower()}.json")
        for number, ((x, z), window) in enumerate(windows.items()):
            lods, fence, heights = [], bands.fence_of(self._lattice, window), []
            for level, view, mesh in zip(levels, views, tile_meshes(self._mesher, views, window), strict=True):
                if not len(mesh.triangles):
                    continue
                name = f"{path.stem}_x{x}_z{z}_lod{level}{path.suffix}"
                parts = bands.walled([numbered(mesh)], fence, self._base) if options.closed else [numbered(mesh)]
                shares = [(number + 1 - 0.25 ** (level - finest + i)) / len(windows) for i in (0, 1)]
                self._write(self._job.part(*shares), stage.path(name), parts, 1, window, view, level - finest)
                heights += [float(mesh.vertices[:, 1].min()), float(mesh.vertices[:, 1].max())]
                lods.append({"lod": level, "file": name, "error": self._error(view, window)})
            unshrunk += len(levels) > 1 and bool((views[-1].levels[window] == finest).any())
            if lods:
                bounds = {
                    "min": [fence.west, min(heights), fence.north],
                    "max": [fence.east, max(heights), fence.south],
                }
                entries.append({"x": x, "z": z, **bounds, "lods": lods})
            self._job.progress((number + 1) / len(windows))
        about = {"cell_size": self._lattice.cell_size, "tile_cells": tile, "tiles": entries}
        index.write_text(json.dumps(about, indent=1), "utf-8")
        self._notes.append(f"{index.name} lists {len(entries):,} tiles; place every one at the origin")
        if unshrunk:
            self._notes.append(
                f"{unshrunk:,} of them stay heavy at coarser levels, since sculpted volumes at a tile's edge "
                "keep their detail; a larger tile has less edge"
            )

    def notes(self) -> list[str]:
        notes, sea = list(self._notes), sea_level_of(self._job.field.plan)
        if model := self._model:
            size = model.millimetres(np.array([(self._fence.east, self._high, 0)]))[0]
            notes.append(f"the model is {' x '.join(f'{mm:.1f}' for mm in size)} mm, at 1:{1000 / model.scale:,.6g}")
            notes += self._shells.notes(model) if self.options.closed else []
            if sea is not None and (shore := model.millimetres(np.array([(0, sea, 0)]))[0, 2]) > 0:
                notes.append(f"the sea is not part of the model; its shore is at Z = {shore:.1f} mm")
        elif sea is not None and self.options.look != "plain":
            notes.append(f"the sea is not part of the mesh; add a water plane at y = {sea:g} m")
        return notes

    def _parts(self, job: Job, closed: bool) -> Iterable[Part]:
        parts = bands.bands(self._mesher, self.options.view, job.progress)
        return bands.walled(parts, self._fence, self._base) if closed else parts

    def _simplified(self, job: Job, max_error: float) -> Iterable[Part]:
        mesh = joined(list(self._parts(job.part(0, 0.1), closed=False)))
        spacing = self._lattice.cell_size * 2 ** int(self.options.view.levels.max())
        surface, walls = simplified(mesh, self._fence, self._base, spacing, max_error, job.part(0.1, 1))
        before = len(mesh.triangles)
        after = len(surface.mesh.triangles)
        self._notes.append(f"the surface went from {before:,} triangles to {after:,}, within {max_error:g} m")
        return [surface, walls] if self.options.closed else [surface]

    def _check_size(self) -> None:
        options, lattice = self.options, self._lattice
        triangles = int(bands.ground_triangles(lattice, options.view.levels).sum())
        if options.max_error:
            remedy = "use a higher lod as well, or tiles with lods instead of max_error"
            checks.host_memory(f"simplifying {triangles:,} triangles", BYTES_A_TRIANGLE * triangles, remedy)
        else:
            files = len(tile_windows(lattice, options.tile)) if options.tile else 1
            check_mesh_size(self._path, triangles // 2, triangles, options.look != "plain", files)

    def _error(self, view: View, window: bands.Window) -> float:
        """Roughly how far, in metres, the view strays from the true surface there."""
        levels = view.levels[window]
        if not levels.any():
            return 0.0
        logs = np.take_along_axis(self._mesher.relief.log_errors()[:, *window], levels[None] - 1, axis=0)[0]
        return float(f"{2 ** logs[levels > 0].max():.4g}")

    def _write(
        self,
        job: Job,
        file: Path,
        parts: Iterable[Part],
        count: int,
        window: bands.Window,
        view: View,
        coarser: int = 0,
    ) -> None:
        """Of `count` parts or fewer, besides the walls. Textures are halved `coarser` times."""
        options, lattice = self.options, self._lattice
        if self._model:
            parts = self._shells.watch(parts) if options.closed and not coarser else parts
            write_parts(file, printable(parts, self._model))
        elif options.look == "textures":
            x0, z0, x1, z1 = bands.cells_of(lattice, window)
            cells = max(x1 - x0, z1 - z0)
            side = options.tile or cells
            size = options.texture_size or int(np.clip(_TEXELS_A_CELL * side, 256, _USUAL_TEXTURE))
            slack = self._error(view, window) + (options.max_error or 0)
            write_textured(job, file, parts, count, window, max((size >> coarser) * cells // side, 2), slack)
        else:
            spacing = lattice.cell_size * 2.0 ** (int(options.view.levels.min()) + coarser)
            write_parts(file, coloured(job, parts, spacing) if options.look == "colours" else parts)
