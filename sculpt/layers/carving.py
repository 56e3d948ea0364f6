"""Carves a field's features into the columns that have been lifted: see `field/beneath.py`.

What a column becomes depends only on the brushed terrain and the features, and never on when it was carved.
"""

from functools import partial

import numpy as np

from sculpt.field import ground, queries
from sculpt.field.field import Field, check_reach
from sculpt.field.lattice import CELLS
from sculpt.field.survey import settle, settle_brushed
from sculpt.layers.courses import MOST_FLOORS, SEGMENT, STAGES, Course
from sculpt.layers.features import River
from sculpt.layers.junctions import Junctions
from sculpt.layers.plan import features_of
from sculpt.layers.segments import Segments, reached

_ROW = f"V{SEGMENT.size}"


class Carver:
    """A field's `carve`. It keeps no reference to the field, so that a dropped world is freed at once."""

    def __init__(self) -> None:
        self.courses: dict[int, Course] = {}
        self._segments: dict[int, np.ndarray] = {}
        self.table = np.empty(0, SEGMENT.dtype)
        self._plan: object = None
        self._is_fitted = True
        self._junctions = Junctions()

    def __call__(self, field: Field) -> None:
        """If it fails, all that is left to do is still to be done by the next call."""
        beneath = field.beneath
        if field.edit:  # Heights along the features wait for the stroke's end.
            if lifted := set(beneath.lifted):
                self._lay(field)
                beneath.provisional |= lifted
        elif field.plan is not self._plan or beneath.lifted or beneath.provisional:
            beneath.lift(beneath.provisional)
            beneath.provisional = set()
            if (
                not beneath.is_in_use
                and not self.courses
                and not any(isinstance(f, STAGES) for f in field.plan.values())
            ):
                self._plan, beneath.lifted = field.plan, set()
                return
            settle_brushed(field)
            self._fit(field)
            self._lay(field)
            settle(field)
            beneath.is_in_use = bool(self.courses)

    def _fit(self, field: Field) -> None:
        beneath = field.beneath
        if field.plan is not self._plan:
            old, new = self.courses, {n: f for n, f in features_of(field.plan).items() if isinstance(f, STAGES)}
            self.courses = {
                n: old[n] if n in old and old[n].feature == feature else Course(n, feature, field.lattice)
                for n, feature in new.items()
            }
            self._plan, self._is_fitted = field.plan, self._is_fitted and self.courses == old
            beneath.is_in_use |= bool(new)
            settle_brushed(field)
        if self.courses:
            self._survey(field)
        if self._is_fitted:
            return
        segments: dict[int, np.ndarray] = {}
        for stage in range(len(STAGES)):
            if courses := {n: course for n, course in self.courses.items() if course.stage == stage}:
                self._fit_stage(field, list(courses.values()), _joined(list(segments.values())))
                segments |= {n: course.segments() for n, course in courses.items()}
        table = _joined(list(segments.values()))
        reach = float(abs(table["levels"]).max(initial=0) + table["depth"].max(initial=0))
        faults = sum(abs(getattr(course.feature, "offset", 0)) / 2 for course in self.courses.values())
        check_reach(reach + faults, field.lattice.cell_size, "a feature")
        none = self.table[:0]
        changed = [_differing(self._segments.get(n, none), segments.get(n, none)) for n in {*segments, *self._segments}]
        beneath.lift(_keys(field, reached(field.lattice, _joined(changed))[1]))
        self._segments, self.table, self._is_fitted = segments, table, True

    def _survey(self, field: Field) -> None:
        """Finds the brushed floors at stations that are new, or whose ground may have been edited."""
        lattice, courses = field.lattice, list(self.courses.values())
        is_lifted = np.zeros(lattice.nz * lattice.nx, bool)
        is_lifted[[cz * lattice.nx + cx for cx, cz in field.beneath.lifted]] = True
        places, floors = (np.concatenate([getattr(c, name) for c in courses]) for name in ("on_world", "floors"))
        columns = _columns_of(field, places)
        asked = np.flatnonzero(is_lifted[columns] | np.isnan(floors[:, 0]))
        field.beneath.lift(_keys(field, columns[asked]))
        found, left = np.full((len(asked), MOST_FLOORS), np.nan), np.arange(len(asked))
        for floor in range(MOST_FLOORS if field.chunks.columns else 1):
            if len(left):
                below = found[left, floor - 1] / lattice.cell_size - 1 if floor else None
                found[left, floor] = queries.height_at(field, places[asked[left]], below)
                left = left[~np.isnan(found[left, floor])]
        if not np.array_equal(found, floors[asked], equal_nan=True):
            floors[asked], self._is_fitted = found, False
            for course, part in zip(courses, _split(floors, courses), strict=True):
                course.floors = part

    def _fit_stage(self, field: Field, courses: list[Course], earlier: np.ndarray) -> None:
        places, tops = np.concatenate([c.on_world for c in courses]), np.concatenate([c.floors[:, 0] for c in courses])
        if len(earlier):
            columns = _columns_of(field, places)
            tops = Segments(field, earlier, columns).carve_points(places, columns, tops).astype(float)
        for course, part in zip(courses, _split(tops, courses), strict=True):
            course.fit(part)
        self._junctions.join(courses)

    def _lay(self, field: Field) -> None:
        beneath, lattice = field.beneath, field.lattice
        if not beneath.lifted or not len(self.table):
            beneath.lifted = set()
            return
        segments = Segments(field, self.table, np.array([cz * lattice.nx + cx for cx, cz in beneath.lifted]))
        keys = [(cx, 0, cz) for cx, cz in segments.columns]
        try:
            beneath.keep_tiles(keys)
            segments.carve_tiles()
            beneath.mark(keys)
            for column in segments.columns:
                if column in field.chunks.columns:
                    ground.carve_column(
                        field, column, segments.box_in(column), partial(segments.carve_workspace, column)
                    )
                    field.gpu.guard.checkpoint()
        except BaseException:
            beneath.restore(segments.columns)
            raise
        field.mark_recorded(keys)
        beneath.lifted = set()


def drawn_rivers(field: Field) -> list[tuple[River, np.ndarray]]:
    """Each with its water's surface, as (n, 3) metres from source to mouth. The field must have been carved."""
    assert isinstance(field.carve, Carver)
    cell = field.lattice.cell_size
    return [
        (course.feature, np.insert(course.stations * cell, 1, course.levels, axis=1))
        for course in field.carve.courses.values()
        if isinstance(course.feature, River)
    ]


def _joined(tables: list[np.ndarray]) -> np.ndarray:
    """As opaque rows, since numpy would drop the padding."""
    return np.concatenate([np.empty(0, _ROW), *[table.view(_ROW) for table in tables]]).view(SEGMENT.dtype)


def _differing(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    if old.tobytes() == new.tobytes():
        return new[:0]
    return np.setxor1d(old.view(_ROW), new.view(_ROW)).view(SEGMENT.dtype)


def _split(values: np.ndarray, courses: list[Course]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(course.stations) for course in courses[:-1]], dtype=int))


def _columns_of(field: Field, places: np.ndarray) -> np.ndarray:
    cx, cz = np.minimum(places.astype(int) // CELLS, (field.lattice.nx - 1, field.lattice.nz - 1)).T
    return cz * field.lattice.nx + cx


def _keys(field: Field, numbers: np.ndarray) -> list[tuple[int, int]]:
    return [divmod(number, field.lattice.nx)[::-1] for number in np.unique(numbers).tolist()]
