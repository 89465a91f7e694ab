"""A table of features and a label: as numbers, and as the DataFrame that a user's pipeline gets."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError, listing
from ..core.rows import RawFeatures, Rows
from ..core.source import Request
from .datafile import open_labelled
from .design_columns import DesignColumns, find_design_columns
from .features import FeatureColumns
from .labels import class_targets, labels_like, left_out, number_targets
from .names import distinct_names
from .reading import completed
from .sheet import name_key
from .typed import TEXT, is_categorical


def read_table(table: Any, classes: bool, raw: bool | None, request: Request) -> tuple[Rows, str]:
    """The rows, and a description of what was read. Without `classes`, the label is a number."""
    file = open_labelled(table, request)
    design, sheet = find_design_columns(file), file.sheet()
    targets = (class_targets if classes else number_targets)(file.labels)
    sheet, y = sheet.only(targets.labelled), targets.y[targets.labelled]
    ignored = file.dropped(sheet)
    columns = file.others(sheet, [*ignored, *design.dealing])
    read = FeatureColumns.read(sheet, columns, design.by, 'with --drop "{}"')
    if not (used := read.columns):
        raise InputError(f"{file.name} has no column of features beside the label.")
    ignored += [column for column in columns if column not in used]
    features = replace(read.features, raw=raw)
    if not request.like:
        read.warn_of_giveaways(y, classes)
    if request.frame:
        frame = _frame(read, categories=bool(raw))
        if isinstance(table, pd.DataFrame):  # with its own names, types and index
            frame = table.iloc[targets.labelled, [sheet.columns.index(c) for c in frame]]
        features = replace(features, frame=frame)
    description = (
        f"{len(y):,} rows of {file.name}; "
        f"{f'label {file.label!r}' if file.label else 'labels given apart'}, {targets.description}"
        f"{left_out(targets.labelled)}; numeric columns: {listing(read.numeric, 30) or 'none'}; "
        f"text columns: {listing(read.text, 30) or 'none'}; "
        f"ignored: {listing(ignored, 30) or 'none'}"
    )

    def read_second(second: DesignColumns) -> tuple[RawFeatures, Array, Bools]:
        y, kept = labels_like(second.file.labels, targets.classes)
        later = second.file.sheet().only(kept)
        known = set(map(name_key, (*sheet.columns, *ignored, *design.names, file.label)))
        if extra := [column for column in later.columns if name_key(column) not in known]:
            raise InputError(
                f"{later.name} has the column {listing(extra)}, which {file.name} does not have. "
                "Remove it, so that both have the same features."
            )
        return _of_both_files(features, read.followed_by(later)), y[kept], kept

    schema = file.schema(sheet, outputs={c: c for c in used}, classes=targets.classes)
    rows = Rows(features, y, targets.classes, schema=schema)
    return completed(rows, description, design, targets.labelled, read_second)


def _of_both_files(first: RawFeatures, both: FeatureColumns) -> RawFeatures:
    frame = None
    if first.frame is not None:
        frame = _frame(both, bool(first.raw)).set_axis(first.frame.columns, axis=1)
        frame = frame.astype({c: "category" for c in frame if is_categorical(first.frame[c])})
    return replace(first, values=both.features.values, frame=frame)


def _frame(read: FeatureColumns, categories: bool) -> pd.DataFrame:
    """In the file's order. A text file's columns get the types that `read_csv` would give.

    With `categories`, text becomes categorical, since LightGBM and XGBoost refuse plain text.
    """
    sheet, numeric, text, columns = read.sheet, read.numeric, read.text, {}
    for column in (column for column in sheet.columns if column in numeric or column in text):
        cells = sheet.frame[column].reset_index(drop=True)
        if sheet.unit != "line":
            plain_text = column in text and not is_categorical(cells)
            if column in numeric and categories and pd.api.types.is_string_dtype(cells):
                cells = pd.Series(numeric[column])
            columns[column] = _text(cells, True) if plain_text and categories else cells
        elif column in numeric:
            columns[column] = _numbers(cells, numeric[column], sheet.decimal_mark or ".")
        else:
            columns[column] = _text(cells, categories)
    return pd.DataFrame(columns)


def _numbers(cells: pd.Series, values: Floats, decimal_mark: str) -> pd.Series:
    """45 is an integer, but 45.0 is not."""
    if np.any(values % 1) or cells.str.contains(f"[{decimal_mark}eE%]").any():
        return pd.Series(values)
    if np.abs(values).max() < 2**53:
        return pd.Series(values.astype(np.int64))
    exact = pd.to_numeric(cells, errors="coerce")
    return exact if exact.dtype.kind in "iu" else pd.Series(values)


def _text(cells: pd.Series, categories: bool) -> pd.Series:
    words = distinct_names(cells)
    found = pd.Series(pd.Categorical.from_codes(words.codes, words.names))
    flags = {name: name.lower() == "true" for name in words.names}
    if flags and all(name.lower() in ("true", "false") for name in flags):
        if not found.hasnans:
            return found.map(flags).astype(bool)
        if not categories:
            return found.astype(object).map(flags).astype(object)
    return found if categories else found.astype(TEXT)
