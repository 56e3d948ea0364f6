"""What points and instances share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Table:
    """Its fields are arrays of one length, which are sliced and joined together."""

    position: np.ndarray

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return type(self)(*(array[which] for array in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """There must be at least one."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
