"""The exact law of coverage, and the tests of one run and of a study against it."""

import math
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from ..core.arrays import Floats, Ints

AGREES, REJECTED, TIES = "agrees", "rejected", "conservative because of ties"

_STEPS = 2**30
Ranked = tuple[int, int, int]  # one threshold's calibration rows, test rows and rank


@lru_cache(maxsize=64)
def covered_law(n: int, m: int, k: int) -> Floats:
    """P(j of m test rows are covered) for j = 0…m: BetaBinomial(m, k, n+1−k), for k ≤ n."""
    j = np.arange(m)
    ratios = np.log((m - j) / (j + 1) * (j + k) / (m - j + n - k))
    logs = np.concatenate([[0], np.cumsum(ratios)])
    law = np.exp(logs - logs.max())
    return law / law.sum()


@dataclass(frozen=True)
class OneRun:
    """The share of its test rows that one run covers, with thresholds that are ranks.

    Rows that share a threshold follow a Beta-Binomial law. Different thresholds come from different
    calibration rows, so their laws are independent, and together they have their convolution.
    """

    thresholds: tuple[Ranked, ...]
    coverage: float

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
        """Of so little coverage or less, if calibration rows and test rows were alike."""
        return float(_at_most(self.thresholds)[math.ceil(round(self.coverage * self.rows, 6))])

    def shown_at(self, error: float) -> float:
        """The highest coverage that would be called too low. NaN if even none at all would not."""
        counts = int(np.searchsorted(_at_most(self.thresholds), error))
        return (counts - 1) / self.rows if counts else math.nan


@dataclass(frozen=True)
class TwoSamples:
    """The same for rows in groups, whose law is not known: the two files' groups are compared."""

    coverage: float
    expected: float
    rows: int  # the second file's groups
    gap: float  # between the files, under the threshold of both; see metrics/noise.py
    error: float
    freedom: float
    skewness: float
    rows_without_threshold: int = 0

    @cached_property
    def chance(self) -> float:
        """Student's, unless a few groups beside many make a long tail that it would miss."""
        from scipy.stats import pearson3

        t = self.gap / self.error if self.error else math.copysign(math.inf, self.gap)
        return float(max(stdtr(self.freedom, t), pearson3.cdf(t, self.skewness)))

    def shown_at(self, error: float) -> float:
        from scipy.stats import pearson3

        t = min(stdtrit(self.freedom, error), pearson3.ppf(error, self.skewness))
        return found if (found := float(self.expected + t * self.error)) >= 0 else math.nan


@lru_cache(maxsize=256)
def _at_most(thresholds: tuple[Ranked, ...]) -> Floats:
    """P(at most j rows are covered). An infinite threshold covers all of its rows."""
    from scipy.signal import convolve

    laws = (covered_law(n, m, k) if k <= n else np.eye(1, m + 1, m)[0] for n, m, k in thresholds)
    return np.cumsum(np.maximum(reduce(convolve, laws), 0)).clip(max=1)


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
    mean = float(law @ np.arange(len(law)))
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
    steps = range(_STEPS)  # SciPy's root finders take longer to import than a short study takes
    t = upper / _STEPS * bisect(steps, target, key=lambda step: tilted(upper / _STEPS * step)[1])
    value, _, curvature = tilted(t)
    w = np.sqrt(2 * seeds * (t * target - value))
    u = 2 * np.sinh(min(t, 50) / 2) * np.sqrt(seeds * curvature)
    return float(ndtr(-(w + np.log(u / w) / w)))
