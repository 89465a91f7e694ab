"""Metrics against each other, with a point for each method and alpha."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ...core.quantity import Quantity
from ...inference.findings import grouped
from ..phrases import aside, joined, model_name
from ..view import View
from .grids import draw_targets
from .lettering import text
from .marks import bar_keys, bars, legend, lines, look_of, method_keys, target_keys
from .panels import Drawn, panels, round_ticks, starts_a_row


def efficiency(view: View) -> Drawn | None:
    if not (drawn := _against(view, None, view.analysis.quantities.claimed[:1])):
        return None
    caption = f"{drawn.caption} At equal coverage, further left is better."
    return replace(drawn, title="Coverage against size", caption=caption, metrics=())


def scatter(view: View) -> Drawn | None:
    """Of several chosen metrics, the first lies across. Otherwise each is set against the cost."""
    if len(view.metrics) > 1:
        return _against(view, view.metrics[0], view.metrics[1:])
    known, costs = view.analysis.quantities, set(map(view.cost_of, view.rows))
    asked = view.metrics or [known[name] for name in view.analysis.manifest.asked_metrics]
    return _against(view, None, [own for own in asked if own.name not in costs])


def _against(view: View, x: Quantity | None, ys: Sequence[Quantity]) -> Drawn | None:
    """Without `x`, each method's own cost lies across, which differs for one-sided intervals."""
    known, manifest = view.analysis.quantities.with_pooled, view.analysis.manifest
    across = {row: x or known.get(view.cost_of(row)) for row in view.select("cell")}
    points = [(own, y, row) for y in ys for row, own in across.items() if own]
    finite = [(x, y, r) for x, y, r in points if math.isfinite(r.mean(x.name) + r.mean(y.name))]
    if not finite:
        return None
    groups = grouped(finite, lambda point: (point[0].name, point[1].name, point[2].arm.model))
    xs, shown, models = (list(dict.fromkeys(own)) for own in zip(*groups, strict=True))
    figure, axes = panels(len(groups), 2.4, 3, sharex=len(xs) == 1, sharey=len(shown) == 1)
    for ax, ((x_name, y_name, model), own) in zip(axes, groups.items(), strict=True):
        rows = [row for *_, row in own]
        draw_targets(ax, rows, known[x_name], "x")
        draw_targets(ax, rows, known[y_name], "y")
        lines(ax, view, [(row.mean(x_name), row.mean(y_name), row) for row in rows])
        bars(ax, [(r.means[x_name], r.mean(y_name), look_of(view, r)) for r in rows], upright=False)
        bars(ax, [(r.means[y_name], r.mean(x_name), look_of(view, r)) for r in rows])
        ax.set_title(text(model_name(manifest, model)) if len(models) > 1 else "")
        ax.set_xlabel(text(view.metric(x_name)))
        ax.set_ylabel(text(view.metric(y_name)) if shown[1:] or starts_a_row(ax) else "")
        ax.margins(0.08)
        ax.tick_params(labelbottom=True)
        round_ticks(ax.xaxis)
    rows, metrics = list(dict.fromkeys(row for *_, row in finite)), [known[n] for n in xs + shown]
    keys = method_keys(view, rows, joined=len({row.arm.alpha for row in rows}) > 1)
    legend(figure, keys, target_keys(rows, metrics) + bar_keys(rows, upright=True))
    caption = f"Each point is the mean of one method at one α{aside(view.where('cell'))}."
    if len(finite) < len(points):
        caption += " A mean that is infinite or has no value is left out."
    title = f"{joined(shown)} against {joined(xs)}"
    return Drawn(figure, title, caption, rows, metrics=metrics[len(xs) - 1 :])
