"""The kinds of input that an audit tries, and those of them that sets and intervals share."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.rank_rule import as_typed, rows_needed
from ..methods.user_methods import Input
from .pools import Pool, Splits, batches, held_out

# Names that other modules refer to.
ORDINARY = "ordinary input"
TINY = "tiny n"
WHOLE = "(n+1)(1−α) is whole"
TOO_SMALL = "n too small for α"
ALONE = "tied test rows, one at a time"
MIXED = "tied and distinct scores"
LARGE = "thousands of test rows"
PIVOT = "a gap at the threshold"
SHARED = "hard rows that share a property"

MakeRows = Callable[[int], Pool]


@dataclass(frozen=True)
class Pivot:
    """A pool whose first `hard` rows score far above the rest. The last of those is the pivot."""

    rows: Callable[[], Pool]  # most searches end before they need every pool
    hard: int
    grouping: str = ""
    over: bool = False


@dataclass(frozen=True)
class Situation:
    """It has either pivots, or rivals, or pools and splits."""

    name: str
    pools: Sequence[Pool] = ()  # for leave-one-out counts, the smallest first
    splits: Sequence[Splits] = ()
    pivots: Sequence[Pivot] = ()
    rivals: Sequence[Splits] = ()  # of which only the one with the most misses is judged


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


@dataclass(frozen=True)
class Kind:
    """What differs between auditing sets, intervals, decisions and losses."""

    noun: str
    arguments: tuple[str, ...]
    inputs: Mapping[str, Input]
    situations: Callable[[Scale, np.random.Generator], Iterator[Situation]]
    easy: Callable[[int, np.random.Generator], Pool]
    says_nothing: Callable[[Array, Pool], Bools]  # of each part of the output
    nothing_said: str
    checked: Callable[[Any, Array], Array]  # the output, given the test predictions
    # Of the output, all predictions, all labels, and the rows that the output is for.
    miss_rate: Callable[[Array, Array, Array, Ints], float]
    miss_rate_code: str  # defines the same as `rate`, in a script that replays a counterexample
    misses: str = "misses {} of the suspect rows"


@dataclass(frozen=True, kw_only=True)
class Covering(Kind):
    """Sets or intervals."""

    with_gap: Callable[[int, int], Pool]
    graded: Callable[[Floats], Pool]  # any usual score rises with these numbers from 0 to 1
    stocks: Callable[[Bools, np.random.Generator], Iterator[Pool]]  # given which rows are hard
    properties: Callable[[Pool], dict[str, Array]]  # what a function can see of each row
    builtin: Callable[[str], Callable[..., Any]]
    builtin_code: str  # defines a built-in method in a script
    of_score: Callable[[Any], Callable[..., Any]]  # makes a method of a user's score


def share_false(covered: Bools) -> float:
    return (len(covered) - int(np.count_nonzero(covered))) / len(covered)


def from_model(name: str, make: MakeRows, scale: Scale, n: int = 0) -> Situation:
    """A small pool to count in, and batches of an everyday size."""
    n = max(n, scale.usual)
    splits = batches(make(3 * (n + scale.usual)), n, scale.usual)
    return Situation(name, [make(scale.modest)], [splits])


def of_sizes(smooth: MakeRows, spaced: MakeRows, scale: Scale) -> Iterator[Situation]:
    """`spaced` rows have scores that are well apart, so that a count shows the rank in use."""
    everyday = from_model(ORDINARY, smooth, scale)
    yield Situation(ORDINARY, [spaced(max(100, scale.least))], everyday.splits)
    for name, sizes in ((TINY, scale.tiny), (WHOLE, scale.whole), (TOO_SMALL, scale.too_small)):
        if sizes:
            # Both ends of tiny n, since many libraries refuse the very smallest.
            drawn = [sizes[0], sizes[-1]] if name == TINY else [sizes[len(sizes) // 2]]
            splits = [batches(smooth(n + 5 * scale.usual), n - 1, scale.usual) for n in drawn]
            yield Situation(name, [spaced(size) for size in sizes], splits)


def one_at_a_time(two_kinds: Callable[[int, int], Pool], scale: Scale) -> Situation:
    """Rows that only the function's randomness tells apart, which shows if that is frozen.

    `two_kinds(rows, hard)` starts with `hard` equal rows that score above all the others.
    A frozen uniform is either among the largest at some n, or misses the hard rows too often.
    """
    pools = [two_kinds(scale.least + step, 0) for step in range(60)]
    splits = []
    for allowed, hard in ((2, 3), (3, 4), (5, 6), (10, 12), (20, 21), (50, 51)):
        if hard < (rows := math.floor(allowed / scale.alpha)):
            one = held_out(two_kinds(rows, hard), np.arange(hard))
            # The smaller the uniform, the finer the excess that shows it, and the more calls.
            splits.append(replace(one, calls=max(one.calls, 16 * hard * (hard == allowed + 1))))
    return Situation(ALONE, pools, splits)


def mixed_ties(spaced: MakeRows, scale: Scale) -> Situation:
    """One block of tied rows among distinct ones, on either side of the threshold and across it."""

    def with_block(rows: int, start: int, length: int) -> Pool:
        """`start` rows are harder than the block."""
        pool = spaced(rows)
        order = np.argsort(-pool.hardness)
        order[start : start + length] = order[start]
        return pool.take(order)

    pools = []
    for rows in (2 * scale.modest, scale.usual + 5):
        spare = math.floor(scale.alpha * rows)  # so many rows may be missed
        blocks = [(0, spare + 1), (0, 2 * spare), (0, rows // 2), (spare // 2, spare)]
        blocks += [(spare - 1, 2), (spare - 1, rows // 2), (spare, 2), (spare, rows // 2)]
        pools += [with_block(rows, *block) for block in blocks]
        pools += [spaced(rows).take(np.arange(rows) // times) for times in (2, 3)]
    rows = 6 * scale.usual
    hard_block = with_block(rows, 0, round(rows * min(3 * scale.alpha, 0.9)))
    return Situation(MIXED, pools, [batches(hard_block, scale.usual, scale.usual)])


def large_batches(smooth: MakeRows, scale: Scale) -> Situation:
    """Both sizes leave a long last chunk, for chunks of a power of two or of some thousands."""
    splits = []
    for m, calls in ((4095, 60), (9999, 25)):
        usual = batches(smooth(m + scale.usual), scale.usual, m)
        # The calls are dear, so they are few. At a larger α each of them tells less.
        calls = round(calls * max(1, math.log(0.1) / math.log(scale.alpha)))
        splits.append(replace(usual, calls=min(calls, usual.calls)))
    return Situation(LARGE, [], splits)
