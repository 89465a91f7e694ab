"""The table for a paper: which estimates it holds, and which are bold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.errors import InputError, unknown
from ...core.quantity import Quantity
from ...inference.analysis import Analysis
from ...inference.comparison import difference
from ...inference.findings import Estimate, SummaryRow, grouped
from ...inference.verdict import INCONCLUSIVE, VIOLATED
from ..names import Name, method_name, metric_name, model_in_words
from ..phrases import aside, joined, seeds_of, setting, this_file, to_its_error
from ..view import KEYS, narrowed
from ..words.advice import picked_on_test_rows
from ..words.evidence import wording
from ..words.evidence.kind import Status
from ..words.findings import aim_name, claimed
from ..words.places import shape_name

_MARKS = {
    "†": "Violated: {claimed} is shown to miss its target.",
    "§": "Inconclusive: it is not decided whether {claimed} meets its target.",
    "‡": "Promises nothing in this setting.",
    "*": "Guarantees less than 1−α, and is judged against that.",
    "¶": "{further}",
}


AIM = "aim"  # beside a grid's factors, "model" and "alpha", a key of a block's setting


@dataclass(frozen=True)
class Printed:
    value: float
    error: float
    signed: bool  # it is a difference
    bold: bool

    @property
    def text(self) -> str:
        return to_its_error(self.value, self.error, self.signed)


@dataclass(frozen=True)
class Line:
    name: Name
    marks: str
    status: Status
    estimates: tuple[Printed, ...]


@dataclass(frozen=True)
class Block:
    """The methods of one setting that are rivals."""

    setting: dict[str, Name]  # such as "α = 0.1" under "alpha"
    lines: tuple[Line, ...]

    def named(self, keys: Iterable[str]) -> tuple[Name, ...]:
        return tuple(self.setting[key] for key in keys if key in self.setting)


@dataclass(frozen=True)
class Layout:
    headings: tuple[Name, ...]
    blocks: tuple[Block, ...]
    varied: tuple[str, ...]  # the keys of a setting that a block's title names
    caption: str
    warning: str
    notes: dict[str, str]  # for the marks that occur

    @property
    def metrics(self) -> list[str]:
        return [heading.plain for heading in self.headings]


def lay_out(
    analysis: Analysis,
    metrics: str | Sequence[str] | None = None,
    alpha: float | None = None,
    model: str | None = None,
    versus: str | None = None,
) -> Layout:
    shown, rows = _quantities(analysis, metrics), narrowed(analysis.rows, alpha=alpha, model=model)
    if versus is not None and versus not in analysis.manifest.methods:
        raise unknown("method", versus, analysis.manifest.methods)
    varied = [key for key in KEYS if len({getattr(row.arm, key) for row in rows}) > 1]
    blocks = tuple(
        block
        for own in grouped(rows, lambda row: row.arm.setting).values()
        for block in _blocks(analysis, own, _lines(analysis, own, shown, versus))
    )
    marks = {mark for block in blocks for line in block.lines for mark in line.marks}
    words = {"claimed": claimed(analysis), "further": analysis.task.words.further}
    notes = {mark: note.format(**words) for mark, note in _MARKS.items() if mark in marks}
    caption = _caption(analysis, rows, _where(analysis, rows[0], set(KEYS) - set(varied)), versus)
    manifest = analysis.manifest
    headings = tuple(metric_name(manifest, quantity.name) for quantity in shown)
    keys = [name for key in varied for name in (manifest.factors if key == "cell" else [key])]
    return Layout(headings, blocks, (*keys, AIM), caption, picked_on_test_rows(analysis), notes)


def _quantities(analysis: Analysis, asked: str | Sequence[str] | None) -> list[Quantity]:
    measured = analysis.quantities.with_pooled
    if asked is None:
        return analysis.quantities.tabulated
    names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
    for name in (name for name in names if name not in measured):
        if analysis.task.measures_on_request(name):
            raise InputError(f"This study did not measure {name}. Run it with --metric {name}.")
        raise unknown("metric", name, measured)
    if not names:
        raise InputError("A table needs at least one metric.")
    return [measured[name] for name in names]


def _where(analysis: Analysis, row: SummaryRow, keys: Iterable[str]) -> str:
    return setting(analysis.manifest, **{key: getattr(row.arm, key) for key in keys})


def _names_aims(analysis: Analysis) -> bool:
    return any(choice.aim.purpose for choice in analysis.choices)


def _blocks(analysis: Analysis, rows: list[SummaryRow], lines: Sequence[Line]) -> Iterator[Block]:
    """Of one setting. Where the methods differ in their aim or shape, each kind has its own."""

    def kind(row: SummaryRow) -> str:
        if _names_aims(analysis):
            return aim_name(row.aim.claim) if row.overall else "no aim"
        return shape_name(analysis, row) if row.seeds else ""

    manifest, arm = analysis.manifest, rows[0].arm
    where = {key: Name(f"{key} = {value}") for key, value in rows[0].cell.factors.items()}
    if arm.model:
        where["model"] = model_in_words(manifest, arm.model)
    where["alpha"] = Name(setting(manifest, alpha=arm.alpha))
    for name, own in grouped(zip(rows, lines, strict=True), lambda pair: kind(pair[0])).items():
        yield Block(where | ({AIM: Name(name)} if name else {}), tuple(line for _, line in own))


def _lines(
    analysis: Analysis, rows: list[SummaryRow], quantities: list[Quantity], versus: str | None
) -> tuple[Line, ...]:
    choices = analysis.choices_in.get(rows[0].arm.setting, [])
    bold = {q.name: [row for choice in choices for row in choice.leaders(q)] for q in quantities}
    baseline, lines = next((row for row in rows if row.method == versus), None), []
    for row in rows:
        estimates = []
        for name in bold:
            own = row.means[name]
            if baseline and baseline is not row:
                own = _versus(analysis, row, baseline, name)
            signed, best = baseline not in (None, row), row in bold[name]
            estimates.append(
                Printed(own.value, own.error, signed, best and not math.isnan(own.value))
            )
        applies = (
            row.verdict == VIOLATED,
            row.verdict == INCONCLUSIVE or row.waits_for_seeds,
            not row.promised,
            row.promises_less,
            row.broken_in_part,
        )
        marks = "".join(mark for mark, on in zip(_MARKS, applies, strict=True) if on)
        method = method_name(analysis.manifest, row.method)
        lines.append(Line(method, marks, wording(analysis, row).status(row), tuple(estimates)))
    return tuple(lines)


def _versus(analysis: Analysis, row: SummaryRow, baseline: SummaryRow, name: str) -> Estimate:
    costs = {shape.cost for shape in (row.shape, baseline.shape) if shape}
    if row.shape != baseline.shape and name in row.void | baseline.void | costs:
        return Estimate()
    if name not in analysis.quantities:  # it is pooled over the seeds
        return Estimate(row.mean(name) - baseline.mean(name))
    return difference(row, baseline, name, analysis.tally).estimate


def _caption(analysis: Analysis, rows: Sequence[SummaryRow], where: str, versus: str | None) -> str:
    said = f"Means over {seeds_of(rows)}, with their standard errors{aside(where)}."
    words = wording(
        analysis, min(rows, key=lambda row: (row.evidence.repeated, not row.evidence.in_time))
    )
    said += words.caption
    if versus:
        said += f" The other rows give their difference from {versus} on the same seeds."
    eligible = words.eligible
    if requirements := analysis.manifest.requirements:
        eligible += f" and meet {joined(map(str, requirements))}"
    ties = "paired seeds cannot tell from it"
    if any(row.cell.fixed and row.evidence.compares_for_new_data for row in rows):
        ties = "may be as good on new data"
    best = "Bold marks the best of"
    if _names_aims(analysis):
        best = "For each aim, bold marks the lowest cost among"
        if any(row.evidence.only_file for row in rows):
            best = f"They describe {this_file(analysis.manifest)}. {best}"
    return f"{said} {best} the methods that {eligible}, and those that {ties}."
