"""What a world holds, and the ways in for each of its public calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn, Self

import wgpu

from sculpt.errors import SculptError
from sculpt.field.field import CLOSED, Field
from sculpt.formats.georeference import Georeference
from sculpt.history.document import Document
from sculpt.history.history import History
from sculpt.meshing.mesher import Mesher
from sculpt.render.display import Display
from sculpt.render.scenery import Scenery


class Base:
    """`World` is put together from subclasses of this, one for each group of its methods."""

    notes: tuple[str, ...] = ()
    """What was assumed or repaired in reading the world's heightmap."""

    def __init__(self, source: Field | Document) -> None:
        if not isinstance(source, (Field, Document)):
            raise SculptError("make a world with World.generate, World.from_heights, World.from_file or World.open")
        self._document = source if isinstance(source, Document) else Document(History(source))
        field = self._document.history.field
        self._display: Display | None = Display(Mesher(field))
        self._lattice = field.lattice
        self._georeference: Georeference | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, cols) of samples."""
        return self._lattice.rows, self._lattice.cols

    @property
    def cell_size(self) -> float:
        return self._lattice.cell_size

    @property
    def extent(self) -> tuple[float, float]:
        """The x and z of the far corner, in metres."""
        return self._lattice.extent

    @property
    def columns(self) -> tuple[int, int]:
        """The shape of an array with one value for each column of 64 x 64 cells."""
        return self._lattice.nz, self._lattice.nx

    @property
    def device(self) -> wgpu.GPUDevice:
        """The one that the world lives on, for making textures to draw it into."""
        return self._field.gpu.device

    def close(self) -> None:
        """Gives back the world's device memory now. A stroke that is still held open is cancelled."""
        if self._display:
            field = self._display.mesher.field
            with field.gpu.guard:
                field.adopt_edit()
                self._display = None
                field.close()
                self._document.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __setattr__(self, name: str, value: object) -> None:
        """A mistyped setting would otherwise be taken, and do nothing. A user's subclass may keep what it likes."""
        if type(self).__module__.startswith("sculpt.") and name[0] != "_" and not hasattr(type(self), name):
            raise SculptError(
                f"a world has no setting {name!r}; the sea and the climate are set by world.map.set, "
                "and what is drawn by world.look"
            )
        super().__setattr__(name, value)

    def __reduce__(self) -> NoReturn:
        raise SculptError(
            "a world lives on the GPU and cannot be copied or pickled; save it, or pass its heights() or mesh()"
        )

    def __repr__(self) -> str:
        return f"<World of {self.shape[0]} x {self.shape[1]} samples, {self.cell_size:g} m apart>"

    @property
    def _field(self) -> Field:
        return self._open().mesher.field

    @property
    def _scenery(self) -> Scenery:
        return self._open().scenery

    def _open(self) -> Display:
        if not self._display:
            raise SculptError(CLOSED)
        return self._display

    @contextmanager
    def _reading(self, sees_features: bool = True) -> Iterator[Mesher]:
        mesher = self._open().mesher
        with mesher.field.gpu.guard:
            try:
                mesher.field.catch_up()
                if sees_features:
                    mesher.field.carve(mesher.field)
                yield mesher
            finally:
                mesher.field.rest()

    @contextmanager
    def _history(self) -> Iterator[History]:
        with self._reading(sees_features=False) as mesher:
            mesher.field.adopt_edit()
            yield self._document.history
