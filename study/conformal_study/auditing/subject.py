"""The function under audit, reduced to one question: which test rows does it miss?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Ints
from ..core.errors import USER_FAULTS, InputError, RunError, describe, unknown
from ..engine.isolation import machine_fault
from ..methods.custom import BlackBox, as_intervals, as_sets
from ..methods.direct import check_direct, predict_sets
from ..methods.intervals import absolute_intervals, within_bounds
from ..methods.rules import method_names
from ..methods.sets import SCORES
from ..tasks.classification import CLASSIFICATION
from ..tasks.regression import REGRESSION
from ..tasks.task import Task
from . import intervals, sets
from .situation import Rows, Scale, Situation


class Refusal(Exception):
    """The function raised; the message describes its exception."""


@dataclass(frozen=True)
class Kind:
    """What differs between auditing sets and auditing intervals."""

    task: Task
    situations: Callable[[Scale, np.random.Generator], Iterator[Situation]]
    builtin: Callable[[str], Callable[..., Any]]
    checked: Callable[[Any, Array], Array]  # the output, given the test predictions
    covers: Callable[[Array, Array, Array], Bools]  # of the output, labels and predictions
    covers_code: str  # the same, for a script that replays a counterexample
    imports_code: str
    builtin_code: str


def _builtin_sets(name: str) -> Callable[..., Any]:
    names = method_names(SCORES)
    if name in REGRESSION.methods.defaults and name not in names:
        raise InputError(f"'{name}' gives intervals: add --regression.")
    if name not in names:
        raise InputError(f"{unknown('method', name, names)} Name your own as module:function.")
    check_direct(name)

    def method(p_cal: Array, y_cal: Array, p_test: Array, alpha: float, rng: Any) -> Bools:
        return predict_sets(name, p_cal, y_cal, p_test, alpha, rng=rng)

    return method


SETS = Kind(
    CLASSIFICATION,
    sets.situations,
    _builtin_sets,
    as_sets,
    lambda output, y, p: output[np.arange(len(y)), y],
    "output[np.arange(len(test)), y[test]]",
    "",
    "from functools import partial\nimport conformal_study as cs\n"
    "method = partial(cs.predict_sets, {name!r})",
)


def _builtin_intervals(name: str) -> Callable[..., Any]:
    if name != "absolute":
        raise InputError(
            f"'{name}' cannot be audited: give module:function, or 'absolute', the one built-in "
            "regression method that needs no more than point predictions."
        )
    return absolute_intervals


INTERVALS = Kind(
    REGRESSION,
    intervals.situations,
    _builtin_intervals,
    as_intervals,
    within_bounds,
    "within_bounds(output, y[test], predictions[test])",
    "from conformal_study.methods.intervals import within_bounds\n",
    "from conformal_study.methods.intervals import absolute_intervals as method",
)


@dataclass(frozen=True)
class Subject:
    function: BlackBox
    kind: Kind
    alpha: float
    rng: np.random.Generator

    def output(self, rows: Rows, calibration: Ints, test: Ints) -> Array:
        """One call with fresh randomness. Raises Refusal or WrongOutput."""
        fresh = np.random.default_rng(self.rng.integers(2**63))
        given = rows.predictions[calibration], rows.y[calibration], rows.predictions[test]
        try:
            output = self.function(given, self.alpha, fresh, {})
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The audit stopped without a verdict, with {fault}.") from error
            raise Refusal(describe(error)) from error
        return self.kind.checked(output, given[2])

    def miss_rate(self, rows: Rows, calibration: Ints, test: Ints) -> float:
        output = self.output(rows, calibration, test)
        return float(np.mean(~self.kind.covers(output, rows.y[test], rows.predictions[test])))
