"""Whether the model's outputs, and what its answers cost, are far from what they were.

It needs no labels, and so cannot tell whether a change does harm. It notices only large ones.
"""

import math
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats, packed, unpacked
from ..store.calibration_file import Usual

WINDOW = 200  # rows; smaller batches wait for each other
_LEVELS = np.linspace(0, 1, 51)
_HARMLESS = 0.3  # a shift by so many standard deviations is allowed for
_MARGIN, _LEAST = 0.1, 0.25  # a distance must exceed chance by the first, and reach the second
_ROUNDING = 1e-6
_FACTOR = 10  # in time order
_HUGE = 1e100  # it stands for infinity, and its square is still a number


def usual_of(values: Floats, in_time: bool) -> Usual | None:
    """Of independent units, or else of rows in the order in which they were predicted."""
    if len(values := _known(values)) < 2:
        return None
    median = float(np.median(values))
    if in_time:
        windows = np.array_split(values, max(1, len(values) // WINDOW))
        each = np.array([_size_and_spread(own) for own in windows])
        return Usual(median, ranges=packed([each.min(axis=0), each.max(axis=0)]))
    finite = values[np.abs(values) < _HUGE]
    sd = float(finite.std()) if len(finite) else 0
    spread = (
        packed(np.quantile(own, _LEVELS, method="inverted_cdf")) for own in (values, _gaps(values))
    )
    return Usual(median, len(values), sd, *spread)


def distances(
    window: Mapping[str, Floats], usual: Mapping[str, Usual], error: float
) -> dict[str, float]:
    """One of 1 or more raises the alarm. By chance, any does so with at most the `error`."""
    known = {name: own for name in usual if len(own := _known(window[name])) > 1}
    return {
        name: _distance(own, usual[name], error / 2 / len(usual)) for name, own in known.items()
    }


def _distance(values: Floats, usual: Usual, error: float) -> float:
    if usual.ranges:
        return _beyond_the_ranges(values, usual)
    # A shift leaves the gaps as they are, while another unit or a constant does not.
    rounding = _ROUNDING * (abs(usual.median) + usual.sd)
    tests = (
        (values, usual.values, usual.units, _HARMLESS * usual.sd + rounding),
        (_gaps(values), usual.gaps, usual.units // 2, rounding),
    )
    return max(
        _largest_gap(new, unpacked(old), slack) / _allowed(len(new), units, error)
        for new, old, units, slack in tests
    )


def _largest_gap(values: Floats, quantiles: Floats, slack: float) -> float:
    """Between two distribution functions, of which one may move sideways by the `slack`."""
    ordered = np.sort(values)
    below = ordered.searchsorted(quantiles - slack) / len(values)
    up_to = ordered.searchsorted(quantiles + slack, side="right") / len(values)
    return float(max(np.max(below - _LEVELS), np.max(_LEVELS - up_to), 0))


def _allowed(m: int, n: int, error: float) -> float:
    """By the bound of Dvoretzky, Kiefer and Wolfowitz for two samples."""
    return max(_LEAST, _MARGIN + math.sqrt(math.log(math.e / error) / 2 * (1 / m + 1 / n)))


def _beyond_the_ranges(values: Floats, usual: Usual) -> float:
    """A series wanders, so only a window that is `_FACTOR` times beyond all earlier ones counts."""
    (lowest, highest), now = unpacked(usual.ranges).reshape(2, 2), _size_and_spread(values)
    tiny = _ROUNDING**2 * highest[0] + 1 / _HUGE
    times = np.append((now + tiny) / (highest + tiny), (lowest + tiny) / (now + tiny))
    return max(0.0, math.log(times.max(), _FACTOR))


def _size_and_spread(values: Floats) -> Floats:
    return np.abs([values, values - np.median(values)]).mean(axis=1)


def _gaps(values: Floats) -> Floats:
    """Between random pairs, since a file may be sorted."""
    pairs = np.random.default_rng(0).permutation(values)[: len(values) // 2 * 2].reshape(2, -1)
    return np.abs(pairs[0] - pairs[1])


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)].astype(float).clip(-_HUGE, _HUGE)
