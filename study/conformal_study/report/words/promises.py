"""Whether the promises hold. The gravest sentence comes first."""

from collections.abc import Iterator, Sequence

from ...core.claims import MEAN, OVERALL
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.causes import short_coverage
from ...inference.findings import Finding, SummaryRow, grouped
from ...inference.law import REJECTED
from ...inference.verdict import HOLDS, VIOLATED
from ..phrases import between, factor, joined, number, percent, this_file, unrounded
from .evidence import wording, wordings
from .findings import (
    About,
    costs_of,
    in_all_settings,
    is_users,
    pledge,
    promised,
    subject,
    to_each,
    unpromised_outcome,
    where,
    worst,
)
from .ranks import Rank, Sentence

_MOST_KINDS = 2  # of promise, that are spelt out
_KEEPS = "keep{s} {its} promise"
_NOTABLE_TOLERANCE = 0.2  # as a share of the misses that are asked for


def on_promises(analysis: Analysis) -> Iterator[Sentence]:
    """Whoever has brought a method, or has no data of their own, first wants a verdict."""
    kinds = wordings(analysis)
    rows = [row for words in kinds for row in words.newsworthy_rows]
    broken = list(_broken(analysis, rows))
    yield from ((Rank.FINDING, text) for text in broken)
    yield from _on_own_bounds(analysis)
    yield from _caveats(analysis)
    kept = list(_kept(analysis, rows))
    short, slight = (list(_unpromised(analysis, rows, short)) for short in (True, False))
    verdicts = [*kept, *short, *(about for words in kinds for about in words.undecided())]
    verdicts += _never_promised(analysis, rows)
    wanted = [own for own in verdicts + slight if any(is_users(analysis, row) for row in own[0])]
    if not any(cell.fixed for cell in analysis.manifest.cells):
        wanted += short + kept
    if wanted and not broken:
        yield Rank.FINDING, wanted[0][1]
    yield from ((Rank.VERDICT, text) for _, text in verdicts or slight[:1])
    yield from ((Rank.DETAIL, text) for _, text in slight)
    yield from _elsewhere(analysis, rows)
    yield from _on_the_tolerance(analysis)
    yield from _further_promises(analysis)
    if silent := [row for row in rows if not (row.vouching or row.always_failed)]:
        lacks = "give{s} no interval" if analysis.task.measures else "state{s} no promise"
        yield Rank.REMARK, subject(silent, f"{lacks} to judge")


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
        odd = min(rejected, key=lambda row: row.law_p)
        yield (
            f"{subject(rejected, 'do{es}')} not cover as an exact method must: {odd.method} covers "
            f"{number(odd.first.mean.value, 4)}{where(analysis, odd)}, where the exact law gives "
            f"{number(odd.expected, 4)}"
        )
    if failed := [row for row in rows if row.always_failed]:
        some = "" if in_all_settings(failed, rows) else " in some settings"
        yield subject(failed, f"{{has}} no results{some}, because every seed failed")


def _caveats(analysis: Analysis) -> Iterator[Sentence]:
    """What the rows lack for a built-in method. It may explain any result."""
    each = ((row, own) for row in analysis.own_rows if (own := row.arm.caveat))
    grave = ((row, caveat) for row, caveat in each if caveat.unmet or caveat.pressing)
    for reason, pairs in grouped(grave, lambda pair: pair[1].reason).items():
        touched = [row for row, _ in pairs]
        place = "" if in_all_settings(touched, analysis.own_rows) else where(analysis, touched[0])
        if not pairs[0][1].unmet:
            yield Rank.BAD_NEWS, f"{subject(touched, 'need{s}')} care{place}, since {reason}"
            continue
        void = [row for row in touched if not row.promised]
        none = subject(void, "promise{s}") if void else "Every built-in method promises"
        yield Rank.BAD_NEWS, f"{none} nothing{place or ' here'}, because {reason}"


def _kept(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[About]:
    """For each kind of promise, the methods that keep it wherever they make it."""
    promising = [row for row in rows if row.promised and row.evidence.repeated]
    others = {row.method for row in promising if not row.keeps_promise}
    kept = [row for row in promising if row.method not in others]
    kinds = grouped(kept, lambda row: row.first.claim.shape).values()
    if len(kinds) > _MOST_KINDS:
        tolerance = max(row.first.claim.tolerance for row in kept)
        yield kept, f"{subject(kept, _KEEPS)}, to within {tolerance:g}"
        return
    for alike in kinds:
        keeps = subject(alike, _KEEPS)
        if not in_all_settings(alike, rows):
            keeps += _where_promised(analysis, alike)
        yield alike, f"{keeps} {promised(analysis, [row.first for row in alike])}"


def _where_promised(analysis: Analysis, rows: list[SummaryRow]) -> str:
    manifest, factors = analysis.manifest, [row.cell.factors.items() for row in rows]
    shared = (pair for pair in factors[0] if all(pair in own for own in factors))
    said = [factor(manifest, *pair) for pair in shared if pair[0] in manifest.varied_factors]
    limited = said and any(row.elsewhere for row in analysis.rows)
    return f", made for {joined(said)}," if limited else ", where there is one,"


def _elsewhere(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[Sentence]:
    """Such as a test's power, unless the advice gives that as its cost."""
    others = (row for row in rows if row.elsewhere and row.seeds)
    for name, own in grouped(others, lambda row: row.aim.claim.quantity).items():
        if analysis.quantities[name] is not analysis.quantities.cost:
            each = (
                f"{between([row.mean(name) for row in alike])} for {method}"
                for method, alike in grouped(own, lambda row: row.method).items()
            )
            said = f"Where nothing is promised, the mean of “{name}” is {joined(each, 4)}"
            yield Rank.VERDICT, said


def _unpromised(analysis: Analysis, rows: list[SummaryRow], short: bool) -> Iterator[About]:
    """Without a promise, a method can only be described. A single run has sentences of its own."""
    as_given = analysis.task.methods.as_given  # and so has this
    others = (row for row in rows if not (as_given and row.method == as_given.method))
    judged = (row for row in others if row.seeds and row.evidence.repeated and not row.promised)
    judged = (row for row in judged if row.overall and not row.first.needs_resampling)
    found = (row for row in judged if (row.verdict == VIOLATED) == short)
    for outcome, own in grouped(found, _without_a_promise).items():
        alike = [row.first for row in own]
        at = _in_the_file(analysis, alike) if short else ""
        at = at if in_all_settings(own, rows) else f"{at} in some settings"
        yield own, f"{subject(own, outcome)}{at}: {worst(analysis, alike)}"


def _without_a_promise(row: SummaryRow) -> str:
    said = "promise{s} only a long-run bound" if row.long_run else "make{s} no promise"
    said = "make{s} a promise only to each subgroup" if row.only_in_subgroups else said
    return f"{said} and {unpromised_outcome(row.first)}"


def _never_promised(analysis: Analysis, rows: list[SummaryRow]) -> Iterator[About]:
    if missing := [row for row in rows if row.keeps_promise and row.aim.verdict == VIOLATED]:
        aims = [row.aim for row in missing]
        misses = subject(aims, "miss{es} a target that was never promised")
        yield missing, f"{misses}{_in_the_file(analysis, aims)}: {worst(analysis, aims)}"


def _in_the_file(analysis: Analysis, findings: Sequence[Finding]) -> str:
    """Nothing if the shortfall is shown for new data too."""
    lowest = groups.lowest_first(findings)[0]
    shown = lowest.population.verdict == VIOLATED and not lowest.only_file
    return "" if shown else f" in {this_file(analysis.manifest)}"


def _further_promises(analysis: Analysis) -> Iterator[Sentence]:
    """The overall claims that follow the one in the summary."""
    later: dict[tuple[str, int], list[Finding]] = {}
    for row in analysis.own_rows:
        for place, finding in enumerate(row.overall[1:] if row.seeds and not row.long_run else ()):
            later.setdefault((row.method, place), []).append(finding)
    for (method, _), findings in later.items():
        verdicts = {finding.verdict for finding in findings}
        found = "holds" if verdicts == {HOLDS} else "is still undecided"
        found = "is violated" if VIOLATED in verdicts else found
        rows = [analysis.rows[finding.position] for finding in findings]
        if findings[0].claim.promised:
            said = f"also promises {promised(analysis, findings)}. That {found}"
            yield Rank.DETAIL, f"{method} {said}"
        elif rows[0].promised:
            says = f"guarantees only {number(min(row.first.target for row in rows))}"
            says = says if rows[0].promises_less else "promises something else"
            asked = f"You asked for a coverage of 1−α, and that {found}"
            yield Rank.DETAIL, f"{method} {says}. {asked}"


def _on_the_tolerance(analysis: Analysis) -> Iterator[Sentence]:
    """A tolerance that is small beside a target of 0.9 is large beside one of 0.99."""
    judged = (row for row in analysis.own_rows if row.overall)
    claims = (row.aim.claim for row in judged if row.aim.claim.sense == MEAN)
    extra = {(c.room, c.tolerance): round(c.tolerance / c.room, 9) for c in claims if c.room}
    if extra and (most := max(extra.values())) > _NOTABLE_TOLERANCE:
        asked, tolerance = max(extra, key=extra.__getitem__)
        shares = f"{percent(asked + tolerance)} in place of {percent(asked)}"
        yield Rank.BAD_NEWS, f"Here “holds” allows {most:.0%} more misses than asked, {shares}"


def _on_own_bounds(analysis: Analysis) -> Iterator[Sentence]:
    """In the setting in which they do worst."""
    if not (as_given := analysis.task.methods.as_given) or analysis.manifest.has_levels:
        return
    if not (rows := [r for r in analysis.own_rows if r.method == as_given.method and r.seeds]):
        return
    row = min(rows, key=lambda row: row.aim.margin.value)
    cover = f"cover {number(row.aim.mean.value)}{wording(analysis, row).tested}"
    target = f"for a target of {row.aim.target:g}{where(analysis, row)}"
    yield Rank.FINDING, f"The model's own bounds {cover} {target}"
    setting = analysis.settings[row.arm.setting]
    if repairs := [own for own in setting if own.arm.score == as_given.repair and own.seeds]:
        repair = min(repairs, key=lambda own: (own not in analysis.recommended, not own.promised))
        cost, does = (
            costs_of(analysis, [row]),
            "brings that only" if repair.broken else "brings that",
        )
        sizes = f"{unrounded(repair.mean(cost))} in place of {unrounded(row.mean(cost))}"
        said = f"{does} to {number(repair.aim.mean.value)}, at a mean {cost} of {sizes}"
        yield Rank.FINDING, f"{repair.method} {said}"
