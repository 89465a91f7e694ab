"""Where methods are too many for a panel each, a figure gives each one a row of shaded cells."""

from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.arrays import Floats
from ...inference.verdict import is_beyond
from ..view import View
from ..words.findings import level_name, wrong_side
from .lettering import ROOM, text, with_remark
from .marks import legend
from .panels import INK, WIDTH, panels

_MOST_PANELS = 16


def too_many(view: View) -> bool:
    return len(view.rows) > _MOST_PANELS


def heat_map(
    view: View,
    values: Sequence[Floats],
    meaning: str,
    shades: str = "Blues",
    above: Sequence[str] = (),
) -> tuple[Figure, Axes]:
    """`above` names the first rows of `values` if they belong to no method."""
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


def against_targets(view: View, values: Sequence[Floats], meaning: str) -> tuple[Figure, Axes]:
    """With a dot in each cell that misses its method's target."""
    figure, ax = heat_map(view, values, meaning, "mako")
    aims = [row.aim for row in view.rows]
    missed = [is_beyond(aim.claim, own, aim.target) for aim, own in zip(aims, values, strict=True)]
    sides = {f"{wrong_side(aim)} {level_name(aim)}" for aim in aims}
    label = sides.pop() if len(sides) == 1 else "beyond its target"
    rows, columns = np.nonzero(missed)
    ax.plot(columns + 0.5, rows + 0.5, "o", ms=3, mfc="white", mec=INK, mew=0.5, label=label)
    legend(figure)
    return figure, ax


def name_columns(ax: Axes, names: Sequence[str], label: str) -> None:
    letters = min(50, 12 * ((ROOM.get().width or WIDTH) - 2))  # beside the names of the methods
    slant = 90 if sum(len(name) + 2 for name in names) > letters else 0
    ax.set_xticks(np.arange(len(names)) + 0.5, [text(n, 20, 1) for n in names], rotation=slant)
    ax.set_xlabel(label)
