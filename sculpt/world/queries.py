"""What can be asked of a world's terrain."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.field import queries
from sculpt.field.coat import MATERIALS
from sculpt.field.digest import digest
from sculpt.field.gradient import normals_at
from sculpt.meshing.raycast import Hits, raycast
from sculpt.render import bake
from sculpt.scatter.planting import Instances
from sculpt.world.base import Base


@dataclass(frozen=True)
class Stats:
    columns: int
    volume_columns: int
    volume_chunks: int
    """Those that have samples of their own, on the device or not."""
    volume_bytes: int
    """On the device, within `volume_budget`."""
    cold_bytes: int
    """Of chunks compressed in host memory."""
    undo_bytes: int
    """Of patches in memory, within `undo_budget`."""
    undoable: int
    redoable: int
    device_bytes: int
    """In all of sculpt's buffers on this world's device, other worlds' included."""


class Queries(Base):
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
        ground = self.height_at(np.clip(points, 0, self.extent))
        return np.stack([points[..., 0], ground + lift, points[..., 1]], axis=-1)

    def distance(self, xyz: npt.ArrayLike) -> np.ndarray:
        """The signed distance to the surface: negative in solid, and clamped to 4 cells."""
        points = checks.points("xyz", xyz, (3,))
        with self._reading() as mesher:
            found = queries.distance(mesher.field, points.reshape(-1, 3) / self.cell_size)
        return found.reshape(points.shape[:-1])[()]

    def materials_at(self, points: npt.ArrayLike) -> np.ndarray:
        """The share of each of MATERIALS, painted or automatic, on the ground at (x, z) or a surface at (x, y, z)."""
        given = checks.points("points", points, (2, 3))
        places = (self.drape(given) if given.shape[-1] == 2 else given).reshape(-1, 3)
        with self._reading() as mesher:
            shares = bake.weights(self._scenery, places, normals_at(mesher.field, places / self.cell_size))
        return shares.reshape(*given.shape[:-1], len(MATERIALS))

    def raycast(self, origins: npt.ArrayLike, directions: npt.ArrayLike) -> Hits:
        """Where rays first meet the triangles of `mesh()`. The two arrays broadcast against each other."""
        starts, ways = checks.points("origins", origins, (3,)), checks.points("directions", directions, (3,))
        with self._reading() as mesher:
            return raycast(mesher, starts, ways)

    def instances(self, bounds: npt.ArrayLike | None = None) -> Instances:
        """The scattered things within the half-open `bounds=(x0, z0, x1, z1)`, or on the whole world."""
        with self._reading():
            return self._scenery.instances(bounds)

    def from_geo(self, lon: float, lat: float) -> tuple[float, float]:
        """The (x, z) of a place given in degrees."""
        if not self._georeference:
            raise SculptError("this world has no georeference; from_geo needs one read from a GeoTIFF that has")
        return self._georeference.to_world(lon, lat)

    def digest(self) -> str:
        """A hash of all stored samples."""
        with self._reading() as mesher:
            return digest(mesher.field)

    def stats(self) -> Stats:
        with self._reading() as mesher:
            field = mesher.field
            if not field.edit:
                field.tidy()
                field.rest()
            counts = (
                field.lattice.nx * field.lattice.nz,
                len(field.chunks.columns),
                sum(1 for _ in field.chunks),
            )
            history = self._document.history
            steps = history.nbytes, history.position - history.oldest, len(history.steps) - history.position
            return Stats(*counts, *field.volume_bytes(), *steps, field.gpu.memory.used)

    @property
    def volume_budget(self) -> int:
        """Bytes of device memory for volume chunks. Those that do not fit wait, compressed, in host memory."""
        return self._field.volume_budget

    @volume_budget.setter
    def volume_budget(self, nbytes: float) -> None:
        with self._reading() as mesher:
            mesher.field.volume_budget = int(checks.number("volume_budget", nbytes, 0))
