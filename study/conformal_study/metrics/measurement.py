"""What a metric may ask about an outcome, and the quantities that sets and intervals share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic

import numpy as np

from ..core import claims
from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import OVERALL, QUARTER, nominal
from ..core.draw import Draw
from ..core.groupings import effective_counts, groupings
from ..core.memo import Memo
from ..core.method import Outcome, Output, Trial
from ..core.quantity import CLAIMED, HIGHER, LOWER, OF_COVERAGE, Quantity
from ..core.rows import Column


@dataclass(frozen=True, eq=False)
class Observed(Memo, Generic[Output]):
    """What a method gave in B seeds at A alphas."""

    outcome: Output
    trial: Trial[Any]
    alphas: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.alphas), len(self.trial.draw.test)


@dataclass(frozen=True, eq=False)
class Measurement(Observed[Outcome]):
    # (A, B, strata, 2): the test rows missed and covered, by the size of their set or interval.
    # Stratum 0 holds the empty ones. Here and in `by_group`, a weighted row counts by its weight.
    by_size: Array

    @property
    def rows(self) -> int:
        return self.outcome.covered.shape[-1]

    @cached_property
    def total(self) -> Floats | int:
        """What each seed's test rows count for."""
        weights = self.trial.draw.test_weights
        return self.rows if weights is None else _total(weights)

    def mean(self, values: Array) -> Floats:
        return mean_over_rows(values, self.trial.draw.test_weights)

    @cached_property
    def targets(self) -> Floats:
        return np.array([nominal(alpha) for alpha in self.alphas.tolist()])

    @cached_property
    def by_group(self) -> dict[tuple[str, tuple[str, ...]], Array]:
        """For each grouping, (A, B, groups, 3): test rows missed, covered, and calibration rows."""
        counted, draw, outcome = {}, self.trial.draw, self.outcome
        refitted = outcome.guess is not None
        for name, column in judged_columns(self.trial, outcome.guess).items():
            by_group = name == OVERALL or outcome.counts_groups
            if name == QUARTER and refitted:
                found = _group_counts(draw, column, by_group)
            else:  # other methods share them
                found = (self.trial if name == QUARTER else draw).once(_counts, name, by_group)
            slots, weights, tested, calibrating = found
            size, kind = len(column.names), np.int32 if weights is None else float
            counts: Array = np.empty((*outcome.tied.shape, size, 3), kind)
            counts[..., 0] = _among(outcome.missed, outcome.covered.shape, slots, size, weights)
            counts[..., 1], counts[..., 2] = tested - counts[..., 0], calibrating
            counted[name, column.names] = counts
        return counted


_QUARTERS = ("lowest", "second", "third", "highest")
_Counts = tuple[Ints, Floats | None, Array, Array]


def judged_columns(trial: Trial[Any], guess: Array | None = None) -> dict[str, Column]:
    """Of the held-out rows. A method that refits has a `guess` of its own for the test rows."""
    rows, found = trial.draw.held, groupings(trial.draw.held)
    if rows.classes or (rows.schema and rows.schema.outputs.get("point") in rows.subgroups):
        return found
    if guess is not None:
        codes: Ints = np.zeros(len(rows), np.intp)
        codes[trial.draw.test[0]] = _quarters(guess[0])
    elif isinstance(trial.fitted, Memo):
        codes = trial.fitted.once(_predicted_quarters)
    else:
        return found
    return found | {QUARTER: Column(codes, _QUARTERS)} if codes.any() else found


def _predicted_quarters(forecast: Any) -> Ints:
    return _quarters(forecast.point)


def _quarters(values: Floats) -> Ints:
    """Equal values stay together. If all are equal, or any is unknown, they are one quarter."""
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) == 1 or np.isnan(distinct).any():
        return np.zeros(len(values), np.intp)
    return (2 * (2 * counts.cumsum() - counts) // len(values))[places]


def _counts(of: Draw | Trial[Any], grouping: str, by_group: bool) -> _Counts:
    if isinstance(of, Draw):
        return _group_counts(of, groupings(of.held)[grouping], by_group)
    return _group_counts(of.draw, judged_columns(of)[grouping], by_group)


def _group_counts(draw: Draw, column: Column, by_group: bool) -> _Counts:
    """The test rows' `_slots` and weights (B, m), and each part's test and calibration rows."""
    every = draw.held.test_weights
    size, slots = len(column.names), _slots(column.codes.take(draw.test), len(column.names))
    weights = draw.claimed_weights() if by_group else draw.test_weights
    tested = _totals(slots, size, weights)
    if every is not None:
        each = [effective_counts(column.codes[own], size, every[own]) for own in draw.calibration]
        return slots, weights, tested, np.stack(each)
    if weights is None and draw.calibration.shape[1] + draw.test.shape[1] == len(draw.held):
        return slots, weights, tested, np.bincount(column.codes, minlength=size) - tested
    return slots, weights, tested, _totals(_slots(column.codes.take(draw.calibration), size), size)


def count_by(groups: Ints, values: Array, size: int, weights: Floats | None) -> Array:
    """In each of `size` groups, the totals of 1 − `values` and of `values`, along the last axis."""
    if values.dtype == bool:
        return _counted(groups, np.flatnonzero(~values), values.shape, size, weights)
    slots = _slots(np.broadcast_to(groups, values.shape), size)
    totals = _totals(slots, size, values if weights is None else values * weights)
    return np.stack([_totals(slots, size, weights) - totals, totals], axis=-1)


def mean_over_rows(values: Array, weights: Floats | None) -> Floats:
    """Along the last axis. If no row of a seed has any weight, its mean has no value."""
    if weights is None:
        return values.mean(axis=-1)
    # An infinite width does not count in a row that has no weight.
    return (np.where(weights > 0, values, 0) * weights).sum(axis=-1) / _total(weights)


def _total(weights: Floats) -> Floats:
    return np.where(weights.any(axis=-1), weights.sum(axis=-1), np.nan)


def coverage_by(groups: Ints, outcome: Outcome, size: int, weights: Floats | None) -> Array:
    """The test rows that are missed and covered in each of `size` groups, or their weight."""
    return _counted(groups, outcome.missed, outcome.covered.shape, size, weights)


def _counted(
    groups: Ints, missed: Ints, shape: tuple[int, ...], size: int, weights: Floats | None
) -> Array:
    slots = _slots(np.broadcast_to(groups, shape), size)
    misses = _among(missed, shape, slots, size, weights)
    return np.stack([misses, _totals(slots, size, weights) - misses], axis=-1)


def _slots(groups: Ints, size: int) -> Ints:
    """Groups (..., m) renumbered so that no two lines share a number, and one count serves all."""
    lines = groups.shape[:-1]
    return groups + np.arange(0, size * math.prod(lines), size).reshape(*lines, 1)


def _totals(slots: Ints, size: int, weights: Floats | None = None) -> Array:
    lines = slots.shape[:-1]
    each = None if weights is None else np.broadcast_to(weights, slots.shape).ravel()
    return np.bincount(slots.ravel(), each, size * math.prod(lines)).reshape(*lines, size)


def _among(
    rows: Ints, shape: tuple[int, ...], slots: Ints, size: int, weights: Floats | None
) -> Array:
    """`_totals` of some flat positions in `shape`, which may have one more axis than `slots`."""
    if slots.size == math.prod(shape):
        own = slots.take(rows)
    else:
        copy, place = np.divmod(rows, slots.size)
        own = slots.take(place) + copy * (size * math.prod(slots.shape[:-1]))
    each = None if weights is None else weights.take(rows % weights.size)
    return np.bincount(own, each, size * math.prod(shape[:-1])).reshape(*shape[:-1], size)


def tested_groups(draw: Draw) -> Ints:
    """Numbered from 0 among the test rows."""
    assert draw.held.groups is not None
    return np.unique(draw.held.groups[draw.test[0]], return_inverse=True)[1]


POOLED_SHARE = 0.01  # a pooled stratum counts when it holds this share of the rows


def _by_stratum(by_size: Array, least_share: float = 0.0) -> tuple[Array, Floats]:
    """The rows and the coverage of each size from 1 up. One that does not count has no coverage."""
    rows = by_size[..., 0] + by_size[..., 1]
    counted = (rows > 0) & (rows >= least_share * rows.sum(axis=-1, keepdims=True))
    coverage = np.divide(by_size[..., 1], rows, out=np.full(rows.shape, np.nan), where=counted)
    return rows[..., 1:], coverage[..., 1:]


def deciding_rows(by_size: Array) -> Array:
    """Of each record, the test rows of the size that decides SSC. With only one size, none."""
    rows, coverage = _by_stratum(by_size)
    deciding = np.nan_to_num(coverage, nan=2).argmin(axis=-1)
    return rows[np.arange(len(rows)), deciding] * (np.count_nonzero(rows, axis=-1) > 1)


def coverage(seen: Measurement) -> Floats:
    """Where rows come in groups, each test group counts the same, however many rows it has."""
    draw = seen.trial.draw
    if draw.held.groups is None:
        return seen.by_size[..., 1].sum(axis=-1) / seen.total
    if draw.test_weights is not None:
        return mean_over_rows(seen.outcome.covered, draw.claimed_weights())
    groups = draw.once(tested_groups)
    counts = coverage_by(groups, seen.outcome, int(groups.max()) + 1, None)
    return (counts[..., 1] / counts.sum(axis=-1)).mean(axis=-1)


def size_stratified_coverage(seen: Measurement) -> Floats:
    """NaN if every set is empty."""
    return np.fmin.reduce(_by_stratum(seen.by_size)[1], axis=-1, initial=np.nan)


def empty(seen: Measurement) -> Floats:
    return seen.by_size[..., 0, :].sum(axis=-1) / seen.total


def infinite(seen: Measurement) -> Floats:
    """An infinite interval rules nothing out, and neither does a set of every label."""
    return seen.mean(seen.outcome.extent == (len(seen.trial.draw.held.classes) or np.inf))


def tied(seen: Measurement) -> Bools:
    return seen.outcome.tied


def shortfall(seen: Measurement) -> Floats | None:
    if seen.outcome.true_coverage is None:
        return None
    return seen.mean(np.maximum(seen.targets[:, None, None] - seen.outcome.true_coverage, 0))


def pooled_worst_stratum(by_size: Array) -> int | None:
    coverage = _by_stratum(by_size, POOLED_SHARE)[1]
    return None if np.isnan(coverage).all() else 1 + int(np.nanargmin(coverage))


def coverage_of(truth: str) -> Quantity:
    promise = f"to include the true {truth} for at least {{share}} of the test rows"
    return Quantity(
        claims.COVERAGE,
        coverage,
        "the share of test rows whose set or interval holds the truth",
        role=CLAIMED,
        phrases=replace(
            OF_COVERAGE,
            promise=promise,
            in_group="covers only {value} of the rows {whose}",
        ),
        digits=4,
        known_spread=True,
    )


SSC = Quantity(
    "SSC",
    size_stratified_coverage,
    "the lowest coverage among sets or intervals of one size, leaving out the empty ones",
    HIGHER,
    shown=True,
    near=claims.COVERAGE,
    pooled=pooled_worst_stratum,
)
EMPTY = Quantity("empty", empty, "the share of empty sets or intervals", LOWER)
INFINITE = Quantity(
    "infinite", infinite, "the share of sets or intervals that rule nothing out", LOWER
)
SHORTFALL = Quantity(
    "shortfall",
    shortfall,
    "the mean amount by which a row's true coverage is too low",
    LOWER,
    digits=4,
)
TIED = Quantity("tied", tied, "whether a test score equals the threshold", with_error=False)
