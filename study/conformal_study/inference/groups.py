"""Which classes and subgroups fall short. A list of those runs from the lowest coverage up."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..core.claims import SUBGROUP
from .findings import Finding
from .standing import Standing
from .verdict import VIOLATED

# In multiples of α: a group that is missed so often is neglected, or underserved.
_NEGLECT, _UNDERSERVICE = 2, 1.25


def neglected(row: Standing) -> list[Finding]:
    """Those that new data would cover far too little, for all that the rows can tell."""
    level = 1 - _NEGLECT * row.arm.alpha
    return _shown(row, lambda own: own.population.upper < level)


def underserved(row: Standing) -> list[Finding]:
    level = 1 - _UNDERSERVICE * row.arm.alpha
    return [own for own in short(row) if own.mean.value < level]


def short(row: Standing) -> list[Finding]:
    """Those that are shown to fall short on new data too, by however little."""
    return _shown(row, lambda own: own.population.verdict == VIOLATED)


def short_in_file(row: Standing) -> list[Finding]:
    """Those whose rows in the file fall short, which may be the luck of the sample."""
    if row.cell.one_series:  # it gives no verdict, so the bound must do
        return lowest_first(own for own in row.of_groups if own.population.upper < own.target)
    violated = (own for own in row.of_groups if own.verdict == VIOLATED)
    return lowest_first(own for own in violated if own.population.verdict != VIOLATED)


def doubtful(row: Standing) -> list[Finding]:
    """Those that look neglected, but have too few rows or seeds to be judged."""
    level = 1 - _NEGLECT * row.arm.alpha
    judged = {own.about for own in (*neglected(row), *short(row))}
    return lowest_first(
        own for own in row.of_groups if own.mean.value < level and own.about not in judged
    )


def broken(row: Standing) -> list[Finding]:
    return lowest_first(own for own in row.promised_to_groups if own.verdict == VIOLATED)


def besides_horizons(row: Standing) -> list[Finding]:
    """Its subgroups, without those that the horizons' own table and figure show."""
    horizon = row.cell.timeline and row.cell.timeline.horizon_column
    return [own for own in row.about(SUBGROUP) if own.claim.grouping != horizon]


def worst_of(lists: Iterable[list[Finding]]) -> list[Finding]:
    """The one of these lists in which a group falls furthest short."""
    return min(filter(None, lists), key=lambda own: own[0].margin.value, default=[])


def lowest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.margin.value)


def _shown(row: Standing, falls_short: Callable[[Finding], bool]) -> list[Finding]:
    """A second file may have few rows of a group, or none, so both files together count too."""
    pooled = row.shuffled.of_groups if row.shuffled and row.cell.is_given else []
    lent = (replace(own, position=row.position, arm=row.arm, from_yardstick=True) for own in pooled)
    found = {own.about: own for own in (*lent, *row.of_groups) if falls_short(own)}
    return lowest_first(found.values())
