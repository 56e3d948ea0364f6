"""One pass over the graph, which can stop at a deadline and go on later.

A node starts as soon as its inputs are complete. Threads only compute: the calling one keeps all the books.
"""

import math
import os
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from sculpt import checks
from sculpt.gpu.context import Gpu
from sculpt.layers.node import MAP_TILE, ShaderNode
from sculpt.layers.parameters import Parameters
from sculpt.layers.report import NodeReport, Refreshed
from sculpt.layers.results import Cache, Result
from sculpt.layers.shading import shade
from sculpt.layers.state import Results, State

_THREADS = min(os.cpu_count() or 1, 8)
_QUIET_THREADS = min(max(_THREADS - 1, 1), 2)
"""Under a budget. More would keep the caller waiting for a core, or for the interpreter's lock."""
_MOST_QUEUED = 8
"""For each thread: enough to keep it busy between frames, and few enough not to delay the program's exit."""
_MOST_IN_A_BATCH = 16
_LONGEST_WAIT = 0.05
"""In seconds, between looks at Ctrl-C."""
_BYTES_BETWEEN_LOOKS, _SPARE_BYTES = 32_000_000, 256_000_000
"""No estimate covers users' nodes, or old results beside their replacements, so free memory is watched too."""
TOO_LARGE = "ask for fewer, or crop or resample the world"


class _Job(NamedTuple):
    state: State
    number: int
    key: bytes


class Machines:
    """What one graph's evaluations share."""

    def __init__(self, gpu: Gpu, cache: Cache) -> None:
        self.gpu, self.cache = gpu, cache
        self.pools = {count: ThreadPoolExecutor(count, "sculpt layers") for count in (_THREADS, _QUIET_THREADS)}
        self.costs: dict[str, float] = {}
        """The seconds that a tile of each node last took on the device."""
        self._new_bytes = 0

    def admit(self, nbytes: int) -> None:
        """Once it has refused a result it refuses all, until memory is free, so that trying again takes no more."""
        self._new_bytes += nbytes
        if self._new_bytes > _BYTES_BETWEEN_LOOKS:
            checks.host_memory("going on with those layers", _SPARE_BYTES, TOO_LARGE)
            self._new_bytes = 0


def _compute(job: _Job, view: Any) -> tuple[Result, float]:
    start = perf_counter()
    return job.state.result(job.number, job.state.node.compute(view)), perf_counter() - start


class Evaluation:
    def __init__(
        self, machines: Machines, results: Mapping[str, Results], parameters: Parameters, report: Refreshed
    ) -> None:
        """`results` has all that is to be brought up to date, and all that it reads."""
        self._machines, self._parameters, self.results, self.report = machines, parameters, results, report
        self._waiting = [state for state in results.values() if isinstance(state, State)]
        self._unfinished = {state.node.name: -1 for state in self._waiting}
        self._unkeyed: deque[tuple[State, int]] = deque()
        self._on_gpu: deque[_Job] = deque()
        self._for_threads: deque[_Job] = deque()
        self._running: dict[Future[tuple[Result, float]], _Job] = {}
        self._done: SimpleQueue[Future[tuple[Result, float]]] = SimpleQueue()
        self._grid = next(iter(results.values())).grid
        self._replaced: set[int] = set()
        self._may_start = True

    def advance(self, deadline: float) -> bool:
        """Whether it is complete. Each call does some work, however late it is."""
        threads, is_first = _THREADS if deadline == math.inf else _QUIET_THREADS, True
        while self._unfinished:
            self._machines.gpu.guard.checkpoint()
            if self._may_start:
                self._start_ready()
            elif not self._done.empty():
                self._collect(0)
            elif self._for_threads and len(self._running) < _MOST_QUEUED * threads:
                job = self._for_threads.popleft()
                future = self._machines.pools[threads].submit(_compute, job, job.state.view(job.number))
                self._running[future] = job
                future.add_done_callback(self._done.put)
            elif self._unkeyed:
                self._look_up(*self._unkeyed.popleft())
            elif self._on_gpu:
                seconds = deadline - perf_counter()
                if not is_first and seconds < self._machines.costs.get(self._on_gpu[0].state.node.name, 0):
                    return False
                self._run_batch(seconds)
                is_first = False
            else:
                self._collect(deadline - perf_counter())
            if self._unfinished and perf_counter() >= deadline:
                return False
        return True

    def abandon(self) -> None:
        for future in self._running:
            future.cancel()

    def _start_ready(self) -> None:
        state = next((each for each in self._waiting if self._unfinished.keys().isdisjoint(each.node.inputs)), None)
        if state is None:
            self._may_start = False
            return
        self._waiting.remove(state)
        jobs = state.begin(self._parameters, self.results)
        self._unkeyed.extend([(state, number) for number in jobs])
        self._unfinished[state.node.name] = len(jobs) + 1
        self._count_off(state)

    def _look_up(self, state: State, number: int) -> None:
        if (key := state.new_key(number)) is None:
            self._count_off(state)
        elif result := self._machines.cache.take(key):
            self._store(_Job(state, number, key), result).hits += 1
        else:
            (self._on_gpu if isinstance(state.node, ShaderNode) else self._for_threads).append(_Job(state, number, key))

    def _collect(self, timeout: float) -> None:
        with suppress(Empty):
            future = self._done.get(timeout=min(max(timeout, 0), _LONGEST_WAIT))
            self._finish(self._running.pop(future), *future.result())

    def _run_batch(self, seconds: float) -> None:
        gpu, costs = self._machines.gpu, self._machines.costs
        jobs: list[_Job] = []
        while self._on_gpu and len(jobs) < _MOST_IN_A_BATCH:
            seconds -= costs.get(self._on_gpu[0].state.node.name, 1.0)
            if jobs and seconds < 0:
                break
            jobs.append(self._on_gpu.popleft())
        start, tiles = perf_counter(), [job.state.view(job.number) for job in jobs]
        values = shade(gpu, [job.state.node for job in jobs], tiles)
        results = [job.state.result(job.number, value) for job, value in zip(jobs, values, strict=True)]
        each = (perf_counter() - start) / len(jobs)
        for job, result in zip(jobs, results, strict=True):
            # A ragged tile is quick, and says little of the next whole one.
            costs[job.state.node.name] = max(each, 0.8 * costs.get(job.state.node.name, 0))
            self._finish(job, result, each)

    def _finish(self, job: _Job, result: Result, seconds: float) -> None:
        self._machines.admit(result.nbytes)
        report = self._store(job, result)
        report.misses += 1
        report.seconds += seconds

    def _store(self, job: _Job, result: Result) -> NodeReport:
        state, grid = job.state, self._grid
        state.store(job.number, job.key, result, self._machines.cache)
        if state.is_image and job.number not in self._replaced:
            self._replaced.add(job.number)
            samples = math.prod(grid.shape(*divmod(job.number, -(-grid.cols // MAP_TILE))))
            self.report.share = (round(self.report.share * grid.rows * grid.cols) + samples) / (grid.rows * grid.cols)
        self._count_off(state)
        if state.node.name not in self.report.nodes:
            sides = [-(-side // state.step) for side in grid[:2]]
            shape = (*sides, *np.shape(result.value)[2:]) if state.is_image else state.digests.shape
            self.report.nodes[state.node.name] = NodeReport(tuple(map(int, shape)))
        return self.report.nodes[state.node.name]

    def _count_off(self, state: State) -> None:
        self._unfinished[state.node.name] -= 1
        if not self._unfinished[state.node.name]:
            del self._unfinished[state.node.name]
            state.end()
            self._may_start = True
