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
from sculpt.render.look import following_land


class Base:
    """`World` is put together from subclasses of this, one for each group of its methods."""

    def __init__(self, source: Field | Document) -> None:
        if not isinstance(source, (Field, Document)):
            raise SculptError("make a world with World.generate, World.from_heights, World.from_file or World.open")
        self._document = source if isinstance(source, Document) else Document(History(source))
        field = self._document.history.field
        self._display: Display | None = Display(Mesher(field))
        self._lattice = field.lattice
        self._georeference: Georeference | None = None
        self.notes: tuple[str, ...] = ()
        """What was assumed or repaired in reading the world's heightmap."""

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, cols) of samples."""
        return self._lattice.rows, self._lattice.cols

    @property
    def cell_size(self) -> float:
        return self._lattice.cell_size

    @property
    def columns(self) -> tuple[int, int]:
        """The shape of an array with one value for each column of 64 x 64 cells."""
        return self._lattice.nz, self._lattice.nx

    @property
    def device(self) -> wgpu.GPUDevice:
        """The one that the world lives on, for making textures to draw it into."""
        return self._open().mesher.field.gpu.device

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

    def __reduce__(self) -> NoReturn:
        raise SculptError(
            "a world lives on the GPU and cannot be copied or pickled; save it, or pass its heights() or mesh()"
        )

    def __repr__(self) -> str:
        return f"<World of {self.shape[0]} x {self.shape[1]} samples, {self.cell_size:g} m apart>"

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
            plan = mesher.field.plan
            yield self._document.history
            if mesher.field.plan is not plan:
                display = self._open()
                display.look = following_land(display.look, plan, mesher.field.plan)
