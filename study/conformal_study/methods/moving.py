"""One part of an online form in use, whose truths arrive batch by batch.

Its stored state lags behind, and the truths since then are kept beside it. So a row gets the
threshold of its own cutoff, as in a study, and a late truth takes its place in time.
"""

import itertools
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats, packed, unpacked
from .calibrator import Begin
from .online import as_data, from_data


@dataclass(frozen=True, eq=False)
class Truths:
    """Each array has a value for each row."""

    times: Floats
    cutoffs: Floats  # the latest time whose truths its threshold could use
    scores: Floats
    lowest: Floats  # the threshold that it was given lies between these two
    highest: Floats
    keys: Floats  # they tell a row that is fed again

    @classmethod
    def joined(cls, parts: Sequence["Truths"]) -> "Truths":
        return cls(*np.concatenate([list(vars(own).values()) for own in parts], axis=1))

    def take(self, rows: Array) -> "Truths":
        return Truths(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Moving:
    begin: Begin
    alpha: float
    stored: Mapping[str, Any]  # the state, and under "recent" the truths that it has yet to learn

    @cached_property
    def recent(self) -> Truths:
        times, scores, given, keys = unpacked(self.stored.get("recent", "")).reshape(4, -1)
        return Truths(times, times, scores, lowest=given, highest=given, keys=keys)

    @cached_property
    def _course(self) -> "_Course":
        return self._followed(self.recent, settled=np.inf)

    def thresholds(self, cutoffs: Floats) -> Floats:
        return self._course.thresholds[self._course.times.searchsorted(cutoffs, side="right")]

    def fed(self, new: Truths, settled: float) -> tuple["Moving", Floats]:
        """With the threshold that each `new` row had. The stored state moves up to `settled`."""
        every = Truths.joined([self.recent, new])
        truths = every.take(order := np.argsort(every.times, kind="stable"))
        course = self._followed(truths, settled)
        recent = np.array([truths.times, truths.scores, course.given, truths.keys])
        stored = course.state | {"recent": packed(recent[:, truths.times > settled])}
        return replace(self, stored=stored), course.given[order.argsort()][len(self.recent.times) :]

    def _followed(self, truths: Truths, settled: float) -> "_Course":
        data = {key: value for key, value in self.stored.items() if key != "recent"}
        state, kept = from_data(data, self.begin, self.alpha), None
        times, thresholds, given = list[float](), [state.threshold()], list[float]()
        rows = zip(*(own.tolist() for own in vars(truths).values()), strict=True)
        for time, arrived in itertools.groupby(rows, key=lambda row: row[0]):
            if kept is None and time > settled:
                kept = as_data(state)
            scores = []
            for _, cutoff, score, lowest, highest, _ in arrived:
                # Within rounding, this form's own threshold tells a tie from a miss.
                own = thresholds[bisect_right(times, cutoff)]
                given.append(own if lowest <= own <= highest else highest)
                scores.append(score)
            state.update(scores, given[-len(scores) :], [time] * len(scores))
            times.append(time)
            thresholds.append(state.threshold())
        return _Course(
            np.array(times), np.array(thresholds), np.array(given), kept or as_data(state)
        )


@dataclass(frozen=True, eq=False)
class _Course:
    times: Floats  # at which truths arrived
    thresholds: Floats  # before the first of those, and after each
    given: Floats  # for each truth
    state: dict[str, Any]
