"""What is measured of the column that a method chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.draw import Draw
from ...core.loss_table import column_name
from ...core.method import Trial
from ...core.outcome import Numbers
from ...core.quantity import COST, LOWER, Aim, Phrases, Quantity, measured
from ...core.rows import Rows

SIZES = "sizes"  # offered by a source that has them
_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Chosen:
    columns: Ints  # (A, B)
    draw: Draw

    def mean(self, table: str) -> Floats:
        """Over the test rows. `table` is a field of `LossTable`."""
        rows, test = self.draw.held, self.draw.test
        if self.draw.tests_all:
            return rows.once(_column_means, table)[self.columns]
        return getattr(rows.loss_table, table)[test, self.columns[..., None]].mean(axis=-1)


def _column_means(rows: Rows, table: str) -> Floats:
    return getattr(rows.loss_table, table).mean(axis=0)


def _risk(chosen: Chosen) -> Floats:
    return chosen.mean("losses")


def _size(chosen: Chosen) -> Floats:
    return chosen.mean("sizes")


def _column(chosen: Chosen) -> Ints:
    return chosen.columns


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
)
COLUMN = Quantity(
    "column",
    _column,
    "the position of the chosen column, from 0 for the boldest",
    LOWER,
    COST,
    shown=True,
    digits=1,
)
QUANTITIES = RISK, SIZE, COLUMN


def numbers_of_columns(
    columns: Ints, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    draw, offered = trial.draw, [own for own in quantities if own.needs <= trial.offers]
    values, curve = measured(Chosen(columns, draw), offered), {}
    if draw.streams[0].seed == 0:  # the curve on which any choice lies, in all rows
        every = np.arange(len(draw.held))[None]
        spaced = np.linspace(0, draw.held.loss_table.losses.shape[1] - 1, _CURVE_POINTS).round()
        whole = Draw(draw.train, draw.held, every, every, draw.streams[:1])
        curve = measured(Chosen(np.unique(spaced).astype(int), whole), offered)
    tested = np.broadcast_to([0, draw.test.shape[1]], (*columns.shape, 1, 2))
    return Numbers(values, tested, first_seed=curve)


def picture(seeds: Mapping[str, Floats], facts: Mapping[str, Any]) -> str:
    """
    >>> seeds = {"risk": np.array([0.08, 0.1]), "column": np.array([1.0, 1.0])}
    >>> picture(seeds, {"choices": 3, "names": ["0.9", "0.5", "0"]})
    'typically takes column “0.5”, at a mean loss of 0.09'
    """
    typical = int(np.quantile(seeds[COLUMN.name], 0.5, method="higher"))
    said = f"typically takes {column_name(facts['names'], typical)}"
    if typical == facts["choices"] - 1:
        said += ", which is the last"
    said += f", at a mean loss of {seeds[RISK.name].mean():.3g}"
    if len(seeds.get(SIZE.name, ())):
        said += f" and a mean size of {seeds[SIZE.name].mean():,.4g}"
    return said
