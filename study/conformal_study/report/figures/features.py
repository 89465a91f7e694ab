"""Figures over the features: one seed's intervals, and true coverage where a source knows it."""

import math
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from ...core.arrays import Bools, Floats, Ints
from ...inference.findings import SummaryRow, any_value
from ..phrases import number
from ..view import View
from .heat_maps import too_many
from .lettering import ROOM, text
from .marks import key, legend, look_of, name_of, nominal_line
from .panels import GREY, INK, WIDTH, Drawn, label_axes, name_rows, panels

_POOLED: dict[str, Any] = {"marker": "|", "markersize": 10, "markeredgewidth": 1.6, "ls": "none"}
_PIXELS, _NEAR = 260, 0.04
_Extent = tuple[float, float, float, float]
_STRIPES = np.add.outer(np.arange(_PIXELS), np.arange(_PIXELS)) % 7 == 0
_SHADES = sns.color_palette("RdBu", as_cmap=True)
_STRIPED_SHADES = _SHADES.with_extremes(under=INK)  # a stripe lies below the scale


def _along_x(view: View, needed: str) -> list[tuple[SummaryRow, dict[str, Floats]]]:
    """Per method, the first seed's test rows in order of their place on the x axis."""
    shown = []
    for row in view.rows:
        if needed in (seen := row.first_seed()):
            seen["x"] = seen["x1"] if "x1" in seen else seen["prediction"]
            order = np.argsort(seen["x"], kind="stable")
            shown.append((row, {name: values[order] for name, values in seen.items()}))
    return shown


def bands(view: View) -> Drawn | None:
    if not (shown := _along_x(view, "lower")):
        return None
    figure, axes = panels(len(shown), 2.0, 3, sharex=True, sharey=True)
    y, curve = shown[0][1]["y"], "x1" in shown[0][1]
    low, high = np.array([y.min(), y.max()]) + np.array([-0.1, 0.1]) * (np.ptp(y) or 1)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        x, lower, upper = seen["x"], seen["lower"], seen["upper"]
        drawn = np.clip(lower, low, high), np.clip(np.maximum(lower, upper), low, high)
        if curve:
            ax.fill_between(x, *drawn, color=look_of(view, row).colour, alpha=0.4, linewidth=0)
        else:  # with many features, neighbours on this axis have unrelated intervals
            ax.vlines(x, *drawn, color=look_of(view, row).colour, alpha=0.4, linewidth=1)
        missed = (seen["y"] < lower) | (seen["y"] > upper)
        ax.scatter(x[~missed], seen["y"][~missed], s=3, color=GREY, linewidths=0)
        ax.scatter(x[missed], seen["y"][missed], s=9, color=INK, marker="x", linewidths=0.6)
        endless = np.isinf(lower) & np.isinf(upper) if row.shape else np.isinf(upper)
        ax.set(
            title=text(view.name(row)) + (", infinite" if endless.any() else ""), ylim=(low, high)
        )
    covered = key("covered", marker=".", color=GREY, ls="", ms=4)
    legend(figure, [covered, key("missed", marker="x", color=INK, ls="", ms=4)])
    label_axes(figure, "x" if curve else "Prediction", "y")
    caption = f"The first seed's test rows and their intervals ({view.where()})."
    return Drawn(figure, "The intervals of one seed", caption)


def along_x(view: View) -> Drawn | None:
    if not (shown := _along_x(view, "true_coverage")):
        return None
    figure, axes = panels(len(shown), 1.9, sharex=True, sharey=True)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        ax.plot(seen["x"], seen["true_coverage"], ".", color=look_of(view, row).colour, ms=2)
        ax.axhline(view.target, **nominal_line(view))
        ax.set_title(f"{name_of(view, row)}\nmean shortfall {row.mean('shortfall'):.3f}")
    legend(figure)
    label_axes(figure, "x" if "x1" in shown[0][1] else "Prediction", "True coverage")
    return Drawn(
        figure,
        "True coverage along x",
        f"P(Y ∈ C(x) | x) in the first seed ({view.where()}). The promise is about its mean over "
        "x; shortfall is the mean depth of its dips below 1−α, over all seeds.",
    )


def adaptivity(view: View) -> Drawn | None:
    if not any_value(rows := view.rows, "shortfall"):
        return None
    figure, (ssc, shortfall, size) = panels(3, 0.7 + 0.32 * len(rows), sharey=True)
    places, shades = range(len(rows)), [look_of(view, row).colour for row in rows]
    ssc.axvline(view.target, **nominal_line(view))
    for place, row in enumerate(rows):
        own = look_of(view, row)
        ssc.plot(row.mean("SSC_pooled"), place, **_POOLED, color=own.colour)
        ssc.plot(row.mean("SSC"), place, marker=own.shape, markersize=4.5, color=own.colour, ls="")
    for ax, name, digits in ((shortfall, "shortfall", 4), (size, "relative_avgC", 2)):
        values = [row.mean(name) for row in rows]
        bars = ax.barh(places, np.nan_to_num(values), color=shades, height=0.6)
        labels = [number(round(value, digits), digits) for value in values]
        ax.bar_label(bars, labels, padding=2, fontsize=7.5)
        ax.margins(x=0.3)
        ax.set_xlim(left=0)
        ax.xaxis.set_major_locator(MaxNLocator(3))
    ssc.set_xlabel("SSC (higher looks better)")
    name_rows(ssc, [name_of(view, row) for row in rows])
    ssc.margins(x=0.12)
    shortfall.set_xlabel("True shortfall (lower is better)")
    size.set_xlabel("avgC ÷ smallest possible")
    of_seeds = key("SSC, mean of seeds", marker="o", color=INK, ls="", ms=4)
    legend(figure, [of_seeds, key("SSC, pooled", **_POOLED, color=INK)])
    return Drawn(
        figure,
        "SSC beside the truth",
        f"With {view.where()}. Shortfall is the mean amount by which a row's true coverage lies "
        "below 1−α. SSC only estimates this from set sizes, and as a minimum over noisy groups it "
        "is biased down: even an adaptive method often has SSC below 1−α. The right panel divides "
        "avgC by that of the smallest sets that the true posterior allows at the same coverage.",
    )


def coverage_map(view: View) -> Drawn | None:
    shown = [(row, seen) for row in view.rows if (seen := row.first_seed())]
    if not shown:
        return None
    room = ROOM.get()
    points = np.column_stack([shown[0][1]["x1"], shown[0][1]["x2"]])
    spans = np.maximum(np.ptp(points, axis=0), 1e-3)
    # Features of very unlike ranges, such as age and income, cannot share one scale.
    units = spans if spans.max() > 4 * spans.min() else np.full(2, spans.max())
    nearest, near, extent = _nearest_rows(points, units)
    aspect = (extent[3] - extent[2]) / (extent[1] - extent[0]) * units[0] / units[1]
    across = min(len(shown), 2 if aspect < 0.8 or len(shown) == 4 else 3)
    across = min(5 if too_many(view) else across, room.across)
    image = (room.width or WIDTH) / WIDTH * 5.8 / max(across, 1.5)
    # Every image has the same extent. Sharing the axes as well would take long with many panels.
    figure, axes = panels(len(shown), 0.45 + aspect * image, across)
    # An image cannot be made lower, as a plot can, and the scale of colours needs room too.
    figure.set_figheight(1 + math.ceil(len(shown) / across) * (0.45 + aspect * image))
    target = view.target
    lowest = max(0, target - max(0.25, 2 * view.alpha))
    norm = TwoSlopeNorm(target, lowest, 1)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        picture = np.where(near, seen["true_coverage"][nearest], np.nan)
        # Red and blue print as the same grey, so stripes mark where coverage is well short.
        stripes = (picture < target - view.alpha / 2) & _STRIPES
        picture = np.where(stripes, -1, np.maximum(picture, lowest + 1e-3))
        ax.imshow(
            picture,
            origin="lower",
            extent=extent,
            aspect="equal" if units[0] == units[1] else "auto",
            cmap=_STRIPED_SHADES,
            norm=norm,
            interpolation="none",
        )
        ax.set_facecolor("#b8b8b8")
        ax.label_outer()
        name = name_of(view, row, 18 if across > 3 else 24)
        title = f"{name}\nmean shortfall {row.mean('shortfall'):.4f}"
        ax.set_title(title, fontsize=7 if across > 3 or room.width else 9)
    scale = ScalarMappable(norm, _SHADES)
    place: dict[str, Any] = {"location": "top", "pad": 0.12 / figure.get_figheight(), "aspect": 40}
    bar = figure.colorbar(scale, ax=axes, label="True coverage", extend="min", **place)
    bar.set_ticks([lowest, target, 1], labels=[f"{lowest:.2g}", f"{target:g}", "1"])
    label_axes(figure, "First feature", "Second feature")
    return Drawn(
        figure,
        "Where coverage falls short",
        f"P(Y ∈ C(x) | x) in the first seed ({view.where()}): red is below 1−α, white at it and "
        f"blue above. Stripes mark coverage below {target - view.alpha / 2:g}. Each point takes "
        "the value of the nearest test row; grey has none near.",
    )


def _nearest_rows(points: Floats, units: Floats) -> tuple[Ints, Bools, _Extent]:
    """For a raster over the points: the nearest one, whether it is close, and the extent."""
    reach = _NEAR * units
    (left, bottom), (right, top) = points.min(axis=0) - reach, points.max(axis=0) + reach
    raster = np.meshgrid(np.linspace(left, right, _PIXELS), np.linspace(bottom, top, _PIXELS))
    distance, nearest = KDTree(points / units).query(np.stack(raster, axis=-1) / units)
    return nearest, distance <= _NEAR, (left, right, bottom, top)
