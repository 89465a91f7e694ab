"""What the answer says of estimators: why an interval fails, and what flatters a method."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from ...core.estimates import LOWER, SE, UPPER
from ...inference import causes
from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.findings import Finding, SummaryRow, grouped, rows_to_trust
from ...inference.groups import lowest_first
from ...inference.verdict import HOLDS
from ...metrics.estimators import BECOVER, BIAS, EMPSE, MODELSE, RELERROR, WIDTH
from ..phrases import joined, number, percent, to_its_error, unrounded
from .evidence.kind import Remark
from .findings import achieved, methods_of, where

_MOST_CAUSES = 4  # in the answer; the details have the rest
_OTHER_LEVEL = 1.5  # times α
_TOO_SAFE = 0.2  # of the misses that are allowed


def on_causes(analysis: Analysis) -> tuple[list[str], list[str]]:
    """For the answer, and for its details: a sentence for each method and cause, at its worst."""
    failing = sorted(filter(causes.cause_of, analysis.rows), key=lambda row: row.aim.lead)
    kinds = grouped(failing, lambda row: (row.method, causes.cause_of(row))).values()
    leading = {own[0] for own in grouped(failing, lambda row: row.method).values()}
    rows = sorted((own[0] for own in kinds), key=lambda row: row not in leading)
    said = [_why(analysis, row) for row in rows]
    shown = min(_MOST_CAUSES, max(len(leading), 3))
    return said[:shown], said[shown:]


def _why(analysis: Analysis, row: SummaryRow) -> str:
    short, cause = causes.short_coverage(row), causes.cause_of(row)
    assert short
    said = f"{row.method} covers {number(short.mean.value)}{where(analysis, row)}"
    bias = to_its_error(row.mean(BIAS), row.means[BIAS].error)
    unbiased = f"Without the bias it would cover {number(row.mean(BECOVER))}"
    if row.mean(BECOVER) + causes.BEYOND_CHANCE * row.means[BECOVER].error < short.target:
        unbiased = f"Even without the bias it would cover only {number(row.mean(BECOVER))}"
    match cause:
        case causes.BIASED:
            return f"{said} because its estimate is biased, by {bias}. {unbiased}."
        case causes.SMALL_SE:
            return f"{said} because {_too_small(row)}."
        case causes.BOTH:
            return f"{said} because its estimate is biased, by {bias}, and {_too_small(row)}."
        case causes.NEITHER:
            neither = "neither a bias nor too small a standard error is shown to explain that"
            return f"{said}, and {neither}. {_what_else(row)}"
        case causes.NO_BIAS:
            return f"{said}, which no bias explains, so its interval is too narrow or lopsided."
    return f"{said}. It gives no estimate, so the cause cannot be told."


def _what_else(row: SummaryRow) -> str:
    reach = row.mean(WIDTH) / 2 / row.mean(SE) if row.mean(SE) else math.inf
    if (alpha := float(f"{2 * ndtr(-reach):.1g}")) > _OTHER_LEVEL * row.arm.alpha:
        return (
            f"Its interval reaches only {reach:.2f} standard errors to either side, as one for α = "
            f"{alpha:g} would. If that is what it is, judge it at that alpha."
        )
    return "Its errors may be skewed, or its standard error noisy, as in small samples."


def _too_small(row: SummaryRow) -> str:
    return (
        f"its standard error is {percent(-row.mean(RELERROR), 2)} too small: it gives "
        f"{unrounded(row.mean(MODELSE))} where its estimates vary by {unrounded(row.mean(EMPSE))}"
    )


def on_missing_estimates(analysis: Analysis, rows: Sequence[SummaryRow]) -> str:
    """The seeds that a method loses are often its hardest. Nothing if none has lost any."""
    if not (rows := [row for row in rows if row.failed and row.seeds and row.derived]):
        return ""
    each = []
    for method, own in grouped(rows, lambda row: row.method).items():
        worst = max(own, key=lambda row: row.failed / row.seeds)
        of = f"{worst.failed:,} of {worst.failed + worst.seeds:,}"
        each.append(f"{method} in {of}{where(analysis, worst)}")
    said = (
        f"Some {rows[0].evidence.seed_name}s gave no result: {joined(each, 6)}. The figures leave "
        "those out, and so may look too good, but a verdict stands whatever they had given."
    )
    if any(row.unreliable for row in rows):
        most = percent(analysis.task.eligibility.most_failed)
        said += f" A method that fails in over {most} of them is not ranked."
    return said


def on_the_intervals(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Remark]:
    """Of the recommended estimators. One that is not shown to fail may yet do so, or say little."""
    rows = [own.chosen for own in choices if own.chosen and own.chosen.derived]
    if still_open := [own for row in rows for own in row.overall if own.verdict != HOLDS]:
        lowest = lowest_first(still_open)[0]
        rivals = (
            r for r in analysis.choice_of[analysis.rows[lowest.position]].eligible if r.overall
        )
        said = "and is not yet shown to hold"
        if _is_suspect(lowest):
            said = "so it probably fails, though that is not yet shown"
            if safer := [row for row in rivals if not any(map(_is_suspect, row.overall))]:
                said += f", and {safer[0].method} is the safer choice"
        yield lowest, f"{achieved(analysis, lowest)}, {said}"
    for row in (row for row in rows if row.overall):
        spans = analysis.per_seed(UPPER, row), analysis.per_seed(LOWER, row)
        if share := np.isinf(spans).all(axis=0).mean():
            yield row, f"gives the whole line for an interval in {percent(share, 2)} of the cases"
            return
        if (
            1 - row.aim.mean.value + 2 * row.aim.mean.error < _TOO_SAFE * row.arm.alpha
            and row.seeds >= rows_to_trust(row.arm.alpha)
        ):
            yield row, f"{achieved(analysis, row.aim)}, so its interval is wider than it need be"
            return


def _is_suspect(finding: Finding) -> bool:
    return finding.lead < -2 * finding.mean.error


def whatever_the_setting(analysis: Analysis) -> str:
    """No one knows which scenario their own data come from. Nothing if the advice suits all."""
    rows = [row for row in analysis.rows if row.derived and row.seeds + row.failed]
    unfit = set(methods_of(row for row in rows if analysis.choice_of[row].obstacles[row]))
    if len(analysis.manifest.cells) == 1 or unfit.isdisjoint(methods_of(analysis.chosen)):
        return ""
    safe = grouped((row for row in rows if row.method not in unfit), lambda row: row.method)
    if not safe:
        each_has_one = all(choice.chosen for choice in analysis.decisions)
        return "No method suits all settings, so you must know yours." * each_has_one

    def doubts(method: str) -> tuple[float, int]:
        short = (own.shortfall for row in safe[method] for own in row.overall)
        return max(short, default=0), -len(analysis.chosen.intersection(safe[method]))

    first, *others = sorted(safe, key=doubts)
    but = f" but {joined(others, 4)}" if others else ""
    return (
        f"Unless you know which setting your data are like, use {first}, since every other method"
        f"{but} is ruled out in some. If you do know, the following applies."
    )
