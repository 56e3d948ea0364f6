"""Arrays that brushes and materials are made from: images, meshes and pasted heights."""

import base64
import math
import struct

import numpy as np
import numpy.typing as npt
import xxhash
import zstandard

from sculpt import checks
from sculpt.errors import SculptError

MOST_BYTES = 900_000_000
"""SQLite holds no blob over a gigabyte."""
_HEAD = struct.Struct("<cB3I")


class Asset:
    """A Float32 or uint8 array of up to three axes that never changes. A world's file stores each distinct one once."""

    __slots__ = ("__weakref__", "array", "key")

    def __init__(self, array: npt.ArrayLike) -> None:
        given = checks.real_array("an asset", array)
        kind = np.dtype("u1" if given.dtype == np.uint8 else "<f4")
        if not 1 <= given.ndim <= 3 or not 0 < given.size * kind.itemsize <= MOST_BYTES:
            raise SculptError(
                f"an image, mesh or array for a step must have 1 to 3 axes and hold up to {checks.size(MOST_BYTES)}; "
                f"this one has the shape {given.shape}"
            )
        self.array = np.array(given, kind, order="C")
        self.array.flags.writeable = False
        self.key = xxhash.xxh3_64_intdigest(self.array.data, xxhash.xxh3_64_intdigest(self._head())) >> 1

    def to_bytes(self) -> bytes:
        return zstandard.compress(b"".join([self._head(), self.array.data]), 1)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Asset:
        if not _HEAD.size < zstandard.frame_content_size(blob) <= _HEAD.size + MOST_BYTES:
            raise ValueError("it declares an impossible size")
        code, axes, *shape = _HEAD.unpack_from(data := zstandard.decompress(blob))
        kind = {b"B": "u1", b"f": "<f4"}[code]
        return cls(np.frombuffer(data, kind, math.prod(shape[:axes]), _HEAD.size).reshape(shape[:axes]))

    @classmethod
    def from_text(cls, text: str) -> Asset:
        """From `to_text`, for a script that needs no other file."""
        return cls.from_bytes(base64.b64decode(text))

    def to_text(self) -> str:
        return base64.b64encode(self.to_bytes()).decode()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and self.key == other.key

    def __hash__(self) -> int:
        return self.key

    def __deepcopy__(self, memo: object) -> Asset:
        return self

    def __repr__(self) -> str:
        return f"<Asset {self.key:016x} of {' x '.join(map(str, self.array.shape))}>"

    def _head(self) -> bytes:
        return _HEAD.pack(self.array.dtype.char.encode(), self.array.ndim, *(*self.array.shape, 0, 0)[:3])
