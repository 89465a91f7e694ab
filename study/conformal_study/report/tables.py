"""Tables for spreadsheets, and the summary as people read it."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..core.errors import printable
from ..inference.analysis import Analysis
from ..inference.law import AGREES, REJECTED, TIES
from ..store.outputs import TABLES, write_atomically
from .words import number, p_value, with_error

_LAW_NOTES = {AGREES: "", "": "", REJECTED: " rejected", TIES: " ties"}


def write_tables(analysis: Analysis, folder: Path) -> None:
    tables = analysis.summary, analysis.comparisons, analysis.classes, analysis.claims
    for name, table in zip(TABLES, tables, strict=True):
        if len(table):
            write_atomically(folder / name, as_csv(table))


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


def readable(analysis: Analysis, brief: bool) -> pd.DataFrame:
    """The summary as text. A brief one fits a terminal."""
    rows, task = analysis.summary, analysis.task
    columns = {factor: rows[factor].map(str) for factor in analysis.manifest.factors}
    columns |= {"model": rows.model, "alpha": rows.alpha.map("{:g}".format), "method": rows.method}

    def estimate(name: str, digits: int) -> list[str]:
        return [
            with_error(*pair, digits) for pair in zip(rows[name], rows[f"{name}_se"], strict=True)
        ]

    columns |= {"verdict": rows.verdict, "coverage": estimate("coverage", 4)}
    if brief:
        columns |= {name: rows[name].map(number) for name in analysis.headline}
    columns["law_p"] = rows.law_p.map(p_value) + rows.law.map(_LAW_NOTES)
    if not brief:
        columns |= {
            "promise": rows.promise,
            "expected": rows.expected_coverage.map(lambda v: number(v, 4)),
        }
        for name in analysis.manifest.estimated:
            if rows[name].notna().any():
                columns[name] = estimate(name, 4 if name == "shortfall" else 3)
        columns |= {name: rows[name].map(number) for name in ("SSC_pooled", task.metrics.fit)}
    if rows.failed.any():
        columns["failed"] = rows.failed.map("{:,}".format)
    order = rows.assign(model=pd.factorize(rows.model)[0]).sort_values(
        ["model", "cell", "alpha"], kind="stable"
    )
    return pd.DataFrame(columns).loc[order.index]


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
