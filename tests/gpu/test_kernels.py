import numpy as np
import pytest

from sculpt.gpu import device, wgsl
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, f32, i32, u32, vec2f, vec3i
from sculpt.gpu.pool import Pool

ENTRY = '#include "lib/thread.wgsl"\n@compute @workgroup_size(GROUP) fn main(thread: Thread)'
OUT = "@group(0) @binding(0) var<storage, read_write> out: array<i32>;\n"


@pytest.fixture
def gpu():
    return device.current()


@pytest.fixture
def shaders(monkeypatch):
    """Extra shader files, by path."""
    extra, real = {}, wgsl.read_shader
    monkeypatch.setattr(wgsl, "read_shader", lambda path: extra.get(path) or real(path))
    return extra


def test_a_struct_is_the_same_to_wgsl_numpy_and_pack(gpu, shaders):
    layout = Struct("Odd", a=f32, b=vec3i, c=u32, d=i32, e=vec2f, f=i32)
    record = np.array([(1, (2, 3, 4), 5, 6, (7, 8), 9)], layout.dtype)
    assert np.frombuffer(layout.pack(*range(1, 10)), layout.dtype) == record
    reads = ["a", "b.x", "b.y", "b.z", "c", "d", "e.x", "e.y", "f"]
    body = "".join(f"out[{i}] = i32(odd[1].{field});" for i, field in enumerate(reads))
    shaders["odd"] = f"{OUT}@group(0) @binding(1) var<uniform> odd: OddList;\n{ENTRY} {{ {body} }}"
    out = gpu.memory.buffer("out", 36)
    gpu.run(Kernel("odd", layout), 1, out=out, odd=bytes(layout.size) + layout.pack(*range(1, 10)))
    assert gpu.read(out, np.int32, 9).tolist() == list(range(1, 10))


def test_a_dispatch_past_one_axis_reaches_every_thread(gpu, shaders):
    count = 65_536 * 64 + 5
    shaders["count"] = f"{OUT}{ENTRY} {{ let i = thread_index(thread); if i < {count} {{ out[i] = i; }} }}"
    out = gpu.memory.buffer("out", 4 * count)
    gpu.run(Kernel("count"), count, out=out)
    np.testing.assert_array_equal(gpu.read(out, np.int32, count), np.arange(count))


def test_split_is_exact_division(gpu, shaders):
    i, n = np.arange(100_000) * 83 + 7, np.arange(100_000) % 4999 + 5
    shaders["split"] = (
        f"{OUT}{ENTRY} {{ let k = thread_index(thread); let s = split(k * 83 + 7, k % 4999 + 5);"
        "if k < 100000 { out[2 * k] = s.y; out[2 * k + 1] = s.x; } }"
    )
    out = gpu.memory.buffer("out", 800_000)
    gpu.run(Kernel("split"), 100_000, out=out)
    np.testing.assert_array_equal(gpu.read(out, np.int32, 200_000).reshape(-1, 2).T, np.divmod(i, n))


def test_a_compile_error_points_at_the_real_file_and_line(gpu, shaders):
    shaders["lib/bad.wgsl"] = "// One.\n// Two.\nconst BROKEN = missing;"
    shaders["user"] = f'{OUT}#include "lib/bad.wgsl"\n{ENTRY} {{}}'
    with pytest.raises(wgsl.ShaderError, match=r"shaders/lib/bad\.wgsl:3"):
        gpu.run(Kernel("user"), 1)


def test_large_arrays_go_up_and_come_back_in_pieces(gpu):
    array = np.random.default_rng(0).random(10_000_001, np.float32)
    np.testing.assert_array_equal(gpu.read(gpu.upload("test", array), np.float32, len(array)), array)


def test_a_pool_keeps_its_contents_as_it_grows_and_gives_pages_back(gpu):
    pool, slots = Pool(gpu, "test", 8 << 20, first_slots=1), []
    for number in range(10):
        slots.append(pool.take())
        gpu.write(slots[-1].page, np.array([number], np.int32), slots[-1].start)
    assert [gpu.read(page, np.int32, 1, start)[0] for page, start in slots] == list(range(10))
    assert len({slot.page for slot in slots}) == 2
    used = gpu.memory.used
    while slots:
        pool.give(slots.pop())
    pool.shrink()
    assert used - gpu.memory.used >= 64 << 20
