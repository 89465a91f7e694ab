"""What the answer says of whole distributions, in as few words for eleven levels as for one."""

import math
from collections.abc import Sequence

from ...core.levels import LEVELS, as_percent
from ...core.method import NEGATIVE
from ...inference.analysis import Analysis
from ...inference.as_given import lean, on_all_rows, too_little
from ...inference.evidence.one_series import lags
from ...inference.findings import SummaryRow
from ..phrases import aside, joined, percent, setting, unrounded
from .evidence import wording
from .findings import called, where

_MOST_MODELS, _MOST_LEVELS = 2, 3  # that are named
_MANY_NEGATIVE = 0.1  # of the lower bounds


def as_they_stand(analysis: Analysis) -> str:
    """Of many models, it speaks of the best one, and counts those of the others that fall short."""
    given = sorted(_given(analysis), key=lambda row: _score(analysis, row))
    if len(given) <= _MOST_MODELS:
        said = [_on_one_model(analysis, row) for row in given]
    else:
        short = sum(bool(too_little(row)) for row in given[1:])
        others = f"Of the {len(given) - 1:,} others, {short:,} cover too little at some level."
        said = [_on_one_model(analysis, given[0]), others]
    return " ".join(f"As they stand, t{own[1:]}" if own is said[0] else own for own in said)


def _given(analysis: Analysis) -> list[SummaryRow]:
    as_given = analysis.task.methods.as_given
    rows = (row for row in analysis.own_rows if row.seeds and analysis.is_leading(row))
    return [row for row in rows if as_given and row.method == as_given.method]


def _score(analysis: Analysis, row: SummaryRow) -> float:
    return math.inf if math.isnan(own := row.mean(analysis.quantities.of_levels[0].name)) else own


def _on_one_model(analysis: Analysis, row: SummaryRow) -> str:
    whole, model = on_all_rows(row), row.arm.model
    whose = f" of {model}" if model in analysis.manifest.rivals else ""
    short = too_little(row)
    said = (
        f"The {as_percent(row.arm.alpha)}% intervals{whose}{where(analysis, row, model=False)} "
        f"cover {percent(whole.aim.mean.value, 2)} of the true values"
    )
    if row.shuffled:
        tested = f"those that are tested{wording(analysis, row).tested}"
        said += f", and {percent(row.aim.mean.value, 2)} of {tested}"
    found = f"cover too little at {_named(short, row)}" if short else "fall short at no level"
    if not short and any(lags(on_all_rows(own)) for own in row.levels if own.seeds):
        found += " by more than chance explains"
    said += f". They {found}, and {_runs(row)}."
    if crossing := row.cell.facts["crossing"].get(model if whose else ""):
        said += f" In {crossing:,} of them the quantiles cross."
    return said


def _named(some: Sequence[SummaryRow], row: SummaryRow) -> str:
    """Some of the row's levels, such as "the levels from 70% to 98%"."""
    every, alphas = [own.arm.alpha for own in row.levels], [own.arm.alpha for own in some]
    names = [f"{as_percent(alpha)}%" for alpha in sorted(alphas, reverse=True)]
    if len(alphas) == len(every) > 1:
        return "every level"
    if len(alphas) <= _MOST_LEVELS:
        return f"the level{'s' * (len(names) > 1)} {joined(names)}"
    between = sum(min(alphas) <= alpha <= max(alphas) for alpha in every)
    which = "the" if between == len(alphas) else f"{len(alphas)} of the {between}"
    return f"{which} levels from {names[0]} to {names[-1]}"


def _runs(row: SummaryRow) -> str:
    if not (above := lean(row)):
        return "run neither high nor low"
    runs, side = ("low", "above") if above > 0 else ("high", "below")
    if 0.5 not in row.cell.facts[LEVELS]:
        return f"run {runs}: most of the true values that they miss lie {side} them"
    share = percent(0.5 + abs(above), 2)
    return f"run {runs}: {share} of the true values lie {side} the median"


def on_the_best(analysis: Analysis) -> str:
    """By its score alone. The advice that follows also asks who covers enough."""
    decision, *others = analysis.decisions
    best = min(decision.rows, key=lambda row: _score(analysis, row))
    if others or math.isinf(score := _score(analysis, best)) or len(decision.rows) == 1:
        return ""
    given = [row for row in _given(analysis) if row.arm.setting == best.arm.setting]
    tested = wording(analysis, best).tested
    said = (
        f"The best weighted interval score (WIS){tested}, which counts widths and misses at all "
        f"levels, is {unrounded(score, 2)}"
    )
    if best in given:
        name = setting(analysis.manifest, model=best.arm.model)
        whose = best.arm.model if best.arm.model in analysis.manifest.rivals else f"the {name}"
        return f"{said}, for {whose} without any repair."
    before = (f"{unrounded(_score(analysis, row), 2)} without that repair" for row in given)
    return f"{said}, for {called(analysis, best)}{aside(next(before, ''))}."


def on_negative_bounds(analysis: Analysis) -> str:
    """Of the recommended methods, or else of all. Nothing if there is a floor."""
    rows = [row for row in analysis.own_rows if row in analysis.chosen] or analysis.own_rows
    rows = [row for row in rows if row.in_first_seed(NEGATIVE) >= _MANY_NEGATIVE]
    if not rows:
        return ""
    row = max(rows, key=lambda own: own.in_first_seed(NEGATIVE))
    level = f" at α = {row.arm.alpha:g}" * (len(analysis.manifest.alphas) > 1)
    return (
        f"No label is negative, but {percent(row.in_first_seed(NEGATIVE), 2)} of the lower bounds "
        f"of {row.method} are{level}. If no label can be, pass --floor 0."
    )
