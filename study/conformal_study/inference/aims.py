"""What it means for the advice that the methods of a task pursue different aims."""

from collections.abc import Sequence

from ..core.claims import SUBGROUP
from .findings import Finding
from .groups import lowest_first
from .population import POPULATION_ERROR, clopper_pearson
from .standing import Standing
from .verdict import VIOLATED

_FAR = 2  # a subgroup with so many times the misses that were asked for is worth a word


def short_subgroups(row: Standing) -> list[Finding]:
    """Those that miss its aim in this file by more than their few rows would explain."""
    each = row.about(SUBGROUP)
    missing = (own for own in each if own.verdict == VIOLATED)
    return lowest_first(own for own in missing if not _may_be_chance(own, each))


def doubtful_subgroups(row: Standing) -> list[Finding]:
    """Those that miss it by far, but have too few rows for that to mean much."""
    each = row.about(SUBGROUP)
    far = (own for own in each if own.margin.value < (1 - _FAR) * own.claim.room)
    return lowest_first(own for own in far if _may_be_chance(own, each))


def _may_be_chance(finding: Finding, among: Sequence[Finding]) -> bool:
    """This is no verdict on new data, for it ignores that the same rows set the threshold."""
    bounds = clopper_pearson(finding.mean.value, finding.units, POPULATION_ERROR / len(among))
    return any(finding.claim.sign * (bound - finding.target) >= 0 for bound in bounds)
