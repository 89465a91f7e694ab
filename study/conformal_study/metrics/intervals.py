"""The metrics of prediction intervals."""

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.draw import Draw
from ..core.method import LOWER_ONLY, NEGATIVE, UPPER_ONLY, Forecast, Outcome, Trial
from ..core.quantity import COST, FIT, LOWER, Phrases, Quantity, Shape
from .measurement import SSC, Measurement, coverage_by, mean_over_rows

_STRATA = 5
_ALIKE = 1 + 1e-6  # widths that differ only by rounding stay together


def by_width(outcome: Outcome, draw: Draw) -> Array:
    """Stratum 0 holds the empty intervals, and 1 to 4 the quarters of a seed's widths."""
    width, m = outcome.size, outcome.size.shape[-1]
    least = width.min(axis=-1)
    if draw.test_weights is None and np.all((least > 0) & (width.max(axis=-1) <= least * _ALIKE)):
        return _in_first_quarter(outcome)
    cuts = np.sort(width)[..., [(m * quarter - 1) // 4 for quarter in (1, 2, 3)]] * _ALIKE
    quarters = 1 + (width > np.moveaxis(cuts, -1, 0)[..., None]).sum(axis=0, dtype=np.int8)
    return coverage_by(quarters * ~_is_empty(outcome), outcome, _STRATA, draw.test_weights)


def _in_first_quarter(outcome: Outcome) -> Array:
    """Intervals of one width need no sorting, and no counting by stratum."""
    covered = outcome.covered.sum(axis=-1, dtype=np.int32)
    counts = np.zeros((*covered.shape, _STRATA, 2), np.intp)
    counts[..., 1, 0], counts[..., 1, 1] = outcome.covered.shape[-1] - covered, covered
    return counts


def _is_empty(outcome: Outcome) -> Bools:
    assert outcome.bounds is not None
    lower, upper = outcome.bounds
    return (lower > upper) & ~outcome.covered


def rmse(seen: Measurement) -> Floats:
    guess, draw = seen.outcome.guess, seen.trial.draw
    if guess is None:
        return np.sqrt(seen.mean(seen.trial.once(_squared_errors)))
    return np.sqrt(seen.mean((draw.y_test - guess) ** 2))


def _squared_errors(trial: Trial[Forecast]) -> Floats:
    return ((trial.draw.held.y - trial.predictions.point) ** 2).take(trial.draw.test)


def prediction(seen: Measurement) -> Floats:
    guess, trial = seen.outcome.guess, seen.trial
    return trial.predictions.point.take(trial.draw.test) if guess is None else guess


def bounds_of_a_seed(seen: Measurement, a: int, b: int) -> Floats:
    assert seen.outcome.bounds
    return np.column_stack([bound[a, b] for bound in seen.outcome.bounds])


def width(seen: Measurement) -> Floats:
    return np.where(
        np.abs(seen.outcome.side) == 1, np.inf, mean_size(seen.trial.draw, seen.outcome.extent)
    )


def median_width(seen: Measurement) -> Floats:
    size, weights = seen.outcome.size, seen.trial.draw.test_weights
    if weights is None:
        middle = np.sort(size)[..., [(seen.rows - 1) // 2, seen.rows // 2]].mean(axis=-1)
    else:
        middle = _weighted_median(size, np.broadcast_to(weights, size.shape))
    return np.where(np.abs(seen.outcome.side) == 1, np.inf, middle)


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    """Along the last axis. With equal weights it is the usual median."""
    order = values.argsort()
    sums = np.take_along_axis(weights, order, -1).cumsum(axis=-1)
    half = sums[..., -1:] / 2
    places = np.stack([(sums >= half).argmax(axis=-1), (sums > half).argmax(axis=-1)], axis=-1)
    middle = np.take_along_axis(values, np.take_along_axis(order, places, -1), -1)
    return np.where(half > 0, middle, np.nan).mean(axis=-1)


def reach(seen: Measurement) -> Floats | None:
    side = seen.outcome.side
    if not np.any(side):
        return None
    return np.where(side == 0, np.nan, mean_size(seen.trial.draw, seen.outcome.extent))


def one_sided(seen: Measurement) -> Floats:
    return np.asarray(seen.outcome.side)


def mean_size(draw: Draw, size: Floats) -> Floats:
    """In time order, infinite intervals are left out here, and counted by `infinite`."""
    if draw.clock is None:
        return mean_over_rows(size, draw.test_weights)
    finite, weights = np.isfinite(size), draw.test_weights
    counts = finite if weights is None else finite * weights
    total, count = (np.where(finite, size, 0) * counts).sum(axis=-1), counts.sum(axis=-1)
    return np.divide(total, count, out=np.full(total.shape, np.inf), where=count > 0)


def interval_score(seen: Measurement) -> Floats:
    """The width, plus 2/α times the distance by which y is missed."""
    outcome, draw, missed = seen.outcome, seen.trial.draw, seen.outcome.missed
    assert outcome.bounds is not None
    lower, upper = (bound.take(missed) for bound in outcome.bounds)
    y = draw.held.y.take(draw.test.take(missed, mode="wrap"))  # each alpha has the same rows
    with np.errstate(invalid="ignore"):
        # An empty interval is scored as the point between its crossed bounds.
        by = np.where(
            lower > upper, np.abs(y - (lower + upper) / 2), np.maximum(lower - y, y - upper)
        )
    slope = (2 / seen.alphas).take(missed // draw.test.size)
    score = outcome.size.astype(float).ravel()
    score[missed] += slope * np.where(np.isnan(by), np.inf, by)
    return mean_size(seen.trial.draw, score.reshape(outcome.size.shape))


def negative_share(seen: Measurement) -> dict[str, Array]:
    """Of the first seed's lower bounds, if no label is negative and there is no floor."""
    rows, bounds = seen.trial.draw.held, seen.outcome.bounds
    if not bounds or rows.y.min() < 0 or np.isfinite(rows.limits.floor):
        return {}
    lower = bounds[0][:, 0]
    return {NEGATIVE: np.mean((lower < 0) & np.isfinite(lower), axis=-1, keepdims=True)}


def coordinates(seen: Measurement) -> dict[str, Array]:
    """Where the first seed's test rows lie in a plot: along one feature, or the prediction."""
    draw = seen.trial.draw
    if (x := draw.held.points(1)) is not None:
        return {"y": draw.y_test[0], "x1": x[draw.test[0], 0]}
    point = prediction(seen)[0]
    return {} if np.isnan(point).any() else {"y": draw.y_test[0], "prediction": point}


RMSE = Quantity(
    "rmse", rmse, "the root of the model's mean squared error", role=FIT, is_share=False
)
WIDTH = Quantity(
    "width",
    width,
    "the mean width of an interval",
    LOWER,
    COST,
    shown=True,
    ranked_by="interval_score",  # or a method could save by missing its hardest rows by far
    is_share=False,
)
MEDIAN_WIDTH = Quantity(
    "median_width", median_width, "the median width of an interval", LOWER, is_share=False
)
INTERVAL_SCORE = Quantity(
    "interval_score",
    interval_score,
    "the width plus a penalty for each miss",
    LOWER,
    phrases=Phrases(best="the best balance of width and misses"),
    shown=True,
    compared=True,
    is_share=False,
)
REACH = Quantity(
    "reach",
    reach,
    "the mean distance of a one-sided interval's finite bound from the prediction",
    LOWER,
    COST,
    Phrases(best="the nearest bound"),
    is_share=False,
)
ONE_SIDED = Quantity(
    "one_sided",
    one_sided,
    "1 if only the upper bound is finite, −1 if only the lower one is, and otherwise 0",
    with_error=False,
    is_share=False,
)
SHAPES = tuple(
    Shape(
        f"{bound} bound alone",
        "intervals with two bounds",
        *(ONE_SIDED.name, side, REACH.name),
        void=(WIDTH.name, MEDIAN_WIDTH.name, INTERVAL_SCORE.name, SSC.name),
    )
    for bound, side in (("an upper", UPPER_ONLY), ("a lower", LOWER_ONLY))
)
