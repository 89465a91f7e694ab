"""Methods against each other on the same seeds."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .findings import Estimate, SummaryRow
from .population import variance_between_files
from .summary import mean_of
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

    @property
    def is_shown(self) -> bool:
        """On new data, or in the file where nothing is known beyond that."""
        return (
            self.population if self.one.evidence.compares_for_new_data else self.estimate
        ).excludes_zero


def differences(
    setting: Sequence[SummaryRow], quantities: Sequence[str], tally: Tally
) -> list[Difference]:
    """Between the methods of one setting. A violated method is in no pair."""
    pairs = _pairs(setting)
    return [
        difference(one, other, quantity, tally, len(pairs))
        for (one, other), quantity in itertools.product(pairs, quantities)
        if quantity not in one.void
    ]


def pairs_in(setting: Sequence[SummaryRow]) -> int:
    return max(1, len(_pairs(setting)))


def difference(
    one: SummaryRow, other: SummaryRow, quantity: str, tally: Tally, pairs: int = 1
) -> Difference:
    """With its bounds as one of so many `pairs`."""
    values, both = tally.metrics[quantity], [one.position, other.position]
    with np.errstate(invalid="ignore"):  # two infinite widths have no difference
        each = values[one.position] - values[other.position]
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


def _pairs(setting: Sequence[SummaryRow]) -> list[tuple[SummaryRow, SummaryRow]]:
    ranked = (row for row in setting if row.verdict != VIOLATED and row.seeds > 1)
    pairs = itertools.combinations(ranked, 2)
    return [(one, other) for one, other in pairs if one.is_comparable(other)]
