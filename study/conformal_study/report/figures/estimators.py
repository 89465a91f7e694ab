"""Figures of estimators: each measure over the scenarios, and the zip plot."""

import math

import numpy as np
from matplotlib.axes import Axes

from ...core.arrays import Floats
from ...core.estimates import LOWER, TRUTH, UPPER
from ...core.quantity import FIT, RAW
from ...inference.findings import SummaryRow, any_value, grouped
from ...metrics.estimators import WIDTH
from ..phrases import factor_name, number
from ..view import View
from ..words.estimators import on_missing_estimates
from .grids import draw_targets, number_cells
from .lettering import text
from .marks import PALETTE, bar_keys, bars, key, legend, look_of, mark, method_keys, target_keys
from .panels import INK, TARGET, Drawn, label_axes, panels, round_ticks

_MOST_NAMED = 12  # scenarios; more go by their number
_MOST_INTERVALS, _MOST_ZIPS = 500, 12
_HOLDS, _MISSES = "#9ecae1", PALETTE[4]  # light and dark, to differ in black and white too


def measures(view: View) -> Drawn | None:
    rows, manifest = view.select("alpha"), view.analysis.manifest
    known = (own for own in view.analysis.quantities.measures if own.role not in (FIT, RAW))
    known = (own for own in known if own.name != WIDTH or own.shown)
    if not (metrics := [own for own in view.metrics or known if any_value(rows, own.name)]):
        return None
    methods, cells = list(grouped(rows, lambda row: row.method)), len(manifest.cells)
    across = 4 if cells <= 2 else 2 if cells <= 8 else 1
    figure, axes = panels(len(metrics), 1.5 if across > 1 else 1.0, across, True, sharex=True)
    step = 0.7 / len(methods)
    at = [r.arm.cell + step * (methods.index(r.method) - (len(methods) - 1) / 2) for r in rows]
    looks = [look_of(view, row) for row in rows]
    for ax, metric in zip(axes, metrics, strict=True):
        draw_targets(ax, rows, metric, "y")
        means = [row.means[metric.name] for row in rows]
        bars(ax, zip(means, at, looks, strict=True))
        values = [own.value for own in means]
        mark(ax, zip(at, values, looks, strict=True), 4.5 if len(rows) <= 60 else 2.5)
        for cell in range(1, cells, 2) if cells <= 4 * _MOST_NAMED else ():
            ax.axvspan(cell - 0.5, cell + 0.5, color="#f0f0f0", lw=0, zorder=0)
        ax.set_title(text(view.metric(metric.name)))
        ax.margins(y=0.12)
        round_ticks(ax.yaxis)
    label_axes(figure, _name_scenarios(view, axes[0]))
    last = target_keys(rows, metrics) + bar_keys(rows, upright=True)
    legend(figure, method_keys(view, rows, joined=False), last)
    caption = (
        f"Each measure with two Monte Carlo errors to either side, with {view.where('alpha')}. In "
        "every panel, a marker's fill says what came of the method's promise."
    )
    caption = f"{caption} {on_missing_estimates(view.analysis, rows)}".strip()
    return Drawn(figure, "Each measure in each scenario", caption, rows, metrics=metrics)


def _name_scenarios(view: View, ax: Axes) -> str:
    """Returns the label of that axis."""
    cells, factors = view.analysis.manifest.cells, view.analysis.manifest.varied_factors
    ax.set_xlim(-0.5, len(cells) - 0.5)
    if len(cells) > _MOST_NAMED:
        return number_cells(ax)
    names = ["\n".join(text(cell.factors[own], 8, 2) for own in factors) for cell in cells]
    ax.set_xticks(range(len(cells)), names)
    return text(", ".join(factor_name(view.analysis.manifest, own) for own in factors), 80)


def zip_plot(view: View) -> Drawn | None:
    """After Morris, White and Crowther (2019)."""
    having = [row for row in view.rows if row.overall]
    if not (rows := [row for row in having if any_value([row], LOWER)][:_MOST_ZIPS]):
        return None
    figure, axes = panels(len(rows), 2.5, sharex=True, sharey=True)
    ranked = [_ranked(view, row) for row in rows]
    ends = np.concatenate([own[:2].ravel() for own in ranked])
    low, high = np.quantile(np.append(ends[np.isfinite(ends)], 0), [0.005, 0.995])
    room = 0.05 * (max(high, 0) - min(low, 0)) or 1
    limits = min(low, 0) - room, max(high, 0) + room
    for ax, row, (lower, upper, centile) in zip(axes, rows, ranked, strict=True):
        colours = np.where((lower <= 0) & (upper >= 0), _HOLDS, _MISSES).tolist()
        thick = min(2.0, 220 / len(lower))  # points, so that the lines just touch
        ax.hlines(
            centile, lower.clip(*limits), upper.clip(*limits), colors=colours, linewidth=thick
        )
        ax.axvline(0, color=INK, linewidth=0.8)
        ax.axhline(100 * row.aim.target, **TARGET)
        ax.set_title(f"{text(view.name(row))}\ncovers {number(row.aim.mean.value)}")
    axes[0].set(xlim=limits, ylim=(0, 101))
    round_ticks(axes[0].xaxis)
    keys = [key("holds the truth", color=_HOLDS), key("misses it", color=_MISSES)]
    legend(figure, keys, target_keys(rows, view.analysis.quantities.claimed[:1]))
    label_axes(figure, "Interval, less the truth", "Centile of distance from the truth")
    caption = (
        f"Up to {_MOST_INTERVALS} intervals of each method, ranked by how far their middle lies "
        f"from the truth for their width ({view.where()}). Misses should begin at the dashed line. "
        "If most lie on one side, the estimate is biased or skewed."
    )
    if len(rows) < len(having):
        caption += f" It shows {len(rows)} of the {len(having)} methods."
    return Drawn(figure, "Zip plot of the intervals", caption, rows)


def _ranked(view: View, row: SummaryRow) -> Floats:
    """Its lower and upper bounds less the truth, and their centiles, for evenly spaced ranks."""
    stored = view.analysis.tally.metrics
    lower, upper = (
        stored[own][row.position] - stored[TRUTH][row.position] for own in (LOWER, UPPER)
    )
    lower, upper = lower[~np.isnan(lower)], upper[~np.isnan(lower)]
    with np.errstate(invalid="ignore", divide="ignore"):  # of an open end, or of a single point
        distance = np.abs(lower + upper) / (upper - lower)
    order = np.lexsort([np.maximum(lower, -upper), distance, (lower > 0) | (upper < 0)])
    places = np.arange(len(order))[:: -math.ceil(len(order) / _MOST_INTERVALS)]
    return np.stack([lower[order[places]], upper[order[places]], 100 * (places + 0.5) / len(order)])
