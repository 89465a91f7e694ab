"""One batch of seeds: draw, fit once, apply every method, measure."""

import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..arrays import Array
from ..methods.method import Method, Trial
from ..models.model import Model
from ..outcome import Outcome
from ..sources.source import Draw
from ..streams import Streams, globals_restored
from .batch import Batch
from .isolation import directory_restored, plain_transformers
from .plan import Plan
from .recorder import Recorder

ROWS_TOGETHER = 60_000  # split at once from a pool: enough to hide call overhead, yet in cache
# Small draws go in step, since a fit between two seeds' methods pushes their code out of the cache.
VALUES_IN_STEP = 200_000
PORTRAIT_ROWS = 2000

# Warning filters, thread limits and global generators belong to the whole process.
_one_at_a_time = threading.RLock()
_pool_predictions: dict[str, Any] = {}


def run_batch(plan: Plan, cell: int, seeds: range) -> Batch:
    """`plan` holds the one cell whose number is `cell`."""
    (only,) = plan.cells
    rows = (only.sizes.calibration + only.sizes.test) * len(plan.alphas)
    per_draw = max(1, ROWS_TOGETHER // rows) if only.source.pool else 1
    groups = deque(seeds[start : start + per_draw] for start in range(0, len(seeds), per_draw))
    # glibc keeps freed memory only up to the size of the largest block freed so far. This block,
    # never touched, spares every draw's temporaries their page faults.
    np.empty(2**24, dtype=np.uint8)
    with _isolated(plan) as (caught, checkpoint):
        recorder = Recorder(seeds, plan.arms, plan.task.per_seed, caught, checkpoint)
        while groups:
            _run_in_step(plan, groups, recorder)
    return recorder.batch(cell)


def forget_pool() -> None:
    _pool_predictions.clear()


@contextmanager
def _isolated(plan: Plan) -> Iterator[tuple[list[warnings.WarningMessage], Callable[[], None]]]:
    with _one_at_a_time, globals_restored(), directory_restored(), ExitStack() as stack:
        for reference in plan.references:
            reference.target  # noqa: B018 - loads its libraries, so that their threads are limited
            stack.enter_context(reference.importable())
        checkpoint = stack.enter_context(plan.surroundings.entered())
        # The number of threads changes how sums round.
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always")
        yield caught, checkpoint


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _run_in_step(plan: Plan, groups: deque[range], recorder: Recorder) -> None:
    """Run the first few groups of seeds, each one draw. All take a stage before the next."""
    per_model, pool = len(plan.methods) * len(plan.alphas), plan.cells[0].source.pool
    drawn, held = [], 0
    while groups and held < VALUES_IN_STEP:
        seeds = groups.popleft()
        with recorder.guard(seeds, range(plan.arms)):
            draw, split = _draw(plan, seeds)
            drawn.append((seeds, draw, split))
            held += VALUES_IN_STEP if pool else _values(draw)
    for first, model in zip(range(0, plan.arms, per_model), plan.models.values(), strict=True):
        trials = []
        for seeds, draw, split in drawn:
            with recorder.guard(seeds, range(first, first + per_model)):
                predictions = _predict(model, draw, split.streams[0], pool)
                trials.append((replace(split, predictions=predictions), draw))
        for trial, draw in trials:
            for index, method in enumerate(plan.methods.values()):
                _run_method(plan, method, first + index * len(plan.alphas), trial, draw, recorder)


def _values(draw: Draw) -> int:
    """About the size of a draw with its predictions. A user's `x` may be a plain list."""
    features = sum(getattr(x, "size", 0) for x in (draw.x, draw.x_train))
    return features + len(draw.y) * max(1, len(draw.classes))


def _draw(plan: Plan, seeds: range) -> tuple[Draw, Trial[Any]]:
    """The draw, and its trial still without predictions."""
    (cell,) = plan.cells
    streams = [Streams(plan.root_seed, seed) for seed in seeds]
    with nullcontext() if cell.source.reference else plain_transformers():
        draw = cell.source.draw(cell.sizes, streams)
    n, m = cell.sizes.calibration, cell.sizes.test
    u = np.empty((len(seeds), m + n))
    for row, stream in zip(u, streams, strict=True):
        stream("uniforms").random(out=row)
    return draw, Trial(
        predictions=None,
        y=draw.y,
        calibration=draw.calibration,
        test=draw.test,
        u_calibration=u[:, m:],
        u_test=u[:, :m],
        streams=streams,
        truth=draw.truth,
        weights=draw.weights,
        reused=bool(cell.source.pool),
    )


def _predict(model: Model, draw: Draw, streams: Streams, pool: str) -> Any:
    """A pool is ranked once per process. Only the latest is kept, as one may be large."""
    if not pool:
        return model.predict(draw, streams)
    if pool not in _pool_predictions:
        forget_pool()
        _pool_predictions[pool] = model.predict(draw, streams)
    return _pool_predictions[pool]


def _run_method(
    plan: Plan, method: Method, first_arm: int, trial: Trial[Any], draw: Draw, recorder: Recorder
) -> None:
    if method.vectorised:
        parts = [(trial, first_arm, plan.alphas)]
    else:
        parts = [
            (trial.only(index), first_arm + offset, (alpha,))
            for index in range(len(trial.streams))
            for offset, alpha in enumerate(plan.alphas)
        ]
    for part, arm, alphas in parts:
        seeds = range(part.streams[0].seed, part.streams[-1].seed + 1)
        arms = range(arm, arm + len(alphas))
        with recorder.guard(seeds, arms):
            outcome = method.apply(part, alphas)
            measured = plan.task.measure(outcome, part, np.array(alphas))
            if seeds.start == 0:
                recorder.portray(arms, _portrait(plan, draw, part, outcome))
            recorder.record(seeds, arms, measured, draw.classes)


def _portrait(plan: Plan, draw: Draw, trial: Trial[Any], outcome: Outcome) -> dict[str, Array]:
    """The first seed's test rows, where the task has a way to place them in a plot."""
    coordinates = plan.task.coordinates(draw, trial.predictions)
    if not coordinates:
        return {}
    lower, upper = outcome.bounds or (None, None)
    found = {"true_coverage": outcome.true_coverage, "lower": lower, "upper": upper}
    rows = trial.test[0, :PORTRAIT_ROWS]
    return {name: values[rows] for name, values in coordinates.items()} | {
        name: values[:, 0, :PORTRAIT_ROWS] for name, values in found.items() if values is not None
    }
