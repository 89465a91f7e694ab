"""Figures across the cells of a grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ...core.claims import COVERAGE
from ...core.quantity import CLAIMED, Quantity
from ...core.rank_rule import rank
from ...inference.findings import Estimate
from ...inference.standing import Standing, any_value, grouped
from ..names import Name, model_name
from ..view import DATA, View
from ..words.findings import costs_of
from .lettering import text
from .looks import looks
from .marks import (
    OWN_TARGET_LABEL,
    dots,
    fill_keys,
    fill_of,
    lines,
    mark,
    method_keys,
    target_keys,
    targets,
)
from .room import room
from .style import GREY, INK, TARGET, Drawn, Key, key, label_axes, legend, panels

# A band is a row of panels: one for each metric, all of the same setting.
_MOST_BANDS_OF_LINES, _MOST_BANDS_OF_DOTS = 8, 24
_MOST_ACROSS = 5
_FILL = "In every panel, a marker's fill says what came of the method's promise."
_TICK: dict[str, Any] = {"linestyle": "none", "markersize": 8, "markeredgewidth": 1.2}


def grid(view: View) -> Drawn | None:
    rows, headline = view.select("alpha"), view.analysis.quantities.headline
    metrics = [quantity for quantity in headline if any_value(rows, quantity.name)]
    if len(view.analysis.manifest.cells) < 2 or not metrics:
        return None
    factor = _scale(view, rows)
    return _along(view, rows, metrics, factor) if factor else _apart(view, rows, metrics)


def _values(rows: Sequence[Standing], factor: str) -> set[Any]:
    return {row.cell.factors[factor] for row in rows}


def _scale(view: View, rows: list[Standing]) -> str | None:
    """The numeric factor to draw lines along, unless names make up most of the grid."""
    values = {name: _values(rows, name) for name in view.analysis.manifest.factors}
    if not (scales := [name for name in values if _is_scale(name, values[name])]):
        return None
    longest, most = max(scales, key=lambda name: len(values[name])), max(map(len, values.values()))
    return longest if most <= max(len(values[longest]), _MOST_BANDS_OF_LINES) else None


def _is_scale(factor: str, values: set[Any]) -> bool:
    if any(type(value) not in (int, float) for value in values):
        return False
    shares_and_counts = factor.startswith("split.") and min(values) < 1 <= max(values)
    return len(values) > 1 and not shares_and_counts


def _along(view: View, rows: list[Standing], metrics: list[Quantity], factor: str) -> Drawn:
    look = looks(view.analysis.manifest)
    others = [name for name in view.analysis.manifest.factors if name != factor]
    bands, left_out = _bands(view, rows, others, _MOST_BANDS_OF_LINES)
    shown = [row for _, own in bands for row in own]
    if len(bands) == 1:
        figure, axes = panels(len(metrics), 1.9, 2 if len(metrics) <= 4 else 3, sharex=True)
        table = [axes]
    else:
        figure, table = _table(view, len(bands), metrics, 1.45, "y")
    numeric_axis(table[0][0], _values(rows, factor))
    for (name, own), axes in zip(bands, table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            for level in targets(own, metric):
                ax.axhline(level, **TARGET)
            lines(ax, [(row.cell.factors[factor], row.mean(metric.name), row) for row in own], look)
            ax.update_datalim([(own[0].cell.factors[factor], y) for y in least_range(own, metric)])
            if axes is table[0]:
                ax.set_title(text(view.metric(metric.name), 16))
            if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                ax.set_ylabel(name)
        for row in (row for row in own if row.promises_less):
            at, colour = row.cell.factors[factor], look[row.method].colour
            axes[0].plot(at, row.first.target, marker="_", color=colour, **_TICK)
    legend(figure, method_keys(shown, look) + _keys(shown, metrics, "_"))
    label_axes(figure, text(factor, 60))
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}{left_out}"
    return Drawn(figure, f"Each metric against {factor}", caption, shown)


def _apart(view: View, rows: list[Standing], metrics: list[Quantity]) -> Drawn:
    manifest = view.analysis.manifest
    look, methods = looks(manifest), list(dict.fromkeys(row.method for row in rows))
    bands, left_out = _bands(view, rows, manifest.factors, _MOST_BANDS_OF_DOTS)
    shown = [row for _, own in bands for row in own]
    tallest = max(name.count("\n") + 1 for name, _ in bands)
    height = 0.32 + 0.17 * max(len(methods), tallest)
    figure, table = _table(view, len(bands), metrics, height, "x")
    for (name, own), axes in zip(bands, table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            for level in targets(own, metric):
                ax.axvline(level, **TARGET)
            dots(
                ax,
                [
                    (
                        methods.index(r.method),
                        _with_bar(r.means[metric.name]),
                        fill_of(r),
                        look[r.method],
                    )
                    for r in own
                ],
            )
            ax.update_datalim([(x, 0) for x in least_range(own, metric)])
            ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=2))
            ax.margins(x=0.12)
            if all(row.mean(metric.name) == 0 for row in shown):  # or else it would show negatives
                ax.update_datalim([(1, 0)])
            if axes is table[0]:
                ax.set_title(text(view.metric(metric.name), 16))
            spec: Any = ax.get_subplotspec()
            ax.tick_params(left=spec.is_first_col())
            if spec.is_last_col():
                ax.yaxis.set_label_position("right")
                ax.set_ylabel(name, rotation=0, ha="left", va="center", labelpad=6)
        for row in (row for row in own if row.promises_less):
            axes[0].plot(
                row.first.target, methods.index(row.method), marker="|", color=INK, **_TICK
            )
    table[0][0].set_yticks(range(len(methods)), [text(look[own].name, 34, 1) for own in methods])
    table[0][0].set_ylim(len(methods) - 0.4, -0.6)
    keys = _keys(shown, metrics, "|")
    if any(row.seeds > 1 for row in shown):
        keys.append(key("± 2 standard errors", color=GREY, linewidth=1.2))
    legend(figure, keys)
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}"
    if DATA in manifest.factors and (cost := costs_of(view.analysis, rows)):
        caption += f" Each data source has its own scale for {cost}."
    title = (
        "Each metric on each data source" if DATA in manifest.factors else "Each metric by setting"
    )
    return Drawn(figure, title, caption + left_out, shown)


def _with_bar(mean: Estimate) -> Estimate:
    return Estimate(
        mean.value, mean.error, mean.value - 2 * mean.error, mean.value + 2 * mean.error
    )


def _keys(rows: list[Standing], metrics: list[Quantity], tick: str) -> list[Key]:
    keys = fill_keys(map(fill_of, rows)) + target_keys(rows, metrics)
    if any(row.promises_less for row in rows):
        keys.append(key(OWN_TARGET_LABEL, marker=tick, color=INK, **_TICK))
    return keys


def least_range(rows: list[Standing], metric: Quantity) -> list[float]:
    """Around a target: a scale that fits only the noise would make it look like news."""
    levels = targets(rows, metric) if metric.role == CLAIMED else ()
    return [level + side * min(level, 1 - level) for level in levels for side in (-0.2, 0.2)]


def _bands(
    view: View, rows: list[Standing], factors: Sequence[str], most: int
) -> tuple[list[tuple[str, list[Standing]]], str]:
    """The rows of each setting that occurs, with its name, and a sentence on those left out."""
    varying = [name for name in factors if len(_values(rows, name)) > 1]
    several = len({row.arm.model for row in rows}) > 1

    def names(row: Standing) -> tuple[str | Name, ...]:
        own = {name: row.cell.factors[name] for name in varying}
        said = [
            v if name == DATA else f"{name.rpartition('.')[2]} = {v}" for name, v in own.items()
        ]
        model = model_name(view.analysis.manifest, row.arm.model)
        return (*said, model) if several and row.arm.model != "saved" else tuple(said)

    bands = [
        ("\n".join(text(name, 18, 2) for name in said), own)
        for said, own in grouped(rows, names).items()
    ]
    if len(bands) <= most:
        return bands, ""
    return bands[:most], f" The first {most} of {len(bands)} combinations are shown."


def _table(
    view: View, bands: int, metrics: list[Quantity], height: float, values_on: str
) -> tuple[Figure, list[list[Axes]]]:
    """Each band's panels. A metric has one scale; those that do not fit across go on below."""
    blocks = math.ceil(len(metrics) / min(_MOST_ACROSS, room().across))
    across = math.ceil(len(metrics) / blocks)
    common = {"sharey" if values_on == "x" else "sharex": True}
    figure, axes = panels(blocks * bands * across, height, across, **common)
    table = [
        [axes[(i // across * bands + band) * across + i % across] for i in range(blocks * across)]
        for band in range(bands)
    ]
    for row in table:
        while len(row) > len(metrics):
            (unused := row.pop()).set_axis_off()
            unused.tick_params(labelbottom=False, labelleft=False)
    # Sizes on different data sets are counted among other classes, or measured in other units.
    costs = {view.cost_of(row) for row in view.analysis.rows}
    own_scale = costs if DATA in view.analysis.manifest.factors else set()
    for row in table[1:]:
        for metric, first, ax in zip(metrics, table[0], row, strict=True):
            if metric.name not in own_scale:
                (ax.sharex if values_on == "x" else ax.sharey)(first)
    return figure, table


def spread(view: View) -> Drawn | None:
    """For a grid over the calibration rows: the saw-tooth, and how far one seed strays from it."""
    manifest, rows = view.analysis.manifest, view.select("model", "alpha")
    others = [factor for factor in manifest.factors if factor != "split.calibration"]
    fixed = {factor: manifest.cells[view.cell].factors[factor] for factor in others}
    rows = [row for row in rows if fixed.items() <= row.cell.factors.items()]
    if len(ns := {row.cell.n_calibration for row in rows}) < 2:
        return None
    rows.sort(key=lambda row: row.cell.n_calibration)
    look = looks(manifest)
    figure, (mean, single) = panels(2, 2.5, sharex=True, sharey=True)
    sizes = np.unique(np.geomspace(min(ns), max(ns), 1500).round().astype(int))
    mean.plot(sizes, [rank(n, view.alpha) / (n + 1) for n in sizes.tolist()], color=GREY, lw=0.9)
    for method, own in grouped(rows, lambda row: row.method).items():
        style, n = look[method], [row.cell.n_calibration for row in own]
        mark(mean, n, [row.mean(COVERAGE) for row in own], map(fill_of, own), style, 4)
        bounds = np.array(
            [np.quantile(view.analysis.per_seed(COVERAGE, row), [0.05, 0.95]) for row in own]
        )
        single.fill_between(n, *bounds.T, color=style.colour, alpha=0.15, lw=0)
        single.plot(n, bounds, color=style.colour, ls=style.dashes, lw=1.1)
    for ax, title in ((mean, "Mean over seeds"), (single, "The middle 90% of seeds")):
        ax.axhline(view.target, **TARGET)
        ax.set_title(title)
    numeric_axis(mean, ns)
    keys = [key("k/(n+1)", color=GREY, linewidth=0.9), key("1−α", **TARGET)]
    legend(figure, method_keys(rows, look) + fill_keys(map(fill_of, rows)) + keys)
    label_axes(figure, "Calibration rows, n", "Coverage")
    where = "".join(f"{name} = {value}, " for name, value in fixed.items())
    return Drawn(
        figure,
        "Coverage against the number of calibration rows",
        f"With {where}{view.where('model', 'alpha')}. An exact method's mean is the saw-tooth "
        "k/(n+1), never below 1−α. A single seed strays from it less as n grows.",
        rows,
    )


def numeric_axis(ax: Axes, values: set[Any]) -> None:
    if min(values) > 0 and max(values) / min(values) >= 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=all(type(v) is int for v in values)))
