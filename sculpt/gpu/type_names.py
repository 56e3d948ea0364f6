"""Lets wgpu look up its C types quickly.

Each time cffi meets a new type name it parses all of the header's typedefs again, which takes 12 ms. wgpu meets about a
hundred on its way to a first picture. This is the only module that uses cffi's internals.
"""

import re
from functools import cache
from typing import Any

lazy from wgpu.backends.wgpu_native._ffi import ffi


@cache
def hasten() -> None:
    """From now on, a name is parsed beside only the declarations that it mentions."""
    whole = ffi._parser

    def parse_type(text: str) -> Any:
        keys = [f"{kind} {word}" for word in re.findall(r"\w+", text) for kind in ("typedef", "struct", "enum")]
        narrow = type(whole)()
        narrow._declarations = {key: whole._declarations[key] for key in keys if key in whole._declarations}
        return narrow.parse_type(text)

    whole.parse_type = parse_type
