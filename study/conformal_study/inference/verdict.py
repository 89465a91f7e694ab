"""Whether mean coverage keeps the promise."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from ..arrays import Floats

FAMILY_ERROR = 0.001
FEWEST_SEEDS = 30
TOLERANCE = 0.005  # unless a study sets its own
HOLDS, VIOLATED, INCONCLUSIVE = "holds", "violated", "inconclusive"


@dataclass(frozen=True)
class Judgement:
    verdict: str
    lower: float = math.nan
    upper: float = math.nan
    seeds_needed: float = math.nan  # about, for an inconclusive verdict that seeds can settle


def least_spread(alpha: float, n: int, m: int) -> float:
    """About the standard deviation of an exact method's coverage over seeds.

    It is a floor, because seeds that happen to agree must not make a verdict look certain.
    """
    return math.sqrt(alpha * (1 - alpha) * (1 / m + 1 / (n + 2)))


def judge(
    coverage: Floats, failed: int, alpha: float, n: int, m: int, tolerance: float, rows: int
) -> Judgement:
    """`coverage` holds the seeds that succeeded, and `rows` counts the summary's rows."""
    seeds, level = len(coverage) + failed, FAMILY_ERROR / rows
    if len(coverage) < 2:
        return Judgement(INCONCLUSIVE, seeds_needed=math.nan if failed else FEWEST_SEEDS)

    def mean_and_spread(failed_as: float) -> tuple[float, float]:
        values = np.append(coverage, np.full(failed, failed_as)) if failed else coverage
        return float(values.mean()), max(float(values.std(ddof=1)), least_spread(alpha, n, m))

    (worst, worst_spread), (best, best_spread) = mean_and_spread(0), mean_and_spread(1)
    reach = -stdtrit(seeds - 1, level) / math.sqrt(seeds)
    lower, upper = worst - reach * worst_spread, best + reach * best_spread
    if len(coverage) >= FEWEST_SEEDS:
        if upper < 1 - alpha:
            return Judgement(VIOLATED, lower, upper)
        if lower >= 1 - alpha - tolerance:
            return Judgement(HOLDS, lower, upper)
    needed = min(
        seeds_to_decide(worst - (1 - alpha - tolerance), worst_spread, level),
        seeds_to_decide(1 - alpha - best, best_spread, level),
    )
    return Judgement(
        INCONCLUSIVE, lower, upper, max(needed, seeds + 1) if needed < math.inf else math.nan
    )


def seeds_to_decide(gap: float, spread: float, level: float) -> float:
    """The seeds at which a bound at `level` clears `gap` nine times in ten; ∞ without a gap."""
    if gap < 1e-9:
        return math.inf
    seeds = FEWEST_SEEDS
    for _ in range(4):  # Student's quantile depends on the answer, but only slightly
        reach = ndtri(0.9) - stdtrit(seeds - 1, level)
        seeds = max(FEWEST_SEEDS, math.ceil((reach * spread / gap) ** 2))
    return seeds
