"""The measures of an estimator, and their Monte Carlo errors (Morris, White and Crowther 2019).

Some, such as a standard deviation, are no mean over seeds. Each seed then has its first-order share
in the figure. Those shares have the figure for their mean, so methods can be compared seed by seed.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..core import quantity
from ..core.arrays import Floats
from ..core.claims import COVERAGE
from ..core.estimates import ESTIMATE, LOWER, SE, TRUTH, UPPER, Estimates
from ..core.quantity import CLAIMED, FIT, OF_COVERAGE, RAW, ZERO, Phrases, Quantity, Summed

BIAS, EMPSE, MODELSE, RELERROR, MSE = "bias", "empse", "modelse", "relerror", "mse"
BECOVER, POWER, WIDTH = "becover", "power", "width"
Seeds = Mapping[str, Floats]  # all that is stored of one arm, with NaN where a seed has no value


def of_each_seed(given: Estimates, alpha: float) -> dict[str, Floats]:
    """A seed that lacks any of what its method gives has no numbers at all.

    Neither has one with an infinite standard error, which would always cover.

    >>> given = {"truth": np.zeros(3), "estimate": np.array([1.0, 3, 1])}
    >>> print(of_each_seed(given | {"se": np.array([1, 1, np.nan])}, 0.05)["coverage"])
    [ 1.  0. nan]
    """
    found, truth = dict(given), given[TRUTH]
    failed = np.isnan(list(given.values())).any(axis=0)
    failed |= np.isinf(given.get(ESTIMATE, truth)) | np.isinf(given.get(SE, truth))
    with np.errstate(invalid="ignore", over="ignore"):
        if SE in given and LOWER not in given:
            from scipy.special import ndtri  # or every worker would wait for it

            reach = ndtri(1 - alpha / 2) * given[SE]
            found |= {LOWER: given[ESTIMATE] - reach, UPPER: given[ESTIMATE] + reach}
        if ESTIMATE in given:
            found |= {BIAS: given[ESTIMATE] - truth, MSE: (given[ESTIMATE] - truth) ** 2}
        if LOWER in found:
            found |= {COVERAGE: _holds(found, truth), POWER: 1 - _holds(found, 0.0)}
            found[WIDTH] = found[UPPER] - found[LOWER]
    return {name: np.where(failed, np.nan, values) for name, values in found.items()}


def _holds(seeds: Seeds, value: Floats | float) -> Floats:
    inside = (seeds[LOWER] <= value) & (value <= seeds[UPPER])
    return np.where(np.isnan(seeds[LOWER] + 0.0 * value), np.nan, inside)


def _known(values: Floats) -> Floats:
    """With under two, NaNs stand in for them, and so for every figure."""
    known = values[~np.isnan(values)]
    return known if len(known) > 1 else np.full(2, np.nan)


def _share(hits: Floats) -> Summed:
    share = (known := _known(hits)).mean()
    return Summed(hits, math.sqrt(share * (1 - share) / len(known)))


def _stored_share(name: str, seeds: Seeds) -> Summed:
    return _share(seeds[name])


def _becover(seeds: Seeds) -> Summed:
    return _share(_holds(seeds, seeds[TRUTH] + _known(seeds[BIAS]).mean()))


def _root(root: float, squares: Floats) -> Floats:
    """Each seed's share in a figure that is the root of about the mean of these `squares`."""
    if not 0 < root < math.inf:
        return np.where(np.isnan(squares), np.nan, root)
    return root + (squares - _known(squares).mean()) / (2 * root)


def _empse(seeds: Seeds) -> Summed:
    """Of the errors, which differ from the estimates only if the truth varies from seed to seed."""
    spread = float((errors := _known(seeds[BIAS])).std(ddof=1))
    shares = _root(spread, (seeds[BIAS] - errors.mean()) ** 2)
    return Summed(shares, spread / math.sqrt(2 * (len(errors) - 1)))


def _modelse(seeds: Seeds) -> Summed:
    root = math.sqrt((variances := _known(seeds[SE] ** 2)).mean())
    error = math.sqrt(variances.var(ddof=1) / (4 * len(variances))) / root if root else 0.0
    return Summed(_root(root, seeds[SE] ** 2), error)


def _relerror(seeds: Seeds) -> Summed:
    claimed, seen = _modelse(seeds), _empse(seeds)
    modelse, empse = _known(claimed.shares).mean(), _known(seen.shares).mean()
    if not (math.isfinite(ratio := modelse / empse) and empse):
        return Summed(np.where(np.isnan(seeds[SE]), np.nan, ratio), math.nan)
    shares = ratio - 1 + (claimed.shares - ratio * seen.shares) / empse
    return Summed(shares, math.hypot(claimed.error, ratio * seen.error) / empse)


_OF_ESTIMATES, _OF_INTERVALS = frozenset({ESTIMATE}), frozenset({LOWER})
_raw = partial(Quantity, role=RAW, with_error=False)
_in_units = partial(Quantity, in_users_units=True, rests_on=_OF_ESTIMATES)

MEASURES = (
    Quantity(TRUTH, meaning="the value that is estimated", role=FIT),
    Quantity(ESTIMATE, meaning="the mean estimate", role=FIT),
    _raw(SE, meaning="the standard error that a method gives"),
    _raw(LOWER, meaning="where its interval starts"),
    _raw(UPPER, meaning="where that ends"),
    Quantity(
        COVERAGE,
        meaning="the share of intervals that hold the truth",
        role=CLAIMED,
        phrases=replace(
            OF_COVERAGE,
            promise="to hold the truth in {side} {share} of the intervals",
        ),
        rests_on=_OF_INTERVALS,
        shown=True,
        compared=True,
        summed=partial(_stored_share, COVERAGE),
    ),
    _in_units(
        BIAS,
        meaning="the mean estimate less the truth",
        better=ZERO,
        phrases=Phrases(amount="a bias of {value}", best="the {extreme} bias"),
        shown=True,
        compared=True,
    ),
    _in_units(
        EMPSE,
        meaning="the standard deviation of the estimates, which is their true standard error",
        better=quantity.LOWER,
        phrases=Phrases(amount="an empse of {value}", best="the {extreme} empse"),
        shown=True,
        compared=True,
        summed=_empse,
        in_each_seed=False,
    ),
    _in_units(
        MODELSE,
        meaning="the root mean square of the standard errors that the method gives",
        rests_on=frozenset({SE}),
        summed=_modelse,
        in_each_seed=False,
    ),
    Quantity(
        RELERROR,
        meaning="the share by which the method's own standard error is too large, or if negative "
        "too small",
        better=ZERO,
        phrases=Phrases(amount="a relerror of {value}", best="the {extreme} relerror"),
        rests_on=frozenset({SE}),
        shown=True,
        in_users_units=True,
        summed=_relerror,
        in_each_seed=False,
    ),
    _in_units(
        MSE,
        meaning="the mean squared error",
        better=quantity.LOWER,
        phrases=Phrases(amount="an mse of {value}", best="the {extreme} mean squared error"),
        shown=True,
        compared=True,
    ),
    Quantity(
        BECOVER,
        meaning="the coverage that is left once the bias is taken out",
        rests_on=_OF_ESTIMATES | _OF_INTERVALS,
        near=COVERAGE,
        summed=_becover,
        in_each_seed=False,
    ),
    Quantity(
        POWER,
        meaning="the share of intervals that exclude 0",
        phrases=Phrases(amount="a power of {value}", best="the {extreme} power"),
        rests_on=_OF_INTERVALS,
        compared=True,
        summed=partial(_stored_share, POWER),
    ),
    _in_units(
        WIDTH,
        meaning="the mean width of the intervals",
        better=quantity.LOWER,
        rests_on=_OF_INTERVALS,
        compared=True,
    ),
)
