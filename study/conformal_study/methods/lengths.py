"""The size of each set, found without scoring every label.

Under one threshold a set is a prefix of the row's ranking, so its length can be bisected. On a
pool that many seeds split, the thresholds fall in a narrow band. The lengths at the band's ends
are kept, and leave little to bisect.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .ranking import Labels, Ranking
from .scores import Score

_MOST_BANDS = 64  # kept per pool


@dataclass(frozen=True)
class _Band:
    """Bounds on every row's length, for any `u` and any threshold from `low` to `high`."""

    low: float
    high: float
    shortest: Ints
    longest: Ints


def set_lengths(ranking: Ranking, score: Score, rows: Ints, u: Floats, q: Floats) -> Ints:
    """The number of labels that score at most `q`; the arguments broadcast."""
    lengths = np.zeros(np.broadcast_shapes(rows.shape, q.shape), dtype=np.intp)
    for power in reversed(range(ranking.classes.bit_length())):
        reach = np.minimum(lengths + (1 << power), ranking.classes)
        kept = score(Labels(ranking, rows, reach - 1), u) <= q
        lengths += kept * (reach - lengths)  # np.where is slow on an unpredictable mask
    return lengths


def lengths_in_band(
    ranking: Ranking, score: Score, rows: Ints, u: Floats, q: Floats, key: Hashable
) -> Ints:
    """`set_lengths` for `rows` and `u` (B, m) and `q` (B, 1). Calls with one `key` share a band."""
    band = _band(ranking, score, q, key)
    lengths, longest = band.shortest.take(rows).ravel(), band.longest.take(rows).ravel()
    unsettled = np.flatnonzero(lengths < longest)
    u, q = u.ravel(), np.repeat(q, rows.shape[1])
    while len(unsettled):
        low, high = lengths[unsettled], longest[unsettled]
        middle = (low + high) >> 1
        kept = score(Labels(ranking, rows.take(unsettled), middle), u[unsettled]) <= q[unsettled]
        low += kept * (middle + 1 - low)
        high = middle + kept * (high - middle)
        lengths[unsettled], longest[unsettled] = low, high
        unsettled = unsettled[np.flatnonzero(low < high)]
    return lengths.reshape(rows.shape)


def _band(ranking: Ranking, score: Score, q: Floats, key: Hashable) -> _Band:
    low, high = q.min(), q.max()
    if band := ranking.bands.get(key):
        if band.low <= low and high <= band.high:
            return band
        low, high = min(low, band.low), max(high, band.high)
    if len(ranking.bands) >= _MOST_BANDS:
        ranking.bands.clear()
    rows = np.arange(len(ranking.p))
    shortest = set_lengths(ranking, score, rows, np.ones(1), np.array(low))
    longest = set_lengths(ranking, score, rows, np.zeros(1), np.array(high))
    ranking.bands[key] = band = _Band(low, high, shortest, longest)
    return band
