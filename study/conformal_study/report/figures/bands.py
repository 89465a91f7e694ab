"""Figures of the first seed's intervals."""

import numpy as np

from ...core.arrays import Floats
from ...inference.standing import Standing
from ..view import View
from .lettering import text
from .looks import colours
from .marks import name_of
from .style import GREY, INK, TARGET, Drawn, key, label_axes, legend, panels


def _along_x(view: View, needed: str) -> list[tuple[Standing, dict[str, Floats]]]:
    """Per method, the first seed's test rows in order of their place on the x axis."""
    shown = []
    for row in view.rows:
        if needed in (seen := view.analysis.first_seed(row)):
            seen["x"] = seen["x1"] if "x1" in seen else seen["prediction"]
            order = np.argsort(seen["x"], kind="stable")
            shown.append((row, {name: values[order] for name, values in seen.items()}))
    return shown


def bands(view: View) -> Drawn | None:
    shown, colour = _along_x(view, "lower"), colours(view.analysis.manifest)
    if not shown:
        return None
    figure, axes = panels(len(shown), 2.0, 2 if len(shown) == 4 else 3, sharex=True, sharey=True)
    y, curve = shown[0][1]["y"], "x1" in shown[0][1]
    low, high = np.array([y.min(), y.max()]) + np.array([-0.1, 0.1]) * (np.ptp(y) or 1)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        x, lower, upper = seen["x"], seen["lower"], seen["upper"]
        drawn = np.clip(lower, low, high), np.clip(np.maximum(lower, upper), low, high)
        if curve:
            ax.fill_between(x, *drawn, color=colour[row.method], alpha=0.4, linewidth=0)
        else:  # with many features, neighbours on this axis have unrelated intervals
            ax.vlines(x, *drawn, color=colour[row.method], alpha=0.4, linewidth=1)
        missed = (seen["y"] < lower) | (seen["y"] > upper)
        ax.scatter(x[~missed], seen["y"][~missed], s=3, color=GREY, linewidths=0)
        ax.scatter(x[missed], seen["y"][missed], s=9, color=INK, marker="x", linewidths=0.6)
        endless = np.isinf(lower) & np.isinf(upper) if row.shape else np.isinf(upper)
        ax.set(
            title=text(view.name(row)) + (", infinite" if endless.any() else ""), ylim=(low, high)
        )
    dots = {"linestyle": "none", "markersize": 4}
    legend(
        figure,
        [
            key("covered", marker=".", color=GREY, **dots),
            key("missed", marker="x", color=INK, **dots),
        ],
    )
    label_axes(figure, "x" if curve else "Prediction", "y")
    caption = f"The first seed's test rows and their intervals ({view.where()})."
    return Drawn(figure, "The intervals of one seed", caption, first_seed=True)


def along_x(view: View) -> Drawn | None:
    shown, colour = _along_x(view, "true_coverage"), colours(view.analysis.manifest)
    if not shown:
        return None
    figure, axes = panels(len(shown), 1.9, 3 if len(shown) != 4 else 4, sharex=True, sharey=True)
    for ax, (row, seen) in zip(axes, shown, strict=True):
        ax.plot(seen["x"], seen["true_coverage"], color=colour[row.method], linewidth=0.8)
        ax.axhline(view.target, **TARGET)
        ax.set_title(f"{name_of(view, row)}\nmean shortfall {row.mean('shortfall'):.3f}")
    legend(figure, [key("1−α", **TARGET)])
    label_axes(figure, "x", "True coverage")
    return Drawn(
        figure,
        "True coverage along x",
        f"P(Y ∈ C(x) | x) in the first seed ({view.where()}). The promise is about its mean over "
        "x; shortfall is the mean depth of its dips below 1−α, over all seeds.",
        first_seed=True,
    )
