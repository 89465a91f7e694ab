"""What the answer says of estimators: why an interval fails, and what flatters a method."""

from collections.abc import Iterator

from ...inference import causes
from ...inference.analysis import Analysis
from ...inference.findings import SummaryRow, grouped
from ...metrics.estimators import BECOVER, BIAS, EMPSE, MODELSE, RELERROR
from ..phrases import joined, number, percent, to_its_error, unrounded
from .findings import methods_of, where

_MOST_CAUSES = 4  # in the answer; the details have the rest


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
            return (
                f"{said}, and neither a bias nor too small a standard error is shown to explain "
                "that. Its errors may be skewed, or its standard error noisy, as in small samples."
            )
        case causes.NO_BIAS:
            return f"{said}, which no bias explains, so its interval is too narrow or lopsided."
    return f"{said}. It gives no estimate, so the cause cannot be told."


def _too_small(row: SummaryRow) -> str:
    return (
        f"its standard error is {percent(-row.mean(RELERROR), 2)} too small: it gives "
        f"{unrounded(row.mean(MODELSE))} where its estimates vary by {unrounded(row.mean(EMPSE))}"
    )


def on_missing_estimates(analysis: Analysis) -> Iterator[str]:
    """The seeds that a method loses are often its hardest."""
    rows = [row for row in analysis.rows if row.failed and row.seeds and row.derived]
    if rows:
        each = []
        for method, own in grouped(rows, lambda row: row.method).items():
            worst = max(own, key=lambda row: row.failed / row.seeds)
            of = f"{worst.failed:,} of {worst.failed + worst.seeds:,}"
            each.append(f"{method} in {of}{where(analysis, worst)}")
        yield (
            f"Some {rows[0].evidence.seed_name}s gave no result: {joined(each, 6)}. The figures "
            "leave those out, and so may look too good. A verdict stands whatever they had given."
        )


def whatever_the_setting(analysis: Analysis) -> str:
    """No one knows which scenario their own data come from. Nothing if the advice suits all."""
    rows = [row for row in analysis.rows if row.derived and row.seeds + row.failed]
    unfit = set(methods_of(row for row in rows if analysis.choice_of[row].obstacles[row]))
    if unfit.isdisjoint(methods_of(analysis.chosen)):
        return ""
    if not (safe := methods_of(row for row in rows if row.method not in unfit)):
        return "Every method fails in some setting, so the advice needs yours to be known."
    return (
        f"Unless you know which setting your data are like, use {joined(safe, 6, link='or')}, "
        "since every other method fails in some. The advice that follows is for those who know."
    )
