"""The rows with which an audit confronts a function, and how its calls are drawn from them.

Every check draws its calibration and test rows at random from fixed rows. That makes them
exchangeable whatever the rows are, so a valid method must keep its promise on all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Bools, Ints
from ..core.claims import CLASS
from ..core.rank_rule import as_typed, rank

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

    def smallest(self, grouping: str, among: Ints) -> int:
        """How many of these rows the smallest class or subgroup has."""
        groups = self.groups(grouping)
        by_column = grouping == CLASS and self.predictions.ndim == 2
        count = self.predictions.shape[1] if by_column else groups.max() + 1
        return int(np.bincount(groups[among], minlength=count).min())


@dataclass(frozen=True, eq=False)
class Trait:
    said: str  # such as "whose label is 0"
    stock: Pool  # in order of hardness, and the second half counts as hard
    has: Bools

    def pool(self) -> Pool:
        """The hard rows that have it, and the easy ones that do not."""
        hard = np.arange(len(self.stock)) >= len(self.stock) // 2
        return self.stock.take(np.flatnonzero(self.has == hard))

    def control(self, rng: np.random.Generator) -> Pool:
        """Rows just as hard, but each chosen at random among some of nearly equal hardness."""
        places = np.arange(len(self.stock)) // 20 + rng.random(len(self.stock))
        return replace(self, has=self.has[np.argsort(places)]).pool()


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
    trait: Trait | None = None  # what the hard rows share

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


@dataclass(frozen=True, eq=False)
class Resamples(Splits):
    """All rows of a call are drawn with replacement, which makes them independent."""

    share: float = 0  # the mean error of a call that the promise allows

    def allowed(self, alpha: float) -> float:
        return self.share

    def draw(self, rng: np.random.Generator, suspect: int | None = None) -> Call:
        drawn = rng.integers(len(self.rows), size=self.n + self.m)
        return Call(drawn[: self.n], drawn[self.n :])


def _shuffled_without(row: int, rows: int, rng: np.random.Generator) -> Ints:
    others = rng.permutation(rows - 1)
    return others + (others >= row)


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
