"""The subgroups that a `by` column gives: its values, or ranges of its numbers."""

import numpy as np
import pandas as pd

from ..core.arrays import Array, Floats
from ..core.errors import InputError
from ..core.rows import Column
from .hints import is_row_id
from .labels import LabelColumn, is_number, label_key
from .names import distinct_names

MOST_NUMBERS = 20  # a numeric `by` column with more values is cut at its quartiles
MOST_SUBGROUPS = 1000  # of one column


def read_subgroups(side: LabelColumn) -> Column:
    """The rows whose value is missing are a subgroup too."""
    sheet, column = side.sheet, side.column
    cells = sheet.cells(column)
    count = cells.nunique()
    numbers = sheet.numbers_unless_codes(column) if count > MOST_NUMBERS else None
    if count > MOST_NUMBERS and is_row_id(sheet, column, numbers):
        raise InputError(
            f"Column '{column}' has {count:,} values in {len(cells):,} rows, so it looks like an "
            "id. --by needs a column whose values many rows share."
        )
    if numbers is not None and len(np.unique(numbers[~np.isnan(numbers)])) > MOST_NUMBERS:
        found = _ranges(numbers, cells)
    elif count > MOST_SUBGROUPS:
        raise InputError(
            f"Column '{column}' has {count:,} values, and --by takes at most {MOST_SUBGROUPS:,}. "
            "Merge the rare ones. If it names a person or a customer, use --group."
        )
    else:
        found = distinct_names(cells)
    if (found.codes >= 0).all():
        return found
    codes = np.where(found.codes < 0, len(found.names), found.codes)
    return Column(codes, (*found.names, "(missing)"))


def _ranges(numbers: Floats, cells: pd.Series) -> Column:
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
    return Column(np.where(known, np.searchsorted(ends, numbers), -1), tuple(names))


def _shown(ends: Array, numbers: Floats, cells: pd.Series) -> list[str]:
    """Rounded, unless that hides a difference or the cells are dates or percentages."""
    written = [str(cells.iloc[int(np.argmax(numbers == end))]).strip() for end in ends]
    rounded = [f"{end:.6g}" for end in ends]
    plain = all(is_number(label_key(text)) for text in written)
    return rounded if plain and len(set(rounded)) == len(rounded) else written


def combinations(subgroups: dict[str, Column]) -> Column:
    codes = np.zeros(1, np.intp)
    for column in subgroups.values():
        combined = codes * len(column.names) + column.codes
        _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    names = [
        " and ".join(f"{name} = {c.names[c.codes[row]]}" for name, c in subgroups.items())
        for row in first.tolist()
    ]
    return Column(codes, tuple(names))
