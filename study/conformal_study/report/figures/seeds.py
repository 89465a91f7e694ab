"""Figures of what varies from seed to seed."""

import math
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from ...core.arrays import Floats
from ...core.rows import ROW
from ...inference.law import covered_law
from ..view import View
from ..words.phrases import compact
from . import many
from .marks import NEAR_TARGET, OWN_TARGET, OWN_TARGET_LABEL, has_own_target, name_of, note
from .style import GREY, INK, TARGET, Drawn, colours, key, label_axes, legend, panels, text

_MOST_BINS = 60
_VIOLIN_SEEDS = 5000
_VIOLIN: dict[str, Any] = {
    "orient": "y",
    "native_scale": True,  # so that a method without a violin keeps its place
    "density_norm": "width",
    "cut": 0,
    "inner": None,
    "linewidth": 0,
    "alpha": 0.8,
}
_GROUP_STEPS = 10_000  # a mean over groups is no count of rows, so it is rounded finely instead


def law(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    edges, shares, laws = _histograms(view)
    caption = f"Each seed's coverage of its test rows ({view.where()}). One seed decides nothing."
    if many.too_many(view):
        exact = list({id(law): law for law in laws if law is not None}.values())
        names = ["the exact law"] * len(exact)
        figure, ax = many.shares(view, [*exact, *shares], "Share of seeds", names)
        many.coverage_axis(figure, ax, view, edges, "Coverage of one seed")
        return Drawn(figure, "Coverage over seeds", caption)
    figure, axes = panels(len(rows), 1.9, 3 if len(rows) != 4 else 4, sharex=True, sharey=True)
    for ax, row, seen, own_law in zip(axes, rows, shares, laws, strict=True):
        _histogram(ax, edges, seen, color=colour[row.method], alpha=0.7, linewidth=0)
        if own_law is not None:
            _histogram(ax, edges, own_law, color=INK, linewidth=0.9, fill=False)
        ax.axvline(view.target, **TARGET)
        if has_own_target(row):
            ax.axvline(row.target, **OWN_TARGET)
        short = np.mean(view.analysis.per_seed("coverage", row.Index) < view.target - 1e-12)
        ax.set_title(f"{name_of(row)}\n{short:.0%} below 1−α")
    axes[0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes[0].yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    keys = [key(f"1−α = {view.target:g}", **TARGET)]
    keys += [key(OWN_TARGET_LABEL, **OWN_TARGET)] * any(map(has_own_target, rows))
    if any(law is not None for law in laws):
        keys.append(key("exact Beta-Binomial law", color=INK, linewidth=0.9))
        caption += " An exact method follows the solid line, which reaches to both sides of 1−α."
    legend(figure, keys)
    label_axes(figure, "Coverage of one seed", "Share of seeds")
    return Drawn(figure, "Coverage over seeds", caption)


def _histogram(ax: Axes, edges: Floats, shares: Floats, **style: Any) -> None:
    centres = (edges[:-1] + edges[1:]) / 2
    sns.histplot(x=centres, weights=shares, bins=edges.tolist(), element="step", ax=ax, **style)
    ax.set_ylabel("")


def _histograms(view: View) -> tuple[Floats, list[Floats], list[Floats | None]]:
    """Bins for all methods, each one's share of seeds in them, and its exact law if it has one."""
    rows, manifest = view.rows, view.analysis.manifest
    n, m = rows[0].n_calibration, rows[0].n_test
    ranks = [
        manifest.arms[row.Index].claims[0].rank if row.promise == "exact" else None for row in rows
    ]
    laws = {k: covered_law(n, m, k) for k in set(ranks) if k is not None and k <= n}
    steps = m if manifest.cells[view.cell].unit == ROW else m * math.ceil(_GROUP_STEPS / m)
    covered = [np.rint(view.analysis.per_seed("coverage", row.Index) * steps) for row in rows]
    counts = np.arange(m + 1) * (steps // m)
    likely = [counts[np.searchsorted(np.cumsum(law), [0.001, 0.999])] for law in laws.values()]
    edges = _bins(np.concatenate([*covered, *likely]), view.target * steps, steps)
    binned = {k: np.histogram(counts, edges, weights=law)[0] for k, law in laws.items()}
    shares = [np.histogram(own, edges)[0] / len(own) for own in covered]
    return edges / steps, shares, [binned.get(k or 0) for k in ranks]


def _bins(counts: Floats, target: float, m: int) -> Floats:
    """Edges between whole counts, all bins alike, so that the histogram shows no false comb."""
    low = min(int(counts.min()), math.floor(target) - 1)
    high = max(int(counts.max()), min(m, math.ceil(target) + 1))
    width = math.ceil((high - low + 1) / _MOST_BINS)
    return np.arange(high + 0.5, low - 0.5 - width, -width)[::-1]


def distributions(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    metrics = ("coverage", *view.analysis.headline)
    figure, axes = panels(
        len(metrics), 0.5 + (0.26 if many.too_many(view) else 0.36) * len(rows), sharey=True
    )
    for ax, metric in zip(axes, metrics, strict=True):
        values = [view.analysis.per_seed(metric, row.Index)[:_VIOLIN_SEEDS] for row in rows]
        _violins(ax, values, [colour[row.method] for row in rows])
        if metric in NEAR_TARGET:
            ax.axvline(view.target, **TARGET)
        ax.set_xlabel(text(metric, 20))
        ax.xaxis.set_major_locator(MaxNLocator(3))
        if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_yticks(range(len(rows)), [name_of(row) for row in rows])
        else:
            ax.yaxis.set_visible(False)
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    return Drawn(
        figure,
        "Distributions of the metrics",
        f"Per-seed values of up to {_VIOLIN_SEEDS:,} seeds ({view.where()}). The dot is the mean, "
        "the bar holds the middle 90%, and the dashed line is 1−α.",
    )


def _violins(ax: Axes, samples: list[Floats], shades: list[str]) -> None:
    varied, summaries = {}, []
    for place, values in enumerate(samples):
        finite = values[np.isfinite(values)]
        if len(finite) < len(values) or not len(values):
            note(ax, place, "infinite" if len(values) else "undefined")
        if not len(finite):
            continue
        summaries.append((place, finite.mean(), *np.quantile(finite, [0.05, 0.95])))
        if np.ptp(finite) > 1e-9 * np.abs(finite).max():  # rounding alone has no density
            varied[place] = finite
    if varied:
        owners = np.repeat(list(varied), [len(values) for values in varied.values()])
        sns.violinplot(
            x=np.concatenate(list(varied.values())),
            y=owners,
            width=0.8 / min(np.diff(list(varied)), default=1),  # a share of the least distance
            ax=ax,
            **_VIOLIN,
        )
        # With `hue`, seaborn would look for every pair of a place and a colour, which is slow.
        for place, body in zip(varied, ax.collections, strict=True):
            body.set_facecolor(shades[place])
    places, means, low, high = np.reshape(summaries, (-1, 4)).T
    ax.hlines(places, low, high, color=INK, linewidth=1)
    ax.plot(means, places, "o", markersize=3.5, color=INK, markerfacecolor="white")


def convergence(view: View) -> Drawn:
    if many.too_many(view):
        return _convergence_of_many(view)
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    figure, axes = panels(len(rows), 1.7, 3 if len(rows) != 4 else 4, sharex=True, sharey=True)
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
        ax.plot(seeds, running, color=colour[row.method])
        ax.set_title(name_of(row))
    axes[0].set(xscale="log", xlim=(1, max(10, *(row.seeds for row in rows))))
    axes[0].xaxis.set_major_formatter(lambda seeds, _: compact(seeds))
    axes[0].xaxis.set_minor_locator(NullLocator())
    axes[0].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    keys = [key("1−α", **TARGET)]
    if any(row.promise == "exact" for row in rows):
        keys.append(key("k/(n+1)", color=INK, linewidth=0.8))
        keys.append(key("± 2 standard errors", color=GREY, alpha=0.3, linewidth=6))
    legend(figure, keys)
    label_axes(figure, "Seeds", "Mean coverage so far")
    return Drawn(
        figure,
        "The running mean",
        f"Mean coverage as seeds are added ({view.where()})."
        + " An exact method closes on k/(n+1)." * (len(keys) > 1),
    )


def _convergence_of_many(view: View) -> Drawn:
    seeds = np.unique(np.geomspace(1, max(row.seeds for row in view.rows), 10).round().astype(int))
    coverages = [view.analysis.per_seed("coverage", row.Index) for row in view.rows]
    means = [np.array([own[:count].mean() for count in seeds]) for own in coverages]
    figure, ax = many.coverages(view, means)
    many.name_columns(ax, [compact(count) for count in seeds], "Seeds so far")
    return Drawn(figure, "The running mean", f"Mean coverage as seeds are added ({view.where()}).")
