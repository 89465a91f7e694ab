"""A method is a score and a calibrator, and its name says which: `lac-classwise`."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.claims import Claim
from ..core.errors import unknown
from ..core.method import Method, Trial
from ..core.outcome import Outcome
from ..core.parameters import keywords_of, with_defaults
from ..core.ranking import Ranking
from ..core.rows import TIME
from . import calibrators, online, pac
from .calibration import Calibrator, Thresholds
from .mondrian import MONDRIAN, followed_by_mondrian, mondrian

# The suffixes that any score takes. A score without one is calibrated by `calibrators.plain`.
FORMS: dict[str, Callable[..., Calibrator]] = {
    "classwise": calibrators.classwise,
    "weighted": calibrators.weighted,
    MONDRIAN: mondrian,
    "hierarchical": calibrators.hierarchical,
    "pac": pac.pac,
    "rolling": online.rolling,
    "decay": online.decay,
    "aci": online.aci,
    "tracking": online.tracking,
}
# -mondrian may follow any form that does not sort the rows into groups by itself.
FORMS |= {
    f"{name}-{MONDRIAN}": followed_by_mondrian(form)
    for name, form in FORMS.items()
    if form().needs <= {TIME}
}


@dataclass(frozen=True)
class Score:
    function: Callable[..., Any]  # its keyword-only arguments are its parameters
    needs: str  # the kind of prediction that it is computed from
    exact: bool = True  # False if it ties by design, or keeps more labels than it calibrates
    candidate: Callable[..., Any] | None = None  # where test labels are scored in another way
    uncalibrated: Thresholds | None = None  # such a score takes no form and promises nothing
    # For a user's score: the ranking that `function` is applied to, given each row's uniform.
    rescore: Callable[[Ranking, Floats | None], Ranking] | None = None
    random: bool = False  # whether that uses the uniforms
    # For a user's score for intervals, whose `function` takes the trial: what more it needs.
    on_trial: frozenset[str] | None = None
    offset: float = 0  # the manual's score is this much higher than the one that is computed

    @property
    def all_needs(self) -> frozenset[str]:
        return frozenset({self.needs, *(self.on_trial or ())})


@dataclass(frozen=True)
class Rule:
    score: Score
    calibrator: Calibrator
    score_name: str = ""  # empty for a score that takes no forms
    parameters: Mapping[str, Any] = field(default_factory=dict)  # with their defaults

    @property
    def candidate(self) -> Callable[..., Any]:
        return self.score.candidate or self.score.function

    @property
    def claims(self) -> tuple[Claim, ...]:
        claims = self.calibrator.claims
        return claims if self.score.exact else tuple(replace(c, rank=None) for c in claims)

    def as_method(
        self, apply: Callable[["Rule", Trial[Any], Sequence[float]], Outcome]
    ) -> Method[Any]:
        needs, vectorised = (
            self.calibrator.needs | self.score.all_needs,
            self.calibrator.vectorised and not self.score.random,
        )
        return Method(
            partial(_with_recalibration, apply, self),
            self.claims,
            needs,
            vectorised,
            self.score_name,
            parameters=self.parameters,
            wants=self.calibrator.wants,
            fixed=self.calibrator.fixed,
        )


def _with_recalibration(
    apply: Callable[[Rule, Trial[Any], Sequence[float]], Outcome],
    rule: Rule,
    trial: Trial[Any],
    alphas: Sequence[float],
) -> Outcome:
    """On a second file, it also finds what thresholds from that file's own rows would cost."""
    outcome, draw = apply(rule, trial, alphas), trial.draw
    if not (draw.given and rule.calibrator.fixed):
        return outcome
    with warnings.catch_warnings(action="ignore"):  # those rows may be too few, which sizes show
        again = apply(rule, replace(trial, draw=replace(draw, calibration=draw.test)), alphas)
    size = again.extent.mean(axis=-1)
    return replace(
        outcome, recalibrated=np.where(size == (len(draw.held.classes) or np.inf), np.inf, size)
    )


def method_names(scores: Mapping[str, Score]) -> dict[str, tuple[Score, Callable[..., Calibrator]]]:
    """Every name that these scores give, with its score and the maker of its calibrator."""
    names: dict[str, tuple[Score, Callable[..., Calibrator]]] = {}
    for name, score in scores.items():
        fixed = score.uncalibrated
        names[name] = score, partial(_uncalibrated, fixed) if fixed else calibrators.plain
    return names | {
        f"{name}-{form}": (score, make)
        for form, make in FORMS.items()
        for name, score in scores.items()
        if not score.uncalibrated
    }


def _uncalibrated(thresholds: Thresholds) -> Calibrator:
    return Calibrator(thresholds)


def find_rule(scores: Mapping[str, Score], name: str, parameters: Mapping[str, Any]) -> Rule:
    if name not in (names := method_names(scores)):
        raise unknown("method", name, names)
    base, make = names[name]
    score, of_form = with_parameters(base, make, parameters, name)
    own = next(key for key in scores if scores[key] is base)
    return Rule(
        score,
        make(**of_form),
        "" if score.uncalibrated else own,
        getattr(score.function, "keywords", {}) | of_form,
    )


def with_parameters(
    score: Score, form: Callable[..., Any], parameters: Mapping[str, Any], name: str
) -> tuple[Score, dict[str, Any]]:
    """Each parameter goes to the form if that declares it, and otherwise to the score."""
    owner, declared = f"method '{name}'", keywords_of(form)
    of_form = {key: value for key, value in parameters.items() if key in declared}
    others = {key: value for key, value in parameters.items() if key not in declared}
    return configured(score, others, owner, declared), with_defaults(form, of_form, owner)


def configured(
    score: Score, given: Mapping[str, Any], owner: str, also: Iterable[str] = ()
) -> Score:
    values = with_defaults(score.function, given, owner, also)
    return replace(score, function=partial(score.function, **values)) if values else score
