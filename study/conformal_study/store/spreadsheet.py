"""CSV in which users' text stays text."""

import re
from typing import Any

import pandas as pd

from ..core.errors import printable

# Only these cells are looked at one by one, since a table may have millions.
_DOUBTFUL = r"^\s*[=+\-@]|[^ -~]"
_NUMBER = r"[+-]([\d.,]*\d[.,]?([eE][+-]?\d+)?%?|inf)"


def as_csv(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        text = table[column].astype("str")
        if (doubtful := text.str.contains(_DOUBTFUL) & ~text.str.fullmatch(_NUMBER)).any():
            cells = table[column].astype(object)
            safe[column] = cells.mask(doubtful, cells[doubtful].map(_as_text))
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n").encode()


def _as_text(value: Any) -> Any:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads."""
    if not isinstance(value, str) or re.fullmatch(_NUMBER, value):
        return value
    text = printable(value)  # a carriage return would start a new row
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
