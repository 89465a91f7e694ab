"""The tables that a study's folder holds."""

from pathlib import Path

from ...inference.analysis import Analysis
from ...store.outputs import PAPER_TABLE, TABLES, write_atomically
from ...store.spreadsheet import as_csv
from . import frames
from .layout import lay_out
from .paper import Table


def write_tables(analysis: Analysis, folder: Path) -> None:
    tables = frames.summary, frames.comparisons, frames.classes, frames.claims
    for name, make in zip(TABLES, tables, strict=True):
        if len(table := make(analysis)):
            write_atomically(folder / name, as_csv(table))
    write_atomically(folder / PAPER_TABLE, Table(lay_out(analysis)).to_latex().encode())
