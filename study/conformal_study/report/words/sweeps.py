"""What must be said of a parameter whose values are compared on the test rows."""

from ...inference.analysis import Analysis
from ...inference.standing import grouped
from ..phrases import joined


def on_sweeps(analysis: Analysis) -> str:
    """A sentence for the answer. Nothing if no parameter has several values."""
    if not (said := picked_on_test_rows(analysis)):
        return ""
    if any(cell.fixed for cell in analysis.manifest.cells):  # other seeds would see the same rows
        return f"{said} Confirm it on rows that took no part in this study."
    return f"{said} Confirm it in a study with another root_seed."


def picked_on_test_rows(analysis: Analysis) -> str:
    """Values that change what a method promises are no rivals, so none of them is picked."""
    manifest, swept = analysis.manifest, analysis.manifest.swept
    rivals = (
        [swept[row.method] for row in choice.rows if row.method in swept]
        for choice in analysis.choices
    )
    names = [
        name
        for own in rivals
        for points in grouped(own, lambda point: point.entry).values()
        for name in points[0].values
        if len({repr(point.values[name]) for point in points}) > 1
    ]
    if not names:
        return ""
    rows = "the test rows" if manifest.cells[0].n_test else "the data that also test it"
    best = f"The best {'value' if len(set(names)) == 1 else 'choice'} of {joined(names)}"
    return f"{best} was picked on {rows}, so it may look better than it is."
