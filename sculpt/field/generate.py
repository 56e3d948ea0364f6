"""Procedural land, filled once on the GPU."""

import math
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field.field import Field, check_reach, make_lattice
from sculpt.field.lattice import Lattice
from sculpt.field.workspace import FRAME, PIECE_SAMPLES, TRANSFER, Transfer, Workspace
from sculpt.gpu import device
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, f32, i32, u32, vec2f


class _Kind(NamedTuple):
    relief: float  # By default, as a share of the feature size.
    uplift: float  # More of it leaves less plain.
    rounding: float  # Of the crests.
    erosion: float
    island: float = 0.0


KINDS = {
    "mountains": _Kind(relief=0.42, uplift=0.0, rounding=0.002, erosion=0.14),
    "hills": _Kind(relief=0.2, uplift=0.1, rounding=0.08, erosion=0.06),
    "plains": _Kind(relief=0.06, uplift=-0.3, rounding=0.15, erosion=0.05),
    "island": _Kind(relief=0.4, uplift=0.0, rounding=0.004, erosion=0.15, island=1.0),
}

_LAND = Struct(
    "Land",
    half_extent=vec2f,
    feature_cells=f32,
    seed=u32,
    octaves=u32,
    uplift=f32,
    rounding=f32,
    erosion=f32,
    island=f32,
    shores=i32,
    is_sea=u32,  # Where no polygon says otherwise.
    keeps_coast=u32,  # An island does, if polygons only take land away.
)
_SHORE = Struct("Shore", start=vec2f, end=vec2f, closes=f32)
_MOST_SHORES = 10_000
_RESCALE = Struct("Rescale", zero=f32, factor=f32)
_GENERATE = {flag: Kernel("field/generate.wgsl", FRAME, _LAND, _SHORE, HAS_SHORES=flag) for flag in (False, True)}
_GATHER_RESCALED = Kernel("field/rescale.wgsl", *TRANSFER, _RESCALE)


class Coast(NamedTuple):
    """A polygon of (x, z) metres."""

    points: npt.ArrayLike
    is_land: bool


def checked_kind(kind: object) -> str:
    if not isinstance(kind, str) or kind not in KINDS:
        raise SculptError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    return kind


def new_land(shape: object, seed: object, cell_size: object, relief: object, feature_size: object, kind: str) -> Field:
    sizes = checks.real_array("shape", shape)
    if sizes.dtype.kind == "f":
        raise SculptError(f"shape must be whole numbers (rows, cols), not {shape}")
    lattice = make_lattice(tuple(sizes.ravel().tolist()), cell_size)
    return generate(device.current(), lattice, seed, relief, feature_size, kind, [])


def _shores(coasts: list[Coast], lattice: Lattice, feature: float) -> np.ndarray:
    """In feature sizes from the middle of the world. The last of a polygon says whether it is land or sea."""
    middle = np.divide(lattice.extent, 2)
    shores, start = np.zeros(sum(np.shape(coast.points)[0] for coast in coasts) or 1, _SHORE.dtype), 0
    if len(shores) > _MOST_SHORES:
        raise SculptError(f"land masks may have {_MOST_SHORES:,} points in all; simplify them")
    for points, is_land in coasts:
        places = np.clip((np.array(points) - middle) / feature, -1e6, 1e6)
        part = shores[start : (start := start + len(places))]
        part["start"], part["end"], part["closes"][-1] = places, np.roll(places, -1, axis=0), 1 if is_land else -1
    return shores


def generate(
    gpu: Gpu, lattice: Lattice, seed: object, relief: object, feature_size: object, kind: str, coasts: list[Coast]
) -> Field:
    style = KINDS[checked_kind(kind)]._replace(island=1.0) if coasts else KINDS[checked_kind(kind)]
    cell, nx, nz = lattice.cell_size, lattice.cols - 1, lattice.rows - 1
    feature = max(math.sqrt(nx * nz) / 2.2, 2) * cell if feature_size is None else feature_size
    feature = checks.number("feature_size", feature, 2 * cell, 1e6 * cell)
    height = style.relief * feature if relief is None else checks.number("relief", relief, low=0)
    check_reach(height, cell, "the relief")
    cells = feature / cell
    octaves = min(max(math.floor(math.log2(cells / 4 / 3.5)) + 1, 1), 10)  # The finest is 3.5 cells or more.
    seed = checks.integer("seed", seed, 0, 2**32 - 1)
    shores, is_sea = _shores(coasts, lattice, feature), any(coast.is_land for coast in coasts)
    masks = len(shores) * bool(coasts), is_sea, bool(KINDS[kind].island) and not is_sea
    land = _LAND.pack(nx / 2 / cells, nz / 2 / cells, cells, seed, octaves, *style[1:], *masks)

    with gpu.guard:
        field = Field(gpu, lattice)
        bound = {"land": gpu.upload("land", np.frombuffer(land, np.uint8)), "shores": gpu.upload("items", shores)}
        for piece in lattice.ground.pieces(PIECE_SAMPLES // 4):
            work = Workspace(gpu, lattice, piece)
            field.tiles.scatter(work.run(_GENERATE[bool(coasts)], work.box.samples, **bound))
            gpu.guard.checkpoint()
        ranges = field.tiles.ranges()
        low, high = float(ranges.min()), float(ranges.max())
        zero, factor = min(max(low, 0.0), high) if style.island else low, height / (high - low or 1)
        field.base_range = (low - zero) * factor, (high - zero) * factor
        rescale = _RESCALE.pack(zero, factor)
        # These pieces are whole rows, so none overlaps another and no sample is rescaled twice.
        for piece in lattice.ground.pieces(PIECE_SAMPLES):
            work = Workspace(gpu, lattice, piece)
            parts = Transfer(lattice.tile_parts(work.box), field.tiles.slot)
            field.tiles.scatter(work.gather(parts, _GATHER_RESCALED, rescale=rescale))
        field.reach = height
        given = {"relief": None if relief is None else height, "feature_size": feature_size and feature}
        field.change_plan({"kind": kind, "seed": seed, **given})
    return field
