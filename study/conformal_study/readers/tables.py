"""Tables of features: which columns are numbers, which are text, and which look like mistakes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing, warn
from ..core.features import RawFeatures
from ..core.parameters import Names
from ..core.rows import Rows, check_size
from ..core.source import Request
from .files import as_names, name_of, only_matrix
from .frames import features_frame
from .hints import is_row_id
from .labels import (
    LabelColumn,
    is_number,
    left_out,
    not_classes,
    open_labelled,
    read_classes,
)
from .numerals import MISSING
from .sheet import Sheet, name_key
from .sides import find_sides
from .typed import is_categorical

MAX_TABLE_CLASSES = 1000
_FEWEST_TO_JUDGE = 10  # rows, before a column is said to give the label away


@dataclass(frozen=True)
class Targets:
    y: Array
    labelled: Bools
    description: str
    classes: tuple[str, ...] = ()


ReadTargets = Callable[[LabelColumn], Targets]


def class_targets(labels: LabelColumn) -> Targets:
    classes = read_classes(labels)
    count, labelled = len(classes.names), classes.codes >= 0
    rows_each = labelled.sum() / count
    sparse = rows_each < (5 if all(map(is_number, classes.keys)) else 2)
    if count > MAX_TABLE_CLASSES or (count > 20 and sparse):
        raise not_classes(labels, count)
    if count < 2:
        raise InputError(f"Column '{labels.column}' holds one class only: {classes.names[0]}.")
    description = f"{count:,} classes ({listing(classes.names)})"
    return Targets(classes.codes, labelled, description, classes.names)


def number_targets(labels: LabelColumn) -> Targets:
    y = _finite(labels.sheet.required_numbers(labels.column), labels.sheet, labels.column)
    if np.isnan(y).all():
        raise InputError(f"Column '{labels.column}' of {labels.sheet.name} holds no numbers.")
    return Targets(y, ~np.isnan(y), f"numbers from {np.nanmin(y):g} to {np.nanmax(y):g}")


def read_table(
    read_targets: ReadTargets,
    table: Any,
    label: Any,
    drop: Names,
    header: bool,
    raw: bool | None,
    request: Request,
) -> tuple[Rows, str]:
    """The rows, and a description of what was read."""
    name = name_of(table)
    data, labels, inside = open_labelled(table, label, header, [])
    sides = find_sides(data, labels, request, name)
    sheet = data if isinstance(data, Sheet) else Sheet.of_array(only_matrix(data, name), name)
    targets = read_targets(labels)
    if len(sheet.frame) != len(targets.y):
        raise InputError(f"{name} has {len(sheet.frame):,} rows but {len(targets.y):,} labels.")
    sheet = replace(sheet, frame=sheet.frame[targets.labelled])
    ignored = [sheet.find(column) for column in as_names(drop)]
    numeric: dict[str, Floats] = {}
    text: dict[str, Floats] = {}
    by = [side.column for side in sides.by]
    for column in sheet.columns:
        if column in (*ignored, *sides.structural) or (inside and column == labels.column):
            continue
        values = sheet.numbers_unless_codes(column) if column in by else sheet.numbers(column)
        if values is None:
            sheet.warn_of_text(column)
            text[column] = _categories(sheet.frame[column])
        elif np.isnan(values).all():
            ignored.append(column)
        else:
            numeric[column] = _finite(values, sheet, column)
    if not numeric and not text:
        raise InputError(f"{name} has no column of features beside the label.")
    check_size(len(sheet.frame), len(numeric) + len(text))
    _warn_of_ids(sheet, numeric | dict.fromkeys(text))
    _warn_of_copies(numeric | text, targets)

    x = np.column_stack([*numeric.values(), *text.values()])
    origin = f"label '{labels.column}'" if inside else "labels given apart"
    description = (
        f"{len(x):,} rows of {name}; {origin}, {targets.description}"
        f"{left_out(len(targets.y) - len(x))}; numeric columns: {listing(numeric, 30) or 'none'}; "
        f"text columns: {listing(text, 30) or 'none'}; ignored: {listing(ignored, 30) or 'none'}"
    )
    frame = None
    if request.frame:
        frame = features_frame(sheet, numeric, list(text), categories=bool(raw))
        if isinstance(table, pd.DataFrame):  # with its own names, types and index
            frame = table.iloc[targets.labelled, [sheet.columns.index(c) for c in frame]]
    rows = Rows(
        RawFeatures(x, len(numeric), frame, raw), targets.y[targets.labelled], targets.classes
    )
    rows, remark = sides.added_to(rows, targets.labelled)
    return rows, description + remark


def _categories(column: pd.Series) -> Floats:
    """A number for each text, which only names it; a missing cell is a category of its own."""
    rows, values = pd.factorize(column if is_categorical(column) else column.astype("str"))
    keys = [name_key(value) for value in values]
    if is_categorical(column):  # each category stays apart, however it is spelt
        keys = [f"{key}\0{value!r}" for key, value in zip(keys, values, strict=True)]
    keys = ["" if key in MISSING else key for key in [*keys, ""]]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return pd.factorize(np.array([ranks[key] for key in keys])[rows], sort=True)[0].astype(float)


def _finite(values: Floats, sheet: Sheet, column: str) -> Floats:
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{sheet.name}, {sheet.place(int(infinite.argmax()))}, column '{column}': the value "
            "is infinite. Empty the cell, or leave the column out with --drop."
        )
    return values


def _warn_of_ids(sheet: Sheet, features: dict[str, Floats | None]) -> None:
    for column, numbers in features.items():
        if len(sheet.frame) >= _FEWEST_TO_JUDGE and is_row_id(sheet, column, numbers):
            warn(
                f"Column '{column}' looks like a row id, which can give the label away. "
                f'Leave it out with --drop "{column}".'
            )


def _warn_of_copies(features: dict[str, Floats], targets: Targets) -> None:
    def pattern(values: Array) -> Array:
        """Classes are the same under any names."""
        return pd.factorize(values)[0] if targets.classes else values

    y = pattern(targets.y[targets.labelled])
    for column, values in features.items():
        if len(y) >= _FEWEST_TO_JUDGE and np.array_equal(pattern(values), y):
            warn(f"Column '{column}' repeats the label. Leave it out with --drop \"{column}\".")
