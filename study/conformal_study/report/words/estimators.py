"""What the answer says of estimators: why an interval fails, and what flatters a method."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from ...core.estimates import LOWER, SE, UPPER
from ...inference import causes
from ...inference.analysis import Analysis
from ...inference.findings import Finding, SummaryRow, grouped, rows_to_trust
from ...inference.groups import lowest_first
from ...inference.verdict import HOLDS
from ...metrics.estimators import BECOVER, BIAS, RELERROR, WIDTH
from ..phrases import joined, number, percent, to_its_error
from .findings import achieved, methods_of, where, who
from .ranks import Rank, Sentence

_OTHER_LEVEL = 1.5  # times α
_TOO_SAFE = 0.2  # of the misses that are allowed


def on_estimators(analysis: Analysis) -> Iterator[Sentence]:
    """Each method's causes, in the settings in which they are worst. Only its first is news."""
    failing = sorted(filter(causes.cause_of, analysis.rows), key=lambda row: row.aim.lead)
    for rows in grouped(failing, lambda row: row.method).values():
        for row, *_ in grouped(rows, causes.cause_of).values():
            rank = Rank.BAD_NEWS if row is rows[0] else Rank.DETAIL
            yield rank, _why(analysis, row)
            yield from _beyond_the_cause(analysis, row, rank)
    if missing := on_missing_estimates(analysis, analysis.rows):
        yield Rank.BAD_NEWS, missing
    if any(row.unreliable and row.derived for row in analysis.rows):
        most = percent(analysis.task.eligibility.most_failed)
        yield Rank.VERDICT, f"A method that gives no result over {most} of the time is not ranked"


def _why(analysis: Analysis, row: SummaryRow) -> str:
    short = causes.short_coverage(row)
    assert short
    said = f"{row.method} covers {number(short.mean.value)}{where(analysis, row)}"
    biased = f"its estimate is biased, by {to_its_error(row.mean(BIAS), row.means[BIAS].error)}"
    small = f"its standard error is {percent(-row.mean(RELERROR), 2)} too small"
    return said + {
        causes.BIASED: f" because {biased}",
        causes.SMALL_SE: f" because {small}",
        causes.BOTH: f" because {biased}, and {small}",
        causes.NEITHER: ", which neither a bias nor too small a standard error is shown to explain",
        causes.NO_BIAS: ", which no bias explains, so its interval is too narrow or lopsided",
    }.get(causes.cause_of(row), ", and gives no estimate that would tell the cause")


def _beyond_the_cause(analysis: Analysis, row: SummaryRow, rank: Rank) -> Iterator[Sentence]:
    name, cause = row.method + where(analysis, row), causes.cause_of(row)
    if cause == causes.BIASED:
        yield Rank.DETAIL, f"Without the bias {name} would cover {number(row.mean(BECOVER))}"
    if cause != causes.NEITHER:
        return
    reach = row.mean(WIDTH) / 2 / row.mean(SE) if row.mean(SE) else math.inf
    if (alpha := float(f"{2 * ndtr(-reach):.1g}")) > _OTHER_LEVEL * row.arm.alpha:
        reaches = f"reaches only {reach:.2f} standard errors to either side"
        yield rank, f"The interval of {name} {reaches}, as if it were meant for α = {alpha:g}"
    else:
        yield Rank.DETAIL, f"The errors of {name} may be skewed, or its standard error noisy"


def on_missing_estimates(analysis: Analysis, rows: Sequence[SummaryRow]) -> str:
    """The seeds that a method loses are often its hardest."""
    if not (rows := [row for row in rows if row.failed and row.seeds and row.derived]):
        return ""
    each = []
    for method, own in grouped(rows, lambda row: row.method).items():
        worst = max(own, key=lambda row: row.failed / row.seeds)
        of = f"{worst.failed:,} of {worst.failed + worst.seeds:,}"
        each.append(f"{method} in {of}{where(analysis, worst)}")
    lost = f"leave out the {rows[0].evidence.seed_name}s that gave no result"
    return f"The figures may look too good, since they {lost}: {joined(each, 6)}."


def on_the_intervals(analysis: Analysis, advised: Sequence[SummaryRow]) -> Iterator[Sentence]:
    """Of the recommended estimators. One that is not shown to fail may yet do so, or say little."""
    rows = [row for row in advised if row.derived and row.overall]
    if still_open := [own for row in rows for own in row.overall if own.verdict != HOLDS]:
        lowest = lowest_first(still_open)[0]
        said = f"{who(analysis, lowest)} {achieved(analysis, lowest)}"
        if _is_suspect(lowest):
            yield Rank.BAD_NEWS, f"{said}, so it probably fails, though that is not yet shown"
            rivals = analysis.choice_of[analysis.rows[lowest.position]].eligible
            if safer := [r for r in rivals if r.overall and not any(map(_is_suspect, r.overall))]:
                yield Rank.BAD_NEWS, f"{who(analysis, safer[0])} is the safer choice"
        else:
            yield Rank.BAD_NEWS, f"{said}, and is not yet shown to hold"
    for row in rows:
        spans = analysis.per_seed(UPPER, row), analysis.per_seed(LOWER, row)
        if share := np.isinf(spans).all(axis=0).mean():
            said = f"gives the whole line for an interval in {percent(share, 2)} of the cases"
            yield Rank.BAD_NEWS, f"{who(analysis, row)} {said}"
            return
        too_safe = 1 - row.aim.mean.value + 2 * row.aim.mean.error < _TOO_SAFE * row.arm.alpha
        if too_safe and row.seeds >= rows_to_trust(row.arm.alpha):
            said = f"{achieved(analysis, row.aim)}, so its interval is wider than it need be"
            yield Rank.VERDICT, f"{who(analysis, row)} {said}"
            return


def _is_suspect(finding: Finding) -> bool:
    return finding.lead < -2 * finding.mean.error


def safest(analysis: Analysis) -> str:
    """No one knows which scenario their own data come from. Nothing if the advice suits all."""
    rows = [row for row in analysis.rows if row.derived and row.seeds + row.failed]
    unfit = set(methods_of(row for row in rows if analysis.choice_of[row].obstacles[row]))
    if len(analysis.manifest.cells) == 1 or unfit.isdisjoint(methods_of(analysis.chosen)):
        return ""
    safe = grouped((row for row in rows if row.method not in unfit), lambda row: row.method)

    def doubts(method: str) -> tuple[float, int]:
        short = (own.shortfall for row in safe[method] for own in row.overall)
        return max(short, default=0), -len(analysis.chosen.intersection(safe[method]))

    return min(safe, key=doubts, default="")
