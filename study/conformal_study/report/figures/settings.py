"""Figures across the alphas and models of one cell."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...core.claims import nominal
from ...inference.verdict import VIOLATED
from ..view import View
from .marks import (
    BROKEN,
    dots,
    has_own_target,
    lines,
    method_keys,
    standing_keys,
    with_standing,
)
from .style import GREY, TARGET, Drawn, key, label_axes, legend, looks, panels, text

_MOST_STACKED = 24  # beyond so many methods times alphas, each alpha gets a panel of its own


def _in_cell(view: View) -> str:
    return f" ({where})" if (where := view.where("cell")) else ""


def verdicts(view: View) -> Drawn:
    manifest, rows = view.analysis.manifest, with_standing(view, view.select("cell"))
    look, methods = looks(manifest.methods), rows.method.nunique()
    several = rows.alpha.nunique() > 1
    stacked = several and methods * rows.alpha.nunique() <= _MOST_STACKED
    apart = ["model"] if stacked or not several else ["model", "alpha"]
    entry = ["alpha", "method"] if stacked else ["method"]
    entries = rows.sort_values("alpha", kind="stable").drop_duplicates(entry)
    places = {tuple(values): place for place, values in enumerate(entries[entry].to_numpy())}
    groups = list(rows.groupby(apart, sort=False))
    figure, axes = panels(len(groups), 0.4 + 0.18 * len(places), 3, sharex=True, sharey=True)
    linear = max(2 * manifest.tolerance, 0.01)
    axes[0].set_xscale("symlog", linthresh=linear)
    for ax, ((model, *alpha), own) in zip(axes, groups, strict=True):
        ax.axvspan(-manifest.tolerance, 0, color=GREY, alpha=0.2, linewidth=0)
        ax.axvline(0, **TARGET)
        low, high = (own[f"coverage_{end}"].clip(0, 1) - own.target for end in ("lower", "upper"))
        at = [places[tuple(values)] for values in own[entry].to_numpy()]
        dots(ax, at, own.coverage - own.target, (low, high), own, look)
        for edge in np.flatnonzero(np.diff(entries.alpha)) if stacked else ():
            ax.axhline(edge + 0.5, color=GREY, linewidth=0.4)
        if len(groups) > 1:
            ax.set_title(text(model) + "".join(f", α = {value:g}" for value in alpha))
    names = [_entry(row, stacked, len(apart) == 1) for row in entries.itertuples()]
    axes[0].set_yticks(range(len(names)), names)
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    _signed_axis(axes[0], linear)
    band = key("tolerance", color=GREY, alpha=0.3, linewidth=6)
    legend(figure, [*standing_keys(rows.standing_), band])
    label_axes(figure, "Coverage − target")
    caption = (
        f"Mean coverage less its target, with the bounds behind each verdict{_in_cell(view)}. "
        "A bar wholly below 0 covers too little; otherwise one that does not pass the grey band's "
        f"left edge holds to within {manifest.tolerance:g}. The target is 1−α unless the method's "
        f"name gives another. Beyond ±{linear:g} the scale is logarithmic."
    )
    if (rows.promise == "long run").any():
        caption += " A long-run promise has no bar, since each seed is judged by its own bound."
    if ((rows.standing_ == BROKEN) & (rows.verdict != VIOLATED)).any():
        caption += " A cross also marks a broken promise about classes, subgroups or the exact law."
    return Drawn(figure, "Verdicts", caption, rows)


def _entry(row: Any, with_alpha: bool, one_target: bool) -> str:
    name = text(row.method, 26, 1) + f", α = {row.alpha:g}" * with_alpha
    if row.promise == "long run":
        return f"{name} (long-run bound)"
    if has_own_target(row):
        return f"{name} (target {row.target:.3g})" if one_target else f"{name} (own target)"
    return name


def _signed_axis(ax: Axes, linear: float) -> None:
    ax.margins(x=0.08)
    ax.autoscale(axis="x")
    low, high = ax.get_xlim()
    steps = np.array([linear, *(step for step in (0.1, 1) if step > 4 * linear)])
    ticks = [*-steps, 0, *steps]
    ax.set_xticks(ticks, [f"{t:+g}".replace("-", "−") if t else "0" for t in ticks])
    ax.set_xticks([], minor=True)
    ax.set_xlim(min(low, -linear), max(high, linear))


def efficiency(view: View) -> Drawn | None:
    size, look = view.analysis.task.metrics.size, looks(view.analysis.manifest.methods)
    rows = with_standing(view, view.select("cell"))
    rows = rows[np.isfinite(rows[size])]
    if rows.empty:
        return None
    models = list(rows.groupby("model", sort=False))
    figure, axes = panels(len(models), 2.4, 3, sharex=True, sharey=True)
    target: dict[str, Any] = TARGET | {"color": GREY}
    for ax, (model, own) in zip(axes, models, strict=True):
        for alpha in rows.alpha.unique():
            ax.axhline(nominal(alpha), **target)
        lines(ax, own, size, "coverage", look)
        ax.set_title(text(model) if len(models) > 1 else "")
    axes[0].xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    keys = method_keys(rows, look, joined=rows.alpha.nunique() > 1)
    legend(figure, [*keys, *standing_keys(rows.standing_), key("1−α", **target)])
    label_axes(figure, size, "Coverage")
    return Drawn(
        figure,
        "Coverage against size",
        f"One point per method and α{_in_cell(view)}; the dashed lines are 1−α. At equal "
        "coverage, further left is better.",
        rows,
    )
