"""Where the revisions for undo and redo wait: on the device, in host memory, or compressed in the spill file."""

import itertools
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from sculpt.errors import SculptError
from sculpt.field.download import download
from sculpt.field.field import Field
from sculpt.field.revision import Revision, restore
from sculpt.history.packets import pack, unpack
from sculpt.history.spill import Spill

_MOST_ITEMS = 16
"""A copy of a chunk takes 1.3 MB however little of it was written, so all but the latest few are cut down
to what was, in host memory."""
_SPILL_BYTES = 1 << 20
"""Spilling goes this far under the budget, so that one wait for the device serves several strokes."""
_spiller = ThreadPoolExecutor(1, "sculpt-spill")


@dataclass(eq=False, slots=True)
class Record:
    """What leads to the other side of one step: a revision in memory, or its packets in the spill file."""

    revision: Revision | None
    numbers: list[int] = field(default_factory=list)
    spilling: Future[None] | None = None  # Until it is done, the numbers and sizes are another thread's.
    sizes: list[int] | None = None  # Of the packets, once they are known.
    serial: int = field(default_factory=itertools.count().__next__)

    def wait(self) -> None:
        if self.spilling:
            self.spilling.result()
            self.spilling = None


def _write(spill: Spill, records: list[Record], revisions: list[Revision]) -> None:
    for record, revision in zip(records, revisions, strict=True):
        packets = list(pack(revision))
        record.numbers, record.sizes = spill.put(packets), list(map(len, packets))


class Store:
    """Holds records, and knows nothing of their steps or their order."""

    def __init__(self, field: Field, spill: Spill) -> None:
        self._field, self._file = field, spill
        self._in_memory: dict[Record, tuple[int, int]] = {}  # Their bytes and items, oldest first.
        self._holding_items: dict[Record, None] = {}
        self.nbytes = 0
        """Of those that have not been spilled."""
        self._items = 0
        self._last_spilled = Record(None)

    def hold(self, revision: Revision) -> Record:
        return self._count(Record(revision))

    def drop(self, record: Record | None) -> None:
        if record:
            self._let_go(record)
            record.wait()
            if record.numbers:
                self._file.discard(record.numbers)
            if record.revision:
                record.revision.release(self._field)

    def cross(self, record: Record) -> Record:
        """Pastes it into the field and drops it. Returns the one that leads back."""
        try:
            inverse = self._restore(record)
        except SculptError:
            if not record.revision:
                raise
            self._spill([record])  # There may be room for its inverse in its place, though not beside it.
            inverse = self._restore(record)
        self.drop(record)
        return self.hold(inverse)

    def packets(self, record: Record) -> list[bytes]:
        record.wait()
        if record.revision:
            packets = list(pack(*download(self._field, [record.revision])))
            record.sizes = list(map(len, packets))
            return packets
        return list(map(self._file.get, record.numbers))

    def cut_down(self) -> None:
        """Moves copies of chunks to the host, if there are too many."""
        if self._items > _MOST_ITEMS:
            records = list(self._holding_items)[:-1]  # The latest step is the likeliest to be undone, and stays.
            for record, copy in zip(records, self._download(records), strict=True):
                assert record.revision
                record.revision.release(self._field)
                record.revision = copy
                self._count(record)

    def spill_down_to(self, budget: int) -> None:
        """The oldest go first."""
        records, excess = [], self.nbytes - budget + _SPILL_BYTES
        for record, (size, _) in self._in_memory.items():
            if excess <= 0:
                break
            records.append(record)
            excess -= size
        self._spill(records)

    def close(self) -> None:
        self._last_spilled.wait()
        self._in_memory, self._holding_items = {}, {}

    def _restore(self, record: Record) -> Revision:
        field = self._field
        if not record.revision:
            return restore(field, (piece for packet in self.packets(record) for piece in unpack(field, packet)))
        self._let_go(record)  # So that it is not spilled while it is being pasted.
        try:
            return restore(field, [record.revision])
        finally:
            self._count(record)

    def _count(self, record: Record) -> Record:
        assert record.revision
        (nbytes, items), (old_bytes, old_items) = record.revision.sizes(), self._in_memory.get(record, (0, 0))
        self._in_memory[record] = nbytes, items
        self.nbytes += nbytes - old_bytes
        self._items += items - old_items
        if items:
            self._holding_items[record] = None
        else:
            self._holding_items.pop(record, None)
        return record

    def _let_go(self, record: Record) -> None:
        nbytes, items = self._in_memory.pop(record, (0, 0))
        self.nbytes -= nbytes
        self._items -= items
        self._holding_items.pop(record, None)

    def _download(self, records: list[Record]) -> list[Revision]:
        return download(self._field, [record.revision for record in records if record.revision])

    def _spill(self, records: list[Record]) -> None:
        """Compressing takes longer than the strokes did, so another thread does that, one lot behind."""
        if not records:
            return
        copies = self._download(records)
        self._last_spilled.wait()
        try:
            spilling = _spiller.submit(_write, self._file, records, copies)
        except RuntimeError:  # The main thread has ended, and no other may be given work.
            _write(self._file, records, copies)
            spilling = None
        for record in records:
            assert record.revision
            self._let_go(record)
            record.revision.release(self._field)
            record.revision, record.spilling, self._last_spilled = None, spilling, record
