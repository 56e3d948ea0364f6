"""The layers that are for looking at: sRGB, with straight alpha."""

from sculpt.gpu.layout import Struct, f32, vec3f
from sculpt.layers.node import ShaderNode
from sculpt.layers.shading import tile_kernel
from sculpt.layers.views import MapTile

_LAND = Struct("Land", base=f32, rise=f32, sea=f32, steepen=f32)
_TINT = Struct("Tint", colour=vec3f)
_SPACING = Struct("Spacing", interval=f32)
_UNDER_ALL_LAND = -1e30


def _land(tile: MapTile, sea: float | None) -> bytes:
    (base, rise), sea = tile["altitudes"], _UNDER_ALL_LAND if sea is None else sea
    # A wide world's slopes are averaged over its large cells, and would look flat.
    return _LAND.pack(base, rise, sea, min(max(tile.grid.extent / rise / 16, 1), 2.5))


def _color(tile: MapTile) -> dict[str, bytes]:
    return {
        "land": _land(tile, None),
        "biomes": b"".join([_TINT.pack(*each.colour) for each in tile.parameters.biomes]),
    }


NODES = (
    ShaderNode(
        "color",
        _color,
        {"height": 1, "biome": 1, "water": 0, "altitudes": 0},
        ("biomes",),
        kernel=tile_kernel("layers/color.wgsl", _LAND, _TINT),
    ),
    ShaderNode(
        "relief",
        lambda tile: {"land": _land(tile, tile.parameters.sea_level)},
        {"height": 1, "altitudes": 0},
        ("sea_level",),
        kernel=tile_kernel("layers/relief.wgsl", _LAND),
    ),
    ShaderNode(
        "contours",
        lambda tile: {"spacing": _SPACING.pack(tile["interval"])},
        {"height": 1, "interval": 0},
        kernel=tile_kernel("layers/contours.wgsl", _SPACING),
    ),
)
