"""A user's online form: a class with the methods `threshold()` and `update(scores, thresholds)`."""

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..core.claims import Claim
from ..core.errors import InputError, unknown
from ..core.forecast import Forecast
from ..core.method import Method
from ..core.parameters import keywords_of
from ..core.ranking import Ranking
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference, find_reference
from . import intervals, sets
from .calibration import Calibrator
from .custom import WrongOutput, needed_for
from .following import Start, online
from .mondrian import MONDRIAN, in_each_subgroup
from .rules import Rule, Score, configured
from .user_bands import Inputs, users_band
from .user_scores import users_score

Parameters = Mapping[str, Any]
_ARGUMENTS = ("scores", "alpha")


@dataclass(frozen=True)
class UsersForm:
    reference: Reference
    mondrian: bool
    claims: tuple[Claim, ...]  # those that its entry states

    def declares(self, parameter: str) -> bool:
        return parameter in self.reference.parameters_after(len(_ARGUMENTS))


def find_form(given: Any, claims: tuple[Claim, ...]) -> UsersForm:
    target = given.removesuffix(f"-{MONDRIAN}") if isinstance(given, str) else given
    reference = find_reference(target)
    for name in ("threshold", "update") if isinstance(reference.target, type) else ():
        if not callable(getattr(reference.target, name, None)):
            raise InputError(
                f"The form '{reference.name}' has no method {name}. It needs threshold() and "
                "update(scores, thresholds)."
            )
    return UsersForm(reference, target != given, claims)


def set_method(score: str | Reference, form: UsersForm, parameters: Parameters) -> Method[Ranking]:
    rule = _rule(sets.SCORES, users_score, score, form, parameters)
    method = sets.as_method(rule, f"{rule.score_name} {form.reference.name} {rule.parameters}")
    return replace(method, black_box=True)


def interval_method(
    offered: Inputs, score: str | Reference, form: UsersForm, parameters: Parameters
) -> Method[Forecast]:
    rule = _rule(intervals.SCORES, partial(users_band, offered), score, form, parameters)
    return replace(intervals.as_method(rule), black_box=True)


def _rule(
    builtin: Mapping[str, Score],
    users: Callable[[Reference, Parameters], Score],
    given: str | Reference,
    form: UsersForm,
    parameters: Parameters,
) -> Rule:
    """A parameter goes to the score if that takes it, unless the form declares it too."""

    def of_score(takes: Callable[[str], bool]) -> dict[str, Any]:
        return {key: v for key, v in parameters.items() if takes(key) and not form.declares(key)}

    if isinstance(given, Reference):
        name, own = given.name, of_score(given.accepts)
        score = users(given, own)
    elif given in (known := [key for key in builtin if not builtin[key].uncalibrated]):
        name, own = given, of_score(keywords_of(builtin[given].function).__contains__)
        score = configured(builtin[given], own, f"score '{given}'")
    else:
        raise unknown("score", given, known)
    of_form = {key: value for key, value in parameters.items() if key not in own}
    calibrator = _calibrator(form, of_form, score.offset)
    return Rule(score, calibrator, name, getattr(score.function, "keywords", {}))


def _calibrator(form: UsersForm, parameters: Parameters, offset: float) -> Calibrator:
    """The class sees the manual's scores, which are `offset` above the computed ones."""
    random = form.declares("rng") and "rng" not in parameters
    form.reference.check_call(_ARGUMENTS, {**parameters, **({"rng": None} if random else {})})
    found = online(partial(_Tracker, form.reference, Arguments(parameters), random, offset), ())
    if form.mondrian:
        found = in_each_subgroup(found)
    return replace(found, claims=form.claims, needs=found.needs | needed_for(form.claims))


class _Tracker:
    def __init__(
        self,
        reference: Reference,
        parameters: Parameters,
        random: bool,
        offset: float,
        start: Start,
    ) -> None:
        draw = start.scored.draw
        rng = draw.streams[0](f"form from row {draw.test[0, 0]}")  # so that subgroups differ
        seed_globals(int(rng.integers(2**32)))
        own = {**parameters, **({"rng": rng} if random else {})}
        self._form = reference.target(start.scores + offset, start.alpha, **own)
        self._offset, self._given = offset, {math.inf: math.inf}

    def threshold(self) -> float:
        given = self._form.threshold()
        given = given.item() if isinstance(given, np.ndarray) and given.size == 1 else given
        if not isinstance(given, Real) or math.isnan(given):
            raise WrongOutput(f"threshold() must return one number, not {reprlib.repr(given)}")
        q = _largest_below(float(given), self._offset)
        self._given[q] = float(given)
        return q

    def update(self, scores: list[float], thresholds: list[float]) -> None:
        given = np.array([self._given[q] for q in thresholds])
        self._form.update(np.array(scores) + self._offset, given)


def _largest_below(threshold: float, offset: float) -> float:
    """The largest score that is at most `threshold` once `offset` is added, which rounds.

    >>> _largest_below(-0.1 + 1, 1) >= -0.1
    True
    """
    if not offset or math.isinf(threshold):
        return threshold
    score = threshold - offset + math.ulp(threshold) / 2
    while score + offset > threshold:
        score = math.nextafter(score, -math.inf)
    return score
