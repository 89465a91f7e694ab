"""The lowest cut at which few flags are shown to be false, by Learn then Test in a fixed sequence.

The cuts are tested from the top down. One that passes hands its share of δ on to the next, and
one that fails loses it. A few unlucky rows would end a single sequence, so a further share joins
whenever the number of flags has doubled. That is Wiens's fallback procedure.
"""

import math
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats, Ints
from ...methods.forms import pac_rows_needed
from .counts import Counts, Members, at

_FIRST_SHARE = 0.4  # of δ; each later one is that share of what is left
_CUTS_TO_DOUBLE = 12
_STAKES = np.array([1, 0.4, 0.15])  # of the bettors on groups
_WEALTH = np.array([0.8, 0.15, 0.05])  # with which they start
_ROOM = 1.5  # times the flags that they need if none is false


def fewest_flags(delta: float, alpha: float) -> int:
    """With which the first cut can pass."""
    return pac_rows_needed(alpha, _FIRST_SHARE * delta)


def fewest_groups(delta: float, alpha: float) -> int:
    """The flags of the first cut would fill so many of the largest group."""
    return int(_ROOM * fewest_flags(_WEALTH[0] * delta, alpha))


def cut_of_rows(delta: float, calibration: Counts, test: Counts, alpha: float) -> Ints:
    """The false flags above a cut are binomial, if the rows are independent."""
    from scipy.special import bdtr

    cuts, shares = _cuts(calibration.rows, fewest_flags(delta, alpha))
    chances = bdtr(at(calibration.negatives, cuts - 1), at(calibration.rows, cuts - 1), alpha)
    return _lowest_passing(cuts, chances, delta * shares)


def cut_of_groups(delta: float, members: Members, alpha: float) -> int:
    """Bettors stake on each group's false flags being few. The largest group's rows weigh 1.

    If over α of all flags are false, their wealth has a mean of at most 1.
    """
    if not len(members.levels):
        return 0
    weight = 1 / np.bincount(members.groups).max()
    levels, places = np.unique(members.levels, return_inverse=True)
    flags = np.append(0, weight * np.bincount(places).cumsum())[None].round(9)
    cuts, shares = _cuts(flags, fewest_groups(delta, alpha))
    first_cut, width = cuts[0].searchsorted(places + 1, "right"), cuts.size + 1
    groups = np.unique(members.groups, return_inverse=True)[1]
    gains = np.bincount(
        groups * width + first_cut,
        weight * (alpha - ~members.positive),
        (groups.max() + 1) * width,
    )
    gains = gains.reshape(-1, width)[:, :-1].cumsum(axis=1)
    wealth = [np.log1p(stake * gains).sum(axis=0) for stake in _STAKES]
    chances = np.exp(-np.logaddexp.reduce(np.log(_WEALTH)[:, None] + wealth).clip(0))
    return int(np.append(0, levels)[_lowest_passing(cuts, chances[None], delta * shares)[0]])


def _cuts(flags: Ints | Floats, fewest: int) -> tuple[Ints, Floats]:
    """From the rows at each level or above (B, L + 1), the levels of the cuts and their shares.

    A cut flags the rows above its level, which is that of a calibration row. So they are a sample
    of all rows above it.
    """
    totals = flags[:, -1:]
    wanted, shares = _schedule(fewest, math.ceil(math.log2(max(totals.max() / fewest, 1))))
    cuts = [
        own.searchsorted(own[own.searchsorted(wanted).clip(max=len(own) - 1)], "right").clip(
            max=max(1, own.searchsorted(own[-1]))
        )
        for own in flags
    ]
    return np.stack(cuts), shares * (wanted < totals)


@lru_cache(maxsize=256)
def _schedule(fewest: int, doublings: int) -> tuple[Floats, Floats]:
    """The fewest flags of each cut, and the share of δ that joins there."""
    steps = np.arange(_CUTS_TO_DOUBLE * doublings + 1)
    doubled, between = np.divmod(steps, _CUTS_TO_DOUBLE)
    shares = np.where(between, 0, _FIRST_SHARE * (1 - _FIRST_SHARE) ** doubled)
    return np.ceil(fewest * 2 ** (steps / _CUTS_TO_DOUBLE)), shares


def _lowest_passing(cuts: Ints, chances: Floats, shares: Floats) -> Ints:
    """All are (B, cuts). It is 0 where none passes."""
    allowed, passed = np.zeros(len(cuts)), np.empty(cuts.shape, bool)
    for place in range(cuts.shape[1]):
        allowed += shares[:, place]
        passed[:, place] = (chances[:, place] <= allowed) & (allowed > 0)
        allowed *= passed[:, place]
    return (cuts * passed).max(axis=1)
