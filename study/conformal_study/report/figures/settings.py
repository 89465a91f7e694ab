"""Figures across alphas, models and the cells of a grid."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..style import (
    GREY,
    INK,
    TARGET,
    Drawn,
    colours,
    key,
    label_axes,
    legend,
    method_keys,
    panels,
    text,
)
from ..view import View

_MARKERS = {HOLDS: "o", VIOLATED: "X", INCONCLUSIVE: "D"}
_MOST_BANDS = 8  # rows of the grid figure


def _marker(verdict: str, colour: str, size: float = 4.5) -> dict[str, Any]:
    return {
        "marker": _MARKERS[verdict],
        "markersize": size * {VIOLATED: 1.6, INCONCLUSIVE: 0.8, HOLDS: 1}[verdict],
        "markeredgewidth": 0.9 if verdict == INCONCLUSIVE else 0,
        "markerfacecolor": "white" if verdict == INCONCLUSIVE else colour,
        "color": colour,
        "linestyle": "none",
    }


def _verdict_keys(rows: pd.DataFrame) -> list[Any]:
    return [
        key(verdict, **_marker(verdict, INK))
        for verdict in _MARKERS
        if verdict in set(rows.verdict)
    ]


def _in_cell(view: View) -> str:
    return f" ({where})" if (where := view.where("cell")) else ""


def verdicts(view: View) -> Drawn:
    manifest, rows = view.findings.manifest, view.select("cell")
    colour, alphas = colours(manifest.methods), manifest.alphas
    models = list(rows.groupby("model", sort=False))
    across = 3 if len(alphas) * len(colour) <= 20 else 1
    figure, axes = panels(len(models), 2.5, across, sharey=True)
    linear = max(2 * manifest.tolerance, 0.01)
    for ax, (model, own) in zip(axes, models, strict=True):
        ax.axhspan(-manifest.tolerance, 0, color=GREY, alpha=0.2, linewidth=0)
        ax.axhline(0, **TARGET)
        for row in own.itertuples():
            dodge = (manifest.methods.index(row.method) + 0.5) / len(colour) - 0.5
            x, target = alphas.index(row.alpha) + 0.7 * dodge, 1 - row.alpha
            bounds = np.clip([row.coverage_lower, row.coverage_upper], 0, 1) - target
            ax.plot([x, x], bounds, color=colour[row.method], linewidth=1.1)
            ax.plot(x, row.coverage - target, **_marker(row.verdict, colour[row.method]))
        ax.set_yscale("symlog", linthresh=linear)
        ax.set_xticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas])
        ax.set(title=text(model), xlim=(-0.5, len(alphas) - 0.5))
    axes[0].autoscale(axis="y")
    low, high = axes[0].get_ylim()
    ticks = np.array([linear / 2, linear, *(t for t in (0.03, 0.1, 0.3) if t > 1.5 * linear)])
    axes[0].set_yticks(
        [*-ticks, 0, *ticks],
        [f"{t:+g}".replace("-", "−") if t else "0" for t in (*-ticks, 0, *ticks)],
    )
    axes[0].set_ylim(min(low, -linear), max(high, linear))
    legend(figure, method_keys(colour) + _verdict_keys(rows))
    label_axes(figure, "α", "Coverage − (1−α)")
    return Drawn(
        figure,
        "Verdicts",
        f"Mean coverage less its target, with the bounds behind each verdict{_in_cell(view)}. "
        "A bar wholly below 0 is violated; otherwise one that stays above the grey band's foot "
        f"holds to within {manifest.tolerance:g}. Beyond ±{linear:g} the scale is logarithmic.",
    )


def efficiency(view: View) -> Drawn | None:
    manifest, size = view.findings.manifest, view.findings.task.size
    rows, colour = view.select("cell"), colours(manifest.methods)
    rows = rows[np.isfinite(rows[size])]
    if rows.empty:
        return None
    models = list(rows.groupby("model", sort=False))
    figure, axes = panels(len(models), 2.4, 3, sharex=True, sharey=True)
    for ax, (model, own) in zip(axes, models, strict=True):
        for alpha in manifest.alphas:
            ax.axhline(1 - alpha, color=GREY, linestyle=TARGET["linestyle"], linewidth=0.9)
        _lines(ax, own, size, "coverage", colour, marked=True)
        ax.set_title(text(model))
    legend(figure, method_keys(colour) + _verdict_keys(rows))
    label_axes(figure, size, "Coverage")
    return Drawn(
        figure,
        "Coverage against size",
        f"One point per method and α{_in_cell(view)}; the dashed lines are the targets. At equal "
        "coverage, further left is better.",
    )


def _lines(
    ax: Axes, rows: pd.DataFrame, x: str, y: str, colour: dict[str, str], marked: bool
) -> None:
    for method, own in rows[np.isfinite(rows[y])].groupby("method", sort=False):
        size = 4.5 if len(own) <= 12 else 2.8
        sns.lineplot(own, x=x, y=y, color=colour[method], estimator=None, linewidth=1.1, ax=ax)
        for verdict, points in own.groupby("verdict") if marked else [(HOLDS, own)]:
            ax.plot(
                points[x], points[y], **_marker(verdict, colour[method], size if marked else 2.5)
            )
    ax.set(xlabel="", ylabel="")


def grid(view: View) -> Drawn | None:
    manifest, task = view.findings.manifest, view.findings.task
    if len(manifest.cells) < 2:
        return None
    rows, colour = view.select("alpha"), colours(manifest.methods)
    factor = max(manifest.factors, key=lambda name: len(manifest.study["grid"][name]))
    others = [name for name in manifest.factors if name != factor]
    bands = list(rows.groupby([*others, "model"], sort=False))
    shown = bands[:_MOST_BANDS]
    metrics = ("coverage", *task.headline)
    across = 2 if len(shown) == 1 else len(metrics)
    figure, axes = panels(
        len(shown) * len(metrics),
        1.9 if across == 2 else 1.55,
        across,
        sharex=True,
        sharey=False if across == 2 else "col",
    )
    position = _place_factor(
        axes[0], rows[factor], rows.n_calibration if factor == "split.calibration" else None
    )
    for band, (values, own) in enumerate(shown):
        own = own.assign(position=position).sort_values("position")
        for column, metric in enumerate(metrics):
            ax = axes[band * len(metrics) + column]
            if metric in ("coverage", "SSC"):
                ax.axhline(1 - view.alpha, **TARGET)
            _lines(ax, own, "position", metric, colour, marked=metric == "coverage")
            ax.set_title(metric if band == 0 else "")
            if (
                across > 2
                and max(
                    len(t.get_text()) for t in ax.get_xticklabels() or axes[-1].get_xticklabels()
                )
                > 4
            ):
                ax.tick_params(axis="x", labelrotation=60)
        if len(bands) > 1:
            names = [
                f"{name.partition('.')[2]} = {v}" for name, v in zip(others, values, strict=False)
            ]
            label = "\n".join(
                text(part, 20, 2) for part in names + [values[-1]] * (len(manifest.models) > 1)
            )
            axes[band * len(metrics)].set_ylabel(label)
    legend(figure, [*method_keys(colour), *_verdict_keys(rows), key("1−α", **TARGET)])
    label_axes(figure, text(factor, 60))
    omitted = f" The first {len(shown)} of {len(bands)} combinations are shown." * (
        len(bands) > len(shown)
    )
    where = view.where("alpha") if len(manifest.models) > 1 else view.where("model", "alpha")
    return Drawn(
        figure,
        f"Each metric against {factor}",
        f"Means over seeds ({where}); the markers of coverage give the verdict.{omitted}",
    )


def _place_factor(ax: Axes, values: pd.Series, counts: pd.Series | None) -> pd.Series:
    """Where each row stands on the shared x axis: at its value, or else in its turn."""
    numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    if not numeric:
        codes, names = pd.factorize(values)
        ax.set_xticks(range(len(names)), [text(name, 14) for name in names])
        ax.set_xlim(-0.4, len(names) - 0.6)
        return pd.Series(codes, values.index)
    if counts is not None and values.min() < 1 <= values.max():  # shares beside counts
        values = counts
    if values.min() > 0 and values.max() / values.min() >= 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=pd.api.types.is_integer_dtype(values)))
    return values
