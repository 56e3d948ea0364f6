"""The public face of one terrain."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import numpy.typing as npt
import wgpu

from sculpt import checks
from sculpt.brushes.base import Brush
from sculpt.brushes.stroke import Stroke
from sculpt.errors import SculptError, SculptWarning
from sculpt.field import queries
from sculpt.field.digest import digest
from sculpt.field.field import CLOSED, Field, from_heights
from sculpt.field.generate import generate
from sculpt.formats.files import PathLike
from sculpt.formats.georeference import Georeference
from sculpt.formats.images import check_image_path, write_image
from sculpt.formats.raster import read_raster
from sculpt.geometry.camera import Camera
from sculpt.geometry.walls import close
from sculpt.meshing.collect import collect
from sculpt.meshing.mesher import Mesher, Remeshed
from sculpt.meshing.raycast import Hits, raycast
from sculpt.render import offscreen
from sculpt.render.frame import draw
from sculpt.world.mesh import Mesh


@dataclass(frozen=True)
class Change:
    """What one stroke did."""

    bounds: tuple[float, float, float, float] | None
    """(x0, z0, x1, z1) in metres round all that changed, or None if the stroke missed the world."""


@dataclass(frozen=True)
class Stats:
    columns: int
    volume_columns: int
    volume_chunks: int
    """Those that hold memory."""
    device_bytes: int
    """In all of sculpt's buffers on this world's device, other worlds' included."""


class World:
    """Terrain on the GPU, in metres, with y up. Make one with `generate`, `from_heights` or `from_file`."""

    def __init__(self, field: Field) -> None:
        if not isinstance(field, Field):
            raise SculptError("make a world with World.generate, World.from_heights or World.from_file")
        self._mesher: Mesher | None = Mesher(field)
        self._lattice = field.lattice
        self._georeference: Georeference | None = None
        self.notes: tuple[str, ...] = ()
        """What was assumed or repaired in reading the world's file."""

    @classmethod
    def generate(
        cls,
        shape: Sequence[int] = (513, 513),
        seed: int = 0,
        cell_size: float = 1.0,
        relief: float | None = None,
        feature_size: float | None = None,
        kind: str = "mountains",
    ) -> "World":
        """Procedural "mountains", "hills", "plains" or "island".

        `relief` is the height from the lowest point to the highest, and `feature_size` the rough distance
        between main ridges. Both scale with the world by default.
        """
        return cls(generate(shape, seed, cell_size, relief, feature_size, kind))

    @classmethod
    def from_heights(cls, array: npt.ArrayLike, cell_size: float = 1.0) -> "World":
        """`array[row, col]` is the ground at x = col * cell_size, z = row * cell_size, stored as Float32."""
        return cls(from_heights(array, cell_size))

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        cell_size: float | None = None,
        height_range: Sequence[float] | None = None,
        resample: float | None = None,
        crop: Sequence[float] | None = None,
        nodata: str | float = "auto",
    ) -> "World":
        """A PNG or GeoTIFF heightmap. Whatever has to be assumed is kept in `notes`, and warned of."""
        raster = read_raster(
            path, cell_size=cell_size, height_range=height_range, resample=resample, crop=crop, nodata=nodata
        )
        world = cls.from_heights(raster.heights, raster.cell_size)
        world._georeference, world.notes = raster.georeference, raster.notes
        for note in raster.notes:
            warnings.warn(note, SculptWarning, stacklevel=2)
        return world

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, cols) of samples."""
        return self._lattice.rows, self._lattice.cols

    @property
    def cell_size(self) -> float:
        return self._lattice.cell_size

    def from_geo(self, lon: float, lat: float) -> tuple[float, float]:
        """The (x, z) of a place given in degrees."""
        if not self._georeference:
            raise SculptError("this world has no georeference; from_geo needs one read from a GeoTIFF that has")
        return self._georeference.to_world(lon, lat)

    def apply(self, brush: Brush, path: npt.ArrayLike) -> Change:
        """One stroke through one point or several: (x, z) is on the ground as it was, (x, y, z) is exact."""
        with self._open().field.gpu.guard, self.stroke(brush) as stroke:
            stroke.to(path)
        return Change(stroke.bounds)

    def stroke(self, brush: Brush) -> Stroke:
        """A live stroke, with the same result as `apply` on the same points."""
        return Stroke(self._open().field, brush)

    def heights(self) -> np.ndarray:
        """The topmost surface at every sample, as float32 [row, col]."""
        with self._reading() as mesher:
            return queries.heights(mesher.field)

    def height_at(self, xz: npt.ArrayLike, below: npt.ArrayLike | None = None) -> np.ndarray:
        """The topmost surface at points, or the first floor under `below`. NaN where there is none."""
        points = checks.points("xz", xz, (2,))
        limits = None if below is None else checks.each("below", below, points.shape[:-1]) / self.cell_size
        with self._reading() as mesher:
            found = queries.height_at(mesher.field, points.reshape(-1, 2) / self.cell_size, limits)
        return found.reshape(points.shape[:-1])[()]

    def drape(self, xz: npt.ArrayLike, offset: npt.ArrayLike = 0) -> np.ndarray:
        """(x, y, z) points, `offset` above the topmost surface. Off the world, the nearest ground stands in."""
        points = checks.points("xz", xz, (2,))
        lift = checks.each("offset", offset, points.shape[:-1]).reshape(points.shape[:-1])
        far = (np.array(self.shape[::-1]) - 1) * self.cell_size
        return np.stack([points[..., 0], self.height_at(np.clip(points, 0, far)) + lift, points[..., 1]], axis=-1)

    def distance(self, xyz: npt.ArrayLike) -> np.ndarray:
        """The signed distance to the surface: negative in solid, and clamped to 4 cells."""
        points = checks.points("xyz", xyz, (3,))
        with self._reading() as mesher:
            found = queries.distance(mesher.field, points.reshape(-1, 3) / self.cell_size)
        return found.reshape(points.shape[:-1])[()]

    def raycast(self, origins: npt.ArrayLike, directions: npt.ArrayLike) -> Hits:
        """Where rays first meet the triangles of `mesh()`. The two arrays broadcast against each other."""
        starts, ways = checks.points("origins", origins, (3,)), checks.points("directions", directions, (3,))
        with self._reading() as mesher:
            return raycast(mesher, starts, ways)

    def digest(self) -> str:
        """A hash of all stored samples."""
        with self._reading() as mesher:
            return digest(mesher.field)

    def stats(self) -> Stats:
        with self._reading() as mesher:
            field = mesher.field
            if not field.edit:
                field.tidy()
            counts = (
                field.lattice.nx * field.lattice.nz,
                len(field.chunks.columns),
                sum(1 for _ in field.chunks),
            )
            return Stats(*counts, field.gpu.memory.used)

    def remesh(self, camera: None = None) -> Remeshed:
        """Brings the drawable meshes up to date, and waits for the GPU. Calls that need them do this themselves."""
        if camera is not None:
            raise SculptError("meshes are always at full resolution, so remesh takes no camera")
        with self._reading() as mesher:
            return mesher.remesh(wait=True)

    def mesh(self, lod: int = 0, closed: bool = False) -> Mesh:
        """The whole surface. `closed` adds walls and a base, making it a solid."""
        if not isinstance(lod, (int, np.integer)) or lod != 0:
            raise SculptError("lod must be 0, which is full resolution; for fewer triangles, resample the world")
        with self._reading() as mesher:
            mesher.remesh()
            surface = collect(mesher)
        return Mesh(*(close(surface, *self.shape, self.cell_size) if closed else surface))

    def render(
        self, path: PathLike | None = None, camera: Camera | None = None, size: Sequence[int] = (1280, 720)
    ) -> np.ndarray:
        """A lit picture as RGBA uint8, also saved if there is a `path`. Without a camera it frames the world."""
        width, height = offscreen.checked_size(size)
        if path is not None:
            check_image_path(path)
        with self._reading() as mesher:
            mesher.remesh()
            picture = offscreen.render(mesher, camera if camera is None else _checked(camera), width, height)
        if path is not None:
            write_image(path, picture)
        return picture

    def draw(
        self,
        color_view: wgpu.GPUTextureView,
        depth_view: wgpu.GPUTextureView,
        camera: Camera,
        clear: bool = True,
    ) -> None:
        """Submits a frame into a host program's textures, with the reversed depth of `camera.matrix`.

        With `clear=False` it draws no sky, and goes among what the textures already hold.
        """
        with self._reading() as mesher:
            mesher.remesh()
            draw(mesher, color_view, depth_view, _checked(camera), clear)

    def close(self) -> None:
        """Gives back the world's device memory now. Any open stroke is cancelled."""
        if self._mesher:
            field = self._mesher.field
            with field.gpu.guard:
                self._mesher = None
                field.close()

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise SculptError("a world lives on the GPU and cannot be copied or pickled; pass its heights() or mesh()")

    def __repr__(self) -> str:
        return f"<World of {self.shape[0]} x {self.shape[1]} samples, {self.cell_size:g} m apart>"

    def _open(self) -> Mesher:
        if not self._mesher:
            raise SculptError(CLOSED)
        return self._mesher

    @contextmanager
    def _reading(self) -> Iterator[Mesher]:
        mesher = self._open()
        with mesher.field.gpu.guard:
            mesher.field.catch_up()
            yield mesher


def _checked(camera: Camera) -> Camera:
    if not isinstance(camera, Camera):
        raise SculptError(f"camera must be a sculpt.Camera(position, target), not {camera!r}")
    return camera
