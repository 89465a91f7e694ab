"""The rows of some seeds, dealt into training, calibration and test rows, and their clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .memo import Memo
from .rows import Rows
from .streams import Streams, generators

_TICKS = 3


@dataclass(frozen=True, eq=False)
class Clock:
    """A test row's threshold may use the truths whose time is at most its cutoff.

    >>> clock = Clock(np.array([0]), times=np.array([1, 2, 2, 3]), cutoffs=np.array([0, 0, 1, 1]))
    >>> print(clock.revealed, clock.backlog)
    [0 0 1 1] 3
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
    def ticks(self) -> dict[int, int]:
        """The times that a figure names, by the place of a test row in time order, from 1."""
        places = np.linspace(0, len(self.times) - 1, _TICKS).astype(int).tolist()
        return {place + 1: int(self.times[self.order[place]]) for place in places}

    def of_test_rows(self, rows: Ints) -> "Clock":
        return Clock(self.past, self.times[rows], self.cutoffs[rows])


@dataclass(frozen=True)
class Timeline:
    """What a report says of a split in time order."""

    ticks: dict[int, str]  # of a file: the times of a few test rows, by their place in time order
    dropped: int  # the training and calibration rows whose truth came too late to be used
    backlog: int | None  # if the rows have cutoffs
    horizon_column: str  # the `by` column whose subgroups are the horizons, if several
    series_column: str  # one that seems to tell many series apart, and is not among `by`
    horizons: tuple[str, ...] = ()  # their names; up to format 3, each went by its number of steps
    horizon_unit: str = "time stamp"  # such as "day"; nothing if the file does not say


# The stream of the calibration rows' uniforms, where they are a whole file. Every second file is
# so tested with the same thresholds.
_GIVEN_UNIFORMS = "uniforms of given rows"


@dataclass(frozen=True)
class Sizes:
    """How many units, rows or groups, each part has."""

    train: int
    calibration: int
    test: int


@dataclass(frozen=True, eq=False)
class Draw(Memo):
    """Training rows, N held-out rows, and how each of B seeds divides the held-out ones.

    B is above 1 only for saved outputs, where no seed needs a model of its own.
    """

    train: Rows
    held: Rows
    calibration: Ints  # (B, n), positions in `held`
    test: Ints  # (B, m)
    streams: Sequence[Streams]  # one for each seed
    whole: Rows | None = None  # the training rows and then `held`, where a model is trained
    clock: Clock | None = None  # if the calibration and test rows come in time order
    given: bool = False  # the test rows are those of a second file
    in_own_order: bool = False  # they come as their times say, and are not shuffled
    copies: Ints | None = None  # (n,): numbers the calibration groups, if one can be drawn twice

    @classmethod
    def in_order(
        cls, rows: Rows, train: int, calibration: int, leakage: bool, streams: Sequence[Streams]
    ) -> "Draw":
        """Training rows first and test rows last. With `leakage`, calibration rows train too."""
        trained, held = (
            rows.take(slice(train + leakage * calibration)),
            rows.take(slice(train, None)),
        )
        places = np.arange(len(held))[None]
        return cls(trained, held, places[:, :calibration], places[:, calibration:], streams, rows)

    @property
    def dealt(self) -> Rows:
        """The `known` rows, and then the test rows."""
        assert self.whole is not None
        return self.whole

    @property
    def tests_all(self) -> bool:
        """Every held-out row is a test row, as when the calibration rows are resampled."""
        return self.test.shape[1] == len(self.held)

    @cached_property
    def known(self) -> Rows:
        """The training and the calibration rows together, for a method that fits by itself."""
        return self.dealt.take(slice(len(self.dealt) - self.test.size))

    @cached_property
    def y_calibration(self) -> Array:
        return self.held.y.take(self.calibration)

    @cached_property
    def y_test(self) -> Array:
        return self.held.y.take(self.test)

    @cached_property
    def test_weights(self) -> Floats | None:
        """(B, m), unless all test rows count the same."""
        return None if self.held.test_weights is None else self.held.test_weights.take(self.test)

    def claimed_weights(self, among: Bools | None = None) -> Floats | None:
        """The same in a claimed rate, where each group counts the same however many rows it has.

        `among` (1, m) marks the rows that the rate is about, unless that is all of them.
        """
        if self.held.groups is None:
            return self.test_weights
        groups = self.held.groups.take(self.test)
        sizes = np.bincount(groups[0], None if among is None else among[0])
        usual = self.held.once(_rows_per_group)  # so that a row counts about 1
        shares = usual / np.maximum(sizes, 1)[groups]
        return shares if self.test_weights is None else shares * self.test_weights

    @cached_property
    def uniforms(self) -> tuple[Floats, Floats]:
        """A uniform number for each calibration row (B, n), and for each test row (B, m)."""
        n, m = self.calibration.shape[1], self.test.shape[1]
        calibration, test = np.empty((len(self.streams), n)), np.empty((len(self.streams), m))
        for index, rng in enumerate(generators(self.streams, "uniforms")):
            rng.random(out=test[index])  # first, so that they do not depend on the calibration size
            own = self.streams[index](_GIVEN_UNIFORMS) if self.given else rng
            own.random(out=calibration[index])
        return calibration, test

    @cached_property
    def truth(self) -> Any:
        """The true distribution of y at the test rows, or None if the source does not know it."""
        distribution = self.held.test_distribution or self.held.distribution
        return distribution and distribution(self.held.condition.take(self.test[0], axis=0))

    def only(self, index: int) -> "Draw":
        """The draw of one of the seeds."""
        one = slice(index, index + 1)
        return replace(
            self, calibration=self.calibration[one], test=self.test[one], streams=self.streams[one]
        )


def _rows_per_group(rows: Rows) -> float:
    assert rows.groups is not None
    return len(rows) / len(np.unique(rows.groups))
