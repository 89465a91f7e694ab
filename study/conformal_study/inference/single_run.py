"""The exact law of one run on a second file, for thresholds that are ranks.

Rows that share a threshold follow a Beta-Binomial law. Different thresholds come from different
calibration rows, so their laws are independent, and a claim about several has their convolution.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, reduce

import numpy as np

from ..core.arrays import Floats
from ..core.claims import CLASS, COMBINATIONS, OVERALL
from ..core.rank_rule import rank
from ..methods.forms import pac_rank
from ..store.batch import Group
from ..store.manifest import CellRecord, ClaimRecord
from .law import covered_law

Ranked = tuple[int, int, int]  # one threshold's calibration rows, test rows and rank


@dataclass(frozen=True)
class SingleRun:
    thresholds: tuple[Ranked, ...]
    coverage: float
    rows_per_unit: tuple[float, float] = (1, 1)  # of the first file and the second

    @property
    def by_id(self) -> "SingleRun":
        """The same run at worst, which is where all rows of a repeated id say the same."""
        (first, second), ranked = self.rows_per_unit, []
        for n, m, k in self.thresholds:
            fewer = math.ceil(n / first)
            ranked.append((fewer, math.ceil(m / second), max(1, k * (fewer + 1) // (n + 1))))
        return SingleRun(tuple(ranked), self.coverage)

    @property
    def rows_without_threshold(self) -> int:
        """Their threshold is infinite, so they are covered whatever has changed."""
        return sum(m for n, m, k in self.thresholds if k > n)

    @property
    def rows(self) -> int:
        return sum(m for _, m, _ in self.thresholds)

    @property
    def expected(self) -> float:
        return sum(m * k / (n + 1) for n, m, k in self.thresholds) / self.rows

    @cached_property
    def chance(self) -> float:
        """Of so little coverage or less, if both files were alike."""
        return float(_at_most(self.thresholds)[math.ceil(round(self.coverage * self.rows, 6))])

    def shown_at(self, error: float) -> float:
        """The highest coverage that would be called too low. NaN if even none at all would not."""
        counts = int(np.searchsorted(_at_most(self.thresholds), error))
        return (counts - 1) / self.rows if counts else math.nan


def single_run(
    cell: CellRecord,
    claim: ClaimRecord,
    group: str,
    alpha: float,
    coverage: float,
    sums: Mapping[Group, Floats],
) -> SingleRun:
    """`sums` are those of `Tally.by_group`, in the one seed."""
    if claim.single_rank is not None:
        found = [(cell.n_calibration, cell.n_test, claim.single_rank)]
    else:
        own = (sums[key] for key in sums if _is_within(cell, claim, group, key))
        rank_of = partial(pac_rank, delta=claim.rank_delta) if claim.rank_delta else rank
        found = [(int(s[-1]), int(s[1]), rank_of(int(s[-1]), alpha)) for s in own if s[1]]
    assert cell.second
    return SingleRun(tuple(found), coverage, cell.second.rows_per_unit)


def _is_within(cell: CellRecord, claim: ClaimRecord, group: str, key: Group) -> bool:
    """Whether the rows of `key` share a threshold, and are among those that the claim is about."""
    grouping, name = key
    if grouping != (CLASS if claim.ranked_in == CLASS else COMBINATIONS):
        return False
    if claim.grouping == OVERALL:
        return True
    return group == (name if grouping == CLASS else cell.combinations[name][claim.grouping])


@lru_cache(maxsize=256)
def _at_most(thresholds: tuple[Ranked, ...]) -> Floats:
    """P(at most j rows are covered). An infinite threshold covers all of its rows."""
    from scipy.signal import convolve

    laws = (covered_law(n, m, k) if k <= n else np.eye(1, m + 1, m)[0] for n, m, k in thresholds)
    return np.cumsum(np.maximum(reduce(convolve, laws), 0)).clip(max=1)
