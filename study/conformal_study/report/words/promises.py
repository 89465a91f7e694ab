"""Whether the promises hold, in clauses. Each starts with a method, and the gravest comes first."""

from collections.abc import Iterator, Sequence

from ...core.claims import MEAN
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.law import REJECTED
from ...inference.standing import Standing, Status, grouped
from ...inference.verdict import VIOLATED
from ..phrases import continuing, joined, number, percent, this_file
from .as_given import on_own_bounds
from .findings import promised, reached, subject
from .places import where
from .second_file import on_the_check
from .series import of_the_future

_MOST_CLAUSES = 3  # in the answer; the details have the rest
_KEEPS = "keeps its promise", "keep their promise"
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
    said = [clause for clause in (on_the_check(analysis), on_own_bounds(analysis)) if clause]
    return [*said[:1], *map(continuing, said[1:])]


def _clauses(analysis: Analysis) -> tuple[list[str], list[str]]:
    """Those that a reader must see, and those that can wait."""
    rows = [row for row in analysis.newsworthy_rows if not (row.cell.is_given and row.seeds)]
    grave = [
        *openings(analysis),
        *_broken(analysis, rows),
        *_void(analysis, rows),
        *of_the_future(analysis),
        *_undecided(analysis, rows),
        *_kept(analysis, rows),
        *_in_the_long_run(rows),
        *_short(analysis, rows),
    ]
    return grave, list(_unpromised(analysis, rows))


def _with(rows: Sequence[Standing], *statuses: Status) -> list[Standing]:
    return [row for row in rows if row.status in statuses]


def _methods(rows: Sequence[Standing]) -> list[str]:
    return list(dict.fromkeys(row.method for row in rows))


def _of_same_methods(rows: Sequence[Standing], some: Sequence[Standing]) -> list[Standing]:
    methods = set(_methods(some))
    return [row for row in rows if row.method in methods]


def _promises_a_level(row: Standing) -> bool:
    return row.promised and not row.promises_long_run


def _worst(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """The one that falls furthest short, with its method where that is not plain."""
    worst = groups.lowest_first(findings)[0]
    plain = all(finding.arm.method == worst.arm.method for finding in findings)
    return f"{'it' if plain else worst.arm.method} {reached(analysis, worst)}"


def _broken(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    promises = (own for row in rows for own in row.overall if own.claim.promised)
    if broken := [finding for finding in promises if finding.verdict == VIOLATED]:
        breaks = subject(
            (own.arm.method for own in broken), "breaks its promise", "break their promise"
        )
        yield f"{breaks}: {_worst(analysis, broken)}"
    in_part = _with(rows, Status.BROKEN_IN_PART)
    of_groups = [finding for row in in_part for finding in groups.broken(row)]
    for kind, own in grouped(of_groups, lambda finding: finding.kind).items():
        breaks = subject((one.arm.method for one in own), "breaks its", "break their")
        yield f"{breaks} promise to cover each {kind}: {_worst(analysis, own)}"
    if rejected := [row for row in in_part if row.law == REJECTED]:
        does = subject(_methods(rejected), "does", "do")
        yield f"{does} not cover as an exact method must, whose law is known"
    if failed := _with(rows, Status.FAILED):
        yield f"{subject(_methods(failed), 'has', 'have')} no results, because every seed failed"


def _void(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    """A condition of the built-in promises that the rows do not meet. It may explain any result."""
    unmet = [(row, own) for row in rows if (own := row.arm.caveat) and own.unmet]
    if unmet:
        reason = unmet[0][1].reason
        methods = [row.method for row, own in unmet if own.reason == reason and not row.promised]
        none = subject(methods or ["every built-in method"], "promises", "promise")
        place = where(analysis, unmet[0][0]) if len(unmet) < len(rows) else ""
        yield f"{none} nothing{place or ' here'}, because {reason}"


def _undecided(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    still_open = _with(rows, Status.OPEN)
    for (failed, proved), own in grouped(
        still_open, lambda row: (row.failed > 0, row.first.proved and not row.failed)
    ).items():
        said = f"{subject(_methods(own), 'is', 'are')} still undecided"
        if len(own) < len(_of_same_methods(rows, own)):
            said += " in some settings"
        said += f", because {'some seeds failed' if failed else 'the seeds are too few'}"
        yield f"{said}, but a theorem backs the promise" if proved else said
    if estimated := _with(rows, Status.ESTIMATED):
        yield (
            f"{joined(_methods(estimated), 6)} cannot be judged without resample = true, since a "
            "test sample only estimates each seed's true risk"
        )
    if unjudged := _with(rows, Status.UNJUDGED):
        worst = _worst(analysis, [row.first for row in unjudged])
        yield f"{joined(_methods(unjudged), 6)} cannot be judged on one series, but {worst}"


def _kept(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    """One clause for each kind of promise, on the methods that keep it wherever they make it."""
    promising = list(filter(_promises_a_level, rows))
    others = {row.method for row in promising if row.status is not Status.KEPT}
    kept = [row for row in promising if row.method not in others]
    if kept and analysis.task.has_aims:  # the line of each aim says what that promise is
        claims, within = [row.first.claim for row in kept], []
        if of_means := [claim.tolerance for claim in claims if not claim.delta]:
            within.append(f"{max(of_means):g} of a mean")
        if of_seeds := [claim.tolerance for claim in claims if claim.delta]:
            within.append(f"{percent(max(of_seeds))} of the seeds")
        yield f"{subject(_methods(kept), *_KEEPS)}, to within {joined(within, link='or')}"
        return
    for alike in grouped(kept, lambda row: row.first.claim.shape).values():
        keeps = subject(_methods(alike), *_KEEPS)
        if len(alike) < len(_of_same_methods(rows, alike)):
            keeps += ", where there is one,"
        yield f"{keeps} {promised(analysis, [row.first for row in alike])}"


def _in_the_long_run(rows: list[Standing]) -> Iterator[str]:
    """On a short series this promise is weak or empty, so it comes with the coverage reached."""
    if kept := [row for row in _with(rows, Status.KEPT) if row.promises_long_run]:
        keeps = subject(_methods(kept), "keeps its long-run promise", "keep their long-run promise")
        worst = min(kept, key=lambda row: row.aim.margin.value)
        who = "it" if len(_methods(kept)) == 1 else f"at the lowest, {worst.method}"
        bound = number(worst.first.target) if worst.first.target > 0 else "nothing"
        yield (
            f"{keeps}: {who} covers {number(worst.aim.mean.value)} where {worst.aim.target:g} was "
            f"asked, and guarantees {bound} over so many steps"
        )


def _short(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    as_given = analysis.task.methods.as_given  # it has a clause of its own
    others = [row for row in rows if not (as_given and row.method == as_given.method)]
    if short := _with(others, Status.TOO_LITTLE):
        elsewhere = any(row.promised for row in _of_same_methods(rows, short))
        at = "in some settings" if elsewhere else "here"
        covers = subject(
            _methods(short), f"makes no promise {at} and covers", f"make no promise {at} and cover"
        )
        findings = [row.first for row in short]
        yield f"{covers} too little: {_worst(analysis, findings)}{_only_here(findings)}"
    if missing := _with(rows, Status.MISSED):
        misses = subject(
            _methods(missing),
            "makes no promise and misses its target",
            "make no promise and miss their target",
        )
        worst = _worst(analysis, [row.first for row in missing])
        yield f"{misses} in {this_file(analysis.manifest)}: {worst}"
    aims = (row.aim for row in _with(rows, Status.KEPT) if _promises_a_level(row))
    if missed := groups.lowest_first(own for own in aims if own.verdict == VIOLATED):
        covers = f"{missed[0].arm.method} {reached(analysis, missed[0])}"
        yield f"{covers}, which it never promised{_only_here(missed)}"


def _only_here(findings: Sequence[Finding]) -> str:
    if groups.lowest_first(findings)[0].population.verdict == VIOLATED:
        return ""
    return ", though that is true of this file and may not be of new data"


def _unpromised(analysis: Analysis, rows: list[Standing]) -> Iterator[str]:
    """Without a promise, a method can only be described."""
    if unknown := _with(rows, Status.UNKNOWN):
        makes = subject(_methods(unknown), "makes no promise", "make no promise")
        breaches = [breach for row in unknown for breach in row.first.unpromised_under]
        yield (
            f"{makes} {f'under {joined(breaches)}' if breaches else 'here'}, and these seeds do "
            f"not decide whether that matters: {_worst(analysis, [row.first for row in unknown])}"
        )
    short = _methods(_with(rows, Status.TOO_LITTLE))
    ample = [row for row in _with(rows, Status.TOO_MUCH, Status.ENOUGH) if row.method not in short]
    if ample:
        happens = subject(
            _methods(ample), "makes no promise, and happens", "make no promise, and happen"
        )
        amount = "enough" if _with(ample, Status.ENOUGH) else "more than asked"
        yield f"{happens} to cover {amount} here"
    missing = _methods(_with(rows, Status.MISSED))
    if lucky := [name for name in _methods(_with(rows, Status.REACHED)) if name not in missing]:
        happens = subject(lucky, "makes no promise, and happens", "make no promise, and happen")
        yield f"{happens} to come within the tolerance in {this_file(analysis.manifest)}"
    if silent := _with(rows, Status.NO_CLAIM):
        states = subject(
            _methods(silent), "states no promise, and so gets", "state no promise, and so get"
        )
        yield f"{states} no verdict"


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
