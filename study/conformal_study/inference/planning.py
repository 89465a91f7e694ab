"""What to expect of given numbers of rows, before any study is run."""

import math

import numpy as np
from scipy.special import betainc, betaincinv, ndtri

from ..core.claims import nominal
from ..core.errors import InputError
from ..core.parameters import Share, checked
from ..core.rank_rule import as_typed, check_alpha, rank, rows_needed
from .bounds import least_spread, seeds_to_decide
from .law import covered_law
from .verdict import FAMILY_ERROR

MOST_ROWS = 10**9


def calibration_size(alpha: float, slack: float, confidence: float) -> int:
    """The fewest calibration rows that put coverage within ±`slack` of 1 − `alpha`.

    Given the calibration set, an exact method's coverage is Beta(k, n+1−k); `confidence` is the
    probability, over calibration sets, that it lies within the slack.

    >>> calibration_size(0.1, 0.01, 0.9)
    2429
    """
    alpha, slack = check_alpha(alpha), checked(Share, slack, "slack")
    confidence, variance = checked(Share, confidence, "confidence"), alpha * (1 - alpha)
    normal = ndtri((1 + confidence) / 2) ** 2 * variance / slack / slack
    low, high = max(0, nominal(alpha) - slack), min(1, nominal(alpha) + slack)

    def best_chance(first: int, last: int) -> float:
        """No n from `first` to `last` does better, since neither k nor n+1−k falls with n."""
        k_first, k_last = rank(first, alpha), rank(last, alpha)
        below_high = betainc(k_first, last + 1 - k_last, high)
        return float(below_high - betainc(k_last, first + 1 - k_first, low))

    # The chance is saw-toothed in n, so it is scanned, from well below its normal approximation.
    start = min(normal, MOST_ROWS) - 100 / variance
    n, stride = int(max(rows_needed(alpha), 1, start)), 1
    while max(normal, n) <= MOST_ROWS:
        if best_chance(n, n + stride - 1) < confidence:
            n, stride = n + stride, 2 * stride
        elif stride == 1:
            return n
        else:
            stride //= 2
    raise InputError(f"That would take more than {MOST_ROWS:,} calibration rows.")


def coverage_range(alpha: float, n: int, m: int | None, confidence: float) -> tuple[float, float]:
    """Where one run's coverage on `m` test rows falls; without `m`, on endlessly many."""
    k, tails = rank(n, alpha), [(1 - confidence) / 2, (1 + confidence) / 2]
    if k > n:
        return 1.0, 1.0
    if m is None:
        low, high = betaincinv(k, n + 1 - k, tails)
    else:
        low, high = np.minimum(np.searchsorted(np.cumsum(covered_law(n, m, k)), tails), m) / m
    return float(low), float(high)


def chance_below_target(alpha: float, n: int, m: int | None) -> float:
    """That one run of a correct method covers less than 1 − alpha."""
    k = rank(n, alpha)
    if k > n:
        return 0.0
    if m is None:
        return float(betainc(k, n + 1 - k, nominal(alpha)))
    return float(covered_law(n, m, k)[: math.ceil((1 - as_typed(alpha)) * m)].sum())


def seeds_for_verdict(alpha: float, n: int, m: int, tolerance: float, rows: int) -> float:
    """The seeds at which an exact method holds nine times in ten, in a summary of `rows` rows."""
    gap = rank(n, alpha) / (n + 1) - (nominal(alpha) - tolerance)
    return seeds_to_decide(gap, least_spread(alpha, n, m), FAMILY_ERROR / rows)
