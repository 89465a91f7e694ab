"""A method is a score and a calibrator, and its name says which: `lac-classwise`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..core.arrays import Floats
from ..core.claims import CLASS, Claim
from ..core.errors import InputError, unknown
from ..core.groupings import count_distinct
from ..core.levels import FLOOR
from ..core.method import Caveat, Fixed, Method, Outcome, Predictions, Trial
from ..core.parameters import keywords_of, with_defaults
from ..core.probabilities import Ranking
from ..core.rows import GROUP, TIME, Rows
from .calibrator import Batched, Calibrator
from .forms import CROSSED, FORMS, PLAIN, SUFFIXES, Form, pac, uncalibrated, without_suffixes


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
    takes_floor: bool = False  # as the third argument of `function`
    by_tail: bool = False  # each end of an interval has a threshold of its own, at α/2

    @property
    def all_needs(self) -> frozenset[str]:
        return frozenset({self.needs, *(self.on_trial or ()), *[FLOOR] * self.takes_floor})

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
        rank = self.fixed.rank if self.fixed and self.score.exact else None
        return tuple(replace(own, rank=own.rank and rank) for own in self.calibrator.claims)

    @property
    def of_a_tail(self) -> Calibrator:
        """What sets each threshold. Two tails share the `delta` of PAC calibration too."""
        fixed = self.calibrator.fixed
        if self.score.by_tail and fixed and fixed.delta:
            return pac(delta=fixed.delta / 2).partitioned(self.calibrator.per)
        return self.calibrator

    @property
    def fixed(self) -> Fixed | None:
        fixed, tail = self.calibrator.fixed, self.of_a_tail.fixed
        if self.score.by_tail and fixed and tail and tail.rank:
            return replace(fixed, rank=partial(_rank_of_both_tails, tail.rank))
        return fixed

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
            fixed=self.fixed,
            reads_features=bool(self.calibrator.covariates),
            storable=not self.score.uncalibrated,
            unmoving=partial(apply, steady) if TIME in self.calibrator.needs else None,
            caveat=self.caveat if self.sorts_groups or self.calibrator.covariates else None,
        )


def _rank_of_both_tails(rank: Callable[[int, float], int], n: int, alpha: float) -> int:
    """The gaps beyond two ranks add up, so coverage has the law that this one rank would give."""
    return 2 * rank(n, alpha / 2) - (n + 1)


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
    outcome = apply(rule, trial, alphas)
    return replace(outcome, counts_groups=True) if rule.sorts_groups else outcome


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
