"""A finding in words. Every sentence, table and figure that speaks of one takes them from here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...core.claims import CLASS, COVERAGE, OVERALL, PAIR, QUARTER, SUBGROUP, nominal
from ...core.quantity import Phrases, Quantity
from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.findings import Finding, SummaryRow
from ...inference.groups import lowest_first
from ...inference.verdict import INCONCLUSIVE, VIOLATED
from ...store.manifest import ClaimRecord
from ..phrases import aside, between, factor, joined, number, percent, setting, this_file, unrounded

About = tuple[Sequence[SummaryRow], str]  # a sentence, with the rows that it speaks of
_MOST_LISTED = 3
PLURALS = {
    SUBGROUP: "subgroups",
    CLASS: "classes",
    PAIR: "classes in subgroups",
    QUARTER: "quarters of the predictions",
}
SINGULAR = {"s": "s", "es": "es", "its": "its", "is": "is", "has": "has"}
_PLURAL = {"s": "", "es": "", "its": "their", "is": "are", "has": "have"}


def called(analysis: Analysis, row: SummaryRow) -> str:
    """Its method, with its model if there are several."""
    manifest = analysis.manifest
    parts = [factor(manifest, name, row.cell.factors[name]) for name in manifest.model_factors]
    if len(manifest.models_in[row.arm.cell]) > 1:
        parts.append(setting(manifest, model=row.arm.model))
    return f"{row.method} with {joined(parts)}" if parts else row.method


def who(analysis: Analysis, of: SummaryRow | Finding) -> str:
    """Its method and model, and its setting if there are several."""
    row = analysis.rows[of.position]
    return called(analysis, row) + where(analysis, row, model=False)


def is_users(analysis: Analysis, row: SummaryRow) -> bool:
    """Whether the method or its score is the user's own, in a task that has built-in ones too."""
    methods = analysis.task.methods
    own_score = methods.scores and row.arm.score not in ("", *methods.scores)
    return bool(methods.defaults and (row.arm.black_box or own_score))


def where(analysis: Analysis, row: SummaryRow, model: bool = True) -> str:
    """In brackets, or nothing in a study of one setting."""
    parts = _distinctive(analysis, row, model)
    return aside(", ".join(["on shuffled rows", *parts] if row.evidence.is_yardstick else parts))


def where_all(analysis: Analysis, some: Sequence[Choice], among: Sequence[Choice]) -> str:
    """Such as "for α = 0.05 or α = 0.1", or how many they are if no short list names them."""
    parts = {own: _distinctive(analysis, own.rows[0], model=False) for own in among}
    for place in range(min(map(len, parts.values()))):
        values = dict.fromkeys(parts[choice][place] for choice in some)
        fits = sum(own[place] in values for own in parts.values()) == len(some)
        if fits and len(values) <= _MOST_LISTED:
            return f"for {joined(values, link='or')}"
    if len(some) == 1:
        return f"for {joined(parts[some[0]])}"
    return f"in {len(some):,} of the {len(among):,} settings"


def title(analysis: Analysis, choice: Choice) -> str:
    whole = setting(analysis.manifest, *choice.setting)
    return ", ".join(filter(None, [whole, *_aim(analysis, choice), shape_name(analysis, choice)]))


def shape_name(analysis: Analysis, of: Choice | SummaryRow) -> str:
    """Nothing in a study whose methods all give outputs of the usual shape."""
    if of.shape:
        return of.shape.noun
    return next((own.shape.usual for own in analysis.choices if own.shape), "")


def _aim(analysis: Analysis, choice: Choice) -> list[str]:
    """It is named where the methods of a setting promise different things."""
    if sum(own.shape == choice.shape for own in analysis.choices_in[choice.setting]) == 1:
        return []
    return [f"the aim {aim_name(choice.rows[0].aim.claim)}"]


def _distinctive(analysis: Analysis, row: SummaryRow, model: bool) -> list[str]:
    manifest = analysis.manifest
    names = (
        name for name in manifest.varied_factors if model or name not in manifest.model_factors
    )
    parts = [factor(manifest, name, row.cell.factors[name]) for name in names]
    if model and len(manifest.models) > 1:
        parts.append(setting(manifest, model=row.arm.model))
    if len(manifest.alphas) > 1 and not manifest.has_levels:  # there the target names the level
        parts.append(setting(manifest, alpha=row.arm.alpha))
    return parts


def phrases_of(analysis: Analysis, finding: Finding) -> Phrases:
    """Those of its quantity, with that name filled in where it stands alone."""
    phrases = analysis.quantities[finding.claim.quantity].phrases
    return replace(phrases, noun=phrases.noun.format(name=finding.claim.quantity))


def does(analysis: Analysis, finding: Finding) -> str:
    """Such as "covers 0.870"."""
    if math.isnan(finding.mean.value):
        return f"has no {analysis.quantities.aim(finding.claim).among} to be judged on"
    said = phrases_of(analysis, finding).does
    return said.format(name=finding.claim.quantity, value=unrounded(finding.mean.value))


def against_target(analysis: Analysis, finding: Finding, tested: str = "") -> str:
    """Such as "covers 0.870 in time order for a target of 0.9"."""
    if math.isnan(finding.mean.value):
        return does(analysis, finding)
    target = phrases_of(analysis, finding).target
    target = target.format(side=finding.claim.side, level=f"{finding.target:.4g}")
    return f"{does(analysis, finding)}{tested} for a target of {target}"


def achieved(analysis: Analysis, finding: Finding) -> str:
    claim, value = finding.claim, finding.mean.value
    if finding.kind != OVERALL:
        said = phrases_of(analysis, finding).in_group.format(
            name=claim.quantity,
            value=number(value),
            share=percent(value, 2),
            units=f"{finding.rows_behind:,.0f}",
            whose=whose(finding),
        )
        if len(analysis.rows[finding.position].levels) > 1:
            said += f" for a target of {finding.target:.4g}"
        if finding.evidence.cell is not analysis.rows[finding.position].cell:  # its yardstick's
            return f"{said} in both files together"
        return f"{said} in {this_file(analysis.manifest)}" if finding.only_file else said
    if claim.delta is None or claim.estimated:
        return against_target(analysis, finding)
    return (
        f"has “{claim.quantity}” {wrong_side(finding)} {finding.target:.4g} in "
        f"{percent(finding.beyond.value)} of the seeds, where {percent(claim.delta)} are allowed"
    )


def worst(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """The one that falls furthest short, with its method where that is not plain."""
    lowest = lowest_first(findings)[0]
    plain = all(finding.arm.method == lowest.arm.method for finding in findings)
    place = where(analysis, analysis.rows[lowest.position])
    return f"{'it' if plain else lowest.arm.method} {achieved(analysis, lowest)}{place}"


def leaves_out(analysis: Analysis, short: Sequence[Finding]) -> str:
    said = achieved(analysis, short[0])
    return f"{said} (the worst of {len(short)} that it leaves short)" if len(short) > 1 else said


def unpromised_outcome(finding: Finding) -> str:
    """What a method without a promise does, as `subject` takes it."""
    if finding.verdict == INCONCLUSIVE:
        return "{is} not shown to reach {its} target"
    if finding.claim.quantity != COVERAGE:
        return "miss{es} {its} target" if finding.verdict == VIOLATED else "reach{es} {its} target"
    if finding.verdict == VIOLATED:
        return "cover{s} too little"
    return (
        "cover{s} too much" if finding.margin.lower > finding.claim.tolerance else "cover{s} enough"
    )


def promised(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """What follows "keeps its promise", for claims that differ at most in their level."""
    tolerance = max(finding.claim.tolerance for finding in findings)
    within = f"{percent(tolerance)} of them" if findings[0].claim.delta else f"{tolerance:g}"
    return f"{pledge(analysis, findings)}, to within {within}"


def pledge(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """The same without the tolerance."""
    claim, target = findings[0].claim, findings[0].target
    level, share = f"{target:.4g}", percent(target)
    if any(finding.target != target for finding in findings):
        usual = all(own.target == nominal(own.arm.alpha) for own in findings)
        level, share = "the promised level", "a share 1−α" if usual else "the promised share"
    if claim.delta is not None:
        but = f"in all but {percent(claim.delta)} of the seeds"
        return f"that “{claim.quantity}” is {claim.side} {level} {but}"
    said = analysis.quantities[claim.quantity].phrases.promise
    return said.format(name=claim.quantity, side=claim.side, level=level, share=share)


def amount(quantity: Quantity, values: Sequence[float]) -> str:
    value = between(values, min(quantity.digits, 3))
    words = {"name": quantity.name, "value": value, "share": percent(values[0])}
    return quantity.phrases.amount.format(**words)


def group_name(finding: Finding) -> str:
    if finding.kind == CLASS:
        return f"“{finding.group}”"
    if finding.kind == QUARTER:
        return f"the {finding.group} {QUARTER}"
    return finding.group if finding.kind == PAIR else f"{finding.claim.grouping} = {finding.group}"


def whose(finding: Finding) -> str:
    """It follows "the rows"."""
    link = {CLASS: "of class", PAIR: "of class", QUARTER: "in"}.get(finding.kind, "with")
    return f"{link} {group_name(finding)}"


def to_each(finding: Finding) -> str:
    """It follows "its promise"."""
    return f"{'to cover' if finding.claim.quantity == COVERAGE else 'in'} each {finding.kind}"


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
    symbols = {finding.arm.alpha: "α", nominal(finding.arm.alpha): "1−α"}
    return f"{symbols.get(finding.target, 'target')} = {finding.target:g}"


def claimed(analysis: Analysis) -> str:
    """What the verdicts are about."""
    names = [q.name if q.meaning else f"“{q.name}”" for q in analysis.quantities.claimed]
    return names[0] if len(names) == 1 else "the claimed quantity"


def methods_of(rows: Iterable[SummaryRow | Finding]) -> list[str]:
    return list(dict.fromkeys(row.arm.method for row in rows))


def in_all_settings(some: Sequence[SummaryRow], rows: Sequence[SummaryRow]) -> bool:
    """Whether these are all the rows of their methods."""
    methods = set(methods_of(some))
    return len(some) == sum(row.method in methods for row in rows)


def subject(rows: Iterable[SummaryRow | Finding], predicate: str) -> str:
    """Their methods, and then a predicate such as "keep{s} {its} promise" in the form that fits."""
    names = methods_of(rows)
    return f"{joined(names, 6)} {predicate.format_map(SINGULAR if len(names) == 1 else _PLURAL)}"


def costs_of(analysis: Analysis, rows: Iterable[SummaryRow]) -> str:
    """Such as "width", or "width or reach" if only some of the methods are one-sided."""
    costs = (analysis.quantities.cost_of(row.shape) for row in rows if row.seeds)
    return " or ".join(dict.fromkeys(cost.name for cost in costs if cost))
