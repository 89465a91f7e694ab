"""What `--check` concludes."""

from collections.abc import Sequence
from dataclasses import dataclass

from .analysis import Analysis
from .findings import SummaryRow, grouped
from .verdict import VIOLATED, grave_level

PASSED, FAILED, TOOTHLESS = 0, 1, 3


@dataclass(frozen=True)
class Checked:
    status: int
    rows: Sequence[SummaryRow] = ()  # that decide it, unless the answer has told of them


def has_failed(analysis: Analysis) -> bool:
    """Even without --check."""
    return bool(analysis.unmet) or any(row.always_failed for row in analysis.rows)


def check(analysis: Analysis) -> Checked:
    if not all(row.passes_check for row in analysis.rows):
        return Checked(FAILED)
    judged = [row for row in analysis.own_rows if row.overall]
    settings = list(grouped(judged, lambda row: row.arm.setting).values())
    # Where a run is made once, no promise can break, so an aim must not hide behind another.
    aims = (own.rows for own in analysis.choices if own.rows[0].overall)
    for rows in (*settings, *(own for own in aims if not own[0].evidence.repeated)):
        if all(row.aim.verdict == VIOLATED for row in rows):
            return Checked(FAILED, rows)
    for rows in settings:
        if not any(row.evidence.could_fail(row) for row in rows):
            return Checked(TOOTHLESS, rows)
        unnoticed = [row for row in rows if row.aim.verdict != VIOLATED and _is_grave(row)]
        none_is_sound = all(row.aim.verdict == VIOLATED or row in unnoticed for row in rows)
        if unnoticed := [r for r in unnoticed if none_is_sound or r.promised or r.first.run]:
            return Checked(TOOTHLESS, unnoticed)
    return Checked(PASSED)


def _is_grave(row: SummaryRow) -> bool:
    """Whether it has made the very errors that a check should notice."""
    first, claim = row.first, row.first.claim
    return not claim.delta and claim.sign * (first.mean.value - grave_level(claim)) <= 0
