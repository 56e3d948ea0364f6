"""A brush's shader as a kernel, with all that such shaders may use declared."""

from functools import cache

from sculpt.brushes.batches import MOST_IN_BATCH
from sculpt.brushes.masks import MASKS
from sculpt.brushes.path import DAB
from sculpt.field.survey import CEILINGS
from sculpt.field.workspace import TRANSFER
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Declaration, Struct, f32, i32

THIS_PASS = Struct("Pass", count=i32, radius=f32, reach=f32, half_width=i32)
SEGMENT = 32
"""Samples that one invocation of `smooth.wgsl` slides over."""


@cache
def brush_kernel(
    shader: str, sign: float, layout: Struct, dab: Struct = DAB, /, *declared: Declaration, **overrides: float
) -> Kernel:
    return Kernel(
        shader,
        *TRANSFER,
        *declared,
        dab,
        THIS_PASS,
        layout,
        CEILINGS,
        MASKS,
        Constants(SIGN=sign, SEGMENT=SEGMENT, MOST_IN_BATCH=MOST_IN_BATCH),
        **overrides,
    )
