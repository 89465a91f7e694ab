"""The table for a paper: which estimates it holds, which are bold, and where each stands."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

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


AIM = "aim"  # beside a grid's factors, "model" and "alpha", a key of a block's setting


@dataclass(frozen=True)
class Printed:
    """One estimate, or without a value an empty cell."""

    value: float = math.nan
    error: float = math.nan
    signed: bool = False  # it is a difference
    bold: bool = False
    decimals: int | None = None  # unless its error decides
    marks: str = ""  # of its method, if those are not the same all along the line

    @cached_property
    def texts(self) -> tuple[str, str]:
        """Of the mean and of its error, which may be empty."""
        return rounded(self.value, self.error, self.signed, self.decimals)

    @property
    def text(self) -> str:
        return " ± ".join(filter(None, self.texts))


@dataclass(frozen=True)
class Line:
    name: Name
    marks: str
    status: Status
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
    quantities, of_levels = _quantities(analysis, metrics), analysis.quantities.of_levels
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
    caption = _caption(analysis, rows, setting(manifest, **shared), versus)
    headings = tuple(metric_name(manifest, quantity.name) for quantity in shown)
    keys = [name for key in varied for name in (manifest.factors if key == "cell" else [key])]
    warning = f"{picked_on_test_rows(analysis)} {on_missing_estimates(analysis, rows)}".strip()
    return Layout(headings, blocks, (*keys, AIM), caption, warning, notes)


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
        against, estimates = None if row is baseline else baseline, []
        for name in bold:
            own = _versus(analysis, row, against, name) if against else row.means[name]
            best = row in bold[name] and not math.isnan(own.value)
            estimates.append(Printed(own.value, own.error, signed=bool(against), bold=best))
        applies = (
            row.verdict == VIOLATED,
            row.verdict == INCONCLUSIVE or row.waits_for_seeds,
            row.promise == "none",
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
    eligible = "are not shown to miss the target"
    if requirements := analysis.manifest.requirements:
        eligible += f" and meet {joined(map(str, requirements))}"
    best = "Bold marks the best of"
    if _names_aims(analysis):
        best = "For each aim, bold marks the lowest cost among"
        if any(row.evidence.only_file for row in rows):
            best = f"They describe {this_file(analysis.manifest)}. {best}"
    ties = "those that paired seeds cannot tell from it"
    return f"{said} {best} the methods that {eligible}, and {ties}."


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


def arrange(layout: Layout, decimals: int | None, columns: str | None) -> Arrangement:
    decimals = checked(_Decimals, decimals, "decimals")
    across = _across(layout, columns) if columns is not None else []
    of_models = _on_the_models(layout, across)
    down = [key for key in layout.varied if key not in [*across, *(["model"] if of_models else [])]]
    groups = tuple(dict.fromkeys(_heading(block, across) for block in layout.blocks))
    sections = []
    for title, blocks in grouped(layout.blocks, lambda block: block.named(down)).items():
        lines = [(_heading(block, across), line) for block in blocks for line in block.lines]
        of_methods = map(dict, grouped(lines, lambda pair: pair[1].name).values())
        rows = (_side_by_side(list(map(own.get, groups)), decimals) for own in of_methods)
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
    pairs = dict.fromkeys((_heading(own, across), own.setting["model"]) for own in layout.blocks)
    if len(pairs) > len({group for group, _ in pairs}):
        return ""
    each = (
        f"{model} for {joined(', '.join(map(str, group)) for group, _ in own)}"
        for model, own in grouped(pairs, lambda pair: pair[1]).items()
    )
    return f"The study uses {'; '.join(each)}."


def _heading(block: Block, keys: Sequence[str]) -> Title:
    return tuple(
        replace(name, plain=name.plain.removeprefix(f"{DATA} = ")) for name in block.named(keys)
    )


def _side_by_side(lines: Sequence[Line | None], decimals: int | None) -> Line:
    """Marks that differ between the groups go with the first estimate of each."""
    first, *others = (line for line in lines if line)
    shared = all(line.marks == first.marks for line in others)
    cells: list[Printed] = []
    for line in lines:
        estimates = line.estimates if line else [Printed() for _ in first.estimates]
        own = [replace(one, decimals=decimals) for one in estimates]
        cells += [replace(own[0], marks=line.marks), *own[1:]] if line and not shared else own
    return replace(first, marks=first.marks if shared else "", estimates=tuple(cells))
