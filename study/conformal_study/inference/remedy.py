"""Which method would protect a class or subgroup that falls short."""

from dataclasses import dataclass

from ..core.claims import CLASS, SECOND_FILE, SUBGROUP
from ..methods.rules import FORMS
from .analysis import Analysis
from .findings import Finding
from .standing import Standing

_PROTECTING = {SUBGROUP: "mondrian", CLASS: "classwise"}


@dataclass(frozen=True)
class Remedy:
    method: str
    promised: bool  # under a split by group, say, it may help but promises nothing
    row: Standing | None  # if the study has it


def remedy(analysis: Analysis, finding: Finding) -> Remedy:
    """The protecting form of the method's score, or of the plainest if that has no name."""
    form, methods, arm = _PROTECTING[finding.kind], analysis.task.methods, finding.arm
    score = arm.score if arm.score in methods.scores else methods.to_suggest([arm.method])
    name = f"{score}-{form}"
    setting = analysis.settings[arm.setting]
    protecting = [
        row
        for row in setting
        if arm.score
        and row.arm.score == arm.score
        and any(own.claim.promised for own in row.about(finding.kind))
    ]
    row = next(iter(protecting or [row for row in setting if row.method == name]), None)
    promised = FORMS[form]().claims[-1].survives >= {*finding.unpromised_under} - {SECOND_FILE}
    return Remedy(row.method if row else name, promised, row)
