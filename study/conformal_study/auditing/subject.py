"""The function under audit, reduced to one question: which test rows does it miss?"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools
from ..core.errors import USER_FAULTS, InputError, RunError, describe, unknown, warn
from ..core.rows import FEATURES
from ..core.streams import globals_restored
from ..engine.isolation import machine_fault
from ..methods import user_bands, user_scores
from ..methods.custom import BlackBox, Signature, as_intervals, as_sets, refits
from ..methods.direct import check_direct, sets_of
from ..methods.intervals import SCORES as INTERVAL_SCORES
from ..methods.intervals import absolute_intervals, within_bounds
from ..methods.rules import find_rule, method_names
from ..methods.sets import SCORES
from ..tasks.conformal import INTERVAL_METHODS, SET_METHODS
from ..usercode.reference import find_reference, is_builtin, short_name
from . import intervals, sets
from .situation import Call, Pool, Scale, Situation

# A function, its module:name, a built-in name, or an entry {"score": ..., "form": ...}.
Auditable = Callable[..., Any] | str | Mapping[str, Any]


class Refusal(Exception):
    """The function raised; the message describes its exception."""


@dataclass(frozen=True)
class Kind:
    """What differs between auditing sets and auditing intervals."""

    noun: str
    users: Signature
    situations: Callable[[Scale, np.random.Generator], Iterator[Situation]]
    with_gap: Callable[[int, int], Pool]
    easy: Callable[[int, np.random.Generator], Pool]
    says_nothing: Callable[[Array, Pool], Bools]  # of each test row's output
    nothing_said: str
    builtin: Callable[[str], Callable[..., Any]]
    checked: Callable[[Any, Array], Array]  # the output, given the test predictions
    covers: Callable[[Array, Array, Array], Bools]  # of the output, labels and predictions
    covers_code: str  # the same, for a script that replays a counterexample
    imports_code: str
    builtin_code: str
    scores: ModuleType  # whose `as_function` makes a method of a user's score


def _builtin_sets(name: str) -> Callable[..., Any]:
    names = method_names(SCORES)
    if name in INTERVAL_SCORES and name not in names:
        raise InputError(f"'{name}' gives intervals: add --regression.")
    if name not in names:
        raise InputError(f"{unknown('method', name, names)} Name your own as module:function.")
    check_direct(name)
    rule = find_rule(SCORES, name, {})

    def method(p_cal: Array, y_cal: Array, p_test: Array, alpha: float, rng: Any) -> Bools:
        return sets_of(rule, p_cal, y_cal, p_test, alpha, rng)

    return method


SETS = Kind(
    "sets",
    SET_METHODS,
    sets.situations,
    sets.with_gap,
    sets.easy,
    sets.says_nothing,
    "sets are full or empty",
    _builtin_sets,
    as_sets,
    lambda output, y, p: output[np.arange(len(y)), y],
    "output[np.arange(len(test)), y[test]]",
    "",
    "from functools import partial\nimport conformal_study as cs\n"
    "method = partial(cs.predict_sets, {name!r})",
    user_scores,
)


def _builtin_intervals(name: str) -> Callable[..., Any]:
    if name != "absolute":
        raise InputError(
            f"'{name}' cannot be audited: give module:function, or 'absolute', the one built-in "
            "regression method that needs no more than point predictions."
        )
    return absolute_intervals


INTERVALS = Kind(
    "intervals",
    INTERVAL_METHODS,
    intervals.situations,
    intervals.with_gap,
    intervals.easy,
    intervals.says_nothing,
    "intervals are empty or wider than the range of y",
    _builtin_intervals,
    as_intervals,
    within_bounds,
    "within_bounds(output, y[test], predictions[test])",
    "from conformal_study.methods.intervals import within_bounds\n",
    "from conformal_study.methods.intervals import absolute_intervals as method",
    user_bands,
)


@dataclass(frozen=True)
class Subject:
    function: BlackBox
    kind: Kind
    alpha: float
    rng: np.random.Generator

    @property
    def asks(self) -> set[str]:
        """The named inputs that it takes, such as "spread"."""
        return {_input_of(parameter) for parameter in self.function.inputs}

    def output(self, rows: Pool, call: Call) -> Array:
        """One call with fresh randomness. Raises Refusal or WrongOutput."""
        calibration, test, _ = call
        rng = self.rng
        if self.function.reference.takes("rng"):  # it must not get hold of the audit's own
            rng = np.random.default_rng(rng.integers(2**63))
        tested = rows.predictions.take(test, axis=0)
        given = rows.predictions.take(calibration, axis=0), rows.y[calibration], tested
        named = {
            name: rows.named[_input_of(name)][calibration if name.endswith("_cal") else test]
            for name in self.function.inputs
        }
        try:
            output = self.function(given, self.alpha, rng, named)
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The audit stopped without a verdict, with {fault}.") from error
            raise Refusal(describe(error)) from error
        return self.kind.checked(output, tested)

    def miss_rate(self, rows: Pool, call: Call) -> float:
        output, test = self.output(rows, call)[call.judged], call.test[call.judged]
        covered = self.kind.covers(output, rows.y[test], rows.predictions.take(test, axis=0))
        return (len(test) - int(np.count_nonzero(covered))) / len(test)


def subject_of(
    method: Auditable, regression: bool, alpha: float, rng: np.random.Generator
) -> Subject:
    kind = INTERVALS if regression else SETS
    if isinstance(method, Mapping):
        if "score" not in method:
            raise InputError('A method given as a dict needs a score, as in {"score": function}.')
        method = kind.scores.as_function(method)
    target = kind.builtin(method) if isinstance(method, str) and is_builtin(method) else method
    users = kind.users
    # An audit's rows have predictions but no features.
    offered = {name: offer for name, offer in users.inputs.items() if offer.needs != FEATURES}
    refitting = refits(reference := find_reference(target))
    if refitting or FEATURES in users.black_box(reference, {}).needs:
        wish = "refits the model" if refitting else "needs features"
        raise InputError(
            f"'{reference.name}' {wish}, and an audit has only predictions to give it. "
            f"Judge it in a study instead, with: conformal-study run --method {reference.name}"
            + (" --regression" if regression else "")
        )
    if reference.first_parameters(3) == ("score_cal", "y_cal", "score_test"):
        warn(
            f"An audit takes '{reference.name}' for a method of sets or intervals. If it flags "
            "rows by their scores, this audit says nothing about it: judge it with run --scores."
        )
    function = replace(users, inputs=offered).black_box(reference, {})
    return Subject(function, kind, alpha, rng)


def name_of(method: Auditable, subject: Subject) -> str:
    return subject.function.reference.name if isinstance(method, Mapping) else short_name(method)


@contextmanager
def calling(subject: Subject) -> Iterator[None]:
    """The context in which to call it: quietly, and without a trace in the global generators."""
    with (
        globals_restored(),
        subject.function.reference.importable(),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _input_of(parameter: str) -> str:
    return parameter.rpartition("_")[0]
