"""Tables of features: which columns are numbers, which are text, and which look like mistakes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, listing, warn
from ..core.features import RawFeatures
from ..core.parameters import Names
from ..core.rows import Rows, check_size
from ..core.schema import Schema
from ..core.source import Request
from .features import categories, copies_of, numbers_and_text, row_ids
from .files import as_names, name_of, only_matrix
from .frames import features_frame
from .labels import (
    left_out,
    open_labelled,
    schema_of,
)
from .second_file import joined, open_second
from .sheet import Sheet, name_key
from .sides import find_sides
from .targets import ReadTargets, finite
from .typed import TEXT, is_categorical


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
    sheet = sheet.only(targets.labelled)
    ignored = [sheet.find(column) for column in as_names(drop)]
    taken = [*ignored, *sides.structural, *([labels.column] if inside else [])]
    columns = [column for column in sheet.columns if column not in taken]
    numeric, text = numbers_and_text(sheet, columns, sides.by, "with --drop")
    ignored += [column for column in columns if column not in numeric and column not in text]
    if not numeric and not text:
        raise InputError(f"{name} has no column of features beside the label.")
    check_size(len(sheet.frame), len(numeric) + len(text))
    for column in row_ids(sheet, numeric, text):
        warn(
            f"Column '{column}' looks like a row id, which can give the label away. "
            f'Leave it out with --drop "{column}".'
        )
    for column in copies_of(targets.y[targets.labelled], bool(targets.classes), numeric | text):
        warn(f"Column '{column}' repeats the label. Leave it out with --drop \"{column}\".")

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
            own, later = own.astype(TEXT), later.astype(TEXT)
        cells[column] = pd.concat([own, later], ignore_index=True)
        if place >= first.numeric:
            text[column] = categories(cells[column])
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
