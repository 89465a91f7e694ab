"""A finding in words. Every sentence, table and figure that speaks of one takes them from here."""

from collections.abc import Iterable, Sequence

from ...core.claims import CLASS, OVERALL, nominal
from ...core.quantity import Quantity
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.standing import Standing, Status
from ...store.manifest import ClaimRecord
from ..phrases import joined, number, percent, unrounded
from .places import where

# Each with a class of the page's style sheet, which is also a style of the terminal.
STATUSES = {
    Status.KEPT: ("holds: promise kept", "kept"),
    Status.BROKEN: ("violated: promise broken", "broken"),
    Status.BROKEN_IN_PART: ("promise broken in part", "broken"),
    Status.OPEN: ("inconclusive", "open"),
    Status.UNJUDGED: ("inconclusive: one series", "open"),
    Status.FELL: ("violated: lower than chance allows", "broken"),
    Status.AS_CHANCE: ("inconclusive: as chance would have it", "open"),
    Status.UNTESTED: ("no verdict: no law is known", "unpromised"),
    Status.ESTIMATED: ("inconclusive: needs resampling", "open"),
    Status.FAILED: ("failed in every seed", "broken"),
    Status.NO_CLAIM: ("no promise", "unpromised"),
    Status.ONE_SERIES: ("no promise: one series", "unpromised"),
    Status.TOO_LITTLE: ("no promise: covers too little", "short"),
    Status.TOO_MUCH: ("no promise: covers too much", "unpromised"),
    Status.ENOUGH: ("no promise: covers enough", "unpromised"),
    Status.MISSED: ("no promise: misses its target", "short"),
    Status.REACHED: ("no promise: reaches its target", "unpromised"),
    Status.UNKNOWN: ("no promise: inconclusive", "unpromised"),
}


def reached(analysis: Analysis, finding: Finding) -> str:
    """What the method does and where, such as "covers 0.870 for a target of 0.9 (α = 0.1)"."""
    return achieved(analysis, finding) + where(analysis, analysis.rows[finding.position])


def achieved(analysis: Analysis, finding: Finding) -> str:
    claim, value, level = finding.claim, finding.mean.value, f"{finding.target:.4g}"
    if finding.kind != OVERALL:
        said = analysis.quantities[claim.quantity].phrases.in_group.format(
            name=claim.quantity,
            value=number(value),
            share=percent(value, 2),
            units=f"{finding.units:,.0f}",
            whose=whose(finding),
        )
        if finding.from_yardstick:
            said += " in both files together"
    elif claim.delta is not None:
        said = (
            f"has “{claim.quantity}” {wrong_side(finding)} {level} in "
            f"{percent(finding.beyond.value)} of the seeds, where {percent(claim.delta)} are "
            "allowed"
        )
    else:
        phrases = analysis.quantities[claim.quantity].phrases
        said = f"{phrases.does} for a target of {phrases.target}".format(
            name=claim.quantity, value=unrounded(value), side=claim.side, level=level
        )
    return said


def promised(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """What follows "keeps its promise", for claims that differ at most in their level."""
    claim, targets = findings[0].claim, [finding.target for finding in findings]
    low, high = min(targets), max(targets)
    if low == high:
        level, share = f"{low:.4g}", percent(low)
    elif not any(analysis.rows[finding.position].promises_less for finding in findings):
        symbols = set(map(_symbol, findings))
        level = "its level" if len(symbols) > 1 or "target" in symbols else symbols.pop()
        share = "the asked share"
    else:
        level = share = (
            f"{percent(low)} to {percent(high)}, depending on the method and the setting,"
        )
    tolerance = max(finding.claim.tolerance for finding in findings)
    if claim.delta is not None:
        return (
            f"that “{claim.quantity}” is {claim.side} {level} in all but {percent(claim.delta)} of "
            f"the seeds, to within {percent(tolerance)} of them"
        )
    said = analysis.quantities[claim.quantity].phrases.promise
    words = {"name": claim.quantity, "side": claim.side, "level": level, "share": share}
    return f"{said.format(**words)}, to within {tolerance:g}"


def amount(quantity: Quantity, values: Sequence[float]) -> str:
    ends = dict.fromkeys(map(unrounded, (min(values), max(values))))
    words = {"name": quantity.name, "value": " to ".join(ends), "share": percent(values[0])}
    return quantity.phrases.amount.format(**words)


def group_name(finding: Finding) -> str:
    if finding.kind == CLASS:
        return f"“{finding.group}”"
    return f"{finding.claim.grouping} = {finding.group}"


def whose(finding: Finding) -> str:
    """It follows "the rows"."""
    return f"{'of class' if finding.kind == CLASS else 'with'} {group_name(finding)}"


def wrong_side(finding: Finding) -> str:
    return "below" if finding.claim.sign > 0 else "above"


def aim_name(claim: ClaimRecord) -> str:
    """Such as "mean recall ≥ 0.9"."""
    said = f"{claim.quantity} {'≥' if claim.sign > 0 else '≤'} {claim.target:g}"
    return (
        f"mean {said}" if claim.delta is None else f"{said} in {percent(1 - claim.delta)} of seeds"
    )


def level_name(finding: Finding) -> str:
    """Such as "1−α = 0.9"."""
    return f"{_symbol(finding)} = {finding.target:g}"


def _symbol(finding: Finding) -> str:
    return {finding.arm.alpha: "α", nominal(finding.arm.alpha): "1−α"}.get(finding.target, "target")


def claimed(analysis: Analysis) -> str:
    """What the verdicts are about."""
    names = [q.name if q.meaning else f"“{q.name}”" for q in analysis.quantities.claimed]
    return names[0] if len(names) == 1 else "the claimed quantity"


def subject(methods: Iterable[str], one: str, several: str) -> str:
    """Methods as the subject of a sentence, with the verb that fits."""
    names = list(dict.fromkeys(methods))
    return f"{joined(names, 6)} {one if len(names) == 1 else several}"


def costs_of(analysis: Analysis, rows: Iterable[Standing]) -> str:
    """Such as "width", or "width or reach" if only some of the methods are one-sided."""
    costs = (analysis.quantities.cost_of(row.shape) for row in rows if row.seeds)
    return " or ".join(dict.fromkeys(cost.name for cost in costs if cost))
