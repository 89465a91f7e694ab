"""Figures of what varies from seed to seed."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from ...core.arrays import Floats, Ints
from ...core.claims import COVERAGE
from ...core.rows import ROW
from ...inference.law import covered_law
from ..phrases import compact
from ..view import View
from ..words.findings import claimed
from . import many
from .lettering import text
from .looks import colours
from .marks import OWN_TARGET, OWN_TARGET_LABEL, name_of, note, target_keys, targets
from .style import GREY, INK, TARGET, Drawn, key, label_axes, legend, panels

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
    rows, colour = view.rows, colours(view.analysis.manifest)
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
        if row.promises_less:
            ax.axvline(row.first.target, **OWN_TARGET)
        ax.set_title(f"{name_of(view, row)}\n{row.aim.beyond.value:.0%} below 1−α")
    axes[0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes[0].yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    keys = [key(f"1−α = {view.target:g}", **TARGET)]
    if any(row.promises_less for row in rows):
        keys.append(key(OWN_TARGET_LABEL, **OWN_TARGET))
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
    rows, cell = view.rows, view.rows[0].cell
    n, m, ranks = cell.n_calibration, cell.n_test, [row.first.claim.rank for row in rows]
    laws = {k: covered_law(n, m, k) for k in set(ranks) if k is not None and k <= n}
    steps = m if cell.unit == ROW else m * math.ceil(_GROUP_STEPS / m)
    covered = [np.rint(view.analysis.per_seed(COVERAGE, row) * steps) for row in rows]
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


def distributions(view: View) -> Drawn | None:
    rows, colour = view.rows, colours(view.analysis.manifest)
    if not (metrics := view.analysis.quantities.headline):
        return None
    figure, axes = panels(
        len(metrics), 0.5 + (0.26 if many.too_many(view) else 0.36) * len(rows), sharey=True
    )
    for ax, metric in zip(axes, metrics, strict=True):
        values = [view.analysis.per_seed(metric.name, row)[:_VIOLIN_SEEDS] for row in rows]
        _violins(ax, values, [colour[row.method] for row in rows])
        for level in targets(rows, metric, means=False):
            ax.axvline(level, **TARGET)
        ax.set_xlabel(text(view.metric(metric.name), 20))
        ax.xaxis.set_major_locator(MaxNLocator(3))
        if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_yticks(range(len(rows)), [name_of(view, row) for row in rows])
        else:
            ax.yaxis.set_visible(False)
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    return Drawn(
        figure,
        "Distributions of the metrics",
        f"Per-seed values of up to {_VIOLIN_SEEDS:,} seeds ({view.where()}). The dot is the mean, "
        "the bar holds the middle 90%, and a dashed line is a target.",
    )


def _violins(ax: Axes, samples: list[Floats], shades: list[str]) -> None:
    varied, summaries = {}, []
    for place, values in enumerate(samples):
        finite = values[np.isfinite(values)]
        if len(finite) < len(values) or not len(values):
            note(ax, place, "infinite" if len(values) else "undefined")
        if not len(finite):
            continue
        if np.isin(finite, (0, 1)).all():  # the mean says all that there is of a yes or no
            finite = finite.mean(keepdims=True)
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


def convergence(view: View) -> Drawn | None:
    judged = (row for row in view.rows if row.overall)
    about_means = (row for row in judged if not (row.aim.claim.delta or row.aim.claim.pooled))
    view = replace(view, methods=tuple(row.method for row in about_means))
    rows, colour, name = view.rows, colours(view.analysis.manifest), claimed(view.analysis)
    if not rows:
        return None
    samples = [view.analysis.per_seed(row.aim.claim.quantity, row) for row in rows]
    caption = f"The mean of {name} as seeds are added ({view.where()})."
    if many.too_many(view):
        seeds = _spaced(max(map(len, samples)), 10)
        means = [np.array([own[:count].mean() for count in seeds]) for own in samples]
        figure, ax = many.against_targets(view, means, text(f"Mean of {name}", 60))
        many.name_columns(ax, [compact(count) for count in seeds], "Seeds so far")
        return Drawn(figure, "The running mean", caption, rows)
    quantities = [view.analysis.quantities[row.aim.claim.quantity] for row in rows]
    alike = len({quantity.name for quantity in quantities}) == 1
    figure, axes = panels(len(rows), 1.7, 3 if len(rows) != 4 else 4, sharex=True, sharey=alike)
    for ax, row, values in zip(axes, rows, samples, strict=True):
        seeds = _spaced(len(values), 400)
        if row.promise == "exact":
            mean, n, m = row.expected, row.cell.n_calibration, row.cell.n_test
            reach = 2 * np.sqrt(mean * (1 - mean) * (m + n + 1) / (m * (n + 2)) / seeds)
            ax.fill_between(
                seeds, mean - reach, np.minimum(mean + reach, 1), color=GREY, alpha=0.2, lw=0
            )
            ax.axhline(mean, color=INK, linewidth=0.8)
        ax.axhline(row.aim.target, **TARGET)
        ax.plot(seeds, np.cumsum(values)[seeds - 1] / seeds, color=colour[row.method])
        ax.set(title=name_of(view, row), ylabel="" if alike else text(row.aim.claim.quantity))
    axes[0].set(xscale="log", xlim=(1, max(10, *(row.seeds for row in rows))))
    axes[0].xaxis.set_major_formatter(lambda seeds, _: compact(seeds))
    axes[0].xaxis.set_minor_locator(NullLocator())
    axes[0].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    keys = target_keys(rows, quantities)
    if any(row.promise == "exact" for row in rows):
        keys.append(key("k/(n+1)", color=INK, linewidth=0.8))
        keys.append(key("± 2 standard errors", color=GREY, alpha=0.3, linewidth=6))
        caption += " An exact method closes on k/(n+1)."
    legend(figure, keys)
    label_axes(
        figure, "Seeds", text(f"Mean {quantities[0].name} so far", 40) if alike else "Mean so far"
    )
    return Drawn(figure, "The running mean", caption, rows)


def _spaced(seeds: int, points: int) -> Ints:
    return np.unique(np.geomspace(1, seeds, points).round().astype(int))
