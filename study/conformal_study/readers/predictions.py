"""A regression model's saved predictions: a point for each row, and maybe quantiles or a spread."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools
from ..core.errors import InputError, listing, warn
from ..core.levels import alphas_in, kind_at, levels_in
from ..core.parameters import Name
from ..core.rows import Rows
from ..core.schema import Schema, Stacking
from ..core.source import Request
from .datafile import DataFile, as_column
from .design_columns import DesignColumns, find_design_columns
from .labels import Targets, labels_like, left_out, number_targets
from .layouts import Read, Reader, read_outputs, together
from .prediction_columns import Columns, all_columns, find_columns
from .reading import completed
from .sheet import Sheet

REMOVE = "Correct it, or remove the row"


def read_predictions(
    predictions: Any, named: Mapping[str, Name], stacking: Stacking, request: Request
) -> Read:
    """The rows, whose `x` has a field for each kind of prediction, and what was read."""
    if (named["lower"] is None) != (named["upper"] is None):
        raise InputError("--lower and --upper go together: name both quantiles, or neither.")
    reader = Reader(
        of_classes=False,
        read=partial(_read_models, named),
        outputs=lambda file: all_columns(find_columns(file, file.sheet(), named)),
        may_be_long=named["lower"] is None and named["point"] is None,
    )
    return read_outputs(as_column(predictions), stacking, request, reader)


def _read_models(named: Mapping[str, Name], file: DataFile, reshaped: list[str]) -> Read:
    if reshaped and not alphas_in(reshaped):
        raise InputError(
            f"The levels of {file.name} ({listing(own[1:] for own in reshaped) or 'none'}) make no "
            "interval. That takes a pair such as 0.05 and 0.95."
        )
    design, targets = find_design_columns(file), number_targets(file.labels)
    sheet = file.sheet(by_name=True).only(targets.labelled)
    models = find_columns(file, sheet, named, design)
    points = [point for point in file.request.points if sheet.has([point])]
    shared = all_columns(models) + points
    each = {
        name: _read(design, targets, sheet, own, shared, name or file.request.model)
        for name, own in models.items()
    }
    return together(each)


def _read(
    design: DesignColumns,
    targets: Targets,
    sheet: Sheet,
    columns: Columns,
    shared: list[str],
    model: str,
) -> Read:
    """Of one model. The `sheet` has the labelled rows, and those count that fill all `shared`."""
    file, request = design.file, design.file.request
    schema, unlabelled = file.schema(sheet, outputs=columns), left_out(targets.labelled)
    x, kept, unforecast = _with_forecast(sheet, schema, targets.labelled, shared)
    y, sheet = targets.y[kept], sheet.only(kept[targets.labelled])
    if "point" in columns and np.array_equal(x["point"], y):
        warn(f"Column '{columns['point']}' repeats the label, so every interval has width 0.")
    levels = levels_in(columns)
    used = [f"{kind} '{column}'" for kind, column in columns.items() if not levels_in([kind])]
    used += [f"{len(levels)} quantiles from {levels[0]} to {levels[-1]}"] if levels else []
    ignored = file.others(sheet, [*columns.values(), *shared, *design.names, *(sheet.ids or ())])
    description = (
        f"{len(y):,} rows of saved predictions from {file.name}; labels are {targets.description}"
        f"{unlabelled}{unforecast}; columns used: {', '.join(used)}; ignored: "
        f"{listing(ignored) or 'none'}{_crossed(x, sheet)}"
    )
    if (crossing := crossing_quantiles(x)).any():
        warn(
            f"The quantiles cross in {crossing.sum():,} of the {len(x):,} forecasts"
            f"{model and f' of {model}'}, first in {sheet.place(int(crossing.argmax()))}. They are "
            "judged as they are, and the repaired intervals nest all the same."
        )

    def read_second(second: DesignColumns) -> tuple[Array, Array, Bools]:
        y, labelled = labels_like(second.file.labels, ())
        later = second.file.sheet().only(labelled)
        more, kept, _ = _with_forecast(later, schema, labelled, shared)
        return np.concatenate([x, more]), y[kept], kept

    alphas = (request.alphas or alphas_in(columns)) if levels else ()
    rows = Rows(x, y, schema=schema, alphas=alphas)
    return completed(rows, description, design, kept, read_second, other_outputs=shared)


def crossing_quantiles(x: Array) -> Bools:
    """The forecasts in which a quantile lies below that of a lower level."""
    each = [x[kind_at(level)] for level in levels_in(x.dtype.names or ())]
    return np.any(np.diff(each, axis=0) < 0, axis=0) if each else np.zeros(len(x), bool)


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


def _with_forecast(
    sheet: Sheet, schema: Schema, labelled: Bools, shared: list[str]
) -> tuple[Array, Bools, str]:
    """Of the `labelled` rows in the sheet, those that lack no prediction of any model.

    With their places in the file, and what a description says of the others.
    """
    x, kept = predictions_like(sheet, schema), labelled.copy()
    gaps = {kind: np.isnan(x[kind]) for kind in map(kind_at, levels_in(schema.outputs))}
    has_some = ~np.all(list(gaps.values()), axis=0)
    for kind, gap in gaps.items():
        fault = f"the quantile at this level is missing, though the row has others. {REMOVE}"
        sheet.refuse(gap & has_some, fault, sheet.find(schema.outputs[kind]))
    lacking = [np.isnan(sheet.required_numbers(sheet.find(column))) for column in shared]
    kept[labelled] = known = ~np.any(lacking, axis=0)
    if not known.any():
        raise InputError(f"No row of {sheet.name} has both a label and a forecast.")
    return x[known], kept, left_out(known, "a forecast")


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
