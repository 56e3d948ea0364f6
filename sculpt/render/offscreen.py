"""A frame as an array, with no window."""

import numpy as np
import wgpu

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field import queries
from sculpt.field.field import Field
from sculpt.field.survey import settle
from sculpt.geometry.camera import Camera
from sculpt.meshing.selection import Lens, column_boxes
from sculpt.render.frame import Style, draw
from sculpt.render.ground import Ground

_MOST_PIXELS = 8192
_ROW_ALIGNMENT = 256
_BAND_ROWS = 512


def checked_size(size: object) -> tuple[int, int]:
    sides = checks.real_array("size", size).ravel().tolist()
    if len(sides) != 2:
        raise SculptError(f"size must be (width, height) in pixels, not {size}")
    width, height = (checks.integer("each side of size", side, 1, _MOST_PIXELS) for side in sides)
    return width, height


def default_camera(field: Field, size: tuple[int, int]) -> Camera:
    """Frames the topmost surface."""
    if not field.edit:
        settle(field)
    lattice = field.lattice
    xz = np.mgrid[0:1:33j, 0:1:33j].reshape(2, -1).T * (lattice.cols - 1, lattice.rows - 1)
    ground = np.insert(xz * lattice.cell_size, 1, queries.height_at(field, xz), axis=1)
    (west, bottom, north), (east, top, south) = column_boxes(lattice, field.tiles.ranges())
    extremes = np.stack(np.broadcast_arrays((west + east) / 2, [bottom, top], (north + south) / 2), axis=-1)
    return Camera.framing(np.concatenate([ground, extremes.reshape(-1, 3)]), size, fov=35)


def render(ground: Ground, lens: Lens, style: Style) -> np.ndarray:
    """RGBA uint8 in sRGB, as [row, col, 4]."""
    gpu, width, height = ground.mesher.field.gpu, lens.width, lens.height
    gpu.memory.require("the picture", width * height * (8 * style.quality.samples + 12), "use a smaller size")

    def texture(kind: str, samples: int) -> wgpu.GPUTexture:
        usage = "RENDER_ATTACHMENT" if samples > 1 else "RENDER_ATTACHMENT|COPY_SRC"
        return gpu.device.create_texture(size=(width, height, 1), format=kind, sample_count=samples, usage=usage)

    colour, depth = (texture(kind, style.quality.samples) for kind in ("rgba8unorm-srgb", "depth32float"))
    draw(ground, colour.create_view(), depth.create_view(), lens, True, style)
    resolved = colour
    if colour.sample_count > 1:
        resolved = texture(colour.format, 1)
        resolve = {"view": colour.create_view(), "resolve_target": resolved.create_view()}
        with gpu.rendering() as encoder:
            encoder.begin_render_pass(color_attachments=[{**resolve, "load_op": "load", "store_op": "discard"}]).end()
    row = 4 * width + -4 * width % _ROW_ALIGNMENT
    picture = np.empty((height, width, 4), np.uint8)
    for top in range(0, height, _BAND_ROWS):
        rows = min(height - top, _BAND_ROWS)
        pixels = gpu.memory.scratch("picture", row * rows)
        with gpu.rendering() as encoder:
            source = {"texture": resolved, "origin": (0, top, 0)}
            encoder.copy_texture_to_buffer(source, {"buffer": pixels.raw, "bytes_per_row": row}, (width, rows, 1))
        picture[top : top + rows] = gpu.read(pixels, np.uint8, row * rows).reshape(rows, -1, 4)[:, :width]
    return picture
