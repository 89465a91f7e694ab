"""Figures of true conditional coverage, for sources that know their own law."""

import math
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from ...core.arrays import Bools, Floats, Ints
from ...inference.standing import any_value
from ..phrases import number
from ..view import View
from . import many
from .looks import looks
from .marks import name_of
from .room import room
from .style import INK, TARGET, WIDTH, Drawn, key, label_axes, legend, panels

_POOLED: dict[str, Any] = {"marker": "|", "markersize": 10, "markeredgewidth": 1.6, "ls": "none"}
_NARROW = 5  # inches, below which the scale of colours goes above the map
_PIXELS = 260
_STRIPES = np.add.outer(np.arange(_PIXELS), np.arange(_PIXELS)) % 7 == 0
_SHADES = sns.color_palette("RdBu", as_cmap=True)
_STRIPED_SHADES = _SHADES.with_extremes(under=INK)  # a stripe lies below the scale


def adaptivity(view: View) -> Drawn | None:
    rows, look = view.rows, looks(view.analysis.manifest)
    if not any_value(rows, "shortfall"):
        return None
    figure, (ssc, shortfall, size) = panels(3, 0.7 + 0.32 * len(rows), sharey=True)
    places, shades = range(len(rows)), [look[row.method].colour for row in rows]
    ssc.axvline(view.target, **TARGET)
    for place, row in enumerate(rows):
        own = look[row.method]
        ssc.plot(row.mean("SSC_pooled"), place, **_POOLED, color=own.colour)
        ssc.plot(row.mean("SSC"), place, marker=own.shape, markersize=4.5, color=own.colour, ls="")
    for ax, name, digits in ((shortfall, "shortfall", 4), (size, "relative_avgC", 2)):
        values = [row.mean(name) for row in rows]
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
    ssc.set_yticks(places, [name_of(view, row) for row in rows])
    ssc.margins(x=0.12)
    shortfall.set_xlabel("True shortfall (lower is better)")
    size.set_xlabel("avgC ÷ smallest possible")
    dot = {"color": INK, "linestyle": "none"}
    keys = [key("SSC, mean of seeds", marker="o", markersize=4, **dot)]
    keys += [key("SSC, pooled", **_POOLED, color=INK), key("1−α", **TARGET)]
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
    shown = [(row, seen) for row in view.rows if (seen := view.analysis.first_seed(row))]
    if not shown:
        return None
    points = np.column_stack([shown[0][1]["x1"], shown[0][1]["x2"]])
    nearest, near, extent = _nearest_rows(points)
    aspect = (extent[3] - extent[2]) / (extent[1] - extent[0])
    across = min(len(shown), 2 if aspect < 0.8 or len(shown) == 4 else 3)
    across = min(5 if many.too_many(view) else across, room().across)
    image = (room().width or WIDTH) / WIDTH * 5.8 / max(across, 1.5)
    narrow = (room().width or WIDTH) < _NARROW
    # Every image has the same extent. Sharing the axes as well would take long with many panels.
    figure, axes = panels(len(shown), 0.45 + aspect * image, across)
    if room().width:  # an image cannot be made lower, as a plot can
        rows = math.ceil(len(shown) / across)
        figure.set_figheight(0.6 + rows * (0.45 + aspect * image) + 0.4 * narrow)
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
            cmap=_STRIPED_SHADES,
            norm=norm,
            interpolation="none",
        )
        ax.set_facecolor("#b8b8b8")
        ax.label_outer()
        name = name_of(view, row, 18 if across > 3 else 24)
        title = f"{name}\nmean shortfall {row.mean('shortfall'):.4f}"
        ax.set_title(title, fontsize=7 if across > 3 or narrow else 9)
    scale = ScalarMappable(norm, _SHADES)
    shrink = min(0.85, 4 / figure.get_figheight())
    place: dict[str, Any] = {"shrink": shrink, "anchor": (0, 0.5 if shrink > 0.4 else 1)}
    if narrow:
        place = {"location": "top", "pad": 0.12 / figure.get_figheight()}
    bar = figure.colorbar(scale, ax=axes, label="True coverage", extend="min", **place)
    bar.set_ticks([lowest, target, 1], labels=[f"{lowest:.2g}", f"{target:g}", "1"])
    label_axes(figure, "First feature", "Second feature")
    return Drawn(
        figure,
        "Where coverage falls short",
        f"P(Y ∈ C(x) | x) in the first seed ({view.where()}): red is below 1−α, white at it and "
        f"blue above. Stripes mark coverage below {target - view.alpha / 2:g}. Each point takes "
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
