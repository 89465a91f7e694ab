"""Why --check does not pass, where the answer has not said so."""

from ...inference.analysis import Analysis
from ...inference.checking import FAILED, Checked
from .evidence import wording
from .findings import subject, where, worst


def on_the_check(analysis: Analysis, check: Checked) -> str:
    first, aims = check.rows[0], [row.aim for row in check.rows]
    if check.status == FAILED:
        misses = subject(check.rows, "{is} shown to miss the target")
        return f"The check fails, because {misses}: {worst(analysis, aims)}."
    return (
        f"The check cannot pass{where(analysis, first)}, because it would not notice even three "
        f"times the errors that are allowed: {wording(analysis, first).lacking(first)}."
    )
