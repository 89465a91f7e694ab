"""The size of each set, found without scoring every label.

Under one threshold a set is a prefix of the row's ranking, so its length can be bisected. On a
pool that many seeds split, the thresholds fall in a narrow band. The lengths at the band's ends
are kept, and leave little to bisect.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.ranking import Labels, Ranking
from .scores import Scoring

_MOST_BANDS = 64  # kept per pool


@dataclass(frozen=True)
class _Band:
    """Bounds on every row's length, for any `u` and any threshold from `low` to `high`."""

    low: float
    high: float
    middle: Labels  # of each row, halfway between its bounds: the first step of every bisection
    # (N, 2): the bounds after that step, if the middle label is dropped and if it is kept.
    shortest: Ints
    longest: Ints


def lengths_in_band(
    ranking: Ranking, score: Scoring, rows: Ints, u: Floats, q: Floats, key: Hashable
) -> Ints:
    """How many labels of `rows` (B, m) score at most `q` (B, m or 1). One `key` shares one band."""
    band = _band(ranking, score, q, key)
    step = 2 * rows
    step += score(band.middle.of(rows), u) <= q
    lengths, longest = band.shortest.take(step), band.longest.take(step)
    rest = np.flatnonzero(lengths < longest)
    own_q = q.take(rest if q.shape == rows.shape else rest // rows.shape[1])
    bounds = lengths.take(rest), longest.take(rest)
    np.put(lengths, rest, _bisect(ranking, score, rows.take(rest), u.take(rest), own_q, *bounds))
    return lengths


def _bisect(
    ranking: Ranking, score: Scoring, rows: Ints, u: Floats, q: Floats, lengths: Ints, longest: Ints
) -> Ints:
    """Closes the bounds `lengths` and `longest` in place."""
    unsettled = np.flatnonzero(lengths < longest)
    while len(unsettled):
        low, high = lengths[unsettled], longest[unsettled]
        middle = (low + high) >> 1
        kept = (
            score(ranking.labels(rows.take(unsettled), middle.astype(np.intp)), u[unsettled])
            <= q[unsettled]
        )
        # Arithmetic, since np.where is slow on an unpredictable mask.
        low += kept * (middle + 1 - low)
        high = middle + kept * (high - middle)
        lengths[unsettled], longest[unsettled] = low, high
        unsettled = unsettled[np.flatnonzero(low < high)]
    return lengths


def _band(ranking: Ranking, score: Scoring, q: Floats, key: Hashable) -> _Band:
    low, high = float(q.min()), float(q.max())
    if band := ranking.bands.get(key):
        if band.low <= low and high <= band.high:
            return band
        # With room to spare, or every new extreme would cost a pass over the pool.
        low = band.low if band.low <= low else low - (band.high - low) / 8
        high = band.high if high <= band.high else high + (high - band.low) / 8
    if len(ranking.bands) >= _MOST_BANDS:
        ranking.bands.clear()
    shortest = _every_length(ranking, score, u=1.0, q=low)
    longest = _every_length(ranking, score, u=0.0, q=high)
    middle = np.minimum((shortest + longest) >> 1, ranking.classes - 1)
    after = [
        [shortest, np.clip(middle + 1, shortest, longest)],
        [np.clip(middle, shortest, longest), longest],
    ]
    bounds = (np.column_stack(pair).astype(np.int16) for pair in after)
    labels = ranking.labels(np.arange(len(middle)), middle)
    ranking.bands[key] = band = _Band(low, high, labels, *bounds)
    return band


def _every_length(ranking: Ranking, score: Scoring, u: float, q: float) -> Ints:
    """The lengths of all rows of the pool, for one `u` and one threshold."""
    n = len(ranking.p)
    bounds = np.full(n, 0), np.full(n, ranking.classes)
    return _bisect(ranking, score, np.arange(n), np.full(n, u), np.full(n, q), *bounds)
