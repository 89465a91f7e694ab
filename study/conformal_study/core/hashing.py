"""Numbers that depend on a row's values alone. Stored files rely on them, so they never change."""

import numpy as np

from .arrays import Array, Floats

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mixed(bits: Array) -> Array:
    """The last step of the generator SplitMix64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def row_hashes(values: Array, key: int = 0) -> Floats:
    """For each row of `values` (m, k), a number between 0 and 1 that passes for a uniform one.

    >>> first, second, third = row_hashes(np.array([[0.25, 0.75], [0.75, 0.25], [0.25, 0.75]]))
    >>> print(first == third, first == second)
    True False
    """
    salts = _mixed(np.arange(1, values.shape[1] + 1, dtype=np.uint64) * _GOLDEN + np.uint64(key))
    bits = np.where(np.isnan(values), np.nan, values + 0.0).astype(float).view(np.uint64)
    return (_mixed(_mixed(bits ^ salts).sum(axis=1)) >> 11) * 2.0**-53


def coarse(values: Array) -> Floats:
    """Without the last digits, which a round trip through text may change."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def occurrences(keys: Floats) -> Array:
    """For each key, how often it has come before.

    >>> print(occurrences(np.array([0.5, 0.1, 0.5, 0.5])))
    [0 0 1 2]
    """
    order, found = np.argsort(keys, kind="stable"), np.empty(len(keys), int)
    found[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return found
