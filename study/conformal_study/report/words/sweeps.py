"""What must be said of a parameter whose values are compared on the test rows."""

from ...inference.analysis import Analysis
from ...inference.standing import grouped
from ...store.manifest import Manifest
from ..phrases import joined


def on_sweeps(analysis: Analysis) -> str:
    """A sentence for the answer. Nothing if no parameter has several values."""
    if not (said := picked_on_test_rows(analysis.manifest)):
        return ""
    if any(cell.fixed for cell in analysis.manifest.cells):  # other seeds would see the same rows
        return f"{said} Confirm it on rows that took no part in this study."
    return f"{said} Confirm it in a study with another root_seed."


def picked_on_test_rows(manifest: Manifest) -> str:
    names = [
        name
        for points in grouped(manifest.swept.values(), lambda point: point.entry).values()
        for name in points[0].values
        if len({repr(point.values[name]) for point in points}) > 1
    ]
    if not names:
        return ""
    rows = "the test rows" if manifest.cells[0].n_test else "the data that also test it"
    best = f"The best {'value' if len(set(names)) == 1 else 'choice'} of {joined(names)}"
    return f"{best} was picked on {rows}, so it may look better than it is."
