"""A calibrator at work on one draw, as it would be in use. It learns no truth before its time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.claims import CLASS, EVERY_SEED, SUBGROUP, nominal
from ..core.draw import Clock, Draw
from ..core.errors import warn
from ..core.rank_rule import rows_needed
from ..core.rows import TIME, Column, Rows
from .calibrator import Calibrator, Context, Key
from .online import LongRun, Online, Waiting


@dataclass(frozen=True)
class Replayed:
    # (A, B, m, K). Either of the last two has length 1 where all rows, or all labels, share them.
    thresholds: Floats
    guaranteed: Floats | None = None  # as in `Outcome`


def replay(
    calibrator: Calibrator, draw: Draw, calibration: Floats, test: Floats, alphas: Sequence[float]
) -> Replayed:
    """From the true labels' scores, (B, n) and (B, m). Unless it is batched, A and B are 1."""
    if calibrator.batched:
        return Replayed(calibrator.batched(calibration, alphas)[..., None, None])
    (alpha,), (known, new) = alphas, draw.once(contexts)
    if calibrator.covariates:
        every = draw.held.once(calibrator.covariates)
        known = replace(known, covariates=every[draw.calibration[0]])
        new = replace(new, covariates=every[draw.test[0]])
    if TIME in calibrator.needs:
        thresholds, levels = _in_time_order(calibrator, draw, calibration[0], test[0], alpha)
    else:
        states, levels = calibrator.fit(calibration[0], known, alpha), None
        thresholds = calibrator.thresholds(states, new)
    if SUBGROUP in calibrator.per and np.isposinf(thresholds).any():
        _warn_of_small_subgroups(calibrator, known, new, thresholds, alpha)
    return Replayed(thresholds[None, None], None if levels is None else levels[None, None])


def context_of(rows: Rows, places: Ints, labelled: bool) -> Context:
    """Of calibration rows if they are `labelled`, and otherwise of new rows."""
    labels = rows.y[places] if labelled and rows.classes else None
    weights = None if rows.weights is None else rows.weights[places]
    if labels is not None and weights is not None and weights.shape[1] > 1:
        weights = np.take_along_axis(weights, labels[:, None], axis=1)
    return Context(
        size=len(places),
        classes=rows.classes,
        labels=labels,
        subgroup_keys=[(name,) for name in rows.combinations.names] if rows.combinations else (),
        subgroups=rows.combinations.codes[places] if rows.combinations else None,
        groups=None if rows.groups is None else rows.groups[places],
        weights=weights,
    )


def contexts(draw: Draw) -> tuple[Context, Context]:
    """Of one seed's calibration rows, and of its test rows."""
    known = context_of(draw.held, draw.calibration[0], labelled=True)
    if draw.copies is not None:
        known = replace(known, groups=draw.copies)
    if draw.clock:
        known = replace(known, times=draw.clock.past)
    return known, context_of(draw.held, draw.test[0], labelled=False)


def _in_time_order(
    calibrator: Calibrator, draw: Draw, calibration: Floats, test: Floats, alpha: float
) -> tuple[Floats, Floats | None]:
    """The parts never meet, so one is followed after another. Each class's state sees all rows."""
    (known, new), per = draw.once(contexts), calibrator.per
    start = starter(calibrator, calibration, known, alpha)
    classes = [(name,) for name in known.classes] if CLASS in per else [()]
    thresholds, levels = np.empty((new.size, len(classes))), np.empty(new.size)
    long_run = any(claim.sense == EVERY_SEED for claim in calibrator.claims)
    for subgroup, (rows, clock) in draw.once(_series, SUBGROUP in per).items():
        for label, name in enumerate(classes):
            stream = " ".join([f"form from row {draw.test[0, rows[0]]}", *name])  # so parts differ
            state = start(name + subgroup, backlog=clock.backlog, rng=partial(_rng, draw, stream))
            told = draw.y_test[0, rows] == label if name else np.ones(len(rows), bool)
            thresholds[rows, label] = _follow(state, clock, test[rows], told, to_the_end=long_run)
            if long_run and told.any():
                lead = cast(LongRun, state).lead(float(test[rows][told].max()))
                levels[rows[told]] = _long_run_bound(lead, clock.backlog, int(told.sum()), alpha)
    return thresholds, (levels if per else levels[:1]) if long_run else None


def starter(
    calibrator: Calibrator, scores: Floats, known: Context, alpha: float
) -> Callable[..., Online]:
    """From a part's key, and further fields of its context, to an online form's first state."""
    parts, needed, none = known.parts(calibrator.per), rows_needed(alpha), np.empty(0, np.intp)
    sizes = [part.size for _, part in parts.values() if part.size >= needed]
    usual = int(np.median(sizes)) if sizes else 0

    def start(key: Key, **fields: Any) -> Online:
        own, part = parts.get(key) or (none, known.take(none))
        part = replace(part, **fields)
        if calibrator.per and part.size < needed:
            return Waiting.of(calibrator.begin, scores[own], part, alpha, usual)
        return cast(Online, calibrator.begin(scores[own], part, alpha))

    return start


def _rng(draw: Draw, purpose: str) -> np.random.Generator:
    return draw.streams[0](purpose)


def _series(draw: Draw, by_subgroup: bool) -> dict[Key, tuple[Ints, Clock]]:
    """The test rows, or those of each subgroup, with their clock."""
    clock, parts = draw.clock, draw.once(contexts)[1].parts((SUBGROUP,) if by_subgroup else ())
    assert clock
    return {
        key: (rows, clock.of_test_rows(rows) if key else clock) for key, (rows, _) in parts.items()
    }


def _follow(state: Online, clock: Clock, scores: Floats, told: Bools, to_the_end: bool) -> Floats:
    """The rows of one cutoff share a threshold. The state is `told` of some, as they are known."""
    order, (counts, revealed) = clock.order[told[clock.order]], clock.steps
    if len(order) < len(told):
        revealed = np.append(0, np.cumsum(told[clock.order]))[revealed]
    rows, truths, times = order.tolist(), scores[order].tolist(), clock.times[order].tolist()
    given: list[float] = []
    known = 0
    for count, now in zip(counts.tolist(), revealed.tolist(), strict=True):
        if now > known:
            state.update(truths[known:now], [given[r] for r in rows[known:now]], times[known:now])
            known = now
        given += [state.threshold()] * count
    if to_the_end and known < len(rows):
        state.update(truths[known:], [given[r] for r in rows[known:]], times[known:])
    return np.array(given)


def _long_run_bound(lead: float, backlog: int, rows: int, alpha: float) -> float:
    """A form stops missing once it knows of `lead` misses too many. The backlog may add more."""
    return max(0.0, nominal(alpha) - (lead + backlog * nominal(alpha)) / rows)


def _warn_of_small_subgroups(
    calibrator: Calibrator, known: Context, new: Context, thresholds: Floats, alpha: float
) -> None:
    needed = max(calibrator.fewest(alpha), rows_needed(alpha))
    sizes = {key: part.size for key, (_, part) in known.parts((SUBGROUP,)).items()}
    for key, (rows, _) in new.parts((SUBGROUP,)).items():
        if sizes.get(key, 0) < needed and (thresholds[rows] == math.inf).any():
            warn(
                f"alpha = {alpha} needs {needed:,} calibration rows in each subgroup. Some have "
                f"fewer, such as {key[0]}, so their sets hold every label, or their intervals are "
                f"infinite{' until that many are known' if TIME in calibrator.needs else ''}."
            )
            return


def by_hand(
    calibrator: Calibrator,
    scores: Sequence[float],
    alpha: float,
    *,
    test: Sequence[float] = (0,),
    groups: Sequence[int] = (),
    weights: Sequence[float] = (),
) -> list[float]:
    """The thresholds for a few calibration scores, on which to try a form.

    The `test` scores come one after another. `groups` (also classes and subgroups) and `weights`
    have a value for each calibration row and then for each test row.
    """
    places = np.arange(len(scores) + len(test))
    codes = np.array(groups) if groups else np.zeros_like(places)
    column = Column(codes, tuple(map(str, range(codes.max() + 1))))
    ratios = np.array(weights, float)[:, None] if weights else None
    rows = Rows(places, codes, column.names, weights=ratios, groups=codes, combinations=column)
    rows = replace(rows, subgroups={"group": column})
    calibration, tested = np.split(places[None], [len(scores)], axis=1)
    draw = Draw(
        rows, rows, calibration, tested, (), clock=Clock.one_step_ahead(places, len(scores))
    )
    found = replay(calibrator, draw, np.array([scores], float), np.array([test], float), [alpha])
    return found.thresholds.round(2).ravel().tolist()
