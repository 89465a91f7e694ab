"""The exact law of coverage, and the test of a study against it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from ..core.arrays import Floats, Ints

AGREES, REJECTED, TIES = "agrees", "rejected", "conservative because of ties"


@lru_cache(maxsize=64)
def covered_law(n: int, m: int, k: int) -> Floats:
    """P(j of m test rows are covered) for j = 0…m: BetaBinomial(m, k, n+1−k), for k ≤ n."""
    j = np.arange(m)
    ratios = np.log((m - j) / (j + 1) * (j + k) / (m - j + n - k))
    logs = np.concatenate([[0], np.cumsum(ratios)])
    law = np.exp(logs - logs.max())
    return law / law.sum()


def lower_tail(covered: int, n: int, m: int, k: int) -> float:
    """The chance that an exact method covers at most so many rows in one run."""
    return 1.0 if k > n else min(1.0, float(covered_law(n, m, k)[: covered + 1].sum()))


@dataclass(frozen=True)
class LawTest:
    p: float
    p_downward: float  # against too little coverage only, which ties cannot explain

    def status(self, level: float, tied: bool) -> str:
        if self.p >= level:
            return AGREES
        return TIES if tied and self.p_downward >= level else REJECTED


def check_law(covered: Ints, n: int, m: int, k: int) -> LawTest:
    """Test the mean and the shape of the per-seed counts of covered rows."""
    law, seeds, total = covered_law(n, m, k), len(covered), int(covered.sum())
    too_low = _upper_tail(law[::-1], seeds, m * seeds - total)
    too_high = _upper_tail(law, seeds, total)
    excess = np.cumsum(np.bincount(covered, minlength=m + 1) / seeds - law)

    def p_value(tail: float, distance: float) -> float:
        # The Dvoretzky–Kiefer–Wolfowitz bound holds for any law, so also for a discrete one.
        shape = 2 * np.exp(-2 * seeds * distance**2)
        return float(min(1, 2 * min(2 * tail, shape)))

    return LawTest(
        p_value(min(too_low, too_high), np.abs(excess).max()),
        p_value(too_low, max(excess.max(), 0)),
    )


def _upper_tail(law: Floats, seeds: int, total: int) -> float:
    """P(a sum of `seeds` draws from `law` ≥ total), by the saddlepoint approximation.

    Coverage is skewed, so a normal approximation would overstate a low mean's significance.
    """
    support = np.flatnonzero(law)
    mean = law @ np.arange(len(law))
    offsets, logs = support - mean, np.log(law[support])
    spread = np.sqrt(law[support] @ offsets**2)
    target = (total - 0.5) / seeds - mean  # with the continuity correction
    z = target * np.sqrt(seeds) / spread
    if z < 0.1:  # the formula is singular at the mean, where no accuracy is needed
        return float(ndtr(-z))
    if target >= offsets[-1]:
        return 0.0

    def tilted(t: float) -> tuple[float, float, float]:
        """The cumulant generating function at t, and its two derivatives."""
        exponents = logs + t * offsets
        weights = np.exp(exponents - (peak := exponents.max()))
        first = weights @ offsets / (mass := weights.sum())
        return peak + np.log(mass), first, weights @ (offsets - first) ** 2 / mass

    upper = 2 * target / spread**2
    while tilted(upper)[1] < target:
        upper *= 2
    t = brentq(lambda t: tilted(t)[1] - target, 0, upper, xtol=1e-9 * upper)
    value, _, curvature = tilted(t)
    w = np.sqrt(2 * seeds * (t * target - value))
    u = 2 * np.sinh(min(t, 50) / 2) * np.sqrt(seeds * curvature)
    return float(ndtr(-(w + np.log(u / w) / w)))
