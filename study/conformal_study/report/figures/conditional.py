"""Figures of true conditional coverage, for sources that know their own law."""

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from ...core.arrays import Bools, Floats, Ints
from ..style import INK, TARGET, Drawn, colours, key, label_axes, legend, panels
from ..view import View
from ..words import number
from .marks import name_of

_PIXELS = 260


def adaptivity(view: View) -> Drawn | None:
    rows, colour = view.rows, colours(view.analysis.manifest.methods)
    if all(np.isnan(row.shortfall) for row in rows):
        return None
    figure, (ssc, shortfall, size) = panels(3, 0.7 + 0.32 * len(rows), sharey=True)
    places, shades = range(len(rows)), [colour[row.method] for row in rows]
    ssc.axvline(view.target, **TARGET)
    ssc.scatter(
        [row.SSC_pooled for row in rows], places, marker="s", s=50, c="white", edgecolors=shades
    )
    ssc.scatter([row.SSC for row in rows], places, s=18, c=shades)
    for ax, name, digits in ((shortfall, "shortfall", 4), (size, "relative_avgC", 2)):
        values = [getattr(row, name) for row in rows]
        bars = ax.barh(places, np.nan_to_num(values), color=shades, height=0.6)
        ax.bar_label(
            bars,
            [number(round(value, digits), digits) for value in values],
            padding=2,
            fontsize=7.5,
        )
        ax.margins(x=0.3)
        ax.set_xlim(left=0)
        ax.xaxis.set_major_locator(MaxNLocator(3))
    ssc.set(xlabel="SSC (higher looks better)", ylim=(len(rows) - 0.4, -0.6))
    ssc.set_yticks(places, [name_of(row) for row in rows])
    ssc.margins(x=0.12)
    shortfall.set_xlabel("True shortfall (lower is better)")
    size.set_xlabel("avgC ÷ smallest possible")
    dot = {"color": INK, "linestyle": "none"}
    keys = [key("SSC, mean of seeds", marker="o", markersize=4, **dot)]
    keys += [key("SSC, pooled", marker="s", markerfacecolor="white", **dot), key("1−α", **TARGET)]
    legend(figure, keys)
    return Drawn(
        figure,
        "SSC beside the truth",
        f"With {view.where()}. Shortfall is the mean amount by which a row's true coverage lies "
        "below 1−α. SSC only estimates this from set sizes, and as a minimum over noisy groups it "
        "is biased down: even an adaptive method often has SSC below 1−α. The right panel divides "
        "avgC by that of the smallest sets that the true posterior allows at the same coverage.",
    )


def coverage_map(view: View) -> Drawn | None:
    shown = [(row, seen) for row in view.rows if (seen := view.analysis.first_seed(row.Index))]
    if not shown:
        return None
    points = np.column_stack([shown[0][1]["x1"], shown[0][1]["x2"]])
    nearest, near, extent = _nearest_rows(points)
    aspect = (extent[3] - extent[2]) / (extent[1] - extent[0])
    across = min(len(shown), 2 if aspect < 0.8 or len(shown) == 4 else 3)
    figure, axes = panels(
        len(shown), 0.45 + aspect * 5.8 / max(across, 1.5), across, sharex=True, sharey=True
    )
    target = view.target
    norm = TwoSlopeNorm(target, max(0, target - max(0.25, 2 * view.alpha)), 1)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        picture = np.where(near, seen["true_coverage"][nearest], np.nan)
        image = ax.imshow(
            picture, origin="lower", extent=extent, cmap="RdBu", norm=norm, interpolation="nearest"
        )
        ax.set(title=f"{name_of(row)}\nmean shortfall {row.shortfall:.4f}", facecolor="#b8b8b8")
        if (picture < target - view.alpha / 2).any():  # red and blue are the same grey in print
            short = np.nan_to_num(picture, nan=1) < target - view.alpha / 2
            ax.contourf(short, [0.5, 2], colors="none", hatches=["////"], extent=extent)
    bar = figure.colorbar(image, ax=axes, label="True coverage", extend="min", shrink=0.85)
    bar.set_ticks([norm.vmin, target, 1], labels=[f"{norm.vmin:.2g}", f"{target:g}", "1"])  # type: ignore[list-item]
    label_axes(figure, "First feature", "Second feature")
    return Drawn(
        figure,
        "Where coverage falls short",
        f"P(Y ∈ C(x) | x) in the first seed ({view.where()}): red is below 1−α, white at it and "
        f"blue above. Hatching marks coverage below {target - view.alpha / 2:g}. Each point takes "
        "the value of the nearest test row; grey has none near.",
        first_seed=True,
    )


def _nearest_rows(points: Floats) -> tuple[Ints, Bools, tuple[float, float, float, float]]:
    """For a raster over the points: the nearest one, whether it is close, and the extent."""
    reach = 0.04 * max(float(np.ptp(points, axis=0).max()), 1e-3)
    (left, bottom), (right, top) = points.min(axis=0) - reach, points.max(axis=0) + reach
    raster = np.meshgrid(np.linspace(left, right, _PIXELS), np.linspace(bottom, top, _PIXELS))
    distance, nearest = KDTree(points).query(np.stack(raster, axis=-1))
    return nearest, distance <= reach, (left, right, bottom, top)
