"""The table for a paper: which estimates it holds, with how many digits, and which are bold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.errors import InputError, unknown
from ...core.quantity import Quantity
from ...inference.analysis import Analysis
from ...inference.comparison import difference
from ...inference.findings import Estimate
from ...inference.standing import Standing, Status, grouped
from ...inference.verdict import INCONCLUSIVE, VIOLATED
from ..phrases import aside, joined, seeds_of, setting, this_file, to_its_error
from ..view import KEYS, narrowed
from ..words.findings import STATUSES, aim_name, claimed

_MARKS = {
    "†": "Violated: {claimed} is shown to miss its target.",
    "§": "Inconclusive: it is not decided whether {claimed} meets its target.",
    "‡": "Promises nothing in this setting.",
    "*": "Guarantees less than 1−α, and is judged against that.",
    "¶": "{further}",
}


@dataclass(frozen=True)
class Printed:
    text: str
    bold: bool = False


@dataclass(frozen=True)
class Line:
    method: str
    marks: str
    status: str
    look: str
    estimates: tuple[Printed, ...]


@dataclass(frozen=True)
class Block:
    """The methods of one setting. Its title names only what differs between blocks."""

    title: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Layout:
    metrics: tuple[str, ...]
    blocks: tuple[Block, ...]
    caption: str
    notes: dict[str, str]  # for the marks that occur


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
        for block in _blocks(analysis, own, varied, _lines(analysis, own, shown, versus))
    )
    marks = {mark for block in blocks for line in block.lines for mark in line.marks}
    words = {"claimed": claimed(analysis), "further": analysis.task.words.further}
    notes = {mark: note.format(**words) for mark, note in _MARKS.items() if mark in marks}
    caption = _caption(analysis, rows, _where(analysis, rows[0], set(KEYS) - set(varied)), versus)
    return Layout(tuple(quantity.name for quantity in shown), blocks, caption, notes)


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


def _where(analysis: Analysis, row: Standing, keys: Iterable[str]) -> str:
    return setting(analysis.manifest, **{key: getattr(row.arm, key) for key in keys})


def _blocks(
    analysis: Analysis, rows: list[Standing], varied: list[str], lines: Sequence[Line]
) -> Iterator[Block]:
    """Of one setting. Where the methods have different aims, each aim has its own."""

    def title(row: Standing) -> str:
        aim = aim_name(row.aim.claim) if row.overall else "no aim"
        parts = [_where(analysis, row, varied), aim if analysis.task.has_aims else ""]
        return ", ".join(filter(None, parts))

    for name, own in grouped(zip(rows, lines, strict=True), lambda pair: title(pair[0])).items():
        yield Block(name, tuple(line for _, line in own))


def _lines(
    analysis: Analysis, rows: list[Standing], quantities: list[Quantity], versus: str | None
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
            text = to_its_error(own.value, own.error, signed=baseline not in (None, row))
            estimates.append(Printed(text, row in bold[name]))
        applies = (
            row.verdict == VIOLATED,
            row.verdict == INCONCLUSIVE or row.status is Status.OPEN,
            not row.promised,
            row.promises_less,
            row.status is Status.BROKEN_IN_PART,
        )
        marks = "".join(mark for mark, on in zip(_MARKS, applies, strict=True) if on)
        lines.append(Line(row.method, marks, *STATUSES[row.status], tuple(estimates)))
    return tuple(lines)


def _versus(analysis: Analysis, row: Standing, baseline: Standing, name: str) -> Estimate:
    if name not in analysis.quantities:  # it is pooled over the seeds
        return Estimate(row.mean(name) - baseline.mean(name))
    return difference(row, baseline, name, analysis.tally).estimate


def _caption(analysis: Analysis, rows: Sequence[Standing], where: str, versus: str | None) -> str:
    said = f"Means over {seeds_of(rows)}, with their standard errors{aside(where)}."
    if any(row.cell.is_given for row in rows):
        said += " A second file is tested once, and has no standard error."
    elif any(row.cell.one_series for row in rows):
        said += " A file in time order is run once, and has no standard error."
    if versus:
        said += f" The other rows give their difference from {versus} on the same seeds."
    eligible = "keep their promise"
    if any(row.in_time_order for row in rows):
        eligible = "reach the target in time order and stay informative"
    if requirements := analysis.manifest.requirements:
        eligible += f" and meet {joined(map(str, requirements))}"
    ties = "paired seeds cannot tell from it"
    if any(row.cell.fixed and not row.cell.only_file for row in rows):
        ties = "may be as good on new data"
    if analysis.task.has_aims:
        return (
            f"{said} They describe {this_file(analysis.manifest)}. For each aim, bold marks the "
            f"lowest cost among the methods that {eligible}, and those that {ties}."
        )
    return f"{said} Bold marks the best of the methods that {eligible}, and those that {ties}."
