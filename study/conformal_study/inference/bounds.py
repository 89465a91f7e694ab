"""Confidence bounds on a share: Student's, by betting, and from a file to its population."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from ..core.arrays import Array, Floats, Ints
from ..core.rows import WEIGHT_STEP
from ..core.schema import Sample
from ..store.manifest import CellRecord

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


# Bounds by betting stay valid however often they are looked at (Waudby-Smith and Ramdas). Ten
# bettors stake a fixed share of their wealth on each seed lying above μ. If the mean is at most μ,
# their mixed wealth ever reaches 1/δ with probability at most δ, by Ville's inequality.
_BETTORS = np.arange(10)
_STAKES = 0.5**_BETTORS
_LOG_WEIGHTS = -np.log((_BETTORS + 1.0) * (_BETTORS + 2))
_SMALLEST = 1e-12


def winnings(values: Floats, mean: float, stakes: Floats) -> Floats:
    """The log of each bettor's gain on each value: (stakes, values)."""
    with np.errstate(divide="ignore"):  # the bettor who stakes all is ruined by a 0
        return np.log1p(stakes[:, None] * (values / mean - 1))


def lower_bound(values: Floats, error: float) -> float:
    """The μ at which the wealth is 1/`error`, or 0. `values` lie between 0 and 1."""
    distinct, counts = np.unique(values, return_counts=True)
    return _break_even(lambda mean: (winnings(distinct, mean, _STAKES) * counts).sum(axis=1), error)


def _break_even(log_wealth: Callable[[float], Floats], error: float) -> float:
    from scipy.optimize import brentq  # it is slow to import, and most answers do without

    def surplus(mean: float) -> float:
        return float(np.logaddexp.reduce(_LOG_WEIGHTS + log_wealth(mean))) + math.log(error)

    return brentq(surplus, _SMALLEST, 1, xtol=1e-11) if surplus(_SMALLEST) > 0 else 0.0


def betting_bounds(values: Floats, failed: int, error: float) -> tuple[float, float]:
    """Failed seeds count as 0 for the lower bound, and as 1 for the upper one."""
    none = np.zeros(failed)
    lower = lower_bound(np.append(values, none), error)
    return lower, 1 - lower_bound(np.append(1 - values, none), error)


def more_to_pass(values: Floats, mean: float, error: float) -> float:
    """How many more such values lift the lower bound to `mean`, nine times in ten. ∞ if none do."""
    distinct, counts = np.unique(values, return_counts=True)
    gains = winnings(distinct, max(mean, _SMALLEST), _STAKES[1:])  # the first may yet be ruined
    gain = np.average(gains, axis=1, weights=counts)
    luck = ndtri(0.9) * np.sqrt(np.average((gains.T - gain) ** 2, axis=0, weights=counts))
    lacking = np.maximum(-math.log(error) - _LOG_WEIGHTS[1:] - gain * len(values), 0)
    gain, luck, lacking = (own[gain > 0] for own in (gain, luck, lacking))
    # For √n, in n·gain − √n·luck = lacking.
    roots = (luck + np.sqrt(luck**2 + 4 * gain * lacking)) / (2 * gain)
    return float(np.ceil(roots.min(initial=math.inf) ** 2))


def pooled_bounds(sums: Sums, failed: int, most: float, error: float) -> tuple[float, float]:
    """On the share Σc / Σm of a group that has at `most` so many rows in a seed.

    Only its sums are kept. They bound each bettor's wealth from below, since for z ≥ −1,
    log(1 + λz) ≥ λz + (log(1 − λ) + λ)z² (Fan, Grama and Liu).
    """
    low, high = sums.with_seeds(failed, 0), sums.with_seeds(failed, 1)
    return _from_sums(low, most, error), 1 - _from_sums(high.of_the_rest, most, error)


def _from_sums(sums: Sums, most: float, error: float) -> float:
    """In a seed z = (c/μ − m) / most. The bettor who stakes all has no such bound."""
    if sums.cc <= 0:
        return 0.0
    linear, square = _STAKES[1:] / most, -(np.log1p(-_STAKES[1:]) + _STAKES[1:]) / most**2
    peak = (linear * sums.c / 2 + square * sums.mc) / (square * sums.cc)

    def log_wealth(mean: float) -> Floats:
        odds = np.minimum(1 / mean, peak)  # past its peak the bound falls, but wealth does not
        squares = np.maximum(sums.cc * odds**2 - 2 * sums.mc * odds + sums.mm, 0)
        return np.append(-np.inf, linear * (sums.c * odds - sums.m) - square * squares)

    return _break_even(log_wealth, error)


# More seeds make a file's own figures exact. They say nothing more about new data, so the bounds
# for that depend on how many independent rows the file has.
POPULATION_ERROR = 0.05  # the classes and subgroups of one arm share it


def sample_of(cell: CellRecord) -> Sample:
    """Where none was recorded, the rows that were dealt stand for the file."""
    dealt = cell.n_train + cell.n_calibration + cell.n_test
    return cell.sample or Sample(dealt, dealt)


def clopper_pearson(share: float, units: float, error: float) -> tuple[float, float]:
    """One-sided bounds on a probability, from a `share` of successes among so many `units`.

    >>> [round(bound, 4) for bound in clopper_pearson(0, 10, 0.05)]
    [0.0, 0.2589]
    """
    hits, misses = share * units, (1 - share) * units
    lower = betaincinv(hits, misses + 1, error) if hits > 0 else 0.0
    upper = betaincinv(hits + 1, misses, 1 - error) if misses > 0 else 1.0
    return float(lower), float(upper)


def variance_between_files(gaps: Floats, coverages: Floats, cell: CellRecord) -> float:
    """How much the mean of `gaps`, one for each seed, would vary from one file to the next.

    The seeds split one file at random, so their spread shows this, scaled as in Nadeau and
    Bengio's correction. What the two methods' `coverages` (seeds, 2) explain of it comes from the
    thresholds, and so from the calibration rows. The rest may come from either part.
    """
    if len(gaps) < 2 or not np.isfinite(gaps).all():
        return math.nan
    gaps, coverages = gaps - gaps.mean(), coverages - coverages.mean(axis=0)
    left = gaps - coverages @ np.linalg.lstsq(coverages, gaps, rcond=None)[0]
    whole, unexplained = gaps.var(ddof=1), left.var(ddof=1)
    sample = sample_of(cell)
    calibrating, tested = (n / (sample.size - n) for n in (cell.n_calibration, cell.n_test))
    variance = (whole - unexplained) * calibrating + unexplained * max(calibrating, tested)
    # At worst, all rows of a repeated id say the same.
    return float(variance) * sample.size / sample.units
