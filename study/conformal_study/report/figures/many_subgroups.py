"""The distribution of coverage over a column with many values, such as the series of a panel."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy.special import bdtr

from ...core.arrays import Floats
from ...core.claims import SUBGROUP
from ...inference.findings import Finding
from ...inference.groups import besides_horizons, lowest_first
from ..view import View
from .lettering import text
from .looks import colours
from .room import room
from .style import INK, TARGET, Drawn, key, label_axes, legend, panels
from .subgroups import MOST_SHOWN

_BINS, _MOST_NAMED = 30, 3


def many_subgroups(view: View) -> Drawn | None:
    first = view.rows[0]
    sizes = Counter(own.claim.grouping for own in besides_horizons(first))
    if max(sizes.values(), default=0) <= MOST_SHOWN:
        return None
    column, colour = max(sizes, key=sizes.__getitem__), colours(view.analysis.manifest)
    each = [
        lowest_first(own for own in row.about(SUBGROUP) if own.claim.grouping == column)
        for row in view.rows
    ]
    edges = _edges(min(view.target - 0.01, *(own[0].mean.value for own in each)), each[0])
    figure, axes = panels(len(each), 1.7, 2 if len(each) == 4 else 3, sharex=True, sharey=True)
    chance: dict[str, Any] = {"color": INK, "linewidth": 0.7}
    for ax, row, own in zip(axes, view.rows, each, strict=True):
        counts = np.histogram([finding.mean.value for finding in own], edges)[0]
        ax.stairs(counts, edges, fill=True, color=colour[row.method])
        if row.cell.one_series:
            ax.stairs(_by_chance(own, edges, view.target), edges, **chance)
        ax.axvline(view.target, **TARGET)
        worst = [f"{text(one.group, 14, 1)}: {one.mean.value:.2f}" for one in own[:_MOST_NAMED]]
        names = "\n".join(["lowest", *worst])
        if room().width:  # a narrow panel has no empty corner
            ax.set_xlabel(names, fontsize=7)
        else:
            ax.text(0.03, 0.97, names, transform=ax.transAxes, va="top", fontsize=7)
        ax.set_title(text(view.name(row), 30))
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    keys = [key(f"1−α = {view.target:g}", **TARGET)]
    caption = f"Coverage in each of the {sizes[column]:,} values of {column} ({view.where()})."
    if first.cell.one_series:
        keys.append(key("by chance alone", **chance))
        caption += " The outline is what chance would give if each row were covered with 1−α."
    legend(figure, keys)
    label_axes(figure, "Coverage", "Number of subgroups")
    return Drawn(figure, f"Coverage over the values of {column}", caption)


def _edges(lowest: float, findings: Sequence[Finding]) -> Floats:
    """Coverage moves in steps of one row, so each bin is a whole number of those steps wide."""
    rows = int(np.median([finding.rows for finding in findings]))
    step = 1 / max(rows, 1)  # under weights, a subgroup may count for less than one row
    width = step * np.ceil((1 - lowest) / _BINS / step)
    edges = 1 + step / 2 - width * np.arange(np.ceil((1 + step - lowest) / width) + 1)
    return np.minimum(edges[::-1], 1)


def _by_chance(findings: Sequence[Finding], edges: Floats, target: float) -> Floats:
    sizes, counts = np.unique([finding.rows for finding in findings], return_counts=True)
    covered = np.minimum(np.floor(np.outer(edges, sizes)), sizes)
    below = np.where(covered < 0, 0, bdtr(np.maximum(covered, 0), sizes, target))
    return np.diff(below @ counts)
