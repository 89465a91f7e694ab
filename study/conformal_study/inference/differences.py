"""How two methods differ on the same seeds, in the rows that were studied and on new data."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..tasks.task import Task
from .bounds import variance_between_files
from .findings import Estimate, SummaryRow
from .judging import mean_of, values_of
from .tally import Tally
from .verdict import VIOLATED

CONFIDENCE = 0.95  # jointly, over the pairs of one cell, model and alpha


@dataclass(frozen=True)
class Difference:
    """`one` minus `other`. For a generator, both estimates are the same."""

    one: SummaryRow
    other: SummaryRow
    quantity: str
    estimate: Estimate  # of the rows that were studied
    population: Estimate  # of new data


def differences(
    setting: Sequence[SummaryRow], quantities: Sequence[str], tally: Tally, task: Task
) -> list[Difference]:
    """Between the methods of one setting.

    A violated method is in no pair, but for an estimator, whose errors are its own whatever its
    interval does.
    """
    pairs = pairs_of(setting, violated=bool(task.measures))
    return [
        difference(one, other, quantity, tally, len(pairs))
        for (one, other), quantity in itertools.product(pairs, quantities)
        if quantity not in one.void | one.unsteady | other.unsteady
    ]


def difference(
    one: SummaryRow, other: SummaryRow, quantity: str, tally: Tally, pairs: int = 1, sign: int = 1
) -> Difference:
    """With its bounds as one of so many `pairs`. The other's values are multiplied by `sign`."""
    both = [one.position, other.position]
    with np.errstate(invalid="ignore"):  # two infinite widths have no difference
        each = values_of(one, quantity, tally) - sign * values_of(other, quantity, tally)
    known, mean = ~np.isnan(each), mean_of(each)
    seeds, error = np.count_nonzero(known), mean.error
    reach = -stdtrit(seeds - 1, (1 - CONFIDENCE) / 2 / pairs) if seeds > 1 else math.nan
    if not one.evidence.compares_for_new_data:
        error = math.nan
    elif one.cell.fixed:
        coverages = tally.metrics[one.aim.claim.quantity][both].T
        known &= ~np.isnan(coverages).any(axis=1)  # a seed's test rows may weigh nothing
        between = variance_between_files(each[known], coverages[known], one.cell)
        error = math.sqrt(mean.error**2 + between)
    own, population = (
        Estimate(mean.value, e, mean.value - reach * e, mean.value + reach * e)
        for e in (mean.error, error)
    )
    return Difference(one, other, quantity, own, population)


def pairs_of(
    setting: Sequence[SummaryRow], violated: bool = False
) -> list[tuple[SummaryRow, SummaryRow]]:
    """Both have the same cost, as an interval and a bound do not."""
    ranked = (row for row in setting if (violated or row.verdict != VIOLATED) and row.seeds > 1)
    pairs = itertools.combinations(ranked, 2)
    return [(one, other) for one, other in pairs if one.void == other.void]
