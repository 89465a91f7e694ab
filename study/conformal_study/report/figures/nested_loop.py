"""All cells of a large grid along one axis, above steps that give each factor's value.

After Rücker and Schwarzer (2014).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...inference.findings import any_value, grouped
from ..phrases import factor_name, joined
from ..view import View
from .grids import draw_targets, number_cells
from .lettering import text
from .marks import key, legend, look_of, target_keys
from .panels import GREY, Drawn, label_axes, panels, round_ticks

_FEWEST_FACTORS = 3


def nested_loop(view: View) -> Drawn | None:
    manifest, rows = view.analysis.manifest, view.select("alpha")
    metrics = [own for own in view.shown_metrics if any_value(rows, own.name)]
    if len(factors := manifest.varied_factors) < _FEWEST_FACTORS or not metrics:
        return None
    heights = {"height_ratios": [*[1.0] * len(metrics), 0.36 * len(factors)]}
    each = 1.15 * np.mean(heights["height_ratios"])
    figure, axes = panels(len(metrics) + 1, each, 1, True, sharex=True, gridspec_kw=heights)
    edges, methods = np.arange(len(manifest.cells) + 1) - 0.5, grouped(rows, lambda r: r.method)
    # Each is thinner than the one below it, so that lines which coincide can all be seen.
    widths = np.linspace(min(2.6, 0.5 + 0.6 * len(methods)), 0.9, len(methods))
    looks = [look_of(view, own[0]) for own in methods.values()]
    styles = [look.line | {"linewidth": own} for look, own in zip(looks, widths, strict=True)]
    for ax, metric in zip(axes, metrics, strict=False):
        draw_targets(ax, rows, metric, "y")
        for own, style in zip(methods.values(), styles, strict=True):
            values = np.full(len(manifest.cells), np.nan)
            values[[row.arm.cell for row in own]] = [row.mean(metric.name) for row in own]
            values[np.isinf(values)] = np.nan
            ax.stairs(values, edges, baseline=None, **style)
        ax.set_ylabel(text(view.metric(metric.name), 14))
        ax.margins(y=0.1)
        round_ticks(ax.yaxis)
    levels = {own: [cell.factors[own] for cell in manifest.cells] for own in factors}
    _steps(axes[-1], {factor_name(manifest, own): levels[own] for own in factors})
    names = (text(view.name(own[0]), 30) for own in methods.values())
    keys = [key(name, **style) for name, style in zip(names, styles, strict=True)]
    legend(figure, keys, target_keys(rows, metrics))
    label_axes(figure, number_cells(axes[-1]))
    caption = (
        f"Each step is one combination of the factors, with {view.where('alpha')}. A grey line "
        "below rises through one factor's values, in the order in which they are listed."
    )
    return Drawn(figure, "Nested-loop plot", caption, rows, metrics=metrics)


def _steps(ax: Axes, factors: dict[str, Sequence[Any]]) -> None:
    for place, (name, values) in enumerate(factors.items()):
        levels, edges = list(dict.fromkeys(map(str, values))), np.arange(len(values) + 1) - 0.5
        rise = 0.35 * np.array([levels.index(str(own)) for own in values]) / (len(levels) - 1 or 1)
        ax.stairs(rise - place, edges, baseline=None, color=GREY, linewidth=1)
        said = f"{name.removeprefix('data.')}: {joined(levels, 8)}"
        ax.text(-0.5, 0.45 - place, text(said, 70, 1), fontsize=7.5, va="bottom")
    ax.set(xlim=(-0.5, edges[-1]), ylim=(0.8 - len(factors), 0.95), yticks=[])
    ax.spines["left"].set_visible(False)
