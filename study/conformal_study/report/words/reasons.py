"""Why a method is not the one to use, and what it would have saved."""

import math
from collections.abc import Sequence

from ...core.claims import COVERAGE, QUARTER, Miss
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.choice import Choice, is_idle, is_useless
from ...inference.evidence.one_series import steps
from ...inference.findings import Finding, Obstacle, SummaryRow, rows_to_trust
from ...inference.remedy import remedy
from ...inference.verdict import HOLDS
from ..phrases import counted, joined, number, percent, unrounded
from .evidence import wording
from .findings import achieved, amount, called, leaves_out, phrases_of, where

_MAY_HELP = " (a larger α or more calibration data may help)"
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
            said = wording(analysis, row).unpromised
            if row.promised and row.first.claim.quantity != row.aim.claim.quantity:
                said = "promises something else"
            return f"{said} and {achieved(analysis, row.aim)}" if row.overall else said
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
    chosen = choice.recommended[0]
    own, best = row.mean(choice.cost.name), chosen.mean(choice.cost.name)
    if choice.obstacles[row] in (Obstacle.USELESS, Obstacle.FAILED):
        saves = "look better"
    elif 0 <= own < best:
        saves = f"save {percent(1 - own / best, 2)}"
    else:
        saves = "do better"
    if choice.beats_only_in_file(row):
        saves += " on this file, though perhaps not on new data"
    return (
        f"would {saves} ({choice.cost.name} {unrounded(own)}, against {unrounded(best)} for "
        f"{called(analysis, chosen)}), but {why_not(analysis, choice, row)}"
    )


def protection(analysis: Analysis, finding: Finding) -> str:
    """It follows the name of a class or subgroup, and tells of the form that is made for it."""
    found = remedy(analysis, finding)
    cost = analysis.choice_of[analysis.rows[finding.position]].size
    row = found.row if found and found.row and found.row.seeds else None
    if not (found and cost) or (row and row.position == finding.position):
        return ""
    if finding.kind == QUARTER:
        does = "would protect" if found.protects else "may help"
        return f", which {found.method} by those quarters {does}"
    if not found.protects:
        theirs = (own for own in (row.of_groups if row else ()) if own.about == finding.about)
        said = "covers {} of them" if finding.claim.quantity == COVERAGE else "brings that to {}"
        does = next((said.format(number(own.mean.value)) for own in theirs), "may help")
        return f", and {found.method} {does} but does not promise them the target here"
    if not row:
        cheaper = f", and {found.lighter} may nearly do so with smaller sets" * bool(found.lighter)
        return f", which {found.method} would protect{cheaper}"
    said = f", which {found.method} protects at {amount(cost, [row.mean(cost.name)])}"
    choice = analysis.choice_of[row]
    if choice.obstacles[row] or groups.neglected(row):
        return f"{said}, though that method {why_not(analysis, choice, row)}"
    return said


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
    """Such as "flags nothing in 60% of the seeds", with the cause and what would help."""
    assert row.idle
    caveat = row.arm.caveat
    said = f"{row.idle.happens} in {percent(row.idle.share, 2)} of the seeds"
    return f"{said}, since {caveat.reason} ({caveat.remedy})" if caveat else said + _MAY_HELP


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
    said = "keeps every label" if row.vacuous == 1 else f"has no finite {choice.size.name}"
    return said + _MAY_HELP if row.cell.n_calibration else said
