"""Lake filling, flow directions and drainage area, on a map of 3210 x 2400 samples."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import minimum_filter
lazy import pyflwdir

from benchmarks.history import map_of
from benchmarks.race import Row, agree, race
from sculpt import World


def _row(name: str, heights: np.ndarray) -> Row:
    worlds, found = [], {}

    def start_afresh() -> None:
        worlds[:] = [World.from_heights(heights)]

    def ours(_: int) -> None:
        found["flow"], found["filled"] = (worlds[0].map.layer(layer) for layer in ("flow", "filled"))

    def theirs(_: int) -> None:
        found["their filled"], ways = pyflwdir.dem.fill_depressions(heights)
        found["their flow"] = pyflwdir.from_array(ways, "d8", check_ftype=False).upstream_area("cell")

    times = race(ours, theirs, range(4), start_afresh, warm_up=1)
    agree("filled heights", found["filled"], found["their filled"], 1e-3)
    # The two choose differently among ways down, so only the shape of their areas' distribution can agree.
    # Across level ground any way is as good as another, and pyflwdir sends a whole plain to one corner.
    slopes = minimum_filter(found["filled"], 5) < found["filled"] - 0.1
    for least in (100, 1000):
        ours_long, theirs_long = ((found[name][slopes] >= least).sum() for name in ("flow", "their flow"))
        agree("the length of streams", ours_long / theirs_long, 1, 0.5)
    return Row(f"drainage, {name}", "pyflwdir", times, f"{(found['filled'] > heights).mean():.0%} under lakes")


def rows(land: dict[str, np.ndarray], rng: np.random.Generator) -> Iterator[Row]:
    for name, heights in land.items():
        yield _row(name, map_of(np.rot90(heights, rng.integers(4))).astype(np.float32))
