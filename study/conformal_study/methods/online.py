"""The built-in forms for rows in time order. Keyword-only arguments are their parameters."""

import math
import operator
from fractions import Fraction
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge

from ..core.arrays import Floats
from ..core.claims import BREACHES, EVERY_SEED, Claim, nominal
from ..core.parameters import Positive, Share
from ..core.rank_rule import as_typed, thresholds
from .calibration import Calibrator, Scored
from .decaying import Decaying
from .following import Start, online
from .windows import Windows

Window = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows

_LONG_RUN = Claim(survives=frozenset(BREACHES), sense=EVERY_SEED)


def rolling(*, window: Window = None) -> Calibrator:
    """The rank rule on the last `window` scores.

    >>> rolling().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.0, 30.0, 30.0]
    """
    return online(partial(_MovingRank, window, 0), (Claim(),))


def aci(*, window: Window = None, gamma: Positive | None = None) -> Calibrator:
    """Adaptive conformal inference (Gibbs and Candès 2021): rolling, and each miss lowers α.

    >>> aci(gamma=0.05).by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 30.0, 30.0, 30.0]
    """

    def guarantee(scored: Scored, alpha: float) -> Floats:
        start = Start(scored, alpha)
        return _long_run_bound(start, alpha / float(_gamma(gamma, start)))

    return online(partial(_MovingRank, window, gamma), (_LONG_RUN,), guarantee)


def decay(*, rate: Share = 0.99) -> Calibrator:
    """The weighted rule, in which a score weighs `rate` to the power of its age in time stamps.

    >>> decay().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [19.0, 30.0, 30.0, 30.0]
    """
    return online(partial(Decaying, rate), (Claim(),))


def tracking(*, eta: Positive | None = None) -> Calibrator:
    """Quantile tracking (Angelopoulos et al. 2023): each miss raises the threshold itself.

    >>> tracking().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.62, 21.24, 21.06]
    """

    def guarantee(scored: Scored, alpha: float) -> Floats:
        start = Start(scored, alpha)
        first, step = _first_and_step(eta, start)
        return _long_run_bound(start, max(float(scored.test.max()) - first, 0) / step)

    return online(partial(_Tracking, eta), (_LONG_RUN,), guarantee)


def _long_run_bound(start: Start, lead: float) -> Floats:
    """A form stops missing once it knows of `lead` misses too many. The backlog may add more."""
    target, clock = nominal(start.alpha), start.clock
    return np.array([max(0.0, target - (lead + clock.backlog * target) / len(clock.times))])


def _gamma(given: float | None, start: Start) -> Fraction:
    """By default, the rows that wait for their truth together move the level by at most 0.05."""
    if given is None:
        return min(Fraction(1, 200), Fraction(1, 20 * start.clock.backlog))
    return as_typed(given)


def _misses(scores: list[float], thresholds: list[float]) -> int:
    return sum(map(operator.gt, scores, thresholds))


class _MovingRank:
    """The level is α + γ(tα − misses). It is kept as a whole number of units, and never clipped."""

    def __init__(self, window: int | None, gamma: float | None, start: Start) -> None:
        a, per = as_typed(start.alpha).as_integer_ratio()
        g, of = _gamma(gamma, start).as_integer_ratio()
        self._level, self._units, self._per_row, self._per_miss = a * of, per * of, g * a, g * per
        self._size, self._known = window or start.window, len(start.scores)
        self._windows = Windows(start.all_scores)

    def update(self, scores: list[float], thresholds: list[float]) -> None:
        self._level += self._per_row * len(scores) - self._per_miss * _misses(scores, thresholds)
        self._known += len(scores)

    def threshold(self) -> float:
        n = min(self._size, self._known)
        k = -((n + 1) * (self._level - self._units) // self._units)
        if not 0 < k <= n:
            return math.inf if k > n else -math.inf
        return self._windows.kth_smallest(k, self._known - n, self._known)


class _Tracking:
    """The threshold is q₁ + η(misses − tα), with the difference kept as a whole number."""

    def __init__(self, eta: float | None, start: Start) -> None:
        self._first, self._step = _first_and_step(eta, start)
        (self._per_row, self._per_miss), self._surplus = as_typed(start.alpha).as_integer_ratio(), 0

    def update(self, scores: list[float], thresholds: list[float]) -> None:
        self._surplus += self._per_miss * _misses(scores, thresholds) - self._per_row * len(scores)

    def threshold(self) -> float:
        return self._first + self._step * (self._surplus / self._per_miss)


def _first_and_step(eta: float | None, start: Start) -> tuple[float, float]:
    """Both are finite, whatever the scores are, or the threshold could never move."""
    scores = start.scores
    finite = scores[np.isfinite(scores)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    first = min(max(float(thresholds(scores, [start.alpha])[0]), low), high)
    return first, eta or 0.1 * (high - low or abs(first) or 1.0) / start.clock.backlog
