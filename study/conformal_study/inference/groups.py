"""Which classes and subgroups fall short, and which method would protect them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.claims import CLASS, SUBGROUP
from ..methods.rules import FORMS
from .analysis import Analysis
from .findings import Finding
from .standing import Standing
from .verdict import VIOLATED

ENOUGH_ROWS = 30  # of a group, pooled over seeds, before it is named without a verdict
_PROTECTING = {SUBGROUP: "mondrian", CLASS: "classwise"}


@dataclass(frozen=True)
class Remedy:
    form: str
    method: str  # nothing for a user's score, whose forms have no names
    row: Standing | None  # if it was run


def broken(findings: Iterable[Finding]) -> list[Finding]:
    return _worst([own for own in findings if own.claim.promised and own.verdict == VIOLATED])


def neglected(analysis: Analysis, findings: Iterable[Finding]) -> list[Finding]:
    """Short, but never promised. Where a method is violated overall, that is no news."""
    short = (own for own in findings if not own.claim.promised and own.verdict == VIOLATED)
    return _worst([own for own in short if analysis.rows[own.position].verdict != VIOLATED])


def short_in_series(findings: Iterable[Finding]) -> Finding | None:
    """One series gives no verdict, so the lowest mean must do."""
    known = (finding for finding in findings if finding.rows >= ENOUGH_ROWS)
    worst = min(known, key=lambda finding: finding.margin.value, default=None)
    return worst if worst and worst.margin.value < -worst.claim.tolerance else None


def remedy(analysis: Analysis, finding: Finding) -> Remedy | None:
    """None where the protecting form makes no promise either."""
    form, methods, arm = _PROTECTING[finding.kind], analysis.task.methods, finding.arm
    if not FORMS[form]().claims[-1].survives.issuperset(finding.unpromised_under):
        return None
    method = f"{arm.score or methods.plainest}-{form}"
    row = next((r for r in analysis.settings[arm.setting] if r.method == method and r.seeds), None)
    return Remedy(form, method if row or arm.score in ("", *methods.scores) else "", row)


def _worst(violated: list[Finding]) -> list[Finding]:
    """Those of the arm in which a group falls furthest short, from the lowest up."""
    ordered = sorted(violated, key=lambda finding: finding.margin.value)
    return [finding for finding in ordered if finding.position == ordered[0].position]
