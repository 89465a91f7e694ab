"""Where methods are too many for a panel each, a figure gives each one a row of shaded cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...core.arrays import Floats
from ...inference.verdict import is_beyond
from ..view import View
from ..words.findings import level_name, wrong_side
from .lettering import text, with_remark
from .room import room
from .style import INK, TARGET, WIDTH, key, legend, panels

_MOST_PANELS = 16


def too_many(view: View) -> bool:
    return len(view.rows) > _MOST_PANELS


def shares(
    view: View, values: Sequence[Floats], meaning: str, above: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """`above` names the first rows of `values` if they belong to no method."""
    return _heat_map(view, values, meaning, "Blues", above)


def against_targets(view: View, values: Sequence[Floats], meaning: str) -> tuple[Figure, Axes]:
    figure, ax = _heat_map(view, values, meaning, "mako", ())
    aims = [row.aim for row in view.rows]
    missed = [is_beyond(aim.claim, own, aim.target) for aim, own in zip(aims, values, strict=True)]
    sides = {f"{wrong_side(aim)} {level_name(aim)}" for aim in aims}
    rows, columns = np.nonzero(missed)
    dot: dict[str, Any] = {
        "marker": "o",
        "markersize": 3,
        "mfc": "white",
        "mec": INK,
        "mew": 0.5,
        "ls": "none",
    }
    ax.plot(columns + 0.5, rows + 0.5, **dot)
    legend(figure, [key(sides.pop() if len(sides) == 1 else "beyond its target", **dot)])
    return figure, ax


def name_columns(ax: Axes, names: Sequence[str], label: str) -> None:
    letters = min(50, 12 * ((room().width or WIDTH) - 2))  # beside the names of the methods
    slant = 90 if sum(len(name) + 2 for name in names) > letters else 0
    ax.set_xticks(np.arange(len(names)) + 0.5, [text(n, 20, 1) for n in names], rotation=slant)
    ax.set_xlabel(label)


def coverage_axis(figure: Figure, ax: Axes, view: View, edges: Floats, label: str) -> None:
    """For columns that are the bins between `edges`."""
    columns = np.arange(len(edges))
    ticks = np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(edges[0], edges[-1]))
    ticks = ticks[(edges[0] <= ticks) & (ticks <= edges[-1])]
    ax.set_xticks(np.interp(ticks, edges, columns), [f"{tick:g}" for tick in ticks])
    ax.set_xlabel(label)
    ax.axvline(float(np.interp(view.target, edges, columns)), **TARGET)
    legend(figure, [key(f"1−α = {view.target:g}", **TARGET)])


def _heat_map(
    view: View, values: Sequence[Floats], meaning: str, shades: str, above: Sequence[str]
) -> tuple[Figure, Axes]:
    names = [*above]
    for row in view.rows:
        name = text(view.name(row), 34, 1)
        names.append(name if row.promised else with_remark(name, "no promise"))
    figure, (ax,) = panels(1, 0.8 + 0.13 * len(names))
    scale = ax.inset_axes((0, 1 + 0.1 / figure.get_figheight(), 1, 0.12 / figure.get_figheight()))
    sns.heatmap(
        np.array(values),
        cmap=shades,
        xticklabels=False,
        yticklabels=False,
        cbar_ax=scale,
        cbar_kws={"location": "top", "label": meaning},
        ax=ax,
    )
    ax.set_yticks(np.arange(len(names)) + 0.5, names, fontsize=7)
    ax.tick_params(left=False)
    return figure, ax
