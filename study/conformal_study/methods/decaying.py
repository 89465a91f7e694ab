"""The weighted rule under weights that decay, kept up to date from step to step."""

import math

import numpy as np

from ..core.errors import warn
from ..core.rank_rule import as_typed
from .following import Start

_NEGLIGIBLE = 1e-12  # a score of less weight is dropped


class Decaying:
    """Every score has its place in sorted order, and is marked there while it counts.

    The marked ones from the place `cut` on weigh `tail`. From one step to the next, `cut` moves
    little.
    """

    def __init__(self, rate: float, start: Start) -> None:
        scores, known = start.all_scores, len(start.scores)
        _, stamps, sizes = np.unique(start.all_times, return_inverse=True, return_counts=True)
        order = np.argsort(scores, kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        most_weight = int(sizes.max()) * as_typed(rate) / (1 - as_typed(rate))
        self._in_vain = most_weight <= 1 / as_typed(start.alpha) - 1
        if self._in_vain:
            warn(
                f"A rate of {rate} is too low for alpha = {start.alpha}: every threshold is "
                "infinite."
            )
        self._rate, self._alpha = rate, start.alpha
        self._memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))
        # A memoryview gives single numbers several times as fast as an array does.
        self._places, self._stamps, self._ends = places.data, stamps.data, np.cumsum(sizes).data
        self._sorted, self._stamp_at = np.append(scores[order], np.inf), stamps[order].data
        self._marked, self._cut = bytearray(len(order)), len(order)
        self._total = self._tail = 0.0
        self._oldest = self._known = int(np.searchsorted(stamps, stamps[known - 1] - self._memory))
        self._now = 0  # this stamp has the age 0
        self._learn(known)

    def update(self, scores: list[float], thresholds: list[float]) -> None:
        self._learn(self._known + len(scores))

    def threshold(self) -> float:
        # A score is kept while the scores at least as large weigh more than this.
        needed = self._alpha * (1 + self._total) - 1
        if needed < 0 or self._in_vain:
            return math.inf
        while self._tail > needed and (place := self._marked.find(1, self._cut)) >= 0:
            if (rest := self._tail - self._weight(place)) <= needed:
                self._cut = place
                break
            self._cut, self._tail = place + 1, rest
        while self._tail <= needed and (place := self._marked.rfind(1, 0, self._cut)) >= 0:
            self._cut, self._tail = place, self._tail + self._weight(place)
        return self._sorted.item(self._cut)

    def _weight(self, place: int) -> float:
        return self._rate ** (self._now - self._stamp_at[place])

    def _learn(self, known: int) -> None:
        """Take in the scores up to this many, one time stamp after another."""
        marked, cut, rate = self._marked, self._cut, self._rate
        while self._known < known:
            stamp = self._stamps[self._known]
            new, in_tail = self._places[self._known : min(self._ends[stamp], known)], 0
            for place in new:
                marked[place] = 1
                in_tail += place >= cut
            ageing = rate ** (stamp + 1 - self._now)
            self._total = self._total * ageing + rate * len(new)
            self._tail = self._tail * ageing + rate * in_tail
            self._now, self._known = stamp + 1, self._known + len(new)
        while self._now - self._stamps[self._oldest] > self._memory:
            place = self._places[self._oldest]
            marked[place], self._oldest = 0, self._oldest + 1
            if place >= cut:
                self._tail -= self._weight(place)
