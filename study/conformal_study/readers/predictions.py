"""A regression model's saved predictions: a point for each row, and maybe quantiles or a spread."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing, warn
from ..core.parameters import Name
from ..core.rows import Rows
from ..core.schema import Schema
from ..core.source import Request
from .files import name_of, only_matrix
from .forecasts import is_no_forecast, suggest_bounds
from .hints import is_row_id
from .labels import left_out, open_labelled, schema_of
from .sheet import Sheet
from .sides import find_sides
from .targets import number_targets


def read_predictions(
    predictions: Any, label: Any, named: Mapping[str, Name], header: bool, request: Request
) -> tuple[Rows, str]:
    """The rows, whose `x` has a field for each kind of prediction, and what was read."""
    name = name_of(predictions)
    if isinstance(predictions, pd.Series):  # so that its index is checked against the labels'
        predictions = predictions.to_frame()
    if (named["lower"] is None) != (named["upper"] is None):
        raise InputError("--lower and --upper go together: name both quantiles, or neither.")
    data, labels, inside = open_labelled(predictions, label, header, [])
    sides, targets = find_sides(data, labels, request, name), number_targets(labels)
    sheet = labelled_rows(data, targets.labelled, name)
    columns = {kind: sheet.find(column) for kind, column in named.items() if column is not None}
    taken = [*columns.values(), labels.column] if inside else list(columns.values())
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise InputError(f"Column '{twice[0]}' of {name} is named for two different things.")
    others = [column for column in sheet.columns if column not in (*taken, *sides.names)]
    candidates = [c for c in others if not (request.time and is_no_forecast(c))]
    if "point" not in columns and (point := _lone_numbers(sheet, candidates, "lower" in columns)):
        columns = {"point": point} | columns
    if "lower" not in columns:
        suggest_bounds(columns["point"], others)
    schema = replace(schema_of(sheet, header, label, labels), outputs=columns)
    x, kept = predictions_like(sheet, schema), targets.labelled.copy()
    unlabelled = left_out(len(kept) - len(x))
    known, unforecast = with_forecast(x, sheet)
    kept[targets.labelled] = known
    x, y, sheet = x[known], targets.y[kept], sheet.only(known)
    if "point" in columns and np.array_equal(x["point"], y):
        warn(f"Column '{columns['point']}' repeats the label, so every interval has width 0.")
    rows, remark = sides.added_to(Rows(x, y, schema=schema), kept)
    used = ", ".join(f"{kind} '{column}'" for kind, column in columns.items())
    ignored = listing(column for column in others if column not in columns.values())
    return rows, (
        f"{len(y):,} rows of saved predictions from {name}; labels are {targets.description}"
        f"{unlabelled}{unforecast}; columns used: {used}; ignored: {ignored or 'none'}"
        f"{_crossed(x, sheet)}{remark}"
    )


def predictions_like(sheet: Sheet, schema: Schema) -> Array:
    """With a field for each kind of prediction, which is NaN where that is missing."""
    x = np.empty(len(sheet.frame), [(kind, float) for kind in schema.outputs])
    for kind, column in schema.outputs.items():
        x[kind] = _checked(sheet, sheet.find(column), positive=kind == "spread")
    return x


def with_forecast(x: Array, sheet: Sheet) -> tuple[Bools, str]:
    """The rows that lack no kind of prediction, and what a description says of the others."""
    known = ~np.any([np.isnan(x[kind]) for kind in x.dtype.names or ()], axis=0)
    if not known.any():
        raise InputError(f"No row of {sheet.name} has both a label and a forecast.")
    return known, left_out(int(np.count_nonzero(~known)), "a forecast")


def labelled_rows(data: Sheet | dict[str, Array], labelled: Bools, name: str) -> Sheet:
    sheet = data if isinstance(data, Sheet) else as_sheet(data, name)
    if len(sheet.frame) != len(labelled):
        raise InputError(f"{name} has {len(sheet.frame):,} rows but {len(labelled):,} labels.")
    return sheet.only(labelled)


def refuse_cells(sheet: Sheet, column: str, wrong: Bools, fault: str) -> None:
    if wrong.any():
        raise InputError(
            f"{sheet.name}, {sheet.place(int(wrong.argmax()))}, column '{column}': {fault}. "
            "Correct it, or remove the row."
        )


def as_sheet(arrays: dict[str, Array], name: str) -> Sheet:
    """The arrays of an .npz are columns by their names. Those of one matrix are numbered."""
    if "" in arrays or any(
        array.ndim != 1 and array.shape[1:] != (1,) for array in arrays.values()
    ):
        return Sheet.of_array(only_matrix(arrays, name), name)
    if len({len(array) for array in arrays.values()}) > 1:
        raise InputError(f"The arrays of {name} differ in length.")
    return Sheet.of(pd.DataFrame({key: array.ravel() for key, array in arrays.items()}), name)


def numeric_columns(sheet: Sheet, others: list[str]) -> tuple[list[str], list[str]]:
    """Those of `others` that hold numbers, and those of these that look like row ids."""
    numeric: list[str] = []
    ids: list[str] = []
    for column in others:
        try:
            values = sheet.numbers(column)
        except InputError:  # numbers with a fault, which is named if this is the column
            values = np.zeros(1)
        if values is not None and not np.isnan(values).all():
            numeric.append(column)
            if len(values) > 1 and is_row_id(sheet, column, values):
                ids.append(column)
    return numeric, ids


def _lone_numbers(sheet: Sheet, others: list[str], optional: bool) -> str | None:
    """Row ids are never taken for predictions. They only make a choice ambiguous."""
    numeric, ids = numeric_columns(sheet, [c for c in others if c != sheet.saved_index])
    if numeric == ids and optional:
        return None
    if len(numeric) == 1 and not ids:
        return numeric[0]
    found = f"several columns of numbers ({listing(numeric)})" if numeric else "no numbers"
    if len(numeric) == 1:
        found = f"only numbers that look like row ids (column '{ids[0]}')"
    several = ", and repeat that to compare several models" if len(numeric) > 1 else ""
    raise InputError(
        f"{sheet.name} has {found} beside the label. Name the predictions with --point{several}."
    )


def _checked(sheet: Sheet, column: str, positive: bool) -> Floats:
    values = sheet.required_numbers(column)
    faults = {"is infinite": np.isinf(values)}
    faults["is not positive, as a spread must be"] = positive & (values <= 0)
    for fault, rows in faults.items():
        refuse_cells(sheet, column, rows, f"the value {fault}")
    return values


def _crossed(x: Array, sheet: Sheet) -> str:
    """Quantile models cross now and then. The promise of CQR does not depend on their order."""
    if "lower" not in (x.dtype.names or ()) or not (crossed := x["lower"] > x["upper"]).any():
        return ""
    swapped = " --lower and --upper may be swapped." if crossed.mean() > 0.5 else ""
    warn(
        f"The quantiles are crossed in {crossed.sum():,} of {len(x):,} rows, first in "
        f"{sheet.place(int(crossed.argmax()))}: the lower one lies above the upper one. They are "
        f"used as they are.{swapped}"
    )
    return f"; rows with crossed quantiles: {crossed.sum():,}"
