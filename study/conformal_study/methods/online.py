"""The built-in forms for rows in time order, whose states move as truths arrive.

Keyword-only arguments are their parameters.
"""

import heapq
import math
import operator
from bisect import bisect_left, bisect_right, insort
from collections import deque
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Annotated, Protocol, cast

import numpy as np
from annotated_types import Ge

from ..core.arrays import Floats
from ..core.claims import BREACHES, COVARIATE_SHIFT, EVERY_SEED, GROUPED, Claim
from ..core.errors import warn
from ..core.parameters import Positive, Share
from ..core.rank_rule import as_typed, rows_needed, thresholds
from ..core.rows import TIME
from .calibrator import Begin, Calibrator, Context

_BUCKET = 512  # sorted scores, among which one is quickly put in or taken out


class Online(Protocol):
    def threshold(self, weights: Floats | None = None, /) -> float: ...

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        """Of the rows whose truth has just arrived, in order of time, with what they were given."""


class LongRun(Online, Protocol):
    def lead(self, largest: float) -> float:
        """After so many misses too many, it misses no score up to the `largest`."""


def _misses(scores: list[float], thresholds: list[float]) -> int:
    return sum(map(operator.gt, scores, thresholds))


class Window:
    """The latest scores, also in sorted buckets. The rank that is asked for moves only a little.

    >>> window = Window(np.array([5.0, 1.0, 4.0]), size=3)
    >>> window.extend([2.0])
    >>> window.kth_smallest(3)
    4.0
    """

    def __init__(self, scores: Floats, size: int) -> None:
        self.scores, self.size = deque(scores[-size:].tolist()), size
        self._sort()

    def _sort(self) -> None:
        """A bucket ends at its edge, so equal scores are in one."""
        ordered = np.sort(np.fromiter(self.scores, float))
        self._edges = np.unique(ordered[_BUCKET::_BUCKET]).tolist()
        parts = np.split(ordered, ordered.searchsorted(self._edges, "right"))
        self._buckets: list[list[float]] = [part.tolist() for part in parts]
        self._at = self._before = 0  # a bucket, and how many scores come before it

    def extend(self, scores: list[float]) -> None:
        edges, buckets, queue, at = self._edges, self._buckets, self.scores, self._at
        for score in scores:
            insort(bucket := buckets[place := bisect_left(edges, score)], score)
            self._before += place < at
            if len(bucket) > 2 * _BUCKET and (edge := bucket[_BUCKET]) < bucket[-1]:
                cut = bisect_right(bucket, edge)
                buckets[place : place + 1] = bucket[:cut], bucket[cut:]
                edges.insert(place, edge)
                at += place < at
            queue.append(score)
            if len(queue) > self.size:
                bucket = buckets[place := bisect_left(edges, oldest := queue.popleft())]
                del bucket[bisect_right(bucket, oldest) - 1]
                self._before -= place < at
        self._at = at

    def kth_smallest(self, k: int) -> float:
        buckets, at, before = self._buckets, self._at, self._before
        while k <= before:
            at -= 1
            before -= len(buckets[at])
        while k > before + len(buckets[at]):
            before += len(buckets[at])
            at += 1
        self._at, self._before = at, before
        return buckets[at][k - before - 1]


@dataclass
class MovingRank:
    """The level is α + γ(tα − misses). It is kept as a whole number of units, and never clipped."""

    window: Window
    level: int
    units: int  # that make 1
    per_row: int
    per_miss: int
    most_misses: float  # α/γ

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        self.level += self.per_row * len(scores) - self.per_miss * _misses(scores, thresholds)
        self.window.extend(scores)

    def threshold(self, weights: Floats | None = None, /) -> float:
        n = len(self.window.scores)
        k = -((n + 1) * (self.level - self.units) // self.units)
        if not 0 < k <= n:
            return math.inf if k > n else -math.inf
        return self.window.kth_smallest(k)

    def lead(self, largest: float) -> float:
        return self.most_misses


@dataclass
class Tracking:
    """The threshold is q₁ + η(misses − tα), with the difference kept as a whole number."""

    first: float
    step: float
    per_row: int
    per_miss: int
    surplus: int = 0

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        self.surplus += self.per_miss * _misses(scores, thresholds) - self.per_row * len(scores)

    def threshold(self, weights: Floats | None = None, /) -> float:
        return self.first + self.step * (self.surplus / self.per_miss)

    def lead(self, largest: float) -> float:
        return max(largest - self.first, 0) / self.step


@dataclass
class Decaying:
    """The weighted rule, kept up to date. The threshold is the least score of the `upper` heap."""

    rate: float
    alpha: float
    fewest: int  # rows with one time stamp, without which the weights never add up to enough
    memory: int  # the stamps for which a score counts
    upper: list[tuple[float, int]] = field(default_factory=list)  # scores, with their stamps
    lower: list[tuple[float, int]] = field(default_factory=list)  # the others, negated
    total: float = 0  # the weight of all scores
    tail: float = 0  # that of the upper ones
    now: int = 0  # the stamps so far, of which the latest weighs `rate`
    forgotten: int = 0  # the earliest of those, whose scores are dropped
    time: float = -math.inf  # of the latest
    of_this_time: int = 0  # rows
    enough: bool = False  # some stamp has had the `fewest` rows

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        rate, upper, lower, start = self.rate, self.upper, self.lower, 0
        cut = upper[0][0] if upper else math.inf
        while start < len(scores):
            stop, ageing, in_tail = bisect_right(times, times[start], start), 1.0, 0
            if times[start] != self.time:
                self.now, self.time, self.of_this_time, ageing = self.now + 1, times[start], 0, rate
            for score in scores[start:stop]:
                if score >= cut:
                    heapq.heappush(upper, (score, self.now))
                    in_tail += 1
                else:
                    heapq.heappush(lower, (-score, self.now))
            self.total = self.total * ageing + rate * (stop - start)
            self.tail = self.tail * ageing + rate * in_tail
            self.of_this_time += stop - start
            self.enough, start = self.enough or self.of_this_time >= self.fewest, stop
        if self.now >= self.forgotten + 2 * self.memory:
            self._forget()

    def _forget(self) -> None:
        self.forgotten = oldest = self.now - self.memory
        self.tail -= sum(self._weight(stamp) for _, stamp in self.upper if stamp <= oldest)
        for heap in (self.upper, self.lower):
            heap[:] = [own for own in heap if own[1] > oldest]
            heapq.heapify(heap)

    def _weight(self, stamp: int) -> float:
        return self.rate ** (self.now + 1 - stamp)

    def threshold(self, weights: Floats | None = None, /) -> float:
        # A score is kept while the scores at least as large weigh more than this.
        needed, upper, lower = self.alpha * (1 + self.total) - 1, self.upper, self.lower
        if needed < 0 or not self.enough:
            return math.inf
        while upper and (rest := self.tail - self._weight(upper[0][1])) > needed:
            score, stamp = heapq.heappop(upper)
            heapq.heappush(lower, (-score, stamp))
            self.tail = rest
        while lower and self.tail <= needed:
            score, stamp = heapq.heappop(lower)
            heapq.heappush(upper, (-score, stamp))
            self.tail += self._weight(stamp)
        return upper[0][0] if upper else math.inf


@dataclass
class Waiting:
    """A part with too few calibration rows rules nothing out, until enough truths have arrived."""

    begin: Begin
    context: Context
    alpha: float
    scores: list[float]
    times: list[int]
    started: Online | None = None

    @classmethod
    def of(cls, begin: Begin, scores: Floats, part: Context, alpha: float, usual: int) -> "Waiting":
        """`usual` is the calibration size of the other parts."""
        assert part.times is not None
        context = Context(size=usual, backlog=part.backlog, rng=part.rng)
        return cls(begin, context, alpha, scores.tolist(), part.times.tolist())

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        if self.started:
            self.started.update(scores, thresholds, times)
            return
        self.scores += scores
        self.times += times
        if len(self.scores) >= rows_needed(self.alpha):
            self.started = self._start()

    def _start(self) -> LongRun:
        context = replace(self.context, times=np.array(self.times))
        return cast(LongRun, self.begin(np.array(self.scores), context, self.alpha))

    def threshold(self, weights: Floats | None = None, /) -> float:
        return self.started.threshold() if self.started else math.inf

    def lead(self, largest: float) -> float:
        return cast(LongRun, self.started or self._start()).lead(largest)


Length = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows
_NEGLIGIBLE = 1e-12  # a score of less weight is dropped
# It counts each row the same, which coverage in groups or under weights does not.
_LONG_RUN = Claim(survives=frozenset(BREACHES) - {GROUPED, COVARIATE_SHIFT}, sense=EVERY_SEED)


def online(begin: Begin, *claims: Claim) -> Calibrator:
    """`begin` gives an `Online` state."""
    return Calibrator(begin, claims, needs=frozenset({TIME}))


def rolling(*, window: Length = None) -> Calibrator:
    """The rank rule on the last `window` scores.

    >>> from .replay import by_hand
    >>> by_hand(rolling(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.0, 30.0, 30.0]
    """
    return online(partial(_moving_rank, window, 0), Claim())


def aci(*, window: Length = None, gamma: Positive | None = None) -> Calibrator:
    """Adaptive conformal inference (Gibbs and Candès 2021): rolling, and each miss lowers α.

    >>> from .replay import by_hand
    >>> by_hand(aci(gamma=0.05), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 30.0, 30.0, 30.0]
    """
    return online(partial(_moving_rank, window, gamma), _LONG_RUN)


def _moving_rank(
    window: int | None, gamma: float | None, scores: Floats, context: Context, alpha: float
) -> MovingRank:
    """By default, the rows that wait for their truth together move the level by at most 0.05."""
    usual = min(Fraction(1, 200), Fraction(1, 20 * context.backlog))
    step = usual if gamma is None else as_typed(gamma)
    (a, per), (g, of) = as_typed(alpha).as_integer_ratio(), step.as_integer_ratio()
    return MovingRank(
        window=Window(scores, window or context.size or len(scores)),
        level=a * of,
        units=per * of,
        per_row=g * a,
        per_miss=g * per,
        most_misses=alpha / float(step) if step else math.inf,
    )


def decay(*, rate: Share = 0.99) -> Calibrator:
    """The weighted rule, in which a score weighs `rate` to the power of its age in time stamps.

    >>> from .replay import by_hand
    >>> by_hand(decay(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [19.0, 30.0, 30.0, 30.0]
    """
    return online(partial(_decaying, rate), Claim())


def _decaying(rate: float, scores: Floats, context: Context, alpha: float) -> Decaying:
    assert context.times is not None
    fewest = math.floor((1 / as_typed(alpha) - 1) * (1 / as_typed(rate) - 1)) + 1
    memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))
    recent = context.times >= np.unique(context.times)[-memory:][0]
    state = Decaying(rate=rate, alpha=alpha, fewest=fewest, memory=memory)
    state.update(scores[recent].tolist(), [], context.times[recent].tolist())
    if not state.enough:
        warn(f"A rate of {rate} is too low for alpha = {alpha}: every threshold is infinite.")
    return state


def tracking(*, eta: Positive | None = None) -> Calibrator:
    """Quantile tracking (Angelopoulos et al. 2023): each miss raises the threshold itself.

    >>> from .replay import by_hand
    >>> by_hand(tracking(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.62, 21.24, 21.06]
    """
    return online(partial(_tracking, eta), _LONG_RUN)


def _tracking(eta: float | None, scores: Floats, context: Context, alpha: float) -> Tracking:
    """Its start and its step are finite, whatever the scores are, or it could never move."""
    finite = scores[np.isfinite(scores)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    first = min(max(float(thresholds(scores, [alpha])[0]), low), high)
    step = eta or 0.1 * (high - low or abs(first) or 1.0) / context.backlog
    per_row, per_miss = as_typed(alpha).as_integer_ratio()
    return Tracking(first=first, step=step, per_row=per_row, per_miss=per_miss)
