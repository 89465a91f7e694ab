"""Bounds on a mean that stay valid however often they are looked at (Waudby-Smith and Ramdas).

Ten bettors stake a fixed share of their wealth on each seed lying above μ. If the mean is at most
μ, their mixed wealth ever reaches 1/δ with probability at most δ, by Ville's inequality.
"""

import math

import numpy as np
from scipy.optimize import brentq

from ..core.arrays import Floats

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

    def surplus(mean: float) -> float:
        wealth = (winnings(distinct, mean, _STAKES) * counts).sum(axis=1)
        return float(np.logaddexp.reduce(_LOG_WEIGHTS + wealth)) + math.log(error)

    return brentq(surplus, _SMALLEST, 1, xtol=1e-11) if surplus(_SMALLEST) > 0 else 0.0


def betting_bounds(values: Floats, failed: int, error: float) -> tuple[float, float]:
    """Failed seeds count as 0 for the lower bound, and as 1 for the upper one."""
    none = np.zeros(failed)
    lower = lower_bound(np.append(values, none), error)
    return lower, 1 - lower_bound(np.append(1 - values, none), error)
