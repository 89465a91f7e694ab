"""A regression model's saved predictions: a point for each row, and maybe quantiles or a spread."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools
from ..core.errors import InputError, listing, warn
from ..core.parameters import Name
from ..core.rows import Rows
from ..core.schema import Schema
from ..core.source import Request
from .datafile import as_column, open_labelled
from .design_columns import DesignColumns, find_design_columns
from .hints import is_no_forecast, is_row_id
from .labels import labels_like, left_out, number_targets
from .reading import completed
from .sheet import Sheet

REMOVE = "Correct it, or remove the row"


def read_predictions(
    predictions: Any, named: Mapping[str, Name], request: Request
) -> tuple[Rows, str]:
    """The rows, whose `x` has a field for each kind of prediction, and what was read."""
    if (named["lower"] is None) != (named["upper"] is None):
        raise InputError("--lower and --upper go together: name both quantiles, or neither.")
    file = open_labelled(as_column(predictions), request)
    design, targets = find_design_columns(file), number_targets(file.labels)
    sheet = file.sheet(by_name=True).only(targets.labelled)
    columns = {kind: sheet.find(column) for kind, column in named.items() if column is not None}
    taken = [*columns.values(), file.label]
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise InputError(f"Column '{twice[0]}' of {file.name} is named for two different things.")
    others = file.others(sheet, [*taken, *design.names])
    candidates = [c for c in others if not (request.time and is_no_forecast(c))]
    if "point" not in columns and not (named["lower"] or numeric_columns(sheet, candidates)[0]):
        candidates += design.by_names  # the predictions may define subgroups too
    if "point" not in columns and (point := _lone_numbers(sheet, candidates, "lower" in columns)):
        columns = {"point": point} | columns
    if "lower" not in columns:
        _suggest_bounds(columns["point"], others)
    schema, unlabelled = file.schema(sheet, outputs=columns), left_out(targets.labelled)
    x, kept, unforecast = _with_forecast(sheet, schema, targets.labelled)
    y, sheet = targets.y[kept], sheet.only(kept[targets.labelled])
    if "point" in columns and np.array_equal(x["point"], y):
        warn(f"Column '{columns['point']}' repeats the label, so every interval has width 0.")
    used = ", ".join(f"{kind} '{column}'" for kind, column in columns.items())
    ignored = listing(column for column in others if column not in columns.values())
    description = (
        f"{len(y):,} rows of saved predictions from {file.name}; labels are {targets.description}"
        f"{unlabelled}{unforecast}; columns used: {used}; ignored: {ignored or 'none'}"
        f"{_crossed(x, sheet)}"
    )

    def read_second(second: DesignColumns) -> tuple[Array, Array, Bools]:
        y, labelled = labels_like(second.file.labels, ())
        later, kept, _ = _with_forecast(second.file.sheet().only(labelled), schema, labelled)
        return np.concatenate([x, later]), y[kept], kept

    return completed(Rows(x, y, schema=schema), description, design, kept, read_second)


def predictions_like(sheet: Sheet, schema: Schema) -> Array:
    """With a field for each kind of prediction, which is NaN where that is missing."""
    x = np.empty(len(sheet.frame), [(kind, float) for kind in schema.outputs])
    for kind, column in schema.outputs.items():
        x[kind] = sheet.required_numbers(found := sheet.find(column))
        sheet.refuse(np.isinf(x[kind]), f"the value is infinite. {REMOVE}", found)
        if kind == "spread":
            fault = "the value is not positive, as a spread must be"
            sheet.refuse(x[kind] <= 0, f"{fault}. {REMOVE}", found)
    return x


def _with_forecast(sheet: Sheet, schema: Schema, labelled: Bools) -> tuple[Array, Bools, str]:
    """Of the `labelled` rows in the sheet, those that lack no kind of prediction.

    With their places in the file, and what a description says of the others.
    """
    x, kept = predictions_like(sheet, schema), labelled.copy()
    kept[labelled] = known = ~np.any([np.isnan(x[kind]) for kind in schema.outputs], axis=0)
    if not known.any():
        raise InputError(f"No row of {sheet.name} has both a label and a forecast.")
    return x[known], kept, left_out(known, "a forecast")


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
    raise InputError(
        f"{sheet.name} has {found} beside the label. Name the predictions with --point."
    )


def _suggest_bounds(point: str, others: list[str]) -> None:
    """Nixtla writes a model's own intervals beside it, as in AutoETS-lo-90 and AutoETS-hi-90."""
    for lower in (column for column in others if column.startswith(f"{point}-lo-")):
        if (upper := lower.replace(f"{point}-lo-", f"{point}-hi-")) in others:
            warn(
                f'To judge the intervals of {point} too, pass --lower "{lower}" --upper "{upper}".'
            )
            return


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
