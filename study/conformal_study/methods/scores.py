"""Nonconformity scores of labels, given one uniform `u` per row.

A score never falls with the label's rank, and is linear and non-decreasing in `u`. Sets are
then prefixes of the ranking, and the chance that a label is kept has a closed form.

The LAC and APS scores are the usual ones minus 1. That changes no set, and keeps the small
probabilities of a confident model, which are lost in values near 1.
"""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats
from ..core.parameters import Count, NonNegative, Positive
from ..core.ranking import Labels

Uniform = Floats | float
Scoring = Callable[[Labels, Uniform], Floats]


def lac(label: Labels, u: Uniform) -> Floats:
    """1 − p."""
    return -label.p


def aps(label: Labels, u: Uniform) -> Floats:
    """above + u·p."""
    return (u - 1) * label.p - label.below


def aps_deterministic(label: Labels, u: Uniform) -> Floats:
    """above + p."""
    return -label.below


def aps_inclusive(label: Labels, u: Uniform) -> Floats:
    """At most q where above + p ≤ q, where above < q, and always for the top label."""
    # Multiplying by the largest float below 1 gives the next float down: < becomes ≤.
    mass = np.maximum(label.below, (label.below + label.p) * (1 - 2.0**-53))
    return -mass - (label.rank == 1)


def mass_above(label: Labels, u: Uniform) -> Floats:
    return label.above


def shortcut_list(label: Labels, u: Uniform) -> Floats:
    """Two numbers per row in one list, which is the shortcut's mistake."""
    return np.concatenate([label.p, label.above + label.p], axis=-1)


def margin(label: Labels, u: Uniform) -> Floats:
    return label.rival - label.p


def top_k(label: Labels, u: Uniform) -> Floats:
    return label.rank


def raps(label: Labels, u: Uniform, *, penalty: NonNegative = 0.01, free: Count = 1) -> Floats:
    return aps(label, u) + penalty * np.maximum(0, label.rank - free)


def saps(label: Labels, u: Uniform, *, weight: Positive = 0.2) -> Floats:
    return np.where(label.rank == 1, u * label.top, label.top + (label.rank - 2 + u) * weight)
