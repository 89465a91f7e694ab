"""The table of coverage and size at each horizon."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...inference.analysis import Analysis
from ...inference.horizons import by_horizon
from ...inference.series import first_plain
from ...inference.standing import Standing
from ..phrases import heading, number, unrounded
from ..words.horizons import horizon_note
from .screen import Cells


@dataclass(frozen=True)
class HorizonTable:
    cells: list[Cells]
    note: str


def horizon_table(analysis: Analysis, rows: Sequence[Standing], most: int) -> HorizonTable | None:
    """For the rows of one setting. Of more than `most` horizons, it shows the worst."""
    if not (found := {row: each for row in rows if (each := by_horizon(analysis, row))}):
        return None
    focus = first_plain(list(found))
    titles = "horizon", "rows", "share of shortfall"
    every = found[focus]
    shown = sorted(sorted(range(len(every)), key=lambda place: -every[place].share)[:most])
    cells = []
    for place in shown:
        own = every[place]
        line = dict(zip(titles, (f"{own.steps}", f"{own.rows:,}", f"{own.share:.0%}"), strict=True))
        for row, each in found.items():
            figures = f"{number(each[place].coverage)} ({unrounded(each[place].size)})"
            line[heading(row.method, titles)] = figures
        cells.append(line)
    note = horizon_note(analysis, focus)
    if len(shown) < len(every):
        note += f" Of {len(every):,} horizons, these have most of it."
    return HorizonTable(cells, note)
