"""Why a method is not the one to use, and what it would have saved."""

import math
from collections.abc import Iterator, Sequence

from ...core.claims import QUARTER, Miss
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.choice import Choice, is_idle, is_useless
from ...inference.evidence.one_series import steps
from ...inference.findings import Finding, Obstacle, SummaryRow, rows_to_trust
from ...inference.remedy import remedy
from ...inference.verdict import HOLDS
from ..phrases import counted, joined, percent, unrounded
from .evidence import wording
from .findings import achieved, amount, leaves_out, phrases_of, where, who
from .ranks import Rank, Sentence

_PLAIN_REASONS = {
    Obstacle.NOT_RUN: "has not run yet",
    Obstacle.BROKEN: "breaks its promise",
    Obstacle.CHANGED: "is not shown to reach its target, now that the data have changed",
}


def why_not(analysis: Analysis, choice: Choice, row: SummaryRow) -> str:
    """It follows the method's name."""
    obstacle, row = choice.obstacles[row], choice.gravest[row]
    match obstacle:
        case None:
            return leaves_out(analysis, groups.neglected(row) or groups.underserved(row))
        case Obstacle.FAILED:
            return f"failed in {counted(row.failed, row.evidence.seed_name)}"
        case Obstacle.FEW_ROWS if not row.tested:
            return f"has no {choice.aim.among} to be judged on"
        case Obstacle.FEW_ROWS:
            has = counted(steps(row), choice.aim.among.removesuffix("s"))
            if not row.evidence.counts_rows:
                has = f"the worth of {has} that are independent and equal"
            needs = f"α = {row.arm.alpha:g} needs {rows_to_trust(row.arm.alpha):,}"
            return f"has only {has}, where {needs}"
        case Obstacle.UNDECIDED if row.vouching[0].first.needs_resampling:
            return "cannot be judged without resampling"
        case Obstacle.NO_PROMISE if row.derived:
            return "gives no interval"
        case Obstacle.BROKEN if row.elsewhere:
            broken = next(own for own in row.elsewhere if own.broken)
            return f"breaks its promise{where(analysis, broken)}"
        case Obstacle.NO_PROMISE:
            if untested := wording(analysis, row).untested:
                return untested if row.tested else f"has no {choice.aim.among} to be judged on"
            said = "makes no promise here"
            if row.promised and row.first.claim.quantity != row.aim.claim.quantity:
                said = "promises something else"
            brief = choice.aim.purpose or not row.overall  # an aim's one line has no room for more
            return said if brief else f"{said} and {achieved(analysis, row.aim)}"
        case Obstacle.TOO_LITTLE:
            return achieved(analysis, row.aim)
        case Obstacle.UNDECIDED:
            undecided = next((own for own in row.overall if own.verdict != HOLDS), row.aim)
            target = f"the target for its {phrases_of(analysis, undecided).noun}"
            return f"is not yet shown to reach {target}, which more seeds would decide"
        case Obstacle.USELESS:
            return _useless(analysis, choice, row)
        case Obstacle.REQUIREMENT:
            return _missed(row.misses)
    return _PLAIN_REASONS[obstacle]


def passed_over(analysis: Analysis, choice: Choice, row: SummaryRow) -> str:
    """It follows the name of a method that is smaller than the recommended one."""
    assert choice.cost
    own, best = (one.mean(choice.cost.name) for one in (row, choice.recommended[0]))
    saves = f"save {percent(1 - own / best, 2)} in" if 0 <= own < best else "have a better"
    if choice.obstacles[row] in (Obstacle.USELESS, Obstacle.FAILED):
        saves = "seem to have a better"
    only = " on this file" * choice.beats_only_in_file(row)
    return f"would {saves} {choice.cost.name}{only}, but {why_not(analysis, choice, row)}"


def left_out(analysis: Analysis, short: Sequence[Finding], start: str = "") -> Iterator[Sentence]:
    """The class or subgroup that falls furthest short, and the form that is made for it."""
    finding, found = short[0], remedy(analysis, short[0])
    said = f"{start}{who(analysis, finding)} {leaves_out(analysis, short)}"
    row = found.row if found and found.row and found.row.seeds else None
    if not found or (row and row.position == finding.position):
        yield Rank.BAD_NEWS, said
        return
    method = found.method + " by those quarters" * (finding.kind == QUARTER)
    if not row:
        helps = f"which {method} would protect" if found.protects else f"where {method} may help"
        yield Rank.BAD_NEWS, f"{said}, {helps}"
        if found.protects and found.lighter:
            yield (
                Rank.BAD_NEWS,
                f"{found.lighter} may do nearly as well as {method}, with smaller sets",
            )
        return
    yield Rank.BAD_NEWS, said
    choice, theirs = analysis.choice_of[row], [f for f in row.of_groups if f.about == finding.about]
    if theirs and not found.protects:
        said = f"{achieved(analysis, theirs[0])}, and does not promise them the target here"
    elif choice.obstacles[row] or groups.neglected(row) or not choice.size:
        said = f"is made for those rows, but {why_not(analysis, choice, row)}"
    else:
        said = f"protects those rows, at {amount(choice.size, [row.mean(choice.size.name)])}"
    yield Rank.BAD_NEWS, f"{method} {said}"


def unmet(analysis: Analysis, choice: Choice) -> str:
    """Why no method meets the requirements in this setting."""
    row, said = choice.gravest[choice.nearest], why_not(analysis, choice, choice.nearest)
    if row.misses and row.seeds and choice.obstacles[row] is not Obstacle.REQUIREMENT:
        said += f", and {_missed(row.misses)}"
    return (
        f"The requirements are not met{where(analysis, row)}: {row.method} comes nearest to "
        f"qualifying, but {said}."
    )


def idles(row: SummaryRow) -> str:
    """Such as "flags nothing in 60% of the seeds"."""
    assert row.idle
    return f"{row.idle.happens} in {percent(row.idle.share, 2)} of the seeds"


def what_would_help(analysis: Analysis, row: SummaryRow) -> Iterator[Sentence]:
    """A method whose outputs are of no use. A pressing caveat has a sentence of its own."""
    name, caveat = who(analysis, row), row.arm.caveat
    if caveat and not caveat.pressing:
        yield Rank.BAD_NEWS, f"For {name}, {caveat.reason} ({caveat.remedy})"
    elif caveat:
        yield Rank.BAD_NEWS, f"For {name}, {caveat.remedy}"
    elif row.cell.n_calibration and not is_useless(row):
        yield Rank.VERDICT, "A larger α or more calibration data may help"


def _missed(missed: Sequence[Miss]) -> str:
    return joined(
        f"has no value of {miss.requirement.metric}"
        if math.isnan(miss.value)
        else f"misses {miss.requirement} by {unrounded(miss.gap)} (it has {unrounded(miss.value)})"
        for miss in missed
    )


def _useless(analysis: Analysis, choice: Choice, row: SummaryRow) -> str:
    if is_idle(row):
        return idles(row)
    noun = analysis.task.words.noun
    if is_useless(row):
        share = percent(row.useless, 2)
        level = f" at α = {row.arm.alpha:g}" * (len(row.levels) > 1)
        return f"gives infinite or empty {noun} for {share} of the rows{level}"
    assert choice.size
    return "keeps every label" if row.vacuous == 1 else f"has no finite {choice.size.name}"
