"""How an online form follows a series: it is told each score only once that is known."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.claims import Claim
from ..core.clock import Clock
from ..core.rank_rule import rows_needed
from ..core.rows import TIME
from .calibration import Calibrator, Guarantee, Scored


class Tracker(Protocol):
    def threshold(self) -> float: ...

    def update(self, scores: list[float], thresholds: list[float]) -> None:
        """Of the rows that have just been revealed, in order of time."""


@dataclass(frozen=True)
class Start:
    """What a tracker is made from. Of the scores to come it may build an index, but no more."""

    scored: Scored
    alpha: float

    @property
    def clock(self) -> Clock:
        assert self.scored.draw.clock
        return self.scored.draw.clock

    @cached_property
    def all_scores(self) -> Floats:
        """Of the calibration rows and the test rows, as they become known."""
        return np.concatenate([self.scored.calibration[0], self.scored.test[0, self.clock.order]])

    @property
    def all_times(self) -> Ints:
        return np.concatenate([self.clock.past, self.clock.times[self.clock.order]])

    @cached_property
    def awaited(self) -> int:
        """The test scores that a subgroup with too few calibration scores starts from."""
        lacking = rows_needed(self.alpha) - len(self.clock.past)
        if self.scored.usual_size is None or lacking <= 0:
            return 0
        enough = self.clock.revealed[self.clock.revealed >= lacking]
        return int(enough[0]) if len(enough) else len(self.clock.times)

    @property
    def scores(self) -> Floats:
        """Those that are known at the start."""
        return self.all_scores[: len(self.clock.past) + self.awaited]

    @property
    def window(self) -> int:
        """The default: its own calibration rows, or for a late start those of the others."""
        return (self.awaited and self.scored.usual_size) or len(self.scores)


Begin = Callable[[Start], Tracker]


def online(
    begin: Begin, claims: tuple[Claim, ...], guarantee: Guarantee | None = None
) -> Calibrator:
    thresholds, needs = partial(_follow, begin), frozenset({TIME})
    return Calibrator(thresholds, claims, needs, False, guarantee=guarantee, waits=True)


def _follow(begin: Begin, scored: Scored, alphas: Sequence[float]) -> Floats:
    """The rows of one cutoff share a threshold. Until the tracker starts, that is infinite."""
    start = Start(scored, alphas[0])
    clock, told = start.clock, start.awaited
    rows, scores = clock.order.tolist(), start.all_scores[len(clock.past) :].tolist()
    tracker: Tracker | None = None
    found: list[float] = []
    for count, revealed in zip(*(part.tolist() for part in clock.steps), strict=True):
        if revealed < told:
            found += [math.inf] * count
            continue
        if tracker is None:
            tracker = begin(start)
        if revealed > told:
            tracker.update(scores[told:revealed], [found[row] for row in rows[told:revealed]])
            told = revealed
        found += [tracker.threshold()] * count
    return np.array(found)[None, None, :, None]
