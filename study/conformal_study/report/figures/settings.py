"""Figures that set the methods of one cell against each other: their verdicts and their costs."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from ...core.arrays import Floats
from ...inference.findings import SummaryRow, grouped
from ..phrases import aside, model_name
from ..view import View
from .lettering import text, with_remark
from .marks import dots, legend, look_of, mark, method_keys
from .panels import GREY, TARGET, Drawn, label_axes, name_rows, panels

_ROOT_TICKS = 0, 0.01, 0.05, 0.2, 0.5, 1
_MOST_LINES = 24


def verdicts(view: View) -> Drawn | None:
    if not (every := [row for row in view.select("cell") if row.overall]):
        return None
    rows = _of_some_alphas(every, view.alpha)
    entries = grouped(sorted(rows, key=lambda row: row.arm.alpha), _entry)
    places = {own: place for place, own in enumerate(entries)}
    alphas = [alpha for alpha, _ in entries]
    groups = grouped(rows, lambda row: row.arm.model)
    figure, axes = panels(len(groups), 0.4 + 0.18 * len(places), 3, sharex=True, sharey=True)
    linear = max(0.01, *(2 * row.first.claim.tolerance for row in rows))
    axes[0].set_xscale("symlog", linthresh=linear)
    for ax, (model, own) in zip(axes, groups.items(), strict=True):
        at = [places[_entry(row)] for row in own]
        widths = [row.first.claim.tolerance for row in own]
        ax.barh(at, widths, 1, np.negative(widths), color=GREY, alpha=0.2, lw=0, label="tolerance")
        ax.use_sticky_edges = False
        ax.axvline(0, **TARGET)
        dots(ax, [(row.first.margin, places[_entry(row)], look_of(view, row)) for row in own])
        for edge in np.flatnonzero(np.diff(alphas)):
            ax.axhline(edge + 0.5, color=GREY, linewidth=0.4)
        if len(groups) > 1:
            ax.set_title(text(model_name(view.analysis.manifest, model)))
    name_rows(axes[0], [_label(view, own[0], len(set(alphas)) > 1) for own in entries.values()])
    _signed_axis(axes[0], linear)
    legend(figure)
    label_axes(figure, text(_margin_name(rows), 80))
    caption = (
        f"How far each method lies on the right side of its target, with its bounds"
        f"{aside(view.where('cell'))}. Beyond ±{linear:g} the scale is logarithmic. A bar wholly "
        "below 0 misses the target."
    )
    if rows[0].evidence.repeated:
        caption += " Any other that does not pass the grey band's left edge holds."
    if any(row.broken_in_part for row in rows):
        caption += " A cross also marks a method that breaks a further promise."
    if len(rows) < len(every):
        caption += " Some alphas are left out."
    return Drawn(figure, "Verdicts", caption, rows)


def _of_some_alphas(rows: list[SummaryRow], alpha: float) -> list[SummaryRow]:
    """Where the lines would be too many, evenly spaced alphas are kept, among them `alpha`."""
    alphas = sorted({alpha, *(row.arm.alpha for row in rows)})
    step = math.ceil(len(alphas) / max(1, _MOST_LINES // len({row.method for row in rows})))
    kept = alphas[alphas.index(alpha) % step :: step]
    return [row for row in rows if row.arm.alpha in kept] or rows


def _margin_name(rows: Sequence[SummaryRow]) -> str:
    claims, name = [row.first.claim for row in rows], rows[0].first.claim.quantity
    if claims[0].delta or len({claim.shape for claim in claims}) > 1:
        return "Margin by which the promise is kept"
    return f"Mean {name} − target" if claims[0].sign > 0 else f"Target − mean {name}"


def _entry(row: SummaryRow) -> tuple[float, str]:
    return row.arm.alpha, row.method


def _label(view: View, row: SummaryRow, with_alpha: bool) -> str:
    name = text(view.name(row), 34, 1) + (f", α = {row.arm.alpha:g}" if with_alpha else "")
    if row.promises_less:
        return with_remark(name, f"target {row.first.target:.3g}")
    return name


def _signed_axis(ax: Axes, linear: float) -> None:
    ax.margins(x=0.08)
    ax.autoscale(axis="x")
    low, high = ax.get_xlim()
    further = max(0.1, 5 * linear), 1
    steps = np.array([linear, *(step for step in further if 4 * linear < step <= 1)])
    ticks = [*-steps, 0, *steps]
    ax.set_xticks(ticks, [f"{t:+g}".replace("-", "−") if t else "0" for t in ticks])
    ax.set_xticks([], minor=True)
    ax.set_xlim(min(low, -linear), max(high, linear))


def trade_off(view: View) -> Drawn | None:
    rows = view.rows
    curve = next(filter(None, (row.first_seed() for row in rows)), None)
    pairs = [pair for pair in _pairs(view) if curve and curve.keys() >= set(pair)]
    if not (curve and pairs):
        return None
    figure, axes = panels(len(pairs), 2.7, 3)
    for ax, (x, y) in zip(axes, pairs, strict=True):
        ax.plot(curve[x], curve[y], color=GREY, linewidth=1.0, label="any threshold")
        for row in sorted(rows, key=lambda row: row.promised):  # a hollow marker frames another
            mark(ax, [(row.mean(x), row.mean(y), look_of(view, row))], 5.5 if row.promised else 8)
        aims = {(row.aim.claim.quantity, row.aim.target) for row in rows if row.overall}
        for name, target in sorted(aims):
            if name in (x, y):
                (ax.axvline if name == x else ax.axhline)(target, **TARGET, label="target")
        ax.set(xlabel=x, ylabel=y)
        _spread_small_values(ax, [row.mean(x) for row in rows], curve[x])
    legend(figure, method_keys(view, rows, joined=False))
    caption = (
        "The grey curve shows what each threshold gives in these rows, and a marker what a method "
        f"gives ({view.where()}). A mean over several thresholds can lie beside the curve."
    )
    return Drawn(figure, "The trade-off", caption)


def _pairs(view: View) -> list[tuple[str, str]]:
    """Each claimed quantity with its cost. One of which more is better goes up."""
    quantities, found = view.analysis.quantities, {}
    for choice in view.analysis.choices_in.get(view.setting, ()):
        if choice.cost and choice.rows[0].overall:
            pair = choice.cost.name, choice.rows[0].aim.claim.quantity
            found[frozenset(pair)] = pair[::-1] if quantities[pair[0]].better > 0 else pair
    return list(found.values())


def _spread_small_values(ax: Axes, marked: Sequence[float], curve: Floats) -> None:
    """Rare false alarms would all sit on the edge of the panel."""
    if curve.max() == 1 and np.nanmedian(marked) < 0.05:
        ax.set_xscale("function", functions=(_signed_root, lambda root: root * np.abs(root)))
        ax.set_xticks(_ROOT_TICKS)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.set_xlabel(f"{ax.get_xlabel()} (on a square-root scale)")


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))
