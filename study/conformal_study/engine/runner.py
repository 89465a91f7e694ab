"""Hand the missing seeds to joblib in batches of about a second, and keep each as it arrives."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from ..arrays import Bools
from ..errors import RunError, warn
from .batch import Batch
from .plan import Plan
from .worker import forget_pool, run_batch

BATCH_SECONDS = 1.0  # about what an interruption loses in each worker
GROWTH = 16  # of a batch over the largest one timed, in case that was untypically quick
ATTEMPTS = 3  # at seeds whose worker dies

Timed = tuple[Batch, float]


@dataclass(frozen=True)
class Executor:
    """How batches reach workers."""

    options: dict[str, Any]  # of joblib.Parallel
    call: Callable[[int, range], Any]  # a delayed call that gives a timed batch
    workers: Callable[[], int]  # a cluster may grow


def timed_batch(plan: Plan, cell: int, seeds: range) -> Timed:
    start = time.perf_counter()
    return run_batch(plan, cell, seeds), time.perf_counter() - start


def local_executor(plan: Plan, jobs: int) -> Executor:
    def call(cell: int, seeds: range) -> Any:
        return joblib.delayed(timed_batch)(plan.only(cell), cell, seeds)

    workers = max(1, joblib.cpu_count() + 1 + jobs) if jobs < 0 else jobs
    if workers > 1:
        plan.check_portable()
    options = {"backend": "loky", "initializer": _follow_parent, "initargs": (os.getpid(),)}
    return Executor(options, call, lambda: workers)


def compute(executor: Executor, done: Bools, keep: Callable[[Batch], None]) -> None:
    """Run every seed that `done` (cells, seeds) lacks. `keep` marks a batch's seeds as done."""
    deaths: list[int] = []
    try:
        while not done.all():
            try:
                _run_missing(executor, done.copy(), keep)
            except BrokenExecutor:
                deaths.append(int(done.argmin()))
                cell, seed = divmod(deaths[-1], done.shape[1])
                if deaths.count(deaths[-1]) == ATTEMPTS:
                    raise RunError(
                        f"A worker process died {ATTEMPTS} times at or soon after seed {seed} of "
                        f"cell {cell}. It may run out of memory (lower --jobs), or a model or "
                        "method may crash or call os._exit."
                    ) from None
                warn("A worker process died; its seeds are run again.")
    except MemoryError:
        raise RunError("The run ran out of memory. Fewer --jobs need less.") from None
    finally:
        forget_pool()


def _run_missing(executor: Executor, done: Bools, keep: Callable[[Batch], None]) -> None:
    sizes, workers = [1] * len(done), executor.workers()
    # Small enough that the last batches keep all workers busy.
    fair_share = max(1, int((~done).sum()) // (4 * workers - 3))

    def calls() -> Iterator[Any]:
        for cell, finished in enumerate(done):
            for start, stop in _gaps(finished):
                # With more workers, stop here so that `compute` starts again and uses them.
                while start < stop and executor.workers() <= workers:
                    seeds = range(start, min(stop, start + sizes[cell]))
                    yield executor.call(cell, seeds)
                    start = seeds.stop

    parallel = joblib.Parallel(
        workers, return_as="generator_unordered", batch_size=1, **executor.options
    )
    with warnings.catch_warnings(), closing(parallel(calls())) as finished:
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # on an early end
        for batch, seconds in finished:
            keep(batch)
            affordable = int(len(batch.seeds) * BATCH_SECONDS / max(seconds, 1e-6))
            largest = max(sizes[batch.cell], GROWTH * len(batch.seeds))
            sizes[batch.cell] = max(1, min(affordable, largest, fair_share))


def _gaps(finished: Bools) -> list[list[int]]:
    """The start and stop of each run of missing seeds."""
    return np.flatnonzero(np.diff(finished, prepend=True, append=True)).reshape(-1, 2).tolist()


def _follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit if the parent is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()
