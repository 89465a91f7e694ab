"""Methods against each other on the same seeds."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Floats
from ..core.quantity import Quantity
from .findings import Estimate
from .standing import Standing, mean_of
from .tally import Tally
from .verdict import VIOLATED

CONFIDENCE = 0.95  # jointly, over the pairs of one cell, model and alpha


@dataclass(frozen=True)
class Difference:
    """`one` minus `other`."""

    one: Standing
    other: Standing
    quantity: str
    estimate: Estimate


def differences(
    setting: Sequence[Standing], quantities: Sequence[Quantity], tally: Tally
) -> list[Difference]:
    """Between the methods of one setting. A violated method is in no pair."""
    pairs = list(itertools.combinations(ranked(setting), 2))
    return [
        Difference(one, other, q.name, paired(tally.metrics[q.name], one, other, len(pairs)))
        for (one, other), q in itertools.product(pairs, quantities)
    ]


def ranked(setting: Sequence[Standing]) -> list[Standing]:
    return [row for row in setting if row.verdict != VIOLATED and row.seeds > 1]


def paired(values: Floats, one: Standing, other: Standing, pairs: int = 1) -> Estimate:
    """The mean difference in `values` (arms, seeds), with its bounds as one of so many `pairs`."""
    with np.errstate(invalid="ignore"):  # two infinite widths have no difference
        each = values[one.position] - values[other.position]
    mean, seeds = mean_of(each), np.count_nonzero(~np.isnan(each))
    reach = -stdtrit(seeds - 1, (1 - CONFIDENCE) / 2 / pairs) if seeds > 1 else math.nan
    reach *= mean.error
    return Estimate(mean.value, mean.error, mean.value - reach, mean.value + reach)
