"""Figures across the cells of a grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.rank_rule import rank
from ..view import DATA, View
from .marks import (
    NEAR_TARGET,
    OWN_TARGET_LABEL,
    dots,
    has_own_target,
    lines,
    mark,
    method_keys,
    standing_keys,
    with_standing,
)
from .style import GREY, INK, TARGET, Drawn, Key, key, label_axes, legend, looks, panels, text

# A band is a row of panels: one for each metric, all of the same setting.
_MOST_BANDS_OF_LINES, _MOST_BANDS_OF_DOTS = 8, 24
_MOST_ACROSS = 5
_FILL = "In every panel, a marker's fill says what came of the method's promise of coverage."
_TICK: dict[str, Any] = {"linestyle": "none", "markersize": 8, "markeredgewidth": 1.2}


def grid(view: View) -> Drawn | None:
    if len(view.analysis.manifest.cells) < 2:
        return None
    rows = with_standing(view, view.select("alpha"))
    metrics = [m for m in ("coverage", *view.analysis.headline) if rows[m].notna().any()]
    factor = _scale(view, rows)
    return _along(view, rows, metrics, factor) if factor else _apart(view, rows, metrics)


def _scale(view: View, rows: pd.DataFrame) -> str | None:
    """The numeric factor to draw lines along, unless names make up most of the grid."""
    factors = view.analysis.manifest.factors
    if not (scales := [name for name in factors if _is_scale(name, rows[name])]):
        return None
    longest = max(scales, key=lambda name: rows[name].nunique())
    most = max(rows[name].nunique() for name in factors)
    return longest if most <= max(rows[longest].nunique(), _MOST_BANDS_OF_LINES) else None


def _is_scale(factor: str, values: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return False
    shares_and_counts = factor.startswith("split.") and values.min() < 1 <= values.max()
    return values.nunique() > 1 and not shares_and_counts


def _along(view: View, rows: pd.DataFrame, metrics: list[str], factor: str) -> Drawn:
    look = looks(view.analysis.manifest.methods)
    others = [name for name in view.analysis.manifest.factors if name != factor]
    bands, left_out = _bands(rows, others, _MOST_BANDS_OF_LINES)
    shown = pd.concat(own for _, own in bands)
    if len(bands) == 1:
        figure, axes = panels(len(metrics), 1.9, 2 if len(metrics) <= 4 else 3, sharex=True)
        table = [axes]
    else:
        figure, table = _table(view, len(bands), metrics, 1.45, "y")
    _numeric_axis(table[0][0], rows[factor])
    for (name, own), axes in zip(bands, table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            if metric in NEAR_TARGET:
                ax.axhline(view.target, **TARGET)
            lines(ax, own, factor, metric, look)
            if axes is table[0]:
                ax.set_title(text(metric, 16))
            if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                ax.set_ylabel(name)
        for row in filter(has_own_target, own.itertuples()):
            at = own[factor][row.Index]
            axes[0].plot(at, row.target, marker="_", color=look[row.method].colour, **_TICK)
        axes[0].update_datalim([(own[factor].iloc[0], y) for y in _least_range(view)])
    legend(figure, method_keys(shown, look) + _keys(view, shown, "_"))
    label_axes(figure, text(factor, 60))
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}{left_out}"
    return Drawn(figure, f"Each metric against {factor}", caption, shown)


def _apart(view: View, rows: pd.DataFrame, metrics: list[str]) -> Drawn:
    manifest = view.analysis.manifest
    look, methods = looks(manifest.methods), list(rows.method.unique())
    bands, left_out = _bands(rows, manifest.factors, _MOST_BANDS_OF_DOTS)
    shown = pd.concat(own for _, own in bands)
    tallest = max(name.count("\n") + 1 for name, _ in bands)
    height = 0.32 + 0.17 * max(len(methods), tallest)
    figure, table = _table(view, len(bands), metrics, height, "x")
    for (name, own), axes in zip(bands, table, strict=True):
        places = [methods.index(method) for method in own.method]
        for ax, metric in zip(axes, metrics, strict=True):
            if metric in NEAR_TARGET:
                ax.axvline(view.target, **TARGET)
            reach = 2 * own[f"{metric}_se"]
            dots(ax, places, own[metric], (own[metric] - reach, own[metric] + reach), own, look)
            ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=2))
            ax.margins(x=0.12)
            if (shown[metric] == 0).all():  # or else the axis would show negative values
                ax.update_datalim([(1, 0)])
            if axes is table[0]:
                ax.set_title(text(metric, 16))
            spec: Any = ax.get_subplotspec()
            ax.tick_params(left=spec.is_first_col())
            if spec.is_last_col():
                ax.yaxis.set_label_position("right")
                ax.set_ylabel(name, rotation=0, ha="left", va="center", labelpad=6)
        for place, row in zip(places, own.itertuples(), strict=True):
            if has_own_target(row):
                axes[0].plot(row.target, place, marker="|", color=INK, **_TICK)
        axes[0].update_datalim([(x, 0) for x in _least_range(view)])
    table[0][0].set_yticks(range(len(methods)), [text(method, 26, 1) for method in methods])
    table[0][0].set_ylim(len(methods) - 0.4, -0.6)
    bars = [key("± 2 standard errors", color=GREY, linewidth=1.2)] * int(shown.seeds.max() > 1)
    legend(figure, _keys(view, shown, "|") + bars)
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}"
    if DATA in manifest.factors:
        caption += f" Each data set has its own scale for {view.analysis.task.metrics.size}."
    title = "Each metric on each data set" if DATA in manifest.factors else "Each metric by setting"
    return Drawn(figure, title, caption + left_out, shown)


def _keys(view: View, rows: pd.DataFrame, tick: str) -> list[Key]:
    keys = [*standing_keys(rows.standing_), key(f"1−α = {view.target:g}", **TARGET)]
    if any(map(has_own_target, rows.itertuples())):
        keys.append(key(OWN_TARGET_LABEL, marker=tick, color=INK, **_TICK))
    return keys


def _least_range(view: View) -> list[float]:
    """Of a coverage axis: a scale that fits only the noise would make it look like news."""
    return [1 - view.alpha * share for share in (0.8, 1.2)]


def _bands(
    rows: pd.DataFrame, factors: Sequence[str], most: int
) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """The rows of each setting that occurs, with its name, and a sentence on those left out."""
    varying = [name for name in (*factors, "model") if rows[name].nunique() > 1]
    if not varying:
        return [("", rows)], ""
    bands = []
    for values, own in rows.groupby(varying, sort=False, dropna=False):
        names = [
            value if name in (DATA, "model") else f"{name.rpartition('.')[2]} = {value}"
            for name, value in zip(varying, values, strict=True)
            if (name, value) != ("model", "saved")
        ]
        bands.append(("\n".join(text(name, 18, 2) for name in names), own))
    left_out = f" The first {most} of {len(bands)} combinations are shown." * (len(bands) > most)
    return bands[:most], left_out


def _table(
    view: View, bands: int, metrics: list[str], height: float, values_on: str
) -> tuple[Figure, list[list[Axes]]]:
    """Each band's panels. A metric has one scale; those that do not fit across go on below."""
    blocks = math.ceil(len(metrics) / _MOST_ACROSS)
    across = math.ceil(len(metrics) / blocks)
    common = {"sharey" if values_on == "x" else "sharex": True}
    figure, axes = panels(blocks * bands * across, height, across, **common)
    table = [
        [axes[(i // across * bands + band) * across + i % across] for i in range(blocks * across)]
        for band in range(bands)
    ]
    for row in table:
        while len(row) > len(metrics):
            row.pop().set_axis_off()
    # Sizes on different data sets are counted among other classes, or measured in other units.
    own_scale = view.analysis.task.metrics.size if DATA in view.analysis.manifest.factors else None
    for row in table[1:]:
        for metric, first, ax in zip(metrics, table[0], row, strict=True):
            if metric != own_scale:
                (ax.sharex if values_on == "x" else ax.sharey)(first)
    return figure, table


def spread(view: View) -> Drawn | None:
    """For a grid over the calibration rows: the saw-tooth, and how far one seed strays from it."""
    manifest, rows = view.analysis.manifest, view.select("model", "alpha")
    others = [factor for factor in manifest.factors if factor != "split.calibration"]
    for factor in others:
        rows = rows[rows[factor] == manifest.cells[view.cell].factors[factor]]
    if rows.n_calibration.nunique() < 2:
        return None
    rows = with_standing(view, rows.sort_values("n_calibration", kind="stable"))
    look = looks(manifest.methods)
    figure, (mean, single) = panels(2, 2.5, sharex=True, sharey=True)
    sizes = np.geomspace(rows.n_calibration.min(), rows.n_calibration.max(), 1500)
    sizes = np.unique(sizes.round().astype(int))
    mean.plot(sizes, [rank(n, view.alpha) / (n + 1) for n in sizes.tolist()], color=GREY, lw=0.9)
    for method, own in rows.groupby("method", sort=False):
        style = look[str(method)]
        mark(mean, own.n_calibration, own.coverage, own.standing_, style, 4)
        bounds = np.array(
            [np.quantile(view.analysis.per_seed("coverage", i), [0.05, 0.95]) for i in own.index]
        )
        single.fill_between(own.n_calibration, *bounds.T, color=style.colour, alpha=0.15, lw=0)
        single.plot(own.n_calibration, bounds, color=style.colour, ls=style.dashes, lw=1.1)
    for ax, title in ((mean, "Mean over seeds"), (single, "The middle 90% of seeds")):
        ax.axhline(view.target, **TARGET)
        ax.set_title(title)
    _numeric_axis(mean, rows.n_calibration)
    keys = [key("k/(n+1)", color=GREY, linewidth=0.9), key("1−α", **TARGET)]
    legend(figure, method_keys(rows, look) + standing_keys(rows.standing_) + keys)
    label_axes(figure, "Calibration rows, n", "Coverage")
    fixed = "".join(f"{name} = {rows[name].iloc[0]}, " for name in others)
    return Drawn(
        figure,
        "Coverage against the number of calibration rows",
        f"With {fixed}{view.where('model', 'alpha')}. An exact method's mean is the saw-tooth "
        "k/(n+1), never below 1−α. A single seed strays from it less as n grows.",
        rows,
    )


def _numeric_axis(ax: Axes, values: pd.Series) -> None:
    if values.min() > 0 and values.max() / values.min() >= 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=pd.api.types.is_integer_dtype(values)))
