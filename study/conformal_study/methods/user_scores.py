"""A user's score, `score(p) -> (rows, K)`, which the built-in forms calibrate.

Its negative takes the place of the probabilities. LAC then keeps the labels of low score, so the
user's score runs on the same fast path as a built-in one.
"""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError
from ..core.probabilities import Ranking
from ..core.rows import CLASSES
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference, find_reference, is_users
from . import scores
from .calibrator import Calibrator
from .direct import sets_of
from .forms import CROSSED, FORMS, PLAIN
from .rules import Rule, Score, read_form, shared_out
from .user_methods import as_array


def for_an_audit(
    entry: Mapping[str, Any], at_hand: frozenset[str]
) -> tuple[str, Reference, Calibrator, dict[str, Any]]:
    """An entry's name, its score, its form, and the parameters of its score."""
    given = {key: value for key, value in entry.items() if key not in ("score", "form", "label")}
    if is_users(name := entry.get("form", PLAIN)):
        raise InputError("Your own form needs rows in time order, so it runs only in a study.")
    form, reference = read_form(name), find_reference(entry["score"])
    if form.rule == CROSSED or form.calibrator().needs - at_hand:
        raise InputError(
            f"The form '{name}' needs more than a model's outputs, so it runs only in a study."
        )
    own, of_form = shared_out(FORMS[form.rule], given, f"form '{name}'")
    label = reference.name if name == PLAIN else f"{reference.name}-{name}"
    return label, reference, form.calibrator(**of_form), own


def as_function(entry: Mapping[str, Any]) -> Callable[..., Bools]:
    """The entry `{"score": ..., "form": ...}` as a method with the signature of a user's."""
    name, reference, calibrator, parameters = for_an_audit(entry, frozenset({CLASSES}))
    rule = Rule(users_score(reference, parameters), calibrator)

    def method(p_cal: Array, y_cal: Array, p_test: Array, alpha: float, rng: Any = None) -> Bools:
        with reference.importable():
            return sets_of(rule, p_cal, y_cal, p_test, alpha, rng)

    method.__name__ = name
    return method


def users_score(reference: Reference, parameters: Mapping[str, Any]) -> Score:
    random = "u" in reference.parameters_after(1).keys() - parameters.keys()
    reference.check_call(("p",), {**parameters, **({"u": None} if random else {})})
    rescore = _Rescore(reference, Arguments(parameters), random)
    return Score(scores.lac, "probabilities", rescore=rescore, random=random)


@dataclass(frozen=True)
class _Rescore:
    """Copies in other processes are equal, so that a pool's scores are computed once in each."""

    reference: Reference = field(compare=False)
    parameters: Mapping[str, Any] = field(compare=False)
    random: bool
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    def __call__(self, ranking: Ranking, u: Floats | None) -> Ranking:
        seed_globals(0)  # many seeds may share this call, so only `u` can differ between them
        named = {"u": np.copy(u)} if self.random else {}  # type: ignore[arg-type]
        output = self.reference.target(ranking.p.copy(), **self.parameters, **named)
        found = as_array(output, ranking.p.shape, "scores without NaN", _are_scores)
        return Ranking(np.negative(found, dtype=float, order="C"), ranking.y)


def _are_scores(array: Array) -> bool:
    return array.dtype.kind in "biuf" and not np.isnan(array).any()
