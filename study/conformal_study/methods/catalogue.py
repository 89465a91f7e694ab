"""The built-in methods by name: a score with a calibrator, or a method that refits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..core.errors import unknown
from ..core.forecast import Forecast
from ..core.method import Method
from ..core.parameters import with_defaults
from ..core.ranking import Ranking
from . import intervals, refit_sets, sets
from .refit_intervals import REFITTING
from .rules import Score, find_rule, method_names, with_parameters


def crossed_scores() -> dict[str, Score]:
    """The scores for sets, under the names of their CV+ methods."""
    return {f"{key}-cv+": score for key, score in sets.SCORES.items() if not score.uncalibrated}


def set_method(name: str, parameters: Mapping[str, Any]) -> Method[Ranking]:
    if name in (crossed := crossed_scores()):
        score, folds = with_parameters(crossed[name], refit_sets.cv_plus, parameters, name)
        return replace(refit_sets.cv_plus(score, **folds), parameters=folds)
    if name not in (names := method_names(sets.SCORES)):
        raise unknown("method", name, [*names, *crossed])
    return sets.as_method(find_rule(sets.SCORES, name, parameters), f"{name} {parameters}")


def interval_method(name: str, parameters: Mapping[str, Any]) -> Method[Forecast]:
    if name in REFITTING:
        values = with_defaults(REFITTING[name], parameters, f"method '{name}'")
        return replace(REFITTING[name](**values), parameters=values)
    if name not in (names := method_names(intervals.SCORES)):
        raise unknown(
            "regression method",
            name,
            [*intervals.SCORES, *REFITTING, *list(names)[len(intervals.SCORES) :]],
        )
    return intervals.as_method(find_rule(intervals.SCORES, name, parameters))
