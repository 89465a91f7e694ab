"""Coverage on a second file, beside that on shuffled rows."""

from typing import Any

from ...core.claims import CLASS
from ...inference.findings import Estimate, Finding
from ...inference.second_file import changes, in_focus
from ..phrases import compact
from ..view import View
from ..words.findings import group_name
from .lettering import text
from .looks import looks
from .marks import dots, fill_for, fill_keys
from .style import GREY, TARGET, Drawn, group_panels, key, label_axes, legend

_MOST_GROUPS = 12
_SHUFFLED: dict[str, Any] = {
    "marker": "|",
    "markersize": 9,
    "markeredgewidth": 1.4,
    "color": GREY,
    "ls": "none",
}


def second_file(view: View) -> Drawn | None:
    rows, look = view.rows, looks(view.analysis.manifest)
    if not rows[0].cell.is_given:
        return None
    if (focus := in_focus(view.analysis)) is None or focus not in rows:
        focus = rows[0]
    every = [change.given for change in changes(focus)]
    places = {own.about: place for place, own in enumerate(every[: 1 + _MOST_GROUPS])}
    figure, axes = group_panels(list(map(view.name, rows)), len(places), view.target, 0.8)
    fills = []
    for ax, row in zip(axes, rows, strict=True):
        points = []
        for change in (own for own in changes(row) if own.given.about in places):
            given, place = change.given, places[change.given.about]
            ax.plot([given.mean.value, change.shuffled], [place] * 2, color=GREY, linewidth=0.8)
            ax.plot(change.shuffled, place, **_SHUFFLED)
            fills.append(fill_for(given.claim.promised, given.verdict))
            points.append((place, Estimate(given.mean.value), fills[-1], look[row.method]))
        dots(ax, points)
    axes[0].set_yticks(range(len(places)), [_name(own) for own in every[: len(places)]])
    keys = [key("shuffled rows", **_SHUFFLED), key(f"1−α = {view.target:g}", **TARGET)]
    legend(figure, [*fill_keys(fills), *keys])
    label_axes(figure, "Coverage of the second file", "Group (rows)")
    caption = (
        f"Each marker is the coverage on the second file ({view.where()}), and each grey stroke "
        "that on the rows of both files shuffled. A cross marks a coverage that is lower than "
        "chance allows. A hollow marker has no verdict."
    )
    if len(places) < len(every):
        caption += f" The {_MOST_GROUPS} groups that fell most under {focus.method} are shown."
    return Drawn(figure, "Coverage on the second file", caption)


def _name(finding: Finding) -> str:
    name = f"class {finding.group}" if finding.kind == CLASS else group_name(finding)
    return f"{text(name, 34, 1) if finding.group else 'all rows'} ({compact(finding.rows)})"
