"""The metrics of prediction sets."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import CLASS
from ..core.draw import Draw
from ..core.method import Outcome, Trial
from ..core.probabilities import Ranking
from ..core.quantity import COST, FIT, HIGHER, LOWER, Phrases, Quantity
from .measurement import Measurement, coverage_by

_SSCV_STRATA = 0, 2, 4, 11, 101  # the smallest size in each


def by_size(outcome: Outcome, draw: Draw) -> Array:
    return coverage_by(outcome.size, outcome, len(draw.held.classes) + 1, draw.test_weights)


def full_sets(counts: Ints) -> float:
    """The share of sets that hold every label, from the counts of `by_size`."""
    return float(counts[-1:].sum() / max(counts.sum(), 1))


def prediction(seen: Measurement) -> Floats:
    """The test rows' probabilities. A method with fits of its own has none."""
    if seen.outcome.guess is not None:
        return np.full(seen.trial.draw.test.shape, np.nan)
    return seen.trial.predictions.p.take(seen.trial.draw.test, axis=0)


def sets_of_a_seed(seen: Measurement, a: int, b: int) -> Bools:
    assert seen.outcome.sets
    return seen.outcome.sets(a, b)


def accuracy(seen: Measurement) -> Floats:
    trial, guess = seen.trial, seen.outcome.guess
    if guess is not None:
        return seen.mean(np.where(np.isnan(guess), np.nan, guess == trial.draw.y_test))
    return trial.once(_accuracy) if trial.draw.test_weights is None else seen.mean(_right(trial))


def _accuracy(trial: Trial[Ranking]) -> Floats:
    return _right(trial).sum(axis=-1, dtype=np.int32) / trial.draw.test.shape[-1]


def _right(trial: Trial[Ranking]) -> Bools:
    return trial.predictions.once(_ranks_truth_first).take(trial.draw.test)


def _ranks_truth_first(ranking: Ranking) -> Bools:
    return ranking.true.places == 0


def singletons(seen: Measurement) -> Floats:
    return (seen.by_size[..., 1, 0] + seen.by_size[..., 1, 1]) / seen.total


def mean_size(seen: Measurement) -> Floats:
    rows = seen.by_size[..., 0] + seen.by_size[..., 1]
    return rows @ np.arange(rows.shape[-1]) / seen.total


def class_gap(seen: Measurement) -> Floats:
    """The mean distance of a class's coverage from 1 − α, over those that occur (Ding et al.)."""
    counts = seen.by_group[CLASS, seen.trial.draw.held.classes]
    rows = counts[..., 0] + counts[..., 1]
    with np.errstate(invalid="ignore"):
        gaps = np.abs(counts[..., 1] / rows - seen.targets[:, None, None])
        return np.nansum(gaps, axis=-1) / np.count_nonzero(rows, axis=-1)


def size_violation(seen: Measurement) -> Floats:
    """After Angelopoulos et al. (2021). A stratum that holds no test row is left out."""
    starts = [size for size in _SSCV_STRATA if size < seen.by_size.shape[-2]]
    counts = np.add.reduceat(seen.by_size, starts, axis=-2)
    with np.errstate(invalid="ignore"):
        gaps = np.abs(counts[..., 1] / counts.sum(axis=-1) - seen.targets[:, None, None])
    return np.fmax.reduce(gaps, axis=-1)


def relative_size(seen: Measurement) -> Floats | None:
    """The mean size, divided by the least that is possible at the same true coverage."""
    if seen.outcome.true_coverage is None or seen.trial.draw.test_weights is not None:
        return None
    least = seen.trial.draw.once(_smallest_size)(seen.outcome.true_coverage.mean(axis=-1))
    return mean_size(seen) / np.where(least > 0, least, np.nan)


def _smallest_size(draw: Draw) -> Callable[[Floats], Floats]:
    return smallest_size(draw.truth)


def smallest_size(truth: Floats) -> Callable[[Floats], Floats]:
    """The least mean size at any coverage, reached by taking the likeliest labels of all rows."""
    gains = np.sort(truth, axis=None)[::-1]
    reached = np.concatenate([[0], np.cumsum(gains)]) / len(truth)
    sizes = np.arange(len(reached)) / len(truth)
    return lambda coverage: np.interp(coverage, reached, sizes)


def coordinates(seen: Measurement) -> dict[str, Array]:
    """Where the first seed's test rows lie in a map of true coverage, if they lie in a plane."""
    draw = seen.trial.draw
    if draw.truth is None or (x := draw.held.points(2)) is None or not np.isfinite(x).all():
        return {}
    return dict(zip(("x1", "x2"), x[draw.test[0]].T, strict=True))


ACCURACY = Quantity(
    "accuracy", accuracy, "the share of rows whose likeliest label is right", role=FIT
)
ONE_C = Quantity(
    "oneC",
    singletons,
    "the share of sets with exactly one label",
    HIGHER,
    shown=True,
    compared=True,
)
AVG_C = Quantity(
    "avgC",
    mean_size,
    "the mean number of labels in a set",
    LOWER,
    COST,
    Phrases(amount="{value} labels on average", best="the smallest sets"),
    shown=True,
    is_share=False,
)
RELATIVE_AVG_C = Quantity(
    "relative_avgC",
    relative_size,
    "avgC divided by the least that is possible",
    LOWER,
    is_share=False,
)
SSCV = Quantity(
    "SSCV",
    size_violation,
    "the largest distance of coverage from the target among sets of similar size",
    LOWER,
    on_request=True,
)
COVGAP = Quantity(
    "covgap", class_gap, "the mean distance of a class's coverage from the target", LOWER
)
