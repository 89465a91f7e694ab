"""How large a batch must be for a rule that finds its threshold anew in each.

Such a rule bounds the mean share of false flags in a batch. A batch without flags counts as 0, so
among the flags of many small batches the share can be far higher.
"""

import math

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.rank_rule import as_typed
from ...core.rows import Rows
from ...core.streams import Streams
from .rules import FlagRule

ALLOWED = 1.25  # times α, for the share of all flags that are false
_SIZES = (1, 2, 3, 5, 7, *(own * 10**k for k in range(4) for own in (10, 15, 20, 30, 50, 70)))
_TRIES, _CANDIDATES = 1000, 100_000  # at least so many batches, and rows that could be flagged
_MOST_VALUES = 2_000_000


def usual_batch(alpha: float) -> int:
    """Where none can be estimated."""
    return math.ceil(10 / as_typed(alpha))


def smallest_batch(rule: FlagRule, rows: Rows, alpha: float, streams: Streams) -> int | None:
    """Batches of each size are drawn, until two sizes in a row do well enough, if any do."""
    negatives = np.sort(rows.array[~rows.y])
    # Each row is scored as a new one would be, against all the others.
    beyond = len(negatives) - negatives.searchsorted(rows.array) + rows.y
    p = beyond / (1 + (len(rows) if rule.fewest(alpha)[1] else len(negatives)))
    if not (rows.y & (p <= alpha)).any():
        return usual_batch(alpha)
    rng, first = streams("batches"), 0
    for size in _SIZES:
        false, flags = _flags_in_batches(p, rows.y, alpha, size, rng)
        if not flags or false > ALLOWED * alpha * flags:
            first = 0
        elif first:
            return first
        else:
            first = size
    return None


def _flags_in_batches(
    p: Floats, positive: Bools, alpha: float, size: int, rng: np.random.Generator
) -> tuple[int, int]:
    """The false ones and all, by the step-up. Only a row with p ≤ α can be among them."""
    order = np.argsort(p)[: np.count_nonzero(p <= alpha)]
    expected = size * len(order) / len(p)
    tries = min(max(_TRIES, _CANDIDATES / expected), _MOST_VALUES / (expected + 1))
    counts = rng.binomial(size, len(order) / len(p), math.ceil(tries))
    batch = np.repeat(np.arange(len(counts)), counts)
    drawn = order[
        np.sort(batch * len(order) + rng.integers(len(order), size=len(batch))) % len(order)
    ]
    ranks = np.arange(1, len(batch) + 1) - (counts.cumsum() - counts)[batch]
    flags = np.zeros(len(counts), int)
    np.maximum.at(flags, batch, ranks * (p[drawn] * size <= alpha * ranks))
    return int(np.sum((ranks <= flags[batch]) & ~positive[drawn])), int(flags.sum())
