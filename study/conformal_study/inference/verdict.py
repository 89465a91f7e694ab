"""The one judge: from counts over seeds and a target to a verdict."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from ..core.arrays import Floats, Ints
from .betting import betting_bounds

FAMILY_ERROR = 0.001  # the chance of any wrong verdict among those that share it
FEWEST_SEEDS = 30
HOLDS, VIOLATED, INCONCLUSIVE = "holds", "violated", "inconclusive"


@dataclass(frozen=True)
class Evidence:
    """Sums over seeds of m, a group's test rows in a seed, and c, those of them that are covered.

    Coverage is pooled, Σc / Σm. The mean of each seed's c / m would be biased for a rare group.
    """

    seeds: int
    occurring: int  # the seeds in which m > 0
    m: float
    c: float
    mm: float
    mc: float
    cc: float

    @classmethod
    def of_shares(cls, coverage: Floats) -> "Evidence":
        """Where every seed weighs the same, each counts as one row that is covered in part."""
        seeds, total = len(coverage), float(coverage.sum())
        return cls(seeds, seeds, seeds, total, seeds, total, float((coverage**2).sum()))

    @property
    def coverage(self) -> float:
        return self.c / self.m if self.m else math.nan

    @property
    def spread(self) -> float:
        """sd(c − coverage·m) / mean(m), which over √seeds is the standard error."""
        if self.seeds < 2 or not self.m:
            return math.nan
        squares = self.cc - 2 * self.coverage * self.mc + self.coverage**2 * self.mm
        return math.sqrt(max(squares, 0) / (self.seeds - 1)) * self.seeds / self.m

    def with_seeds(self, count: int, coverage: float) -> "Evidence":
        """With `count` more seeds, each with the mean number of rows and this coverage."""
        m = self.m / self.seeds
        c = coverage * m
        return Evidence(
            *(self.seeds + count, self.occurring, self.m + count * m, self.c + count * c),
            *(self.mm + count * m * m, self.mc + count * m * c, self.cc + count * c * c),
        )


def sums_over_seeds(by_group: Ints, starts: Ints) -> Ints:
    """Counts (records, groups, 3), summed over each run of records that begins at a start.

    The last axis of the result has the fields of `Evidence` from `occurring` on, and then the
    calibration rows.
    """
    missed, c, calibrating = np.moveaxis(by_group.astype(np.int64), -1, 0)
    m = missed + c
    terms = (m > 0, m, c, m * m, m * c, c * c, calibrating)
    return np.stack([np.add.reduceat(term, starts, dtype=np.int64) for term in terms], axis=-1)


@dataclass(frozen=True)
class Judgement:
    verdict: str
    lower: float = math.nan
    upper: float = math.nan
    seeds_needed: float = math.nan  # about, for an inconclusive verdict that seeds can settle


def least_spread(alpha: float, n: float, m: float) -> float:
    """About the standard deviation of an exact method's coverage over seeds.

    It is a floor, because seeds that happen to agree must not make a verdict look certain.
    """
    return math.sqrt(alpha * (1 - alpha) * (1 / m + 1 / (n + 2)))


def judge(
    evidence: Evidence, failed: int, target: float, tolerance: float, floor: float, error: float
) -> Judgement:
    """`evidence` is of the seeds that succeeded; `error` is this verdict's share of the risk."""
    if evidence.seeds < 2:
        return Judgement(INCONCLUSIVE, seeds_needed=math.nan if failed else FEWEST_SEEDS)
    # A verdict must stand whatever the failed seeds would have covered.
    worst, best = evidence.with_seeds(failed, 0), evidence.with_seeds(failed, 1)
    seeds, spreads = worst.seeds, (max(worst.spread, floor), max(best.spread, floor))
    reach = -stdtrit(seeds - 1, error) / math.sqrt(seeds)
    lower, upper = worst.coverage - reach * spreads[0], best.coverage + reach * spreads[1]
    if (verdict := _verdict(lower, upper, evidence.occurring, target, tolerance)) != INCONCLUSIVE:
        return Judgement(verdict, lower, upper)
    needed = min(
        seeds_to_decide(worst.coverage - (target - tolerance), spreads[0], error),
        seeds_to_decide(target - best.coverage, spreads[1], error),
    )
    needed = max(needed, seeds + 1, math.ceil(FEWEST_SEEDS * evidence.seeds / evidence.occurring))
    return Judgement(INCONCLUSIVE, lower, upper, needed if needed < math.inf else math.nan)


def within_reach(
    evidence: Evidence, target: float, tolerance: float, floor: float, error: float, most: int
) -> bool:
    """Whether `most` seeds are likely to decide a claim about a group, which may be rare.

    A shortfall that is hidden in the noise so far counts, so two standard errors are allowed for.
    """
    if evidence.seeds < 2:
        return True
    spread = max(evidence.spread, floor)
    lowest = max(0.0, evidence.coverage - 2 * spread / math.sqrt(evidence.seeds))
    gap = max(evidence.coverage - (target - tolerance), target - lowest)
    to_occur = FEWEST_SEEDS * evidence.seeds / evidence.occurring
    return max(seeds_to_decide(gap, spread, error), to_occur) <= most


def judge_at_any_look(
    coverage: Floats, failed: int, target: float, tolerance: float, error: float
) -> Judgement:
    """The same rule with betting bounds, whose error is a theorem at any number of looks."""
    if not len(coverage):
        return Judgement(INCONCLUSIVE)
    lower, upper = betting_bounds(coverage, failed, error)
    return Judgement(_verdict(lower, upper, len(coverage), target, tolerance), lower, upper)


def _verdict(lower: float, upper: float, seeds: int, target: float, tolerance: float) -> str:
    if seeds < FEWEST_SEEDS:
        return INCONCLUSIVE
    return VIOLATED if upper < target else HOLDS if lower >= target - tolerance else INCONCLUSIVE


def unseen_failures(seeds: int) -> float:
    """The largest share of bad seeds that so many seeds miss more often than the error allows."""
    return 1 - FAMILY_ERROR ** (1 / seeds)


def seeds_to_decide(gap: float, spread: float, error: float) -> float:
    """The seeds at which a bound clears `gap` nine times in ten; ∞ without a gap."""
    if gap < 1e-9:
        return math.inf
    seeds = FEWEST_SEEDS
    for _ in range(4):  # Student's quantile depends on the answer, but only slightly
        reach = ndtri(0.9) - stdtrit(seeds - 1, error)
        seeds = max(FEWEST_SEEDS, math.ceil((reach * spread / gap) ** 2))
    return seeds


def judge_long_run(coverage: Floats, bounds: Floats, failed: int) -> Judgement:
    """No probability is involved, so one seed beyond its bound decides, and so does none."""
    if np.any(coverage < bounds - 1e-12):
        return Judgement(VIOLATED)
    return Judgement(HOLDS if len(coverage) and not failed else INCONCLUSIVE)
