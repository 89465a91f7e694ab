"""Which method would protect a class or subgroup that falls short."""

from dataclasses import dataclass

from ..core.claims import CLASS, EVERY_SEED, SECOND_FILE, SUBGROUP
from ..core.rows import CLASSES, SUBGROUPS, TIME
from ..methods.forms import every_form, without_suffixes
from .analysis import Analysis
from .findings import Finding
from .summary import SummaryRow

_USUAL = {SUBGROUP: "mondrian", CLASS: "classwise"}


@dataclass(frozen=True)
class Remedy:
    methods: tuple[str, ...]  # in time order, there are several to try
    promised: bool  # under a split by group, say, it may help but promises nothing
    long_run: bool  # its promise is only that
    row: SummaryRow | None  # if the study has one of them

    @property
    def method(self) -> str:
        return self.row.method if self.row else self.methods[0]


def protecting_forms(row: SummaryRow, kind: str) -> list[str]:
    """Those that promise something of each class, or each subgroup, in the cell of this row."""
    at_hand = {CLASSES, SUBGROUPS, *([TIME] if row.evidence.in_time else [])}
    breaches = {*row.cell.breaches} - {SECOND_FILE}
    calibrators = {form.name: form.calibrator() for form in every_form() if form.per == (kind,)}
    found = [
        name
        for name, own in calibrators.items()
        if own.needs <= at_hand
        and any(claim.grouping == kind and claim.survives >= breaches for claim in own.claims)
    ]
    return [_USUAL[kind]] if _USUAL[kind] in found else found


def builtin_score(analysis: Analysis, row: SummaryRow) -> str:
    """Its own score, or the plainest if that has no name."""
    methods = analysis.task.methods
    return row.arm.score if row.arm.score in methods.scores else methods.to_suggest([row.method])


def remedy(analysis: Analysis, finding: Finding) -> Remedy | None:
    """None in a task whose methods take no forms."""
    if not analysis.task.methods.scores:
        return None
    own, kind = analysis.rows[finding.position], finding.kind
    forms, setting = protecting_forms(own, kind), analysis.settings[own.arm.setting]
    names = tuple(f"{builtin_score(analysis, own)}-{form}" for form in forms or [_USUAL[kind]])
    protecting = [
        row
        for row in setting
        if own.arm.score
        and (row.arm.score, row.shape) == (own.arm.score, own.shape)
        and any(one.kind == kind for one in row.promised_to_groups)
    ]
    if own.shape:  # no built-in score gives such outputs
        names = tuple(f"the form {form}" for form in forms or [_USUAL[kind]])
    rows = protecting or [row for row in setting if row.method in names]
    long_run = any(
        claim.sense == EVERY_SEED
        for form in forms
        for claim in without_suffixes(form)[1].calibrator().claims
    )
    return Remedy(names, bool(forms), long_run, own if own in rows else next(iter(rows), None))
