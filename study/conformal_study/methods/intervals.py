"""The regression methods. Each widens a band by a threshold, in units of the band's scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np

from ..arrays import Array, Bools, Floats
from ..errors import unknown
from ..outcome import Outcome
from ..parameters import with_defaults
from . import rank_rule
from .custom import BlackBox, as_array
from .method import Method, Promise, Trial


class Forecast(Protocol):
    """A model's named predictions for the held-out rows, each made on first use."""

    @property
    def point(self) -> Floats: ...
    @property
    def spread(self) -> Floats: ...
    @property
    def residual_sd(self) -> float: ...
    def quantile(self, level: float) -> Floats: ...


@dataclass(frozen=True)
class Band:
    low: Floats
    high: Floats
    scale: Floats | float = 1.0

    def scores(self, y: Floats) -> Floats:
        return np.maximum(self.low - y, y - self.high) / self.scale

    def bounds(self, q: float) -> tuple[Floats, Floats]:
        return self.low - q * self.scale, self.high + q * self.scale


def naive(forecast: Forecast, alpha: float) -> Band:
    reach = NormalDist().inv_cdf(1 - alpha / 2) * forecast.residual_sd
    return Band(forecast.point - reach, forecast.point + reach)


def absolute(forecast: Forecast, alpha: float) -> Band:
    return Band(forecast.point, forecast.point)


def normalized(forecast: Forecast, alpha: float) -> Band:
    return Band(forecast.point, forecast.point, forecast.spread)


def cqr(forecast: Forecast, alpha: float) -> Band:
    return Band(forecast.quantile(alpha / 2), forecast.quantile(1 - alpha / 2))


@dataclass(frozen=True)
class BandRule:
    band: Callable[[Forecast, float], Band]
    needs: str
    promise: Promise = "exact"  # a rule that promises none keeps its band as it is


BAND_RULES = {
    "naive": BandRule(naive, "point", "none"),
    "absolute": BandRule(absolute, "point"),
    "normalized": BandRule(normalized, "spread"),
    "cqr": BandRule(cqr, "quantiles"),
}


def interval_method(name: str, parameters: Mapping[str, Any]) -> Method:
    if name not in BAND_RULES:
        raise unknown("regression method", name, BAND_RULES)
    rule = BAND_RULES[name]
    with_defaults(rule.band, parameters, f"method '{name}'")
    return Method(partial(_apply, rule), rule.promise, frozenset({rule.needs}), vectorised=False)


def absolute_intervals(
    prediction_cal: Floats, y_cal: Floats, prediction_test: Floats, alpha: float
) -> Floats:
    """The `absolute` method in the signature of a user's."""
    (q,) = rank_rule.thresholds(Band(prediction_cal, prediction_cal).scores(y_cal), [alpha])
    return np.column_stack(Band(prediction_test, prediction_test).bounds(q))


def as_intervals(output: Any, prediction_test: Array) -> Array:
    def accepts(array: Array) -> bool:
        return array.dtype.kind in "fiu" and not np.isnan(array).any()

    shape = len(prediction_test), 2
    return as_array(output, shape, "numeric bounds without NaN", accepts)


def within_bounds(bounds: Array, y: Array, prediction: Array) -> Bools:
    """Whether each `y` lies within its bounds (rows, 2), allowing for rounding.

    Adding a threshold to a prediction rounds: μ + |y − μ| can come out just below y. No method
    can avoid that, and where residuals tie it would cost a whole share of the rows.
    """
    precision = np.finfo(np.float32 if bounds.dtype == np.float32 else float).eps
    slack = max(1e-14, 2 * float(precision)) * (np.abs(y) + np.abs(prediction))
    return np.maximum(bounds[:, 0] - y, y - bounds[:, 1]) <= slack


def apply_intervals(function: BlackBox, trial: Trial[Forecast], alphas: Sequence[float]) -> Outcome:
    point, y, (calibration,), (test,) = (
        trial.predictions.point,
        trial.y,
        trial.calibration,
        trial.test,
    )
    given = point[calibration], y[calibration], point[test]
    bounds = as_intervals(function(*given, alphas[0], trial.streams[0]("method")), given[2])
    lower, upper = bounds.astype(float).T
    # Its scores are hidden, so equal residuals stand in for a tie.
    residuals = np.abs(y - point)
    tied = np.isin(residuals[test], residuals[calibration]).any()
    return _outcome(trial, within_bounds(bounds, y[test], point[test]), lower, upper, bool(tied))


def _apply(rule: BandRule, trial: Trial[Forecast], alphas: Sequence[float]) -> Outcome:
    band, (calibration,), (test,) = (
        rule.band(trial.predictions, alphas[0]),
        trial.calibration,
        trial.test,
    )
    scores, conformal = band.scores(trial.y), rule.promise != "none"
    q = rank_rule.thresholds(scores[calibration], alphas)[0] if conformal else 0.0
    lower, upper = band.bounds(q)
    if conformal:  # scores are compared as scores, which needs no allowance for rounding
        covered, tied = scores[test] <= q, bool(np.any(scores[test] == q))
    else:
        bounds = np.column_stack([lower, upper])
        covered, tied = within_bounds(bounds, trial.y, trial.predictions.point)[test], False
    return _outcome(trial, covered, lower[test], upper[test], tied)


def _outcome(
    trial: Trial[Forecast], covered: Bools, lower: Floats, upper: Floats, tied: bool
) -> Outcome:
    """For one seed and one alpha. Crossed bounds make an empty interval, of width 0."""
    width = np.subtract(upper, lower, out=np.zeros(len(lower)), where=upper > lower)
    truth = trial.truth
    return Outcome(
        covered[None, None],
        width[None, None],
        np.full((1, 1), tied),
        None if truth is None else np.maximum(truth.cdf(upper) - truth.cdf(lower), 0)[None, None],
        (lower[None, None], upper[None, None]),
    )
