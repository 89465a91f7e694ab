"""Bounds on a mean that stay valid however often they are looked at (Waudby-Smith and Ramdas).

Ten bettors stake a fixed share of their wealth on each seed lying above μ. If the mean is at most
μ, their mixed wealth ever reaches 1/δ with probability at most δ, by Ville's inequality.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from ..core.arrays import Floats
from .student import Sums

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
    def surplus(mean: float) -> float:
        return float(np.logaddexp.reduce(_LOG_WEIGHTS + log_wealth(mean))) + math.log(error)

    return brentq(surplus, _SMALLEST, 1, xtol=1e-11) if surplus(_SMALLEST) > 0 else 0.0


def betting_bounds(values: Floats, failed: int, error: float) -> tuple[float, float]:
    """Failed seeds count as 0 for the lower bound, and as 1 for the upper one."""
    none = np.zeros(failed)
    lower = lower_bound(np.append(values, none), error)
    return lower, 1 - lower_bound(np.append(1 - values, none), error)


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
