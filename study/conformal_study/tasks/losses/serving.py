"""The column that a rule chooses from all rows of a table, and its losses in new rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.arrays import Array
from ...core.errors import InputError, listing, warn
from ...core.rows import column_name
from ...methods.direct import Randomness
from ..risk_forms import shares_of_groups
from ..serving import Calibrated, Deployed, Measure, Order, Seen, Threshold, Watched, group_name
from .methods import caveat, find_rule, mean_losses

if TYPE_CHECKING:
    from ...readers.batches import NewBatch
    from ...readers.sheet import Sheet

_LIKE_THESE = (
    "As in these rows, no new row's loss rises towards the last column, where it is at most α."
)


def calibrate(order: Order) -> tuple[Calibrated, Seen]:
    rows, formed = order.source.fixed, find_rule(order.method, order.parameters)
    assert rows and rows.schema
    table, alpha, keys = rows.loss_table, order.alpha, formed.keys(rows)
    groups = rows.groups if formed.by_group else None
    weights = np.ones(len(rows)) if groups is None else shares_of_groups(groups)
    rule, found = formed.rule(len(keys)), caveat(formed, rows, len(rows), alpha)
    schema = rows.schema if formed.by_subgroup else replace(rows.schema, by=())
    thresholds, said, few = [], {}, []
    each = zip(keys, formed.parts(rows), mean_losses(formed, rows, weights[None]), strict=True)
    for key, own, (means, n) in each:
        (column,) = rule.column(means, n, alpha).tolist()
        state = {"column": table.names[column] if table.names else str(column)}
        thresholds.append(Threshold(key, len(own), column, column, state))
        name = column_name(table.names, column)
        said[key] = f"use {name}, whose mean loss here is {means[0, column]:.3g}"
        if table.sizes is not None:
            said[key] += f", at a mean size of {table.sizes[own, column].mean():,.4g}"
        if rule.fewest and n.item() < rule.fewest(alpha):
            few.append(group_name(schema, key))
    promise = formed.promise(
        order.source, found, f"keep the mean loss at most {alpha:g}", _LIKE_THESE
    )
    if found and not found.unmet:
        warn(f"It takes the last column, since {found.reason}.")
    elif few:
        where = f" for {listing(few, 5)}" if any(few) else ""
        warn(f"It takes the last column{where}, since the {order.source.unit}s are too few.")
    calibrated = Calibrated(
        order.method, formed.parameters, alpha, *promise, schema, tuple(thresholds)
    )
    columns = np.array([own.threshold for own in thresholds])[formed.part_of_row(rows)]
    losses = table.losses[np.arange(len(rows)), columns]
    return (
        replace(calibrated, instruction=calibrated.for_each_part(lambda own: said[own.group])),
        Seen(outputs=table.losses, labels=losses, losses=losses, watched={}),
    )


class ChosenColumn(Deployed):
    measure = Measure("risk", "mean loss", "rows")

    def answers(self, sheet: "Sheet", rng: Randomness) -> Array:
        raise InputError(
            "A calibration of losses is the choice of one column, which your own code makes for "
            f"each new row. {self.calibrated.instruction}"
        )

    def claims(self) -> list[Watched]:
        alpha = self.calibrated.alpha
        return self._in_each_part(
            lambda parts: Watched.of_mean(sum(own.n for own in parts), alpha, alpha)
        )

    def open(self, given: Any) -> "NewBatch":
        from ...readers.batches import NewBatch
        from ...readers.losses import open_table

        return NewBatch(open_table(given, self.schema.header), self.schema)

    def seen(self, batch: "NewBatch") -> Seen:
        from ...readers.losses import losses_like

        keys, codes = self._subgroups_in(batch.sheet, "they are not judged")
        stored, losses = (
            {own.group: own for own in self.calibrated.thresholds},
            np.full(len(codes), np.nan),
        )
        places = [place for place, key in enumerate(keys) if key in stored]
        chosen = [(stored[keys[p]].state["column"], int(stored[keys[p]].threshold)) for p in places]
        table, each = losses_like(batch.sheet, self.schema, chosen)
        for place, own in zip(places, each, strict=True):
            losses[codes == place] = own[codes == place]
        return Seen(outputs=table, labels=losses, losses=losses, watched={})
