"""A finding in words. Every sentence, table and figure that speaks of one takes them from here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...core.claims import CLASS, COVERAGE, OVERALL, SUBGROUP, nominal
from ...core.quantity import Phrases, Quantity
from ...inference.analysis import Analysis
from ...inference.findings import Finding, SummaryRow
from ...inference.groups import lowest_first
from ...inference.verdict import VIOLATED
from ...store.manifest import ClaimRecord
from ..phrases import joined, number, percent, this_file, unrounded
from .places import where

PLURALS = {SUBGROUP: "subgroups", CLASS: "classes"}


def phrases_of(analysis: Analysis, finding: Finding) -> Phrases:
    """Those of its quantity, with that name filled in where it stands alone."""
    phrases = analysis.quantities[finding.claim.quantity].phrases
    return replace(phrases, noun=phrases.noun.format(name=finding.claim.quantity))


def does(analysis: Analysis, finding: Finding) -> str:
    """Such as "covers 0.870"."""
    said = phrases_of(analysis, finding).does
    return said.format(name=finding.claim.quantity, value=unrounded(finding.mean.value))


def target_of(analysis: Analysis, finding: Finding) -> str:
    said = phrases_of(analysis, finding).target
    return said.format(side=finding.claim.side, level=f"{finding.target:.4g}")


def reached(analysis: Analysis, finding: Finding) -> str:
    """What the method does and where, such as "covers 0.870 for a target of 0.9 (α = 0.1)"."""
    return achieved(analysis, finding) + where(analysis, analysis.rows[finding.position])


def achieved(analysis: Analysis, finding: Finding) -> str:
    claim, value = finding.claim, finding.mean.value
    if finding.kind != OVERALL:
        said = phrases_of(analysis, finding).in_group.format(
            name=claim.quantity,
            value=number(value),
            share=percent(value, 2),
            units=f"{finding.among:,.0f}",
            whose=whose(finding),
        )
        if finding.evidence.cell is not analysis.rows[finding.position].cell:  # its yardstick's
            return f"{said} in both files together"
        return f"{said} in {this_file(analysis.manifest)}" if finding.only_file else said
    if claim.delta is None or claim.estimated:
        return f"{does(analysis, finding)} for a target of {target_of(analysis, finding)}"
    return (
        f"has “{claim.quantity}” {wrong_side(finding)} {finding.target:.4g} in "
        f"{percent(finding.beyond.value)} of the seeds, where {percent(claim.delta)} are allowed"
    )


def worst(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """The one that falls furthest short, with its method where that is not plain."""
    lowest = lowest_first(findings)[0]
    plain = all(finding.arm.method == lowest.arm.method for finding in findings)
    return f"{'it' if plain else lowest.arm.method} {reached(analysis, lowest)}"


def leaves_out(analysis: Analysis, short: Sequence[Finding]) -> str:
    said = achieved(analysis, short[0])
    return f"{said} (the worst of {len(short)} that it leaves short)" if len(short) > 1 else said


def is_ample(finding: Finding) -> bool:
    return finding.margin.lower > finding.claim.tolerance


def unpromised_outcome(finding: Finding) -> tuple[str, str]:
    """What one method does, and what several do, whose verdict without a promise is decided."""
    if finding.claim.quantity != COVERAGE:
        if finding.verdict == VIOLATED:
            return "misses its target", "miss their target"
        return "reaches its target", "reach their target"
    how = "too much" if is_ample(finding) else "enough"
    how = "too little" if finding.verdict == VIOLATED else how
    return f"covers {how}", f"cover {how}"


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


def methods_of(rows: Iterable[SummaryRow]) -> list[str]:
    return list(dict.fromkeys(row.method for row in rows))


def subject(methods: Iterable[str], one: str, several: str) -> str:
    """Methods as the subject of a sentence, with the verb that fits."""
    names = list(dict.fromkeys(methods))
    return f"{joined(names, 6)} {one if len(names) == 1 else several}"


def costs_of(analysis: Analysis, rows: Iterable[SummaryRow]) -> str:
    """Such as "width", or "width or reach" if only some of the methods are one-sided."""
    costs = (analysis.quantities.cost_of(row.shape) for row in rows if row.seeds)
    return " or ".join(dict.fromkeys(cost.name for cost in costs if cost))
