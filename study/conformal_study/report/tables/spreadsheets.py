"""The tables that a study's folder holds."""

from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import printable
from ...inference.analysis import Analysis
from ...store.outputs import PAPER_TABLE, TABLES, write_atomically
from . import frames
from .layout import lay_out
from .paper import Table


def write_tables(analysis: Analysis, folder: Path) -> None:
    tables = frames.summary, frames.comparisons, frames.classes, frames.claims
    for name, make in zip(TABLES, tables, strict=True):
        if len(table := make(analysis)):
            write_atomically(folder / name, as_csv(table))
    write_atomically(folder / PAPER_TABLE, Table(lay_out(analysis)).to_latex().encode())


def as_csv(table: pd.DataFrame) -> bytes:
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{column: text[column].map(_as_text) for column in text})
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n").encode()


def _as_text(value: Any) -> Any:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads."""
    if not isinstance(value, str):
        return value
    text = printable(value)  # a carriage return would start a new row
    formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula and not text[1:].replace(".", "", 1).isdigit() else text
