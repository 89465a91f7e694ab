"""What the answer says of whole distributions, in as few words for eleven levels as for one."""

import math
from collections.abc import Iterator, Sequence

from ...core.levels import LEVELS, as_percent
from ...core.method import NEGATIVE
from ...inference.analysis import Analysis
from ...inference.as_given import doubtful, lean, on_all_rows, too_little, too_much
from ...inference.evidence.one_series import lags
from ...inference.findings import SummaryRow
from ..phrases import aside, continuing, counted, joined, percent, setting, unrounded
from .evidence import wording
from .findings import called, where
from .steps import Step, rerun

_MOST_MODELS, _MOST_LEVELS = 2, 3  # that are named
_MANY_NEGATIVE = 0.1  # of the lower bounds


def as_they_stand(analysis: Analysis) -> str:
    """Of many models, it speaks of the best one, and counts those of the others that fall short."""
    given = sorted(_given(analysis), key=analysis.score_of)
    named = given if len(given) <= _MOST_MODELS else given[:1]
    said = [_on_one_model(analysis, row) for row in named]
    if others := given[len(named) :]:
        short = sum(bool(too_little(row)) for row in others)
        count = "all" if short == len(others) else f"{short:,} of" if short else "none of"
        said.append(f"Coverage is too low at some level for {count} the {len(others):,} others.")
    return f"As they stand, {continuing(' '.join(said))}" if said else ""


def _given(analysis: Analysis) -> list[SummaryRow]:
    as_given = analysis.task.methods.as_given
    rows = (row for row in analysis.own_rows if row.seeds and analysis.is_leading(row))
    return [row for row in rows if as_given and row.method == as_given.method]


def _on_one_model(analysis: Analysis, row: SummaryRow) -> str:
    model = row.arm.model if row.arm.model in analysis.manifest.rivals else ""
    whose = f"{model and f' of {model}'}{where(analysis, row, model=not model)}"
    said = (
        f"The {as_percent(row.arm.alpha)}% intervals{whose} cover "
        f"{percent(on_all_rows(row).aim.mean.value, 2)} of the true values"
    )
    if row.shuffled:
        said += " in both files" * bool(row.cell.second)
        tested = f"those that are tested{wording(analysis, row).tested}"
        said += f", and {percent(row.aim.mean.value, 2)} of {tested}"
    said += f". They {_cover(row)}, and {_runs(row)}."
    if crossing := row.cell.facts["crossing"].get(model):
        said += f" The quantiles cross in {counted(crossing, 'forecast')}."
    return said


def _cover(row: SummaryRow) -> str:
    if short := too_little(row):
        return f"cover too little at {_named(short, row)}"
    if short := doubtful(row):
        few = f"so few {row.cell.sampling.unit}s cannot tell from chance"
        return f"fall short at {_named(short, row)}, which {few}"
    if wide := too_much(row):
        return f"are wider than they need be at {_named(wide, row)}"
    lagging = any(lags(on_all_rows(own)) for own in row.levels if own.seeds)
    return "fall short at no level" + " by more than chance explains" * lagging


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
    if not (leaning := lean(row)):
        return "run neither high nor low"
    runs, side = ("low", "above") if leaning > 0 else ("high", "below")
    middle = "the median" if 0.5 in row.cell.facts[LEVELS] else "the narrowest interval"
    share = percent(on_all_rows(row).mean(f"{side}_median"), 2)
    return f"run {runs}: {share} of the true values lie {side} {middle}"


def on_the_best(analysis: Analysis) -> str:
    """By its score alone. The advice that follows also asks who covers enough."""
    decision, *others = analysis.decisions
    best = min(decision.rows, key=analysis.score_of)
    if others or math.isinf(score := analysis.score_of(best)) or len(decision.rows) == 1:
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
    before = (f"{unrounded(analysis.score_of(row), 2)} without that repair" for row in given)
    return f"{said}, for {called(analysis, best)}{aside(next(before, ''))}."


def _with_negative_bounds(analysis: Analysis) -> SummaryRow | None:
    """Of the recommended methods, or else of all, the one with the most. None under a floor."""
    rows = [row for row in analysis.own_rows if row in analysis.chosen] or analysis.own_rows
    rows = [row for row in rows if row.in_first_seed(NEGATIVE) >= _MANY_NEGATIVE]
    return max(rows, key=lambda own: own.in_first_seed(NEGATIVE), default=None)


def on_negative_bounds(analysis: Analysis) -> str:
    if not (row := _with_negative_bounds(analysis)):
        return ""
    level = f" {as_percent(row.arm.alpha)}%" * (len(analysis.manifest.alphas) > 1)
    return (
        f"No label is negative, but {percent(row.in_first_seed(NEGATIVE), 2)} of the{level} "
        f"intervals of {row.method} start below 0. If no label can be, pass --floor 0."
    )


def with_a_floor(analysis: Analysis) -> Iterator[Step]:
    if _with_negative_bounds(analysis):
        command = rerun(analysis, "--floor", "0", apart="floor")
        yield Step("keep the bounds from going below 0", command, "set `floor` to 0 in `data`")
