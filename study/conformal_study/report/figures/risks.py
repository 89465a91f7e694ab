"""Figures of methods that promise different things, each about one risk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.arrays import Floats
from ...core.claims import SUBGROUP
from ...inference.groups import lowest_first
from ...inference.standing import Standing, grouped
from ..phrases import percent
from ..view import View
from ..words.findings import group_name, wrong_side
from .lettering import text
from .looks import looks
from .marks import fill_keys, fill_of, mark, method_keys, name_of
from .style import GREY, INK, TARGET, Drawn, key, legend, panels
from .subgroups import MOST_SHOWN

_BINS, _MOST_PANELS = 40, 24
_CURVE: dict[str, Any] = {"color": GREY, "linewidth": 1.0}
_ROOT_TICKS = 0, 0.01, 0.05, 0.2, 0.5, 1


def risks(view: View) -> Drawn | None:
    judged = [row for row in view.rows if row.overall]
    if not (rows := [row for row in judged if len(_risks(view, row))][:_MOST_PANELS]):
        return None
    look = looks(view.analysis.manifest)
    figure, axes = panels(len(rows), 1.9, 2 if len(rows) == 4 else 3)
    alike = grouped(rows, lambda row: row.aim.claim.quantity)
    edges = {name: _edges(view, own) for name, own in alike.items()}
    for ax, row in zip(axes, rows, strict=True):
        aim, values = row.aim, _risks(view, row)
        bins = edges[aim.claim.quantity]
        shares = np.histogram(values, bins)[0] / len(values)
        ax.stairs(shares, bins, fill=True, color=look[row.method].colour, alpha=0.75)
        ax.axvline(aim.target, **TARGET)
        ax.axvline(aim.mean.value, color=INK, linewidth=0.9)
        missed = f"{aim.beyond.value:.0%} {wrong_side(aim)} {aim.target:g}"
        if aim.claim.delta:
            missed += f", {percent(aim.claim.delta)} allowed"
        if row.idle and row.idle.is_worth_saying:  # that is one way to keep a promise
            missed += f"\n{row.idle.happens} in {row.idle.share:.0%}"
        ax.set_title(f"{name_of(view, row, gap=' ')}\n{missed}")
        ax.set_xlabel(text(f"{aim.claim.quantity} of one seed", 30))
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    legend(figure, [key("target", **TARGET), key("mean over seeds", color=INK, linewidth=0.9)])
    figure.supylabel("Share of seeds", fontsize=8.5)
    true = "true" if rows[0].cell.tests_all else "estimated"
    caption = (
        f"The {true} risk that each seed's calibration rows lead to ({view.where()}). A promise on "
        "average is kept if the solid line is on the good side of the target, however many seeds "
        "are not. Where a title says how many are allowed, it is about the single seeds."
    )
    if len(rows) < len(judged):
        caption += f" It shows {len(rows)} of the {len(judged)} methods."
    return Drawn(figure, f"The {true} risk over seeds", caption, rows)


def _risks(view: View, row: Standing) -> Floats:
    return view.analysis.per_seed(row.aim.claim.quantity, row)


def _edges(view: View, rows: Sequence[Standing]) -> Floats:
    """A target is an edge, so that no bar lies on both sides of it."""
    target, sign = rows[0].aim.target, rows[0].aim.claim.sign
    values = np.concatenate([[target], *(_risks(view, row) for row in rows)])
    width = max(np.ptp(values), 0.01) / _BINS
    # A risk that moves in steps, as the recall of a few positives does, would show a false comb.
    gaps = np.diff(np.unique(values[1:].round(12)))
    if len(gaps) and (step := gaps.min()) > width / 10 and np.median(gaps) < 1.01 * step:
        width = step * np.ceil(width / step)
    low, high = (values.min() - target) // width - 1, (values.max() - target) // width + 1
    return target - sign * 1e-9 + width * np.arange(low, high + 1.5)


def trade_off(view: View) -> Drawn | None:
    analysis, rows = view.analysis, view.rows
    curve = next(filter(None, map(analysis.first_seed, rows)), None)
    pairs = _pairs(view)
    if not (curve and pairs):
        return None
    look = looks(analysis.manifest)
    figure, axes = panels(len(pairs), 2.7, 3)
    for ax, (x, y) in zip(axes, pairs, strict=True):
        ax.plot(curve[x], curve[y], **_CURVE)
        for row in sorted(rows, key=lambda row: row.promised):  # a hollow marker frames another
            size = 5.5 if row.promised else 8
            mark(ax, [row.mean(x)], [row.mean(y)], [fill_of(row)], look[row.method], size)
        aims = {(row.aim.claim.quantity, row.aim.target) for row in rows if row.overall}
        for name, target in sorted(aims):
            if name in (x, y):
                (ax.axvline if name == x else ax.axhline)(target, **TARGET)
        ax.set(xlabel=x, ylabel=y)
        _spread_small_values(ax, [row.mean(x) for row in rows], curve[x])
    keys = [*method_keys(rows, look, joined=False), *fill_keys(map(fill_of, rows))]
    legend(figure, [*keys, key("any threshold", **_CURVE), key("target", **TARGET)])
    caption = (
        f"The grey curve shows what each threshold gives in these rows, and a marker the mean of a "
        f"method over the seeds ({view.where()}). A mean over several thresholds can lie beside "
        "the curve."
    )
    return Drawn(figure, "The trade-off", caption)


def _pairs(view: View) -> list[tuple[str, str]]:
    """Each claimed quantity with its cost. One of which more is better goes up."""
    quantities, found = view.analysis.quantities, {}
    for choice in view.analysis.choices_in[view.setting]:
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


def subgroup_rates(view: View) -> Drawn | None:
    rows, look = view.rows, looks(view.analysis.manifest)
    if not (every := [own for row in rows for own in row.in_subgroups]):
        return None
    names = list(dict.fromkeys(map(group_name, every)))
    worst = lowest_first(own for row in rows for own in row.about(SUBGROUP))
    shown = sorted(
        [*dict.fromkeys([*map(group_name, worst), *names])][:MOST_SHOWN], key=names.index
    )
    rates = grouped(every, lambda own: own.claim.quantity)
    figure, axes = panels(len(rates), 0.7 + (0.12 + 0.04 * len(rows)) * len(shown), sharey=True)
    for ax, findings in zip(axes, rates.values(), strict=True):
        for place, row in enumerate(rows):
            own = [f for f in findings if f.position == row.position and group_name(f) in shown]
            at = [shown.index(group_name(f)) + 0.6 * ((place + 0.5) / len(rows) - 0.5) for f in own]
            mark(
                ax, [f.mean.value for f in own], at, [fill_of(row)] * len(own), look[row.method], 4
            )
        ax.axvline(findings[0].target, **TARGET)
        ax.set_xlabel(findings[0].claim.quantity)
        for edge in range(1, len(shown)):
            ax.axhline(edge - 0.5, color=GREY, linewidth=0.3)
    axes[0].set_yticks(range(len(shown)), [text(name, 30, 1) for name in shown])
    axes[0].set_ylim(len(shown) - 0.5, -0.5)
    keys = [*method_keys(rows, look, joined=False), *fill_keys(map(fill_of, rows))]
    legend(figure, [*keys, key("target", **TARGET)])
    caption = (
        f"Means over the seeds in each subgroup of this file ({view.where()}). A marker's fill is "
        "about the method's promise for all rows together. None promises anything for a subgroup."
    )
    if len(shown) < len(names):
        caption += f" The {len(shown)} worst-served of {len(names):,} subgroups are shown."
    return Drawn(figure, "The rates in each subgroup", caption)
