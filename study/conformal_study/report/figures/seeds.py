"""Figures of what varies from seed to seed."""

import math
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.arrays import Floats, Ints
from ...core.rank_rule import rank
from ...core.rows import ROW
from ...inference.law import covered_law
from ..style import GREY, INK, TARGET, Drawn, colours, key, label_axes, legend, panels, text
from ..view import View

_MOST_BINS = 45
_VIOLIN_SEEDS = 5000
_GROUP_STEPS = 10_000  # a mean over groups is no count of rows, so it is rounded finely instead


def law(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    n, m, k = rows[0].n_calibration, rows[0].n_test, rank(rows[0].n_calibration, view.alpha)
    exact = covered_law(n, m, k) if k <= n else None
    unit = view.analysis.manifest.cells[view.cell].unit
    steps = m if unit == ROW or any(row.promise == "exact" for row in rows) else _GROUP_STEPS
    figure, axes = panels(len(rows), 1.9)
    for ax, row in zip(axes, rows, strict=True):
        covered = np.rint(view.analysis.per_seed("coverage", row.Index) * steps).astype(int)
        own_law = exact if row.promise == "exact" else None
        edges = _bins(covered, own_law, view.target * steps, steps)
        sns.histplot(
            x=(edges[:-1] + edges[1:]) / 2 / steps,
            weights=np.histogram(covered, edges)[0] / len(covered),
            bins=list(edges / steps),
            color=colour[row.method],
            alpha=0.8,
            linewidth=0,
            ax=ax,
        )
        if own_law is not None:
            shares = np.histogram(np.arange(steps + 1), edges, weights=own_law)[0]
            ax.stairs(shares, edges / steps, color=INK, linewidth=1)
        ax.axvline(view.target, **TARGET)
        short = np.mean(covered / steps < view.target)
        ax.set(title=f"{text(row.method)}\n{short:.0%} below 1−α", ylabel="")
        ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    keys = [key(f"1−α = {view.target:g}", **TARGET)]
    if exact is not None and any(row.promise == "exact" for row in rows):
        keys.append(key("exact Beta-Binomial law", color=INK, linewidth=1))
    legend(figure, keys)
    label_axes(figure, "Coverage of one seed", "Share of seeds")
    return Drawn(
        figure,
        "Coverage over seeds",
        f"Coverage of {m:,} test {unit}s after calibrating on {n:,} ({view.where()}). An exact "
        "method follows the solid line, which straddles 1−α: one seed decides nothing.",
    )


def _bins(covered: Ints, law: Floats | None, target: float, m: int) -> Floats:
    """Edges between whole counts, all bins alike, so that the histogram shows no false comb."""
    shown = [int(covered.min()), int(covered.max())]
    shown += [math.floor(target) - 1, min(m, math.ceil(target) + 1)]
    if law is not None:
        shown += np.searchsorted(np.cumsum(law), [0.001, 0.999]).tolist()
    width = math.ceil((max(shown) - min(shown) + 1) / _MOST_BINS)
    return np.arange(max(shown) + 0.5, min(shown) - 0.5 - width, -width)[::-1]


def distributions(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    metrics = ("coverage", *view.analysis.headline)
    figure, axes = panels(len(metrics), 0.5 + 0.42 * len(rows), sharey=True)
    for ax, metric in zip(axes, metrics, strict=True):
        for place, row in enumerate(rows):
            values = view.analysis.per_seed(metric, row.Index)[:_VIOLIN_SEEDS]
            _violin(ax, place, values, colour[row.method])
        if metric in ("coverage", "SSC"):
            ax.axvline(view.target, **TARGET)
        ax.set(xlabel=metric, ylabel="", ylim=(len(rows) - 0.4, -0.6))
        ax.xaxis.set_major_locator(MaxNLocator(3))
    axes[0].set_yticks(range(len(rows)), [text(row.method) for row in rows])
    return Drawn(
        figure,
        "Distributions of the metrics",
        f"Per-seed values of up to {_VIOLIN_SEEDS:,} seeds ({view.where()}). The dot is the mean, "
        "the bar holds the middle 90%, and the dashed line is 1−α.",
    )


def _violin(ax: Any, place: int, values: Floats, colour: str) -> None:
    finite = values[np.isfinite(values)]
    if len(finite) < len(values) or not len(values):
        note = "infinite" if len(values) else "undefined"
        ax.text(0.98, place, note, ha="right", va="center", transform=ax.get_yaxis_transform())
    if not len(finite):
        return
    if np.ptp(finite) > 1e-9 * np.abs(finite).max():
        sns.violinplot(
            x=finite,
            y=np.full(len(finite), place),
            orient="y",
            native_scale=True,
            color=colour,
            saturation=1,
            inner=None,
            cut=0,
            linewidth=0,
            ax=ax,
        )
    ax.plot(np.quantile(finite, [0.05, 0.95]), [place, place], color=INK, linewidth=1)
    ax.plot(finite.mean(), place, "o", markersize=3.5, color=INK, markerfacecolor="white")


def convergence(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    figure, axes = panels(len(rows), 1.7, sharex=True)
    for ax, row in zip(axes, rows, strict=True):
        coverage = view.analysis.per_seed("coverage", row.Index)
        seeds = np.unique(np.geomspace(1, len(coverage), 400).round().astype(int))
        if row.promise == "exact":
            mean, n, m = row.expected_coverage, row.n_calibration, row.n_test
            reach = 2 * np.sqrt(mean * (1 - mean) * (m + n + 1) / (m * (n + 2)) / seeds)
            ax.fill_between(
                seeds, mean - reach, np.minimum(mean + reach, 1), color=GREY, alpha=0.2, lw=0
            )
            ax.axhline(mean, color=INK, linewidth=0.8)
        ax.axhline(view.target, **TARGET)
        running = np.cumsum(coverage)[seeds - 1] / seeds
        sns.lineplot(x=seeds, y=running, color=colour[row.method], estimator=None, ax=ax)
        ax.set(title=text(row.method), xscale="log", xlim=(1, max(10, len(coverage))))
        ax.xaxis.set_major_formatter(
            StrMethodFormatter("{x:,.0f}")
            if len(coverage) < 10**4
            else ax.xaxis.get_major_formatter()
        )
        ax.tick_params(which="minor", bottom=False, labelbottom=False)
    keys = [key("1−α", **TARGET)]
    if any(row.promise == "exact" for row in rows):
        keys.append(key("k/(n+1)", color=INK, linewidth=0.8))
        keys.append(key("± 2 standard errors", color=GREY, alpha=0.3, linewidth=6))
    legend(figure, keys)
    label_axes(figure, "Seeds", "Mean coverage so far")
    return Drawn(
        figure,
        "The running mean",
        f"Mean coverage as seeds are added ({view.where()}). An exact method closes on k/(n+1).",
    )
