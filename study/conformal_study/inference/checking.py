"""What `--check` concludes."""

from collections.abc import Sequence
from dataclasses import dataclass

from .analysis import Analysis
from .findings import SummaryRow, grouped
from .verdict import VIOLATED, grave_level

PASSED, FAILED, TOOTHLESS = 0, 1, 3


@dataclass(frozen=True)
class Check:
    status: int
    rows: Sequence[SummaryRow] = ()  # that decide it, unless the answer has told of them


def check(analysis: Analysis) -> Check:
    if not all(row.passes_check for row in analysis.rows):
        return Check(FAILED)
    judged = [row for row in analysis.own_rows if row.overall]
    settings = list(grouped(judged, lambda row: row.arm.setting).values())
    # Where a run is made once, no promise can break, so an aim must not hide behind another.
    aims = (own.rows for own in analysis.choices if own.rows[0].overall)
    for rows in (*settings, *(own for own in aims if not own[0].evidence.repeated)):
        if all(row.aim.verdict == VIOLATED for row in rows):
            return Check(FAILED, rows)
    for rows in settings:
        if not any(row.evidence.could_fail(row) for row in rows):
            return Check(TOOTHLESS, rows)
        if unnoticed := [row for row in rows if _is_unnoticed(row)]:
            return Check(TOOTHLESS, unnoticed)
    return Check(PASSED)


def _is_unnoticed(row: SummaryRow) -> bool:
    """A promise looks gravely broken, and yet its test has not failed."""
    if not row.promised or row.first.claim.delta or row.verdict == VIOLATED:
        return False
    return row.first.claim.sign * (row.first.mean.value - grave_level(row.first.claim)) <= 0
