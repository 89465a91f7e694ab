"""Coverage and size by how far ahead a forecast was made."""

from matplotlib.ticker import MaxNLocator

from ...inference.horizons import by_horizon
from ..view import View
from ..words.findings import costs_of
from ..words.horizons import MEANING
from .lettering import text
from .looks import looks
from .style import TARGET, Drawn, key, label_axes, legend, panels

_MOST_MARKERS = 14


def horizons(view: View) -> Drawn | None:
    if not (found := {row: each for row in view.rows if (each := by_horizon(view.analysis, row))}):
        return None
    look, keys = looks(view.analysis.manifest), []
    figure, (left, right) = panels(2, 2.3, sharex=True)
    left.axhline(view.target, **TARGET)
    for row, each in found.items():
        own, steps = look[row.method], [at.steps for at in each]
        style = {"color": own.colour, "linestyle": own.dashes, "linewidth": 1.1}
        style |= {"marker": own.shape, "markersize": 3, "markevery": -(-len(each) // _MOST_MARKERS)}
        left.plot(steps, [at.coverage for at in each], **style)
        right.plot(steps, [at.size for at in each], **style)
        keys.append(key(text(own.name, 30), **style))
    left.set_ylabel("coverage")
    right.set_ylabel(text(view.metric(costs_of(view.analysis, found))))
    right.set_ylim(bottom=0)
    left.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    legend(figure, [*keys, key(f"1−α = {view.target:g}", **TARGET)])
    label_axes(figure, "Horizon")
    return Drawn(
        figure,
        "Coverage and size by horizon",
        f"The test rows in time order ({view.where()}). {MEANING} A method with one threshold for "
        "all horizons tends to cover the near ones too much and the far ones too little.",
    )
