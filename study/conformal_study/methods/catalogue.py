"""From the name or entry of a method for sets or intervals to the method that a study runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from ..core.claims import Claim
from ..core.errors import unknown
from ..core.method import Method, Outcome, Predictions, Trial
from ..core.parameters import keywords_of, with_defaults
from ..usercode.reference import Reference, is_users
from .forms import CROSSED, FORMS
from .rules import (
    Rule,
    Score,
    configured,
    find_rule,
    read_form,
    read_name,
    shared_out,
    with_parameters,
)
from .user_forms import find_form

Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Catalogue(Generic[Predictions]):
    scores: Mapping[str, Score]
    users_score: Callable[[Reference, Parameters], Score]
    apply: Callable[[Rule, Trial[Predictions], Sequence[float]], Outcome]
    crossed: Callable[..., Method[Predictions, Outcome]]  # CV+, given a score
    refitting: Mapping[str, Callable[..., Method[Predictions, Outcome]]] = field(
        default_factory=dict
    )

    def builtin(self, name: str, parameters: Parameters) -> Method[Predictions, Outcome]:
        if name in self.refitting:
            values = with_defaults(self.refitting[name], parameters, f"method '{name}'")
            return replace(self.refitting[name](**values), parameters=values)
        key, form = read_name(self.scores, name, self.refitting)
        if form.rule != CROSSED:
            return find_rule(self.scores, name, parameters).as_method(self.apply)
        score, folds = with_parameters(self.scores[key], self.crossed, parameters, name)
        return replace(self.crossed(score, **folds), parameters=folds)

    def composed(
        self, score: str | Reference, form: Any, parameters: Parameters, claims: tuple[Claim, ...]
    ) -> Method[Predictions, Outcome]:
        """Of a `score` and a `form`, of which one or both are the user's."""
        if is_users(form):
            rule = self._with_users_form(score, form, parameters, claims)
            return replace(rule.as_method(self.apply), black_box=True, storable=False)
        assert isinstance(score, Reference)
        found = read_form(form)
        make = self.crossed if found.rule == CROSSED else FORMS[found.rule]
        own, of_form = shared_out(make, parameters, f"form '{form}'")
        users = self.users_score(score, own)
        if found.rule == CROSSED:
            return self.crossed(users, **of_form)
        rule = Rule(users, found.calibrator(**of_form), score.name, found.name, of_form)
        return rule.as_method(self.apply)

    def _with_users_form(
        self, given: str | Reference, entry: Any, parameters: Parameters, claims: tuple[Claim, ...]
    ) -> Rule:
        """A parameter goes to the score if that takes it, unless the form declares it too."""
        form = find_form(entry)

        def of_score(takes: Callable[[str], bool]) -> dict[str, Any]:
            return {k: v for k, v in parameters.items() if takes(k) and not form.declares(k)}

        if isinstance(given, Reference):
            name, own = given.name, of_score(given.accepts)
            score = self.users_score(given, own)
        elif given in (known := [key for key, one in self.scores.items() if not one.uncalibrated]):
            name, own = given, of_score(keywords_of(self.scores[given].function).__contains__)
            score = configured(self.scores[given], own, f"score '{given}'")
        else:
            raise unknown("score", given, known)
        of_form = {key: value for key, value in parameters.items() if key not in own}
        calibrator = form.calibrator(of_form, claims, score.offset)
        return Rule(score, calibrator, name, form.reference.name, score.parameters)
