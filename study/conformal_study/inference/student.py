"""Student's bounds on a share of test rows, from sums over seeds."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy.special import ndtri, stdtrit

from ..core.arrays import Array, Floats, Ints
from ..core.rows import WEIGHT_STEP

FEWEST_SEEDS = 30


@dataclass(frozen=True)
class Sums:
    """Sums over seeds of m, a group's test rows in a seed, and c, those of them that are covered.

    Coverage is pooled, Σc / Σm. The mean of each seed's c / m would be biased for a rare group.
    """

    seeds: int
    occurring: float  # the seeds in which m > 0
    m: float
    c: float
    mm: float
    mc: float
    cc: float

    @classmethod
    def of_shares(cls, shares: Floats) -> "Sums":
        """Where every seed weighs the same, each counts as one row that is covered in part."""
        seeds, total = len(shares), float(shares.sum())
        return cls(seeds, seeds, seeds, total, seeds, total, float((shares**2).sum()))

    @property
    def mean(self) -> float:
        return self.c / self.m if self.m else math.nan

    @property
    def spread(self) -> float:
        """sd(c − mean·m) / mean(m), which over √seeds is the standard error."""
        if self.seeds < 2 or not self.m:
            return math.nan
        squares = self.cc - 2 * self.mean * self.mc + self.mean**2 * self.mm
        return math.sqrt(max(squares, 0) / (self.seeds - 1)) * self.seeds / self.m

    @property
    def of_the_rest(self) -> "Sums":
        """With m − c in place of c."""
        cc = self.mm - 2 * self.mc + self.cc
        return replace(self, c=self.m - self.c, mc=self.mm - self.mc, cc=cc)

    def with_seeds(self, count: int, coverage: float) -> "Sums":
        """With `count` more seeds, each with the mean number of rows and this coverage."""
        m = self.m / self.seeds
        c = coverage * m
        return Sums(
            *(self.seeds + count, self.occurring, self.m + count * m, self.c + count * c),
            *(self.mm + count * m * m, self.mc + count * m * c, self.cc + count * c * c),
        )


def sums_over_seeds(by_group: Array, starts: Ints) -> Array:
    """Counts (records, groups, 3), summed over each run of records that begins at a start.

    The last axis of the result has the fields of `Sums` from `occurring` on, and then the
    calibration rows. All are exact, so that it does not matter which seeds are summed first.
    """
    if by_group.dtype.kind != "f":
        return _summed(by_group.astype(np.int64), starts)
    steps = np.rint(by_group / WEIGHT_STEP).astype(np.int64).astype(object)  # squares pass 64 bits
    units = [Fraction(WEIGHT_STEP) ** power for power in (0, 1, 1, 2, 2, 2, 1)]
    return _summed(steps, starts) * np.array(units)


def _summed(counts: Array, starts: Ints) -> Array:
    missed, c, calibrating = np.moveaxis(counts, -1, 0)
    m = missed + c
    terms = ((m > 0).astype(np.int64), m, c, m * m, m * c, c * c, calibrating)
    return np.stack([np.add.reduceat(term, starts) for term in terms], axis=-1)


def least_spread(alpha: float, n: float, m: float) -> float:
    """About the standard deviation of an exact method's coverage over seeds.

    It is a floor, because seeds that happen to agree must not make a verdict look certain.
    """
    return math.sqrt(alpha * (1 - alpha) * (1 / m + 1 / (n + 2)))


def student_bounds(sums: Sums, failed: int, floor: float, error: float) -> tuple[float, float]:
    """Failed seeds count as 0 for the lower bound, and as 1 for the upper one."""
    low, high = sums.with_seeds(failed, 0), sums.with_seeds(failed, 1)
    reach = -stdtrit(low.seeds - 1, error) / math.sqrt(low.seeds)
    return low.mean - reach * max(low.spread, floor), high.mean + reach * max(high.spread, floor)


def seeds_to_decide(gap: float, spread: float, error: float) -> float:
    """The seeds at which a bound clears `gap` nine times in ten; ∞ without a gap."""
    if gap < 1e-9:
        return math.inf
    seeds = FEWEST_SEEDS
    for _ in range(4):  # Student's quantile depends on the answer, but only slightly
        reach = ndtri(0.9) - stdtrit(seeds - 1, error)
        seeds = max(FEWEST_SEEDS, math.ceil((reach * spread / gap) ** 2))
    return seeds
