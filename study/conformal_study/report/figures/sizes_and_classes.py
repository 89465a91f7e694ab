"""Figures of test rows grouped by the size of their set or by class, pooled over seeds."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...core.arrays import Ints
from ...core.claims import CLASS
from ...metrics.measurement import POOLED_SHARE
from ..phrases import compact
from ..view import View
from .heat_maps import against_targets, heat_map, name_columns, too_many
from .lettering import text
from .marks import key, legend, look_of, name_of, nominal_line
from .panels import GREY, Drawn, label_axes, name_rows, panels

_MOST_GROUPS = 12


class _Covered(NamedTuple):
    """One group of test rows under one method."""

    name: str
    coverage: float
    rows: int
    few: bool = False  # too few to count towards SSC_pooled


def _by_size(view: View) -> tuple[list[str], list[Ints]]:
    """The sizes that occur, where many in ranges after 0 and 1, and each method's counts."""
    each = [view.analysis.tally.by_size[row.position] for row in view.rows]
    occurring = np.flatnonzero(np.sum(each, axis=(0, 2)))
    stop = occurring[-1] + 1
    edges = np.arange(stop + 1)
    if stop > _MOST_GROUPS:
        first = occurring[occurring > 1][0]
        spacing = np.geomspace if stop > 4 * first else np.linspace
        edges = np.unique([0, 1, 2, *spacing(first, stop, _MOST_GROUPS - 3).round().astype(int)])
    names = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in itertools.pairwise(edges)]
    return names, [np.add.reduceat(own[:stop], edges[:-1]) for own in each]


def _height(groups: int) -> float:
    return 0.7 + 0.17 * max(groups, 4)


def sizes(view: View) -> Drawn:
    names, counts = _by_size(view)
    shares = [own.sum(axis=1) / own.sum() for own in counts]
    if too_many(view):
        figure, ax = heat_map(view, shares, "Share of test rows")
        name_columns(ax, names, "Set size")
    else:
        figure, axes = panels(len(shares), _height(len(names)), 4, sharex=True, sharey=True)
        for ax, row, own in zip(axes, view.rows, shares, strict=True):
            ax.barh(range(len(names)), own, color=look_of(view, row).colour)
            ax.set_title(name_of(view, row))
        name_rows(axes[0], names)
        axes[0].xaxis.set_major_locator(MaxNLocator(3))
        axes[0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        label_axes(figure, "Share of test rows", "Set size")
    return Drawn(figure, "Set sizes", f"The sizes of all sets of all seeds ({view.where()}).")


def size_coverage(view: View) -> Drawn:
    return _strata(view, "Coverage by set size", "Set size")


def width_coverage(view: View) -> Drawn:
    quarters = " Quarter 1 holds a seed's narrowest intervals; equal widths stay together."
    return _strata(view, "Coverage by width", "Quarter", quarters)


def _strata(view: View, title: str, label: str, remark: str = "") -> Drawn:
    def strata(counts: Ints) -> list[_Covered]:
        rows = counts.sum(axis=1)
        few = rows < POOLED_SHARE * rows.sum()
        return [
            _Covered(name=names[at], coverage=counts[at, 1] / rows[at], rows=rows[at], few=few[at])
            for at in np.flatnonzero(rows[1:]) + 1
        ]

    names, each = _by_size(view)
    caption = (
        f"Pooled over seeds ({view.where()}). Empty {view.analysis.task.words.noun} always miss "
        f"and are left out. A group with under {POOLED_SHARE:.0%} of the rows does not count "
        f"towards SSC_pooled.{remark}"
    )
    return Drawn(_coverage(view, list(map(strata, each)), names[1:], label), title, caption)


def classes(view: View) -> Drawn:
    each = [
        [
            _Covered(name=own.group, coverage=own.mean.value, rows=own.rows)
            for own in row.about(CLASS)
        ]
        for row in view.rows
    ]
    names = list(dict.fromkeys(group.name for own in each for group in own))
    caption = (
        f"Pooled over seeds ({view.where()}). Only a classwise method promises 1−α in each class."
    )
    if len(names) > _MOST_GROUPS and too_many(view):
        lowest = sorted(itertools.chain(*each), key=lambda group: group.coverage)
        names = list(dict.fromkeys(group.name for group in lowest))[:_MOST_GROUPS]
        caption += f" The {_MOST_GROUPS} worst-served classes are shown."
    elif len(names) > _MOST_GROUPS:
        each = [sorted(own, key=lambda group: group.coverage)[:_MOST_GROUPS] for own in each]
        caption += f" Each method's {_MOST_GROUPS} worst-served classes are shown."
    return Drawn(_coverage(view, each, names, "Class"), "Coverage by class", caption)


def _coverage(view: View, each: Sequence[list[_Covered]], names: list[str], label: str) -> Figure:
    """A panel with each method's own groups, or a heat map that has a column for each name."""
    if not too_many(view):
        return _dot_panels(view, each, label)
    found = [{group.name: group.coverage for group in own} for own in each]
    values = [np.array([own.get(name, np.nan) for name in names or [""]]) for own in found]
    figure, ax = against_targets(view, values, "Coverage")
    name_columns(ax, names, label)
    return figure


def _dot_panels(view: View, each: Sequence[list[_Covered]], label: str) -> Figure:
    every, most = list(itertools.chain(*each)), max(map(len, each))
    longest = max((len(group.name) for group in every), default=0)
    across = 2 if longest > 9 else 3 if longest > 2 else 4
    ticks = [[f"{text(one.name, 20, 1)} ({compact(one.rows)})" for one in own] for own in each]
    alike = all(own == ticks[0] for own in ticks)
    figure, axes = panels(len(each), _height(most), across, sharex=True, sharey=alike)
    for ax, row, groups, names in zip(axes, view.rows, each, ticks, strict=True):
        look, places = look_of(view, row), range(len(groups))
        x, areas = [own.coverage for own in groups], [5 if own.few else 24 for own in groups]
        ax.axvline(view.target, **nominal_line(view))
        ax.hlines(places, view.target, x, color=look.colour, linewidth=1)
        ax.scatter(x, places, areas, color=look.colour, marker=look.shape, zorder=3, clip_on=False)
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.set_yticks(places, names)
        ax.set(title=name_of(view, row, 18), ylim=(most - 0.4, -0.6))
    few = key(f"under {POOLED_SHARE:.0%} of the rows", marker="o", color=GREY, ls="", ms=2.5)
    legend(figure, last=[few] if any(group.few for group in every) else [])
    label_axes(figure, "Coverage", f"{label} (test rows)")
    return figure
