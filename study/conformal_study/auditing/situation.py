"""The data with which an audit confronts a function.

Every check draws its calibration and test rows at random from fixed rows. That makes them
exchangeable whatever the rows are, so a valid method must keep its promise on all of them.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Ints
from ..core.claims import CLASS
from ..core.rank_rule import as_typed, rank, rows_needed

# Names that the diagnosis reasons about.
ORDINARY = "ordinary input"
TINY = "tiny n"
WHOLE = "(n+1)(1−α) is whole"
TOO_SMALL = "n too small for α"
ALONE = "tied test rows, one at a time"
MIXED = "tied and distinct scores"
LARGE = "thousands of test rows"
PIVOT = "a gap at the threshold"

CALLS = 200  # of one set of repeated splits


@dataclass(frozen=True, eq=False)
class Pool:
    predictions: Array
    y: Array
    hardness: Array  # rows of equal hardness are alike, and any usual score rises with it
    named: Mapping[str, Array] = field(default_factory=dict)  # such as subgroup and spread

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> "Pool":
        named = {name: values[rows] for name, values in self.named.items()}
        return Pool(self.predictions[rows], self.y[rows], self.hardness[rows], named)

    def groups(self, grouping: str) -> Ints:
        return self.y if grouping == CLASS else self.named["subgroup"]


class Call(NamedTuple):
    """The rows of one call, and the places among the test rows at which misses count."""

    calibration: Ints
    test: Ints
    judged: slice = slice(None)


@dataclass(frozen=True, eq=False)
class Splits:
    """Test one of the `suspects`, or `m` of all rows, after calibrating on `n` of the others."""

    rows: Pool
    suspects: Ints
    n: int
    m: int
    calls: int
    company: int = 0  # further test rows, for a function that refuses a lone one
    grouping: str = ""  # set if the promise at stake is for the suspects' class or subgroup
    over: bool = False  # the suspicion is that they are covered too often, not missed

    @property
    def population(self) -> int:
        """The number of rows of which the promise speaks."""
        if not self.grouping:
            return len(self.rows)
        groups = self.rows.groups(self.grouping)
        return int(np.count_nonzero(groups == groups[self.suspects[0]]))

    def limit(self, alpha: float) -> Fraction:
        """The share of the population that a valid method may miss, or cover if `over`."""
        return Fraction(rank(self.n, alpha), self.n + 1) if self.over else as_typed(alpha)

    def allowed(self, alpha: float) -> float:
        """The same as a share of the suspects, if no other row uses up any of it."""
        return float(self.limit(alpha) * self.population / len(self.suspects))

    def draw(self, rng: np.random.Generator, suspect: int | None = None) -> Call:
        if self.m > 1:
            order = rng.permutation(len(self.rows))
            return Call(order[self.m : self.m + self.n], order[: self.m])
        if suspect is None:
            suspect = self.suspects[rng.integers(len(self.suspects))]
        others = _shuffled_without(suspect, len(self.rows), rng)
        test = np.concatenate([others[self.n :], [suspect]])
        place = int(rng.integers(len(test))) if self.company else 0
        test[-1], test[place] = test[place], suspect
        return Call(others[: self.n], test, slice(place, place + 1))

    def screen(self, rng: np.random.Generator, row: int) -> Call:
        """Hold out `row` with the added rows as its company, so that its rank is known.

        Those rows are not drawn at random, so the call finds suspects but is no evidence.
        """
        test = np.concatenate([[row], np.arange(self.n + 1, len(self.rows))])
        return Call(_shuffled_without(row, self.n + 1, rng), test, slice(0, 1))


def _shuffled_without(row: int, rows: int, rng: np.random.Generator) -> Ints:
    others = rng.permutation(rows - 1)
    return others + (others >= row)


@dataclass(frozen=True)
class Pivot:
    """A pool whose first `hard` rows score far above the rest. The last of those is the pivot."""

    rows: Callable[[], Pool]  # most searches end before they need every pool
    hard: int
    grouping: str = ""
    over: bool = False


@dataclass(frozen=True)
class Situation:
    """It has either pivots, or pools and splits."""

    name: str
    pools: Sequence[Pool] = ()  # for leave-one-out counts, the smallest first
    splits: Sequence[Splits] = ()
    tied: bool = False
    pivots: Sequence[Pivot] = ()


def batches(rows: Pool, n: int, m: int) -> Splits:
    return Splits(rows, np.arange(len(rows)), n, m, CALLS)


def held_out(rows: Pool, suspects: Ints, company: int = 0) -> Splits:
    """A lone row tells less than a batch, so it gets more calls.

    For `company`, the pool grows by so many copies of its easiest row.
    """
    alone = Splits(rows, suspects, len(rows) - 1, 1, CALLS * 3 // 2)
    if not company:
        return alone
    source = np.append(np.arange(len(rows)), np.full(company, np.argmin(rows.hardness)))
    suspects = np.flatnonzero(np.isin(source, suspects))
    return replace(alone, rows=rows.take(source), suspects=suspects, company=company)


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
