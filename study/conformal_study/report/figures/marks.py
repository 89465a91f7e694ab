"""How a method is marked: its shape says which it is, and its fill what came of its promise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...core.quantity import Quantity
from ...inference.findings import Estimate
from ...inference.standing import Standing, Status, grouped
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..names import Name
from ..view import View
from ..words.findings import level_name
from .lettering import text
from .looks import Look
from .style import INK, TARGET, Key, key

OWN_TARGET: dict[str, Any] = {"color": INK, "linestyle": (0, (1, 1.2)), "linewidth": 1.1}
OWN_TARGET_LABEL = "the method’s own target"


@dataclass(frozen=True)
class Fill:
    label: str
    style: str
    crossed: bool = False


KEPT = Fill("promise kept", "full")
UNDECIDED = Fill("undecided", "left")
BROKEN = Fill("promise broken", "full", crossed=True)
UNPROMISED = Fill("no promise", "none")
SHORT = Fill("no promise, covers too little", "none", crossed=True)
MISSED = Fill("no promise, misses its target", "none", crossed=True)


def fill_for(promised: bool, verdict: str) -> Fill:
    if not promised:
        return SHORT if verdict == VIOLATED else UNPROMISED
    return {HOLDS: KEPT, VIOLATED: BROKEN}.get(verdict, UNDECIDED)


def fill_of(row: Standing) -> Fill:
    """A method that breaks any of its promises has not kept its word."""
    if row.status is Status.MISSED:
        return MISSED
    verdict = INCONCLUSIVE if row.status is Status.OPEN else row.verdict
    return BROKEN if row.broken else fill_for(row.promised, verdict)


def name_of(view: View, row: Standing, width: int = 24, gap: str = "\n") -> str:
    """For a figure that has no markers to tell who promises nothing."""
    return text(view.name(row), width) + ("" if row.promised else f"{gap}(no promise)")


def targets(rows: Iterable[Standing], quantity: Quantity, means: bool = True) -> dict[float, str]:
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


def target_keys(rows: Sequence[Standing], quantities: Iterable[Quantity]) -> list[Key]:
    names = dict.fromkeys(name for q in quantities for name in targets(rows, q).values())
    return [key(", ".join(names) if len(names) <= 3 else "targets", **TARGET)] if names else []


def mark(
    ax: Axes, x: Any, y: Any, fills: Iterable[Fill], look: Look, size: float = 5.5, **more: Any
) -> None:
    points = list(zip(x, y, fills, strict=True))
    for kind in dict.fromkeys(kind for *_, kind in points):
        places = np.transpose([point[:2] for point in points if point[2] == kind])
        for layer in _layers(kind, look, size):
            ax.plot(*places, **layer, **more, zorder=3)


def _layers(kind: Fill, look: Look, size: float) -> list[dict[str, Any]]:
    shape = {
        "marker": look.shape,
        "markersize": size,
        "color": look.colour,
        "fillstyle": "left" if kind.style == "left" else "full",
        "markerfacecolor": "white" if kind.style == "none" else look.colour,
        "markerfacecoloralt": "white",
    }
    cross = {"marker": "x", "markersize": 1.6 * size, "color": INK}
    layers = [shape, cross] if kind.crossed else [shape]
    return [layer | {"linestyle": "none", "markeredgewidth": 0.9} for layer in layers]


def fill_keys(fills: Iterable[Fill]) -> list[Key]:
    drawn, plain = set(fills), Look("#666666", "o", "solid", Name(""))
    return [
        (tuple(key("", **layer)[0] for layer in _layers(kind, plain, 5.5)), kind.label)
        for kind in (KEPT, UNDECIDED, BROKEN, UNPROMISED, SHORT, MISSED)
        if kind in drawn
    ]


def method_keys(rows: Sequence[Standing], look: dict[str, Look], joined: bool = True) -> list[Key]:
    keys = []
    for method, own in grouped(rows, lambda row: row.method).items():
        kind = KEPT if any(row.promised for row in own) else UNPROMISED
        line = {"linestyle": look[method].dashes if joined else "none", "linewidth": 1.1}
        keys.append(key(text(look[method].name, 30), **_layers(kind, look[method], 5)[0] | line))
    return keys


def lines(ax: Axes, points: Iterable[tuple[float, float, Standing]], look: dict[str, Look]) -> None:
    """A line for each method, from left to right."""
    finite = (point for point in points if math.isfinite(point[1]))
    for method, own in grouped(finite, lambda point: point[2].method).items():
        x, y, rows = zip(*sorted(own, key=lambda point: point[0]), strict=True)
        style = look[method]
        if len(own) > 1:
            ax.plot(x, y, color=style.colour, linestyle=style.dashes, linewidth=1.1)
        mark(ax, x, y, map(fill_of, rows), style, 5 if len(own) <= 12 else 3)


def dots(ax: Axes, shown: Sequence[tuple[float, Estimate, Fill, Look]]) -> None:
    """A dot at each place and estimate, on a bar between its bounds where it has any."""
    bars = [
        (y, x.lower, x.upper, look.colour)
        for y, x, _, look in shown
        if math.isfinite(x.lower + x.upper)
    ]
    if bars:
        at, low, high, shades = zip(*bars, strict=True)
        ax.hlines(at, low, high, colors=list(shades), linewidth=1.2)
    for look, own in grouped(shown, lambda dot: dot[3]).items():
        places, estimates, fills, _ = zip(*own, strict=True)
        mark(ax, [estimate.value for estimate in estimates], places, fills, look)
    for place, estimate, *_ in shown:
        if math.isinf(estimate.value):
            note(ax, place, "infinite")


def note(ax: Axes, place: float, words: str) -> None:
    """In place of a value that has no position on the x axis."""
    where = ax.get_yaxis_transform()
    ax.text(0.98, place, words, ha="right", va="center", fontsize=7.5, transform=where)
