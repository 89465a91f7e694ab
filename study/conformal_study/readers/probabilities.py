"""Saved probabilities: the columns of a file, matched to the classes of its labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.errors import InputError, listing, warn
from ..core.parameters import Names
from ..core.probabilities import (
    RESCALED_WITHIN,
    ROUNDING,
    check_probabilities,
    rescaling_notice,
    softmax,
)
from ..core.rows import Rows, check_classes
from ..core.schema import Schema, Stacking
from ..core.source import Request
from . import class_columns
from .datafile import DataFile
from .design_columns import DesignColumns, find_design_columns
from .files import as_names, only_matrix
from .labels import labels_like, left_out, read_classes
from .layouts import Read, Reader, read_outputs
from .reading import completed
from .sheet import Sheet, column_names

# In fewer rows, logits may sum to 1 by chance, or a lone column may stay between 0 and 1.
_FEWEST_TO_TELL, _FEWEST_IN_A_COLUMN = 2, 8
_FILL = "Fill it in, or remove the row"


def read_probabilities(
    probabilities: Any, columns: Names, logits: bool, stacking: Stacking, request: Request
) -> Read:
    """The rows, and a description of what was read."""
    chosen = as_names(columns)

    def outputs(file: DataFile) -> list[str]:
        sheet, taken = file.sheet(), [*find_design_columns(file).names, *file.dropped(file.sheet())]
        return chosen or class_columns.probability_columns(
            sheet, file.others(sheet, taken), read_classes(file.labels), file.labels, logits
        )

    reader = Reader(
        of_classes=True,
        read=lambda file, reshaped: _read(file, reshaped or chosen, logits),
        outputs=outputs,
        expected=chosen,
        may_be_long=not chosen,
    )
    return read_outputs(probabilities, stacking, request, reader)


def _read(file: DataFile, chosen: list[str], logits: bool) -> Read:
    design, name, labels = find_design_columns(file), file.name, file.labels
    sheet, classes = file.sheet(), read_classes(labels)
    if isinstance(file.data, Sheet):
        available = file.others(sheet, [*design.names, *file.dropped(sheet)])
        used = [sheet.find(column) for column in chosen]
        if index := [column for column in used if column in sheet.index]:
            raise InputError(f"'{index[0]}' is the index of {name}, so it holds no probabilities.")
        used = used or class_columns.probability_columns(sheet, available, classes, labels, logits)
        values, remark = _from_sheet(sheet, used, available)
        names = used if sheet.named else []
    else:
        values, remark = _from_array(only_matrix(file.data, name), chosen, name), ""
        names, used = chosen, sheet.columns

    labelled = classes.codes >= 0
    if logits and _are_probabilities(values if labelled.all() else values[labelled], name):
        raise InputError(f"The rows of {name} are probabilities already. Leave out --logits.")
    gaps = np.isnan(values) & labelled[:, None]
    values = _without_gaps(values, gaps, logits, sheet)
    positions: Ints  # each class's column
    if values.shape[1] == 1:
        own = class_columns.class_of_lone_column(names[0] if names else None, classes)
        if not logits:
            outside = (values < 0) | (values > 1)
            sheet.refuse(outside, "the value is no probability. For logits pass --logits")
        warn(f"The one column is taken as that of class '{classes.names[own]}'.")
        p = _probabilities(_both_classes(values, own, logits), labelled, logits, sheet)
        class_columns.check_lone_column(p, names, classes)
        positions, class_names = np.arange(2), classes.names
        outputs = {class_names[own]: used[0]}
    else:
        p = _probabilities(values, labelled, logits, sheet)
        positions, class_names = class_columns.match_columns(
            p, names, bool(chosen), classes, labels
        )
        outputs = dict(zip(class_names, used, strict=True))
    schema = file.schema(sheet, outputs=outputs, classes=class_names, logits=logits)
    y = positions[classes.codes[labelled]]
    if gaps.any():  # none is in a row without a label
        impossible = gaps[np.arange(len(p)), positions[classes.codes]]
        sheet.refuse(impossible, f"the value of the row's own label is missing. {_FILL}")
    description = (
        f"{len(y):,} rows of saved probabilities from {name}; {p.shape[1]:,} classes "
        f"({listing(class_names)}){left_out(labelled)}{remark}"
    )
    p = p if labelled.all() else p[labelled]
    class_columns.warn_of_unrelated(p, y)

    def read_second(second: DesignColumns) -> tuple[Floats, Array, Bools]:
        y, kept = labels_like(second.file.labels, class_names)
        known = replace(schema, columns=(*schema.columns, *design.names))
        later = probabilities_like(second.file.sheet().only(kept), known)
        return np.concatenate([p, later]), y[kept], kept

    rows = Rows(p, y, class_names, schema=schema)
    return completed(rows, description, design, labelled, read_second)


def _from_sheet(sheet: Sheet, used: list[str], available: list[str]) -> tuple[Floats, str]:
    """The values, and what to say of the columns."""
    values = sheet.matrix(column_names(used, "--columns"))
    if (ignored := [column for column in available if column not in used]) and sheet.is_whole:
        warn(f"Columns of {sheet.name} that are ignored: {listing(ignored)}.")
    return values, f"; columns used: {listing(used)}; ignored: {listing(ignored) or 'none'}"


def _from_array(values: Array, names: list[str], name: str) -> Array:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {values.dtype}.")
    if names and len(names) != values.shape[1]:
        raise InputError(
            f"{name} has shape {values.shape}, which does not fit {len(names)} names in --columns."
        )
    return values


def probabilities_like(sheet: Sheet, schema: Schema) -> Floats:
    """Of new rows."""
    values = sheet.matrix([sheet.find(column) for column in schema.outputs.values()])
    if len(sheet.columns) > len(schema.outputs):
        class_columns.refuse_new_classes(values, sheet, schema)
    _check_same_scale(values, sheet, schema.logits)
    values = _without_gaps(values, np.isnan(values), schema.logits, sheet)
    if len(schema.outputs) == 1:
        (own,) = schema.outputs
        values = _both_classes(values, schema.classes.index(own), schema.logits)
    return _probabilities(values, np.ones(len(values), bool), schema.logits, sheet)


def _check_same_scale(values: Floats, sheet: Sheet, logits: bool) -> None:
    """No flag can mend this, since the first file has settled how the outputs are read."""
    if logits and _are_probabilities(values, sheet.name):
        raise InputError(
            f"{sheet.name} holds probabilities, but the calibration rows held logits. Give logits "
            "here too."
        )
    if not logits:
        outside = (values < -ROUNDING) | (values > 1 + RESCALED_WITHIN)
        fault = "a value is no probability, but the calibration rows held probabilities"
        sheet.refuse(outside, f"{fault}. Give probabilities here too")


def _are_probabilities(values: Array, name: str) -> bool:
    """Even if they were rounded to two decimals. Too few rows to tell get a warning."""
    rows, classes = values.shape
    if not (known := ~np.isnan(values)).any() or np.nanmin(values) < 0:
        return False
    if classes == 1:
        alike, enough = np.nanmax(values) <= 1, known.sum() >= _FEWEST_IN_A_COLUMN
    else:
        gap = np.abs(np.nansum(values, axis=1, dtype=float) - 1)[known.any(axis=1)].max()
        alike = gap <= np.clip(0.005 * classes, RESCALED_WITHIN, 0.5) + ROUNDING
        enough = rows >= _FEWEST_TO_TELL or gap < ROUNDING
    if alike and not enough and values.size > 1:
        warn(f"The rows of {name} look like probabilities, but are read as logits.")
    return bool(alike and enough)


def _without_gaps(values: Array, gaps: Bools, logits: bool, sheet: Sheet) -> Array:
    """A question with fewer options than the others has nothing in its last columns."""
    if not gaps.any():
        return values
    if logits:
        clear = (np.diff(gaps.astype(np.int8)) >= 0).all(axis=1) & ((~gaps).sum(axis=1) > 1)
    else:
        clear = np.abs(np.nansum(values, axis=1) - 1) <= RESCALED_WITHIN
    remedy = f"For a class that a row cannot have, write {'-inf' if logits else 0}"
    sheet.refuse(gaps.any(axis=1) & ~clear, f"a value is missing. {_FILL}. {remedy}")
    warn(
        f"Rows of {sheet.name} that have no value for some classes, which are taken as impossible "
        f"there: {gaps.any(axis=1).sum():,}."
    )
    return np.where(gaps, -np.inf if logits else 0, values)


def _probabilities(values: Array, labelled: Bools, logits: bool, sheet: Sheet) -> Floats:
    check_classes(values.shape[1], sheet.name)
    if not labelled.all():  # such rows are left out later; until then they keep the others' places
        values = np.where(labelled[:, None], values, 1 / values.shape[1])
    with np.errstate(invalid="ignore"):
        values = softmax(values.astype(float)) if logits else values
    p, rescaled = check_probabilities(values, sheet.name, sheet.place)
    if rescaled:
        warn(rescaling_notice(rescaled))
    return p


def _both_classes(values: Array, own: int, logits: bool) -> Floats:
    given = values[:, 0].astype(float)
    pair = [np.zeros_like(given) if logits else 1 - given, given]
    return np.column_stack(pair if own == 1 else pair[::-1])
