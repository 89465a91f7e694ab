"""A table of losses, with a row for each example and a column for each choice, and their sizes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats
from ..core.errors import InputError, listing, warn
from ..core.loss_table import LOSS_ROUNDING, LossTable, column_name
from .files import is_path, name_of, only_matrix, open_data
from .hints import is_row_id, names_row_ids
from .labels import is_number, label_key
from .sheet import Sheet, column_names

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
                f"{self.sheet.name}, {self.sheet.place(int(row))}, "
                f"{column_name(self.names, int(column))}: the {noun} {fault}"
            )


def read_losses(losses: Any, sizes: Any, header: bool) -> tuple[LossTable, str]:
    """With what was read."""
    table = _read(losses, header, Sheet.without_empty_rows)
    values, name = table.values, table.sheet.name
    if values.shape[1] < 2:
        raise InputError(f"{name} needs a column for each choice, and at least two of them.")
    inside = (values >= -LOSS_ROUNDING) & (values <= 1 + LOSS_ROUNDING)
    table.refuse(~inside, "loss", "Each must lie between 0 and 1; divide by the largest possible.")
    found = LossTable(values.clip(0, 1), None, table.names)
    found = replace(found, rising=_rising(found, table.sheet))
    if sizes is not None:
        costs = _sizes(_read(sizes, header, lambda sheet: sheet.cut_to(len(values))), table)
        found = replace(found, sizes=costs)
        if costs[:, -1].mean() < costs[:, 0].mean() and not found.is_reversed:
            warn("The sizes fall towards the safest choice, but a smaller one counts as better.")
    said = f"{len(values):,} rows of losses under {values.shape[1]:,} choices from {name}"
    said += f"; sizes: {'none' if sizes is None else name_of(sizes)}"
    said += f"; ignored: {listing(table.ignored) or 'none'}"
    return found, said


def _read(given: Any, header: bool, trimmed: Callable[[Sheet], Sheet]) -> _Numbers:
    """Sizes are paired with losses by position, so they lose no empty row but at their end."""
    data = open_data(given, None if header else False)  # names such as 0.99 would be taken for data
    if not isinstance(data, Sheet):
        data = Sheet.of_array(only_matrix(data, name_of(given)), name_of(given))
    elif header and is_path(given) and data.unit == "line":
        data = _with_header(data)
    data = trimmed(data)
    ignored = [column for column in data.columns if data.named and _is_no_choice(data, column)]
    if not (columns := [column for column in data.columns if column not in ignored]):
        raise InputError(f"{data.name} has no column of numbers.")
    values = data.matrix(columns)
    if (data.frame.dtypes[columns] == np.float32).all():
        values = values.round(_FLOAT32_DIGITS)  # so that 0.1 is not above α = 0.1
    return _Numbers(values, data, tuple(columns) if data.named else (), ignored)


def _with_header(sheet: Sheet) -> Sheet:
    first, body = sheet.frame.iloc[sheet.top].tolist(), sheet.frame.iloc[sheet.top + 1 :]
    keys = [label_key(cell) for cell in first if cell.strip()]
    if not all(map(is_number, keys)):
        body = body[(body != first).any(axis=1)]  # files that were joined repeat their header
    elif _could_be_losses(np.array(keys, float)) and len(keys) == len(first):
        if len(set(keys)) < len(keys):
            raise InputError(
                f"{sheet.name}, {sheet.place(0)} holds numbers, and some of them twice. If it is "
                "the first example, pass --no-header. If it names the columns, give each its own "
                "name."
            )
        warn(
            f"{sheet.name}, {sheet.place(0)} is read as the names of the columns. If it holds the "
            "first example, pass --no-header."
        )
    if body.empty:
        raise InputError(f"There are no rows in {sheet.name}.")
    return replace(sheet, frame=body.set_axis(column_names(first, sheet.name), axis=1), named=True)


def _could_be_losses(first: Floats) -> bool:
    """Evenly spaced numbers are thresholds, and so are rising ones."""
    steps = np.diff(first)
    if len(set(first.tolist())) < len(first):
        return True
    even = len(steps) > 1 and np.allclose(steps, steps[0], rtol=0.01)
    return bool(not even and (steps < 0).all() and first.min() >= 0 and first.max() <= 1)


def _is_no_choice(sheet: Sheet, column: str) -> bool:
    """Text, or ids that their name gives away, or a first column that counts the rows."""
    if (numbers := sheet.numbers(column)) is None:
        sheet.warn_of_text(column)
        return True
    if names_row_ids(column):
        return is_row_id(sheet, column, numbers)
    return column == sheet.columns[0] and len(numbers) > 2 and bool((np.diff(numbers) == 1).all())


def _sizes(sizes: _Numbers, table: _Numbers) -> Floats:
    """One row or one column of them serves for all examples."""
    values, (rows, choices) = sizes.values, table.values.shape
    sizes.refuse(~np.isfinite(values), "size", "Each must be a finite number.")
    if values.shape == (choices, 1):
        values = values.T
    elif values.shape not in ((rows, choices), (1, choices)):
        raise InputError(
            f"The losses have {rows:,} rows and {choices:,} columns, but {sizes.sheet.name} has "
            f"{len(values):,} and {values.shape[1]:,}. It needs the same shape, or one row for all."
        )
    elif sizes.names != table.names and sorted(sizes.names) == sorted(table.names):
        values = pd.DataFrame(values, columns=sizes.names)[list(table.names)].to_numpy()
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
