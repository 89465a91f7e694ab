"""A layout's estimates as rows and columns of text, one setting below or beside another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge, Le

from ...core.errors import InputError, unknown
from ...core.parameters import checked
from ...inference.findings import grouped
from ..names import Name
from ..phrases import joined, rounded
from ..view import DATA
from .layout import AIM, Block, Layout, Line, Printed

Title = tuple[Name, ...]  # its parts, which commas join
_Decimals = Annotated[int, Ge(0), Le(12)] | None


@dataclass(frozen=True)
class CellText:
    """Of one cell, as they are printed."""

    mean: str = "–"
    error: str = ""
    bold: bool = False
    marks: str = ""


@dataclass(frozen=True)
class Row:
    name: Name
    marks: str
    cells: tuple[CellText, ...]  # each metric of the first group, then of the second, and so on


@dataclass(frozen=True)
class Section:
    title: Title
    rows: tuple[Row, ...]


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
        of_methods = grouped(lines, lambda pair: pair[1].name).values()
        rows = (_row([dict(own).get(group) for group in groups], decimals) for own in of_methods)
        sections.append(Section(title, tuple(rows)))
    notes = [f"{mark} {note}" for mark, note in layout.notes.items()]
    estimates = (own for block in layout.blocks for line in block.lines for own in line.estimates)
    if any(_as_text(own, None).error and not _as_text(own, decimals).error for own in estimates):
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


def _row(lines: Sequence[Line | None], decimals: int | None) -> Row:
    """Marks that differ between the groups go with the first estimate of each."""
    first, *others = (line for line in lines if line)
    shared = all(line.marks == first.marks for line in others)
    cells: list[CellText] = []
    for line in lines:
        own = [_as_text(one, decimals) if line else CellText() for one in (line or first).estimates]
        cells += [replace(own[0], marks=line.marks), *own[1:]] if line and not shared else own
    return Row(first.name, first.marks if shared else "", tuple(cells))


def _as_text(estimate: Printed, decimals: int | None) -> CellText:
    mean, error = rounded(estimate.value, estimate.error, estimate.signed, decimals)
    return CellText(mean, error, estimate.bold)
