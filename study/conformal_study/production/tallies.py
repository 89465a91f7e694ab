"""How rows count towards a claim: each group as one unit, and no row twice."""

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.hashing import occurrences
from ..core.rows import Column

COST = "cost"  # its name among the outputs that are watched
Grouping = tuple[str, str]  # OVERALL, CLASS or SUBGROUP, and the column of the last
_BY_CHANCE, _TIMES_CHANCE = 3, 10


def shares(column: Column, losses: Floats, groups: Array | None) -> Floats:
    """What each row counts for. Those of one group share 1 in each class or subgroup."""
    counted = ~np.isnan(losses)
    if groups is None:
        return counted.astype(float)
    pairs = np.unique(groups, return_inverse=True)[1] * len(column.names) + column.codes
    pairs = np.unique(pairs, return_inverse=True)[1]
    return counted / np.bincount(pairs, counted).astype(float).clip(1)[pairs]


def tallied(
    column: Column, losses: Floats, groups: Array | None, tied: Bools | None = None
) -> Floats:
    """(3, names): the units, their total loss, and those that lie at a threshold."""
    own = shares(column, losses, groups)
    each = own, own * np.nan_to_num(losses), own * (tied is not None and tied)
    return np.array(
        [np.bincount(column.codes, values, len(column.names)) for values in each]
    ).round(9)


def first_of_each(groups: Array | None, rows: int) -> Ints:
    """One row of each group, whatever its place in the file."""
    if groups is None:
        return np.arange(rows)
    order = np.random.default_rng(0).permutation(rows)
    return order[np.unique(groups[order], return_index=True)[1]]


def repeated(keys: Floats, known: Floats) -> Bools:
    """The rows that have come before, given a key for the values of each new and earlier row.

    Rounded values meet by chance too. Such pairs lie within one of the two parts about as often
    as across them, so only far more pairs across them are taken for repeats.

    >>> print(repeated(np.array([1.0, 2, 3, 4, 5, 6]), np.array([1.0, 2, 3, 4])))
    [ True  True  True  True False False]
    >>> print(repeated(np.array([1.0, 1, 2, 2, 3, 4]), np.array([1.0, 1, 3, 4])).any())
    False
    """
    values, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    known = np.sort(known)
    before = known.searchsorted(values, side="right") - known.searchsorted(values)
    if (across := np.sum((counts == 1) & (before == 1))) <= _BY_CHANCE:
        return np.zeros(len(keys), bool)
    twice_before = np.sum(np.unique(known, return_counts=True)[1] == 2) - np.sum(before == 2)
    within, m, n = twice_before + np.sum((counts == 2) & (before == 0)), len(keys), len(known)
    if across <= _BY_CHANCE + _TIMES_CHANCE * within * 2 * m * n / (m**2 + n**2):
        return np.zeros(len(keys), bool)
    # Of the rows that share their values, as large a part has come before as of the others.
    share = np.where(counts == 1, 1, across / np.sum(counts == 1))
    return occurrences(keys) < np.minimum(before, np.rint(counts * share))[places]
