"""The steps that made a world, and the way back and forth along them."""

import warnings
from collections.abc import Callable

from sculpt.brushes.step import Step
from sculpt.errors import SculptWarning
from sculpt.field.edit import Edit
from sculpt.field.field import Field
from sculpt.field.revision import Revision
from sculpt.history.origin import Origin
from sculpt.history.records import Record, Store
from sculpt.history.spill import Spill
from sculpt.layers.carving import Carver
from sculpt.layers.plan import MapStep

AnyStep = Step | MapStep

DEFAULT_BUDGET = 256_000_000


class History:
    """`steps[:position]` are done, and the rest can be redone. Those from `oldest` on have a record."""

    def __init__(self, field: Field) -> None:
        self.field, self.spill = field, Spill()
        field.carve = Carver()
        self.origin, self.store = Origin(field, self.spill), Store(field, self.spill)
        self.steps: list[AnyStep] = []
        self.records: list[Record | None] = []
        self.position = self.oldest = 0
        self.on_move: Callable[[list[AnyStep], int], None] | None = None
        self._budget = DEFAULT_BUDGET
        field.gpu.memory.caches.add(self)

    @property
    def nbytes(self) -> int:
        """Of patches that have not been spilled."""
        return self.store.nbytes + self.origin.nbytes

    @property
    def budget(self) -> int:
        return self._budget

    @budget.setter
    def budget(self, nbytes: int) -> None:
        if nbytes == self._budget:
            return
        self._budget = nbytes
        if not nbytes:
            self._cut(self.position)
            self.forget()
        self._trim()
        self.field.tile_patches.shrink(keeps_small=False)

    def commit(self, edit: Edit, step: Step) -> None:
        self.origin.keep(edit.patch.tiles, edit.patch.tile)
        self.add(step, edit.commit())

    def add(self, step: AnyStep, revision: Revision | None) -> None:
        """A step that has just been done. Without a revision, it and those before it cannot be undone."""
        if self.position < len(self.steps):
            self._cut(self.position)
        self.steps.append(step)
        self.records.append(self.store.hold(revision) if revision else None)
        self.position += 1
        if not revision or not self._budget:
            self.forget()
        self._moved()

    def forget(self) -> None:
        """What has been done can no longer be undone."""
        self._forget_before(self.position)

    def undo(self) -> bool:
        self.field.check_idle()
        return self.position > self.oldest and self._cross(self.position - 1, -1)

    def redo(self) -> bool:
        self.field.check_idle()
        return self.position < len(self.steps) and self._cross(self.position, 1)

    def idle_bytes(self) -> int:
        return self.field.tile_patches.nbytes + self.origin.nbytes

    def give_back(self, nbytes: int) -> None:
        """Pages hold old and new patches side by side, so all must go before any page can."""
        if nbytes > 0:
            self.origin.spill()
            self.store.spill_down_to(0)
            self.field.tile_patches.shrink(keeps_small=False)

    def close(self) -> None:
        self.field.gpu.memory.caches.discard(self)
        self.store.close()
        self.spill.close()
        self.records = []
        del self.origin

    def _cross(self, number: int, way: int) -> bool:
        record = self.records[number]
        assert record
        self.records[number] = self.store.cross(record)
        self.position += way
        self._moved()
        return True

    def _moved(self) -> None:
        if self.on_move:
            self.on_move(self.steps, self.position)
        self._trim()

    def _cut(self, length: int) -> None:
        for record in self.records[length:]:
            self.store.drop(record)
        del self.steps[length:], self.records[length:]

    def _forget_before(self, number: int) -> None:
        for older in range(self.oldest, number):
            self.store.drop(self.records[older])
            self.records[older] = None
        self.oldest = max(self.oldest, number)

    def _trim(self) -> None:
        self.store.cut_down()
        if self.nbytes > self._budget:
            self.origin.spill()
            self.store.spill_down_to(self._budget)
        if self.spill.stranded_bytes:
            self._shed()
        self.field.tile_patches.shrink()
        self.field.chunk_patches.shrink()

    def _shed(self) -> None:
        """With no disk to spill to, the oldest steps are given up."""
        oldest = self.oldest
        while self.spill.stranded_bytes > self._budget and self.oldest < self.position - 1:
            self._forget_before(self.oldest + 1)
        if self.oldest > oldest:
            warnings.warn(
                f"the oldest steps can no longer be undone: {self.spill.trouble}", SculptWarning, stacklevel=2
            )
