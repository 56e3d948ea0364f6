"""Folders for Unity, Unreal and Godot's Terrain3D. Each function adds the numbers to type in to the job's notes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from sculpt.export.caves import cells_round, overhung_samples, sculpted_cells
from sculpt.export.coding import Coding
from sculpt.export.gltf import write_glb
from sculpt.export.job import Job
from sculpt.export.layout import Layout, Tile, fitted
from sculpt.export.maps import Weights, splat_note, weights_of, write_splats
from sculpt.export.notes import typed
from sculpt.export.places import Places
from sculpt.export.plugs import plug
from sculpt.export.staging import Stage
from sculpt.field.coat import MATERIALS
from sculpt.formats.legend import TOP_CODE
from sculpt.formats.raster_writers import write_exr, write_png, write_raw

UNITY_SIZES = tuple(2**n + 1 for n in range(5, 13))
UNREAL_SIZES = (127, 253, 505, 1009, 2017, 4033, 8129)
_MASK_ROWS = 64


def unity(job: Job, stage: Stage, fit: object = "pad", size: object = None, height_range: object = None) -> None:
    layout, coding = fitted(job.field, UNITY_SIZES, fit, size), Coding.of(job, height_range)
    side = layout.tiles[0].sheet.shape[0]
    east, south = _spacing(job, layout)
    extent = typed((side - 1) * east, coding.span * (TOP_CODE + 1) / TOP_CODE, (side - 1) * south)
    job.notes += [
        f"Import Raw: depth 16 bits, resolution {side}, byte order Windows, not flipped vertically",
        f"terrain size: {extent}",
    ]
    holes = _sculpted(job, layout)
    for part, tile in _with_caves(job, stage, layout, holes, coding.stored):
        name = f"height{tile.tag}.raw"
        bands = tile.sheet.bands(part.part(0, 0.1), backward=True)
        write_raw(stage.path(name), (side, side), (coding.codes(band.heights())[::-1] for band in bands))
        job.notes.append(f"position of {name}: {typed(tile.x0 * east, coding.low, -(tile.z0 + side - 1) * south)}")
        # Unity's splat maps are a power of two wide, with the centres of their outer pixels on the terrain's edges.
        xs, zs = (np.linspace(at[0], at[-1], side - 1) for at in (tile.sheet.xs, tile.sheet.zs))
        with weights_of(part.part(0.1, 0.7), replace(tile.sheet, xs=xs, zs=zs), stage) as weights:
            _write_splats(part.part(0.7, 1), stage, tile, weights)
        _write_mask(stage, tile, holes, (side - 1, side - 1), hole=0)
    if holes:
        job.notes += [
            "the holes pictures have a pixel for each cell, black where TerrainData.SetHoles should get false",
            "caves.glb: position 0, 0, 0 and rotation 0, 180, 0 for an importer that mirrors x; add a mesh collider",
        ]


def unreal(job: Job, stage: Stage, fit: object = "pad", size: object = None, height_range: object = None) -> None:
    layout, coding = fitted(job.field, UNREAL_SIZES, fit, size), Coding.of(job, height_range)
    shape = layout.tiles[0].sheet.shape
    east, south = _spacing(job, layout)
    z_scale = 12800 * coding.span / TOP_CODE
    job.notes += [
        "Landscape, Import from File: resolution {} x {}, Y axis not flipped".format(*shape),
        f"scale: {typed(100 * east, 100 * south, z_scale)}",
    ]
    # Visibility is by vertex and cut at 2/3 between them, so a quad is gone only if all four corners are hidden.
    hidden = _sculpted(job, layout).spread(0, 1)
    for part, tile in _with_caves(job, stage, layout, cells_round(hidden, layout.covered), coding.stored):
        name = f"height{tile.tag}.png"
        codes = (coding.codes(band.heights()) for band in tile.sheet.bands(part.part(0, 0.2)))
        write_png(stage.path(name), shape, codes, bits=16)
        place = typed(100 * tile.x0 * east, 100 * tile.z0 * south, 100 * coding.low + 256 * z_scale)
        job.notes.append(f"location of {name}, to set after the import: {place}")
        with weights_of(part.part(0.2, 0.6), tile.sheet, stage) as weights:
            _write_splats(part.part(0.6, 0.8), stage, tile, weights)
            for step, number in part.part(0.8, 1).each(np.flatnonzero(weights.is_used).tolist()):
                layer = stage.path(f"layer_{MATERIALS[number]}{tile.tag}.png")
                write_png(layer, shape, weights.bands(step, slice(number, number + 1)))
        _write_mask(stage, tile, hidden, shape, hole=255)
    job.notes.append("the layer pictures have the same weights, one for each weight-blended landscape layer")
    if hidden:
        job.notes += [
            "the holes pictures are for the Visibility layer: white at the vertices to hide",
            "caves.glb: location 0, 0, 0, with Use Complex Collision As Simple",
        ]


def godot(job: Job, stage: Stage) -> None:
    layout, hidden = Layout.of(job.field), overhung_samples(job.field)
    shape = layout.covered
    # Terrain3D has 16 regions on each side of the origin, of 2048 vertices at most.
    region = max(256, 1 << ((max(shape) - 1) // 16).bit_length())
    job.notes += [
        "Terrain3D importer: height file height.exr, control file control.exr, position 0, 0, scale 1, offset 0",
        f"vertex spacing: {typed(job.field.lattice.cell_size)}",
        f"region size: {region} or more" if region <= 2048 else "this is too wide for Terrain3D to hold from 0, 0",
        f"texture ids from 0: {', '.join(MATERIALS)}",
    ]
    for part, tile in _with_caves(job, stage, layout, cells_round(hidden, shape), np.asarray):
        heights = (band.heights() for band in tile.sheet.bands(part.part(0, 0.3)))
        write_exr(stage.path("height.exr"), shape, heights, "RGB")
        with weights_of(part.part(0.3, 0.6), tile.sheet, stage) as weights:
            _write_splats(part.part(0.6, 0.7), stage, tile, weights)
            write_exr(stage.path("control.exr"), shape, _controls(weights.bands(part.part(0.7, 1)), hidden), "RGB")
        _write_mask(stage, tile, hidden, shape, hole=255)
    if hidden:
        job.notes += [
            "control.exr has the holes, and holes.png is white at the same vertices",
            "caves.glb: position 0, 0, 0, with a trimesh collision shape",
        ]


def _controls(bands: Iterator[np.ndarray], hidden: Places) -> Iterator[np.ndarray]:
    """Terrain3D's bit field, which it keeps in a float: the two strongest textures, their blend, and a hole flag."""
    row = 0
    for shares in bands:
        base = shares.argmax(axis=2, keepdims=True)
        most = np.take_along_axis(shares, base, 2).astype(int)
        np.put_along_axis(shares, base, 0, 2)
        overlay = shares.argmax(axis=2, keepdims=True)
        next_most = np.take_along_axis(shares, overlay, 2).astype(int)
        bits = (base << 27 | overlay << 22 | 255 * next_most // (most + next_most) << 14)[..., 0]
        yield (bits | hidden.window(0, row, bits.shape) << 2).astype(np.uint32).view(np.float32)
        row += len(bits)


def _spacing(job: Job, layout: Layout) -> list[float]:
    """Metres along x and z. Notes how the world was fitted."""
    lattice, (rows, cols) = job.field.lattice, layout.whole.shape
    spacing = [step * lattice.cell_size for step in layout.steps]
    if layout.steps != (1, 1):
        job.notes.append(f"the terrain was resampled to cells of {spacing[0]:g} m east by {spacing[1]:g} m south")
    elif (rows, cols) != layout.covered:
        job.notes.append(
            f"the terrain was padded with {cols - lattice.cols} columns to the east "
            f"and {rows - lattice.rows} rows to the south, which repeat its edge"
        )
    return spacing


def _sculpted(job: Job, layout: Layout) -> Places:
    return sculpted_cells(job.field).scaled(1 / layout.steps[0], 1 / layout.steps[1])


def _with_caves(
    job: Job, stage: Stage, layout: Layout, holes: Places, stored: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[Job, Tile]]:
    """Yields the tiles to write, and then writes the mesh for the holes' cells."""
    yield from job.part(0, 0.7 if holes else 1).each(layout.tiles)
    if holes:
        write_glb(job.part(0.8, 1), stage.path("caves.glb"), plug(job.part(0.7, 0.8), layout, holes, stored))
        job.notes.append(f"caves.glb is the ground, caves and overhangs of {len(holes):,} cells, to put in the holes")


def _write_splats(job: Job, stage: Stage, tile: Tile, weights: Weights) -> None:
    for number in write_splats(job, weights, lambda number: stage.path(f"splat_{number}{tile.tag}.png")):
        if (note := splat_note(number, f"splat_{number}")) not in job.notes:
            job.notes.append(note)


def _write_mask(stage: Stage, tile: Tile, holes: Places, shape: tuple[int, int], hole: int) -> None:
    """North up. If any tile has a hole, all get a mask."""
    if holes:
        rows, cols = shape
        bands = (
            np.where(holes.window(tile.x0, tile.z0 + row, (min(_MASK_ROWS, rows - row), cols)), hole, 255 - hole)
            for row in range(0, rows, _MASK_ROWS)
        )
        write_png(stage.path(f"holes{tile.tag}.png"), shape, bands)
