"""A method is a score and a calibrator, and its name says which: `lac-classwise`."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.claims import CLASS, Claim
from ..core.errors import InputError, unknown
from ..core.groupings import count_distinct
from ..core.method import Caveat, Method, Outcome, Predictions, Trial
from ..core.parameters import keywords_of, with_defaults
from ..core.probabilities import Ranking
from ..core.rows import GROUP, TIME, Rows
from .calibrator import Batched, Calibrator
from .forms import CROSSED, FORMS, PLAIN, SUFFIXES, Form, uncalibrated, without_suffixes


@dataclass(frozen=True)
class Score:
    function: Callable[..., Any]  # its keyword-only arguments are its parameters
    needs: str  # the kind of prediction that it is computed from
    exact: bool = True  # False if it ties by design, or keeps more labels than it calibrates
    candidate: Callable[..., Any] | None = None  # where test labels are scored in another way
    uncalibrated: Batched | None = None  # such a score takes no form and promises nothing
    # For a user's score: the ranking that `function` is applied to, given each row's uniform.
    rescore: Callable[[Ranking, Floats | None], Ranking] | None = None
    random: bool = False  # whether that uses the uniforms
    # For a user's score for intervals, whose `function` takes the trial: what more it needs.
    on_trial: frozenset[str] | None = None
    offset: float = 0  # the manual's score is this much higher than the one that is computed

    @property
    def all_needs(self) -> frozenset[str]:
        return frozenset({self.needs, *(self.on_trial or ())})

    @property
    def parameters(self) -> dict[str, Any]:
        """Of a built-in one, with their defaults."""
        return getattr(self.function, "keywords", {})


@dataclass(frozen=True, eq=False)
class Rule:
    score: Score
    calibrator: Calibrator
    score_name: str = ""
    form_name: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)  # with their defaults

    @property
    def candidate(self) -> Callable[..., Any]:
        return self.score.candidate or self.score.function

    @property
    def claims(self) -> tuple[Claim, ...]:
        claims = self.calibrator.claims
        return claims if self.score.exact else tuple(replace(c, rank=None) for c in claims)

    @property
    def sorts_groups(self) -> bool:
        """Its theorem is about the groups in each class or subgroup, and not about their rows."""
        return bool(self.calibrator.per) and GROUP in self.calibrator.needs

    def caveat(self, rows: Rows, n: int, alpha: float) -> Caveat | None:
        if self.calibrator.covariates:
            rows.once(self.calibrator.covariates)  # so that wrong ones are refused before any seed
        return divided_groups(rows, self.calibrator.per) if self.sorts_groups else None

    def as_method(
        self, apply: Callable[["Rule", Trial[Predictions], Sequence[float]], Outcome]
    ) -> Method[Predictions, Outcome]:
        steady = replace(self, calibrator=Form(per=self.calibrator.per).calibrator())
        return Method(
            apply=partial(_outcome, apply, self),
            claims=self.claims,
            needs=self.calibrator.needs | self.score.all_needs,
            vectorised=bool(self.calibrator.batched) and not self.score.random,
            score="" if self.score.uncalibrated else self.score_name,
            form=self.form_name,
            parameters=self.parameters,
            wants=self.calibrator.wants,
            fixed=self.calibrator.fixed,
            reads_features=bool(self.calibrator.covariates),
            storable=not self.score.uncalibrated,
            unmoving=partial(apply, steady) if TIME in self.calibrator.needs else None,
            caveat=self.caveat if self.sorts_groups or self.calibrator.covariates else None,
        )


def divided_groups(rows: Rows, per: Iterable[str]) -> Caveat | None:
    """A group with many rows of one part would count for more than -hierarchical allows."""
    for part in per:
        assert rows.groups is not None
        codes = rows.combinations.codes if rows.combinations and part != CLASS else rows.y
        if count_distinct(rows.groups, codes) > count_distinct(rows.groups):
            remedy = f"use -hierarchical without a threshold for each {part}"
            return Caveat(f"some groups have rows in more than one {part}", remedy, unmet=True)
    return None


def _outcome(
    apply: Callable[[Rule, Trial[Predictions], Sequence[float]], Outcome],
    rule: Rule,
    trial: Trial[Predictions],
    alphas: Sequence[float],
) -> Outcome:
    """On a second file, it also finds what thresholds from that file's own rows would cost."""
    outcome, draw = apply(rule, trial, alphas), trial.draw
    if rule.sorts_groups:
        outcome = replace(outcome, counts_groups=True)
    if not (draw.given and rule.calibrator.fixed):
        return outcome
    on_itself = replace(draw, calibration=draw.test, clock=None)
    with warnings.catch_warnings(action="ignore"):  # those rows may be too few, which sizes show
        size = apply(rule, replace(trial, draw=on_itself), alphas).extent.mean(axis=-1)
    return replace(
        outcome, recalibrated=np.where(size == (len(draw.held.classes) or np.inf), np.inf, size)
    )


def read_name(
    scores: Mapping[str, Score], name: str, others: Iterable[str] = ()
) -> tuple[str, Form]:
    """The score and the form of a built-in method. A misspelt name may have meant the `others`."""
    score, form = without_suffixes(name)
    if score in scores and scores[score].uncalibrated and form != Form():
        raise InputError(f"'{score}' is not calibrated, so it has no threshold for a form to set.")
    if score in scores:
        return score, form
    start = score.rpartition("-")[0]
    if (known := without_suffixes(start)[0]) in scores and not scores[known].uncalibrated:
        longer = (own for own in scores if own.startswith(f"{start}-"))
        raise unknown("method", score, [*longer, *(f"{start}-{suffix}" for suffix in SUFFIXES)])
    raise unknown("method", score or name, [*scores, *others])


def find_rule(scores: Mapping[str, Score], name: str, parameters: Mapping[str, Any]) -> Rule:
    key, form = read_name(scores, name)
    if form.rule == CROSSED:
        raise InputError(f"'{name}' refits the model, so it runs only in a study.")
    score, of_form = with_parameters(scores[key], FORMS[form.rule], parameters, name)
    return Rule(
        score=score,
        calibrator=uncalibrated(own) if (own := score.uncalibrated) else form.calibrator(**of_form),
        score_name=key,
        form_name=form.name,
        parameters=score.parameters | of_form,
    )


def read_form(name: object) -> Form:
    """The `form` of an entry."""
    if name == PLAIN:
        return Form()
    rest, form = without_suffixes(str(name))
    if rest or not name:
        raise unknown("form", rest.rpartition("-")[2], (PLAIN, *SUFFIXES))
    return form


def with_parameters(
    score: Score, form: Callable[..., Any], parameters: Mapping[str, Any], name: str
) -> tuple[Score, dict[str, Any]]:
    """Each parameter goes to the form if that declares it, and otherwise to the score."""
    owner = f"method '{name}'"
    others, of_form = shared_out(form, parameters, owner)
    return configured(score, others, owner, keywords_of(form)), of_form


def shared_out(
    form: Callable[..., Any], parameters: Mapping[str, Any], owner: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that the form does not declare, and those that it does, with its defaults."""
    of_form = {key: value for key, value in parameters.items() if key in keywords_of(form)}
    others = {key: value for key, value in parameters.items() if key not in of_form}
    return others, with_defaults(form, of_form, owner)


def configured(
    score: Score, given: Mapping[str, Any], owner: str, also: Iterable[str] = ()
) -> Score:
    values = with_defaults(score.function, given, owner, also)
    return replace(score, function=partial(score.function, **values)) if values else score
