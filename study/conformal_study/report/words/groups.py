"""What the answer says about classes and subgroups: who is short, and what was promised them."""

from collections.abc import Callable, Iterator, Sequence

from ...core.claims import CLASS, PAIR, QUARTER
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.findings import Finding, SummaryRow, grouped
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..phrases import capitalised, counted, joined, number, this_file
from .evidence import wording, wordings
from .findings import PLURALS, group_name, phrases_of, to_each, where

_MOST_NAMED = 3
_ENOUGH_ROWS = 30  # of a group, pooled over seeds, before it is named without a verdict
_IN_FILE = {HOLDS: "holds in this file", VIOLATED: "short in this file"}


def on_groups(analysis: Analysis) -> Iterator[str]:
    """What each method promises its groups, and which of them it fails."""
    rows = [row for words in wordings(analysis) for row in words.newsworthy_rows]
    for kind in PLURALS:
        for method, own in grouped(rows, lambda row: row.method).items():
            if broken := _worst(own, kind, groups.broken):
                yield f"{method} breaks its promise: it {_shortfall(analysis, broken)}."
            elif promised := [f for row in own for f in row.about(kind) if f.claim.promised]:
                yield _kept(method, promised)
            # Where a method is violated overall, it is no news that its groups are.
            sound = [row for row in own if all(map(_is_sound, row.levels))]
            if short := _worst(sound, kind, groups.short):
                yield f"{method} {_shortfall(analysis, short)}, and never promised otherwise."
            elif short := _worst(sound, kind, groups.short_in_file):
                shortfall = _shortfall(analysis, short)
                yield f"In this file {method} {shortfall}, but that may not hold for new data."


def _is_sound(row: SummaryRow) -> bool:
    return row.verdict != VIOLATED and not row.broken


def _worst(
    rows: Sequence[SummaryRow], kind: str, find: Callable[[SummaryRow], list[Finding]]
) -> list[Finding]:
    return groups.worst_of([own for own in find(row) if own.kind == kind] for row in rows)


def _kept(method: str, promised: list[Finding]) -> str:
    first, to_whom = promised[0], to_each(promised[0])
    if not first.evidence.repeated:
        return f"{method} promises {to_whom}, on which a single run gives no verdict."
    if all(finding.verdict == HOLDS for finding in promised):
        return f"{method} keeps its promise {to_whom}, to within {first.claim.tolerance:g}."
    said = f"{method} {'promises' if to_whom.startswith('to') else 'makes its promise'} {to_whom}"
    if first.needs_resampling:
        return f"{said}, which only a study with --resample can judge."
    undecided = (group_name(own) for own in groups.lowest_first(promised) if own.verdict != HOLDS)
    return f"{said}. None is violated, but these seeds leave {joined(undecided, 6)} undecided."


def _shortfall(analysis: Analysis, short: list[Finding]) -> str:
    first = short[0]
    names = [f"{group_name(own)} ({number(own.mean.value)})" for own in short[:_MOST_NAMED]]
    if len(short) > _MOST_NAMED:
        names.append(counted(len(short) - _MOST_NAMED, "other"))
    kind = CLASS if first.kind == PAIR else first.kind
    noun = PLURALS[kind] if len(short) > 1 else kind
    noun = "" if first.kind == QUARTER else f"the {noun} "
    place = where(analysis, analysis.rows[first.position])
    misses = "falls short of" if first.claim.sign > 0 else "exceeds"
    return f"{misses} {first.target:g}{place} for {noun}{joined(names)}"


def worst_classes(rows: Sequence[SummaryRow]) -> Iterator[str]:
    for row in rows:
        known = (finding for finding in row.about(CLASS) if finding.rows >= _ENOUGH_ROWS)
        if named := [
            f"{group_name(own)} ({number(own.mean.value)} of {own.rows:,} test rows)"
            for own in sorted(known, key=lambda finding: finding.mean.value)[:_MOST_NAMED]
        ]:
            yield f"{row.method}: {joined(named)}."


def verdict_on_group(analysis: Analysis, finding: Finding) -> str:
    """That for new data, or else what the file shows. Nothing if it is inconclusive."""
    if not analysis.rows[finding.position].aims_at(finding):
        return ""
    if finding.only_file:
        return "misses" if finding.population.verdict == VIOLATED else ""
    if finding.population.verdict != INCONCLUSIVE:
        return finding.population.verdict
    return _IN_FILE.get(finding.verdict, "")


def subgroup_title(analysis: Analysis, findings: Sequence[Finding]) -> str:
    noun, *others = {phrases_of(analysis, own).noun for own in findings}
    kinds = joined(own.kind for own in findings)
    return f"{'The rates' if others else capitalised(noun)} in each {kinds}"


def subgroup_note(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """It goes under the table of subgroups, or stands for one that would repeat a single word."""
    aimed = [own for own in findings if analysis.rows[own.position].aims_at(own)]
    lowest = groups.lowest_first(aimed or findings)[0]
    row, noun = analysis.rows[lowest.position], phrases_of(analysis, lowest).noun
    if note := wording(analysis, row).group_note():
        return note
    words, said = {verdict_on_group(analysis, finding) for finding in findings}, []
    if lowest.evidence.only_file:
        said.append(
            f"Each figure is a mean over the seeds, and describes {this_file(analysis.manifest)}. "
            "“misses” marks a subgroup that misses the method's own aim by more than its few rows "
            "may explain."
        )
    elif len(words) == 1:
        each = counted(len({finding.about for finding in findings}), "subgroup")
        extreme = "lowest" if lowest.claim.sign > 0 else "highest"
        said.append(
            f"For each method and each of the {each} the result is “{min(words) or INCONCLUSIVE}”. "
            f"The {extreme} {noun} is {number(lowest.mean.value)}, of {lowest.arm.method} for "
            f"{group_name(lowest)}."
        )
    elif "" in words:
        said.append("A number without a word has no decided verdict.")
    if words & set(_IN_FILE.values()):
        said.append("What is found “in this file” may not hold for new data.")
    return " ".join(said)
