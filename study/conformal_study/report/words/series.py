"""What the answer says about rows in time order."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...core.claims import nominal
from ...inference.analysis import Analysis
from ...inference.law import lower_tail
from ...store.manifest import Manifest
from ..view import View
from .phrases import joined, number, p_value, setting

_SURPRISING = 0.05  # a likelier shortfall needs no repair


def in_one_series(analysis: Analysis, rows: pd.DataFrame) -> pd.Series:
    return rows.cell.map(lambda cell: analysis.manifest.cells[cell].one_series).astype(bool)


def near_nominal(analysis: Analysis, rows: pd.DataFrame) -> pd.Series:
    """Coverage within the tolerance of 1−α. A single run is allowed one standard error more."""
    noise = (rows.alpha * (1 - rows.alpha) / rows.n_test) ** 0.5 * in_one_series(analysis, rows)
    return rows.coverage >= rows.alpha.map(nominal) - analysis.manifest.tolerance - noise


def of_one_series(analysis: Analysis) -> list[str]:
    """For a file: what shuffling suggests, what the future got, and which form repairs it."""
    if (found := _hardest(analysis)) is None:
        return []
    view, row = found
    said = [_future(view, row)]
    noise = _chance_of_so_little(view, row) > _SURPRISING
    has_forms = analysis.manifest.arms[row.name].score  # a user's function has none
    if row.coverage < view.target - analysis.manifest.tolerance and has_forms and not noise:
        said.append(_repair(analysis, row, view.select("cell", "model", "alpha")))
    return said


def periods(manifest: Manifest) -> list[str]:
    """Each part's first and last time, by which a reader sees that the dates were read right."""
    places: dict[str, int] = {}
    for place, cell in enumerate(manifest.cells):
        spans = [f"the {part} rows from {a} to {b}" for part, (a, b) in cell.periods.items()]
        if spans:
            places.setdefault(joined(spans).replace(" rows from", " rows run from", 1), place)
    if len(places) == 1:
        return [f"In time order, {spans}." for spans in places]
    return [f"With {setting(manifest, place)}, {spans}." for spans, place in places.items()]


def on_the_order(analysis: Analysis) -> Iterator[str]:
    """The exact law's lower tail, for a plain method on a file in time order."""
    if (found := _hardest(analysis)) and not math.isnan(p := _chance_of_so_little(*found)):
        yield (
            f"If the order of the rows did not matter, {found[1].method} would cover so little or "
            f"less with a probability of {p_value(p)}. A small one need not mean drift: "
            "neighbouring rows that resemble each other are enough."
        )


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


def _hardest(analysis: Analysis) -> tuple[View, Any] | None:
    """Of each setting's first plain method in time order, the one that falls furthest short."""
    rows, found = analysis.summary[analysis.summary.seeds > 0], []
    for _, future in rows[in_one_series(analysis, rows)].groupby(["cell", "model", "alpha"]):
        first = future.iloc[0]
        view = View(analysis, int(first.cell), first.model, float(first.alpha))
        plain = future[future.method.map(_shuffled(view).promise) == "exact"]
        found.append((view, plain.iloc[0] if len(plain) else first))
    return min(found, key=lambda pair: pair[1].coverage - pair[0].target, default=None)


def _chance_of_so_little(view: View, row: Any) -> float:
    """If the order did not matter. It is NaN for a method whose law is not known."""
    shuffled, n, m = _shuffled(view), row.n_calibration, row.n_test
    if shuffled.promise.get(row.method) != "exact":
        return math.nan
    k = round(shuffled.expected_coverage[row.method] * (n + 1))
    return lower_tail(round(row.coverage * m), n, m, k)


def _future(view: View, row: Any) -> str:
    analysis, shuffled, rows = view.analysis, _shuffled(view), view.analysis.summary
    size = analysis.task.metrics.size
    got = f"got {number(row.coverage)}, at {size} {number(row[size])}"
    if (in_one_series(analysis, rows) & (rows.method == row.method)).sum() > 1:
        got += f", in the setting that falls furthest short ({view.where()})"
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
    enough = forms[near_nominal(analysis, forms)]
    if enough.empty and (forms.promise == "long run").any():
        return (
            f"That is not repaired by {joined(forms.method, link='or')}; a larger gamma for -aci "
            "or eta for -tracking makes them adjust faster."
        )
    if enough.empty:
        return "The forms -aci and -tracking can repair that, since they adjust to what they miss."
    best = enough.assign(useless=enough.infinite > 0.01).sort_values(["useless", size]).iloc[0]
    infinite = f", but {best.infinite:.0%} of its steps rule nothing out" * bool(best.useless)
    return (
        f"{best.method} repairs that: it covers {number(best.coverage)} at {size} "
        f"{number(best[size])}{infinite}."
    )
