"""The situations that sets and intervals share, given a way to make rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .situation import (
    ALONE,
    LARGE,
    MIXED,
    ORDINARY,
    TINY,
    TOO_SMALL,
    WHOLE,
    Pool,
    Scale,
    Situation,
    batches,
    held_out,
)

MakeRows = Callable[[int], Pool]


def from_model(
    name: str, make: MakeRows, scale: Scale, n: int = 0, tied: bool = False
) -> Situation:
    """A small pool to count in, and batches of an everyday size."""
    n = max(n, scale.usual)
    splits = batches(make(3 * (n + scale.usual)), n, scale.usual)
    return Situation(name, [make(scale.modest)], [splits], tied)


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
    return Situation(ALONE, pools, splits, tied=True)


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
    return Situation(MIXED, pools, [batches(hard_block, scale.usual, scale.usual)], tied=True)


def large_batches(smooth: MakeRows, scale: Scale) -> Situation:
    """Both sizes leave a long last chunk, for chunks of a power of two or of some thousands."""
    splits = []
    for m, calls in ((4095, 60), (9999, 25)):
        usual = batches(smooth(m + scale.usual), scale.usual, m)
        # The calls are dear, so they are few. At a larger α each of them tells less.
        calls = round(calls * max(1, math.log(0.1) / math.log(scale.alpha)))
        splits.append(replace(usual, calls=min(calls, usual.calls)))
    return Situation(LARGE, [], splits)
