"""Intervals from refitted models: the jackknife, its relatives and CV+ (Barber et al. 2021)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core import rank_rule
from ..core.arrays import Floats, Ints
from ..core.claims import Claim
from ..core.draw import Draw
from ..core.forecast import Forecast
from ..core.method import ALL_ROWS, EVERY_ROW, Method, Trial
from ..core.outcome import Outcome
from ..core.rows import REFIT
from .folds import Folds, cross_level, fold_count, fold_trials, twice_alpha
from .intervals import Band, band_of, interval_outcome, with_side, within_bounds
from .rules import Score

# The lower and the upper bounds (A, m), and the point predictions (m,) behind them.
Bounds = tuple[Floats, Floats, Floats]
_VALUES_AT_ONCE = 250_000  # training rows × test rows, so that memory does not grow as both


@dataclass(frozen=True)
class _Fits:
    fold: Ints  # (n,): the fit that left each row out
    residuals: Floats  # (n,): absolute, under that fit
    tested: Floats  # (fits, m): each fit's predictions for the test rows


def in_sample() -> Method[Forecast, Outcome]:
    """The prediction, plus or minus a quantile of the training residuals."""
    return _method(_in_sample, (), {ALL_ROWS})


def jackknife() -> Method[Forecast, Outcome]:
    """The prediction, plus or minus a quantile of the leave-one-out residuals."""
    return _method(_jackknife, (), {ALL_ROWS, EVERY_ROW})


def jackknife_plus() -> Method[Forecast, Outcome]:
    """Each leave-one-out residual is added to the prediction of its own fit."""
    return _method(partial(_plus, EVERY_ROW), (Claim(level=twice_alpha),), {EVERY_ROW})


def jackknife_minmax() -> Method[Forecast, Outcome]:
    """The jackknife's margin, around the range of all leave-one-out predictions."""
    return _method(_minmax, (Claim(),), {EVERY_ROW})


def cv_plus(*, folds: Folds = 10) -> Method[Forecast, Outcome]:
    """The jackknife+, with one fit for each fold in place of one for each row."""
    return _method(partial(_plus, folds), (Claim(level=partial(cross_level, folds)),), {folds})


def crossed_band(score: Score, *, folds: Folds = 10) -> Method[Forecast, Outcome]:
    """CV+ for any score: each left-out row's score widens the band of its own fit."""
    method = cv_plus(folds=folds)
    apply = partial(_apply_band, score, folds)
    return replace(method, apply=apply, needs=method.needs | score.all_needs)


REFITTING: dict[str, Callable[..., Method[Forecast, Outcome]]] = {
    "in-sample": in_sample,
    "jackknife": jackknife,
    "jackknife+": jackknife_plus,
    "jackknife-minmax": jackknife_minmax,
    "cv+": cv_plus,
    "absolute-cv+": cv_plus,
}


def _method(
    bounds: Callable[[Trial[Forecast], Sequence[float]], Bounds],
    claims: tuple[Claim, ...],
    fits: set[int],
) -> Method[Forecast, Outcome]:
    return Method(partial(_apply, bounds), claims, frozenset({REFIT}), refits=frozenset(fits))


def _apply(
    bounds: Callable[[Trial[Forecast], Sequence[float]], Bounds],
    trial: Trial[Forecast],
    alphas: Sequence[float],
) -> Outcome:
    return _outcome(trial.draw, *bounds(trial, alphas))


def _outcome(draw: Draw, lower: Floats, upper: Floats, point: Floats) -> Outcome:
    lower, upper = lower[:, None], upper[:, None]
    covered = within_bounds(np.stack([lower, upper], axis=-1), draw.y_test, point)
    outcome = interval_outcome(draw, covered, lower, upper, np.zeros((len(lower), 1), bool))
    return replace(outcome, guess=point[None])


def on_all_rows(trial: Trial[Forecast]) -> _Fits:
    draw, n = trial.draw, len(trial.draw.known)
    point = trial.model.fit(draw.known, draw.streams[0])(draw.dealt).point
    return _Fits(np.zeros(n, int), np.abs(draw.known.y - point[:n]), point[None, n:])


def _fold_fits(trial: Trial[Forecast], folds: int) -> _Fits:
    y, m = trial.draw.known.y, trial.draw.test.size
    fits = _Fits(np.empty(len(y), int), np.empty(len(y)), np.empty((folds, m)))
    for number, (own, fold) in enumerate(fold_trials(trial, folds)):
        fits.fold[own], fits.tested[number] = number, fold.predictions.point[-m:]
        fits.residuals[own] = np.abs(y[own] - fold.predictions.point[:-m])
    return fits


def _left_out(trial: Trial[Forecast], folds: int) -> _Fits:
    return trial.once(_fold_fits, fold_count(trial, folds))


def _around(centres: _Fits, margins: _Fits, alphas: Sequence[float]) -> Bounds:
    q, tested = rank_rule.thresholds(margins.residuals, alphas)[:, None], centres.tested
    return tested.min(axis=0) - q, tested.max(axis=0) + q, tested.mean(axis=0)


def _in_sample(trial: Trial[Forecast], alphas: Sequence[float]) -> Bounds:
    return _around(trial.once(on_all_rows), trial.once(on_all_rows), alphas)


def _jackknife(trial: Trial[Forecast], alphas: Sequence[float]) -> Bounds:
    return _around(trial.once(on_all_rows), _left_out(trial, EVERY_ROW), alphas)


def _minmax(trial: Trial[Forecast], alphas: Sequence[float]) -> Bounds:
    return _around(_left_out(trial, EVERY_ROW), _left_out(trial, EVERY_ROW), alphas)


def _plus(folds: int, trial: Trial[Forecast], alphas: Sequence[float]) -> Bounds:
    fits = _left_out(trial, folds)
    bounds = _widened(Band(fits.tested, fits.tested), fits.fold, fits.residuals, alphas)
    return *bounds, fits.tested.mean(axis=0)


def _widened(
    tested: Band, fold: Ints, scores: Floats, alphas: Sequence[float]
) -> tuple[Floats, Floats]:
    """The bounds of CV+, from each fit's band for the test rows: (fits, m)."""
    step, m = max(1, _VALUES_AT_ONCE // len(fold)), tested.low.shape[1]
    lower, upper = np.empty((2, len(alphas), m))
    for rows in (slice(start, start + step) for start in range(0, m, step)):
        low, high = tested.picked(partial(_of_each_row, rows, fold)).bounds(scores)
        upper[:, rows] = rank_rule.thresholds(high, alphas)
        lower[:, rows] = -rank_rule.thresholds(np.negative(low, out=low), alphas)
    return lower, upper


def _of_each_row(tested: slice, fold: Ints, by_fit: Floats) -> Floats:
    return by_fit[:, tested].T.take(fold, axis=1)


def _kept_folds(trial: Trial[Forecast], folds: int) -> list[tuple[Ints, Trial[Forecast]]]:
    return list(fold_trials(trial, folds))


def _apply_band(
    score: Score, folds: int, trial: Trial[Forecast], alphas: Sequence[float]
) -> Outcome:
    each = trial.once(_kept_folds, fold_count(trial, folds))
    point = np.mean([fold.predictions.point[len(own) :] for own, fold in each], axis=0)
    found = [_band_bounds(score, each, alpha) for alpha in alphas]
    lower, upper, low, high = map(np.stack, zip(*found, strict=True))
    outcome = _outcome(trial.draw, lower, upper, point)
    return with_side(outcome, low[:, None], high[:, None], lambda: point)


def _band_bounds(
    score: Score, folds: Sequence[tuple[Ints, Trial[Forecast]]], alpha: float
) -> tuple[Floats, ...]:
    """The test rows' bounds, and the innermost ends of their bands."""
    bands, scores = [], []
    for own, fold in folds:
        band = band_of(score, fold, alpha)
        scores.append(band.scores(fold.draw.held.y)[: len(own)])
        bands.append(band.take(fold.draw.test[0]))
    low, high, scale = np.stack([np.broadcast_arrays(b.low, b.high, b.scale) for b in bands], 1)
    tested = Band(low, high, scale, any(band.is_open for band in bands))
    numbers = np.repeat(np.arange(len(folds)), list(map(len, scores)))
    (lower,), (upper,) = _widened(tested, numbers, np.concatenate(scores), [alpha])
    return lower, upper, low.max(axis=0), high.min(axis=0)
