"""What the answer says of whole distributions, in as few words for eleven levels as for one."""

import math
from collections.abc import Iterator, Sequence

from ...core.levels import LEVELS, as_percent
from ...core.method import NEGATIVE
from ...inference.analysis import Analysis
from ...inference.as_given import doubtful, lean, on_all_rows, too_little, too_much
from ...inference.evidence.one_series import lags
from ...inference.findings import SummaryRow
from ..phrases import counted, joined, percent, unrounded
from .evidence import wording
from .findings import called, where
from .ranks import Rank, Sentence
from .steps import Step, rerun

_MOST_LEVELS = 3  # that are named
_MANY_NEGATIVE = 0.1  # of the lower bounds


def on_levels(analysis: Analysis) -> Iterator[Sentence]:
    """Of several models, the answer speaks of the one to use, or else of the best."""
    as_given, chosen = analysis.task.methods.as_given, {row.arm.setting for row in analysis.chosen}
    rows = [row for row in analysis.own_rows if row.seeds and row.together]
    rows = sorted(filter(analysis.is_leading, rows), key=analysis.score_of)
    given = [row for row in rows if as_given and row.method == as_given.method]
    given.sort(key=lambda row: row.arm.setting not in chosen)
    for row in given:
        said = _as_they_stand(analysis, row)
        yield from said if row is given[0] else ((Rank.DETAIL, text) for _, text in said)
    unsaid = len(rows) > 1 and len(analysis.decisions) == 1 and not chosen
    if unsaid and math.isfinite(score := analysis.score_of(rows[0])):
        best = f"the best weighted interval score{wording(analysis, rows[0]).tested}"
        yield Rank.VERDICT, f"{called(analysis, rows[0])} has {best}, {unrounded(score, 2)}"
    if negative := _with_negative_bounds(analysis):
        share = percent(negative.in_first_seed(NEGATIVE), 2)
        level = f" {as_percent(negative.arm.alpha)}%" * (len(analysis.manifest.alphas) > 1)
        start = f"{share} of the{level} intervals of {negative.method} start below 0"
        yield Rank.BAD_NEWS, f"If no label can be negative, pass --floor 0, since {start}"


def _as_they_stand(analysis: Analysis, row: SummaryRow) -> Iterator[Sentence]:
    model = row.arm.model if row.arm.model in analysis.manifest.rivals else ""
    whose = f"{model and f' of {model}'}{where(analysis, row, model=not model)}"
    covered = percent(on_all_rows(row).aim.mean.value, 2)
    example = f"the {as_percent(row.arm.alpha)}% intervals cover {covered}"
    if row.shuffled:  # the table has only those that are tested
        example += " in both files" if row.cell.second else " in the whole file"
    yield Rank.FINDING, f"As they stand, the forecasts{whose} {_cover(row)}: {example}"
    if leaning := lean(row):
        runs, side = ("low", "above") if leaning > 0 else ("high", "below")
        middle = "the median" if 0.5 in row.cell.facts[LEVELS] else "the narrowest interval"
        share = percent(on_all_rows(row).mean(f"{side}_median"), 2)
        lie = f"{share} of the true values lie {side} {middle}"
        yield Rank.FINDING, f"The forecasts{whose} run {runs}: {lie}"
    else:
        yield Rank.DETAIL, f"The forecasts{whose} run neither high nor low"
    if crossing := row.cell.facts["crossing"].get(model):
        yield Rank.BAD_NEWS, f"The quantiles{whose} cross in {counted(crossing, 'forecast')}"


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


def _with_negative_bounds(analysis: Analysis) -> SummaryRow | None:
    """Of the recommended methods, or else of all, the one with the most. None under a floor."""
    rows = [row for row in analysis.own_rows if row in analysis.chosen] or analysis.own_rows
    rows = [row for row in rows if row.in_first_seed(NEGATIVE) >= _MANY_NEGATIVE]
    return max(rows, key=lambda own: own.in_first_seed(NEGATIVE), default=None)


def with_a_floor(analysis: Analysis) -> Iterator[Step]:
    if _with_negative_bounds(analysis):
        command = rerun(analysis, "--floor", "0", apart="floor")
        yield Step("keep the bounds from going below 0", command, "set `floor` to 0 in `data`")
