"""The classes and subgroups of some rows, and how many independent units each has."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array, Ints
from .claims import CLASS, COMBINATIONS, OVERALL, pairs_in
from .rows import Column, Rows
from .schema import Sample

MOST_PAIRS = 1000  # of a class and a subgroup of one column; more are not judged


def groupings(rows: Rows) -> dict[str, Column]:
    """The ways to group rows in which coverage is pooled over seeds, and judged."""
    found = {CLASS: Column(rows.y, rows.classes)} if rows.classes else {}
    if rows.weighted:
        found[OVERALL] = Column(np.zeros(len(rows), np.intp), ("",))
    if rows.second and rows.combinations:
        found[COMBINATIONS] = rows.combinations
    return found | dict(rows.subgroups) | rows.once(_pairs)


def _pairs(rows: Rows) -> dict[str, Column]:
    return {
        pairs_in(name): Column(
            rows.y * len(column.names) + column.codes,
            tuple(f"{label} and {name} = {own}" for label in rows.classes for own in column.names),
        )
        for name, column in rows.subgroups.items()
        if len(column.names) > 1 and 0 < len(rows.classes) * len(column.names) <= MOST_PAIRS
    }


def combined(columns: Sequence[Column]) -> tuple[list[tuple[str, ...]], Ints]:
    """The combinations of their names that occur, and each row's position among those."""
    codes = np.zeros(1, np.intp)
    for column in columns:
        both = codes * len(column.names) + column.codes
        _, first, codes = np.unique(both, return_index=True, return_inverse=True)
    return [tuple(own.names[own.codes[row]] for own in columns) for row in first.tolist()], codes


def rows_with_each(codes: Ints, count: int) -> list[Ints]:
    """For each of `count` codes, the positions of its rows.

    >>> print(*rows_with_each(np.array([2, 0, 2]), 3))
    [1] [] [0 2]
    """
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")  # sorts faster
    return np.split(order, np.bincount(codes, minlength=count).cumsum()[:-1])


def count_distinct(*columns: Ints) -> int:
    """Of the combinations of their values, which are not negative."""
    return len(np.unique(np.ravel_multi_index(columns, [own.max() + 1 for own in columns])))


def group_alike(one: Ints, other: Ints) -> bool:
    """Whether two columns sort the rows into the same groups.

    >>> group_alike(np.array([0, 1, 0]), np.array([7, 2, 7]))
    True
    """
    return count_distinct(one) == count_distinct(other) == count_distinct(one, other)


def sample_of(rows: Rows) -> Sample:
    """Of a whole file."""
    unit = rows.groups
    size = len(rows) if unit is None else int(np.ptp(unit)) + 1
    within = {
        name: dict(zip(column.names, _units_in_each(column, unit, rows.test_weights), strict=True))
        for name, column in groupings(rows).items()
    }
    return Sample(size=size, units=size, units_in=within)


def _units_in_each(column: Column, unit: Ints | None, weights: Array | None) -> list[float]:
    """`unit` numbers each row's unit. Without it, every row is one."""
    codes, count = column.codes, len(column.names)
    if unit is not None:
        pairs, pair_of_row = np.unique(unit.astype(np.int64) * count + codes, return_inverse=True)
        codes = pairs % count
        weights = None if weights is None else np.bincount(pair_of_row, weights)
    return effective_counts(codes, count, weights).tolist()


def effective_counts(codes: Ints, count: int, weights: Array | None) -> Array:
    """For each of `count` codes, how many equal rows its rows are worth: (Σw)² / Σw².

    >>> print(effective_counts(np.array([0, 0, 1, 1]), 3, np.array([5, 5, 1, 3])))
    [2.  1.6 0. ]
    """
    totals = np.bincount(codes, weights, count)
    if weights is None:
        return totals
    squares = np.bincount(codes, weights**2, count)
    return np.divide(totals**2, squares, out=np.zeros(count), where=squares > 0)
