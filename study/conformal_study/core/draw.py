"""The rows of some seeds, dealt into training, calibration and test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .clock import Clock
from .memo import Memo
from .rows import Rows
from .streams import Streams, generators

# The stream of the calibration rows' uniforms, where they are a whole file. `calibrate` shares
# it, so that a second file is tested with the very thresholds that were stored.
GIVEN_UNIFORMS = "uniforms of given rows"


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
        usual = len(self.held) / len(np.unique(self.held.groups))  # so that a row counts about 1
        shares = usual / np.maximum(sizes, 1)[groups]
        return shares if self.test_weights is None else shares * self.test_weights

    @cached_property
    def uniforms(self) -> tuple[Floats, Floats]:
        """A uniform number for each calibration row (B, n), and for each test row (B, m)."""
        n, m = self.calibration.shape[1], self.test.shape[1]
        calibration, test = np.empty((len(self.streams), n)), np.empty((len(self.streams), m))
        for index, rng in enumerate(generators(self.streams, "uniforms")):
            rng.random(out=test[index])  # first, so that they do not depend on the calibration size
            own = self.streams[index](GIVEN_UNIFORMS) if self.given else rng
            own.random(out=calibration[index])
        return calibration, test

    @cached_property
    def truth(self) -> Any:
        """The true distribution of y at the test rows, or None if the source does not know it."""
        distribution = self.held.test_distribution or self.held.distribution
        return distribution and distribution(self.held.array.take(self.test[0], axis=0))

    def only(self, index: int) -> "Draw":
        """The draw of one of the seeds."""
        one = slice(index, index + 1)
        return replace(
            self, calibration=self.calibration[one], test=self.test[one], streams=self.streams[one]
        )
