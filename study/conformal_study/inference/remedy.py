"""Which method would protect a class or subgroup that falls short."""

from collections.abc import Container
from dataclasses import dataclass

from ..core.claims import EVERY_SEED, GROUPED, QUARTER, SECOND_FILE, SUBGROUP
from ..core.rows import CLASSES, GROUP, SUBGROUPS, TIME
from ..methods.forms import PARTITIONS, PLAIN, Form, every_form
from .analysis import Analysis
from .bounds import sample_of
from .findings import Finding, SummaryRow


@dataclass(frozen=True)
class Remedy:
    methods: tuple[str, ...]  # in time order, there are several to try
    protects: bool  # if not, it may help, but promises nothing here or only a long-run bound
    row: SummaryRow | None  # if the study has one of them
    by: str = ""  # what --by must name for them

    @property
    def method(self) -> str:
        return self.row.method if self.row else self.methods[0]


def protecting_forms(row: SummaryRow, kinds: Container[str] = (SUBGROUP,)) -> list[Form]:
    """Those that promise something of each class, each subgroup or both, in this row's cell."""
    per, breaches = _partition(kinds), {*row.cell.breaches} - {SECOND_FILE}
    at_hand = {CLASSES, SUBGROUPS, *([TIME] if row.evidence.in_time else [])}
    if _groups_stay_whole(row, per):
        at_hand.add(GROUP)
    calibrators = {form: form.calibrator() for form in every_form() if form.per == per}
    found = [
        form
        for form, own in calibrators.items()
        if own.needs <= at_hand
        and any(claim.grouping in per and claim.survives >= breaches for claim in own.claims)
    ]
    return [form for form in found if form.rule == PLAIN] or found


def _partition(kinds: Container[str]) -> tuple[str, ...]:
    return tuple(kind for kind in PARTITIONS.values() if kind in kinds)


def _groups_stay_whole(row: SummaryRow, per: Container[str]) -> bool:
    """Whether rows come in groups, none of which has rows in two of these classes or subgroups."""
    sample = sample_of(row.cell)
    columns = {own.claim.grouping for own in row.of_groups if own.kind in per}
    counts = (sum(sample.units_in.get(column, {}).values()) for column in columns)
    return GROUPED in row.cell.breaches and all(count == sample.units for count in counts)


def builtin_score(analysis: Analysis, row: SummaryRow) -> str:
    """Its own score, or the plainest if that has no name."""
    methods = analysis.task.methods
    return row.arm.score if row.arm.score in methods.scores else methods.to_suggest([row.method])


def remedy(analysis: Analysis, finding: Finding) -> Remedy | None:
    """None in a task whose methods take no forms."""
    if not analysis.task.methods.scores:
        return None
    own = analysis.rows[finding.position]
    kind, column = finding.kind, own.cell.facts.get("predictions")
    # It keeps what it has. The quarters of the predictions are protected as subgroups.
    kinds = {SUBGROUP if kind == QUARTER else kind, *_protected(own.shuffled or own)}
    forms, setting = protecting_forms(own, kinds), analysis.settings[own.arm.setting]
    # No built-in score gives outputs of another shape.
    start = "the form " if own.shape else f"{builtin_score(analysis, own)}-"
    names = tuple(start + form.name for form in forms or [Form(per=_partition(kinds))])
    alike = (row for row in setting if (row.arm.score, row.shape) == (own.arm.score, own.shape))
    rows = [row for row in alike if own.arm.score and _protected(row) >= kinds]
    rows = rows or [row for row in setting if row.method in names]
    claims = (claim for form in forms for claim in form.calibrator().claims)
    divided = kind == QUARTER and GROUPED in own.cell.breaches  # a group may lie in several
    return Remedy(
        methods=names,
        protects=bool(forms) and not divided and all(claim.sense != EVERY_SEED for claim in claims),
        row=None if kind == QUARTER else own if own in rows else next(iter(rows), None),
        by=f"{column}:4" if kind == QUARTER and column else "",
    )


def _protected(row: SummaryRow) -> set[str]:
    return {finding.kind for finding in row.promised_to_groups}
