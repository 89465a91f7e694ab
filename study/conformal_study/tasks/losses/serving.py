"""The column that a rule chooses from all rows of a table, and its losses in new rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...core.arrays import Array
from ...core.errors import InputError, warn
from ...core.rows import column_name
from ...methods.direct import Randomness
from ..risks import on_new_rows
from ..serving import (
    Calibrated,
    Deployed,
    Measure,
    Order,
    Seen,
    Threshold,
    Watched,
    promise_in_words,
)
from .methods import caveat, find_rule

if TYPE_CHECKING:
    from ...readers.batches import NewBatch
    from ...readers.sheet import Sheet

_LIKE_THESE = (
    "As in these rows, no new row's loss rises towards the last column, where it is at most α."
)


def calibrate(order: Order) -> tuple[Calibrated, Seen]:
    rows, (rule, values) = order.source.fixed, find_rule(order.method, order.parameters)
    assert rows and rows.schema
    table, alpha, n = rows.loss_table, order.alpha, len(rows)
    means, found = table.losses.mean(axis=0), caveat(rule, rows, n, alpha)
    column = int(rule.column(means, n, alpha))
    does = on_new_rows(f"keep the mean loss at most {alpha:g}", rule.claim)
    claim = rule.claim if rule.promised else None
    promise = promise_in_words(order.source, claim, found, does, _LIKE_THESE)
    if found and not found.unmet:
        warn(f"It takes the last column, since {found.reason}.")
    said = f"Use {column_name(table.names, column)}, whose mean loss here is {means[column]:.3g}"
    if table.sizes is not None:
        said += f", at a mean size of {table.sizes[:, column].mean():,.4g}"
    schema, threshold = replace(rows.schema, by=()), Threshold((), n, column, column)
    calibrated = Calibrated(
        *(order.method, values, alpha, *promise, schema, (threshold,)),
        instruction=f"{said}.",
        column=table.names[column] if table.names else str(column),
    )
    losses = table.losses[:, column]
    return calibrated, Seen(outputs=table.losses, labels=losses, losses=losses, watched={})


class ChosenColumn(Deployed):
    measure = Measure("risk", "mean loss", "rows")

    def answers(self, sheet: "Sheet", rng: Randomness) -> Array:
        raise InputError(
            "A calibration of losses is the choice of one column, which your own code makes for "
            f"each new row. {self.calibrated.instruction}"
        )

    def claims(self) -> list[Watched]:
        alpha = self.calibrated.alpha
        return [Watched.of_mean(self.calibrated.thresholds[0].n, alpha, alpha)]

    def open(self, given: Any) -> "NewBatch":
        from ...readers.batches import NewBatch
        from ...readers.losses import open_table

        return NewBatch(open_table(given, self.schema.header), self.schema)

    def seen(self, batch: "NewBatch") -> Seen:
        from ...readers.losses import losses_like

        position = int(self.calibrated.thresholds[0].threshold)
        table, losses = losses_like(batch.sheet, self.schema, self.calibrated.column, position)
        return Seen(outputs=table, labels=losses, losses=losses, watched={})
