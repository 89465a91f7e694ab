"""Hand the missing seeds to joblib in batches of about a second, and keep each as it arrives."""

import itertools
import math
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np

from ..core.arrays import Bools
from ..core.errors import RunError, warn
from ..store.batch import Batch
from ..store.manifest import ArmRecord
from .plan import Plan
from .processes import follow_parent, interrupts_held_back, process_count
from .worker import forget_pool, run_batch

BATCH_SECONDS = 1.0  # about what an interruption loses in each worker
GROWTH = 16  # of a batch over the largest one timed, in case that was untypically quick
ATTEMPTS = 3  # at seeds whose worker dies
START_SECONDS = 0.8  # about what it costs to start workers for saved outputs
_TELLING_SECONDS = 0.25  # in a shorter batch, work that is done only once counts for too much
_FEW_ROWS = 25_000  # of a seed, which then cannot keep the other cores waiting for long

Timed = tuple[Batch, float]


@dataclass(frozen=True)
class Executor:
    """How batches reach workers."""

    options: dict[str, Any]  # of joblib.Parallel
    call: Callable[[list[int], range], Any]  # of arms and seeds; a delayed call of `timed_batch`
    workers: Callable[[], int]  # a cluster may grow
    patience: float = 0  # the seconds of work that this process ends sooner without workers


@dataclass(frozen=True)
class _Gap:
    """Consecutive seeds that the same arms of one cell lack."""

    cell: int
    arms: list[int]
    seeds: range


def timed_batch(plan: Plan, seeds: range) -> Timed:
    start = time.perf_counter()
    return run_batch(plan, seeds), time.perf_counter() - start


def local_executor(plan: Plan, jobs: int) -> Executor:
    def call(arms: list[int], seeds: range) -> Any:
        return joblib.delayed(timed_batch)(plan.only(arms), seeds)

    workers, patience = process_count(jobs), 0.0
    if workers > 1:
        plan.check_portable()
        patience = START_SECONDS / (1 - 1 / workers) if _may_be_quick(plan) else 0
    options = {"backend": "loky", "initializer": follow_parent, "initargs": (os.getpid(),)}
    return Executor(options, call, lambda: workers, patience)


def _may_be_quick(plan: Plan) -> bool:
    """A user's code always gets workers, since a crash there is not the end of the run."""
    cells = {arm.cell for arm in plan.arms}
    small = all(cell.pool and cell.dealer.rows_of_a_seed <= _FEW_ROWS for cell in cells)
    return small and not plan.references


def compute(
    executor: Executor,
    arms: Sequence[ArmRecord],
    lacking: Callable[[], Bools],
    keep: Callable[[Batch], None],
) -> None:
    """Run until `lacking` (arms, seeds) marks no seed. `keep` takes each batch as it arrives."""
    deaths: list[tuple[int, int]] = []
    sizes: dict[tuple[str, ...], int] = {}  # the seeds of a batch, by its arms
    alone, patience = replace(executor, workers=lambda: 1), executor.patience
    try:
        while patience and (gaps := list(_gaps(arms, lacking()))):
            if not _fill_gaps(alone, arms, gaps, sizes, keep, patience):
                forget_pool()
                break
        while gaps := list(_gaps(arms, lacking())):
            try:
                _fill_gaps(executor, arms, gaps, sizes, keep)
            except BrokenExecutor:
                first = next(_gaps(arms, lacking()), gaps[0])
                deaths.append((first.cell, first.seeds.start))
                if deaths.count(deaths[-1]) == ATTEMPTS:
                    raise RunError(
                        f"A worker process died {ATTEMPTS} times at or soon after seed "
                        f"{first.seeds.start} of cell {first.cell}. It may run out of memory "
                        "(lower --jobs), or a model or method may crash or call os._exit."
                    ) from None
                warn("A worker process died; its seeds are run again.")
    except MemoryError:
        raise RunError("The run ran out of memory. Fewer --jobs need less.") from None
    finally:
        forget_pool()


def _fill_gaps(
    executor: Executor,
    arms: Sequence[ArmRecord],
    gaps: list[_Gap],
    sizes: dict[tuple[str, ...], int],
    keep: Callable[[Batch], None],
    patience: float = math.inf,
) -> bool:
    """False if it stops because the seeds that are left would take over `patience` seconds."""
    workers, left = executor.workers(), sum(len(gap.seeds) for gap in gaps)
    # Small enough that the last batches keep all workers busy.
    fair_share = max(1, left // (4 * workers - 3))

    def calls() -> Iterator[Any]:
        for gap in gaps:
            seeds, keys = gap.seeds, tuple(arms[position].key for position in gap.arms)
            # With more workers, stop here so that `compute` starts again and uses them.
            while seeds and executor.workers() <= workers:
                size = min(sizes.get(keys, 1), fair_share)
                yield executor.call(gap.arms, seeds[:size])
                seeds = seeds[size:]

    parallel = joblib.Parallel(
        workers, return_as="generator_unordered", batch_size=1, **executor.options
    )
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # on an early end
        # loky replaces a worker that has grown by 300 MB, as it does on coming to a larger file.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with interrupts_held_back() if workers > 1 else nullcontext():
            finished = stack.enter_context(closing(parallel(calls())))
        for batch, seconds in finished:
            keep(batch)
            affordable = int(batch.seeds * BATCH_SECONDS / max(seconds, 1e-6))
            largest = max(sizes.get(batch.arms, 1), GROWTH * batch.seeds)
            sizes[batch.arms] = max(1, min(affordable, largest))
            left -= batch.seeds
            if seconds >= _TELLING_SECONDS and seconds * left / batch.seeds > patience:
                return False
    return True


def _gaps(arms: Sequence[ArmRecord], wanted: Bools) -> Iterator[_Gap]:
    for cell, own in itertools.groupby(range(len(arms)), lambda position: arms[position].cell):
        positions = np.array(list(own))
        lacking = wanted[positions]
        changes = np.flatnonzero((lacking[:, 1:] != lacking[:, :-1]).any(axis=0)) + 1
        for start, stop in itertools.pairwise([0, *changes.tolist(), wanted.shape[1]]):
            if missing := positions[lacking[:, start]].tolist():
                yield _Gap(cell, missing, range(start, stop))
