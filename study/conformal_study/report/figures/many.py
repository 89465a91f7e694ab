"""Where methods are too many for a panel each, a figure gives each one a row of shaded cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.arrays import Floats
from ..style import INK, TARGET, key, legend, panels, text
from ..view import View

_MOST_PANELS = 16


def too_many(view: View) -> bool:
    return len(view.rows) > _MOST_PANELS


def shares(
    view: View, edges: Floats, values: Sequence[Floats], meaning: str, above: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """`above` names the first rows of `values` if they belong to no method."""
    return _shaded(view, edges, values, meaning, "Blues", above)


def coverages(view: View, edges: Floats, values: Sequence[Floats]) -> tuple[Figure, Axes]:
    figure, ax = _shaded(view, edges, values, "Coverage", "viridis", ())
    rows, columns = np.nonzero(np.array(values) < view.target)
    dot: dict[str, Any] = {
        "marker": "o",
        "markersize": 3,
        "mfc": "white",
        "mec": INK,
        "mew": 0.5,
        "ls": "none",
    }
    ax.plot((edges[columns] + edges[columns + 1]) / 2, rows, **dot)
    legend(figure, [key(f"below 1−α = {view.target:g}", **dot)])
    return figure, ax


def name_columns(ax: Axes, names: Sequence[str], label: str) -> None:
    slant = 90 if sum(len(name) + 2 for name in names) > 50 else 0
    ax.set_xticks(np.arange(len(names)) + 0.5, [text(n, 20, 1) for n in names], rotation=slant)
    ax.set_xlabel(label)


def mark_target(figure: Figure, ax: Axes, view: View) -> None:
    ax.axvline(view.target, **TARGET)
    legend(figure, [key(f"1−α = {view.target:g}", **TARGET)])


def _shaded(
    view: View,
    edges: Floats,
    values: Sequence[Floats],
    meaning: str,
    shades: str,
    above: Sequence[str],
) -> tuple[Figure, Axes]:
    names = [*above]
    names += [
        text(row.method, 26, 1) + " (no promise)" * (row.promise == "none") for row in view.rows
    ]
    figure, (ax,) = panels(1, 0.8 + 0.13 * len(names))
    extent = (edges[0], edges[-1], len(names) - 0.5, -0.5)
    image = ax.imshow(values, shades, aspect="auto", interpolation="none", extent=extent)
    ax.set_yticks(range(len(names)), names, fontsize=7)
    ax.tick_params(left=False)
    scale = ax.inset_axes((0, 1 + 0.1 / figure.get_figheight(), 1, 0.12 / figure.get_figheight()))
    figure.colorbar(image, scale, location="top", label=meaning)
    return figure, ax
