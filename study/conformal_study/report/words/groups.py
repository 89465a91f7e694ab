"""What the answer says about classes and subgroups: who is short, and what was promised them."""

import math
from collections.abc import Iterator, Sequence

from ...core.claims import CLASS, SUBGROUP
from ...core.rows import GROUP
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.standing import Standing, grouped
from ...inference.verdict import HOLDS, INCONCLUSIVE
from ..phrases import counted, joined, number
from .findings import group_name, reached, where

_MOST_NAMED = 3
_PLURALS = {SUBGROUP: "subgroups", CLASS: "classes"}


def for_whom(analysis: Analysis) -> Iterator[str]:
    """What an overall "holds" must not be read without, in one sentence for each kind of group."""

    def covers(finding: Finding) -> str:
        return f"{finding.arm.method} {reached(analysis, finding)}"

    for kind in _PLURALS:
        findings = _of_kind(analysis.rows, kind)
        promising = _of_kind([row for row in analysis.rows if row.promised], kind)
        if broken := groups.broken(findings):
            yield f"The promise to cover each {kind} is broken: {covers(broken[0])}."
        # The shuffled rows say nothing about the future.
        elif future := _of_kind([row for row in analysis.rows if row.cell.one_series], kind):
            if worst := groups.short_in_series(future):
                yield f"In this one series, {covers(worst)}."
        elif short := groups.neglected(analysis, promising) or groups.neglected(
            analysis, findings if kind == SUBGROUP else ()
        ):
            yield f"But {covers(short[0])}, which it never promised; {_remedy(analysis, short[0])}."


def left_open(analysis: Analysis) -> Iterator[str]:
    """The promised groups that a finished run with `seeds = "auto"` has not decided."""
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if not (manifest.until_decided and manifest.waits_for_groups) or done < seeds:
        return
    for kind, plural in _PLURALS.items():
        findings = _of_kind([row for row in analysis.rows if not row.cell.one_series], kind)
        undecided = [own for own in findings if own.claim.promised and own.verdict == INCONCLUSIVE]
        undecided.sort(key=lambda finding: finding.mean.value)
        if names := list(dict.fromkeys(map(group_name, undecided))):
            methods = joined((finding.arm.method for finding in undecided), 3)
            yield (
                f"It stays open whether the promise of {methods} holds for the "
                f"{plural if len(names) > 1 else kind} {joined(names, 6)}: there are too few rows "
                f"to decide that within {manifest.seeds:,} seeds, the limit of --max-seeds."
            )


def on_groups(analysis: Analysis) -> Iterator[str]:
    """Two sentences for each method that promises its groups anything, or fails some."""
    for kind in _PLURALS:
        for method, own in grouped(_of_kind(analysis.rows, kind), lambda f: f.arm.method).items():
            if broken := groups.broken(own):
                shortfall = _shortfall(analysis, broken)
                yield f"{method} breaks its promise to cover each {kind}. {shortfall}"
            elif promised := [finding for finding in own if finding.claim.promised]:
                yield _kept(method, kind, promised)
            if short := groups.neglected(analysis, own):
                shortfall = _shortfall(analysis, short)
                yield f"{method} does not cover every {kind}, and never promised to. {shortfall}"


def _of_kind(rows: Sequence[Standing], kind: str) -> list[Finding]:
    return [finding for row in rows for finding in row.about(kind)]


def _kept(method: str, kind: str, promised: list[Finding]) -> str:
    if all(finding.verdict == HOLDS for finding in promised):
        tolerance = promised[0].claim.tolerance
        return f"{method} keeps its promise to cover each {kind}, to within {tolerance:g}."
    each = grouped(promised, lambda finding: (finding.arm.cell, group_name(finding))).values()
    undecided = sum(any(finding.verdict == INCONCLUSIVE for finding in own) for own in each)
    return (
        f"{method} promises to cover each {kind}. None is violated, but these seeds leave "
        f"{undecided:,} of {len(each):,} undecided."
    )


def _shortfall(analysis: Analysis, short: list[Finding]) -> str:
    first = short[0]
    names = [f"{group_name(own)} ({number(own.mean.value)})" for own in short[:_MOST_NAMED]]
    if len(short) > _MOST_NAMED:
        names.append(counted(len(short) - _MOST_NAMED, "other"))
    noun = _PLURALS[first.kind] if len(short) > 1 else first.kind
    return (
        f"It falls short of {first.target:g} for the {noun} "
        f"{joined(names)}{where(analysis, first)}."
    )


def _remedy(analysis: Analysis, finding: Finding) -> str:
    """A clause on the method that promises to cover these groups, with its price if it was run."""
    remedy, cost = groups.remedy(analysis, finding), analysis.quantities.cost
    if not (remedy and cost):
        return f"no built-in method promises to cover each {finding.kind} in this setting"
    if not remedy.row:
        method = remedy.method or f'its score with form = "{remedy.form}"'
        return f"add {method}, which does, to see its price in {cost.name}"
    theirs, own = remedy.row.mean(cost.name), analysis.rows[finding.position].mean(cost.name)
    price = f"{cost.name} {number(theirs)} instead of {number(own)}"
    if math.isinf(theirs):
        price += f", because some {_PLURALS[finding.kind]} have too few calibration rows"
    return f"{remedy.method} does, at {price}"


def worst_classes(rows: Sequence[Standing]) -> Iterator[str]:
    for row in rows:
        known = (finding for finding in row.about(CLASS) if finding.rows >= groups.ENOUGH_ROWS)
        if named := [
            f"{group_name(own)} ({number(own.mean.value)} of {own.rows:,} test rows)"
            for own in sorted(known, key=lambda finding: finding.mean.value)[:_MOST_NAMED]
        ]:
            yield f"{row.method}: {joined(named)}."


def subgroup_note(analysis: Analysis) -> str:
    if any(cell.unit == GROUP for cell in analysis.manifest.cells):
        return (
            "These pool the rows, so a large group counts for more than in the overall coverage. "
            "A new group with few rows may be covered less."
        )
    return "Only a -mondrian method promises the target in each subgroup."
