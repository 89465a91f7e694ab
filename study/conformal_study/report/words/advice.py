"""Which method to use, and whom each one serves worst."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.claims import OVERALL, nominal
from ...inference.analysis import Analysis
from ...inference.verdict import HOLDS
from .. import status
from ..view import View
from .phrases import joined, number, setting
from .series import in_one_series, near_nominal

ENOUGH_ROWS = 30  # of a class, pooled over seeds, before it is named
_SETTING = ["cell", "model", "alpha"]


def eligible(analysis: Analysis) -> pd.DataFrame:
    """The rows that keep a promise, and cover as much as the user asked for at a finite size."""
    rows = analysis.summary
    kept = status.statuses(analysis) == status.KEPT
    rows = rows.assign(
        kept_in_setting=kept.groupby([rows[key] for key in _SETTING]).transform("sum")
    )
    return rows[kept & covers_as_asked(analysis) & np.isfinite(rows[analysis.task.metrics.size])]


def covers_as_asked(analysis: Analysis) -> pd.Series:
    """Whether each row is shown to reach 1−α, which may be more than it promises."""
    claims, rows = analysis.claims, analysis.summary
    unshown = claims.index[(claims.claim == OVERALL) & (claims.verdict != HOLDS)]
    # A series that was run once has no verdict on 1−α, so its coverage must do.
    return near_nominal(analysis, rows) & (
        ~rows.index.isin(unshown) | in_one_series(analysis, rows)
    )


def recommendation(analysis: Analysis, view: View) -> str:
    """One sentence: for the view's setting, or else for the first that has a method to use."""
    rows, size = eligible(analysis), analysis.task.metrics.size
    if rows.empty:
        return f"No method is {_lacking(analysis)}, so none is recommended."
    winners = rows.sort_values(size, kind="stable").drop_duplicates(_SETTING).sort_index()
    in_view = winners[(winners[_SETTING] == [view.cell, view.model, view.alpha]).all(axis=1)]
    best, where = (in_view if len(in_view) else winners).iloc[0], ""
    if len(settings := analysis.summary.drop_duplicates(_SETTING)) > 1:
        where = f" with {setting(analysis.manifest, best.cell, best.model, best.alpha)}"
        if len(winners) == len(settings) and (winners.method == best.method).all():
            return (
                f"Use {best.method}, which in every setting has the smallest {analysis.task.noun} "
                "among the methods that are shown to keep their promise."
            )
    return f"Use {best.method}{where}: {_reason(analysis, rows, best)}."


def recommendations(analysis: Analysis) -> list[tuple[str, str]]:
    """The choice in each setting that has one."""
    rows, size = eligible(analysis), analysis.task.metrics.size
    return [
        (setting(analysis.manifest, *key), f"{best.method}: {_reason(analysis, own, best)}.")
        for key, own in rows.groupby(_SETTING, sort=False)
        for best in [own.sort_values(size, kind="stable").iloc[0]]
    ]


def _lacking(analysis: Analysis) -> str:
    if not (kept := status.statuses(analysis) == status.KEPT).any():
        return "shown to keep a promise here"
    if (kept & covers_as_asked(analysis)).any():
        return "shown to keep its promise at a finite width, which takes more calibration rows"
    return "shown both to keep its promise and to cover as much as you asked for"


def _reason(analysis: Analysis, rows: pd.DataFrame, best: Any) -> str:
    size, noun = analysis.task.metrics.size, analysis.task.noun
    rivals = rows[(rows[_SETTING] == best[_SETTING]).all(axis=1) & (rows.method != best.method)]
    value = number(best[size])
    mean = f"{value} labels on average" if noun == "sets" else f"a mean width of {value}"
    also = f" and reach {nominal(best.alpha):g}" * bool(best.kept_in_setting > len(rivals) + 1)
    if rivals.empty:
        only = f"it is the only method that is shown to keep its promise{also}"
        return f"{only}, and its {noun} have {mean}"
    reason = f"it has the smallest {noun} among the methods that keep their promise{also} ({mean})"
    pairs = pairs_of(analysis, best)
    told = told_apart(pairs[pairs.metric == size], best.method)
    close = [method for method in rivals.method if method not in told]
    return (
        f"{reason}, though these seeds do not tell it from {joined(close, 4)}" if close else reason
    )


def told_apart(pairs: pd.DataFrame, method: str) -> set[str]:
    """The methods whose paired difference from `method` is clearly not 0."""
    own = pairs[(pairs.method == method) | (pairs.other == method)]
    clear = own[(own.lower > 0) | (own.upper < 0) | (own.difference.abs() == float("inf"))]
    return {*clear.method, *clear.other} - {method}


def pairs_of(analysis: Analysis, at: Any) -> pd.DataFrame:
    """The comparisons in the cell, model and alpha of a summary row or a view."""
    pairs = analysis.comparisons
    return pairs[(pairs.cell == at.cell) & (pairs.model == at.model) & (pairs.alpha == at.alpha)]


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
