"""Tables of features: which columns are numbers, which are text, and which look like mistakes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Floats
from ..core.errors import InputError, listing, warn
from ..core.features import RawFeatures
from ..core.parameters import Names
from ..core.rows import Rows, check_size
from ..core.schema import Schema
from ..core.source import Request
from .files import as_names, name_of, only_matrix
from .frames import features_frame
from .hints import is_row_id
from .labels import (
    left_out,
    open_labelled,
    schema_of,
)
from .numerals import MISSING
from .second_file import joined, open_second
from .sheet import Sheet, name_key
from .sides import find_sides
from .targets import ReadTargets, Targets, finite
from .typed import is_categorical

_FEWEST_TO_JUDGE = 10  # rows, before a column is said to give the label away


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
    for column in sheet.columns:
        if column in (*ignored, *sides.structural) or (inside and column == labels.column):
            continue
        values = sheet.numbers_unless_codes(column) if column in sides.by else sheet.numbers(column)
        if values is None:
            sheet.warn_of_text(column)
            text[column] = _categories(sheet.frame[column])
        elif np.isnan(values).all():
            ignored.append(column)
        else:
            numeric[column] = finite(values, sheet, column)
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
    schema = schema_of(sheet, header, label, labels)
    schema = replace(schema, outputs={c: c for c in (*numeric, *text)}, classes=targets.classes)
    features = RawFeatures(x, len(numeric), frame, raw)
    rows = Rows(features, targets.y[targets.labelled], targets.classes, schema=schema)
    rows, remark = sides.added_to(rows, targets.labelled)
    if request.test_file is None:
        return rows, description + remark
    second, y = open_second(rows, request)
    features = _with_second(features, sheet, second, rows.schema or schema, ignored)
    return joined(rows, description + remark, features, second, y, request)


def _with_second(
    first: RawFeatures, sheet: Sheet, second: Sheet, schema: Schema, ignored: list[str]
) -> RawFeatures:
    """The features of both files. Each column is of the kind that it has in the first."""
    known = set(map(name_key, (*schema.columns, *ignored, schema.label)))
    if extra := [column for column in second.columns if name_key(column) not in known]:
        raise InputError(
            f"{second.name} has the column {listing(extra)}, which {sheet.name} does not have. "
            "Remove it, so that both have the same features."
        )
    numeric, text, cells = {}, {}, {}
    for place, column in enumerate(schema.outputs):
        own, later = sheet.frame[column], second.frame[found := second.find(column)]
        if place < first.numeric:
            values = finite(second.required_numbers(found), second, found)
            numeric[column] = np.append(first.values[:, place], values)
            later = later if later.dtype.kind == own.dtype.kind else pd.Series(values)
        if sheet.unit == "line" or (place >= first.numeric and own.dtype != later.dtype):
            own, later = own.astype("str"), later.astype("str")
        cells[column] = pd.concat([own, later], ignore_index=True)
        if place >= first.numeric:
            text[column] = _categories(cells[column])
    frame = None
    if first.frame is not None:
        both = pd.DataFrame({column: cells[column] for column in sheet.columns if column in cells})
        frame = features_frame(
            replace(sheet, frame=both, index=()), numeric, list(text), bool(first.raw)
        )
        categorical = [
            c for c, own in zip(frame, first.frame, strict=True) if is_categorical(first.frame[own])
        ]
        frame = frame.astype(dict.fromkeys(categorical, "category")).set_axis(
            first.frame.columns, axis=1
        )
    return replace(first, values=np.column_stack([*numeric.values(), *text.values()]), frame=frame)


def _categories(column: pd.Series) -> Floats:
    """A number for each text, which only names it; a missing cell is a category of its own."""
    rows, values = pd.factorize(column if is_categorical(column) else column.astype("str"))
    keys = [name_key(value) for value in values]
    if is_categorical(column):  # each category stays apart, however it is spelt
        keys = [f"{key}\0{value!r}" for key, value in zip(keys, values, strict=True)]
    keys = ["" if key in MISSING else key for key in [*keys, ""]]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return pd.factorize(np.array([ranks[key] for key in keys])[rows], sort=True)[0].astype(float)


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
