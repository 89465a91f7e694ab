"""The subgroups that a `by` column gives: its values, or ranges of its numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.arrays import Array, Floats, Ints
from ..core.errors import InputError
from ..core.rows import Column
from ..core.schema import Subgrouping
from .hints import is_row_id, is_series_or_horizon
from .labels import is_number, label_key
from .names import distinct_names, known_names
from .sheet import Sheet, SheetColumn
from .times import Times

MOST_NUMBERS = 20  # a numeric `by` column with more values is cut at its quartiles
MOST_SUBGROUPS = 1000  # of one column
_MISSING, _BEYOND = "(missing)", "(another value)"


def read_subgroups(by: SheetColumn, times: Times | None) -> tuple[Column, Subgrouping]:
    """The rows whose value is missing are a subgroup too."""
    sheet, column, cells = by.sheet, by.name, by.cells
    count = cells.nunique()
    numbers = sheet.numbers_unless_codes(column) if count > MOST_NUMBERS else None
    if count > MOST_NUMBERS and is_row_id(sheet, column, numbers):
        raise InputError(
            f"Column '{column}' has {count:,} values in {len(cells):,} rows, so it looks like an "
            "id. --by needs a column whose values many rows share."
        )
    whole = count > MOST_NUMBERS and times and is_series_or_horizon(by, times)
    if (
        not whole
        and numbers is not None
        and len(np.unique(numbers[~np.isnan(numbers)])) > MOST_NUMBERS
    ):
        how = _ranges(column, numbers, cells)
        codes = _in_ranges(numbers, how)
    elif not whole and count > MOST_SUBGROUPS:
        raise InputError(
            f"Column '{column}' has {count:,} values, and --by takes at most {MOST_SUBGROUPS:,}. "
            "Merge the rare ones. If it names a person or a customer, use --group."
        )
    else:
        found = distinct_names(cells)
        codes, how = found.codes, Subgrouping(column, found.names)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(how.names), codes)
        how = replace(how, names=(*how.names, _MISSING))
    return Column(codes, how.names), how


def subgroups_like(sheet: Sheet, how: Subgrouping) -> Column:
    """Of new rows. The names that the first file did not have come after those that it had."""
    by = SheetColumn(sheet, sheet.find(how.column))
    if how.cuts:
        numbers = by.numbers
        places = _in_ranges(numbers, how)
        others = np.where(np.isnan(numbers), -1, len(how.cuts))
        rows, values = np.where(places < 0, others, places), [*how.names[: len(how.cuts)], _BEYOND]
    else:
        rows, distinct = pd.factorize(by.cells)
        values = known_names(distinct.tolist(), how.names, _MISSING)
    position = {name: place for place, name in enumerate(how.names)}
    values, codes = [*values, _MISSING], np.zeros(len(values) + 1, np.intp)
    for row in np.unique(rows).tolist():
        codes[row] = position.setdefault(values[row], len(position))
    return Column(codes[rows], tuple(position))


def _ranges(column: str, numbers: Floats, cells: pd.Series) -> Subgrouping:
    """Cut at the quartiles, and around each value that fills a quarter of the rows."""
    known = ~np.isnan(numbers)
    values, counts = np.unique(numbers[known], return_counts=True)
    common = np.flatnonzero(4 * counts >= known.sum())
    quartiles = np.quantile(numbers[known], [0.25, 0.5, 0.75], method="lower")
    ends = np.unique([*quartiles, *values[common], *values[common[common > 0] - 1], values[-1]])
    alone, shown, names = np.isin(ends, values[common]), _shown(ends, numbers, cells), []
    for place, end in enumerate(shown):
        limits = [f"above {shown[place - 1]}"] if place else []
        if place + 1 < len(ends):
            limits.append(f"below {shown[place + 1]}" if alone[place + 1] else f"up to {end}")
        names.append(end if alone[place] else ", ".join(limits))
    return Subgrouping(column, tuple(names), tuple(ends.tolist()), tuple(alone.tolist()))


def _in_ranges(numbers: Floats, how: Subgrouping) -> Ints:
    """Each number's range, as the names describe them; −1 if it is missing or lies in none."""
    cuts, alone = np.array(how.cuts), np.array(how.alone)
    places = np.searchsorted(cuts[:-1], numbers)
    places -= alone[places] & (numbers < cuts[places])
    outside = np.isnan(numbers) | (alone[places] & (numbers != cuts[places]))
    return np.where(outside, -1, places)


def _shown(ends: Array, numbers: Floats, cells: pd.Series) -> list[str]:
    """Rounded, unless that hides a difference or the cells are dates or percentages."""
    written = [str(cells.iloc[int(np.argmax(numbers == end))]).strip() for end in ends]
    rounded = [f"{end:.6g}" for end in ends]
    plain = all(is_number(label_key(text)) for text in written)
    return rounded if plain and len(set(rounded)) == len(rounded) else written
