"""One declaration gives the WGSL struct, the numpy dtype and a fast packer."""

import struct
from typing import NamedTuple

import numpy as np


class Type(NamedTuple):
    wgsl: str
    code: str  # Understood by both `struct` and numpy.
    lanes: int = 1

    @property
    def alignment(self) -> int:
        return {1: 4, 2: 8}.get(self.lanes, 16)


f32, i32, u32 = Type("f32", "f"), Type("i32", "i"), Type("u32", "I")
vec2f, vec3f = Type("vec2f", "f", 2), Type("vec3f", "f", 3)
vec2i, vec3i = Type("vec2i", "i", 2), Type("vec3i", "i", 3)
mat4x4f = Type("mat4x4f", "f", 16)

UNIFORM_BYTES = 65_536
"""WebGPU's default limit on one uniform binding."""


class Struct:
    """A record laid out by WGSL's rules, padded to 16 bytes so that it can also fill a uniform array.

    Shaders get the struct and `<Name>List`, the longest array of it that one uniform binding holds.
    `pack` takes the fields in order, with vectors spread into their lanes.
    """

    def __init__(self, name: str, /, **fields: Type) -> None:
        offsets, packing, end = [], "<", 0
        for kind in fields.values():
            offset = end + -end % kind.alignment
            offsets.append(offset)
            packing += f"{offset - end}x{kind.lanes}{kind.code}"
            end = offset + 4 * kind.lanes
        self.size = end + -end % 16
        self.capacity = UNIFORM_BYTES // self.size
        self.pack = struct.Struct(f"{packing}{self.size - end}x").pack
        formats = [(f"<{k.code}", (k.lanes,)) if k.lanes > 1 else f"<{k.code}" for k in fields.values()]
        self.dtype = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": self.size})
        members = ", ".join(f"{field}: {kind.wgsl}" for field, kind in fields.items())
        self.wgsl = f"struct {name} {{ @align(16) {members} }} alias {name}List = array<{name}, {self.capacity}>;"


class Constants:
    """Python numbers that shaders see as WGSL constants of the same names."""

    def __init__(self, **values: float) -> None:
        self.wgsl = " ".join(f"const {name} = {value!r};" for name, value in values.items())


Declaration = Struct | Constants
