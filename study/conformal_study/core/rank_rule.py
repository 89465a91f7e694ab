"""The rank rule, in exact arithmetic."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from numbers import Real

import numpy as np

from .arrays import Floats
from .errors import InputError, warn


@lru_cache(maxsize=256, typed=True)
def as_typed(number: float) -> Fraction:
    """The decimal that was typed, not the binary fraction nearest to it."""
    return Fraction(str(number))


def check_alpha(alpha: object) -> float:
    """The short decimal that was meant, where arithmetic has moved it and so would move the rank.

    >>> 1 - 0.9, check_alpha(1 - 0.9)
    (0.09999999999999998, 0.1)
    """
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(
            f"alpha must lie strictly between 0 and 1, not {alpha!r}. For 90% coverage use 0.1."
        )
    single = np.float32(value := float(alpha))  # as from a tensor, in full or as NumPy prints it
    is_single = value in (float(single), float(str(single)))
    places, rounding = (4, 6e-8) if is_single else (9, 2e-15)
    if 0 < (short := round(value, places)) < 1 and abs(short - value) < rounding:
        return short
    return float(as_typed(alpha))  # type: ignore[arg-type]


def warn_if_confidence(alpha: float, asked_for: str = "coverage") -> None:
    if asked_for and alpha > 0.5:
        rest = f"{1 - alpha:g}"
        warn(f"alpha = {alpha} asks for a {asked_for} of only {rest}. Did you mean alpha = {rest}?")


@lru_cache(maxsize=4096)
def rank(n: int, alpha: float) -> int:
    """k = ⌈(n+1)(1−α)⌉."""
    return math.ceil((int(n) + 1) * (1 - as_typed(alpha)))


@lru_cache(maxsize=256, typed=True)
def rows_needed(alpha: float) -> int:
    """The fewest calibration rows that give a finite threshold."""
    return math.ceil(1 / as_typed(alpha)) - 1


def too_few_rows(n: int, alpha: float, unit: str = "row") -> str:
    return (
        f"alpha = {alpha} needs at least {rows_needed(alpha):,} calibration {unit}s, but there are "
        f"{n:,}: conformal sets hold every label, and intervals are infinite."
    )


def thresholds(scores: Floats, alphas: Sequence[float]) -> Floats:
    """The k-th smallest of `scores` (..., n) for each alpha, or ∞ when k > n: (A, ...)."""
    return at_ranks(scores, [rank(scores.shape[-1], alpha) for alpha in alphas])


def at_ranks(scores: Floats, ranks: Sequence[int]) -> Floats:
    n = scores.shape[-1]
    # Selecting one rank is faster than a sort; selecting several is not.
    single = len(ranks) == 1 and ranks[0] <= n
    ordered = np.partition(scores, ranks[0] - 1) if single else np.sort(scores)
    infinite = np.full(scores.shape[:-1], np.inf)
    return np.stack([ordered[..., k - 1] if k <= n else infinite for k in ranks])


def p_values(calibration_scores: Floats, scores: Floats) -> Floats:
    """(1 + #{calibration scores ≥ score}) / (n+1)."""
    n = len(calibration_scores)
    return (1 + n - np.searchsorted(np.sort(calibration_scores), scores)) / (n + 1)
