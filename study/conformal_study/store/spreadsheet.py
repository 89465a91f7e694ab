"""CSV in which users' text stays text."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..core.errors import printable
from ..readers.typed import TEXT

# Only these cells are looked at one by one, since a table may have millions.
_DOUBTFUL = r"^\s*[=+\-@]|[^ -~]"
_NUMBER = r"[+-]([\d.,]*\d[.,]?([eE][+-]?\d+)?%?|inf)"


def as_csv(table: pd.DataFrame) -> bytes:
    return _guarded(table).to_csv(index=False, lineterminator="\n").encode()


def as_long_csv(table: pd.DataFrame) -> bytes:
    """Several times faster. It writes 2.0 as 2, and quotes all text if any needs that."""
    table, file = _guarded(table), io.BytesIO()
    columns, quoting = [], "none"
    for _, cells in table.items():
        if cells.dtype == bool:
            columns.append(pc.if_else(pa.array(cells), "True", "False"))
        elif cells.dtype.kind in "iuf":
            columns.append(pa.array(cells))
        else:
            columns.append(pa.array(text := cells.astype(TEXT)))
            quoting = "needed" if text.str.contains(r'[",\n]').any() else quoting
    file.write(table.iloc[:0].to_csv(index=False, lineterminator="\n").encode())
    options = csv.WriteOptions(include_header=False, quoting_style=quoting)
    csv.write_csv(pa.table(columns, names=list(table)), file, options)
    return file.getvalue()


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        # pandas would take a millisecond to look at each pattern before it asks Arrow.
        text = pa.array(table[column].astype(TEXT))
        found = pc.match_substring_regex(text, _DOUBTFUL)
        found = pc.and_not(found, pc.match_substring_regex(text, f"^({_NUMBER})$"))
        if (doubtful := np.asarray(found.fill_null(False))).any():
            cells = table[column].astype(object)
            safe[column] = cells.mask(doubtful, cells[doubtful].map(_as_text))
    return safe.rename(columns=_as_text)


def _as_text(value: Any) -> Any:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads."""
    if not isinstance(value, str) or re.fullmatch(_NUMBER, value):
        return value
    text = printable(value)  # a carriage return would start a new row
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
