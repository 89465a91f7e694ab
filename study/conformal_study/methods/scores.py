"""Nonconformity scores of labels, given one uniform `u` per row.

A score never falls with the label's rank, and is linear and non-decreasing in `u`. Sets are
then prefixes of the ranking, and the chance that a label is kept has a closed form.

The LAC and APS scores are the usual ones minus 1. That changes no set, and keeps the small
probabilities of a confident model, which are lost in values near 1.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.arrays import Floats
from ..core.claims import nominal
from ..core.parameters import Count, NonNegative, Positive
from ..core.probabilities import Labels, Ranking

Uniform = Floats | float
Scoring = Callable[[Labels, Uniform], Floats]


def one_row(*p: float) -> Labels:
    """The labels of a row with these probabilities, on which to try a score."""
    return Ranking(np.array([p])).every_label(np.arange(1))


def lac(label: Labels, u: Uniform) -> Floats:
    """1 − p: the less likely a label, the higher its score.

    >>> print(1 + lac(one_row(0.625, 0.25, 0.125), 0.5))
    [[0.375 0.75  0.875]]
    """
    return -label.p


def aps(label: Labels, u: Uniform) -> Floats:
    """The mass ranked above the label, and a random part `u` of its own.

    >>> print(1 + aps(one_row(0.625, 0.25, 0.125), 0.5))
    [[0.3125 0.75   0.9375]]
    """
    return (u - 1) * label.p - label.below


def aps_deterministic(label: Labels, u: Uniform) -> Floats:
    """The mass ranked above the label, and all of its own.

    >>> print(1 + aps_deterministic(one_row(0.625, 0.25, 0.125), 0.5))
    [[0.625 0.875 1.   ]]
    """
    return -label.below


def aps_inclusive(label: Labels, u: Uniform) -> Floats:
    """At most q where above + p ≤ q, where above < q, and always for the top label.

    >>> print(1 + aps_inclusive(one_row(0.625, 0.25, 0.125), 0.5) <= 0.7)
    [[ True  True False]]
    """
    # Multiplying by the largest float below 1 gives the next float down: < becomes ≤.
    mass = np.maximum(label.below, (label.below + label.p) * (1 - 2.0**-53))
    return -mass - (label.rank == 1)


def mass_above(label: Labels, u: Uniform) -> Floats:
    """The sum of the larger probabilities.

    >>> print(mass_above(one_row(0.625, 0.25, 0.125), 0.5))
    [[0.    0.625 0.875]]
    """
    return label.above


def shortcut_list(label: Labels, u: Uniform) -> Floats:
    """Two numbers per row in one list, which is the shortcut's mistake.

    >>> print(shortcut_list(one_row(0.75, 0.25), 0.5))
    [[0.75 0.25 0.75 1.  ]]
    """
    return np.concatenate([label.p, label.above + label.p], axis=-1)


def margin(label: Labels, u: Uniform) -> Floats:
    """By how much the likeliest other label is ahead.

    >>> print(margin(one_row(0.625, 0.25, 0.125), 0.5))
    [[-0.375  0.375  0.5  ]]
    """
    return label.rival - label.p


def top_k(label: Labels, u: Uniform) -> Floats:
    """The label's rank, so that all sets have one size.

    >>> print(top_k(one_row(0.625, 0.25, 0.125), 0.5))
    [[1. 2. 3.]]
    """
    return label.rank


def raps(label: Labels, u: Uniform, *, penalty: NonNegative = 0.01, free: Count = 1) -> Floats:
    """APS, with a penalty for each rank past the `free` ones.

    >>> print(1 + raps(one_row(0.625, 0.25, 0.125), 0.5, penalty=1))
    [[0.3125 1.75   2.9375]]
    """
    return aps(label, u) + penalty * np.maximum(0, label.rank - free)


def saps(label: Labels, u: Uniform, *, weight: Positive = 0.2) -> Floats:
    """Only the top probability counts, and each later rank adds `weight`.

    >>> print(saps(one_row(0.625, 0.25, 0.125), 0.5, weight=1))
    [[0.3125 1.125  2.125 ]]
    """
    return np.where(label.rank == 1, u * label.top, label.top + (label.rank - 2 + u) * weight)


# The thresholds of the scores that are not calibrated, for scores (B, n): (A, B).


def above_alpha(scores: Floats, alphas: Sequence[float]) -> Floats:
    """For the score −p: keeps the labels with p > α."""
    return np.outer(np.nextafter(np.negative(alphas), -np.inf), np.ones(len(scores)))


def below_nominal(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Keeps the scores below 1 − α, with room for 0.7 + 0.2 < 0.9 in floating point."""
    levels = np.nextafter([nominal(alpha) - 1e-6 for alpha in alphas], -np.inf)
    return np.outer(levels, np.ones(len(scores)))


def interpolated(scores: Floats, alphas: Sequence[float]) -> Floats:
    """Keeps the scores below an interpolated quantile, and always a score of 0."""
    quantiles = np.quantile(scores, list(map(nominal, alphas)), axis=-1)
    return np.maximum(np.nextafter(quantiles, -np.inf), 0)
