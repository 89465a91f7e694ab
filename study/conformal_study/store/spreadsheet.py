"""CSV in which users' text stays text."""

import io
import json
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..core.errors import printable

# A sign alone starts a formula too, but that does nothing until it calls or refers to something.
_START = r"^[\s\pZ\pC]*"
_CALL = r"\pL[\pL\d_.]*\s*\(|\||\["
_REFERENCE = r"\b[a-z]{1,3}\$?\d+\b|!\S|\w:\$?\w"
_FORMULA = rf"(?is)({_START}[=＝].*[\pL\d]|{_START}[-+@－＋＠].*({_CALL}|{_REFERENCE}))"
_SIGN = r"^[^a-zA-Z\d]*[-+=@－＋＝＠]"  # every formula has one, and this is far quicker to compile


def as_csv(table: pd.DataFrame) -> bytes:
    """For a report. Control characters are spelt out."""
    worded = table.select_dtypes(exclude=["number", "bool"])
    cells, names = worded.to_numpy(object), list(map(str, table))
    texts = [*names, *{cell for cell in cells.flat if isinstance(cell, str)}]
    shown = dict(zip(texts, _guarded_list(list(map(printable, texts))), strict=True))
    safe, header = table.copy(deep=False), [shown[name] for name in names]
    for column, own in zip(worded, cells.T, strict=True):
        safe[column] = pd.Series([shown.get(cell, cell) for cell in own], table.index, object)
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def as_long_csv(table: Any) -> bytes:
    """Of an Arrow table, with every value in full. It quotes all text if any needs that."""
    columns = list(map(_as_cells, table.columns))
    texts = (own for own in columns if pa.types.is_large_string(own.type))
    quoted = any(pc.any(pc.match_substring_regex(own, '[",\\n\\r]')).as_py() for own in texts)
    header = pd.DataFrame(columns=_guarded_list(table.column_names))
    file = io.BytesIO()
    file.write(header.to_csv(index=False, lineterminator="\r\n")[:-2].encode() + b"\n")
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    csv.write_csv(pa.table(columns, names=table.column_names), file, options)
    return file.getvalue()


def _as_cells(values: Any) -> Any:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _as_cells(values.cast(kind.value_type))
    if pa.types.is_boolean(kind):
        return pc.if_else(values, "True", "False")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return values
    if not (pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType)):
        with suppress(pa.ArrowException):
            text = values.cast(pa.large_string())
            if "binary" not in str(kind) or pc.all(pc.utf8_is_printable(text)).as_py():
                return _guarded(text)
    if getattr(kind, "extension_name", "").startswith("pandas."):  # periods and intervals
        cells = [None if pd.isna(cell) else cell for cell in values.to_pandas()]
    else:
        cells = values.to_pylist()
    return _guarded(pa.array(list(map(_written, cells)), pa.large_string()))


def _written(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, default=_written, ensure_ascii=False)
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value)


def _guarded(text: Any) -> Any:
    """A spreadsheet runs no cell that an apostrophe leads."""
    if not pc.any(pc.match_substring_regex(text, _SIGN)).as_py():
        return text
    runs = pc.match_substring_regex(text, _FORMULA)
    return pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _guarded_list(texts: list[str]) -> list[str]:
    return _guarded(pa.array(texts, pa.large_string())).to_pylist()
