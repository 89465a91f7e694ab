"""The built-in forms for rows in time order, whose states move as truths arrive.

Keyword-only arguments are their parameters.
"""

import math
import operator
from array import array
from bisect import bisect_right, insort
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Annotated, Any, Protocol, cast

import numpy as np
from annotated_types import Ge

from ..core.arrays import Floats, packed, unpacked
from ..core.claims import BREACHES, COVARIATE_SHIFT, EVERY_SEED, GROUPED, Claim
from ..core.errors import warn
from ..core.parameters import Positive, Share
from ..core.rank_rule import as_typed, rows_needed, thresholds
from ..core.rows import TIME
from .calibrator import Begin, Calibrator, Context

_NEAR = 256
_LOW = 0.05  # this quantile stands for the 0 of scores that can be negative
_NEGLIGIBLE = 1e-12  # a score of less weight is dropped


class Online(Protocol):
    def threshold(self, rows: Context | None = None, /) -> float: ...

    def update(self, scores: list[float], thresholds: list[float], times: list[float]) -> None:
        """Of the rows whose truth has just arrived, in order of time, with what they were given."""


class LongRun(Online, Protocol):
    def lead(self, largest: float) -> float:
        """After so many misses too many, it misses no score up to the `largest`."""


def _misses(scores: list[float], thresholds: list[float]) -> int:
    return sum(map(operator.gt, scores, thresholds))


def _reach(count: int) -> int:
    """A threshold moves little, so of `count` scores only so many on each side are kept sorted."""
    return _NEAR + count // 128


class Window:
    """The latest scores. Those from `_low` to `_high` are also sorted, and the rest counted.

    >>> window = Window(np.array([5.0, 1.0, 4.0]), size=3)
    >>> window.extend([2.0])
    >>> window.kth_smallest(3)
    4.0
    """

    def __init__(self, scores: Floats, size: int) -> None:
        self.scores, self.size = array("d", scores[-size:].astype(float).tobytes()), size
        self.start, self.count = 0, len(self.scores)  # those before the start have left
        self._near: list[float] = []
        self._low, self._high, self._below = math.inf, -math.inf, 0
        self._reach, self._added = _reach(self.count), size

    def extend(self, scores: list[float]) -> None:
        near, low, high, below = self._near, self._low, self._high, self._below
        self.scores.fromlist(scores)
        self.count = min(self.count + len(scores), self.size)
        left, self.start = self.start, len(self.scores) - self.count
        for score in scores:
            if score < low:
                below += 1
            elif score <= high:
                insort(near, score)
        for score in self.scores[left : self.start]:
            if score < low:
                below -= 1
            elif score <= high:
                del near[bisect_right(near, score) - 1]
        self._below, self._added = below, self._added + len(scores)

    def kth_smallest(self, k: int) -> float:
        if not 0 < k - self._below <= len(self._near):
            self._sort_around(k)
        return self._near[k - self._below - 1]

    def _sort_around(self, k: int) -> None:
        if self._added < _reach(self.count):  # the rank leaps, as under a large gamma
            self._reach *= 2
        del self.scores[: self.start]
        self.start, ordered = 0, np.sort(self.scores)
        near = _around(ordered, k, self._reach)
        self._near, self._below, self._added = ordered[near].tolist(), near.start, 0
        self._low, self._high = self._near[0], self._near[-1]


def _around(ordered: Floats, place: int, reach: int) -> slice:
    """It takes in all scores that tie with its ends."""
    low, high = ordered[max(place - reach, 0)], ordered[min(place + reach, len(ordered) - 1)]
    return slice(int(ordered.searchsorted(low)), int(ordered.searchsorted(high, "right")))


@dataclass
class MovingRank:
    """The level is α + γ(tα − misses). It is kept as a whole number of units, and never clipped."""

    window: Window
    level: int
    units: int  # that make 1
    per_row: int
    per_miss: int
    most_misses: float  # α/γ

    def update(self, scores: list[float], thresholds: list[float], times: list[float]) -> None:
        self.level += self.per_row * len(scores) - self.per_miss * _misses(scores, thresholds)
        self.window.extend(scores)

    def threshold(self, rows: Context | None = None, /) -> float:
        n = self.window.count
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

    def update(self, scores: list[float], thresholds: list[float], times: list[float]) -> None:
        self.surplus += self.per_miss * _misses(scores, thresholds) - self.per_row * len(scores)

    def threshold(self, rows: Context | None = None, /) -> float:
        return self.first + self.step * (self.surplus / self.per_miss)

    def lead(self, largest: float) -> float:
        return max(largest - self.first, 0) / self.step


class Decaying:
    """The weighted rule, kept up to date. Its scores are sorted only near the threshold.

    The threshold is the one at the place `_cut` among those, and all from there up weigh `_tail`.
    """

    def __init__(self, rate: float, alpha: float) -> None:
        self.rate, self.alpha = rate, alpha
        self.scores, self.stamps = array("d"), array("q")  # the stamps count the distinct times
        self.now, self.time, self.total = 0, -math.inf, 0.0  # the latest stamp weighs `rate`
        self.memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))  # in stamps
        self._near: list[float] = []
        self._near_stamps: list[int] = []
        self._low = self._high = math.inf
        self._cut, self._tail = 0, 0.0
        self._sorted_at = 0

    def update(self, scores: list[float], thresholds: list[float], times: list[float]) -> None:
        rate, near, low, high, start = self.rate, self._near, self._low, self._high, 0
        self.scores.fromlist(scores)
        while start < len(scores):
            stop, ageing, in_tail = bisect_right(times, times[start], start), 1.0, 0
            if times[start] != self.time:
                self.now, self.time, ageing = self.now + 1, times[start], rate
            self.stamps.fromlist([self.now] * (stop - start))
            for score in scores[start:stop]:
                if score < low:
                    continue
                if score > high:
                    in_tail += 1
                    continue
                near.insert(place := bisect_right(near, score), score)
                self._near_stamps.insert(place, self.now)
                in_tail += place > self._cut
                self._cut += place <= self._cut
            self.total = self.total * ageing + rate * (stop - start)
            self._tail, start = self._tail * ageing + rate * in_tail, stop

    def threshold(self, rows: Context | None = None, /) -> float:
        # A score is kept while the scores at least as large weigh more than this.
        if (needed := self.alpha * (1 + self.total) - 1) < _NEGLIGIBLE:
            return math.inf
        stamps, cut, tail = self._near_stamps, self._cut, self._tail
        rate, end = self.rate, self.now + 1
        while cut < len(stamps) and (rest := tail - rate ** (end - stamps[cut])) > needed:
            cut, tail = cut + 1, rest
        while cut > 0 and tail <= needed:
            cut -= 1
            tail += rate ** (end - stamps[cut])
        self._cut, self._tail = cut, tail
        if cut == len(stamps) or tail <= needed or self.now > self._sorted_at + self.memory:
            self._sort_around(needed)
        return self._near[self._cut]

    def _sort_around(self, needed: float) -> None:
        forgotten = bisect_right(self.stamps, self.now - self.memory)
        del self.scores[:forgotten], self.stamps[:forgotten]
        order = np.argsort(self.scores)
        ordered, stamps = np.array(self.scores)[order], np.array(self.stamps)[order]
        weights = self.rate ** np.arange(1, self.now - self.stamps[0] + 2)
        tails = np.cumsum(weights[self.now - stamps[::-1]])[::-1]
        cut = max(int(np.count_nonzero(tails > needed)) - 1, 0)
        near = _around(ordered, cut, _reach(len(ordered)))
        self._near, self._near_stamps = ordered[near].tolist(), stamps[near].tolist()
        self._low, self._high = self._near[0], self._near[-1]
        self._cut, self._tail, self._sorted_at = cut - near.start, float(tails[cut]), self.now


@dataclass
class Waiting:
    """A part with too few calibration rows rules nothing out, until enough truths have arrived."""

    begin: Begin
    context: Context
    alpha: float
    scores: list[float]
    times: list[float]
    started: Online | None = None

    @classmethod
    def of(cls, begin: Begin, scores: Floats, part: Context, alpha: float, usual: int) -> "Waiting":
        """`usual` is the calibration size of the other parts."""
        assert part.times is not None
        context = Context(size=usual, backlog=part.backlog, rng=part.rng)
        return cls(begin, context, alpha, scores.tolist(), part.times.tolist())

    def update(self, scores: list[float], thresholds: list[float], times: list[float]) -> None:
        """It starts with the time stamp that brings enough, however many are told at once."""
        used = 0
        if not self.started:
            lacking = rows_needed(self.alpha) - len(self.scores)
            used = bisect_right(times, times[min(lacking, len(times)) - 1])
            self.scores += scores[:used]
            self.times += times[:used]
            self.started = self._start() if used >= lacking else None
        if self.started and used < len(scores):
            self.started.update(scores[used:], thresholds[used:], times[used:])

    def _start(self) -> LongRun:
        context = replace(self.context, times=np.array(self.times))
        return cast(LongRun, self.begin(np.array(self.scores), context, self.alpha))

    def threshold(self, rows: Context | None = None, /) -> float:
        return self.started.threshold() if self.started else math.inf

    def lead(self, largest: float) -> float:
        return cast(LongRun, self.started or self._start()).lead(largest)


Length = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows
# It counts each row the same, which coverage in groups or under weights does not.
_LONG_RUN = Claim(survives=frozenset(BREACHES) - {GROUPED, COVARIATE_SHIFT}, sense=EVERY_SEED)


def online(begin: Begin, *claims: Claim) -> Calibrator:
    """`begin` gives an `Online` state."""
    return Calibrator(begin, claims, needs=frozenset({TIME}), scope="on average over time")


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
    state, (times, sizes) = Decaying(rate, alpha), np.unique(context.times, return_counts=True)
    if int(sizes.max()) * as_typed(rate) / (1 - as_typed(rate)) <= 1 / as_typed(alpha) - 1:
        warn(f"A rate of {rate} is too low for alpha = {alpha}: every threshold is infinite.")
    recent = context.times >= times[-state.memory :][0]
    state.update(scores[recent].tolist(), [], context.times[recent].tolist())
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
    finite = finite if len(finite) else np.zeros(1)
    first = float(np.clip(thresholds(scores, [alpha])[0], finite.min(), finite.max()))
    # The scores' scale, of which an outlier must know nothing. Ties may leave the first way none.
    scale = first - (np.quantile(finite, _LOW) if finite.min() < 0 else 0)
    others = np.abs(finite[finite != first] - first)
    scale = scale if scale > 0 else np.median(others) if len(others) else abs(first) or 1.0
    step = eta or min(0.1, 2 / context.backlog) * float(scale)
    per_row, per_miss = as_typed(alpha).as_integer_ratio()
    return Tracking(first=first, step=step, per_row=per_row, per_miss=per_miss)


def as_data(state: Online) -> dict[str, Any]:
    """For a file. What a state keeps only for speed is left out."""
    match state:
        case MovingRank(window=window):
            scores = packed(window.scores[window.start :])
            return vars(state) | {"kind": "rank", "window": window.size, "scores": scores}
        case Decaying():
            own = {key: getattr(state, key) for key in ("rate", "now", "time", "total")}
            return own | {
                "kind": "decay",
                "scores": packed(state.scores),
                "stamps": packed(state.stamps),
            }
        case Waiting(started=None, context=context):
            own = {"kind": "waiting", "size": context.size, "backlog": context.backlog}
            return own | {"scores": packed(state.scores), "times": packed(state.times)}
        case Waiting(started=started) if started:
            return as_data(started)
    return vars(state) | {"kind": "tracking"}


def from_data(data: Mapping[str, Any], begin: Begin, alpha: float) -> Online:
    own = dict(data)
    kind, scores = own.pop("kind"), unpacked(own.pop("scores", ""))
    if kind == "rank":
        own["most_misses"] = float(own["most_misses"])  # JSON has infinity as text
        return MovingRank(Window(scores, own.pop("window")), **own)
    if kind == "decay":
        state = Decaying(own["rate"], alpha)
        state.now, state.time, state.total = own["now"], float(own["time"]), own["total"]
        state.scores.fromlist(scores.tolist())
        state.stamps.fromlist(unpacked(own["stamps"]).astype(int).tolist())
        return state
    if kind == "waiting":
        times = unpacked(own.pop("times")).tolist()
        return Waiting(begin, Context(**own), alpha, scores.tolist(), times)
    return Tracking(**own)
