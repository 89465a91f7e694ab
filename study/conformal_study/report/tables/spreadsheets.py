"""The tables that a study's folder holds."""

from pathlib import Path

from ...inference.analysis import Analysis
from ...store import ownership
from ...store.outputs import PAPER_TABLE, TABLES
from ...store.spreadsheet import as_csv
from . import frames
from .layout import lay_out
from .paper import Table


def write_tables(analysis: Analysis, folder: Path) -> None:
    tables = frames.summary, frames.comparisons, frames.classes, frames.claims
    for name, make in zip(TABLES, tables, strict=True):
        if len(table := make(analysis)):
            ownership.write(folder, name, as_csv(table))
    ownership.write(folder, PAPER_TABLE, Table(lay_out(analysis)).to_latex().encode())
