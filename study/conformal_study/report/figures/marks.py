"""Lines per method, with markers that give the verdict."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..style import (
    INK,
    key,
)

_MARKERS = {HOLDS: "o", VIOLATED: "X", INCONCLUSIVE: "D"}


def marker(verdict: str, colour: str, size: float = 4.5) -> dict[str, Any]:
    return {
        "marker": _MARKERS[verdict],
        "markersize": size * {VIOLATED: 1.6, INCONCLUSIVE: 0.8, HOLDS: 1}[verdict],
        "markeredgewidth": 0.9 if verdict == INCONCLUSIVE else 0,
        "markerfacecolor": "white" if verdict == INCONCLUSIVE else colour,
        "color": colour,
        "linestyle": "none",
    }


def verdict_keys(rows: pd.DataFrame) -> list[Any]:
    return [
        key(verdict, **marker(verdict, INK)) for verdict in _MARKERS if verdict in set(rows.verdict)
    ]


def lines(
    ax: Axes, rows: pd.DataFrame, x: str, y: str, colour: dict[str, str], marked: bool
) -> None:
    for method, own in rows[np.isfinite(rows[y])].groupby("method", sort=False):
        size = 4.5 if len(own) <= 12 else 2.8
        sns.lineplot(own, x=x, y=y, color=colour[method], estimator=None, linewidth=1.1, ax=ax)
        for verdict, points in own.groupby("verdict") if marked else [(HOLDS, own)]:
            ax.plot(
                points[x], points[y], **marker(verdict, colour[method], size if marked else 2.5)
            )
    ax.set(xlabel="", ylabel="")
