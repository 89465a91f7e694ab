"""Figures across the cells of a grid."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ...core.claims import COVERAGE
from ...core.quantity import CLAIMED, ZERO, Quantity
from ...core.rank_rule import rank
from ...inference.findings import SummaryRow, any_value, grouped
from .. import phrases
from ..phrases import Name, factor_name, model_name
from ..view import DATA, View
from ..words.findings import costs_of
from .lettering import text
from .marks import (
    OWN_TARGET,
    bar_keys,
    bars,
    dots,
    legend,
    lines,
    look_of,
    mark,
    method_keys,
    nominal_line,
    target_keys,
    targets,
    with_bar,
)
from .panels import (
    GREY,
    INK,
    TARGET,
    Drawn,
    label_axes,
    name_rows,
    panel_table,
    panels,
    starts_a_row,
)

# A band is a row of panels: one for each metric, all of the same setting.
_MOST_BANDS_OF_LINES, _MOST_BANDS_OF_DOTS = 8, 24
_MOST_ACROSS, _MOST_DOTS_DOWN = 5, 200
_FILL = "In every panel, a marker's fill says what came of the method's promise."
_TICK: dict[str, Any] = {"ls": "none", "ms": 8, "markeredgewidth": 1.2, "label": OWN_TARGET}


def grid(view: View) -> Drawn | None:
    rows = view.select("alpha")
    metrics = [quantity for quantity in view.shown_metrics if any_value(rows, quantity.name)]
    if len(view.analysis.manifest.cells) < 2 or not metrics:
        return None
    factor = _scale(view, rows)
    return _along(view, rows, metrics, factor) if factor else _apart(view, rows, metrics)


def _values(rows: Sequence[SummaryRow], factor: str) -> set[Any]:
    return {row.cell.factors[factor] for row in rows}


def _scale(view: View, rows: list[SummaryRow]) -> str | None:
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


def _along(view: View, rows: list[SummaryRow], metrics: list[Quantity], factor: str) -> Drawn:
    others = [name for name in view.analysis.manifest.factors if name != factor]
    bands, left_out = _bands(view, rows, others, _MOST_BANDS_OF_LINES)
    shown = [row for _, own in bands for row in own]
    shape = (1.45, _MOST_ACROSS) if len(bands) > 1 else (1.9, 2 if len(metrics) <= 4 else 3)
    figure, table = _table(view, len(bands), metrics, *shape, values_on="y")
    numeric_axis(table[0][0], _values(rows, factor))
    for (name, own), axes in zip(bands, table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            draw_targets(ax, own, metric, "y")
            at = {row: row.cell.factors[factor] for row in own}
            lines(ax, view, [(at[row], row.mean(metric.name), row) for row in own])
            bars(ax, [(row.means[metric.name], at[row], look_of(view, row)) for row in own])
            ax.set_ylabel(name if starts_a_row(ax) else "")
            for row in _with_own_target(own, metric):
                colour = look_of(view, row).colour
                ax.plot(at[row], row.first.target, marker="_", color=colour, **_TICK)
    legend(
        figure,
        method_keys(view, shown),
        target_keys(shown, metrics) + bar_keys(shown, upright=True),
    )
    label_axes(figure, text(name := factor_name(view.analysis.manifest, factor), 60))
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}{left_out}"
    return Drawn(figure, f"Each metric against {name}", caption, shown, metrics=metrics)


def _apart(view: View, rows: list[SummaryRow], metrics: list[Quantity]) -> Drawn:
    manifest, names = view.analysis.manifest, {row.method: view.name(row) for row in rows}
    places = {method: place for place, method in enumerate(names)}
    labels = [text(name, 34, 1) for name in names.values()]
    most = min(_MOST_BANDS_OF_DOTS, max(4, _MOST_DOTS_DOWN // len(names)))
    bands, left_out = _bands(view, rows, manifest.factors, most)
    shown = [row for _, own in bands for row in own]
    tallest = max(name.count("\n") + 1 for name, _ in bands)
    height = 0.32 + 0.17 * max(len(names), tallest)
    figure, table = _table(view, len(bands), metrics, height, _MOST_ACROSS, values_on="x")
    for (name, own), axes in zip(bands, table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            name_rows(ax, labels, named=starts_a_row(ax))
            draw_targets(ax, own, metric, "x")
            dots(
                ax,
                [(with_bar(r.means[metric.name]), places[r.method], look_of(view, r)) for r in own],
            )
            ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=2))
            ax.margins(x=0.12)
            if all(row.mean(metric.name) == 0 for row in shown):  # or else it would show negatives
                ax.update_datalim([(1, 0)])
            for row in _with_own_target(own, metric):
                ax.plot(row.first.target, places[row.method], marker="|", color=INK, **_TICK)
        for ax, following in zip(axes, [*axes[1:], axes[0]], strict=True):
            if starts_a_row(following):
                ax.yaxis.set_label_position("right")
                ax.set_ylabel(name, rotation=0, ha="left", va="center", labelpad=6)
    legend(figure, last=target_keys(shown, metrics) + bar_keys(shown, upright=False))
    caption = f"Means over seeds, with {view.where('alpha')}. {_FILL}"
    if DATA in manifest.factors and (cost := costs_of(view.analysis, rows)):
        caption += f" Each data source has its own scale for {cost}."
    return Drawn(figure, "Each metric by setting", caption + left_out, shown, metrics=metrics)


def _with_own_target(rows: list[SummaryRow], metric: Quantity) -> list[SummaryRow]:
    return [row for row in rows if row.promises_less and row.first.claim.quantity == metric.name]


def draw_targets(
    ax: Axes, rows: list[SummaryRow], metric: Quantity, values_on: Literal["x", "y"]
) -> None:
    """With room around them: a scale that fits only the noise would make it look like news."""
    if metric.better == ZERO:
        (ax.axvline if values_on == "x" else ax.axhline)(0, color=GREY, linewidth=0.5, zorder=1)
    for level in targets(rows, metric):
        (ax.axvline if values_on == "x" else ax.axhline)(level, **TARGET)
        if metric.role == CLAIMED:
            ends = [(level + side * min(level, 1 - level),) * 2 for side in (-0.2, 0.2)]
            ax.update_datalim(ends, updatex=values_on == "x", updatey=values_on == "y")


def _bands(
    view: View, rows: list[SummaryRow], factors: Sequence[str], most: int
) -> tuple[list[tuple[str, list[SummaryRow]]], str]:
    """The rows of each setting that occurs, with its name, and a sentence on those left out."""
    varying = [name for name in factors if len(_values(rows, name)) > 1]
    several = len({row.arm.model for row in rows}) > 1

    def names(row: SummaryRow) -> tuple[str | Name, ...]:
        said = [
            phrases.factor(view.analysis.manifest, own, row.cell.factors[own]) for own in varying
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
    view: View, bands: int, metrics: list[Quantity], height: float, across: int, values_on: str
) -> tuple[Figure, list[list[Axes]]]:
    """Each band's panels, in which a metric has one title and one scale."""
    figure, table = panel_table(bands, len(metrics), height, across, sharex=values_on == "y")
    # Sizes on different data sets are counted among other classes, or measured in other units.
    costs = {view.cost_of(row) for row in view.analysis.rows}
    own_scale = costs if DATA in view.analysis.manifest.factors else set()
    for metric, first, *below in zip(metrics, *table, strict=True):
        first.set_title(text(view.metric(metric.name), 16))
        for ax in below if metric.name not in own_scale else ():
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
    figure, (mean, single) = panels(2, 2.5, sharex=True, sharey=True)
    sizes = np.unique(np.geomspace(min(ns), max(ns), 1500).round().astype(int))
    teeth = [rank(n, view.alpha) / (n + 1) for n in sizes.tolist()]
    mean.plot(sizes, teeth, color=GREY, linewidth=0.9, label="k/(n+1)")
    mark(mean, [(r.cell.n_calibration, r.mean(COVERAGE), look_of(view, r)) for r in rows], 4)
    for own in grouped(rows, lambda row: row.method).values():
        look, n = look_of(view, own[0]), [row.cell.n_calibration for row in own]
        bounds = np.array(
            [np.quantile(view.analysis.per_seed(COVERAGE, row), [0.05, 0.95]) for row in own]
        )
        single.fill_between(n, *bounds.T, color=look.colour, alpha=0.15, lw=0)
        single.plot(n, bounds, **look.line)
    for ax, title in ((mean, "Mean over seeds"), (single, "The middle 90% of seeds")):
        ax.axhline(view.target, **nominal_line(view))
        ax.set_title(title)
    numeric_axis(mean, ns)
    legend(figure, method_keys(view, rows))
    label_axes(figure, "Calibration rows, n", "Coverage")
    where = "".join(f"{name} = {value}, " for name, value in fixed.items())
    return Drawn(
        figure,
        "Coverage against the number of calibration rows",
        f"With {where}{view.where('model', 'alpha')}. An exact method's mean is the saw-tooth "
        "k/(n+1), never below 1−α. A single seed strays from it less as n grows.",
        rows,
    )


def number_cells(ax: Axes) -> str:
    """For an axis along all cells of a grid. Returns its label."""
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return "Scenario, numbered as in the summary's column “cell”"


def numeric_axis(ax: Axes, values: set[Any]) -> None:
    if min(values) > 0 and max(values) / min(values) >= 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=all(type(v) is int for v in values)))
