"""Prediction intervals. A score is a band around the prediction, which a threshold widens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Bools, Floats, stacked
from ..core.draw import Draw
from ..core.levels import Limits
from ..core.method import LOWER_ONLY, UPPER_ONLY, Forecast, Outcome, Trial
from .replay import replay
from .rules import Rule, Score

_ROUNDING = 1e-13  # of a bound that was written to a file and read again


@dataclass(frozen=True)
class Band:
    """A row's score is how far y lies outside its band, in units of `scale`."""

    low: Floats
    high: Floats
    scale: Floats | float = 1.0
    is_open: bool = False  # whether any end is infinite
    tail: int = 0  # LOWER_ONLY or UPPER_ONLY, if a score counts only the distance beyond that end
    origin: float | None = None  # if there is one, the ends are those of log(1 + y − origin)

    def scores(self, y: Floats) -> Floats:
        y = y if self.origin is None else np.log1p(y - self.origin)
        if self.tail:
            return (self.low - y if self.tail == LOWER_ONLY else y - self.high) / self.scale
        return np.maximum(self.low - y, y - self.high) / self.scale

    def bounds(self, q: Floats) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore"):
            lower, upper = self.low - q * self.scale, self.high + q * self.scale
        if self.origin is not None:
            # Outwards, or a count whose score ties with the threshold could be rounded out.
            with np.errstate(over="ignore"):
                lower, upper = np.expm1(lower - _ROUNDING), np.expm1(upper + _ROUNDING)
            return lower + self.origin, upper + self.origin
        if not self.is_open:
            return lower, upper
        # A threshold of −∞ leaves nothing, unless the band is the whole line and so scores −∞.
        beyond = np.where(np.isinf(self.low) & np.isinf(self.high), np.inf, -np.inf)
        return np.where(np.isnan(lower), -beyond, lower), np.where(np.isnan(upper), beyond, upper)

    def take(self, rows: Array) -> "Band":
        return self.picked(lambda part: part.take(rows))

    def picked(self, pick: Callable[[Floats], Floats]) -> "Band":
        low = pick(self.low)
        high = low if self.high is self.low else pick(self.high)
        scale = self.scale if isinstance(self.scale, float) else pick(self.scale)
        return replace(self, low=low, high=high, scale=scale)


def naive(forecast: Forecast, alpha: float) -> Band:
    """The textbook interval for normal residuals, which is not calibrated.

    >>> from types import SimpleNamespace as Predicted
    >>> band = naive(Predicted(point=10, residual_sd=1), 0.05)
    >>> round(band.low, 2), round(band.high, 2)
    (8.04, 11.96)
    """
    reach = NormalDist().inv_cdf(1 - alpha / 2) * forecast.residual_sd
    return Band(forecast.point - reach, forecast.point + reach)


def absolute(forecast: Forecast, alpha: float) -> Band:
    """The distance from the prediction.

    >>> from types import SimpleNamespace as Predicted
    >>> print(absolute(Predicted(point=10), 0.1).scores(np.array([7, 11])))
    [3. 1.]
    """
    return Band(forecast.point, forecast.point)


def normalized(forecast: Forecast, alpha: float) -> Band:
    """That distance, in units of the predicted spread. `signed` takes each tail of it apart.

    >>> from types import SimpleNamespace as Predicted
    >>> print(normalized(Predicted(point=10, spread=2), 0.1).scores(np.array([7, 11])))
    [1.5 0.5]
    """
    return Band(forecast.point, forecast.point, forecast.spread)


def cqr(forecast: Forecast, alpha: float) -> Band:
    """The distance from the model's quantiles, negative between them.

    >>> from types import SimpleNamespace as Predicted
    >>> print(cqr(Predicted(quantile=lambda level: 100 * level), 0.5).scores(np.array([20, 70])))
    [ 5. -5.]
    """
    return Band(forecast.quantile(alpha / 2), forecast.quantile(1 - alpha / 2))


def log_cqr(forecast: Forecast, alpha: float, floor: float = 0) -> Band:
    """The same for log(1 + y − floor), so that a threshold widens each interval by a factor.

    >>> from types import SimpleNamespace as Predicted
    >>> band = log_cqr(Predicted(quantile=lambda level: 100 * level - 1), 0.5)
    >>> print(np.exp(band.scores(np.array([4, 149]))).round(2))
    [5. 2.]
    """
    band = cqr(forecast, alpha)
    low, high = (np.log1p(np.maximum(end - floor, 0)) for end in (band.low, band.high))
    return Band(low, high, origin=floor)


def _as_given(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Thresholds that leave each interval as it is."""
    return np.zeros((len(alphas), len(scores)))


SCORES = {
    "naive": Score(naive, "residuals", uncalibrated=_as_given),
    "absolute": Score(absolute, "point"),
    "normalized": Score(normalized, "spread"),
    "cqr": Score(cqr, "quantiles"),
    "log-cqr": Score(log_cqr, "quantiles", takes_floor=True),
    "signed": Score(normalized, "point", by_tail=True),
    "uncalibrated": Score(cqr, "quantiles", uncalibrated=_as_given),
}


def tails_of(score: Score, limits: Limits) -> list[Score]:
    """A score for each threshold of an interval, ready to be called. They share α equally."""
    tails = (LOWER_ONLY, UPPER_ONLY) if score.by_tail else (0,)
    more = (limits.floor,) if score.takes_floor else ()
    return [
        replace(score, function=partial(_band, score.function, tail, more), by_tail=False)
        for tail in tails
    ]


def _band(
    function: Callable[..., Band], tail: int, more: tuple[float, ...], given: Any, alpha: float
) -> Band:
    band = function(given, alpha, *more)
    return replace(band, tail=tail) if tail else band


def band_of(score: Score, trial: Trial[Forecast], alpha: float) -> Band:
    return score.function(trial.predictions if score.on_trial is None else trial, alpha)


def apply(rule: Rule, trial: Trial[Forecast], alphas: Sequence[float]) -> Outcome:
    """Each alpha has a band of its own, since quantiles depend on it."""
    tails = tails_of(rule.score, trial.draw.held.limits)
    shares = [alpha / len(tails) for alpha in alphas]
    below, *others = (
        _apply(replace(rule, score=own, calibrator=rule.of_a_tail), trial, shares) for own in tails
    )
    return _between(trial.draw, below, *others) if others else below


def _between(draw: Draw, below: Outcome, above: Outcome) -> Outcome:
    """From the outcomes of two tails, whose misses add up."""
    assert below.bounds and above.bounds
    covered, tied = below.covered & above.covered, below.tied | above.tied
    outcome = interval_outcome(draw, covered, below.bounds[0], above.bounds[1], tied)
    if below.guaranteed is None or above.guaranteed is None:
        return outcome
    return replace(outcome, guaranteed=np.maximum(below.guaranteed + above.guaranteed - 1, 0))


def _apply(rule: Rule, trial: Trial[Forecast], alphas: Sequence[float]) -> Outcome:
    draw, found, bands = trial.draw, [], []
    for alpha in alphas:
        band = band_of(rule.score, trial, alpha)
        scores = band.scores(draw.held.y)
        truths = scores.take(draw.test)
        replayed = replay(rule.calibrator, draw, scores.take(draw.calibration), truths, [alpha])
        q = replayed.thresholds[0, ..., 0]
        bands.append(band.take(draw.test))
        lower, upper = bands[-1].bounds(q)
        if not rule.score.uncalibrated:  # comparing scores needs no allowance for rounding
            covered, tied = truths <= q, (truths == q).any(axis=-1)
        else:
            bounds, point = (
                np.stack([lower, upper], axis=-1),
                trial.predictions.point.take(draw.test),
            )
            covered, tied = within_bounds(bounds, draw.y_test, point), np.zeros(len(q), bool)
        found.append((covered, lower, upper, tied))
    outcome = interval_outcome(draw, *map(stacked, zip(*found, strict=True)))
    if any(band.is_open for band in bands):
        ends = np.stack([band.low for band in bands]), np.stack([band.high for band in bands])
        outcome = with_side(outcome, *ends, lambda: trial.predictions.point.take(draw.test))
    return replace(outcome, guaranteed=replayed.guaranteed)


def true_scores(rule: Rule, forecast: Forecast, y: Floats, alpha: float, u: Floats) -> Floats:
    return rule.score.function(forecast, alpha).scores(y)


def new_intervals(rule: Rule, forecast: Forecast, alpha: float, u: Floats, q: Floats) -> Floats:
    """For rows without labels, under thresholds (m or 1, 1)."""
    band = rule.score.function(forecast, alpha)
    bounds = np.column_stack(band.bounds(q[:, 0]))
    if band.origin is None:
        return bounds
    # To eleven digits, so that 5 is not written as 5.0000000000006.
    unit = 10.0 ** (10 - np.floor(np.log10(np.clip(1 + np.abs(bounds), 1, 1e10))))
    return np.rint(bounds * unit) / unit


def widths(bounds: Floats) -> Floats:
    return np.maximum(bounds[:, 1] - bounds[:, 0], 0)


def thresholds_behind(
    rule: Rule, forecast: Forecast, y: Floats, alpha: float, scores: Floats, bounds: Floats
) -> Floats:
    """The lowest and highest (2, m) that can have given these `bounds`, allowing for rounding."""
    band, upper = rule.score.function(forecast, alpha), bounds[:, 1]
    slack = _ROUNDING * (np.abs(band.high) + np.abs(np.nan_to_num(upper, posinf=0, neginf=0)))
    found = (upper - band.high + np.outer([-1, 1], slack)) / band.scale
    return np.where(np.isnan(found), [[-np.inf], [np.inf]], found)


def thresholds_within(
    rule: Rule, forecast: Forecast, y: Floats, alpha: float, scores: Floats, bounds: Floats
) -> Floats:
    """The same for `bounds` that may have been widened, so that any lower threshold is possible."""
    band, (lower, upper) = rule.score.function(forecast, alpha), bounds.T
    ends = {LOWER_ONLY: lower, UPPER_ONLY: upper}
    with np.errstate(invalid="ignore", divide="ignore"):
        each = [
            replace(band, tail=tail).scores(end + tail * _ROUNDING * (1 + np.abs(end)))
            for tail, end in ends.items()
            if band.tail in (0, tail)
        ]
    highest = np.fmin.reduce(each, initial=np.inf)  # an end that is unknown says nothing
    return np.stack([np.full(len(highest), -np.inf), highest])


def interval_outcome(
    draw: Draw, covered: Bools, lower: Floats, upper: Floats, tied: Bools
) -> Outcome:
    """Crossed bounds make an empty interval, of width 0."""
    with np.errstate(invalid="ignore"):
        width = np.ascontiguousarray(upper - lower, float)  # the layout decides how its mean rounds
    if not width.min() >= 0:  # ∞ − ∞ is no width either
        width = np.fmax(width, 0)
    truth = draw.truth
    true_coverage = None if truth is None else np.maximum(truth.cdf(upper) - truth.cdf(lower), 0)
    return Outcome(covered, width, tied, true_coverage, (lower, upper))


def with_side(outcome: Outcome, low: Floats, high: Floats, point: Callable[[], Floats]) -> Outcome:
    """For intervals that may be one-sided. `low` and `high` are their bounds, or their bands."""
    no_lower, no_upper = np.isinf(low).all(axis=-1), np.isinf(high).all(axis=-1)
    side = np.select([no_lower & no_upper, no_lower, no_upper], [np.nan, UPPER_ONLY, LOWER_ONLY])
    return (
        with_reach(outcome, side, point())
        if np.any(np.abs(side) == 1)
        else replace(outcome, side=side)
    )


def with_reach(outcome: Outcome, side: Floats, point: Floats) -> Outcome:
    assert outcome.bounds
    gap = np.where(side[..., None] == LOWER_ONLY, *outcome.bounds) - point
    bounded = (np.abs(side)[..., None] == 1) & (outcome.size > 0)
    inward = (bounded & (np.sign(gap) == -side[..., None])).mean(axis=-1)
    reach = np.where(bounded, np.abs(gap), outcome.size)
    return replace(outcome, side=side, reach=reach, inward=inward, anchor=point)


def within_bounds(bounds: Array, y: Array, prediction: Array) -> Bools:
    """Whether each `y` lies within its bounds (..., 2), allowing for rounding.

    Adding a threshold to a prediction rounds: μ + |y − μ| can come out just below y. No method
    can avoid that, and where residuals tie it would cost a whole share of the rows.
    """
    precision = np.finfo(np.float32 if bounds.dtype == np.float32 else float).eps
    slack = max(1e-14, 2 * float(precision)) * (np.abs(y) + np.abs(prediction))
    return np.maximum(bounds[..., 0] - y, y - bounds[..., 1]) <= slack


def absolute_intervals(
    prediction_cal: Floats, y_cal: Floats, prediction_test: Floats, alpha: float
) -> Floats:
    """The `absolute` method, with the signature of a user's method."""
    (q,) = rank_rule.thresholds(Band(prediction_cal, prediction_cal).scores(y_cal), [alpha])
    return np.column_stack(Band(prediction_test, prediction_test).bounds(q))
