"""Which rows a monitor has seen before. They need no id, so it knows them by their values.

Rounded values meet by chance too. To drop such rows would keep the unusual ones, which are more
often missed, so only what is far beyond chance is taken for a repeat.
"""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hashing import occurrences

_BY_CHANCE, _TIMES_CHANCE = 3, 10
_CORRECTED = 0.1  # if more of the labels differ, the rows are new ones with the same outputs


def _times_in(known: Floats, keys: Floats) -> Ints:
    known = np.sort(known)
    return known.searchsorted(keys, side="right") - known.searchsorted(keys)


def chance_of(keys: Floats, known: Floats) -> float:
    """That new rows have just these keys, as some of the `known` ones did.

    >>> chance_of(np.array([0.0, 0.0]), np.array([0.0, 0.0, 0.0, 1.0]))
    0.25
    """
    return float(np.prod((_times_in(known, keys) - 1).clip(0) / max(len(known), 1)))


def repeated(keys: Floats, known: Floats) -> Bools:
    """Given a key for each new row and each earlier one.

    By chance, a pair of equal keys lies within one of those parts about as often as across them.

    >>> print(repeated(np.array([1.0, 2, 3, 4, 5, 6]), np.array([1.0, 2, 3, 4])))
    [ True  True  True  True False False]
    >>> print(repeated(np.array([1.0, 1, 2, 2, 3, 4]), np.array([1.0, 1, 3, 4])).any())
    False
    """
    values, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    before, none = _times_in(known, values), np.zeros(len(keys), bool)
    if (across := np.sum((counts == 1) & (before == 1))) <= _BY_CHANCE:
        return none
    twice_before = np.sum(np.unique(known, return_counts=True)[1] == 2) - np.sum(before == 2)
    within, m, n = twice_before + np.sum((counts == 2) & (before == 0)), len(keys), len(known)
    if across <= _BY_CHANCE + _TIMES_CHANCE * within * 2 * m * n / (m**2 + n**2):
        return none
    # Of the rows that share their values, as large a part has come before as of the others.
    share = np.where(counts == 1, 1, across / np.sum(counts == 1))
    return occurrences(keys) < np.minimum(before, np.rint(counts * share))[places]


def with_corrections(again: Bools, outputs: Floats, known: Floats) -> Bools:
    """The rows that have come `again` as they were, and those of which only the label has changed.

    Counted alone, corrected rows would be no fair sample. The keys are those of the outputs.
    """
    if not again.any():
        return again
    order, found = np.argsort(~again, kind="stable"), again.copy()
    found[order] |= repeated(outputs[order], known)
    return found & (again.sum() >= (1 - _CORRECTED) * found.sum())
