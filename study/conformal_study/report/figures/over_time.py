"""Coverage and size as the test steps go by, and by how far ahead a forecast was made."""

from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.method import HORIZONS, SERIES
from ...inference.evidence.one_series import by_horizon
from ...metrics.intervals import WIDTH
from ...metrics.series import running_window
from ...readers.labels import is_number
from ..view import View
from ..words.evidence.one_series import horizon_meaning
from ..words.findings import costs_of
from .lettering import text
from .marks import key, legend, look_of, name_of, nominal_line
from .panels import Drawn, label_axes, panel_table, panels, starts_a_row

_MOST_MARKERS = 14


def over_time(view: View) -> Drawn | None:
    found = ((row, row.first_seed(SERIES)) for row in view.rows)
    if not (shown := [(row, seen) for row, seen in found if seen]):
        return None
    size, cell = costs_of(view.analysis, view.rows), view.analysis.manifest.cells[view.cell]
    ticks = cell.timeline.ticks if cell.timeline else {}
    across = 3 if ticks else 5 if len(shown) == 5 else 4  # dates need room
    figure, (upper, lower) = panel_table(2, len(shown), 1.45, across, sharex=True)
    for above, below, (row, seen) in zip(upper, lower, shown, strict=True):
        mean = "covers " if row.seeds == 1 else "all seeds: "
        above.axhline(view.target, **nominal_line(view))
        above.set_title(f"{name_of(view, row, 17)}\n{mean}{row.aim.mean.value:.3f}", fontsize=8)
        for ax, line in ((above, seen["coverage"]), (below, seen["size"])):
            ax.plot(seen["step"], line, color=look_of(view, row).colour, linewidth=0.9)
        below.tick_params("x", labelsize=7)
    for band, name in ((upper, "coverage"), (lower, size)):
        for ax in band:
            ax.sharey(band[0])
            ax.set_ylabel(text(view.metric(name)) if starts_a_row(ax) else "")
            ax.tick_params(labelleft=starts_a_row(ax))
        band[0].autoscale(axis="y")
    if ticks:
        upper[0].set_xticks(list(ticks), [text(time, 11, 2) for time in ticks.values()])
        for labels in (ax.get_xticklabels() for ax in lower):
            if len(labels) > 1:
                labels[0].set_horizontalalignment("left")
                labels[-1].set_horizontalalignment("right")
    else:
        upper[0].xaxis.set_major_locator(MaxNLocator(2))
        upper[0].xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(figure)
    label_axes(figure, "Time" if ticks else "Test step")
    whose = "the first seed’s" if view.rows[0].evidence.repeated else "the"
    caption = (
        f"Means over about the last {running_window(cell.n_test):,} test rows of "
        f"{whose} series ({view.where()})."
    )
    if view.cost_of(shown[0][0]) == WIDTH.name or shown[0][0].shape:
        caption += f" Infinite intervals are left out of the {size}."
    if shown[0][0].first_seed(HORIZONS):
        caption += " The first times have only near horizons, and the last only far ones."
    return Drawn(figure, "Coverage and size over time", caption)


def horizons(view: View) -> Drawn | None:
    if not (found := {row: each for row in view.rows if (each := by_horizon(row))}):
        return None
    keys, names = [], [at.name for at in next(iter(found.values()))]
    numbered = all(map(is_number, names))  # a column may well call them "1 day" and "1 week"
    steps = [float(name if numbered else place) for place, name in enumerate(names)]
    figure, (left, right) = panels(2, 2.3, sharex=True)
    left.axhline(view.target, **nominal_line(view))
    for row, each in found.items():
        look = look_of(view, row)
        style = look.line
        style |= {"marker": look.shape, "ms": 3, "markevery": -(-len(each) // _MOST_MARKERS)}
        left.plot(steps, [at.coverage for at in each], **style)
        right.plot(steps, [at.size for at in each], **style)
        keys.append(key(text(view.name(row), 30), **style))
    left.set_ylabel("coverage")
    right.set_ylabel(text(view.metric(costs_of(view.analysis, found))))
    right.set_ylim(0, 1.05 * right.get_ylim()[1])
    left.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    if not numbered:
        every = -(-len(names) // 4)
        left.set_xticks(steps[::every], [text(name, 10, 2) for name in names[::every]])
    legend(figure, keys)
    unit = line.horizon_unit if (line := view.rows[0].cell.timeline) else ""
    label_axes(figure, f"Horizon in {unit}s" if unit else "Horizon")
    return Drawn(
        figure,
        "Coverage and size by horizon",
        f"The test rows in time order ({view.where()}). {horizon_meaning(view.rows[0])} A method "
        "with one threshold for all horizons tends to cover the near ones too much and the far "
        "ones too little.",
    )
