"""A user's method: one function, called the same way in a study and in an audit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Bools
from ..outcome import Outcome
from ..streams import seed_globals
from ..usercode.reference import Reference
from .method import Trial
from .rank_rule import thresholds
from .ranking import Ranking


class WrongOutput(TypeError):
    """The function returned, but not what the signature promises."""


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


def as_array(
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


def as_sets(output: Any, p_test: Array) -> Bools:
    return as_array(output, p_test.shape, "a boolean array", lambda array: array.dtype == bool)


def apply_sets(function: BlackBox, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    p, y, (calibration,), (test,) = trial.predictions.p, trial.y, trial.calibration, trial.test
    p_test, rng = p[test], trial.streams[0]("method")
    sets = as_sets(function(p[calibration], y[calibration], p_test, alphas[0], rng), p_test)
    tied = _may_tie(trial, alphas[0])
    return Outcome(
        sets[np.arange(len(test)), y[test]][None, None],
        sets.sum(axis=1)[None, None],
        np.full((1, 1), tied),
        None if trial.truth is None else (sets * trial.truth).sum(axis=1)[None, None],
    )


def _may_tie(trial: Trial[Ranking], alpha: float) -> bool:
    """The function's scores are hidden, so look for a tie in those that are usual.

    Cumulative scores tie for every label that ranks last, which matters only at the threshold.
    """
    cal, test = (trial.predictions.true.of(rows[0]) for rows in (trial.calibration, trial.test))
    cumulative = [(-cal.below, -test.below), (cal.above + cal.p, test.above + test.p)]
    at_threshold = any(thresholds(own, [alpha])[0] in tested for own, tested in cumulative)
    return at_threshold or bool(np.isin(test.p, cal.p).any())
