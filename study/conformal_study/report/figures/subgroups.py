"""Coverage in each value of the `by` columns."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from ..view import View
from ..words.groups import of_kind
from .marks import dots, standing, standing_keys
from .style import GREY, TARGET, Drawn, key, label_axes, legend, looks, panels, text

_MOST_SHOWN = 24


def subgroups(view: View) -> Drawn | None:
    claims, rows = of_kind(view.analysis, "subgroup"), view.rows
    claims = claims[claims.index.isin([row.Index for row in rows])]
    if claims.empty:
        return None
    groups = claims.groupby(["claim", "group"], sort=False)
    tested = groups.rows.sum()
    shares = tested / tested.groupby("claim").transform("sum")
    shown = shares[shares.index.isin(groups.coverage.min().nsmallest(_MOST_SHOWN).index)]
    places = {name: place for place, name in enumerate(shown.index)}
    claims = claims.assign(
        place=[places.get(name) for name in zip(claims.claim, claims.group, strict=True)],
        standing_=list(map(standing, claims.promised, claims.verdict)),
    ).dropna(subset="place")
    look = looks(view.analysis.manifest.methods)
    across = 2 if len(rows) == 4 else 3
    figure, axes = panels(len(rows), 0.6 + 0.22 * len(shown), across, sharex=True, sharey=True)
    for ax, row in zip(axes, rows, strict=True):
        ax.axvline(view.target, **TARGET)
        own = claims[claims.index == row.Index]
        bounds = own.coverage_lower.clip(0, 1), own.coverage_upper.clip(0, 1)
        dots(ax, list(own.place), own.coverage, bounds, own, look)
        for edge in np.flatnonzero(np.diff(shown.index.codes[0])):
            ax.axhline(edge + 0.5, color=GREY, linewidth=0.4)
        ax.set(title=text(row.method), ylim=(len(shown) - 0.4, -0.6))
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    names = [
        f"{text(f'{by} = {value}', 34, 1)} ({share:.0%})" for (by, value), share in shown.items()
    ]
    axes[0].set_yticks(range(len(shown)), names)
    legend(figure, [*standing_keys(claims.standing_), key(f"1−α = {view.target:g}", **TARGET)])
    label_axes(figure, "Coverage", "Subgroup (share of rows)")
    caption = (
        f"Coverage in each subgroup, pooled over seeds ({view.where()}). The bars are the bounds "
        "behind each verdict. Only a Mondrian method promises to reach the dashed line in all."
    )
    if len(shown) < len(shares):
        caption += f" The {len(shown)} worst-served of {len(shares):,} subgroups are shown."
    return Drawn(figure, "Coverage by subgroup", caption)
