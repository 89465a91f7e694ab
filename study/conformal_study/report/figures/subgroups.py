"""Figures of the values of the `by` columns, and of the groups in a second file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import bdtr

from ...core.arrays import Floats
from ...core.claims import CLASS, QUARTER, SUBGROUP
from ...inference.evidence.one_series import besides_horizons
from ...inference.evidence.second_file import OneSecondFile, changes, in_focus
from ...inference.findings import Finding, SummaryRow, grouped
from ...inference.groups import lowest_first
from ..phrases import capitalised, compact
from ..view import View
from ..words.findings import group_name, level_name, phrases_of
from .lettering import text
from .marks import UNPROMISED, dots, fill_for, legend, look_of, mark, method_keys, nominal_line
from .over_seeds import whole_bins
from .panels import GREY, INK, TARGET, Drawn, label_axes, name_rows, panels, round_ticks

_MOST_SHOWN, _MOST_OF_A_SECOND_FILE = 24, 12
_BINS, _MOST_NAMED = 30, 3


def _method_panels(
    view: View, rows: Sequence[SummaryRow], names: Sequence[str]
) -> tuple[Figure, list[Axes]]:
    """A panel for each method, with its aim across and a line for each named group."""
    alike = len({row.aim.claim.quantity for row in rows}) == 1
    figure, axes = panels(len(rows), 0.7 + 0.22 * len(names), 3, sharex=alike, sharey=True)
    for ax, row in zip(axes, rows, strict=True):
        ax.axvline(row.aim.target, **TARGET, label=level_name(row.aim) if alike else "target")
        ax.set(title=text(view.name(row)), xlabel="" if alike else row.aim.claim.quantity)
        round_ticks(ax.xaxis)
    name_rows(axes[0], names)
    return figure, axes


def _worst_served(names: Sequence[str], lowest: Sequence[Finding]) -> tuple[list[str], str]:
    """Those of the names that have room, in their own order, and a sentence on the rest."""
    kept = [*dict.fromkeys([*map(group_name, lowest), *names])][:_MOST_SHOWN]
    remark = f" The {len(kept)} worst-served of {len(names):,} subgroups are shown."
    return sorted(kept, key=names.index), remark if len(kept) < len(names) else ""


def subgroups(view: View) -> Drawn | None:
    if not (every := [finding for row in view.rows for finding in row.about(SUBGROUP)]):
        return None
    groups = grouped(every, group_name)
    shown, remark = _worst_served(list(groups), sorted(every, key=lambda own: own.mean.value))
    columns = [groups[name][0].claim.grouping for name in shown]
    tested = sum(own.rows for own in every if own.claim.grouping == columns[0])
    shares = [sum(own.rows for own in groups[name]) / tested for name in shown]
    names = [
        f"{text(name, 34, 1)} ({share:.{0 if share >= 0.01 else 1}%})"
        for name, share in zip(shown, shares, strict=True)
    ]
    figure, axes = _method_panels(view, view.rows, names)
    for ax, row in zip(axes, view.rows, strict=True):
        points = []
        for own in (own for own in row.about(SUBGROUP) if group_name(own) in shown):
            lower, upper = np.clip([own.population.lower, own.population.upper], 0, 1)
            look = look_of(view, row, fill_for(own.claim.promised, own.population.verdict))
            mean = replace(own.mean, lower=lower, upper=upper)
            points.append((mean, shown.index(group_name(own)), look))
        dots(ax, points)
        for edge in np.flatnonzero(np.not_equal(columns[1:], columns[:-1])):
            ax.axhline(edge + 0.5, color=GREY, linewidth=0.4)
    legend(figure)
    label_axes(figure, "Coverage", "Subgroup (share of rows)")
    caption = (
        f"Coverage in each subgroup, pooled over seeds ({view.where()}). The bars are the bounds "
        "for new data, and the markers their verdicts. Only a Mondrian or conditional method "
        "promises to reach the dashed line in all."
    )
    if view.rows[0].evidence.in_time and not view.rows[0].evidence.repeated:
        caption = (
            f"Coverage in each subgroup ({view.where()}). The bars show how far chance may have "
            "moved it, judged by long blocks of time."
        )
    return Drawn(figure, "Coverage by subgroup", caption + remark)


def subgroup_rates(view: View) -> Drawn | None:
    rows = view.rows
    if not (every := [own for row in rows for own in row.in_subgroups]):
        return None
    worst = lowest_first(own for row in rows for own in row.about(SUBGROUP))
    shown, remark = _worst_served(list(grouped(every, group_name)), worst)
    rates = grouped(every, lambda own: own.claim.quantity)
    figure, axes = panels(len(rates), 0.7 + (0.12 + 0.04 * len(rows)) * len(shown), sharey=True)
    for ax, findings in zip(axes, rates.values(), strict=True):
        for place, row in enumerate(rows):
            own = [f for f in findings if f.position == row.position and group_name(f) in shown]
            fills = (fill_for(True, f.verdict) if f.claim.promised else UNPROMISED for f in own)
            shift = 0.6 * ((place + 0.5) / len(rows) - 0.5)
            points = [
                (f.mean.value, shown.index(group_name(f)) + shift, look_of(view, row, fill))
                for f, fill in zip(own, fills, strict=True)
            ]
            mark(ax, points, 4)
        ax.axvline(findings[0].target, **TARGET, label="target")
        ax.set_xlabel(findings[0].claim.quantity)
        for edge in range(1, len(shown)):
            ax.axhline(edge - 0.5, color=GREY, linewidth=0.3)
    name_rows(axes[0], [text(name, 30, 1) for name in shown])
    legend(figure, method_keys(view, rows, joined=False))
    caption = (
        f"The test rows of each subgroup ({view.where()}). Only a Mondrian method makes them a "
        "promise, and only for the rate that it aims at."
    )
    return Drawn(figure, "The rates in each subgroup", caption + remark)


def many_subgroups(view: View) -> Drawn | None:
    """The distribution of coverage over a column with many values, such as a panel's series."""
    first = view.rows[0]
    sizes = Counter(own.claim.grouping for own in besides_horizons(first))
    if max(sizes.values(), default=0) <= _MOST_SHOWN:
        return None
    column = max(sizes, key=sizes.__getitem__)
    each = [
        lowest_first(own for own in row.about(SUBGROUP) if own.claim.grouping == column)
        for row in view.rows
    ]
    # Under weights, a subgroup may count for less than one row.
    rows = max(1, int(np.median([finding.rows for finding in each[0]])))
    lowest = min(view.target - 0.01, *(own[0].mean.value for own in each))
    edges = np.minimum(whole_bins(int(lowest * rows), rows, _BINS) / rows, 1)
    figure, axes = panels(len(each), 2.2, 3, sharex=True, sharey=True)
    for ax, row, own in zip(axes, view.rows, each, strict=True):
        counts = np.histogram([finding.mean.value for finding in own], edges)[0]
        ax.stairs(counts, edges, fill=True, color=look_of(view, row).colour)
        ax.axvline(view.target, **nominal_line(view))
        if not row.evidence.repeated:
            chance = _by_chance(own, edges, view.target)
            ax.stairs(chance, edges, color=INK, linewidth=0.7, label="by chance alone")
        worst = [f"{text(one.group, 14, 1)}: {one.mean.value:.2f}" for one in own[:_MOST_NAMED]]
        ax.set_xlabel("\n".join(["lowest", *worst]), fontsize=7)
        ax.set_title(text(view.name(row), 30))
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    caption = f"Coverage in each of the {sizes[column]:,} values of {column} ({view.where()})."
    if not first.evidence.repeated:
        caption += " The outline is what chance would give if each row were covered with 1−α."
    legend(figure)
    label_axes(figure, "Coverage", "Number of subgroups")
    return Drawn(figure, f"Coverage over the values of {column}", caption)


def _by_chance(findings: Sequence[Finding], edges: Floats, target: float) -> Floats:
    sizes, counts = np.unique([finding.rows for finding in findings], return_counts=True)
    covered = np.minimum(np.floor(np.outer(edges, sizes)), sizes)
    below = np.where(covered < 0, 0, bdtr(np.maximum(covered, 0), sizes, target))
    return np.diff(below @ counts)


def second_file(view: View) -> Drawn | None:
    """Each method's aim on a second file, beside that on shuffled rows."""
    rows = [row for row in view.rows if isinstance(row.evidence, OneSecondFile) and row.overall]
    if not rows:
        return None
    focus = in_focus(rows)
    noun, *others = {phrases_of(view.analysis, row.first).noun for row in rows}
    every = [change.given for change in changes(focus)]
    shown = every[: 1 + _MOST_OF_A_SECOND_FILE]
    places = {own.about: place for place, own in enumerate(shown)}
    figure, axes = _method_panels(view, rows, [_with_its_rows(own, not others) for own in shown])
    for ax, row in zip(axes, rows, strict=True):
        for change in (own for own in changes(row) if own.given.about in places):
            given, place = change.given, places[change.given.about]
            ax.plot([given.mean.value, change.shuffled], [place] * 2, color=GREY, linewidth=0.8)
            ax.plot(change.shuffled, place, "|", color=GREY, ms=9, mew=1.4, label="shuffled rows")
            look = look_of(view, row, fill_for(given.claim.promised, given.verdict))
            mark(ax, [(given.mean.value, place, look)])
    legend(figure)
    what, title = ("rate", "The rates") if others else (noun, capitalised(noun))
    label_axes(figure, f"{title} of the second file", "Group" if others else "Group (rows)")
    caption = (
        f"Each marker is the {what} on the second file ({view.where()}), and each grey stroke that "
        f"on the rows of both files shuffled. A cross marks a {what} that is worse than chance "
        "allows. A hollow marker has no promise."
    )
    if len(shown) < len(every):
        caption += (
            f" The {len(shown) - 1} groups that suffered most under {focus.method} are shown."
        )
    return Drawn(figure, f"{title} on the second file", caption)


def _with_its_rows(finding: Finding, counted: bool) -> str:
    names = {CLASS: f"class {finding.group}", QUARTER: f"{finding.group} quarter of predictions"}
    name = names.get(finding.kind) or group_name(finding)
    name = text(name, 34, 1) if finding.group else "all rows"
    return f"{name} ({compact(finding.rows)})" if counted else name
