"""A file's scores are sorted once. Any sample of its rows is then a vector of counts.

The L distinct scores are its levels, numbered from 1 for the highest. Level 0 lies above every
score, and level L + 1 below.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.draw import Draw
from ...core.rows import Rows

BELOW_ALL = 2**62  # a level
_SPARSE = 12  # levels for each calibration row, from which sorting these is quicker than counting


@dataclass(frozen=True, eq=False)
class Counts:
    """Of B samples, each (B, L + 1): its rows whose score is at a level or above."""

    negatives: Ints
    positives: Ints

    @cached_property
    def rows(self) -> Ints:
        return self.negatives + self.positives

    @property
    def levels(self) -> int:
        return self.positives.shape[1] - 1


@dataclass(frozen=True, eq=False)
class Members:
    """The rows of one sample of groups."""

    levels: Ints
    positive: Bools
    groups: Ints

    def only(self, rows: Bools | Ints) -> "Members":
        return Members(self.levels[rows], self.positive[rows], self.groups[rows])


@dataclass(frozen=True, eq=False)
class Levels:
    """
    >>> levels = Levels.of(np.array([0.2, 0.9, 0.2]), np.array([False, True, True]))
    >>> print(levels.scores, levels.of_row, levels.whole.positives, levels.whole.negatives)
    [0.9 0.2] [2 1 2] [[0 1 2]] [[0 0 1]]
    """

    scores: Floats  # falling
    of_row: Ints
    slots: Ints  # each row's place in a table of the negatives and the positives at each level

    @classmethod
    def of(cls, scores: Floats, positive: Bools) -> "Levels":
        distinct, places = np.unique(-scores, return_inverse=True)
        return cls(-distinct, places + 1, places + 1 + positive * (len(distinct) + 1))

    @cached_property
    def whole(self) -> Counts:
        return self.count(np.arange(len(self.slots))[None])

    def count(self, samples: Ints, weights: Floats | None = None) -> Counts:
        """`samples` (B, n) holds positions of rows, which may repeat. `weights` (n,) go with it."""
        width = len(self.scores) + 1
        table = np.empty((2, len(samples), width), np.intp if weights is None else float)
        for place, sample in enumerate(samples):
            own = np.bincount(self.slots.take(sample), weights, 2 * width)
            np.cumsum(own.reshape(2, width), axis=1, out=table[:, place])
        return Counts(*table)

    def tally(self, times: Ints) -> Counts:
        """Of samples that hold each row so many `times` (B, rows)."""
        width = 2 * (len(self.scores) + 1)
        slots = self.slots + width * np.arange(len(times))[:, None]
        table = np.bincount(slots.ravel(), times.ravel(), width * len(times)).astype(np.intp)
        return Counts(*table.reshape(len(times), 2, -1).cumsum(axis=2).swapaxes(0, 1))

    def score_at(self, level: int) -> float:
        return float(np.concatenate([[np.inf], self.scores, [-np.inf]]).take(level, mode="clip"))


def levels_of(rows: Rows) -> Levels:
    return Levels.of(rows.array, rows.y)


def counts_of(draw: Draw) -> tuple[Ints, Counts, Counts]:
    """Some rising levels (B, k), and the calibration rows and the test rows down to each of them.

    A rule cuts at a calibration score or just above it. Where those are few, the other levels
    are left out, so that a seed's time does not grow with the file.
    """
    levels, test = draw.held.once(levels_of), draw.once(tested_counts)
    if _SPARSE * draw.calibration.shape[1] > test.levels:
        return np.arange(test.levels + 1)[None], levels.count(draw.calibration), test
    seen, positive = levels.of_row.take(draw.calibration), draw.y_calibration
    ends = np.broadcast_to([0, test.levels], (len(seen), 2))
    kept = np.sort(np.concatenate([ends, seen, seen - 1], axis=1))
    own = (
        np.stack(
            [np.sort(s[p]).searchsorted(k, "right") for s, p, k in zip(seen, y, kept, strict=True)]
        )
        for y in (~positive, positive)
    )
    return kept, Counts(*own), Counts(at(test.negatives, kept), at(test.positives, kept))


def tested_counts(draw: Draw) -> Counts:
    """Where all rows are tested, one sample stands for every seed."""
    levels = draw.held.once(levels_of)
    return levels.whole if draw.tests_all else levels.count(draw.test)


def at(counts: Ints, levels: Ints) -> Ints:
    """Each sample's count at its own `levels` (B, ...)."""
    samples = np.arange(len(counts)).reshape(-1, *[1] * (levels.ndim - 1))
    return counts[samples, levels]
