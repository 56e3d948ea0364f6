"""The public face of one terrain: making it and changing it. Its bases have the rest."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy.typing as npt

from sculpt import checks
from sculpt.brushes.base import Brush
from sculpt.brushes.erosion import Erosion, reporting
from sculpt.brushes.paste import Paste, pasting
from sculpt.brushes.stroke import Stroke
from sculpt.errors import SculptError, SculptWarning
from sculpt.field.field import from_heights
from sculpt.field.generate import new_land
from sculpt.formats.files import PathLike
from sculpt.formats.raster import read_raster
from sculpt.history.database import WORLD_SUFFIX
from sculpt.history.document import Document
from sculpt.history.regeneration import weathered
from sculpt.history.volume_origin import from_volume
from sculpt.layers.parameters import Parameters
from sculpt.layers.uncarving import beneath_features
from sculpt.scatter.settings import Scatter
from sculpt.world.map import Map, latitude_of
from sculpt.world.queries import Queries
from sculpt.world.records import Records
from sculpt.world.surfaces import Surfaces


@dataclass(frozen=True)
class Change:
    """What one stroke did."""

    bounds: tuple[float, float, float, float] | None
    """(x0, z0, x1, z1) in metres round all that changed, or None if the stroke missed the world."""


class World(Queries, Records, Surfaces):
    """Terrain on the GPU, in metres, with y up. Make one with `generate`, `from_heights` or `from_file`."""

    @classmethod
    def generate(
        cls,
        shape: Sequence[int] = (513, 513),
        seed: int = 0,
        cell_size: float = 1.0,
        relief: float | None = None,
        feature_size: float | None = None,
        kind: str = "mountains",
        erosion: float = 0.0,
    ) -> World:
        """Procedural "mountains", "hills", "plains" or "island".

        `relief` is the height from the lowest point to the highest, and `feature_size` the rough distance
        between main ridges. Both scale with the world by default. `erosion` is a `strength` of `erode`.
        """
        erosion = checks.number("erosion", erosion, 0, 1)
        return cls(weathered(new_land(shape, seed, cell_size, relief, feature_size, kind), erosion))

    @classmethod
    def from_heights(cls, array: npt.ArrayLike, cell_size: float = 1.0) -> World:
        """`array[row, col]` is the ground at x = col * cell_size, z = row * cell_size, stored as Float32."""
        return cls(from_heights(array, cell_size))

    @classmethod
    def from_volume(cls, array: npt.ArrayLike, cell_size: float = 1.0, y0: float = 0.0) -> World:
        """`array[x, y, z]` is the signed distance in metres, negative in solid. Its lowest layer is at height `y0`."""
        return cls(Document(from_volume(array, cell_size, y0)))

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        cell_size: float | None = None,
        height_range: Sequence[float] | None = None,
        resample: float | None = None,
        crop: Sequence[float] | None = None,
        nodata: str | float = "auto",
        *,
        height_unit: str | None = None,
        encoding: str | None = None,
        shape: Sequence[int] | None = None,
        byte_order: str | None = None,
        flip_rows: bool | None = None,
        sea_level: float | None = None,
    ) -> World:
        """A heightmap of any of HEIGHTMAP_SUFFIXES. Whatever has to be assumed is kept in `notes`, and warned of."""
        if str(path).lower().endswith(WORLD_SUFFIX):
            raise SculptError("from_file reads heightmaps; use World.open for a saved world")
        sea = Parameters(sea_level=sea_level).sea_level
        raster = read_raster(
            path,
            cell_size=cell_size,
            height_range=height_range,
            resample=resample,
            crop=crop,
            nodata=nodata,
            height_unit=height_unit,
            encoding=encoding,
            shape=shape,
            byte_order=byte_order,
            flip_rows=flip_rows,
        )
        field = from_heights(raster.heights, raster.cell_size)
        field.change_plan({"latitude": latitude_of(raster.georeference, field.lattice), "base_sea": sea})
        world = cls(field)
        world._georeference, world.notes = raster.georeference, raster.notes
        for note in raster.notes:
            warnings.warn(note, SculptWarning, stacklevel=2)
        return world

    def apply(self, brush: Brush, path: npt.ArrayLike) -> Change:
        """One stroke through one point or several: (x, z) is on the ground as it was, (x, y, z) is exact."""
        field = self._field
        with field.gpu.guard, Stroke(field, brush, self._document.history) as stroke:
            stroke.to(path)
        return Change(stroke.bounds)

    def set_heights(self, array: npt.ArrayLike, at: npt.ArrayLike = (0, 0)) -> Change:
        """Pastes heights as one step, with `array[0, 0]` on the sample nearest to the (x, z) `at`."""
        heights, box = pasting(self._lattice, array, at)
        with self._reading() as mesher:
            brush = Paste(beneath_features(mesher.field, heights, box))
        return self.apply(brush, (box.x0 * self.cell_size, box.z0 * self.cell_size))

    def erode(
        self,
        strength: float = 0.5,
        gully_size: float | None = None,
        talus: float = 50.0,
        rain: float = 1.0,
        seed: int = 0,
        progress: Callable[[float], object] | None = None,
    ) -> Change:
        """Rain cuts gullies up to `gully_size` apart, and slopes over `talus` degrees slide, all as one step."""
        with reporting(progress):
            return self.apply(Erosion(strength, gully_size, talus, rain, seed), (0, 0))

    def stroke(self, brush: Brush) -> Stroke:
        """A live stroke, with the same result as `apply` on the same points."""
        with self._reading() as mesher:
            return Stroke(mesher.field, brush, self._document.history)

    @property
    def map(self) -> Map:
        """Roads, rivers and faults that can be moved later, and the climate, water and biomes that follow each edit."""
        return Map(self._history, self._open, self._georeference)

    @property
    def scatter(self) -> Scatter:
        """What grows, and how thickly. Setting it is one undo step, and `Look(scatter=True)` shows it."""
        return self._scenery.planting.scatter

    @scatter.setter
    def scatter(self, scatter: Scatter) -> None:
        self.map.set(scatter=self._scenery.planting.checked(scatter))
