"""Figures of what varies from seed to seed."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from ...core.arrays import Floats, Ints
from ...core.claims import COVERAGE
from ...core.rows import ROW
from ...inference.findings import SummaryRow, grouped
from ...inference.law import covered_law
from ..phrases import compact, percent
from ..view import View
from ..words.findings import claimed, wrong_side
from .heat_maps import against_targets, heat_map, name_columns, too_many
from .lettering import text
from .marks import OWN_TARGET, legend, look_of, name_of, nominal_line, note, target_keys, targets
from .panels import (
    GREY,
    INK,
    TARGET,
    Drawn,
    label_axes,
    name_rows,
    panels,
    round_ticks,
    starts_a_row,
)

_MOST_BINS, _RISK_BINS, _MOST_RISKS = 60, 40, 24
_VIOLIN_SEEDS = 5000
_GROUP_STEPS = 10_000  # a mean over groups is no count of rows, so it is rounded finely instead


def law(view: View) -> Drawn:
    rows, title = view.rows, "Coverage over seeds"
    edges, shares, laws = _histograms(view)
    caption = f"Each seed's coverage of its test rows ({view.where()}). One seed decides nothing."
    if too_many(view):
        return Drawn(_shaded_law(view, edges, shares, laws), title, caption)
    figure, axes = panels(len(rows), 1.9, sharex=True, sharey=True)
    for ax, row, seen, exact in zip(axes, rows, shares, laws, strict=True):
        ax.stairs(seen, edges, fill=True, color=look_of(view, row).colour, alpha=0.7)
        ax.axvline(view.target, **nominal_line(view))
        if row.promises_less:
            ax.axvline(row.first.target, color=INK, ls=(0, (1, 1.2)), lw=1.1, label=OWN_TARGET)
        if exact is not None:
            ax.stairs(
                exact, edges, baseline=None, color=INK, lw=0.9, label="exact Beta-Binomial law"
            )
        ax.set_title(f"{name_of(view, row)}\n{row.aim.beyond.value:.0%} below 1−α")
    round_ticks(axes[0].xaxis)
    round_ticks(axes[0].yaxis)
    legend(figure)
    label_axes(figure, "Coverage of one seed", "Share of seeds")
    if any(exact is not None for exact in laws):
        caption += " An exact method follows the solid line, which reaches to both sides of 1−α."
    return Drawn(figure, title, caption)


def _shaded_law(
    view: View, edges: Floats, shares: list[Floats], laws: list[Floats | None]
) -> Figure:
    exact = list({id(law): law for law in laws if law is not None}.values())
    figure, ax = heat_map(view, [*exact, *shares], "Share of seeds", edges)
    ax.set_xlabel("Coverage of one seed")
    ax.axvline(view.target, **nominal_line(view))
    legend(figure)
    return figure


def _histograms(view: View) -> tuple[Floats, list[Floats], list[Floats | None]]:
    """Bins for all methods, each one's share of seeds in them, and its exact law if it has one."""
    rows, cell = view.rows, view.rows[0].cell
    n, m, ranks = cell.n_calibration, cell.n_test, [row.first.claim.rank for row in rows]
    laws = {k: covered_law(n, m, k) for k in set(ranks) if k is not None and k <= n}
    steps = m if cell.sampling.unit == ROW else m * math.ceil(_GROUP_STEPS / m)
    covered = [np.rint(view.analysis.per_seed(COVERAGE, row) * steps) for row in rows]
    counts = np.arange(m + 1) * (steps // m)
    likely = [counts[np.searchsorted(np.cumsum(law), [0.001, 0.999])] for law in laws.values()]
    target = view.target * steps
    around = [math.floor(target) - 1, min(steps, math.ceil(target) + 1)]
    shown = np.concatenate([*covered, *likely, around])
    edges = whole_bins(int(shown.min()), int(shown.max()), _MOST_BINS)
    binned = {k: np.histogram(counts, edges, weights=law)[0] for k, law in laws.items()}
    shares = [np.histogram(own, edges)[0] / len(own) for own in covered]
    return edges / steps, shares, [binned.get(k or 0) for k in ranks]


def whole_bins(low: int, high: int, most: int) -> Floats:
    """Edges between whole counts, all bins alike, so that the histogram shows no false comb."""
    width = math.ceil((high - low + 1) / most)
    return np.arange(high + 0.5, low - 0.5 - width, -width)[::-1]


def risks(view: View) -> Drawn | None:
    judged = [row for row in view.rows if row.overall and row.evidence.repeated]
    if not (rows := [row for row in judged if len(_risks(view, row))][:_MOST_RISKS]):
        return None
    figure, axes = panels(len(rows), 1.9, 3)
    alike = grouped(rows, lambda row: row.aim.claim.quantity)
    edges = {name: _risk_bins(view, own) for name, own in alike.items()}
    for ax, row in zip(axes, rows, strict=True):
        aim, values = row.aim, _risks(view, row)
        bins = edges[aim.claim.quantity]
        shares = np.histogram(values, bins)[0] / len(values)
        ax.stairs(shares, bins, fill=True, color=look_of(view, row).colour, alpha=0.75)
        ax.axvline(aim.target, **TARGET, label="target")
        ax.axvline(aim.mean.value, color=INK, linewidth=0.9, label="mean over seeds")
        missed = f"{aim.beyond.value:.0%} {wrong_side(aim)} {aim.target:g}"
        if aim.claim.delta:
            missed += f", {percent(aim.claim.delta)} allowed"
        if row.idle and row.idle.is_worth_saying:  # that is one way to keep a promise
            missed += f"\n{row.idle.happens} in {row.idle.share:.0%}"
        ax.set_title(f"{name_of(view, row, gap=' ')}\n{missed}")
        ax.set_xlabel(text(f"{aim.claim.quantity} of one seed", 30))
        round_ticks(ax.xaxis)
        round_ticks(ax.yaxis)
    legend(figure)
    label_axes(figure, "", "Share of seeds")
    true = "true" if rows[0].evidence.exact else "estimated"
    caption = (
        f"The {true} risk that each seed's calibration rows lead to ({view.where()}). A promise on "
        "average is kept if the solid line is on the good side of the target, however many seeds "
        "are not. Where a title says how many are allowed, it is about the single seeds."
    )
    if len(rows) < len(judged):
        caption += f" It shows {len(rows)} of the {len(judged)} methods."
    return Drawn(figure, f"The {true} risk over seeds", caption, rows)


def _risks(view: View, row: SummaryRow) -> Floats:
    return view.analysis.per_seed(row.aim.claim.quantity, row)


def _risk_bins(view: View, rows: Sequence[SummaryRow]) -> Floats:
    """A target is an edge, so that no bar lies on both sides of it."""
    target, sign = rows[0].aim.target, rows[0].aim.claim.sign
    values = np.concatenate([[target], *(_risks(view, row) for row in rows)])
    width = max(np.ptp(values), 0.01) / _RISK_BINS
    # A risk that moves in steps, as the recall of a few positives does, would show a false comb.
    gaps = np.diff(np.unique(values[1:].round(12)))
    if len(gaps) and (step := gaps.min()) > width / 10 and np.median(gaps) < 1.01 * step:
        width = step * np.ceil(width / step)
    low, high = (values.min() - target) // width - 1, (values.max() - target) // width + 1
    return target - sign * 1e-9 + width * np.arange(low, high + 1.5)


def distributions(view: View) -> Drawn | None:
    stored = view.analysis.tally.metrics
    if not (metrics := [q for q in view.shown_metrics if q.in_each_seed and q.name in stored]):
        return None
    rows, each = view.rows, 0.26 if too_many(view) else 0.36
    figure, axes = panels(len(metrics), 0.5 + each * len(rows), 4, sharey=True)
    for ax, metric in zip(axes, metrics, strict=True):
        for place, row in enumerate(rows):
            values = view.analysis.per_seed(metric.name, row)[:_VIOLIN_SEEDS]
            _violin(ax, place, values, look_of(view, row).colour)
        for level in targets(rows, metric, means=False):
            ax.axvline(level, **TARGET)
        ax.set_xlabel(text(view.metric(metric.name), 20))
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.yaxis.set_visible(starts_a_row(ax))
    name_rows(axes[0], [name_of(view, row) for row in rows])
    return Drawn(
        figure,
        "Distributions of the metrics",
        f"Per-seed values of up to {_VIOLIN_SEEDS:,} seeds ({view.where()}). The dot is the mean, "
        "the bar holds the middle 90%, and a dashed line is a target.",
        metrics=metrics,
    )


def _violin(ax: Axes, place: int, values: Floats, colour: str) -> None:
    finite = values[np.isfinite(values)]
    if len(finite) < len(values) or not len(values):
        note(ax, place, "infinite" if len(values) else "undefined")
    if not len(finite):
        return
    if np.isin(finite, (0, 1)).all():  # the mean says all that there is of a yes or no
        finite = finite.mean(keepdims=True)
    if np.ptp(finite) > 1e-9 * np.abs(finite).max():  # rounding alone has no density
        ax.violinplot(finite, [place], orientation="horizontal", widths=0.8, showextrema=False)
        ax.collections[-1].set(facecolor=colour, alpha=0.7)
    ax.plot(np.quantile(finite, [0.05, 0.95]), [place, place], color=INK, linewidth=1)
    ax.plot(finite.mean(), place, "o", markersize=3.5, color=INK, markerfacecolor="white")


def convergence(view: View) -> Drawn | None:
    judged = (row for row in view.rows if row.overall)
    about_means = (row for row in judged if not (row.aim.claim.delta or row.aim.claim.pooled))
    view = replace(view, methods=tuple(row.method for row in about_means))
    rows, name = view.rows, claimed(view.analysis)
    if not rows:
        return None
    samples = [view.analysis.per_seed(row.aim.claim.quantity, row) for row in rows]
    caption = f"The mean of {name} as seeds are added ({view.where()})."
    if too_many(view):
        seeds = _spaced(max(map(len, samples)), 10)
        means = [np.array([own[:count].mean() for count in seeds]) for own in samples]
        figure, ax = against_targets(view, means, text(f"Mean of {name}", 60))
        name_columns(ax, [compact(count) for count in seeds], "Seeds so far")
        return Drawn(figure, "The running mean", caption, rows)
    quantities = [view.analysis.quantities[row.aim.claim.quantity] for row in rows]
    alike = len({quantity.name for quantity in quantities}) == 1
    figure, axes = panels(len(rows), 1.7, sharex=True, sharey=alike)
    for ax, row, values in zip(axes, rows, samples, strict=True):
        seeds = _spaced(len(values), 400)
        if row.promise == "exact":
            mean, n, m = row.expected, row.cell.n_calibration, row.cell.n_test
            reach = 2 * np.sqrt(mean * (1 - mean) * (m + n + 1) / (m * (n + 2)) / seeds)
            band = mean - reach, np.minimum(mean + reach, 1)
            ax.axhline(mean, color=INK, linewidth=0.8, label="k/(n+1)")
            ax.fill_between(seeds, *band, color=GREY, alpha=0.2, lw=0, label="± 2 standard errors")
        ax.axhline(row.aim.target, **TARGET)
        ax.plot(seeds, np.cumsum(values)[seeds - 1] / seeds, color=look_of(view, row).colour)
        ax.set(title=name_of(view, row), ylabel="" if alike else text(row.aim.claim.quantity))
    axes[0].set(xscale="log", xlim=(1, max(10, *(row.seeds for row in rows))))
    axes[0].xaxis.set_major_formatter(lambda seeds, _: compact(seeds))
    axes[0].xaxis.set_minor_locator(NullLocator())
    round_ticks(axes[0].yaxis, 5)
    if any(row.promise == "exact" for row in rows):
        caption += " An exact method closes on k/(n+1)."
    legend(figure, target_keys(rows, quantities))
    label_axes(
        figure, "Seeds", text(f"Mean {quantities[0].name} so far", 40) if alike else "Mean so far"
    )
    return Drawn(figure, "The running mean", caption, rows)


def _spaced(seeds: int, points: int) -> Ints:
    return np.unique(np.geomspace(1, seeds, points).round().astype(int))
