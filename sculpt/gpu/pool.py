"""Slots of one size, spread over as many buffers as they need."""

import heapq
from typing import NamedTuple

from sculpt.gpu.memory import BINDING_BYTES, Buffer, Memory


class Slot(NamedTuple):
    page: Buffer
    start: int  # In bytes.


class Pool:
    """Pages start small and double, because a new page is zeroed whole on its first use."""

    def __init__(self, memory: Memory, label: str, slot_bytes: int, first_page: int) -> None:
        self._memory = memory
        self._label = label
        self._slot_bytes = slot_bytes
        self._first_page = first_page
        self._free: dict[Buffer, list[int]] = {}  # A heap for each page, so that neighbours stay adjacent.

    def take(self) -> Slot:
        """A slot with undefined contents."""
        for page, starts in self._free.items():
            if starts:
                return Slot(page, heapq.heappop(starts))
        slots = min(self._first_page << len(self._free), BINDING_BYTES // 2 // self._slot_bytes)
        page = self._memory.buffer(self._label, slots * self._slot_bytes)
        self._free[page] = list(range(self._slot_bytes, page.size, self._slot_bytes))
        return Slot(page, 0)

    def give(self, slot: Slot) -> None:
        heapq.heappush(self._free[slot.page], slot.start)

    def shrink(self, keep: int) -> None:
        """Drops wholly unused pages, beyond the first ones that add up to `keep` bytes."""
        for page, starts in list(self._free.items()):
            keep -= page.size
            if keep < 0 and len(starts) * self._slot_bytes == page.size:
                del self._free[page]
