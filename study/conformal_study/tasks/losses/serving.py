"""The column that a rule chooses from all rows of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.calibrated import Calibrated, Threshold
from ...core.errors import InputError, warn
from ...core.row_data import column_name
from ...core.schema import Schema
from ...core.source import Source
from ...core.streams import Streams
from ..risks import on_new_rows
from ..serving import Answering, promise_in_words
from .rules import caveat, find_rule

_LIKE_THESE = (
    "As in these rows, no new row's loss rises towards the last column, where it is at most α."
)


def calibrate(
    method: str, parameters: Mapping[str, Any], source: Source, alpha: float, streams: Streams
) -> Calibrated:
    rows, (rule, values) = source.fixed, find_rule(method, parameters)
    assert rows
    table, means, n = rows.loss_table, rows.loss_table.losses.mean(axis=0), len(rows)
    column, found = int(rule.column(means, n, alpha)), caveat(rule, rows, n, alpha)
    does = on_new_rows(f"keep the mean loss at most {alpha:g}", rule.claim)
    claim = rule.claim if rule.promised else None
    promise = promise_in_words(source, claim, found, does, _LIKE_THESE)
    if found and not found.unmet:
        warn(f"It takes the last column, since {found.reason}.")
    said = f"Use {column_name(table.names, column)}, whose mean loss here is {means[column]:.3g}"
    if table.sizes is not None:
        said += f", at a mean size of {table.sizes[:, column].mean():,.4g}"
    return Calibrated(
        *(method, values, alpha, *promise, Schema(), (Threshold((), n, column, column),)),
        instruction=f"{said}.",
        column=table.names[column] if table.names else str(column),
    )


def answering(calibrated: Calibrated) -> tuple[Sequence[str], Answering]:
    raise InputError(
        "A calibration of losses is the choice of one column, which your own code makes for "
        f"each new row. {calibrated.instruction}"
    )
