"""Methods that refit the model: the jackknife, its relatives and CV+ (Barber et al. 2021).

They use the training and the calibration rows together, n in all. Each fit is made once in a
seed, for all methods and alphas.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from ..core import rank_rule
from ..core.arrays import Floats, Ints
from ..core.claims import Claim
from ..core.draw import Draw, Sizes
from ..core.method import ALL_ROWS, EVERY_ROW, Forecast, Method, Outcome, Trial, outcome_of_sets
from ..core.probabilities import Ranking
from ..core.rank_rule import as_typed, rank
from ..core.rows import REFIT
from .intervals import Band, band_of, interval_outcome, tails_of, with_side, within_bounds
from .rules import Score

Folds = Annotated[int, Ge(2)]


def fold_count(trial: Trial[Any], folds: int) -> int:
    """There are never more folds than rows or groups, so CV+ then shares the jackknife's fits."""
    return min(folds, int(trial.draw.once(_units).max()) + 1)


def fold_of_rows(draw: Draw, folds: int) -> Ints:
    """Random, never stratified, and with each group whole in one fold."""
    units = draw.once(_units)
    return (draw.streams[0]("folds").permutation(units.max() + 1) % folds)[units]


def _units(draw: Draw) -> Ints:
    groups = draw.known.groups
    return (
        np.arange(len(draw.known)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )


def fold_trials(trial: Trial[Any], folds: int) -> Iterator[tuple[Ints, Trial[Any]]]:
    """Each fold's rows, and a fit without them, which holds out those and then the test rows."""
    draw, fold = trial.draw, fold_of_rows(trial.draw, folds)
    tested = np.arange(len(draw.known), len(draw.dealt))
    for number in range(folds):
        own = np.flatnonzero(fold == number)
        train = draw.known.take(np.flatnonzero(fold != number))
        held = draw.dealt.take(np.concatenate([own, tested]))
        calibration, test = np.split(np.arange(len(held))[None], [len(own)], axis=1)
        fitted = trial.model.fit(train, draw.streams[0])(held)
        of_fold = Draw(train, held, calibration, test, draw.streams)
        yield own, Trial(of_fold, trial.model, fitted, trial.offers)


def twice_alpha(alpha: float, sizes: Sizes) -> float:
    """1 − 2α, which the jackknife+ guarantees."""
    return max(0.0, float(1 - 2 * as_typed(alpha)))


def cross_level(folds: int, alpha: float, sizes: Sizes) -> float:
    """What CV+ guarantees. The bound for equal folds is that of Barber et al. (2021)."""
    n = sizes.train + sizes.calibration
    f = Fraction(min(folds, n))
    if n % f:
        level = 1 - (2 * (n + 1 - rank(n, alpha)) + f - 2) / (n + f)
    else:
        level = 1 - 2 * as_typed(alpha) - min(2 * (1 - 1 / f) / (n / f + 1), (1 - f / n) / (f + 1))
    return min(1.0, max(0.0, float(level)))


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
    claims = (Claim(level=partial(_level_of_tails, folds)),) if score.by_tail else method.claims
    return replace(method, apply=apply, claims=claims, needs=method.needs | score.all_needs)


def _level_of_tails(folds: int, alpha: float, sizes: Sizes) -> float:
    return max(0.0, 2 * cross_level(folds, alpha / 2, sizes) - 1)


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
    tails = tails_of(score, trial.draw.held.limits)
    found = np.array([[_band_bounds(own, each, a / len(tails)) for a in alphas] for own in tails])
    (lower, _, low, _), (_, upper, _, high) = found[[0, -1]].swapaxes(1, 2)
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
    tested = Band(low, high, scale, any(b.is_open for b in bands), origin=bands[0].origin)
    numbers = np.repeat(np.arange(len(folds)), list(map(len, scores)))
    (lower,), (upper,) = _widened(tested, numbers, np.concatenate(scores), [alpha])
    return lower, upper, low.max(axis=0), high.min(axis=0)


def crossed_sets(score: Score, *, folds: Folds = 10) -> Method[Ranking, Outcome]:
    """CV+ for sets (Romano et al. 2020), with any score.

    It keeps a label when enough left-out rows score at least as high under their fold's model.

    >>> import conformal_study as cs
    >>> study = cs.Study(seeds=1, alpha=0.1, methods="lac-cv+", data={"rows": 111})
    >>> print(cs.run(study, jobs=1).summary.target.round(4).item())  # what it guarantees
    0.7182
    """
    claims, needs = (Claim(level=partial(cross_level, folds)),), frozenset({REFIT})
    return Method(partial(_apply_sets, score, folds), claims, needs, refits=frozenset({folds}))


def _fold_rankings(trial: Trial[Ranking], folds: int) -> list[tuple[Ints, Ranking]]:
    return [(own, fold.predictions) for own, fold in fold_trials(trial, folds)]


def _apply_sets(
    score: Score, folds: int, trial: Trial[Ranking], alphas: Sequence[float]
) -> Outcome:
    draw = trial.draw
    n, m = len(draw.known), draw.test.size
    u_test, u = np.split(draw.streams[0]("uniforms").random(m + n), [m])
    as_high, p = np.zeros((2, m, len(draw.held.classes)))
    for own, kept in trial.once(_fold_rankings, fold_count(trial, folds)):
        ranking = Ranking(kept.p, kept.y)  # its tables are let go after each fold
        p += ranking.p[len(own) :]
        if score.rescore:
            ranking = score.rescore(ranking, np.concatenate([u[own], u_test]))
        ordered = np.sort(score.function(ranking.true.of(np.arange(len(own))), u[own]))
        labels = ranking.every_label(np.arange(len(own), len(own) + m))
        candidates = (score.candidate or score.function)(labels, u_test[:, None])
        as_high += len(own) - np.searchsorted(ordered, candidates)
    sets = np.stack([as_high >= n + 1 - rank(n, alpha) for alpha in alphas])
    return replace(outcome_of_sets(sets, draw), guess=np.argmax(p, axis=1)[None])
