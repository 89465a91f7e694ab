"""A user's method: one function, called in the same way in a study and in an audit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Bools, unmasked
from ..core.claims import Claim
from ..core.errors import InputError
from ..core.levels import LEVELS
from ..core.method import NO_FITS, Forecast, Method, Outcome, Trial, outcome_of_sets
from ..core.probabilities import Ranking
from ..core.rows import REFIT, SUBGROUPS, WEIGHT_COLUMN
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .calibrator import NEEDED_FOR
from .intervals import interval_outcome, with_side, within_bounds
from .refitting import on_all_rows

# A function whose first parameters have these names fits the model by itself.
REFITTING = ("estimator", "x_train", "y_train", "x_test", "alpha")


class WrongOutput(TypeError):
    """The function returned, but not what its signature promises."""


@dataclass(frozen=True)
class Input:
    """Something that a function may ask for by name."""

    values: Callable[[Trial[Any], float], Any]  # at an alpha, for all held-out rows
    needs: str
    of_rows: bool = True  # if not, it goes by its name alone, with no `_cal` or `_test`
    at_each_alpha: bool = True  # if not, all alphas share one copy

    def of(self, trial: Trial[Any], alpha: float) -> Any:
        return trial.once(self.values, alpha if self.at_each_alpha else 0)


def _subgroup(trial: Trial[Any], alpha: float) -> Any:
    """A number for each combination of the `by` columns."""
    assert trial.draw.held.combinations
    return trial.draw.held.combinations.codes


def _weights(trial: Trial[Any], alpha: float) -> Any:
    assert trial.draw.held.weights is not None
    return trial.draw.held.weights[:, 0]


SUBGROUP_NUMBERS, WEIGHTS_OF_ROWS = Input(_subgroup, SUBGROUPS), Input(_weights, WEIGHT_COLUMN)


@dataclass(frozen=True)
class BlackBox:
    reference: Reference
    parameters: Mapping[str, Any]
    inputs: Mapping[str, Input] = field(default_factory=dict)  # by the parameter that asks

    @classmethod
    def checked(
        cls,
        reference: Reference,
        parameters: Mapping[str, Any],
        arguments: tuple[str, ...],
        offered: Mapping[str, Input],
    ) -> "BlackBox":
        """With the inputs that it names. A parameter that the entry sets is not filled in."""
        asked = reference.parameters_after(len(arguments)).keys() - parameters.keys()
        inputs = {
            name + part: offer
            for name, offer in offered.items()
            for part in (("_cal", "_test") if offer.of_rows else ("",))
            if name + part in asked
        }
        function = cls(reference, Arguments(parameters), inputs)
        function.check_call(arguments)
        return function

    @property
    def needs(self) -> frozenset[str]:
        """For those of its inputs that have no default."""
        required = self.reference.parameters_after(0)
        return frozenset(offer.needs for name, offer in self.inputs.items() if required[name])

    def check_call(self, arguments: tuple[str, ...]) -> None:
        self.reference.check_call(arguments, self._keywords(None, dict.fromkeys(self.inputs)))

    def __call__(
        self,
        given: tuple[Any, ...],
        alpha: float,
        rng: np.random.Generator,
        named: Mapping[str, Any],
    ) -> Any:
        """Call it on copies, with the global generators seeded from `rng`."""
        seed_globals(int(rng.integers(2**32)))
        copies = [part if hasattr(part, "fit") else part.copy() for part in given]
        return self.reference.target(*copies, alpha, **self._keywords(rng, named))

    def _keywords(
        self, rng: np.random.Generator | None, named: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {**named, **self.parameters, **({"rng": rng} if self.reference.takes("rng") else {})}


@dataclass(frozen=True)
class Signature:
    """How the users' methods of one task are called."""

    arguments: tuple[str, ...]
    needs: str  # the kind of prediction that they are given
    apply: Callable[[BlackBox, Trial[Any], Sequence[float]], Outcome]
    outcome: Callable[[Any, Trial[Any]], Outcome]  # of what a refitting method returns
    inputs: Mapping[str, Input] = field(default_factory=dict)

    def black_box(self, reference: Reference, parameters: Mapping[str, Any]) -> BlackBox:
        return BlackBox.checked(reference, parameters, self.arguments, self.inputs)

    def method(
        self, reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
    ) -> Method[Any, Outcome]:
        if isinstance(reference.target, type) and hasattr(reference.target, "threshold"):
            raise InputError(
                f"'{reference.name}' looks like an online form. In a study file, list it under "
                f'`methods` with a score, as in {{ score = "lac", form = "{reference.name}" }}, '
                'or with "absolute" for intervals.'
            )
        needs = needed_for(claims)
        if refits(reference):
            (function := BlackBox(reference, Arguments(parameters))).check_call(REFITTING)
            apply = partial(_refit, function, self.outcome)
            return Method(
                apply,
                claims,
                needs | {REFIT, "estimator"},
                False,
                refits=NO_FITS,
                black_box=True,
            )
        function = self.black_box(reference, parameters)
        # A file of quantiles need have no point prediction, for which their middle then stands.
        needs |= function.needs | (set() if LEVELS in function.needs else {self.needs})
        apply = partial(self.apply, function)
        return Method(apply, claims, needs, False, black_box=True, auditable=True)


def needed_for(claims: tuple[Claim, ...]) -> frozenset[str]:
    return frozenset(NEEDED_FOR[claim.grouping] for claim in claims if claim.grouping in NEEDED_FOR)


def refits(reference: Reference) -> bool:
    return reference.first_parameters(len(REFITTING)) == REFITTING


def as_sets(output: Any, p_test: Array) -> Bools:
    return as_array(output, p_test.shape, "a boolean array", lambda array: array.dtype == bool)


def as_intervals(output: Any, prediction_test: Array) -> Array:
    def accepts(array: Array) -> bool:
        return array.dtype.kind in "fiu" and not np.isnan(array).any()

    return as_array(output, (len(prediction_test), 2), "numeric bounds without NaN", accepts)


def as_array(
    output: Any, shape: tuple[int, ...], meaning: str, accepts: Callable[[Array], bool]
) -> Array:
    try:
        array = unmasked(output)
    except (TypeError, ValueError):
        raise WrongOutput(f"expected {meaning}, got a ragged {type(output).__name__}") from None
    if array.shape != shape or not accepts(array):
        got = f"{array.dtype} of shape {array.shape}" if array.ndim else type(output).__name__
        raise WrongOutput(f"expected {meaning} of shape {shape}, got {got}")
    return array


def call_on_rows(function: BlackBox, trial: Trial[Any], predictions: Array, alpha: float) -> Any:
    draw = trial.draw
    given = predictions[draw.calibration[0]], draw.y_calibration[0], predictions[draw.test[0]]
    named = {}
    for name, offer in function.inputs.items():
        if offer.needs in trial.offers:  # or else the parameter keeps its default
            rows = draw.calibration if name.endswith("_cal") else draw.test
            values = offer.of(trial, alpha)
            named[name] = values.take(rows[0], axis=0) if offer.of_rows else values.copy()
    return function(given, alpha, draw.streams[0]("method"), named)


def _sets(function: BlackBox, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    draw, p = trial.draw, trial.predictions.p
    sets = as_sets(call_on_rows(function, trial, p, alphas[0]), p[draw.test[0]])
    tied = np.full((1, 1), _usual_scores_tie(trial, alphas[0]))
    return replace(outcome_of_sets(sets[None], draw), tied=tied)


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
    bounds = as_intervals(call_on_rows(function, trial, point, alphas[0]), tested)[None, None]
    # The function's scores are hidden, so equal residuals stand in for a tie.
    residuals = np.abs(draw.held.y - point)
    tied = np.full((1, 1), np.isin(residuals[draw.test], residuals[draw.calibration]).any())
    lower, upper = np.moveaxis(bounds.astype(float), -1, 0)
    outcome = interval_outcome(draw, within_bounds(bounds, draw.y_test, tested), lower, upper, tied)
    return with_side(outcome, lower, upper, lambda: tested)


def _refit(
    function: BlackBox,
    outcome: Callable[[Any, Trial[Any]], Outcome],
    trial: Trial[Any],
    alphas: Sequence[float],
) -> Outcome:
    assert trial.model.estimator
    draw, n = trial.draw, len(trial.draw.known)
    estimator, x = trial.model.estimator(draw.dealt, draw.streams[0])
    given = estimator, x[:n], draw.known.y, x[n:]
    output = function(given, alphas[0], draw.streams[0]("method"), {})
    return replace(outcome(output, trial), guess=np.full(draw.test.shape, np.nan))


def _own_sets(output: Any, trial: Trial[Ranking]) -> Outcome:
    draw = trial.draw
    like = np.broadcast_to(0, (draw.test.size, len(draw.held.classes)))
    return outcome_of_sets(as_sets(output, like)[None], draw)


def _own_intervals(output: Any, trial: Trial[Forecast]) -> Outcome:
    """The reach of a one-sided interval is measured from a fit on all known rows."""
    draw = trial.draw
    bounds = as_intervals(output, draw.test[0])[None, None]
    lower, upper = np.moveaxis(bounds.astype(float), -1, 0)
    # The predictions are hidden. They lie among the known labels, whose size so stands in.
    covered = within_bounds(bounds, draw.y_test, np.median(np.abs(draw.known.y)))
    outcome = interval_outcome(draw, covered, lower, upper, np.zeros((1, 1), bool))
    return with_side(outcome, lower, upper, lambda: trial.once(on_all_rows).tested)


SETS = Signature(("p_cal", "y_cal", "p_test", "alpha"), "probabilities", _sets, _own_sets)
INTERVALS = Signature(
    ("prediction_cal", "y_cal", "prediction_test", "alpha"), "point", _intervals, _own_intervals
)
