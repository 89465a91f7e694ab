"""The table for a paper: which estimates it holds, which are bold, and where each stands."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

from annotated_types import Ge, Le

from ...core.errors import InputError, unknown
from ...core.levels import leading
from ...core.parameters import checked
from ...core.quantity import Quantity
from ...inference.analysis import Analysis
from ...inference.differences import difference
from ...inference.findings import Estimate, SummaryRow, grouped, unsteady_in
from ...inference.quantities import pooled_name
from ...inference.verdict import INCONCLUSIVE, VIOLATED
from ..phrases import (
    Name,
    aside,
    factor,
    joined,
    method_name,
    metric_name,
    model_in_words,
    rounded,
    seeds_of,
    setting,
    this_file,
)
from ..view import DATA, KEYS, narrowed
from ..words.advice import picked_on_test_rows
from ..words.estimators import on_missing_estimates
from ..words.evidence import wording
from ..words.evidence.kind import Status
from ..words.findings import aim_name, claimed, shape_name

_MARKS = {
    "†": "Violated: {claimed} is shown to miss its target.",
    "§": "Inconclusive: it is not decided whether {claimed} meets its target.",
    "‡": "Promises nothing in this setting.",
    "*": "Guarantees less than 1−α, and is judged against that.",
    "¶": "{further}",
}


Bold = Literal["ties", "best", "none"]
AIM = "aim"  # beside a grid's factors, "model" and "alpha", a key of a block's setting


@dataclass(frozen=True)
class Printed:
    """One estimate, or without a value an empty cell."""

    value: float = math.nan
    error: float = math.nan
    signed: bool = False  # it is a difference
    bold: bool = False  # it is the best, or cannot be told from that
    best: bool = False
    decimals: int | None = None  # unless its error decides
    marks: str = ""  # of its method, if those are not the same all along the line

    @cached_property
    def texts(self) -> tuple[str, str]:
        """Of the mean and of its error, which may be empty."""
        return rounded(self.value, self.error, self.signed, self.decimals)

    @property
    def text(self) -> str:
        return " ± ".join(filter(None, self.texts))

    def is_bold(self, rule: Bold) -> bool:
        return {"ties": self.bold, "best": self.best, "none": False}[rule]


@dataclass(frozen=True)
class Line:
    name: Name
    marks: str
    status: Status
    chosen: bool
    estimates: tuple[Printed, ...]  # each metric of the first group of columns, then of the next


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
    description: str  # the caption, but for what it says of bold
    on_bold: str  # the start of that sentence
    warning: str
    notes: dict[str, str]  # for the marks that occur

    @property
    def has_chosen(self) -> bool:
        return any(line.chosen for block in self.blocks for line in block.lines)

    @property
    def metrics(self) -> list[str]:
        return [heading.plain for heading in self.headings]

    @property
    def caption(self) -> str:
        return self.caption_with("ties")

    def caption_with(self, bold: Bold) -> str:
        estimates = (own for block in self.blocks for line in block.lines for own in line.estimates)
        if bold == "none" or not any(own.bold for own in estimates):
            return self.description
        ties = ", and those that paired seeds cannot tell from it" if bold == "ties" else ""
        return f"{self.description} {self.on_bold}{ties}."


def lay_out(
    analysis: Analysis,
    metrics: str | Sequence[str] | None = None,
    alpha: float | None = None,
    model: str | None = None,
    versus: str | None = None,
) -> Layout:
    known, of_levels = analysis.quantities, analysis.quantities.of_levels
    quantities = known.tabulated if metrics is None else known.named(metrics)
    if alpha is None and any(own in of_levels for own in quantities):  # all levels share those
        alpha = leading(analysis.manifest.alphas)
    rows = narrowed(analysis.rows, alpha=alpha, model=model)
    shown = with_steadier(analysis, quantities, unsteady_in(rows))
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
    manifest = analysis.manifest
    shared = {key: getattr(rows[0].arm, key) for key in KEYS if key not in varied}
    description = _description(analysis, rows, setting(manifest, **shared), versus)
    headings = tuple(metric_name(manifest, quantity.name) for quantity in shown)
    keys = [name for key in varied for name in (manifest.factors if key == "cell" else [key])]
    warning = f"{picked_on_test_rows(analysis)} {on_missing_estimates(analysis, rows)}".strip()
    return Layout(headings, blocks, (*keys, AIM), description, _on_bold(analysis), warning, notes)


def with_steadier(
    analysis: Analysis, quantities: Sequence[Quantity], unsteady: set[str]
) -> list[Quantity]:
    """One that rests on too few rows in each seed is followed by its pooled figure."""
    found = {}
    for own in quantities:
        found[own.name] = own
        if own.name in unsteady:
            found[pooled_name(own)] = analysis.quantities.with_pooled[pooled_name(own)]
    return list(found.values())


def _names_aims(analysis: Analysis) -> bool:
    return any(choice.aim.purpose for choice in analysis.choices)


def _blocks(analysis: Analysis, rows: list[SummaryRow], lines: Sequence[Line]) -> Iterator[Block]:
    """Of one setting. Where the methods differ in their aim or shape, each kind has its own."""
    by_aim = _names_aims(analysis)

    def kind(row: SummaryRow) -> str:
        if by_aim:
            return aim_name(row.aim.claim) if row.overall else "no aim"
        return shape_name(analysis, row) if row.seeds else ""

    manifest, arm = analysis.manifest, rows[0].arm
    where = {key: Name(factor(manifest, key, own)) for key, own in rows[0].cell.factors.items()}
    if arm.model:
        where["model"] = model_in_words(manifest, arm.model)
    where["alpha"] = Name(setting(manifest, alpha=arm.alpha))
    for name, own in grouped(zip(rows, lines, strict=True), lambda pair: kind(pair[0])).items():
        yield Block(where | ({AIM: Name(name)} if name else {}), tuple(line for _, line in own))


def _lines(
    analysis: Analysis, rows: list[SummaryRow], quantities: list[Quantity], versus: str | None
) -> tuple[Line, ...]:
    choices = analysis.choices_in.get(rows[0].arm.setting, [])
    leaders = {own.name: [choice.leaders(own) for choice in choices] for own in quantities}
    baseline, lines = next((row for row in rows if row.method == versus), None), []
    for row in rows:
        against, estimates = None if row is baseline else baseline, []
        for quantity in quantities:
            name = quantity.name
            own = _versus(analysis, row, against, name) if against else row.means[name]
            tied = next((tied for tied in leaders[name] if row in tied), [])
            bold = bool(tied) and not math.isnan(own.value)
            best = bold and all(_loss(row, quantity) <= _loss(other, quantity) for other in tied)
            estimates.append(Printed(own.value, own.error, bool(against), bold=bold, best=best))
        applies = (
            row.verdict == VIOLATED,
            row.verdict == INCONCLUSIVE or row.waits_for_seeds,
            row.promise == "none",
            row.promises_less,
            row.broken_in_part,
        )
        marks = "".join(mark for mark, on in zip(_MARKS, applies, strict=True) if on)
        method = method_name(analysis.manifest, row.method)
        status = wording(analysis, row).status(row)
        lines.append(Line(method, marks, status, row in analysis.chosen, tuple(estimates)))
    return tuple(lines)


def _loss(row: SummaryRow, quantity: Quantity) -> float:
    return quantity.sign_at(mean := row.mean(quantity.name)) * mean


def _versus(analysis: Analysis, row: SummaryRow, baseline: SummaryRow, name: str) -> Estimate:
    costs = {shape.cost for shape in (row.shape, baseline.shape) if shape}
    if row.shape != baseline.shape and name in row.void | baseline.void | costs:
        return Estimate()
    if name not in analysis.quantities:  # it is pooled over the seeds
        return Estimate(row.mean(name) - baseline.mean(name))
    return difference(row, baseline, name, analysis.tally).estimate


def _description(
    analysis: Analysis, rows: Sequence[SummaryRow], where: str, versus: str | None
) -> str:
    said = f"Means over {seeds_of(rows)}, with their standard errors{aside(where)}."
    words = wording(
        analysis, min(rows, key=lambda row: (row.evidence.repeated, not row.evidence.in_time))
    )
    said += words.caption
    if versus:
        said += f" The other rows give their difference from {versus} on the same seeds."
    if _names_aims(analysis) and any(row.evidence.only_file for row in rows):
        said += f" They describe {this_file(analysis.manifest)}."
    return said


def _on_bold(analysis: Analysis) -> str:
    eligible = "are not shown to miss the target"
    if requirements := analysis.manifest.requirements:
        eligible += f" and meet {joined(map(str, requirements))}"
    if _names_aims(analysis):
        return f"For each aim, bold marks the lowest cost among the methods that {eligible}"
    return f"Bold marks the best of the methods that {eligible}"


Title = tuple[Name, ...]  # its parts, which commas join
_Decimals = Annotated[int, Ge(0), Le(12)] | None


@dataclass(frozen=True)
class Section:
    title: Title
    rows: tuple[Line, ...]


@dataclass(frozen=True)
class Arrangement:
    groups: tuple[Title, ...]  # of columns; one without a title, unless settings are side by side
    metrics: tuple[Name, ...]
    sections: tuple[Section, ...]
    notes: tuple[str, ...]  # that the table must not be read without, whatever its caption is


def arrange(layout: Layout, decimals: int | None, columns: str | None, bold: Bold) -> Arrangement:
    decimals, bold = checked(_Decimals, decimals, "decimals"), checked(Bold, bold, "bold")
    across = _across(layout, columns) if columns is not None else []
    of_models = _on_the_models(layout, across)
    down = [key for key in layout.varied if key not in [*across, *(["model"] if of_models else [])]]
    groups = tuple(dict.fromkeys(block.named(across) for block in layout.blocks))
    sections = []
    for title, blocks in grouped(layout.blocks, lambda block: block.named(down)).items():
        lines = [(block.named(across), line) for block in blocks for line in block.lines]
        of_methods = map(dict, grouped(lines, lambda pair: pair[1].name).values())
        rows = (_side_by_side(list(map(own.get, groups)), decimals, bold) for own in of_methods)
        sections.append(Section(title, tuple(rows)))
    notes = [f"{mark} {note}" for mark, note in layout.notes.items()]
    estimates = (own for section in sections for row in section.rows for own in row.estimates)
    if any(not own.texts[1] and replace(own, decimals=None).texts[1] for own in estimates):
        notes.insert(0, "A standard error that rounds to 0 is left out.")
    said = tuple(filter(None, [of_models, layout.warning, *notes]))
    return Arrangement(groups, layout.headings, tuple(sections), said)


def _across(layout: Layout, columns: str) -> list[str]:
    """The keys of the settings that stand side by side."""
    keys = [key for key in layout.blocks[0].setting if key != AIM]
    across = [key for key in keys if key == columns]
    if columns == DATA and not across:  # several files in a grid, as a repeated flag gives
        across = [key for key in layout.varied if key.startswith(f"{DATA}.")]
        if not across:
            raise InputError("This study has one data set, so there are none to put side by side.")
    if not across:
        raise unknown("value of columns", columns, dict.fromkeys([DATA, *keys]))
    return across


def _on_the_models(layout: Layout, across: Sequence[str]) -> str:
    """If each group of columns has one model of its own, a note names it and no title does.

    Saved outputs would otherwise share no row with the data on which a model is fitted.
    """
    if "model" not in layout.varied or "model" in across:
        return ""
    pairs = dict.fromkeys((own.named(across), own.setting["model"]) for own in layout.blocks)
    if len(pairs) > len({group for group, _ in pairs}):
        return ""
    each = (
        f"{model} for {joined(', '.join(map(str, group)) for group, _ in own)}"
        for model, own in grouped(pairs, lambda pair: pair[1]).items()
    )
    return f"The study uses {'; '.join(each)}."


def _side_by_side(lines: Sequence[Line | None], decimals: int | None, bold: Bold) -> Line:
    """Marks that differ between the groups go with the first estimate of each."""
    first, *others = (line for line in lines if line)
    shared = all(line.marks == first.marks for line in others)
    cells: list[Printed] = []
    for line in lines:
        estimates = line.estimates if line else [Printed() for _ in first.estimates]
        own = [replace(one, decimals=decimals, bold=one.is_bold(bold)) for one in estimates]
        cells += [replace(own[0], marks=line.marks), *own[1:]] if line and not shared else own
    return replace(first, marks=first.marks if shared else "", estimates=tuple(cells))
