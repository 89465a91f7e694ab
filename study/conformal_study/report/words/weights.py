"""What the answer says about a file whose rows have weights."""

import math
from collections.abc import Iterator

from ...inference.analysis import Analysis
from ..phrases import span


def effective_rows(analysis: Analysis) -> str:
    """A clause, or nothing without weights."""
    if not (rows := [row for row in analysis.rows if not math.isnan(row.effective_rows)]):
        return ""
    dealt = span([row.cell.n_calibration for row in rows])
    effective = span([round(row.effective_rows) for row in rows])
    return f"leave {effective} effective calibration rows of {dealt}"


def on_the_weights(analysis: Analysis) -> Iterator[str]:
    if not effective_rows(analysis):
        return
    yield (
        "Every mean over the test rows is weighted, and coverage is pooled over all seeds. The "
        "effective number of calibration rows, (Σw)²/Σw², is how many equal rows they are worth."
    )
    if any(not quantity.meaning for quantity in analysis.quantities.values()):
        yield "A metric of your own is weighted only if it names the parameter `weights`."
