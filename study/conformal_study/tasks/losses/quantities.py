"""What is measured of the column that a method chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...core.arrays import Array, Floats, Ints
from ...core.claims import Claim, counted_under, seeds_in
from ...core.draw import Draw
from ...core.method import Numbers, Trial
from ...core.quantity import COST, LOWER, Aim, Phrases, Quantity
from ...core.rows import SIZES, Rows, column_name
from ...metrics.measurement import Observed, count_by, mean_over_rows
from ...metrics.noise import Rate
from ...metrics.user_metrics import Value
from ..risks import as_whole_seeds, curve_rows, subgroup_totals, with_users_metrics

_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Chosen:
    columns: Ints  # (A, B, m), or (A, B, 1) if all rows share one
    draw: Draw
    subgroup_claim: Claim | None = None  # if each subgroup has its own

    def of_rows(self, table: str) -> Floats:
        """The chosen values of the test rows, (A, B, m). `table` is a field of `LossTable`."""
        return getattr(self.draw.held.loss_table, table)[self.draw.test, self.columns]

    @cached_property
    def losses(self) -> Floats:
        return self.of_rows("losses")

    def mean(self, table: str, weights: Floats | None) -> Floats:
        if self.draw.tests_all and weights is None and not self.subgroup_claim:
            return self.draw.held.once(_column_means, table)[self.columns[..., 0]]
        return mean_over_rows(self.of_rows(table), weights)


def _column_means(rows: Rows, table: str) -> Floats:
    return getattr(rows.loss_table, table).mean(axis=0)


def _risk(chosen: Chosen) -> Floats:
    return chosen.mean("losses", chosen.draw.claimed_weights())


def _size(chosen: Chosen) -> Floats:
    return chosen.mean("sizes", chosen.draw.test_weights)


def _column(chosen: Chosen) -> Floats:
    return chosen.columns.mean(axis=-1)


RISK = Quantity(
    "risk",
    _risk,
    "the mean loss of the chosen column",
    LOWER,
    phrases=Phrases(
        amount="a mean loss of {value}",
        noun="mean loss",
        does="has a mean loss of {value}",
        in_group="has a mean loss of {value} on the rows {whose}",
    ),
    shown=True,
    compared=True,
    digits=4,
    aim=Aim("keep the mean loss {side} {level}", ("size", "column")),
)
SIZE = Quantity(
    "size",
    _size,
    "the mean size of the chosen column",
    LOWER,
    COST,
    needs=frozenset({SIZES}),
    shown=True,
    compared=True,
    is_share=False,
)
COLUMN = Quantity(
    "column",
    _column,
    "the position of the chosen column, from 0 for the boldest",
    LOWER,
    COST,
    shown=True,
    digits=1,
    is_share=False,
)
QUANTITIES = RISK, SIZE, COLUMN


def numbers_of_columns(
    chosen: Chosen, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    draw, by_group = trial.draw, {}
    for name, column in draw.held.subgroups.items():
        losses, count = chosen.losses, len(column.names)
        under = counted_under(RISK.name, name)
        by_group[under, column.names] = subgroup_totals(losses, draw, column.codes, count)
        if claim := chosen.subgroup_claim:
            totals = count_by(column.codes.take(draw.test), losses, count, draw.claimed_weights())
            each_seed = totals[..., 1] / np.where(totals.any(axis=-1), totals.sum(axis=-1), np.nan)
            by_group[seeds_in(under), column.names] = as_whole_seeds(each_seed, claim, alphas)
    return Numbers(
        values=with_users_metrics(chosen, Observed(chosen, trial, np.array(alphas)), quantities),
        by_size=np.broadcast_to([0, draw.test.shape[1]], (*chosen.columns.shape[:2], 1, 2)),
        by_group=by_group,
        first_seed=draw.once(_every_column) if draw.streams[0].seed == 0 else {},
    )


def rates(chosen: Chosen, trial: Trial[Any]) -> dict[str, Rate]:
    return {RISK.name: Rate(chosen.losses[:, 0])}


def _every_column(draw: Draw) -> dict[str, Array]:
    """The curve on which any choice lies."""
    (rows, weights), table = curve_rows(draw), draw.held.loss_table
    spaced = np.unique(np.linspace(0, table.losses.shape[1] - 1, _CURVE_POINTS).round()).astype(int)
    shares = np.bincount(rows, weights, len(draw.held))
    tables = {RISK.name: table.losses, SIZE.name: table.sizes}
    means = {name: shares @ own / shares.sum() for name, own in tables.items() if own is not None}
    return {name: own[spaced] for name, own in means.items()} | {COLUMN.name: spaced}


def _of_a_seed(table: str, seen: Observed[Chosen], a: int, b: int) -> Floats:
    draw = seen.trial.draw
    return getattr(draw.held.loss_table, table)[draw.test[b], seen.outcome.columns[a, b]]


def _column_of_a_seed(seen: Observed[Chosen], a: int, b: int) -> int | Ints:
    columns = seen.outcome.columns[a, b]
    return columns if seen.outcome.subgroup_claim else int(columns[0])


METRIC_VALUES = {
    "loss": Value(partial(_of_a_seed, "losses")),
    "column": Value(_column_of_a_seed),
    "size": Value(partial(_of_a_seed, "sizes"), SIZES),
}


def picture(seeds: Mapping[str, Floats], facts: Mapping[str, Any]) -> str:
    """
    >>> seeds = {"risk": np.array([0.08, 0.1]), "column": np.array([1.0, 1.0])}
    >>> picture(seeds, {"choices": 3, "names": ["0.9", "0.5", "0"]})
    'typically takes column “0.5”, at a mean loss of 0.09'
    """
    typical = int(np.quantile(seeds[COLUMN.name], 0.5, method="higher"))
    said = f"typically takes {column_name(facts['names'], typical)}"
    if np.any(seeds[COLUMN.name] % 1):
        said = "takes a column for each subgroup"
    elif typical == facts["choices"] - 1:
        said += ", which is the last"
    said += f", at a mean loss of {seeds[RISK.name].mean():.3g}"
    if len(seeds.get(SIZE.name, ())):
        said += f" and a mean size of {seeds[SIZE.name].mean():,.4g}"
    return said
