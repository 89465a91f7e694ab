"""The subgroups that a `by` column gives: its values, or ranges of its numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.arrays import Array, Floats, Ints
from ..core.errors import InputError
from ..core.rows import Column
from ..core.schema import Subgrouping
from .hints import is_row_id, is_series_or_horizon, names_codes
from .labels import is_number, label_key
from .names import distinct_names, known_names
from .sheet import Sheet, SheetColumn
from .times import Times, horizons_like

MOST_NUMBERS = 20  # so many values of a numeric `by` column are always categories
EACH, QUARTERS = 0, 4  # numbers of ranges; with none, each value is a subgroup
_WELL_SERVED = 0.95  # the share of rows whose number must be frequent, for those to be categories
MOST_SUBGROUPS = 1000  # of one column
_MISSING, _BEYOND = "(missing)", "(another value)"


def read_subgroups(
    by: SheetColumn, times: Times | None, ranges: int | None, frequent: float
) -> tuple[Column, Subgrouping]:
    """The rows whose value is missing are a subgroup too. A `frequent` value has so many rows."""
    sheet, column, cells = by.sheet, by.name, by.cells
    count = cells.nunique()
    numbers = sheet.numbers_unless_codes(column) if count > MOST_NUMBERS or ranges else None
    if count > MOST_NUMBERS and not ranges and is_row_id(sheet, column, numbers):
        raise InputError(
            f"Column '{column}' has {count:,} values in {len(cells):,} rows, so it looks like an "
            "id. --by needs a column whose values many rows share."
        )
    whole = count > MOST_NUMBERS and times and is_series_or_horizon(by, times)
    if ranges is None and numbers is not None and not whole:
        ranges = EACH if _are_categories(column, numbers, frequent) else QUARTERS
    if ranges:
        if numbers is None or np.isnan(numbers).all():
            raise InputError(f"Column '{column}' holds no numbers, so it has no ranges to cut.")
        how = _ranges(column, numbers, cells, ranges)
        codes = _in_ranges(numbers, how)
    elif not whole and count > MOST_SUBGROUPS:
        ways = "Merge the rare ones" if numbers is None else f"Cut it with --by {column}:4"
        raise InputError(
            f"Column '{column}' has {count:,} values, and --by takes at most {MOST_SUBGROUPS:,}. "
            f"{ways}. If it names a person or a customer, use --group."
        )
    else:
        found = distinct_names(cells)
        codes, how = found.codes, Subgrouping(column, found.names)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(how.names), codes)
        how = replace(how, names=(*how.names, _MISSING))
    return Column(codes, how.names), how


def _are_categories(column: str, numbers: Floats, frequent: float) -> bool:
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= MOST_NUMBERS or np.any(values % 1):
        return len(values) <= MOST_NUMBERS
    served = counts[counts >= frequent].sum() >= _WELL_SERVED * counts.sum()
    return names_codes(column) or bool(served and len(values) <= MOST_SUBGROUPS)


def _column_like(sheet: Sheet, how: Subgrouping) -> SheetColumn:
    if how.lead and sheet.has(needed := [how.lead.time, how.lead.cutoff]):
        return SheetColumn.of_array(horizons_like(sheet, how.lead), sheet.name, how.column)
    if how.lead and not sheet.has([how.column]):
        raise InputError(
            f"{sheet.name} needs the columns '{needed[0]}' and '{needed[1]}', from which each "
            f"row's horizon follows, or else a column '{how.column}' with their distance."
        )
    return SheetColumn(sheet, sheet.find(how.column))


def subgroups_like(sheet: Sheet, how: Subgrouping) -> Column:
    """Of new rows. The names that the first file did not have come after those that it had."""
    by = _column_like(sheet, how)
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


def _ranges(column: str, numbers: Floats, cells: pd.Series, count: int) -> Subgrouping:
    """Cut into `count` equal parts, and around each value that would fill one by itself."""
    known = ~np.isnan(numbers)
    values, counts = np.unique(numbers[known], return_counts=True)
    common = np.flatnonzero(count * counts >= known.sum())
    quantiles = np.quantile(numbers[known], np.arange(1, count) / count, method="lower")
    ends = np.unique([*quantiles, *values[common], *values[common[common > 0] - 1], values[-1]])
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
