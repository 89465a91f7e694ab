"""A table's features as the DataFrame that a user's pipeline gets."""

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from .names import distinct_names
from .sheet import Sheet
from .typed import TEXT, is_categorical


def features_frame(
    sheet: Sheet, numeric: dict[str, Floats], text: list[str], categories: bool
) -> pd.DataFrame:
    """In the file's order. A text file's columns get the types that `read_csv` would give.

    With `categories`, text becomes categorical, since LightGBM and XGBoost refuse plain text.
    """
    columns = {}
    for column in sheet.columns:
        cells = sheet.frame[column].reset_index(drop=True)
        if column not in numeric and column not in text:
            continue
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
