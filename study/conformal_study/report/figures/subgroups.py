"""Coverage in each value of the `by` columns."""

from dataclasses import replace

import numpy as np

from ...core.claims import SUBGROUP
from ...inference.standing import grouped
from ..view import View
from ..words.findings import group_name
from .lettering import text
from .looks import looks
from .marks import dots, fill_for, fill_keys
from .style import GREY, TARGET, Drawn, group_panels, key, label_axes, legend

MOST_SHOWN = 24


def subgroups(view: View) -> Drawn | None:
    rows, look = view.rows, looks(view.analysis.manifest)
    if not (every := [finding for row in rows for finding in row.about(SUBGROUP)]):
        return None
    groups = grouped(every, group_name)
    lowest = sorted(groups, key=lambda name: min(own.mean.value for own in groups[name]))
    shown = sorted(lowest[:MOST_SHOWN], key=list(groups).index)
    columns = [groups[name][0].claim.grouping for name in shown]
    tested = sum(own.rows for own in every if own.claim.grouping == columns[0])
    figure, axes = group_panels(list(map(view.name, rows)), len(shown), view.target, 0.6)
    fills = []
    for ax, row in zip(axes, rows, strict=True):
        points = []
        for own in (own for own in row.about(SUBGROUP) if group_name(own) in shown):
            lower, upper = np.clip([own.population.lower, own.population.upper], 0, 1)
            fills.append(fill_for(own.claim.promised, own.population.verdict))
            mean = replace(own.mean, lower=lower, upper=upper)
            points.append((shown.index(group_name(own)), mean, fills[-1], look[row.method]))
        dots(ax, points)
        for edge in np.flatnonzero(np.not_equal(columns[1:], columns[:-1])):
            ax.axhline(edge + 0.5, color=GREY, linewidth=0.4)
    shares = [sum(own.rows for own in groups[name]) / tested for name in shown]
    names = [
        f"{text(name, 34, 1)} ({share:.{0 if share >= 0.01 else 1}%})"
        for name, share in zip(shown, shares, strict=True)
    ]
    axes[0].set_yticks(range(len(shown)), names)
    legend(figure, [*fill_keys(fills), key(f"1−α = {view.target:g}", **TARGET)])
    label_axes(figure, "Coverage", "Subgroup (share of rows)")
    caption = (
        f"Coverage in each subgroup, pooled over seeds ({view.where()}). The bars are the bounds "
        "for new data, and the markers their verdicts. Only a Mondrian method promises to reach "
        "the dashed line in all."
    )
    if rows[0].in_time_order:
        caption = (
            f"Coverage in each subgroup ({view.where()}). The bars are the bounds for new data if "
            "the rows were independent. Rows that are near in time seldom are."
        )
    if len(shown) < len(groups):
        caption += f" The {len(shown)} worst-served of {len(groups):,} subgroups are shown."
    return Drawn(figure, "Coverage by subgroup", caption)
