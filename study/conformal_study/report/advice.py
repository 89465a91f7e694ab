"""Which method to use, and whom each one serves worst."""

from typing import Any

import pandas as pd

from ..inference.analysis import Analysis
from ..inference.verdict import HOLDS, INCONCLUSIVE
from .view import View
from .words import joined, number, setting

ENOUGH_ROWS = 30  # of a class, pooled over seeds, before it is named


def smallest_sets(analysis: Analysis, rows: pd.DataFrame) -> str:
    """For the methods of one cell, model and alpha."""
    size, noun = analysis.task.metrics.size, analysis.task.noun
    holding = rows[rows.verdict == HOLDS].sort_values(size, kind="stable")
    if holding.empty:
        return "No method is shown to hold, so none is recommended."
    best = holding.iloc[0]
    value = f"{size} {number(best[size])}"
    if len(holding) == 1:
        sentence = f"{best.method} is the only method shown to hold ({value})."
    else:
        sentence = f"{best.method} has the smallest {noun} among the methods that hold ({value})."
    if close := [m for m in holding.method.iloc[1:] if not _differs(analysis, best, m)]:
        sentence += f" These seeds do not tell it apart from {joined(close)}."
    if best.promise == "none":
        promised = holding[holding.promise != "none"]
        sentence += " It promises nothing, so it may fail on other data"
        sentence += f"; {promised.method.iloc[0]} is the best that does." if len(promised) else "."
    undecided = rows[(rows.verdict == INCONCLUSIVE) & (rows[size] < best[size])]
    if len(undecided):
        sentence += f" Smaller, but still undecided: {joined(undecided.method)}."
    return sentence


def _differs(analysis: Analysis, row: Any, other: str) -> bool:
    pairs = pairs_of(analysis, row)
    names = [row.method, other]
    pair = pairs[pairs.method.isin(names) & pairs.other.isin(names)]
    pair = pair[pair.metric == analysis.task.metrics.size]
    return bool(
        ((pair.lower > 0) | (pair.upper < 0) | (pair.difference.abs() == float("inf"))).any()
    )


def pairs_of(analysis: Analysis, at: Any) -> pd.DataFrame:
    """The comparisons in the cell, model and alpha of a summary row or a view."""
    pairs = analysis.comparisons
    return pairs[(pairs.cell == at.cell) & (pairs.model == at.model) & (pairs.alpha == at.alpha)]


def recommendations(analysis: Analysis) -> list[tuple[str, str]]:
    groups = analysis.summary.groupby(["cell", "model", "alpha"], sort=False)
    return [
        (setting(analysis.manifest, *key), smallest_sets(analysis, rows)) for key, rows in groups
    ]


def classes_of(view: View, method: str) -> pd.DataFrame:
    rows = view.analysis.classes
    here = (rows.cell == view.cell) & (rows.model == view.model) & (rows.alpha == view.alpha)
    return rows[here & (rows.method == method)]


def worst_classes(view: View) -> list[str]:
    sentences = []
    for row in view.rows:
        classes = classes_of(view, row.method)
        worst = classes[classes.rows >= ENOUGH_ROWS].sort_values("coverage", kind="stable").head(3)
        named = [
            f"“{entry['class']}” ({number(entry['coverage'])} of {entry['rows']:,} test rows)"
            for entry in worst.to_dict("records")
        ]
        if named:
            sentences.append(f"{row.method}: {joined(named)}.")
    return sentences
