"""Which classes and subgroups miss a method's aim. Each list starts with the worst."""

import math
from collections.abc import Callable, Iterable

from ..core.claims import PAIR
from .findings import NEGLECT, Finding, SummaryRow
from .verdict import VIOLATED

_UNDERSERVICE = 1.25  # times the errors that are allowed
_FEWEST = 30  # rows of a pair, or flags, before they are named on a mere suspicion


def neglected(row: SummaryRow) -> list[Finding]:
    """Those that new data would serve far too badly, for all that the rows can tell."""
    return _shown(row, lambda own: own.evidence.neglects(own) or (own.strict and _is_unfair(own)))


def underserved(row: SummaryRow) -> list[Finding]:
    return _shown(row, _is_unfair)


def short(row: SummaryRow) -> list[Finding]:
    """Those that fall short by more than their few rows would explain, by however little."""
    return _shown(row, _is_short)


def _is_unfair(finding: Finding) -> bool:
    return _is_short(finding) and finding.misses(_UNDERSERVICE)


def _is_short(finding: Finding) -> bool:
    return finding.population.verdict == VIOLATED


def short_in_file(row: SummaryRow) -> list[Finding]:
    """Those whose rows in the file fall short, which may be the luck of the sample."""
    whole = (own for own in row.of_groups if own.kind != PAIR)
    return lowest_first(filter(row.evidence.is_short_in_file, whole))


def doubtful(row: SummaryRow) -> list[Finding]:
    """Those that look neglected, but have too few rows or seeds to be judged."""
    every = row.evidence.of_groups(row)
    judged = {own.about for own in every if own.evidence.neglects(own) or _is_short(own)}
    unjudged = (own for own in row.of_groups if own.about not in judged)
    found = (own for own in unjudged if own.misses(_UNDERSERVICE if own.strict else NEGLECT))
    # Among many small pairs, or among a few flags, some always look bad.
    return _plainest([f for f in found if f.units >= _FEWEST or not (f.kind == PAIR or f.strict)])


def broken(row: SummaryRow) -> list[Finding]:
    return lowest_first(own for own in row.promised_to_groups if own.verdict == VIOLATED)


def worst_of(lists: Iterable[list[Finding]]) -> list[Finding]:
    """The one of these lists in which a group falls furthest short."""
    return min(filter(None, lists), key=lambda own: own[0].margin.value, default=[])


def lowest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.margin.value)


def _shown(row: SummaryRow, falls_short: Callable[[Finding], bool]) -> list[Finding]:
    """At the level at which one does worst."""
    each = (filter(falls_short, row.evidence.of_groups(level)) for level in row.levels)
    return worst_of(_plainest(list({own.about: own for own in at}.values())) for at in each)


def _plainest(findings: list[Finding]) -> list[Finding]:
    """Where a class or subgroup falls short, it is no news that a part does about as badly."""
    whole = min((own.lead for own in findings if own.kind != PAIR), default=math.inf)
    return lowest_first(f for f in findings if f.kind != PAIR or f.lead < whole - f.claim.room)
