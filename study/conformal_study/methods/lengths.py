"""The size of each set, found without scoring every label.

Under one threshold a set is a prefix of the row's ranking, so its length can be bisected. On a
pool that many seeds split, the thresholds fall in a narrow band. The lengths at the band's ends
are kept, and leave little to bisect.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.probabilities import Labels, Ranking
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
    return _bisect(ranking, score, rows, u, q, band.shortest.take(step), band.longest.take(step))


def _bisect(
    ranking: Ranking, score: Scoring, rows: Ints, u: Floats, q: Floats, lengths: Ints, longest: Ints
) -> Ints:
    """Raises the lower bounds `lengths` to the lengths, in place."""
    at = np.flatnonzero(lengths < longest)
    low, high = lengths.take(at), longest.take(at)
    while len(at):
        middle = (low + high) >> 1
        own_q = q.take(at if q.shape == rows.shape else at // rows.shape[-1])
        kept = score(ranking.labels(rows.take(at), middle.astype(np.intp)), u.take(at)) <= own_q
        # Arithmetic, since np.where is slow on an unpredictable mask.
        low += kept * (middle + 1 - low)
        high = middle + kept * (high - middle)
        lengths.ravel()[at] = low
        unsettled = np.flatnonzero(low < high)
        at, low, high = at.take(unsettled), low.take(unsettled), high.take(unsettled)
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
    if band and low == band.low:
        shortest = band.shortest[:, 0]
    else:
        shortest = _every_length(ranking, score, u=1.0, q=low)
    if band and high == band.high:
        longest = band.longest[:, 1]
    else:
        longest = _every_length(ranking, score, u=0.0, q=high)
    middle = np.minimum((shortest + longest) >> 1, ranking.classes - 1)
    after = [
        [shortest, np.clip(middle + 1, shortest, longest)],
        [np.clip(middle, shortest, longest), longest],
    ]
    bounds = (np.column_stack(pair) for pair in after)
    labels = ranking.labels(np.arange(len(middle)), middle.astype(np.intp))
    ranking.bands[key] = band = _Band(low, high, labels, *bounds)
    return band


def _every_length(ranking: Ranking, score: Scoring, u: float, q: float) -> Ints:
    """The lengths of all rows of the pool, for one `u` and one threshold."""
    n = len(ranking.p)
    bounds = np.zeros(n, np.int16), np.full(n, ranking.classes, np.int16)
    return _bisect(ranking, score, np.arange(n), np.full(n, u), np.array([q]), *bounds)
