"""Calibrators for rows in time order. Each threshold uses only the scores revealed before it."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge
from sortedcontainers import SortedList

from ..core.arrays import Floats, Ints
from ..core.claims import BREACHES, EVERY_SEED, Claim, nominal
from ..core.errors import warn
from ..core.parameters import Positive, Share
from ..core.rank_rule import as_typed, thresholds
from ..core.rows import TIME
from .calibration import Calibrator, Scored

Window = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows
# A tracker is told the scores of one time stamp, the stamp and how many of them were missed. It
# is then asked for the next threshold.
Tracker = tuple[Callable[[list[float], int, int], None], Callable[[], float]]

_LONG_RUN = Claim(survives=frozenset(BREACHES), sense=EVERY_SEED)
_NEGLIGIBLE = 1e-12  # a score of less weight is dropped


@dataclass(frozen=True)
class _Start:
    """What a tracker knows before the first test row."""

    scores: Floats  # of the calibration rows
    stamps: Ints  # of the same rows
    largest_step: int  # the most test rows that share a time stamp

    @classmethod
    def of(cls, scored: Scored) -> "_Start":
        assert scored.draw.stamps is not None
        past, future = np.split(scored.draw.stamps, [scored.calibration.size])
        return cls(scored.calibration[0], past, int(np.bincount(future).max()))


def rolling(*, window: Window = None) -> Calibrator:
    """The rank rule on the last `window` scores.

    >>> rolling().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.0, 30.0, 30.0]
    """
    return _online(partial(_moving_rank, window, 0), Claim())


def aci(*, window: Window = None, gamma: Positive | None = None) -> Calibrator:
    """Adaptive conformal inference (Gibbs and Candès 2021): rolling, and each miss lowers α.

    >>> aci(gamma=0.05).by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 30.0, 30.0, 30.0]
    """

    def excess(scored: Scored, alpha: float) -> float:
        start = _Start.of(scored)
        lead = alpha / float(_gamma(gamma, start))
        return (lead + start.largest_step * nominal(alpha)) / scored.test.size

    return _online(partial(_moving_rank, window, gamma), _LONG_RUN, excess)


def decay(*, rate: Share = 0.99) -> Calibrator:
    """The weighted rule, in which a score weighs `rate` to the power of its age in time stamps.

    >>> decay().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [19.0, 30.0, 30.0, 30.0]
    """
    return _online(partial(_decaying, rate), Claim())


def tracking(*, eta: Positive | None = None) -> Calibrator:
    """Quantile tracking (Angelopoulos et al. 2023): each miss raises the threshold itself.

    >>> tracking().by_hand(range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.62, 21.24, 21.06]
    """

    def excess(scored: Scored, alpha: float) -> float:
        start = _Start.of(scored)
        first, step = _first_and_step(eta, start, alpha)
        rise = max(float(scored.test.max()) - first, 0) / step
        return (rise + start.largest_step * nominal(alpha)) / scored.test.size

    return _online(partial(_tracking, eta), _LONG_RUN, excess)


def _online(
    begin: Callable[[_Start, float], Tracker],
    claim: Claim,
    excess: Callable[[Scored, float], float] | None = None,
) -> Calibrator:
    return Calibrator(partial(_follow, begin), (claim,), frozenset({TIME}), False, excess=excess)


def _follow(
    begin: Callable[[_Start, float], Tracker], scored: Scored, alphas: Sequence[float]
) -> Floats:
    """Rows with one time stamp all get their threshold before any of their scores is known."""
    assert scored.draw.stamps is not None
    (tell, ask), found = begin(_Start.of(scored), alphas[0]), []
    for stamp, scores in _by_stamp(scored.test[0], scored.draw.stamps[-scored.test.size :]):
        q = ask()
        found += [q] * len(scores)
        tell(scores, stamp, len([score for score in scores if score > q]))
    return np.array(found)[None, None, :, None]


def _by_stamp(scores: Floats, stamps: Ints) -> Iterator[tuple[int, list[float]]]:
    distinct, starts = np.unique(stamps, return_index=True)
    every, spans = scores.tolist(), itertools.pairwise([*starts.tolist(), len(scores)])
    return zip(distinct.tolist(), (every[start:stop] for start, stop in spans), strict=True)


def _gamma(given: float | None, start: _Start) -> Fraction:
    """By default, the rows of one time stamp together move the level by at most 0.05."""
    if given is None:
        return min(Fraction(1, 200), Fraction(1, 20 * start.largest_step))
    return as_typed(given)


def _moving_rank(window: int | None, gamma: float | None, start: _Start, alpha: float) -> Tracker:
    """The level is α + γ(tα − misses). It is kept as a whole number of units, and never clipped."""
    a, per = as_typed(alpha).as_integer_ratio()
    g, of = _gamma(gamma, start).as_integer_ratio()
    size, level, units = window or len(start.scores), a * of, per * of
    latest = deque(start.scores[-size:].tolist())
    ordered = SortedList(latest)

    def tell(scores: list[float], stamp: int, missed: int) -> None:
        nonlocal level
        level += g * (a * len(scores) - missed * per)
        for score in scores:
            latest.append(score)
            ordered.add(score)
            if len(latest) > size:
                ordered.remove(latest.popleft())

    def ask() -> float:
        k = -((len(latest) + 1) * (level - units) // units)
        return math.inf if k > len(latest) else ordered[k - 1] if k > 0 else -math.inf

    return tell, ask


def _tracking(eta: float | None, start: _Start, alpha: float) -> Tracker:
    """The threshold is q₁ + η(misses − tα), with the difference kept as a whole number."""
    first, step = _first_and_step(eta, start, alpha)
    (a, per), surplus = as_typed(alpha).as_integer_ratio(), 0

    def tell(scores: list[float], stamp: int, missed: int) -> None:
        nonlocal surplus
        surplus += missed * per - a * len(scores)

    return tell, lambda: first + step * (surplus / per)


def _first_and_step(eta: float | None, start: _Start, alpha: float) -> tuple[float, float]:
    """Both are finite, whatever the scores are, or the threshold could never move."""
    finite = start.scores[np.isfinite(start.scores)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    first = min(max(float(thresholds(start.scores, [alpha])[0]), low), high)
    return first, eta or 0.1 * (high - low or abs(first) or 1.0) / start.largest_step


def _decaying(rate: float, start: _Start, alpha: float) -> Tracker:
    """The scores are kept sorted. Those from `cut` on weigh `tail`, and `cut` moves little."""
    most = max(start.largest_step, int(np.bincount(start.stamps).max()))
    if most * as_typed(rate) / (1 - as_typed(rate)) <= 1 / as_typed(alpha) - 1:
        warn(f"A rate of {rate} is too low for alpha = {alpha}: every threshold is infinite.")
        return lambda *_: None, lambda: math.inf
    memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))
    latest: deque[tuple[float, int, int]] = deque()  # each score, a serial number and its stamp
    ordered, serial = SortedList(), itertools.count()
    now, total, tail = int(start.stamps[0]), 0.0, 0.0  # the stamp `now` has the age 0
    cut = math.inf, -1, 0

    def tell(scores: list[float], stamp: int, missed: int = 0) -> None:
        nonlocal now, total, tail
        ageing = rate ** (stamp + 1 - now)
        now, total, tail = stamp + 1, total * ageing + rate * len(scores), tail * ageing
        for score in scores:
            latest.append(entry := (score, next(serial), stamp))
            ordered.add(entry)
            if entry >= cut:
                tail += rate
        while now - latest[0][2] > memory:
            ordered.remove(entry := latest.popleft())
            if entry >= cut:
                tail -= rate ** (now - entry[2])

    def ask() -> float:
        nonlocal cut, tail
        # A score is kept while the scores at least as large weigh more than this.
        needed = alpha * (1 + total) - 1
        if needed < 0:
            return math.inf
        if tail <= needed:
            for cut in ordered.irange(None, cut, (True, False), reverse=True):  # noqa: B020
                tail += rate ** (now - cut[2])
                if tail > needed:
                    break
        else:
            for cut in ordered.irange(cut):  # noqa: B020
                if (rest := tail - rate ** (now - cut[2])) <= needed:
                    break
                tail = rest
        return cut[0]

    recent = start.stamps >= start.stamps[-1] - memory
    for stamp, scores in _by_stamp(start.scores[recent], start.stamps[recent]):
        tell(scores, stamp)
    return tell, ask
