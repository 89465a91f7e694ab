"""The data with which an audit confronts a function.

Every check draws its calibration and test rows at random from fixed rows. That makes them
exchangeable whatever the rows are, so a valid method must keep its promise on all of them.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Ints
from ..core.rank_rule import as_typed, rows_needed

# Names that the diagnosis reasons about.
ORDINARY = "ordinary input"
TINY = "tiny n"
WHOLE = "(n+1)(1−α) is whole"
TOO_SMALL = "n too small for α"
ALONE = "tied test rows, one at a time"

CALLS = 200  # of one set of repeated splits


@dataclass(frozen=True, eq=False)
class Rows:
    predictions: Array
    y: Array
    hardness: Array  # rows of equal hardness are alike, and any usual score rises with it

    def __len__(self) -> int:
        return len(self.y)


@dataclass(frozen=True, eq=False)
class Splits:
    """Test `m` of the `suspects` after calibrating on `n` of the other rows."""

    rows: Rows
    suspects: Ints
    n: int
    m: int
    calls: int

    def allowed(self, alpha: float) -> float:
        """The share of the suspects that a valid method may miss, if it misses no other row."""
        return float(as_typed(alpha) * len(self.rows) / len(self.suspects))

    def draw(self, rng: np.random.Generator, test: Ints | None = None) -> tuple[Ints, Ints]:
        test = rng.choice(self.suspects, self.m, replace=False) if test is None else test
        return rng.permutation(np.delete(np.arange(len(self.rows)), test))[: self.n], test


@dataclass(frozen=True)
class Situation:
    name: str
    pools: list[Rows]  # for leave-one-out counts, the smallest first
    splits: list[Splits]
    tied: bool = False


def batches(rows: Rows, n: int, m: int) -> Splits:
    return Splits(rows, np.arange(len(rows)), n, m, CALLS)


def held_out(rows: Rows, suspects: Ints) -> Splits:
    """A lone row tells less than a batch, so it gets more calls."""
    return Splits(rows, suspects, len(rows) - 1, 1, CALLS * 3 // 2)


@dataclass(frozen=True)
class Scale:
    """The numbers of rows that matter at one alpha."""

    alpha: float

    @property
    def least(self) -> int:
        """The smallest pool, n + 1, with a finite threshold."""
        return rows_needed(self.alpha) + 1

    @property
    def usual(self) -> int:
        """Calibration rows, and test rows, of an everyday call."""
        return max(200, 2 * self.least)

    @property
    def modest(self) -> int:
        """A pool in which one miss too many is soon proved: 2.5 misses are allowed."""
        return max(8, math.floor(2.5 / self.alpha))

    @property
    def tiny(self) -> list[int]:
        return sorted(
            {self.least + round(self.least * step) for step in (0, 0.1, 0.3, 0.5, 0.9, 1.2)}
        )

    @property
    def whole(self) -> list[int]:
        step = as_typed(self.alpha).denominator
        return [step * times for times in (1, 2, 3, 5) if step * times <= 5000]

    @property
    def too_small(self) -> list[int]:
        sizes = {2, 3, self.least // 3, self.least // 2, self.least * 3 // 4, self.least - 1}
        return sorted(size for size in sizes if 2 <= size < self.least)
