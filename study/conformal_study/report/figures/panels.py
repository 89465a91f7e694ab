"""The panels of a figure, and their axes."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .lettering import ROOM, wrapped
from .style import LABEL_SIZE, WIDTH, ShownFigure

_LOWEST_SHARE = 0.7  # of its usual height, in a narrow figure


def panels(
    count: int, height: float, most_columns: int = 4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of even length; `height` is that of one row."""
    room = ROOM.get()
    rows = math.ceil(count / min(most_columns, room.across))
    columns = math.ceil(count / rows)
    width = room.width or (WIDTH if columns > 1 else 0.7 * WIDTH)
    height *= min(1, max(_LOWEST_SHARE, width / WIDTH)) if room.width else 1
    figure = ShownFigure(figsize=(width, 0.6 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def one_row_of_four(count: int) -> int:
    """The most columns for panels that are narrow enough to stand four in a row."""
    return 4 if count == 4 else 3


def panel_table(
    bands: int, count: int, height: float, most_columns: int, **sharing: Any
) -> tuple[Figure, list[list[Axes]]]:
    """Bands of `count` panels, one below the other. What does not fit across goes on below all."""
    blocks = math.ceil(count / min(most_columns, ROOM.get().across))
    across = math.ceil(count / blocks)
    figure, axes = panels(blocks * bands * across, height, across, **sharing)
    table = [
        [axes[(i // across * bands + band) * across + i % across] for i in range(blocks * across)]
        for band in range(bands)
    ]
    for unused in range(count, blocks * across):
        table[-1][unused - across].tick_params(labelbottom=True)
        for band in table:
            band[unused].remove()
    return figure, [band[:count] for band in table]


def starts_a_row(ax: Axes) -> bool:
    place = ax.get_subplotspec()
    return place is not None and place.is_first_col()


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)


def round_ticks(axis: Axis, steps: int = 4) -> None:
    axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))


def label_axes(figure: Figure, x: str, y: str = "") -> None:
    if x:
        figure.supxlabel(wrapped(x, LABEL_SIZE, figure.get_figwidth() - 0.1), fontsize=LABEL_SIZE)
    if y:
        figure.supylabel(y, fontsize=LABEL_SIZE)


def trim(figure: Figure) -> None:
    """Spare each drawing the ticks that have no labels, and the placing of empty axis labels."""
    for ax in figure.axes:
        for axis, side in ((ax.xaxis, "bottom"), (ax.yaxis, "left")):
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)
                if not axis.get_tick_params().get(f"label{side}", True):
                    axis.set_visible(False)
