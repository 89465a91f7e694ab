"""Figures of test rows grouped by the size of their set or by class, pooled over seeds."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...core.arrays import Bools, Floats, Ints
from ...core.claims import CLASS
from ...inference.findings import Finding
from ...metrics.shared import POOLED_SHARE
from ..phrases import compact
from ..view import View
from . import many
from .lettering import text
from .looks import Look, colours, looks
from .marks import name_of
from .style import GREY, TARGET, Drawn, key, label_axes, legend, panels

_MOST_GROUPS = 12
# Of one method: the names of its groups, their coverage and rows, and all its rows.
_Groups = tuple[list[str], Floats, Ints, int]


def _size_groups(by_size: Ints, like: Ints | None = None) -> tuple[list[str], Ints]:
    """Sizes up to the largest that occurs in `like`; where many, in ranges after 0 and 1."""
    occurring = np.flatnonzero((by_size if like is None else like).sum(axis=1))
    stop = occurring[-1] + 1
    edges = np.arange(stop + 1)
    if stop > _MOST_GROUPS:
        first = occurring[occurring > 1][0]
        spacing = np.geomspace if stop > 4 * first else np.linspace
        edges = np.unique([0, 1, 2, *spacing(first, stop, _MOST_GROUPS - 3).round().astype(int)])
    names = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in itertools.pairwise(edges)]
    return names, np.add.reduceat(by_size[:stop], edges[:-1])


def _height(groups: int) -> float:
    return 0.7 + 0.17 * max(groups, 4)


def sizes(view: View) -> Drawn:
    rows, colour = view.rows, colours(view.analysis.manifest)
    by_size = [view.analysis.tally.by_size[row.position] for row in rows]
    together = np.sum(by_size, axis=0)
    grouped = [_size_groups(counts, like=together) for counts in by_size]
    caption = f"The sizes of all sets of all seeds ({view.where()})."
    if many.too_many(view):
        names, spread = grouped[0][0], [own.sum(axis=1) / own.sum() for _, own in grouped]
        figure, ax = many.shares(view, spread, "Share of test rows")
        many.name_columns(ax, names, "Set size")
        return Drawn(figure, "Set sizes", caption)
    figure, axes = panels(len(rows), _height(len(grouped[0][0])), sharex=True, sharey=True)
    for ax, row, (names, counts) in zip(axes, rows, grouped, strict=True):
        shares = counts.sum(axis=1) / counts.sum()
        sns.barplot(x=shares, y=names, color=colour[row.method], saturation=1, errorbar=None, ax=ax)
        ax.set_title(name_of(view, row))
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    axes[0].xaxis.set_major_locator(MaxNLocator(3))
    axes[0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    label_axes(figure, "Share of test rows", "Set size")
    return Drawn(figure, "Set sizes", caption)


def size_coverage(view: View) -> Drawn:
    return Drawn(_strata(view, "Set size"), "Coverage by set size", _strata_caption(view))


def width_coverage(view: View) -> Drawn:
    quarters = " Quarter 1 holds a seed's narrowest intervals; equal widths stay together."
    return Drawn(_strata(view, "Quarter"), "Coverage by width", _strata_caption(view) + quarters)


def _strata(view: View, name: str) -> Figure:
    groups, by_size = [], [view.analysis.tally.by_size[row.position] for row in view.rows]
    together = np.sum(by_size, axis=0)
    for own in by_size:
        names, counts = _size_groups(own, like=together)
        rows = counts.sum(axis=1)
        kept = np.flatnonzero(rows[1:]) + 1
        coverage = counts[kept, 1] / rows[kept]
        groups.append(([names[i] for i in kept], coverage, rows[kept], int(rows.sum())))
    if many.too_many(view):
        return _shaded(view, groups, names[1:], name)
    return _dot_panels(view, groups, f"{name} (test rows)")


def _strata_caption(view: View) -> str:
    return (
        f"Pooled over seeds ({view.where()}). Empty {view.analysis.task.words.noun} always miss "
        f"and are left out. A group with under {POOLED_SHARE:.0%} of the rows does not count "
        "towards SSC_pooled."
    )


def classes(view: View) -> Drawn:
    each = [row.about(CLASS) for row in view.rows]
    names = list(dict.fromkeys(finding.group for own in each for finding in own))
    caption = (
        f"Pooled over seeds ({view.where()}). Only a classwise method promises 1−α in each class."
    )
    if len(names) > _MOST_GROUPS and many.too_many(view):
        lowest = sorted(itertools.chain(*each), key=lambda finding: finding.mean.value)
        names = list(dict.fromkeys(finding.group for finding in lowest))[:_MOST_GROUPS]
        caption += f" The {_MOST_GROUPS} worst-served classes are shown."
    elif len(names) > _MOST_GROUPS:
        each = [sorted(own, key=lambda finding: finding.mean.value)[:_MOST_GROUPS] for own in each]
        caption += f" Each method's {_MOST_GROUPS} worst-served classes are shown."
    groups = list(map(_as_groups, each))
    if many.too_many(view):
        return Drawn(_shaded(view, groups, names, "Class"), "Coverage by class", caption)
    return Drawn(_dot_panels(view, groups, "Class (test rows)"), "Coverage by class", caption)


def _as_groups(classes: list[Finding]) -> _Groups:
    coverage, rows = [own.mean.value for own in classes], [own.rows for own in classes]
    return [own.group for own in classes], np.array(coverage), np.array(rows), 0


def _shaded(view: View, groups: Sequence[_Groups], names: list[str], label: str) -> Figure:
    found = [dict(zip(own, coverage, strict=True)) for own, coverage, *_ in groups]
    values = [np.array([own.get(name, np.nan) for name in names or [""]]) for own in found]
    figure, ax = many.against_targets(view, values, "Coverage")
    many.name_columns(ax, names, label)
    return figure


def _dot_panels(view: View, groups: Sequence[_Groups], label: str) -> Figure:
    rows, look = view.rows, looks(view.analysis.manifest)
    most = max(len(names) for names, *_ in groups)
    longest = max((len(name) for names, *_ in groups for name in names), default=0)
    across = 2 if longest > 9 else 3 if longest > 2 or len(rows) != 4 else 4
    ticks = [
        [f"{text(name, 20, 1)} ({compact(n)})" for name, n in zip(names, counts, strict=True)]
        for names, _, counts, _ in groups
    ]
    alike = all(own == ticks[0] for own in ticks)
    figure, axes = panels(len(rows), _height(most), across, sharex=True, sharey=alike)
    for ax, row, (_, coverage, counts, total), own in zip(axes, rows, groups, ticks, strict=True):
        _dots(ax, coverage, counts >= POOLED_SHARE * total, look[row.method], view.target)
        if ax is axes[0] or not alike:
            ax.set_yticks(range(len(own)), own)
            ax.set_ylim(most - 0.4, -0.6)
        ax.set_title(name_of(view, row, 18))
    keys = [key(f"1−α = {view.target:g}", **TARGET)]
    if any((counts < POOLED_SHARE * total).any() for *_, counts, total in groups):
        few = f"under {POOLED_SHARE:.0%} of the rows"
        keys.append(key(few, marker="o", color=GREY, linestyle="none", markersize=2.5))
    legend(figure, keys)
    label_axes(figure, "Coverage", label)
    return figure


def _dots(ax: Axes, coverage: Floats, solid: Bools, look: Look, target: float) -> None:
    places = np.arange(len(coverage))
    ax.axvline(target, **TARGET)
    ax.hlines(places, target, coverage, color=look.colour, linewidth=1)
    style: dict[str, Any] = {"color": look.colour, "marker": look.shape, "zorder": 3}
    ax.scatter(coverage, places, s=np.where(solid, 24, 5), clip_on=False, **style)
    ax.xaxis.set_major_locator(MaxNLocator(3))
