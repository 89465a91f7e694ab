"""How a method is marked, and the legend that names whatever was drawn with a label.

A mark's shape says which method it is, and its fill what came of its promise.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...core.quantity import Quantity
from ...inference.findings import Estimate, SummaryRow, grouped
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..view import View
from ..words.findings import level_name
from .lettering import inches, text, wrapped
from .panels import GREY, INK, TARGET

OWN_TARGET = "the method’s own target"
_Placed = tuple[Estimate, float, "Look"]
_COLOURBLIND = sns.color_palette("colorblind").as_hex()
# Grey marks what belongs to no method and yellow is faint on white, so they come last.
PALETTE = tuple(_COLOURBLIND[place] for place in (0, 2, 1, 4, 3, 9, 5, 6, 7, 8))
USUAL = {"lac": 0, "aps": 1, "naive": 2, "absolute": 0, "cqr": 1}  # the same in every study
# Each can be half filled. With eleven, shape and colour repeat together only after 110 methods.
_SHAPES = "os^DvP*<>dp"
DASHES = (
    "solid",
    (0, (5, 1.2)),
    (0, (1, 1)),
    (0, (5, 1, 1, 1)),
    (0, (2.5, 1)),
    (0, (4, 1, 1, 1, 1, 1)),
)


@dataclass(frozen=True)
class Fill:
    label: str
    style: str
    crossed: bool = False


KEPT = Fill("promise kept", "full")
UNDECIDED = Fill("undecided", "left")
BROKEN = Fill("promise broken", "full", crossed=True)
UNPROMISED = Fill("no promise", "none")
MISSED = Fill("no promise, misses its target", "none", crossed=True)
FILLS = KEPT, UNDECIDED, BROKEN, UNPROMISED, MISSED


@dataclass(frozen=True)
class Look:
    """What tells a method from the others, with or without colour."""

    colour: str
    shape: str
    dashes: Any
    fill: Fill

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": 1.1}

    def layers(self, size: float) -> list[dict[str, Any]]:
        """Of its marker: the shape, and perhaps a cross over it."""
        shape = {
            "marker": self.shape,
            "markersize": size,
            "color": self.colour,
            "fillstyle": "left" if self.fill.style == "left" else "full",
            "markerfacecolor": "white" if self.fill.style == "none" else self.colour,
            "markerfacecoloralt": "white",
        }
        cross = {"marker": "x", "markersize": 1.6 * size, "color": INK}
        layers = [shape, cross] if self.fill.crossed else [shape]
        return [layer | {"linestyle": "none", "markeredgewidth": 0.9} for layer in layers]


def look_of(view: View, row: SummaryRow, fill: Fill | None = None) -> Look:
    """A method keeps its look for as long as its study lasts.

    The places of the usual methods are kept free, so that adding one later moves no other.
    """
    usual = {name: USUAL[name] for name in view.analysis.task.methods.defaults if name in USUAL}
    free = (place for place in itertools.count() if place not in usual.values())
    others = (own for own in view.analysis.manifest.methods_as_joined if own not in usual)
    place = (usual | dict(zip(others, free, strict=False)))[row.method]
    return Look(
        colour=PALETTE[place % len(PALETTE)],
        shape=_SHAPES[place % len(_SHAPES)],
        dashes=DASHES[place % len(DASHES)],
        fill=fill or _fill_of(row),
    )


def fill_for(promised: bool, verdict: str) -> Fill:
    if not promised:
        return MISSED if verdict == VIOLATED else UNPROMISED
    return {HOLDS: KEPT, VIOLATED: BROKEN}.get(verdict, UNDECIDED)


def _fill_of(row: SummaryRow) -> Fill:
    """A method that breaks any of its promises has not kept its word."""
    verdict = INCONCLUSIVE if row.undecided else row.verdict
    return BROKEN if row.broken else fill_for(row.promised, verdict)


def name_of(view: View, row: SummaryRow, width: int = 24, gap: str = "\n") -> str:
    """For a figure that has no markers to tell who promises nothing."""
    return text(view.name(row), width) + ("" if row.promised else f"{gap}(no promise)")


def nominal_line(view: View) -> dict[str, Any]:
    return TARGET | {"label": f"1−α = {view.target:g}"}


def targets(rows: Iterable[SummaryRow], quantity: Quantity, means: bool = True) -> dict[float, str]:
    """The levels against which a quantity is read, with their names.

    A probable claim is about single seeds, so its level says nothing about `means`.
    """
    return {
        finding.target: level_name(finding)
        for row in rows
        for finding in (row.overall[1:] if row.promises_less else row.overall)
        if finding.claim.quantity == (quantity.near or quantity.name)
        and not (means and finding.claim.delta)
    }


def mark(
    ax: Axes, points: Iterable[tuple[float, float, Look]], size: float = 5.5, **more: Any
) -> None:
    for look, own in grouped(points, lambda point: point[2]).items():
        x, y, _ = zip(*own, strict=True)
        for layer in look.layers(size):
            ax.plot(x, y, **layer, **more, label=look.fill.label, zorder=3)


def lines(ax: Axes, view: View, points: Iterable[tuple[float, float, SummaryRow]]) -> None:
    """A line for each method, from left to right."""
    finite = (point for point in points if math.isfinite(point[1]))
    for own in grouped(finite, lambda point: point[2].method).values():
        x, y, rows = zip(*sorted(own, key=lambda point: point[0]), strict=True)
        looks = [look_of(view, row) for row in rows]
        if len(own) > 1:
            ax.plot(x, y, **looks[0].line)
        mark(ax, zip(x, y, looks, strict=True), 5 if len(own) <= 12 else 3)


def with_bar(mean: Estimate) -> Estimate:
    return replace(mean, lower=mean.value - 2 * mean.error, upper=mean.value + 2 * mean.error)


def bars(ax: Axes, means: Iterable[_Placed], upright: bool = True) -> None:
    """At each place, two standard errors to either side of the mean."""
    each = [(with_bar(mean), at, look) for mean, at, look in means]
    _between_bounds(ax.vlines if upright else ax.hlines, each)


def _between_bounds(draw: Callable[..., object], shown: Sequence[_Placed]) -> None:
    each = ((at, own.lower, own.upper, look.colour) for own, at, look in shown)
    if bounded := [bar for bar in each if math.isfinite(bar[1] + bar[2])]:
        at, low, high, shades = zip(*bounded, strict=True)
        draw(at, low, high, colors=list(shades), linewidth=1.1)


def dots(ax: Axes, shown: Sequence[_Placed]) -> None:
    """A dot at each estimate and place, on a bar between its bounds where it has any."""
    _between_bounds(ax.hlines, shown)
    mark(ax, [(x.value, y, look) for x, y, look in shown])
    for estimate, place, _ in shown:
        if math.isinf(estimate.value):
            note(ax, place, "infinite")


def note(ax: Axes, place: float, words: str) -> None:
    """In place of a value that has no position on the x axis."""
    where = ax.get_yaxis_transform()
    ax.text(0.98, place, words, ha="right", va="center", fontsize=7.5, transform=where)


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


def bar_keys(rows: Sequence[SummaryRow], upright: bool) -> list[Key]:
    style: dict[str, Any] = {"ls": "none", "marker": "|", "ms": 9, "mew": 1.2} if upright else {}
    bar = key("± 2 standard errors", color=GREY, linewidth=1.2, **style)
    return [bar] if any(row.seeds > 1 for row in rows) else []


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
