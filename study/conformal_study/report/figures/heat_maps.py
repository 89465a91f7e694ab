"""Where methods are too many for a panel each, a figure gives each one a row of shaded cells."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.arrays import Floats
from ...inference.verdict import is_beyond
from ..view import View
from ..words.findings import level_name, wrong_side
from .lettering import ROOM, text, with_remark
from .marks import legend
from .panels import INK, WIDTH, name_rows, panels

_MOST_PANELS, _MOST_DOWN = 16, 5


def too_many(view: View) -> bool:
    return len(view.rows) > min(_MOST_PANELS, _MOST_DOWN * ROOM.get().across)


def heat_map(
    view: View,
    values: Sequence[Floats],
    meaning: str,
    edges: Floats | None = None,
    shades: str = "Blues",
) -> tuple[Figure, Axes]:
    """A row for each method, below any exact laws. Without `edges`, columns lie at 0, 1, 2, …"""
    names = ["the exact law"] * (len(values) - len(view.rows))
    for row in view.rows:
        name = text(view.name(row), 34, 1)
        names.append(name if row.promised else with_remark(name, "no promise"))
    figure, (ax,) = panels(1, 0.8 + 0.13 * len(names))
    edges = np.arange(len(values[0]) + 1) - 0.5 if edges is None else edges
    cells = ax.pcolormesh(edges, np.arange(len(names) + 1) - 0.5, np.array(values), cmap=shades)
    scale = ax.inset_axes((0, 1 + 0.1 / figure.get_figheight(), 1, 0.12 / figure.get_figheight()))
    figure.colorbar(cells, scale, location="top", label=meaning)
    name_rows(ax, names)
    ax.tick_params("y", left=False, labelsize=7)
    return figure, ax


def against_targets(view: View, values: Sequence[Floats], meaning: str) -> tuple[Figure, Axes]:
    """With a dot in each cell that misses its method's target."""
    figure, ax = heat_map(view, values, meaning, shades="mako")
    aims = [row.aim for row in view.rows]
    missed = [is_beyond(aim.claim, own, aim.target) for aim, own in zip(aims, values, strict=True)]
    sides = {f"{wrong_side(aim)} {level_name(aim)}" for aim in aims}
    label = sides.pop() if len(sides) == 1 else "beyond its target"
    rows, columns = np.nonzero(missed)
    ax.plot(columns, rows, "o", ms=3, mfc="white", mec=INK, mew=0.5, label=label)
    legend(figure)
    return figure, ax


def name_columns(ax: Axes, names: Sequence[str], label: str) -> None:
    letters = min(50, 12 * ((ROOM.get().width or WIDTH) - 2))  # beside the names of the methods
    slant = 90 if sum(len(name) + 2 for name in names) > letters else 0
    ax.set_xticks(range(len(names)), [text(n, 20, 1) for n in names], rotation=slant)
    ax.set_xlabel(label)
