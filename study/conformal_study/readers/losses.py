"""A table of losses, with a row for each example and a column for each choice, and their sizes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, NoRows, listing, warn
from ..core.rows import LOSS_ROUNDING, LossTable, Rows, column_name
from ..core.schema import Schema
from ..core.source import Request
from .datafile import DataFile, as_sheet, check_pairing
from .delimited import without_repeats
from .design_columns import DesignColumns, find_design_columns
from .files import name_of, open_data
from .hints import is_id_name, is_row_id, names_row_ids
from .labels import is_number, label_key
from .reading import completed
from .sheet import Sheet, SheetColumn, column_names
from .typed import is_time

_FLOAT32_DIGITS = 7


@dataclass(frozen=True, eq=False)
class _Numbers:
    values: Floats
    sheet: Sheet
    names: tuple[str, ...]  # of the columns, if they have any
    ignored: list[str]  # the other columns

    def refuse(self, wrong: Bools, noun: str, rule: str) -> None:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            value = self.values[row, column]
            fault = f"is {value:.10g}. {rule}"
            if np.isnan(value):
                fault = "is missing. Correct it, or remove the row."
            raise InputError(
                f"{self.sheet.where(row)}, "
                f"{column_name(self.names, int(column))}: the {noun} {fault}"
            )


def read_losses(losses: Any, sizes: Any, request: Request) -> tuple[Rows, str]:
    """The rows, whose `x` is a `LossTable`, and what was read."""
    check_pairing(losses, request)
    design = find_design_columns(_open_losses(losses, request))
    sheet = design.file.sheet()
    beside = [*design.names, *design.file.dropped(sheet)]
    first = _numbers(sheet, beside)
    table, (rows, choices) = _loss_table(first), first.values.shape
    _warn_of_odd_names(first.names)
    if sizes is not None:
        table = replace(table, sizes=(costs := _read_sizes(sizes, first, beside, request.header)))
        if costs[:, -1].mean() < costs[:, 0].mean() and not table.is_reversed:
            warn("The sizes fall towards the safest choice, but a smaller one counts as better.")
    description = (
        f"{rows:,} rows of losses under {choices:,} choices from {sheet.name}; "
        f"sizes: {'none' if sizes is None else name_of(sizes)}; "
        f"ignored: {listing(c for c in first.ignored if c not in design.names) or 'none'}"
    )

    def read_second(second: DesignColumns) -> tuple[LossTable, Array, Bools]:
        later = _same_choices(_numbers(second.file.sheet(), beside), first)
        every = np.ones(len(later.values), bool)
        return _of_both_files(table, _loss_table(later)), ~every, every

    every = np.ones(rows, bool)
    schema = design.file.schema(sheet, outputs={name: name for name in first.names})
    read = Rows(table, ~every, schema=schema)
    open_second = partial(_open_losses, request.test_file, request)
    return completed(read, description, design, every, read_second, open_second)


def open_table(given: Any, header: bool) -> Sheet:
    """Of new rows."""
    return as_sheet(_open(given, header), name_of(given), by_name=True).without_empty_rows()


def losses_like(
    sheet: Sheet, schema: Schema, chosen: list[tuple[str, int]]
) -> tuple[Floats, list[Floats]]:
    """All numbers of new rows, and their losses under each chosen column, by name and position."""
    beside = [schema.group, *schema.time_columns, *(how.column for how in schema.by)]
    found = _numbers(sheet, list(filter(None, beside)))
    return found.values, [_chosen(found, schema, *own) for own in chosen]


def _chosen(found: _Numbers, schema: Schema, name: str, position: int) -> Floats:
    """That column may stand alone."""
    sheet = found.sheet
    keys, width = list(map(label_key, found.names)), found.values.shape[1]
    choices = len(schema.outputs or schema.columns) or max(width, position + 1)
    if label_key(name) in keys:
        position = keys.index(label_key(name))
    elif width == 1 and not (keys and is_number(keys[0])):
        position = 0
    elif keys or width != choices:
        raise InputError(
            f"{sheet.name} has no column “{name}”, which the calibration chose. Give a table like "
            "that of the calibration rows, or that column alone."
        )
    losses = found.values[:, position]
    outside = (losses < -LOSS_ROUNDING) | (losses > 1 + LOSS_ROUNDING)
    sheet.refuse(outside, "the loss must lie between 0 and 1")
    return losses.clip(0, 1)


def _open(given: Any, header: bool) -> Sheet | dict[str, Array]:
    data = open_data(given, None if header else False)  # names such as 0.99 would be taken for data
    if isinstance(data, Sheet) and header and data.unit == "line":
        return _with_header(data)
    return data


def _open_losses(given: Any, request: Request) -> DataFile:
    data, name = _open(given, request.header), name_of(given)
    data = data.without_empty_rows() if isinstance(data, Sheet) else data
    rows = len(as_sheet(data, name).frame)
    return DataFile(name, data, request, SheetColumn.of_array(np.zeros(rows, bool), name))


def _numbers(sheet: Sheet, beside: list[str]) -> _Numbers:
    """The columns `beside` the choices need not be there."""
    own = [sheet.find(column) for column in beside if sheet.has([column])]
    ignored = [c for c in sheet.columns if c in own or (sheet.named and _is_no_choice(sheet, c))]
    if not (columns := [column for column in sheet.columns if column not in ignored]):
        raise InputError(f"{sheet.name} has no column of numbers.")
    values = sheet.matrix(columns)
    if (sheet.frame.dtypes[columns] == np.float32).all():
        values = values.round(_FLOAT32_DIGITS)  # so that 0.1 is not above α = 0.1
    return _Numbers(values, sheet, tuple(columns) if sheet.named else (), ignored)


def _warn_of_odd_names(names: tuple[str, ...]) -> None:
    """A weight or a 0/1 subgroup that the study does not name would pass for a choice."""
    odd = [name for name in names if name[0].isalpha() and label_key(name) != "inf"]
    if odd and 2 * len(odd) < len(names):
        warn(
            f"These columns are read as choices, though numbers name the others: {listing(odd)}. "
            "Leave out any that is no choice with --drop."
        )


def _loss_table(losses: _Numbers) -> LossTable:
    values, sheet = losses.values, losses.sheet
    if values.shape[1] < 2:
        raise InputError(f"{sheet.name} needs a column for each choice, and at least two of them.")
    inside = (values >= -LOSS_ROUNDING) & (values <= 1 + LOSS_ROUNDING)
    rule = "Each must lie between 0 and 1; divide by the largest possible."
    losses.refuse(~inside, "loss", f"{rule} If the column is no choice, leave it out with --drop.")
    table = LossTable(values.clip(0, 1), None, losses.names)
    return replace(table, rising=_rising(table, sheet))


def _same_choices(second: _Numbers, first: _Numbers) -> _Numbers:
    """Named ones may stand in any order, and 0.50 is 0.5. Others are paired by position."""
    own, later = first.names, second.names
    if set(own) != set(later):
        own, later = tuple(map(label_key, own)), tuple(map(label_key, later))
    if own and sorted(own) == sorted(later):
        order = [later.index(key) for key in own]
        return replace(second, values=second.values[:, order], names=first.names)
    if own and later and (odd := sorted(set(own) ^ set(later))):
        raise InputError(f"Both files need the same choices, but only one has {listing(odd, 5)}.")
    if (found := second.values.shape[1]) != (needed := first.values.shape[1]):
        raise InputError(
            f"Both files need the same choices, but the first has {needed:,} and the second "
            f"{found:,}."
        )
    return second


def _of_both_files(first: LossTable, second: LossTable) -> LossTable:
    losses, sizes = np.concatenate([first.losses, second.losses]), first.sizes
    if sizes is not None and (sizes != sizes[0]).any():
        raise InputError(
            "Sizes that differ by row say nothing of the rows of --test-file, so give one row of "
            "sizes, such as each choice's mean, which serves both files."
        )
    sizes = None if sizes is None else np.broadcast_to(sizes[0], losses.shape)
    return replace(first, losses=losses, sizes=sizes, rising=first.rising or second.rising)


def _with_header(sheet: Sheet) -> Sheet:
    first, body = sheet.frame.iloc[sheet.top].tolist(), sheet.frame.iloc[sheet.top + 1 :]
    keys = [label_key(cell) for cell in first if cell.strip()]
    if not all(map(is_number, keys)):
        body = without_repeats(body, first)
    elif _could_be_losses(np.array(keys, float)) and len(keys) == len(first):
        column_names(keys, sheet.name)  # refuses a number that comes twice, as losses do
        warn(
            f"{sheet.where(0)} is read as the names of the columns. If it holds the "
            "first example, pass --no-header."
        )
    if body.empty:
        raise NoRows(sheet.name)
    return replace(sheet, frame=body.set_axis(column_names(first, sheet.name), axis=1), named=True)


def _could_be_losses(first: Floats) -> bool:
    """Evenly spaced numbers are thresholds, and so are rising ones."""
    steps = np.diff(first)
    if len(set(first.tolist())) < len(first):
        return True
    even = len(steps) > 1 and np.allclose(steps, steps[0], rtol=0.01)
    return bool(not even and (steps < 0).all() and first.min() >= 0 and first.max() <= 1)


def _is_no_choice(sheet: Sheet, column: str) -> bool:
    """Text, times, ids that their name gives away, or a first column that counts the rows."""
    if (numbers := sheet.numbers(column)) is None:
        sheet.warn_of_text(column)
        return True
    if (is_id_name(column) or is_time(sheet.frame[column])) and np.any(numbers > 1):
        return True
    if names_row_ids(column):
        return is_row_id(sheet, column, numbers)
    return column == sheet.columns[0] and len(numbers) > 2 and bool((np.diff(numbers) == 1).all())


def _read_sizes(given: Any, table: _Numbers, beside: list[str], header: bool) -> Floats:
    """One row or one column of them serves for all examples."""
    data, (rows, choices) = _open(given, header), table.values.shape
    # They are paired with the losses by position, so they lose no empty row but at their end.
    sheet = as_sheet(data, name_of(given)).cut_to(rows)
    values = (sizes := _numbers(sheet, beside if sheet.named else [])).values
    sizes.refuse(~np.isfinite(values), "size", "Each must be a finite number.")
    if values.shape == (choices, 1):
        values = values.T
    elif values.shape not in ((rows, choices), (1, choices)):
        raise InputError(
            f"The losses have {rows:,} rows and {choices:,} columns, but {sizes.sheet.name} has "
            f"{len(values):,} and {values.shape[1]:,}. It needs the same shape, or one row for all."
        )
    elif sizes.names != table.names and sorted(sizes.names) == sorted(table.names):
        values = values[:, [sizes.names.index(name) for name in table.names]]
    elif sizes.names != table.names and set(sizes.names) & set(table.names):
        odd = [name for name in sizes.names if name not in table.names]
        raise InputError(f"{sizes.sheet.name} has columns that the losses lack: {listing(odd)}.")
    return np.broadcast_to(values, (rows, choices))


def _rising(table: LossTable, sheet: Sheet) -> str:
    if not (rises := (steps := np.diff(table.losses)) > LOSS_ROUNDING).any():
        return ""
    if table.is_reversed:
        return (
            f"the columns of {sheet.name} run from safe to bold, so that the losses rise, and they "
            "must run the other way"
        )
    row, column = np.unravel_index(rises.argmax(), rises.shape)
    return (
        f"a loss must never rise along a row, but does in {rises.any(axis=1).sum():,} of the rows "
        f"of {sheet.name}, by up to {steps.max():.2g}, first in {sheet.place(int(row))} at "
        f"{column_name(table.names, int(column) + 1)}"
    )
