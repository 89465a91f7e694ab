"""Each metric along a parameter that a method is swept over."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...inference.findings import SummaryRow, grouped
from ...store.manifest import Manifest
from ..phrases import Name, method_name, shown_values
from ..view import View
from ..words.advice import picked_on_test_rows
from .grids import draw_targets, numeric_axis
from .lettering import text
from .marks import DASHES, key, legend, look_of, mark, method_keys, target_keys
from .panels import INK, Drawn, panel_table

_MOST_TICKS = 8  # up to so many values, each has a tick


def sweep(view: View) -> Drawn | None:
    manifest = view.analysis.manifest
    swept = [row for row in view.rows if row.method in manifest.swept]
    metrics = [q for q in view.shown_metrics if any(math.isfinite(r.mean(q.name)) for r in swept)]
    if not metrics:
        return None
    others = [row for row in view.rows if row not in swept]
    bands = grouped(swept, lambda row: _parameter(manifest, row))
    figure, table = panel_table(len(bands), len(metrics), 1.9, 3)
    lines = grouped(swept, lambda row: _line_of(manifest, row))
    styles = {line: _style(place) for place, line in enumerate(lines)}
    for (parameter, rows), axes in zip(bands.items(), table, strict=True):
        for ax, metric in zip(axes, metrics, strict=True):
            x = _along(ax, {row: manifest.swept[row.method].values[parameter] for row in rows})
            y = {row: row.mean(metric.name) for row in sorted(rows, key=x.__getitem__)}
            for line, own in lines.items():
                if shown := [row for row in y if row in own and math.isfinite(y[row])]:
                    ax.plot([x[row] for row in shown], [y[row] for row in shown], **styles[line])
                    mark(ax, [(x[row], y[row], look_of(view, row)) for row in shown], 5)
            _levels(ax, view, others, metric.name)
            draw_targets(ax, view.rows, metric, "y")
            if ax.dataLim.height < 1e-12:  # or else the scale would be that of rounding errors
                ax.update_datalim([(x[rows[0]], ax.dataLim.y0 + 1)])
            ax.autoscale(axis="y")
            ax.set(title=text(view.metric(metric.name)), xlabel=text(parameter))
    keys = [key(text(name, 40), **style) for (_, name), style in styles.items()]
    legend(figure, keys + method_keys(view, others), target_keys(view.rows, metrics))
    caption = f"Means over seeds ({view.where()})."
    if others:
        caption += " The level lines are the methods that are not swept."
    caption = f"{caption} {picked_on_test_rows(view.analysis)}".strip()
    return Drawn(figure, f"Each metric along {' and '.join(bands)}", caption, metrics=metrics)


def _parameter(manifest: Manifest, row: SummaryRow) -> str:
    """Of those that its sweep varies, the one to draw along: numbers first, then the most."""
    own = manifest.swept[row.method]

    def merit(name: str) -> tuple[bool, bool, int]:
        values = manifest.swept_values(own, name)
        return len(values) > 1, _are_numbers(values), len(values)

    return max(own.values, key=merit)


def _are_numbers(values: set[Any]) -> bool:
    return all(type(value) in (int, float) and math.isfinite(value) for value in values)


def _line_of(manifest: Manifest, row: SummaryRow) -> tuple[int, Name]:
    """A sweep has a line for each combination of its other parameters."""
    point, along = manifest.swept[row.method], _parameter(manifest, row)
    values = shown_values(manifest, point)
    fixed = ", ".join(f"{name}={value}" for name, value in values.items() if name != along)
    after = f", {fixed}" if fixed else ""
    latex = method_name(manifest, row.method).latex
    return point.entry, Name(point.label + after, latex, after=after)


def _style(place: int) -> dict[str, Any]:
    """A line joins several methods, each of its own colour, and so has none itself."""
    dashes = [own for own in DASHES if own != DASHES[1]]  # that one looks like a target
    shade = (INK, "#a6a6a6")[place % 2]
    return {"color": shade, "linestyle": dashes[place // 2 % len(dashes)], "linewidth": 1.3}


def _along(ax: Axes, values: dict[SummaryRow, Any]) -> dict[SummaryRow, float]:
    """Set the x axis up, and give each row its place on it."""
    distinct = list(dict.fromkeys(values.values()))
    if not _are_numbers(set(distinct)):
        ax.set_xticks(range(len(distinct)), [text(value, 10, 2) for value in distinct])
        ax.set_xlim(-0.5, len(distinct) - 0.5)
        return {row: distinct.index(value) for row, value in values.items()}
    positive = sorted(value for value in distinct if value > 0)
    few = len(distinct) <= _MOST_TICKS
    if few and min(distinct) == 0 and positive and positive[-1] >= 10 * positive[0]:  # 0, 0.01, 0.1
        ax.set_xscale("symlog", linthresh=positive[0], linscale=0.9)
    else:
        numeric_axis(ax, set(distinct))
    if few:
        distinct.sort()
        ax.set_xticks(distinct, [f"{own:.3g}" if own % 1 else f"{own:g}" for own in distinct])
        ax.set_xticks([], minor=True)
    ax.margins(x=0.08)
    return values


def _levels(ax: Axes, view: View, rows: Sequence[SummaryRow], metric: str) -> None:
    """Their markers stand to the right of all values, and apart, since levels may be equal."""
    if rows:
        scale = ax.xaxis.get_transform()
        left, right = scale.transform(np.array(ax.get_xlim()))
        ax.set_xlim(right=scale.inverted().transform(np.array([right + 0.2 * (right - left)]))[0])
    for place, row in enumerate(rows):
        if math.isfinite(level := row.mean(metric)):
            look, at = look_of(view, row), 0.96 - 0.055 * (place % 3)
            ax.axhline(level, **look.line, zorder=1)
            mark(ax, [(at, level, look)], 4, transform=ax.get_yaxis_transform())
