"""Tables for spreadsheets, and the summary as people read it."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import printable
from ..inference.findings import Findings
from ..inference.law import AGREES, REJECTED, TIES
from ..store.outputs import TABLES, write_atomically
from .words import number, p_value, with_error

_LAW_NOTES = {AGREES: "", "": "", REJECTED: " rejected", TIES: " ties"}


def write_tables(findings: Findings, folder: Path) -> None:
    tables = findings.summary, findings.comparisons, findings.classes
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


def readable(findings: Findings, brief: bool) -> pd.DataFrame:
    """The summary as text. A brief one fits a terminal."""
    rows, task = findings.summary, findings.task
    columns = {factor: rows[factor].map(str) for factor in findings.manifest.factors}
    columns |= {"model": rows.model, "alpha": rows.alpha.map("{:g}".format), "method": rows.method}

    def estimate(name: str, digits: int) -> list[str]:
        return [
            with_error(*pair, digits) for pair in zip(rows[name], rows[f"{name}_se"], strict=True)
        ]

    columns |= {"verdict": rows.verdict, "coverage": estimate("coverage", 4)}
    if brief:
        columns |= {name: rows[name].map(number) for name in task.headline}
    columns["law_p"] = rows.law_p.map(p_value) + rows.law.map(_LAW_NOTES)
    if not brief:
        columns |= {
            "promise": rows.promise,
            "expected": rows.expected_coverage.map(lambda v: number(v, 4)),
        }
        for name in task.metrics:
            if rows[name].notna().any():
                columns[name] = estimate(name, 4 if name == "shortfall" else 3)
        columns |= {name: rows[name].map(number) for name in ("SSC_pooled", task.fit_metric)}
    if rows.failed.any():
        columns["failed"] = rows.failed.map("{:,}".format)
    order = rows.assign(model=pd.factorize(rows.model)[0]).sort_values(
        ["model", "cell", "alpha"], kind="stable"
    )
    return pd.DataFrame(columns).loc[order.index]


def troubles(findings: Findings, most: int) -> list[dict[str, Any]]:
    """Failures and warnings, each once, with the seeds and the arms that it touched."""
    arms, entries = findings.manifest.arms, []
    for trouble in findings.tally.troubles[:most]:
        models, methods = (
            list(dict.fromkeys(str(arms[arm][part]) for arm in sorted(trouble.arms)))
            for part in (0, 1)
        )
        everything = len(methods) == len(findings.manifest.methods) > 1
        entries.append(
            {
                "kind": "Failed" if trouble.note.kind == "error" else "Warning",
                "seeds": trouble.seeds,
                "where": ", ".join(models if everything else [*models, *methods]),
                "cell": trouble.cell,
                "note": trouble.note,
            }
        )
    return entries
