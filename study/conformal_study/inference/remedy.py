"""Which method would protect a class or subgroup that falls short."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

import numpy as np

from ..core.claims import CLASS, EVERY_SEED, GROUPED, PAIR, QUARTER, SECOND_FILE, SUBGROUP
from ..core.rows import GROUP, TIME
from ..methods.clustered import share_and_clusters
from ..methods.forms import CLUSTERED, CONDITIONAL, PARTITIONS, PLAIN, Form, every_form
from .analysis import Analysis
from .bounds import sample_of
from .findings import Finding, SummaryRow, rows_to_trust

_MANY_CLASSES = 20
_THIN = 2  # over α: the calibration rows that a combination should have
_AS_PARTS = {QUARTER: (SUBGROUP,), PAIR: (CLASS, SUBGROUP)}  # the quarters can be subgroups


@dataclass(frozen=True)
class Remedy:
    methods: tuple[str, ...]  # in time order, there are several to try
    protects: bool  # if not, it may help, but promises nothing here or only a long-run bound
    row: SummaryRow | None  # if the study has one of them
    by: str = ""  # what --by must name for them
    lighter: str = ""  # a method that is not in the study, and promises less at a lower cost

    @property
    def method(self) -> str:
        return self.row.method if self.row else self.methods[0]


def protecting_forms(
    analysis: Analysis, row: SummaryRow, kinds: Container[str] = (SUBGROUP,)
) -> dict[Form, bool]:
    """Those that promise something of each class, each subgroup or both, in this row's cell.

    Each comes with whether that is more than a long-run bound.
    """
    per, breaches = _partition(kinds), {*row.cell.breaches} - {SECOND_FILE}
    at_hand = {TIME: row.evidence.in_time, GROUP: _groups_stay_whole(row, per)}
    score, found = builtin_score(analysis, row), dict[Form, bool]()
    for form in (own for own in every_form() if own.per == per):
        method = analysis.task.methods.in_form(score, form.name)
        if method and all(at_hand.get(need, True) for need in method.needs):
            made = [c for c in method.claims if c.grouping in per and c.survives >= breaches]
            found |= {form: all(claim.sense != EVERY_SEED for claim in made)} if made else {}
    return {form: found[form] for form in found if form.rule == PLAIN} or found


def _partition(kinds: Container[str]) -> tuple[str, ...]:
    return tuple(kind for kind in PARTITIONS.values() if kind in kinds)


def _groups_stay_whole(row: SummaryRow, per: Container[str]) -> bool:
    """Whether rows come in groups, none of which has rows in two of these classes or subgroups."""
    sample = sample_of(row.cell)
    columns = {own.claim.grouping for own in row.of_groups if own.kind in per}
    counts = (sum(sample.units_in.get(column, {}).values()) for column in columns)
    return GROUPED in row.cell.breaches and all(count == sample.units for count in counts)


def builtin_score(analysis: Analysis, row: SummaryRow) -> str:
    """Its own score or rule, or else a built-in one with the same aim. Nothing if there is none."""
    methods = analysis.task.methods
    if row.arm.score in (*methods.scores, *methods.formed):
        return row.arm.score
    if suggested := methods.to_suggest([row.method]):
        return suggested
    aim = row.aim.claim.shape if row.overall else None
    each = ((name, methods.in_form(name, "mondrian")) for name in methods.formed)
    claims = ((name, method.judged_on[0]) for name, method in each if method)
    return next((name for name, c in claims if (c.quantity, c.side, c.delta) == aim), "")


def remedy(analysis: Analysis, finding: Finding) -> Remedy | None:
    """None if no built-in method has its aim."""
    own, kind = analysis.rows[finding.position], finding.kind
    if not builtin_score(analysis, own):
        return None
    kept = _protected(own.shuffled or own)  # the remedy must not give these up
    kinds = {*_AS_PARTS.get(kind, (kind,)), *kept}
    plain = Form(per=_partition(kinds))
    forms, setting = protecting_forms(analysis, own, kinds), analysis.settings[own.arm.setting]
    alike = [row for row in setting if (row.arm.score, row.shape) == (own.arm.score, own.shape)]
    rows = [row for row in alike if own.arm.score and _protected(row) >= kinds]
    if not forms:  # then one form for these parts is as good as another
        rows += [row for row in alike if row.arm.form.endswith(plain.name)]
    thin, lighter = _for_thin_parts(analysis, own, kinds), ""
    names = _named(analysis, own, forms or [plain])
    if thin and thin.rule == CONDITIONAL:
        names = _named(analysis, own, [thin])
        rows = [row for row in rows if row.arm.form == thin.name]
    elif thin and thin.rule == CLUSTERED and not _has_form(analysis, own, thin):
        (lighter,) = _named(analysis, own, [thin])
    rows = rows or [row for row in setting if row.method in names]
    divided = kind == QUARTER and GROUPED in own.cell.breaches  # a group may lie in several
    facts = own.cell.facts
    column = facts.get("points", {}).get(own.arm.model) or facts.get("predictions")
    return Remedy(
        methods=names,
        protects=bool(forms) and not divided and all(forms.values()),
        row=None if kind == QUARTER else own if own in rows else next(iter(rows), None),
        by=f"{column}:4" if kind == QUARTER and column else "",
        lighter=lighter,
    )


def lighter_method(analysis: Analysis, row: SummaryRow) -> str:
    """For a method whose thresholds have too few rows each, one that the study lacks."""
    thin = _for_thin_parts(analysis, row, _protected(row))
    if not thin or row.shape or _has_form(analysis, row, thin):
        return ""
    return _named(analysis, row, [thin])[0]


def _for_thin_parts(analysis: Analysis, row: SummaryRow, kinds: Container[str]) -> Form | None:
    """The form that needs fewer rows than a threshold for each of these does, if they are few."""
    n, alpha, per = row.cell.n_calibration, row.arm.alpha, _partition(kinds)
    if not (analysis.task.methods.scores and row.evidence.exchangeable):
        return None
    if SUBGROUP in per and row.cell.rare_combination < min(1, _THIN / alpha / n):
        return Form(CONDITIONAL, per[:-1])
    counts = n * np.array([own.share for own in row.about(CLASS)])
    if CLASS not in per or np.sum(counts < rows_to_trust(alpha)) < _MANY_CLASSES:
        return None
    return Form(CLUSTERED, per[1:]) if share_and_clusters(counts, alpha)[1] > 1 else None


def _has_form(analysis: Analysis, row: SummaryRow, form: Form) -> bool:
    """Whether the study has the row's score in that form."""
    (name,), setting = _named(analysis, row, [form]), analysis.settings[row.arm.setting]
    alike = (own for own in setting if own.arm.score == row.arm.score)
    return name in analysis.manifest.methods or any(own.arm.form == form.name for own in alike)


def _named(analysis: Analysis, row: SummaryRow, forms: Iterable[Form]) -> tuple[str, ...]:
    """No built-in score gives outputs of another shape."""
    start = "the form " if row.shape else f"{builtin_score(analysis, row)}-"
    return tuple(start + form.name for form in forms)


def _protected(row: SummaryRow) -> set[str]:
    return {finding.kind for finding in row.promised_to_groups} - {PAIR}
