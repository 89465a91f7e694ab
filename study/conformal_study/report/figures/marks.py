"""How a method is marked: its shape says which it is, and its fill what came of its promise."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...core.claims import nominal
from ...inference.verdict import HOLDS, VIOLATED
from ..view import View
from .style import INK, Key, Look, key, text

NEAR_TARGET = ("coverage", "SSC", "worst_slab", "worst_window")  # metrics to read against 1−α
OWN_TARGET: dict[str, Any] = {"color": INK, "linestyle": (0, (1, 1.2)), "linewidth": 1.1}
OWN_TARGET_LABEL = "the method’s own target"


@dataclass(frozen=True)
class Standing:
    label: str
    fill: str
    crossed: bool = False


KEPT = Standing("promise kept", "full")
UNDECIDED = Standing("undecided", "left")
BROKEN = Standing("promise broken", "full", crossed=True)
UNPROMISED = Standing("no promise", "none")
SHORT = Standing("no promise, covers too little", "none", crossed=True)


def standing(promised: bool, verdict: str) -> Standing:
    if not promised:
        return SHORT if verdict == VIOLATED else UNPROMISED
    return {HOLDS: KEPT, VIOLATED: BROKEN}.get(verdict, UNDECIDED)


def with_standing(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """Summary rows. One that covers overall but breaks another promise has not kept its word."""
    verdicts = rows.verdict.mask(rows.index.isin(view.analysis.broken.index), VIOLATED)
    return rows.assign(standing_=list(map(standing, rows.promise != "none", verdicts)))


def name_of(row: Any, width: int = 24) -> str:
    """For a figure that has no markers to tell who promises nothing."""
    return text(row.method, width) + "\n(no promise)" * (row.promise == "none")


def has_own_target(row: Any) -> bool:
    return not np.isclose(row.target, nominal(row.alpha))


def mark(
    ax: Axes, x: Any, y: Any, standings: Iterable[Standing], look: Look, size: float = 5.5
) -> None:
    points = list(zip(x, y, standings, strict=True))
    for kind in dict.fromkeys(kind for *_, kind in points):
        places = np.transpose([point[:2] for point in points if point[2] == kind])
        for layer in _layers(kind, look, size):
            ax.plot(*places, **layer, zorder=3)


def _layers(kind: Standing, look: Look, size: float) -> list[dict[str, Any]]:
    shape = {
        "marker": look.shape,
        "markersize": size,
        "color": look.colour,
        "fillstyle": "left" if kind.fill == "left" else "full",
        "markerfacecolor": "white" if kind.fill == "none" else look.colour,
        "markerfacecoloralt": "white",
    }
    cross = {"marker": "x", "markersize": 1.6 * size, "color": INK}
    layers = [shape, cross] if kind.crossed else [shape]
    return [layer | {"linestyle": "none", "markeredgewidth": 0.9} for layer in layers]


def standing_keys(standings: Iterable[Standing]) -> list[Key]:
    drawn, plain = set(standings), Look("#666666", "o", "solid")
    return [
        (tuple(key("", **layer)[0] for layer in _layers(kind, plain, 5.5)), kind.label)
        for kind in (KEPT, UNDECIDED, BROKEN, UNPROMISED, SHORT)
        if kind in drawn
    ]


def method_keys(rows: pd.DataFrame, look: dict[str, Look], joined: bool = True) -> list[Key]:
    keys = []
    for method, promises in rows.groupby("method", sort=False).promise:
        own, kind = look[str(method)], UNPROMISED if (promises == "none").all() else KEPT
        line = {"linestyle": own.dashes if joined else "none", "linewidth": 1.1}
        keys.append(key(text(method, 30), **_layers(kind, own, 5)[0] | line))
    return keys


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str, look: dict[str, Look]) -> None:
    """A line per method along the scale `x`. The rows have their `standing`."""
    rows = rows[np.isfinite(rows[y])]
    xs, ys, standings = (rows[name].to_numpy() for name in (x, y, "standing_"))
    for method, positions in rows.groupby("method", sort=False).indices.items():
        own, style = positions[np.argsort(xs[positions])], look[str(method)]
        if len(own) > 1:
            ax.plot(xs[own], ys[own], color=style.colour, linestyle=style.dashes, linewidth=1.1)
        mark(ax, xs[own], ys[own], standings[own], style, 5 if len(own) <= 12 else 3)


def dots(
    ax: Axes,
    places: Sequence[float],
    values: Any,
    bounds: tuple[Any, Any],
    rows: pd.DataFrame,
    look: dict[str, Look],
) -> None:
    """A separate dot for each row, on a bar between its bounds where it has any."""
    y, x, standings = np.asarray(places), np.asarray(values), rows.standing_.to_numpy()
    low, high = np.asarray(bounds)
    if (barred := np.isfinite(low + high)).any():
        shades = [look[method].colour for method in rows.method[barred]]
        ax.hlines(y[barred], low[barred], high[barred], colors=shades, linewidth=1.2)
    for method, own in rows.groupby("method", sort=False).indices.items():
        mark(ax, x[own], y[own], standings[own], look[str(method)])
    for place in y[np.isinf(x)]:
        note(ax, place, "infinite")


def note(ax: Axes, place: float, words: str) -> None:
    """In place of a value that has no position on the x axis."""
    where = ax.get_yaxis_transform()
    ax.text(0.98, place, words, ha="right", va="center", fontsize=7.5, transform=where)
