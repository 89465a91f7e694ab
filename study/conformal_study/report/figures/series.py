"""Coverage and size as the test steps go by."""

from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.outcome import HORIZONS, SERIES
from ...metrics.intervals import WIDTH
from ...metrics.series import running_window
from ..view import View
from ..words.findings import costs_of
from .lettering import text
from .looks import colours
from .marks import name_of
from .room import room
from .style import TARGET, Drawn, key, label_axes, legend, panels

_ACROSS = 5


def over_time(view: View) -> Drawn | None:
    found = ((row, view.analysis.first_seed(row, SERIES)) for row in view.rows)
    if not (shown := [(row, seen) for row, seen in found if seen]):
        return None
    colour, size = colours(view.analysis.manifest), costs_of(view.analysis, view.rows)
    cell = view.analysis.manifest.cells[view.cell]
    ticks = cell.timeline.ticks if cell.timeline else {}
    across = len(shown) if len(shown) <= _ACROSS else 4
    if ticks:  # dates need room
        across = 2 if len(shown) == 4 else min(across, 3)
    across = min(across, room().across)
    bands = -(-len(shown) // across)
    figure, axes = panels(2 * bands * across, 1.45, across, sharex=True)
    for place in range(bands * across):
        first = 2 * across * (place // across) + place % across
        above, below = axes[first], axes[first + across]
        if place >= len(shown):
            above.remove(), below.remove()  # type: ignore[func-returns-value]
            continue
        row, seen = shown[place]
        mean = "covers " if row.seeds == 1 else "all seeds: "
        above.axhline(view.target, **TARGET)
        above.set_title(f"{name_of(view, row, 17)}\n{mean}{row.aim.mean.value:.3f}", fontsize=8)
        for ax, lead, name in ((above, axes[0], "coverage"), (below, axes[across], size)):
            line = seen["coverage" if ax is above else "size"]
            ax.plot(seen["step"], line, color=colour[row.method], linewidth=0.9)
            if ax is not lead:
                ax.sharey(lead)
            ax.set_ylabel("" if place % across else text(view.metric(name)))
            ax.tick_params(labelleft=not place % across)
        below.tick_params("x", labelbottom=place + across >= len(shown), labelsize=7)
    for lead in (axes[0], axes[across]):
        lead.autoscale(axis="y")
    if ticks:
        axes[0].set_xticks(list(ticks), [text(time, 11, 2) for time in ticks.values()])
        for earliest, *_, latest in (
            own for ax in figure.axes if len(own := ax.get_xticklabels()) > 1
        ):
            earliest.set_horizontalalignment("left")
            latest.set_horizontalalignment("right")
    else:
        axes[0].xaxis.set_major_locator(MaxNLocator(2))
        axes[0].xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(figure, [key(f"1−α = {view.target:g}", **TARGET)])
    label_axes(figure, "Time" if ticks else "Test step")
    caption = (
        f"Means over about the last {running_window(cell.n_test):,} test rows of "
        f"{'the' if cell.one_series else 'the first seed’s'} series ({view.where()})."
    )
    if view.cost_of(shown[0][0]) == WIDTH.name or shown[0][0].shape:
        caption += f" Infinite intervals are left out of the {size}."
    if view.analysis.first_seed(shown[0][0], HORIZONS):
        caption += " The first times have only near horizons, and the last only far ones."
    return Drawn(figure, "Coverage and size over time", caption, first_seed=True)
