"""One batch of seeds: draw the rows, fit each model once, apply every method, and measure."""

import copy
import ctypes
import itertools
import sys
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from threadpoolctl import LibController, ThreadpoolController, register

from ..core.arrays import Array, Floats, Ints
from ..core.draw import Draw
from ..core.errors import USER_FAULTS, RunError, describe
from ..core.method import Numbers, Trial
from ..core.streams import Streams, globals_restored
from ..store.batch import Batch, Group, Note
from ..store.columns import check_names
from .isolation import directory_restored, machine_fault
from .plan import Arm, Plan


class Recorder:
    """Here `arms` are positions in the batch's plan."""

    def __init__(
        self,
        plan: Plan,
        seeds: range,
        caught: list[warnings.WarningMessage],
        checkpoint: Callable[[], None],
    ) -> None:
        self._plan, self._seeds, self._caught, self._checkpoint = plan, seeds, caught, checkpoint
        shape = len(plan.arms), len(seeds)
        self._metrics: dict[str, Floats] = {
            quantity.name: np.full(shape, np.nan) for quantity in plan.quantities
        }
        self._by_size: Array = np.zeros((*shape, 0, 2), np.int32)
        self._by_group: Array = np.zeros((*shape, 0, 3), np.int32)
        self._draws: Ints = np.zeros(shape, np.int64)
        self._groups: dict[Group, int] = {}
        self._places: dict[tuple[str, tuple[str, ...]], Ints] = {}
        self._notes: dict[int, list[Note]] = {}
        self._first_seed: dict[int, dict[str, Floats]] = {}

    @contextmanager
    def guard(self, seeds: range, arms: Sequence[int]) -> Iterator[None]:
        """Let an exception fail these arms of these seeds, and nothing else.

        A fault of the machine stops the run instead, since the seed may well succeed next time.
        """
        notes = []
        try:
            yield
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The run stopped at seed {seeds.start} with {fault}.") from error
            notes.append(Note("error", describe(error), traceback.format_exc()))
        self._checkpoint()
        messages = dict.fromkeys(describe(warning.message) for warning in self._caught)  # type: ignore[arg-type]
        self._caught.clear()
        if notes := notes + [Note("warning", message) for message in messages]:
            for arm, seed in itertools.product(arms, seeds):
                self._notes.setdefault(self._record(arm, seed), []).extend(notes)

    def record(self, seeds: range, arms: range, numbers: Numbers, digest: int) -> None:
        if new := [name for name in numbers.values if name not in self._metrics]:
            # First, so that a failure leaves no part of a result behind.
            check_names(self._plan.task, new)
            self._metrics |= {name: np.full(self._draws.shape, np.nan) for name in new}
        first = self._seeds.start
        at = slice(arms.start, arms.stop), slice(seeds.start - first, seeds.stop - first)
        for name, value in numbers.values.items():
            self._metrics[name][at] = np.nan if value is None else value
        self._draws[at] = digest
        if numbers.by_size is not None:
            strata = numbers.by_size.shape[-2]
            self._by_size = _with_room(self._by_size, numbers.by_size, strata)
            self._by_size[at][:, :, :strata] = numbers.by_size
        for (grouping, names), counts in numbers.by_group.items():
            places = self._places_of(grouping, names)
            self._by_group = _with_room(self._by_group, counts, len(self._groups))
            self._by_group[at][:, :, places] = counts
        for name, values in numbers.first_seed.items():
            by_arm = np.broadcast_to(values, (len(arms), values.shape[-1])).astype(np.float32)
            for arm, own in zip(arms, by_arm, strict=True):
                self._first_seed.setdefault(self._record(arm, 0), {})[name] = own

    def batch(self) -> Batch:
        arms, records = len(self._plan.arms), len(self._plan.arms) * len(self._seeds)
        return Batch(
            arms=tuple(arm.key for arm in self._plan.arms),
            arm=np.repeat(np.arange(arms), len(self._seeds)),
            seed=np.tile(np.arange(self._seeds.start, self._seeds.stop), arms),
            metrics={name: values.ravel() for name, values in self._metrics.items()},
            by_size=self._by_size.reshape(records, *self._by_size.shape[2:]),
            groups=tuple(self._groups),
            by_group=self._by_group.reshape(records, *self._by_group.shape[2:]),
            notes=self._notes,
            first_seed=self._first_seed,
            draws=self._draws.ravel(),
        )

    def _record(self, arm: int, seed: int) -> int:
        return arm * len(self._seeds) + seed - self._seeds.start

    def _places_of(self, grouping: str, names: tuple[str, ...]) -> Ints:
        """The classes of a user's generator may differ from seed to seed."""
        if (grouping, names) not in self._places:
            places = [self._groups.setdefault((grouping, n), len(self._groups)) for n in names]
            self._places[grouping, names] = np.array(places)
        return self._places[grouping, names]


def _with_room(counts: Array, new: Array, groups: int) -> Array:
    """For so many groups, and for sums of weights or of losses if `new` has those."""
    lacking = groups - counts.shape[2]
    counts = counts.astype(float, copy=False) if new.dtype.kind == "f" else counts
    return np.pad(counts, [(0, 0), (0, 0), (0, lacking), (0, 0)]) if lacking > 0 else counts


ROWS_TOGETHER = 360_000  # dealt at once from a pool: enough to hide call overhead, yet in cache
VALUES_TOGETHER = 200_000  # in the draws that wait for their models at one time

# Warning filters, thread limits and global generators belong to the whole process.
_one_at_a_time = threading.RLock()
_pool_predictions: dict[tuple[str, str], Any] = {}


class _LightGBMThreads(LibController):
    """LightGBM ignores OpenMP's limit. Its own also holds inside a user's class or method."""

    user_api = internal_api = "lightgbm"
    filename_prefixes, check_symbols = ("lib_lightgbm",), ("LGBM_SetMaxThreads",)

    def get_num_threads(self) -> int:
        self.dynlib.LGBM_GetMaxThreads(ctypes.byref(limit := ctypes.c_int()))
        return limit.value

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.LGBM_SetMaxThreads(num_threads)

    def get_version(self) -> None:
        return None


register(_LightGBMThreads)


def run_batch(plan: Plan, seeds: range) -> Batch:
    """The arms of `plan` are all of one cell."""
    cell, alphas = plan.arms[0].cell, {arm.alpha for arm in plan.arms}
    rows = cell.dealer.rows_of_a_seed * len(alphas)
    per_draw = max(1, ROWS_TOGETHER // rows) if cell.dealer.many_seeds else 1
    waiting = deque(seeds[start : start + per_draw] for start in range(0, len(seeds), per_draw))
    _keep_freed_memory()
    with _isolated(plan, seeds) as recorder:
        while waiting:
            _run_draws(plan, _next_draws(plan, waiting, recorder), recorder)
    return recorder.batch()


def forget_pool() -> None:
    _pool_predictions.clear()


@cache
def _keep_freed_memory() -> None:
    """glibc does so only up to the size of the largest block freed so far, if under 32 MiB.

    This block, never touched, spares every draw's temporaries their page faults.
    """
    np.empty(31 * 2**20, dtype=np.uint8)


@contextmanager
def _isolated(plan: Plan, seeds: range) -> Iterator[Recorder]:
    with _one_at_a_time, globals_restored(), directory_restored(), ExitStack() as stack:
        for reference in plan.references:
            reference.target  # noqa: B018 - loads its libraries, so that their threads are limited
            stack.enter_context(reference.importable())
        checkpoint = stack.enter_context(plan.surroundings.entered())
        # The number of threads changes how sums round.
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always")
        yield Recorder(plan, seeds, caught, checkpoint)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _next_draws(plan: Plan, waiting: deque[range], recorder: Recorder) -> list[Draw]:
    """Several small draws, or one large one.

    All of them are fitted before any method runs, because a fit between two seeds' methods would
    push the methods' code out of the processor's cache.
    """
    cell, draws, values = plan.arms[0].cell, [], 0
    shared_fits = not cell.pool and any(arm.method.refits is None for arm in plan.arms)
    while waiting and values < VALUES_TOGETHER:
        seeds = waiting.popleft()
        with recorder.guard(seeds, range(len(plan.arms))):
            streams = [Streams(plan.root_seed, seed) for seed in seeds]
            draws.append(cell.dealer.deal(cell.source.make(cell.dealer.sizes, streams[0]), streams))
            values += _values(draws[-1]) if shared_fits else VALUES_TOGETHER
    return draws


def _values(draw: Draw) -> int:
    """About the size of a draw with its predictions."""
    features = sum(getattr(rows.x, "size", 0) for rows in (draw.train, draw.held))
    return features + len(draw.held) * max(1, len(draw.held.classes))


def _run_draws(plan: Plan, draws: list[Draw], recorder: Recorder) -> None:
    for of_model in _runs_of(plan, range(len(plan.arms)), "model"):
        first, trials = plan.arms[of_model.start], []
        split = [arm for arm in of_model if plan.arms[arm].method.refits is None]
        for draw in draws:
            trials.append(Trial(draw, first.model, None, first.offers, bool(first.cell.pool)))
            if split:
                with recorder.guard(_seeds(draw), split):
                    trials[-1] = replace(trials[-1], fitted=_predictions(first, draw))
        for trial, arms in itertools.product(trials, _runs_of(plan, of_model, "method")):
            if trial.fitted is not None or arms.start not in split:
                _run_method(plan, arms, trial, recorder)


def _runs_of(plan: Plan, arms: range, shared: str) -> Iterator[range]:
    """`arms` cut into those that have the same model, or the same method."""
    for _, run in itertools.groupby(arms, lambda arm: id(getattr(plan.arms[arm], shared))):
        positions = list(run)
        yield range(positions[0], positions[-1] + 1)


def _seeds(draw: Draw) -> range:
    return range(draw.streams[0].seed, draw.streams[-1].seed + 1)


def _predictions(arm: Arm, draw: Draw) -> Any:
    """Only the latest pool's are kept, as they may be large."""
    key = (pool := arm.cell.pool), arm.model.rival
    if key in _pool_predictions:
        return _pool_predictions[key]
    if all(pool != other for other, _ in _pool_predictions):
        forget_pool()
    predictions = arm.model.fit(draw.train, draw.streams[0])(draw.held)
    if pool:
        # joblib shares large input through a file, and cannot remove that while a worker holds it.
        if isinstance(draw.held.x, np.memmap):
            predictions = copy.deepcopy(predictions)
        _pool_predictions[key] = predictions
    return predictions


def _run_method(plan: Plan, arms: range, trial: Trial[Any], recorder: Recorder) -> None:
    """A failure belongs to one seed and one alpha, so after one they are run apart."""
    seeds = _seeds(trial.draw)
    if plan.arms[arms.start].method.vectorised and len(seeds) * len(arms) > 1:
        with recorder.guard(seeds, arms), suppress(Exception):
            _apply(plan, arms, trial, recorder)
            return
    for index, offset in itertools.product(range(len(seeds)), range(len(arms))):
        with recorder.guard(seeds[index : index + 1], one_arm := arms[offset : offset + 1]):
            _apply(plan, one_arm, trial.only(index), recorder)


def _apply(plan: Plan, arms: range, trial: Trial[Any], recorder: Recorder) -> None:
    seeds, alphas = _seeds(trial.draw), [plan.arms[arm].alpha for arm in arms]
    numbers = plan.task.methods.numbers(
        plan.arms[arms.start].method, trial, alphas, plan.quantities
    )
    recorder.record(seeds, arms, numbers, trial.draw.held.digest)
