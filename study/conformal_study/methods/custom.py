"""A user's method: one function, called in the same way in a study and in an audit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Bools
from ..core.claims import BREACHES, CLASS, Claim
from ..core.errors import unknown
from ..core.forecast import Forecast
from ..core.method import Method, Trial
from ..core.outcome import Outcome
from ..core.ranking import Ranking
from ..core.rows import CLASSES
from ..core.streams import seed_globals
from ..usercode.reference import Reference
from .intervals import interval_outcome, within_bounds

# What a user may write after `promise =`, and what the rows must have for it to make sense.
PROMISES: dict[str, tuple[tuple[Claim, ...], frozenset[str]]] = {
    "exact": ((Claim(rank=rank_rule.rank),), frozenset()),
    "at least": ((Claim(),), frozenset()),
    "each class": ((Claim(), Claim(CLASS)), frozenset({CLASSES})),
    "none": ((), frozenset()),
}


class WrongOutput(TypeError):
    """The function returned, but not what its signature promises."""


@dataclass(frozen=True)
class BlackBox:
    reference: Reference
    parameters: Mapping[str, Any]

    def check_call(self, arguments: tuple[str, ...]) -> None:
        self.reference.check_call(arguments, self._keywords(None))

    def __call__(
        self, calibration: Array, y: Array, test: Array, alpha: float, rng: np.random.Generator
    ) -> Any:
        """Call it on copies, with the global generators seeded from `rng`."""
        seed_globals(int(rng.integers(2**32)))
        arguments = calibration.copy(), y.copy(), test.copy(), alpha
        return self.reference.target(*arguments, **self._keywords(rng))

    def _keywords(self, rng: np.random.Generator | None) -> dict[str, Any]:
        return {**self.parameters, **({"rng": rng} if self.reference.takes("rng") else {})}


@dataclass(frozen=True)
class Signature:
    """How the users' methods of one task are called."""

    arguments: tuple[str, ...]
    needs: str  # the kind of prediction that they are given
    apply: Callable[[BlackBox, Trial[Any], Sequence[float]], Outcome]

    def method(
        self, reference: Reference, parameters: Mapping[str, Any], promise: str | None
    ) -> Method[Any]:
        function = BlackBox(reference, parameters)
        function.check_call(self.arguments)
        claims, data_needs = PROMISES[promise or "at least"]
        if promise:  # what the user states is judged, whatever the rows are like
            claims = tuple(replace(claim, survives=frozenset(BREACHES)) for claim in claims)
        apply = partial(self.apply, function)
        return Method(apply, claims, frozenset({self.needs}), data_needs, vectorised=False)


def check_promise(promise: object) -> None:
    if promise not in list(PROMISES):
        raise unknown("promise", promise, PROMISES)


def as_sets(output: Any, p_test: Array) -> Bools:
    return _as_array(output, p_test.shape, "a boolean array", lambda array: array.dtype == bool)


def as_intervals(output: Any, prediction_test: Array) -> Array:
    def accepts(array: Array) -> bool:
        return array.dtype.kind in "fiu" and not np.isnan(array).any()

    return _as_array(output, (len(prediction_test), 2), "numeric bounds without NaN", accepts)


def _as_array(
    output: Any, shape: tuple[int, ...], meaning: str, accepts: Callable[[Array], bool]
) -> Array:
    try:
        array = np.asarray(output)
    except (TypeError, ValueError):
        raise WrongOutput(f"expected {meaning}, got a ragged {type(output).__name__}") from None
    if array.shape != shape or not accepts(array):
        got = f"{array.dtype} of shape {array.shape}" if array.ndim else type(output).__name__
        raise WrongOutput(f"expected {meaning} of shape {shape}, got {got}")
    return array


def _call(function: BlackBox, trial: Trial[Any], predictions: Array, alpha: float) -> Any:
    draw = trial.draw
    given = predictions[draw.calibration[0]], draw.y_calibration[0], predictions[draw.test[0]]
    return function(*given, alpha, draw.streams[0]("method"))


def _sets(function: BlackBox, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    draw, p = trial.draw, trial.predictions.p
    sets = as_sets(_call(function, trial, p, alphas[0]), p[draw.test[0]])
    return Outcome(
        sets[np.arange(len(sets)), draw.y_test][None],
        sets.sum(axis=1)[None, None],
        np.full((1, 1), _usual_scores_tie(trial, alphas[0])),
        None if draw.truth is None else (sets * draw.truth).sum(axis=1)[None, None],
    )


def _usual_scores_tie(trial: Trial[Ranking], alpha: float) -> bool:
    """The function's scores are hidden, so `tied` reports on those of LAC and APS.

    Cumulative scores tie for every label that ranks last, which matters only at the threshold.
    """
    true, draw = trial.predictions.true, trial.draw
    cal, test = true.of(draw.calibration[0]), true.of(draw.test[0])
    cumulative = [(-cal.below, -test.below), (cal.above + cal.p, test.above + test.p)]
    at_threshold = any(rank_rule.thresholds(own, [alpha])[0] in seen for own, seen in cumulative)
    return at_threshold or bool(np.isin(test.p, cal.p).any())


def _intervals(function: BlackBox, trial: Trial[Forecast], alphas: Sequence[float]) -> Outcome:
    draw, point = trial.draw, trial.predictions.point
    tested = point[draw.test[0]]
    bounds = as_intervals(_call(function, trial, point, alphas[0]), tested)[None, None]
    # The function's scores are hidden, so equal residuals stand in for a tie.
    residuals = np.abs(draw.held.y - point)
    tied = np.full((1, 1), np.isin(residuals[draw.test], residuals[draw.calibration]).any())
    lower, upper = np.moveaxis(bounds.astype(float), -1, 0)
    return interval_outcome(draw, within_bounds(bounds, draw.y_test, tested), lower, upper, tied)


SETS = Signature(("p_cal", "y_cal", "p_test", "alpha"), "probabilities", _sets)
INTERVALS = Signature(("prediction_cal", "y_cal", "prediction_test", "alpha"), "point", _intervals)
