"""The answer in at most five sentences: what holds, what does not, what to use and what to do."""

import math
from collections.abc import Iterator, Sequence

from ...core.claims import EVERY_SEED
from ...core.errors import DATES, REPEATED_ID
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.law import REJECTED
from ...inference.repeats import repeated_draws
from ...inference.standing import Standing, Status, grouped
from ...inference.verdict import VIOLATED
from ..phrases import joined, number, roughly
from ..view import choose_view
from . import groups
from .advice import recommendation
from .findings import promised, reached, subject
from .series import of_one_series

MOST_SENTENCES = 5
ESSENTIAL, IMPORTANT, USEFUL, OPTIONAL = range(4)
Ranked = tuple[int, str]  # where there is too much to say, the highest ranks are left out
_KEEPS = "keeps its promise", "keep their promise"
_FLAGS = {REPEATED_ID: "--group", DATES: "--time"}


def lead(analysis: Analysis) -> list[str]:
    rows = analysis.rows
    if not any(row.seeds or row.failed for row in rows):
        return ["No seed has run yet.", "Run the same command again to continue."]
    series = [(ESSENTIAL, sentence) for sentence in of_one_series(analysis)]
    if series:  # the shuffled rows are only a yardstick, unless a promise breaks even there
        rows = [row for row in rows if row.cell.one_series or row.broken]
    repeats = repeated_draws(analysis)
    said = [
        *([(ESSENTIAL, repeats)] if repeats else []),
        *series,
        *_undecided(analysis, rows),
        *_broken(analysis, rows),
        *_kept(analysis, rows),
        *_in_the_long_run(rows),
        *((IMPORTANT, sentence) for sentence in groups.for_whom(analysis)),
        *((IMPORTANT, sentence) for sentence in groups.left_open(analysis)),
        *_unpromised(analysis, rows),
        *([] if series else [(ESSENTIAL, recommendation(analysis, choose_view(analysis)))]),
        _next_step(analysis, rows),
    ]
    kept = sorted(range(len(said)), key=lambda place: said[place][0])[:MOST_SENTENCES]
    return [said[place][1] for place in sorted(kept)]


def _with(rows: Sequence[Standing], *statuses: Status) -> list[Standing]:
    return [row for row in rows if row.status in statuses]


def _methods(rows: Sequence[Standing]) -> list[str]:
    return list(dict.fromkeys(row.method for row in rows))


def _of_same_methods(rows: Sequence[Standing], some: Sequence[Standing]) -> list[Standing]:
    methods = set(_methods(some))
    return [row for row in rows if row.method in methods]


def _promises_a_level(row: Standing) -> bool:
    return row.promised and row.first.claim.sense != EVERY_SEED


def _worst(analysis: Analysis, findings: Sequence[Finding], named: bool = False) -> str:
    """The one that falls furthest short, with its method where that is not plain."""
    worst = min(findings, key=lambda finding: finding.margin.value)
    plain = not named and all(finding.arm.method == worst.arm.method for finding in findings)
    return f"{'it' if plain else worst.arm.method} {reached(analysis, worst)}"


def _undecided(analysis: Analysis, rows: list[Standing]) -> Iterator[Ranked]:
    if still_open := _with(rows, Status.OPEN):
        partly = len(still_open) < len(_of_same_methods(rows, still_open))
        failed = all(row.failed for row in still_open)
        yield (
            ESSENTIAL,
            f"It is still undecided{' in some settings' if partly else ''} whether "
            f"{subject(_methods(still_open), *_KEEPS)}, because "
            f"{'some seeds failed' if failed else 'these seeds are too few to tell'}.",
        )
    if unjudged := _with(rows, Status.UNJUDGED):
        keeps, worst = subject(_methods(unjudged), *_KEEPS), [row.first for row in unjudged]
        yield IMPORTANT, f"One series cannot show whether {keeps}, but {_worst(analysis, worst)}."


def _broken(analysis: Analysis, rows: list[Standing]) -> Iterator[Ranked]:
    promises = (own for row in rows for own in row.overall if own.claim.promised)
    if broken := [finding for finding in promises if finding.verdict == VIOLATED]:
        breaks = subject(
            (own.arm.method for own in broken), "breaks its promise", "break their promise"
        )
        yield ESSENTIAL, f"{breaks}: {_worst(analysis, broken)}."
    if rejected := [row for row in rows if row.law == REJECTED and row.status is not Status.BROKEN]:
        does = subject(_methods(rejected), "does", "do")
        yield ESSENTIAL, f"{does} not cover as an exact method must, whose law is known."
    if failed := _with(rows, Status.FAILED):
        has = subject(_methods(failed), "has", "have")
        yield ESSENTIAL, f"{has} no results, because every seed failed."


def _kept(analysis: Analysis, rows: list[Standing]) -> Iterator[Ranked]:
    """One sentence for each kind of promise, on the methods that keep it wherever they make it."""
    promising = list(filter(_promises_a_level, rows))
    others = {row.method for row in promising if row.status is not Status.KEPT}
    kept = [row for row in promising if row.method not in others]
    for alike in grouped(kept, lambda row: row.first.claim.shape).values():
        keeps = subject(_methods(alike), *_KEEPS)
        if len(alike) < len(_of_same_methods(rows, alike)):
            keeps += ", where there is one,"
        yield IMPORTANT, f"{keeps} {promised(analysis, [row.first for row in alike])}."


def _in_the_long_run(rows: list[Standing]) -> Iterator[Ranked]:
    """On a short series this promise is weak or empty, so it comes with the coverage reached."""
    if kept := [row for row in _with(rows, Status.KEPT) if not _promises_a_level(row)]:
        keeps = subject(_methods(kept), "keeps its long-run promise", "keep their long-run promise")
        worst = min(kept, key=lambda row: row.aim.margin.value)
        who = "it" if len(_methods(kept)) == 1 else f"at the lowest, {worst.method}"
        bound = number(worst.first.target) if worst.first.target > 0 else "nothing"
        yield (
            IMPORTANT,
            f"{keeps}: {who} covers {number(worst.aim.mean.value)} where {worst.aim.target:g} was "
            f"asked, and guarantees {bound} over so many steps.",
        )


def _unpromised(analysis: Analysis, rows: list[Standing]) -> Iterator[Ranked]:
    """Without a promise, a method can only be described."""
    if short := _with(rows, Status.TOO_LITTLE):
        elsewhere = any(row.promised for row in _of_same_methods(rows, short))
        at = "in some settings" if elsewhere else "here"
        covers = subject(
            _methods(short), f"makes no promise {at} and covers", f"make no promise {at} and cover"
        )
        yield IMPORTANT, f"{covers} too little: {_worst(analysis, [row.first for row in short])}."
    elif ample := _with(rows, Status.TOO_MUCH, Status.ENOUGH):
        happens = subject(
            _methods(ample), "makes no promise, and happens", "make no promise, and happen"
        )
        amount = "enough" if _with(ample, Status.ENOUGH) else "more than asked"
        yield OPTIONAL, f"{happens} to cover {amount} here."
    if unknown := _with(rows, Status.UNKNOWN):
        makes = subject(_methods(unknown), "makes no promise", "make no promise")
        breaches = [breach for row in unknown for breach in row.first.unpromised_under]
        yield (
            USEFUL if any(row.promised for row in rows) else IMPORTANT,
            f"{makes} {f'under {joined(breaches)}' if breaches else 'here'}, and these seeds do "
            f"not decide whether that matters: {_worst(analysis, [row.first for row in unknown])}.",
        )
    if silent := _with(rows, Status.NO_CLAIM):
        states = subject(
            _methods(silent), "states no promise, and so gets", "state no promise, and so get"
        )
        yield USEFUL, f"{states} no verdict."
    aims = (row.aim for row in _with(rows, Status.KEPT) if _promises_a_level(row))
    if missed := [finding for finding in aims if finding.verdict == VIOLATED]:
        worst = _worst(analysis, missed, named=len(_methods(rows)) > 1)
        yield IMPORTANT, f"But {worst}, which it never promised."


def _next_step(analysis: Analysis, rows: list[Standing]) -> Ranked:
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    still_open = _with(rows, Status.OPEN if any(map(_promises_a_level, rows)) else Status.UNKNOWN)
    flags = [flag for kind, flag in _FLAGS.items() if any(n.kind == kind for n in manifest.notices)]
    if done < seeds:
        return ESSENTIAL, "Next, run the same command again, since the study is unfinished."
    if any(row.failed for row in rows):
        return ESSENTIAL, "Next, mend the failures listed below; `replay` runs one seed again."
    if flags:  # the verdicts may be about a split that does not match real use
        flagged = joined(flags, link="or")
        return ESSENTIAL, f"Next, pass {flagged}: a split at random may flatter these rows."
    if still_open and manifest.until_decided:
        return ESSENTIAL, "Next, raise --max-seeds or the tolerance to decide."
    if still_open:
        needed = [row.first.seeds_needed for row in still_open]
        about = (
            "" if math.isnan(sum(needed)) else f" (about {roughly(max(needed))} seeds should do)"
        )
        return ESSENTIAL, f"Next, pass --seeds auto to run until that is decided{about}."
    if not manifest.claims:
        return (
            ESSENTIAL,
            "Next, state a `promise` to judge, or pass --seeds N for more precise means.",
        )
    if any(row.arm.black_box for row in _with(rows, Status.BROKEN)):
        return USEFUL, "Next, run `conformal-study audit` on your function to find the cause."
    if manifest.cells[0].fixed and not manifest.study.get("by"):
        return (
            OPTIONAL,
            "Next, you can pass --by with a column to see whether any subgroup falls short.",
        )
    return OPTIONAL, "Next, you can add methods or alphas, and only those will be computed."
