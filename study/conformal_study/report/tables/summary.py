"""Tables for spreadsheets, and the summary as people read it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import printable
from ...inference.analysis import Analysis
from ...inference.law import AGREES, REJECTED, TIES
from ...metrics.meanings import MEANINGS
from ...store.outputs import PAPER_TABLE, TABLES, write_atomically
from ..status import statuses
from ..words.phrases import number, own_column, p_value, with_error
from .layout import lay_out
from .paper import Table

_LAW_NOTES = {AGREES: "", "": "", REJECTED: " rejected", TIES: " ties"}


def write_tables(analysis: Analysis, folder: Path) -> None:
    tables = analysis.summary, analysis.comparisons, analysis.classes, analysis.claims
    for name, table in zip(TABLES, tables, strict=True):
        if len(table):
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


def brief(analysis: Analysis) -> pd.DataFrame:
    """The summary as text, in at most eight columns beside the model's."""
    rows, cells = analysis.summary, analysis.manifest.cells
    columns = {"model": rows.model}
    if factors := analysis.manifest.factors:
        settings = [", ".join(map(str, cell.factors.values())) for cell in cells]
        columns[", ".join(factors)] = rows.cell.map(settings.__getitem__)
    columns |= {"alpha": rows.alpha.map("{:g}".format), "method": rows.method}
    columns["verdict"] = statuses(analysis).map(lambda status: status.words)
    columns["coverage"] = _estimates(rows, "coverage", 4)
    columns |= {name: rows[name].map(number) for name in analysis.headline[: 9 - len(columns)]}
    return _in_order(rows, columns)


def whole(analysis: Analysis) -> pd.DataFrame:
    """The summary as text, with every metric that has a value."""
    rows, manifest = analysis.summary, analysis.manifest
    columns = {factor: rows[factor].map(str) for factor in manifest.factors}
    columns |= {"model": rows.model, "alpha": rows.alpha.map("{:g}".format), "method": rows.method}
    columns |= {"promise": rows.promise, "target": rows.target.map("{:.4g}".format)}
    columns |= {"verdict": rows.verdict, "coverage": _estimates(rows, "coverage", 4)}
    expected = own_column("expected", manifest.metrics)
    columns[expected] = rows.expected_coverage.map(lambda value: number(value, 4))
    columns["law_p"] = rows.law_p.map(p_value) + rows.law.map(_LAW_NOTES)
    for name in manifest.estimated:
        if rows[name].notna().any():
            columns[name] = _estimates(rows, name, 4 if name == "shortfall" else 3)
    columns |= {name: rows[name].map(number) for name in ("SSC_pooled", analysis.task.metrics.fit)}
    if rows.failed.any():
        columns["failed"] = rows.failed.map("{:,}".format)
    return _in_order(rows, columns)


def terms(columns: Iterable[str]) -> str:
    """What a table's columns mean."""
    meant = "; ".join(f"{name} is {MEANINGS[name].words}" for name in columns if name in MEANINGS)
    return f"α is the share of rows that may be missed, and a seed is one repetition. Here {meant}."


def _estimates(rows: pd.DataFrame, name: str, digits: int) -> list[str]:
    return [with_error(*pair, digits) for pair in zip(rows[name], rows[f"{name}_se"], strict=True)]


def _in_order(rows: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    numbered = rows.assign(model=pd.factorize(rows.model)[0])
    return pd.DataFrame(columns).loc[
        numbered.sort_values(["model", "cell", "alpha"], kind="stable").index
    ]


def problems(analysis: Analysis, most: int) -> list[dict[str, Any]]:
    """Failures and warnings, each once, with the seeds and the arms that it touched."""
    arms, entries = analysis.manifest.arms, []
    for problem in analysis.tally.problems[:most]:
        models, methods = (
            list(dict.fromkeys(getattr(arms[arm], part) for arm in sorted(problem.arms)))
            for part in ("model", "method")
        )
        everything = len(methods) == len(analysis.manifest.methods) > 1
        entries.append(
            {
                "kind": "Failed" if problem.note.kind == "error" else "Warning",
                "seeds": len(problem.seeds),
                "where": ", ".join(models if everything else [*models, *methods]),
                "cell": problem.first[0],
                "seed": problem.first[1],
                "note": problem.note,
            }
        )
    return entries
