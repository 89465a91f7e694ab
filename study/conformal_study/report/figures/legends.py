"""The legend above a figure, which names whatever was drawn with a label."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...core.quantity import Quantity
from ...inference.findings import SummaryRow, grouped
from ..view import View
from .lettering import inches, text, wrapped
from .marks import FILLS, KEPT, UNPROMISED, Look, look_of, targets
from .style import TARGET

Key = tuple[Any, str]  # what is drawn, and its label


def key(label: str, **style: Any) -> Key:
    return Line2D([], [], **style), label


def method_keys(view: View, rows: Sequence[SummaryRow], joined: bool = True) -> list[Key]:
    keys = []
    for own in grouped(rows, lambda row: row.method).values():
        look = look_of(view, own[0], KEPT if any(row.promised for row in own) else UNPROMISED)
        style = look.layers(5)[0] | (look.line if joined else {})
        keys.append(key(text(view.name(own[0]), 30), **style))
    return keys


def target_keys(rows: Sequence[SummaryRow], quantities: Iterable[Quantity]) -> list[Key]:
    names = dict.fromkeys(name for q in quantities for name in targets(rows, q).values())
    return [key(", ".join(names) if len(names) <= 3 else "targets", **TARGET)] if names else []


def legend(figure: Figure, first: Sequence[Key] = (), last: Sequence[Key] = ()) -> None:
    """The keys of what was drawn with a label stand between `first` and `last`."""
    if not (keys := [*first, *_keys_of_the_drawn(figure), *last]):
        return
    size, width = matplotlib.rcParams["legend.fontsize"], figure.get_figwidth()
    longest = (width / 2 if len(keys) > 4 else width) - 0.52  # many keys need two columns
    handles, labels = [own for own, _ in keys], [wrapped(own, size, longest) for _, own in keys]
    each = [0.49 + inches(label, size) for label in labels]
    for rows in range(1, len(keys) + 1):  # the fewest with which the columns fit side by side
        columns = math.ceil(len(keys) / rows)
        if sum(map(max, np.array_split(each, columns))) <= width:
            break
    spacing = {"handlelength": 2.6, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, frameon=False, **spacing
    )
    breaks = np.array_split([label.count("\n") for label in labels], columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows + 0.13 * max(map(sum, breaks)))


def _keys_of_the_drawn(figure: Figure) -> list[Key]:
    """The fills come first, in a shape and colour that belong to no method."""
    drawn: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        drawn |= zip(labels, handles, strict=True)
    keys: list[Key] = []
    for fill in FILLS:
        if drawn.pop(fill.label, None):
            layers = Look(colour="#666666", shape="o", dashes="solid", fill=fill).layers(5.5)
            keys.append((tuple(Line2D([], [], **layer) for layer in layers), fill.label))
    return keys + [(handle, label) for label, handle in drawn.items()]
