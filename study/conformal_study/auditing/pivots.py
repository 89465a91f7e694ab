"""Pools in which one row, the pivot, sits just at the threshold, whatever randomness is used.

Of N rows a valid method may miss αN. With ⌊αN⌋ + 1 hard rows it must therefore cover the easiest
of them at times. With ⌊αN⌋ hard rows an exact method must miss them all.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from ..core.claims import CLASS, SUBGROUP
from ..core.rank_rule import as_typed
from ..methods.promises import EACH_CLASS, EACH_SUBGROUP, EXACT
from . import inputs, sets
from .situation import PIVOT, TINY, TOO_SMALL, Pivot, Pool, Scale, Situation
from .subject import Subject
from .terms import Terms

FURTHER = {
    EXACT: "no more than required",
    EACH_CLASS: "one hard class",
    EACH_SUBGROUP: "one hard subgroup",
}

_MOST_ROWS = 12_000
_GROUPS = 3


def situations(subject: Subject, terms: Terms) -> Iterator[Situation]:
    """The search for too little coverage, and that for a further promise if there is one."""
    alpha, scale, with_gap = as_typed(subject.alpha), Scale(subject.alpha), subject.kind.with_gap

    def pivot(make: Callable[[int, int], Pool], rows: int, grouping: str = "") -> Pivot:
        hard = math.floor(alpha * rows) + 1
        return Pivot(lambda: inputs.constant(make(rows, hard), subject.asks), hard, grouping)

    def over(rows: int) -> Pivot:
        hard = math.floor(alpha * rows)
        return Pivot(lambda: inputs.constant(with_gap(rows, hard), subject.asks), hard, over=True)

    def in_subgroup(rows: int, hard: int, label: int) -> Pool:
        place = np.arange(3 * rows + 2)
        subgroup = np.where(place < rows, label, (label + 1 + place % 2) % _GROUPS)
        return replace(with_gap(len(place), hard), named={"subgroup": subgroup})

    least = max(scale.tiny) + 1 if terms.skips(TINY) else scale.least
    sizes = [rows for rows in _sizes(alpha) if rows >= least]
    yield Situation(PIVOT, pivots=[pivot(with_gap, rows) for rows in sizes])
    if terms.promise == EXACT:
        yield Situation(FURTHER[EXACT], pivots=[over(rows) for rows in sorted(sizes)])
    elif terms.promise in FURTHER:
        by_class = terms.promise == EACH_CLASS
        make, grouping = (sets.with_gap, CLASS) if by_class else (in_subgroup, SUBGROUP)
        # A group of one row is absent from calibration when that row is held out.
        small = [] if terms.skips(TOO_SMALL) else [*scale.too_small, 1]
        pivots = [
            pivot(partial(make, label=label), rows, grouping)
            for rows in small + sizes
            for label in range(_GROUPS)
        ]
        yield Situation(FURTHER[terms.promise], pivots=pivots)


def _sizes(alpha: Fraction) -> list[int]:
    """Pools with αN at every tenth between whole numbers, those with the shortest proof first."""
    allowances = (
        whole + Fraction(tenth, 10)
        for whole in (1, 2, 3, 5, 10, 20, 50, 100)
        for tenth in range(10)
    )
    sizes = {math.ceil(allowance / alpha) for allowance in allowances}
    usable = [rows for rows in sorted(sizes) if rows <= _MOST_ROWS]
    return sorted(usable, key=lambda rows: alpha * rows / (math.floor(alpha * rows) + 1))
