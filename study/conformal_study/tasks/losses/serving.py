"""The column that a rule chooses from all rows of a table, and its losses in new rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.arrays import Array
from ...core.errors import InputError, listing, warn
from ...core.rows import LossTable, column_name
from ...methods.direct import Randomness
from ..risk_forms import EACH_GROUP_ALIKE, shares_of_groups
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
    alpha, keys, parts = order.alpha, formed.keys(rows), formed.parts(rows)
    groups = rows.groups if formed.by_group else None
    weights = np.ones(len(rows)) if groups is None else shares_of_groups(groups)
    rule, each = formed.rule(len(keys)), mean_losses(rows, weights[None], formed.by_subgroup)
    columns = np.concatenate([rule.column(means, n, alpha) for means, n in each])
    table, found = rows.loss_table, caveat(formed, rows, len(rows), alpha)
    schema = rows.schema if formed.by_subgroup else replace(rows.schema, by=())
    does = f"keep the mean loss at most {alpha:g}"
    promise = formed.promise(
        order.source, found, does, _LIKE_THESE, *[EACH_GROUP_ALIKE] * formed.by_group
    )
    needed = rule.fewest(alpha) if rule.fewest else 0
    if found and not found.unmet:
        warn(f"It takes the last column, since {found.reason}.")
    elif few := [group_name(schema, k) for k, (_, n) in zip(keys, each, strict=True) if n < needed]:
        where = f" for {listing(few, 5)}" if any(few) else ""
        warn(f"It takes the last column{where}, since the {order.source.unit}s are too few.")
    thresholds = tuple(
        Threshold(key, len(own), at, at, {"column": table.names[at] if table.names else str(at)})
        for key, own, at in zip(keys, parts, columns.tolist(), strict=True)
    )
    calibrated = Calibrated(order.method, formed.parameters, alpha, *promise, schema, thresholds)
    said = calibrated.for_each_part(
        lambda own: _use(table[parts[keys.index(own.group)]], int(own.threshold))
    )
    losses = table.losses[np.arange(len(rows)), columns[formed.part_of_row(rows)]]
    seen = Seen(outputs=table.losses, labels=losses, losses=losses, watched={})
    return replace(calibrated, instruction=said), seen


def _use(table: LossTable, column: int) -> str:
    name, loss = column_name(table.names, column), table.losses[:, column].mean()
    said = f"use {name}, whose mean loss here is {loss:.3g}"
    if table.sizes is None:
        return said
    return f"{said}, at a mean size of {table.sizes[:, column].mean():,.4g}"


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
        stored = {own.group: own for own in self.calibrated.thresholds}
        places = [place for place, key in enumerate(keys) if key in stored]
        chosen = [(stored[keys[p]].state["column"], int(stored[keys[p]].threshold)) for p in places]
        table, each = losses_like(batch.sheet, self.schema, chosen)
        losses = np.full(len(codes), np.nan)
        for place, own in zip(places, each, strict=True):
            losses[codes == place] = own[codes == place]
        return Seen(outputs=table, labels=losses, losses=losses, watched={})
