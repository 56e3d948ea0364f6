"""GPU terrain sculpting: heightmaps with caves and overhangs, meshed without cracks.

The names here are the public API. Importing them opens no device.
"""

from sculpt.brushes.base import Brush
from sculpt.brushes.erosion import Erode, Erosion
from sculpt.brushes.height import Flatten, Lower, Noise, Raise, Ramp, Smooth, Stamp, Terrace
from sculpt.brushes.paint import Paint, PaintBiome, PaintDensity
from sculpt.brushes.paste import Paste
from sculpt.brushes.step import Step
from sculpt.brushes.stroke import Stroke
from sculpt.brushes.volume import Add, Carve, Deflate, FlattenVolume, Inflate, NoiseVolume, SmoothVolume
from sculpt.errors import SculptError, SculptWarning
from sculpt.export.exporting import EXPORT_SUFFIXES, PRESETS
from sculpt.export.exporting import options_of as export_options
from sculpt.export.job import Exported
from sculpt.field.coat import MATERIALS
from sculpt.formats.datasets import HEIGHTMAP_SUFFIXES
from sculpt.formats.images import IMAGE_SUFFIXES
from sculpt.formats.meshes import MESH_SUFFIXES
from sculpt.geometry.asset import Asset
from sculpt.geometry.camera import Camera
from sculpt.gpu.device import current_device, device_info, use_device
from sculpt.gpu.timing import Timings
from sculpt.history.database import WORLD_SUFFIX
from sculpt.layers.biomes import Biome
from sculpt.layers.features import Fault, Feature, LandMask, River, Road, Spring
from sculpt.layers.node import MapNode, Reach, TileNode
from sculpt.layers.plan import MapStep
from sculpt.layers.report import Refreshed
from sculpt.meshing.changes import Changes
from sculpt.meshing.raycast import Hits
from sculpt.meshing.showing import Remeshed
from sculpt.render.display import Drawn
from sculpt.render.look import Look
from sculpt.render.materials import Material
from sculpt.scatter.planting import Instances
from sculpt.scatter.points import Points, scatter_points
from sculpt.scatter.settings import Kind, Scatter
from sculpt.scatter.stored import load_model
from sculpt.viewer.launch import view
from sculpt.world.map import Map
from sculpt.world.mesh import Mesh, marching_cubes
from sculpt.world.queries import Stats
from sculpt.world.world import Change, World

__all__ = [
    "EXPORT_SUFFIXES",
    "HEIGHTMAP_SUFFIXES",
    "IMAGE_SUFFIXES",
    "MATERIALS",
    "MESH_SUFFIXES",
    "PRESETS",
    "WORLD_SUFFIX",
    "Add",
    "Asset",
    "Biome",
    "Brush",
    "Camera",
    "Carve",
    "Change",
    "Changes",
    "Deflate",
    "Drawn",
    "Erode",
    "Erosion",
    "Exported",
    "Fault",
    "Feature",
    "Flatten",
    "FlattenVolume",
    "Hits",
    "Inflate",
    "Instances",
    "Kind",
    "LandMask",
    "Look",
    "Lower",
    "Map",
    "MapNode",
    "MapStep",
    "Material",
    "Mesh",
    "Noise",
    "NoiseVolume",
    "Paint",
    "PaintBiome",
    "PaintDensity",
    "Paste",
    "Points",
    "Raise",
    "Ramp",
    "Reach",
    "Refreshed",
    "Remeshed",
    "River",
    "Road",
    "Scatter",
    "SculptError",
    "SculptWarning",
    "Smooth",
    "SmoothVolume",
    "Spring",
    "Stamp",
    "Stats",
    "Step",
    "Stroke",
    "Terrace",
    "TileNode",
    "Timings",
    "World",
    "current_device",
    "device_info",
    "export_options",
    "load_model",
    "marching_cubes",
    "scatter_points",
    "use_device",
    "view",
]
