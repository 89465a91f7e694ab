"""Figures across the alphas and models of one cell."""

from typing import Any

import numpy as np

from ...core.claims import nominal
from ..style import (
    GREY,
    TARGET,
    Drawn,
    colours,
    label_axes,
    legend,
    method_keys,
    panels,
    text,
)
from ..view import View
from .marks import lines, marker, verdict_keys


def _in_cell(view: View) -> str:
    return f" ({where})" if (where := view.where("cell")) else ""


def verdicts(view: View) -> Drawn:
    manifest, rows = view.analysis.manifest, view.select("cell")
    colour, alphas = colours(manifest.methods), manifest.alphas
    models = list(rows.groupby("model", sort=False))
    across = 3 if len(alphas) * len(colour) <= 20 else 1
    figure, axes = panels(len(models), 2.5, across, sharey=True)
    linear = max(2 * manifest.tolerance, 0.01)
    dodge = {name: 0.7 * ((i + 0.5) / len(colour) - 0.5) for i, name in enumerate(colour)}
    for ax, (model, own) in zip(axes, models, strict=True):
        ax.axhspan(-manifest.tolerance, 0, color=GREY, alpha=0.2, linewidth=0)
        ax.axhline(0, **TARGET)
        for row in own.itertuples():
            x, target = alphas.index(row.alpha) + dodge[row.method], row.target
            bounds = np.clip([row.coverage_lower, row.coverage_upper], 0, 1) - target
            ax.plot([x, x], bounds, color=colour[row.method], linewidth=1.1)
            ax.plot(x, row.coverage - target, **marker(row.verdict, colour[row.method]))
        ax.set_yscale("symlog", linthresh=linear)
        if len(alphas) > 1:
            ax.set_xticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas])
        else:
            slant: dict[str, Any] = (
                {"rotation": 35, "ha": "right"} if len(colour) * len(models) > 3 else {}
            )
            ax.set_xticks(list(dodge.values()), [text(name, 22, 2) for name in dodge], **slant)
        ax.set(title=text(model), xlim=(-0.5, len(alphas) - 0.5))
    axes[0].autoscale(axis="y")
    low, high = axes[0].get_ylim()
    ticks = np.array([linear / 2, linear, *(t for t in (0.03, 0.1, 0.3) if t > 1.5 * linear)])
    axes[0].set_yticks(
        [*-ticks, 0, *ticks],
        [f"{t:+g}".replace("-", "−") if t else "0" for t in (*-ticks, 0, *ticks)],
    )
    axes[0].set_ylim(min(low, -linear), max(high, linear))
    legend(figure, method_keys(colour) * (len(alphas) > 1) + verdict_keys(rows))
    label_axes(figure, "α" if len(alphas) > 1 else f"α = {alphas[0]:g}", "Coverage − target")
    return Drawn(
        figure,
        "Verdicts",
        f"Mean coverage less its target, with the bounds behind each verdict{_in_cell(view)}. "
        "A bar wholly below 0 is violated; otherwise one that stays above the grey band's foot "
        f"holds to within {manifest.tolerance:g}. Beyond ±{linear:g} the scale is logarithmic.",
    )


def efficiency(view: View) -> Drawn | None:
    manifest, size = view.analysis.manifest, view.analysis.task.metrics.size
    rows, colour = view.select("cell"), colours(manifest.methods)
    rows = rows[np.isfinite(rows[size])]
    if rows.empty:
        return None
    models = list(rows.groupby("model", sort=False))
    figure, axes = panels(len(models), 2.4, 3, sharex=True, sharey=True)
    for ax, (model, own) in zip(axes, models, strict=True):
        for alpha in manifest.alphas:
            ax.axhline(nominal(alpha), color=GREY, linestyle=TARGET["linestyle"], linewidth=0.9)
        lines(ax, own, size, "coverage", colour, marked=True)
        ax.set_title(text(model))
    legend(figure, method_keys(colour) + verdict_keys(rows))
    label_axes(figure, size, "Coverage")
    return Drawn(
        figure,
        "Coverage against size",
        f"One point per method and α{_in_cell(view)}; the dashed lines are the targets. At equal "
        "coverage, further left is better.",
    )
