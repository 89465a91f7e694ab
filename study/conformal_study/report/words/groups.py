"""What the answer says about classes and subgroups: who is short, and what was promised them."""

from collections.abc import Callable, Iterator, Sequence

from ...core.claims import CLASS, SUBGROUP
from ...core.rows import GROUP
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.standing import Standing, grouped
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..phrases import counted, joined, number
from .findings import group_name
from .places import where

_MOST_NAMED = 3
_ENOUGH_ROWS = 30  # of a group, pooled over seeds, before it is named without a verdict
_PLURALS = {SUBGROUP: "subgroups", CLASS: "classes"}
_IN_FILE = {HOLDS: "holds in this file", VIOLATED: "short in this file"}


def left_open(analysis: Analysis) -> Iterator[str]:
    """The promised groups that a finished run with `seeds = "auto"` has not decided."""
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if not (manifest.until_decided and manifest.waits_for_groups) or done < seeds:
        return
    for kind, plural in _PLURALS.items():
        findings = _of_kind([row for row in analysis.own_rows if not row.cell.one_series], kind)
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
    rows = [row for row in analysis.newsworthy_rows if not row.cell.is_given]
    for kind in _PLURALS:
        for method, own in grouped(rows, lambda row: row.method).items():
            if broken := _worst(own, kind, groups.broken):
                shortfall = _shortfall(analysis, broken)
                yield f"{method} breaks its promise to cover each {kind}. It {shortfall}."
            elif promised := [one for one in _of_kind(own, kind) if one.claim.promised]:
                yield _kept(method, kind, promised)
            # Where a method is violated overall, it is no news that its groups are.
            sound = [row for row in own if row.verdict != VIOLATED and not row.broken]
            if short := _worst(sound, kind, groups.short):
                never = f"{method} does not cover every {kind}, and never promised to."
                yield f"{never} It {_shortfall(analysis, short)}."
            elif short := _worst(sound, kind, groups.short_in_file):
                shortfall = _shortfall(analysis, short)
                doubt = "that may not hold for new data"
                if analysis.rows[short[0].position].cell.one_series:
                    doubt = "one series gives no verdict on that"
                yield f"In this file {method} {shortfall}, but {doubt}."


def _worst(
    rows: Sequence[Standing], kind: str, find: Callable[[Standing], list[Finding]]
) -> list[Finding]:
    return groups.worst_of([own for own in find(row) if own.kind == kind] for row in rows)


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
    place = where(analysis, analysis.rows[first.position])
    return f"falls short of {first.target:g}{place} for the {noun} {joined(names)}"


def worst_classes(rows: Sequence[Standing]) -> Iterator[str]:
    for row in rows:
        known = (finding for finding in row.about(CLASS) if finding.rows >= _ENOUGH_ROWS)
        if named := [
            f"{group_name(own)} ({number(own.mean.value)} of {own.rows:,} test rows)"
            for own in sorted(known, key=lambda finding: finding.mean.value)[:_MOST_NAMED]
        ]:
            yield f"{row.method}: {joined(named)}."


def standing_of(finding: Finding) -> str:
    """Its verdict for new data, or else what the file shows. Nothing if it is inconclusive."""
    if finding.population.verdict != INCONCLUSIVE:
        return finding.population.verdict
    return _IN_FILE.get(finding.verdict, "")


def subgroup_title(analysis: Analysis, rows: Sequence[Standing]) -> str:
    if analysis.task.has_aims:
        return "The rates in each subgroup"
    kinds = [own.kind for row in rows if row.cell.is_given for own in row.of_groups]
    return f"Coverage in each {joined(kinds or [SUBGROUP])}"


def subgroup_note(analysis: Analysis, rows: Sequence[Standing]) -> str:
    """It goes under the table of subgroups, or stands for one that would repeat a single word."""
    if analysis.task.has_aims and any(own.group for row in rows for own in row.findings):
        return (
            "Each figure is a mean over the seeds, and describes this file. “misses” marks a "
            "subgroup that misses the method's own aim by more than its few rows may explain."
        )
    if any(row.cell.is_given and row.of_groups for row in rows):
        return (
            "Each figure is for the second file, with that for shuffled rows in brackets. The "
            "largest falls come first. Only a promised class or subgroup can get a verdict."
        )
    if not (
        findings := groups.lowest_first(own for row in rows for own in groups.besides_horizons(row))
    ):
        return ""
    words, lowest = {standing_of(finding) for finding in findings}, findings[0]
    said = []
    if len(words) == 1:
        each = counted(len({finding.about for finding in findings}), "subgroup")
        said.append(
            f"For each method and each of the {each} the result is “{min(words) or INCONCLUSIVE}”. "
            f"The lowest coverage is {number(lowest.mean.value)}, of {lowest.arm.method} for "
            f"{group_name(lowest)}."
        )
    elif "" in words:
        said.append("A number without a word is inconclusive.")
    if words & set(_IN_FILE.values()):
        said.append("What is found “in this file” may not hold for new data.")
    if any(cell.unit == GROUP for cell in analysis.manifest.cells):
        said.append(
            "These pool the rows, so a large group counts for more than in the overall coverage. "
            "A new group with few rows may be covered less."
        )
    elif any(row.in_time_order for row in rows):
        said.append("In time order, no method promises the target in each subgroup.")
    else:
        said.append("Only a -mondrian method promises the target in each subgroup.")
    return " ".join(said)
