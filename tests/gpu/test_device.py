import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sculpt import Carve, Raise, SculptError, World
from sculpt.gpu import device
from tests.worlds import rolling


def run(code, **environment):
    variables = {name: value for name, value in os.environ.items() if name != "XDG_RUNTIME_DIR"}
    return subprocess.run(
        [sys.executable, "-c", code], env=variables | environment, capture_output=True, text=True, timeout=120
    )


def test_the_device_has_only_webgpus_default_limits():
    limits = device.current().device.limits
    assert {name: limits[name] for name in device.DEFAULT_LIMITS} == device.DEFAULT_LIMITS


def test_importing_loads_nothing_heavy_and_opens_no_device():
    result = run(
        "import sys, sculpt\n"
        "heavy = {'glfw', 'imgui_bundle', 'rasterio', 'trimesh', 'wgpu.backends.wgpu_native'}\n"
        "print(heavy & set(sys.modules), sculpt.gpu.device._current)"
    )
    assert result.stdout == "set() None\n"


def test_a_headless_run_is_quiet():
    result = run("import sculpt; sculpt.World.generate((9, 9)).mesh()")
    assert (result.returncode, result.stderr) == (0, "")


def test_exit_waits_for_work_in_flight():
    result = run(
        "import numpy as np, sculpt\n"
        "from sculpt.gpu.native import Native\n"
        "world = sculpt.World.from_heights(np.zeros((999, 999)))\n"
        "world.apply(sculpt.Noise(400), (500, 500))\n"
        "wait = Native.wait\n"
        "Native.wait = lambda self: (wait(self), print('waited'))"
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "waited\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="hides the adapter through the Vulkan loader")
def test_a_missing_adapter_says_what_to_install(tmp_path):
    nothing = str(tmp_path / "none.json")
    code = "import sys; from sculpt.cli.main import main; sys.exit(main(['info']))"
    result = run(code, VK_ICD_FILENAMES=nothing, VK_DRIVER_FILES=nothing)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and "mesa-vulkan-drivers" in result.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_an_error_and_does_not_hang():
    world, context = World.from_heights(np.zeros((9, 9))), multiprocessing.get_context("fork")
    answers = context.SimpleQueue()

    def child():
        for attempt in (world.heights, World.generate):
            with pytest.raises(SculptError) as error:
                attempt()
            answers.put(str(error.value))

    process = context.Process(target=child)
    process.start()
    process.join(30)
    assert process.exitcode == 0
    assert "spawn" in answers.get() and "spawn" in answers.get()


def test_threads_can_share_the_device():
    def job(seed):
        world = World.from_heights(rolling(seed=seed % 2))
        for x in range(20, 120, 20):
            world.apply(Carve(7), (x, 60))
            world.apply(Raise(15), (x, 70))
            world.remesh()
        return world.digest(), world.mesh().triangles.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == [job(0), job(1)] * 2


@pytest.mark.parametrize(
    "name",
    ["WGPULimits *", "WGPUBindGroupEntry[]", "WGPUChainedStruct * ", "uint32_t []", "WGPUFeatureName[3]", "WGPUBuffer"],
)
def test_a_type_name_means_what_it_would_beside_the_whole_header(name):
    device.current()
    from wgpu.backends.wgpu_native._ffi import ffi

    parser = ffi._parser
    assert "parse_type" in vars(parser)
    assert parser.parse_type(name) == type(parser).parse_type(parser, name)


def test_strokes_that_are_all_alike_do_not_make_the_driver_compile_and_leak():
    """In a process of its own, since what Mesa does depends on a shader's first use."""
    result = run(
        "import numpy, psutil, sculpt\n"
        "world = sculpt.World.from_heights(numpy.zeros((60, 60)))\n"
        "world.undo_budget, sizes = 0, []\n"
        "for number in range(45):\n"
        "    for brush in (sculpt.Raise(8, 0.01), sculpt.Carve(4), sculpt.Paint(8)):\n"
        "        world.apply(brush, [(20, 30), (28 - 5 * brush.is_volume, 30)])\n"
        "    world.heights()\n"
        "    sizes.append(psutil.Process().memory_info().rss)\n"
        "print(sizes[-1] - sizes[4])"
    )
    assert int(result.stdout) < 5e6
