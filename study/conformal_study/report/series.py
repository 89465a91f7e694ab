"""What the answer says about rows in time order."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..core.claims import nominal
from ..inference.analysis import Analysis
from ..inference.law import lower_tail
from .view import View, choose_view
from .words import joined, number, p_value


def of_one_series(analysis: Analysis) -> list[str]:
    """For a file: what shuffling suggests, what the future got, and which form repairs it."""
    view = choose_view(analysis)
    if not analysis.manifest.cells[view.cell].one_series or not view.rows:
        return []
    future, shuffled = view.select("cell", "model", "alpha"), _shuffled(view)
    plain = future[future.method.map(shuffled.promise) == "exact"]
    row = (plain if len(plain) else future).iloc[0]
    said = [_future(analysis, row, shuffled)]
    if row.coverage < view.target - analysis.manifest.tolerance:
        said.append(_repair(analysis, row, future))
    return said


def on_the_order(analysis: Analysis) -> Iterator[str]:
    """The exact law's lower tail, for the first plain method on a file in time order."""
    view = choose_view(analysis)
    if not analysis.manifest.cells[view.cell].one_series:
        return
    shuffled = _shuffled(view)
    for row in view.rows:
        if shuffled.promise.get(row.method) == "exact":
            k, m = (
                round(shuffled.expected_coverage[row.method] * (row.n_calibration + 1)),
                row.n_test,
            )
            p = lower_tail(round(row.coverage * m), row.n_calibration, m, k)
            yield (
                f"If the order of the rows did not matter, {row.method} would cover so little or "
                f"less with a probability of {p_value(p)}. A small one need not mean drift: "
                "neighbouring rows that resemble each other are enough."
            )
            return


def long_run(method: str, row: Any) -> str:
    """Such a promise can be met with useless intervals, so it comes with what it took."""
    return (
        f"{method} covers {number(row.coverage, 4)}, and guarantees {number(row.target)} over "
        "these steps whatever the series does. Its worst 100 steps have a coverage of "
        f"{number(row.worst_window, 2)}, and {row.infinite:.1%} of its steps rule nothing out."
    )


def _shuffled(view: View) -> pd.DataFrame:
    """The rows of the view's yardstick, by method."""
    return view.with_many_seeds().select("cell", "model", "alpha").set_index("method")


def _future(analysis: Analysis, row: Any, shuffled: pd.DataFrame) -> str:
    size = analysis.task.metrics.size
    got = f"got {number(row.coverage)}, at {size} {number(row[size])}"
    if row.method not in shuffled.index:
        return f"In time order, with {row.method}, the future {got}."
    yardstick = shuffled.coverage[row.method]
    link = "but" if row.coverage < yardstick - analysis.manifest.tolerance else "and"
    return (
        f"On shuffled rows {row.method} covers {number(yardstick, 2)}, {link} in time order the "
        f"future {got}."
    )


def _repair(analysis: Analysis, row: Any, future: pd.DataFrame) -> str:
    size = analysis.task.metrics.size
    scores = pd.Series([arm.score for arm in analysis.manifest.arms])[future.index]
    forms = future[(scores == scores[row.name]) & (future.method != row.method)]
    enough = forms[forms.coverage >= nominal(row.alpha) - analysis.manifest.tolerance]
    if enough.empty:
        tried = f"None of {joined(forms.method)} repairs that, but the" if len(forms) else "The"
        return f"{tried} forms -aci and -tracking can, since they adjust to what they miss."
    best = enough.assign(useless=enough.infinite > 0.01).sort_values(["useless", size]).iloc[0]
    infinite = f", but {best.infinite:.0%} of its steps rule nothing out" * bool(best.useless)
    return (
        f"{best.method} repairs that: it covers {number(best.coverage)} at {size} "
        f"{number(best[size])}{infinite}."
    )
