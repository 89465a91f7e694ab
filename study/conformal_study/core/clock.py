"""When each test row is predicted, and when its truth becomes known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, Ints


@dataclass(frozen=True, eq=False)
class Clock:
    """A test row's threshold may use the truths whose time is at most its cutoff.

    >>> clock = Clock(np.array([0]), times=np.array([1, 2, 2, 3]), cutoffs=np.array([0, 0, 1, 1]))
    >>> print(clock.revealed, clock.horizons, clock.backlog)
    [0 0 1 1] [1 2 1 2] 3
    """

    past: Ints  # the times of the calibration rows, rising
    times: Ints  # of the test rows
    cutoffs: Array  # of the same rows, rising; see `Rows.cutoffs`

    @classmethod
    def one_step_ahead(cls, times: Ints, calibrating: int) -> "Clock":
        """For rising `times`, of which the first belong to the calibration rows."""
        past, future = np.split(times, [calibrating])
        return cls(past, future, future - 1)

    @cached_property
    def order(self) -> Ints:
        """The test rows as their truths become known."""
        return np.argsort(self.times, kind="stable")

    @cached_property
    def revealed(self) -> Ints:
        """For each test row, how many of those are known when it is predicted."""
        return np.searchsorted(self.times[self.order], self.cutoffs, side="right")

    @cached_property
    def backlog(self) -> int:
        """The most test rows that were ever predicted but not yet revealed: `b` in the manual."""
        return int((np.arange(1, len(self.times) + 1) - self.revealed).max())

    @cached_property
    def steps(self) -> tuple[Ints, Ints]:
        """For each cutoff, how many rows are predicted at it, and how many are known by then."""
        starts = np.flatnonzero(np.diff(self.cutoffs, prepend=-np.inf))
        return np.diff(starts, append=len(self.cutoffs)), self.revealed[starts]

    @property
    def horizons(self) -> Ints:
        return horizons(self.times, self.cutoffs)

    def of_test_rows(self, rows: Ints) -> "Clock":
        return Clock(self.past, self.times[rows], self.cutoffs[rows])


def horizons(times: Ints, cutoffs: Array) -> Ints:
    """For each row, the number of time stamps after its cutoff, up to its own time."""
    return times - np.floor(cutoffs).astype(np.intp)


@dataclass(frozen=True)
class Timeline:
    """What a report says of a split in time order."""

    ticks: dict[int, str]  # of a file: the times of a few test rows, by their place in time order
    dropped: int  # the training and calibration rows whose truth came too late to be used
    backlog: int | None  # if the rows have cutoffs
    furthest: int  # of the test rows' horizons
    horizon_column: str  # the `by` column whose subgroups are the horizons, if several
    series_column: str  # one that seems to tell many series apart, and is not among `by`
