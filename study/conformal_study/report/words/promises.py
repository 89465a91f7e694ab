"""Whether the promises hold, in clauses. Each starts with a method, and the gravest comes first."""

from collections.abc import Iterator, Sequence

from ...core.claims import MEAN, OVERALL
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.causes import short_coverage
from ...inference.findings import Finding, SummaryRow, grouped
from ...inference.law import REJECTED
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..phrases import between, continuing, joined, number, percent, this_file, unrounded
from .evidence import wording, wordings
from .findings import (
    costs_of,
    in_all_settings,
    pledge,
    promised,
    subject,
    to_each,
    unpromised_outcome,
    where,
    worst,
)

_MOST_CLAUSES = 3  # in the answer; the details have the rest
_KEEPS = "keep{s} {its} promise"
_NOTABLE_TOLERANCE = 0.2  # as a share of the misses that are asked for


def on_promises(analysis: Analysis) -> str:
    grave, slight = _clauses(analysis)
    said = grave[:_MOST_CLAUSES] or slight[:1]
    return "; ".join([*said, *_on_the_tolerance(analysis)]) + "." if said else ""


def more_on_promises(analysis: Analysis) -> list[str]:
    grave, slight = _clauses(analysis)
    rest = [*grave[_MOST_CLAUSES:], *slight] if grave else slight[1:]
    return [f"{clause}." for clause in rest]


def openings(analysis: Analysis) -> list[str]:
    """The clauses on what the reader uses today, with which the answer then starts."""
    clauses = *(words.opening() for words in wordings(analysis)), _on_own_bounds(analysis)
    said = list(filter(None, clauses))
    return [*said[:1], *map(continuing, said[1:])]


def _clauses(analysis: Analysis) -> tuple[list[str], list[str]]:
    """Those that a reader must see, and those that can wait."""
    kinds = wordings(analysis)
    rows = [row for words in kinds for row in words.newsworthy_rows]
    grave = [
        *openings(analysis),
        *_broken(analysis, rows),
        *_void(analysis, rows),
        *(clause for words in kinds for clause in words.clauses()),
        *_kept(analysis, rows),
        *_elsewhere(analysis, rows),
        *_unpromised(analysis, rows, VIOLATED),
        *_never_promised(analysis, rows),
    ]
    slight = [*_unpromised(analysis, rows, INCONCLUSIVE), *_unpromised(analysis, rows, HOLDS)]
    if silent := [row for row in rows if not (row.vouching or row.always_failed)]:
        lacks = "give{s} no interval" if analysis.task.measures else "state{s} no promise"
        slight.append(subject(silent, f"{lacks} to judge"))
    return grave, slight


def _broken(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[str]:
    promises = (own for row in rows for own in row.overall if own.claim.promised)
    broken = [finding for finding in promises if finding.verdict == VIOLATED]
    in_part = [row for row in rows if row.broken_in_part]
    broken += [finding for row in in_part for finding in groups.broken(row)]
    for kind, own in grouped(broken, lambda finding: finding.kind).items():
        to_whom = "" if kind == OVERALL else f" {to_each(own[0])}"
        said = f"{subject(own, 'break{s} {its} promise')}{to_whom}"
        if further := [f for f in own if f is not short_coverage(analysis.rows[f.position])]:
            yield f"{said}: {worst(analysis, further)}"
        else:  # the sentences on their causes have the figures
            breaking = [analysis.rows[finding.position] for finding in own]
            some = "" if in_all_settings(breaking, rows) else ", in at least one setting"
            yield f"{said} {pledge(analysis, own)}{some}"
    if rejected := [row for row in in_part if row.law == REJECTED]:
        yield subject(rejected, "do{es} not cover as an exact method must, whose law is known")
    if failed := [row for row in rows if row.always_failed]:
        some = "" if in_all_settings(failed, rows) else " in some settings"
        yield subject(failed, f"{{has}} no results{some}, because every seed failed")


def _void(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[str]:
    """A condition of the built-in promises that the rows do not meet. It may explain any result."""
    unmet = [(row, own) for row in rows if (own := row.arm.caveat) and own.unmet]
    if unmet:
        reason = unmet[0][1].reason
        void = [row for row, own in unmet if own.reason == reason and not row.promised]
        none = subject(void, "promise{s}") if void else "every built-in method promises"
        place = where(analysis, unmet[0][0]) if len(unmet) < len(rows) else ""
        yield f"{none} nothing{place or ' here'}, because {reason}"


def _kept(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[str]:
    """One clause for each kind of promise, on the methods that keep it wherever they make it."""
    promising = [row for row in rows if row.promised and row.evidence.repeated]
    others = {row.method for row in promising if not row.keeps_promise}
    kept = [row for row in promising if row.method not in others]
    kinds = grouped(kept, lambda row: row.first.claim.shape).values()
    if len(kinds) >= _MOST_CLAUSES:  # they would crowd out all else
        tolerance = max(row.first.claim.tolerance for row in kept)
        yield f"{subject(kept, _KEEPS)}, to within {tolerance:g}"
        return
    for alike in kinds:
        keeps = subject(alike, _KEEPS)
        if not in_all_settings(alike, rows):
            keeps += _where_promised(analysis, alike)
        yield f"{keeps} {promised(analysis, [row.first for row in alike])}"


def _where_promised(analysis: Analysis, rows: list[SummaryRow]) -> str:
    factors = [row.cell.factors.items() for row in rows]
    shared = (pair for pair in factors[0] if all(pair in own for own in factors))
    said = [
        f"{name} = {value}" for name, value in shared if name in analysis.manifest.varied_factors
    ]
    limited = said and any(row.elsewhere for row in analysis.rows)
    return f", made for {joined(said)}," if limited else ", where there is one,"


def _elsewhere(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[str]:
    """Such as a test's power, unless the advice gives that as its cost."""
    others = (row for row in rows if row.elsewhere and row.seeds)
    for name, own in grouped(others, lambda row: row.aim.claim.quantity).items():
        if analysis.quantities[name] is not analysis.quantities.cost:
            each = (
                f"{between([row.mean(name) for row in alike])} for {method}"
                for method, alike in grouped(own, lambda row: row.method).items()
            )
            yield f"where nothing is promised, the mean of “{name}” is {joined(each, 4)}"


def _unpromised(analysis: Analysis, rows: list[SummaryRow], verdict: str) -> Iterator[str]:
    """Without a promise, a method can only be described. A single run has clauses of its own."""
    as_given = analysis.task.methods.as_given  # and so has this
    others = (row for row in rows if not (as_given and row.method == as_given.method))
    judged = (row for row in others if row.seeds and row.evidence.repeated and not row.promised)
    found = (row for row in judged if row.verdict == verdict and not row.first.needs_resampling)
    for outcome, own in grouped(found, _without_a_promise).items():
        who, alike = subject(own, outcome), [row.first for row in own]
        at = "here" if in_all_settings(own, rows) else "in some settings"
        only = _only_here(analysis, alike) if verdict == VIOLATED else ""
        yield f"{who} {at}: {worst(analysis, alike)}{only}"


def _without_a_promise(row: SummaryRow) -> str:
    said = "promise{s} only a long-run bound" if row.long_run else "make{s} no promise"
    said = "make{s} a promise only to each subgroup" if row.only_in_subgroups else said
    return f"{said} and {unpromised_outcome(row.first)}"


def _never_promised(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[str]:
    aims = (row.aim for row in rows if row.keeps_promise)
    if missed := [own for own in aims if own.verdict == VIOLATED]:
        misses = subject(missed, "miss{es} a target that was never promised")
        yield f"{misses}: {worst(analysis, missed)}{_only_here(analysis, missed)}"


def _only_here(analysis: Analysis, findings: Sequence[Finding]) -> str:
    lowest = groups.lowest_first(findings)[0]
    if lowest.population.verdict == VIOLATED and not lowest.only_file:
        return ""
    return f", though that is true of {this_file(analysis.manifest)} and may not be of new data"


def _on_the_tolerance(analysis: Analysis) -> Iterator[str]:
    """A tolerance that is small beside a target of 0.9 is large beside one of 0.99."""
    judged = (row for row in analysis.own_rows if row.overall)
    claims = (row.aim.claim for row in judged if row.aim.claim.sense == MEAN)
    extra = {(c.room, c.tolerance): round(c.tolerance / c.room, 9) for c in claims if c.room}
    if extra and (most := max(extra.values())) > _NOTABLE_TOLERANCE:
        asked, tolerance = max(extra, key=extra.__getitem__)
        yield (
            f"“holds” allows {most:.0%} more misses than asked, "
            f"{percent(asked + tolerance)} in place of {percent(asked)}"
        )


def _on_own_bounds(analysis: Analysis) -> str:
    """A clause on the setting in which they do worst. Nothing if the study does not have them."""
    if not (as_given := analysis.task.methods.as_given) or analysis.manifest.has_levels:
        return ""
    if not (rows := [r for r in analysis.own_rows if r.method == as_given.method and r.seeds]):
        return ""
    row = min(rows, key=lambda row: row.aim.margin.value)
    said = f"The model's own bounds cover {number(row.aim.mean.value)}"
    said += wording(analysis, row).tested
    said += f" for a target of {row.aim.target:g}{where(analysis, row)}"
    setting = analysis.settings[row.arm.setting]
    if repairs := [own for own in setting if own.arm.score == as_given.repair and own.seeds]:
        repair = min(repairs, key=lambda own: (own not in analysis.recommended, not own.promised))
        cost = costs_of(analysis, [row])
        does = "reaches only" if repair.broken else "brings that to"
        said += (
            f", and {repair.method} {does} {number(repair.aim.mean.value)} at a mean {cost} of "
            f"{unrounded(repair.mean(cost))} in place of {unrounded(row.mean(cost))}"
        )
    return said
