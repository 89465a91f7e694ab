"""What classification and regression share, such as the inputs of users' methods."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ..core.arrays import Array, Bools, Floats
from ..core.claims import COVERAGE, usual_tolerance
from ..core.draw import Draw
from ..core.levels import LEVELS, levels_in
from ..core.method import INWARD, RECALIBRATED, Forecast, Method, Numbers, Outcome, Trial
from ..core.quantity import Quantity, measured
from ..core.rows import FEATURES, SAVED, Rows
from ..methods.intervals import cqr
from ..methods.user_methods import INTERVALS, SETS, SUBGROUP_NUMBERS, WEIGHTS_OF_ROWS, Input
from ..metrics.distributions import one_series
from ..metrics.intervals import negative_share
from ..metrics.measurement import Measurement
from ..metrics.noise import Rate
from ..metrics.series import against_own_levels, over_time
from ..metrics.user_metrics import LABELS, Value
from ..models.preparation import fit_preparation, given_features
from .task import Defaults, Run, Words

_PLOTTED_ROWS = 2000


def with_recalibrated(
    run: Run[Outcome], method: Method[Any, Outcome], trial: Trial[Any], alphas: Sequence[float]
) -> Outcome:
    """On a second file, it also finds what thresholds from that file's own rows would cost."""
    outcome, draw = run(method, trial, alphas), trial.draw
    if not (draw.given and method.fixed):
        return outcome
    with warnings.catch_warnings(action="ignore"):  # those rows may be too few, which sizes show
        size = run(method, trial.once(_on_its_test_rows), alphas).extent.mean(axis=-1)
    return replace(
        outcome, recalibrated=np.where(size == (len(draw.held.classes) or np.inf), np.inf, size)
    )


def _on_its_test_rows(trial: Trial[Any]) -> Trial[Any]:
    return replace(trial, draw=replace(trial.draw, calibration=trial.draw.test, clock=None))


def numbers_of(
    by_size: Callable[[Outcome, Draw], Array],
    coordinates: Callable[[Measurement], dict[str, Array]],
    outcome: Outcome,
    trial: Trial[Any],
    alphas: Sequence[float],
    quantities: Sequence[Quantity],
) -> Numbers:
    seen = Measurement(outcome, trial, np.array(alphas), by_size(outcome, trial.draw))
    values = measured(seen, (own for own in quantities if own.needs <= trial.offers))
    plotted = {}
    if trial.draw.streams[0].seed == 0:
        plotted = _first_rows(coordinates(seen), outcome) | over_time(seen)
        plotted |= one_series(seen) | negative_share(seen)
        if outcome.recalibrated is not None:
            plotted[RECALIBRATED] = outcome.recalibrated
        if outcome.inward is not None:
            plotted[INWARD] = outcome.inward[:, :1]
    return Numbers(values, seen.by_size, seen.by_group | against_own_levels(seen), plotted)


def _first_rows(coordinates: dict[str, Array], outcome: Outcome) -> dict[str, Array]:
    """The first seed's test rows, where the task has a way to place them in a plot."""
    if not coordinates:
        return {}
    lower, upper = outcome.bounds or (None, None)
    found = {"true_coverage": outcome.true_coverage, "lower": lower, "upper": upper}
    return {name: values[:_PLOTTED_ROWS] for name, values in coordinates.items()} | {
        name: values[:, 0, :_PLOTTED_ROWS] for name, values in found.items() if values is not None
    }


def rates(outcome: Outcome, trial: Trial[Any]) -> dict[str, Rate]:
    return {COVERAGE: Rate(outcome.covered[:, 0])}


def _tolerance(level: float, alpha: float) -> float:
    return usual_tolerance(alpha)


DEFAULTS = Defaults("Is the promise of coverage kept?", 1000, _tolerance)
WORDS = Words(
    "the share of rows that may be missed",
    "Fails a class or subgroup that it promised to cover, or its exact law is rejected.",
    asked_for="coverage",
)
FIRST_FIGURES = (
    *("second-file", "horizons", "time", "many-subgroups", "subgroups", "sweep", "grid", "spread"),
    *("law", "verdicts", "distributions", "efficiency", "scatter"),
)


def _features(trial: Trial[Any], alpha: float) -> Any:
    if trial.draw.held.features:
        return trial.draw.held.once(given_features)
    return fit_preparation(trial.draw.train)[1](trial.draw.held)


def _spread(trial: Trial[Forecast], alpha: float) -> Any:
    return trial.predictions.spread


def _quantiles(trial: Trial[Forecast], alpha: float) -> Any:
    band = cqr(trial.predictions, alpha)
    return np.column_stack([band.low, band.high])


def _levels(trial: Trial[Forecast], alpha: float) -> Any:
    return np.array(levels_in(trial.draw.held.kinds))


def _all_quantiles(trial: Trial[Forecast], alpha: float) -> Any:
    return np.column_stack([trial.predictions.quantile(own) for own in _levels(trial, alpha)])


def features(seen: Measurement) -> Any:
    """Of the held-out rows. Saved outputs that have none stand in themselves."""
    rows = seen.trial.draw.held
    if FEATURES in seen.trial.offers:
        return _features(seen.trial, 0)
    return rows.once(_saved_features)


def scaled_features(seen: Measurement) -> Any:
    """A search along random directions would see only the column with the largest numbers."""
    rows = seen.trial.draw.held
    return rows.once(given_features, True) if rows.features else features(seen)


def _saved_features(rows: Rows) -> Floats:
    return _three_largest(rows.array) if rows.classes else structured_to_unstructured(rows.array)


def confidence(seen: Measurement) -> Any:
    """Each row's three largest probabilities, unless it has fits of its own or given features."""
    if seen.outcome.guess is not None or SAVED in seen.trial.offers:
        return features(seen)
    return _three_largest(seen.trial.predictions.p)


def _three_largest(p: Floats) -> Floats:
    return np.sort(p, axis=1)[:, :-4:-1].copy()


# A user's method names these as `<name>_cal` and `<name>_test`.
_OF_ROWS = {
    "x": Input(_features, FEATURES),
    "subgroup": SUBGROUP_NUMBERS,
    "weights": WEIGHTS_OF_ROWS,
}
_OF_FORECASTS = {
    "spread": Input(_spread, "spread"),
    "quantiles": Input(_quantiles, "quantiles"),
    "all_quantiles": Input(_all_quantiles, LEVELS, at_each_alpha=False),
    "levels": Input(_levels, LEVELS, of_rows=False),
}
SET_METHODS = replace(SETS, inputs=_OF_ROWS)
INTERVAL_METHODS = replace(INTERVALS, inputs=_OF_ROWS | _OF_FORECASTS)
BAND_INPUTS = {"x": _OF_ROWS["x"], **_OF_FORECASTS}  # a user's score names these as they are


def metric_values(prediction: Callable[[Measurement], Array]) -> dict[str, Value]:
    """What a user's metric may name, but for the sets or bounds themselves."""
    return {
        "covered": Value(_covered),
        "size": Value(_size),
        "y": LABELS,
        "x": Value(_tested_features, FEATURES),
        "prediction": Value(partial(_prediction, prediction), optional=True),
    }


def _covered(seen: Measurement, a: int, b: int) -> Bools:
    return seen.outcome.covered[a, b]


def _size(seen: Measurement, a: int, b: int) -> Array:
    return seen.outcome.size[a, b].astype(np.result_type(seen.outcome.size, int))


def _tested_features(seen: Measurement, a: int, b: int) -> Any:
    return seen.once(features).take(seen.trial.draw.test[b], axis=0)


def _prediction(of: Callable[[Measurement], Array], seen: Measurement, a: int, b: int) -> Array:
    if np.isnan(found := seen.once(of)[b]).any():
        raise ValueError("a method that fits its own models has no `prediction` to give")
    return found
