"""Keeps a field's resident meshes up to date. These are the triangles that are drawn, picked and exported."""

import weakref
from collections.abc import Iterator

import numpy as np

from sculpt.field.field import Field
from sculpt.field.lattice import ColumnKey
from sculpt.meshing.builds import Builds, Tally
from sculpt.meshing.changes import ChangeLog
from sculpt.meshing.levels import View, uniform_view
from sculpt.meshing.normals import Normals
from sculpt.meshing.outlines import Outlines
from sculpt.meshing.relief import Relief
lazy from sculpt.meshing.showing import Showing


def columns_where(chosen: np.ndarray) -> Iterator[ColumnKey]:
    cz, cx = np.nonzero(chosen)
    return zip(cx.tolist(), cz.tolist(), strict=True)


class Mesher:
    """Any number of views share its meshes: those on show, and those of rays and exports."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.builds, self.normals = Builds(field), Normals(field)
        self.outlines, self.relief = Outlines(field.lattice), Relief(field)
        self.log = ChangeLog(field, self.relief)
        self.full = uniform_view(field.lattice, 0)
        self.showings: list[weakref.ref[Showing]] = []

    def absorb(self) -> None:
        """Tells everything that is derived from the field what has been edited."""
        dirty = self.field.dirty
        if dirty.tiles or dirty.blocks or dirty.seams:
            self.log.expire(dirty, self.builds.masks)
            self.relief.expire(dirty)
            self.field.coat.expire(dirty)
            self.normals.stale.mark_tiles(dirty.tiles.values())
            touched = self.builds.expire(dirty)
            for reference in self.showings:
                if showing := reference():
                    showing.expire(dirty, touched)
            dirty.tiles.clear()
            dirty.blocks.clear()
            dirty.seams.clear()

    def trim(self) -> None:
        alive = [showing for reference in self.showings if (showing := reference())]
        self.showings = list(map(weakref.ref, alive))
        self.builds.trim([showing.view for showing in alive], max([0, *(each.build_triangles for each in alive)]))

    def pieces_of(self, view: View, cx: np.ndarray, cz: np.ndarray, hold: float = 0) -> np.ndarray:
        """The PIECEs of some distinct columns in any view, valid until more are meshed.

        Call `trim` afterwards, which spares them for `hold` seconds.
        """
        self.absorb()
        built = self.builds.masks[cz, cx] != 0
        builds = self.builds.make(view, zip(cx[built].tolist(), cz[built].tolist(), strict=True), Tally())
        self.builds.hold(builds, hold)
        return self.builds.pieces.rows[[row for build in builds for row, _, _ in build.pieces.values()]]
