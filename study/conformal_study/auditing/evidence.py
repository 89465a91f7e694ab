"""When misses prove a violation. Both tests are valid for any function, in finite samples."""

import math

import numpy as np

from ..core.arrays import Floats

# Shares of its wealth that a bettor stakes on the miss rate exceeding what is allowed.
_STAKES = np.array([0.98, 0.8, 0.5, 0.2])


def replays_needed(allowed: float, suspects: int, level: float) -> int:
    """Whole rounds of replays that a valid method would all miss with probability below `level`.

    Its chances of missing the suspects average at most `allowed`, so their product over a round
    is at most allowed ** suspects.
    """
    return math.floor(math.log(level) / (suspects * math.log(allowed))) + 1


def winnings(miss_rates: Floats, allowed: float) -> Floats:
    """The log of each bettor's gain on these calls."""
    return np.log1p(np.outer(miss_rates / allowed - 1, _STAKES)).sum(axis=0)


def proves(log_wealth: Floats, level: float) -> bool:
    """Against a valid method mean wealth is a supermartingale, so by Ville's inequality it ever
    reaches 1/level with probability at most `level`. That allows stopping early."""
    return bool(np.logaddexp.reduce(log_wealth) >= math.log(len(_STAKES) / level))


def smallest_visible(miss_rates: Floats, allowed: float, level: float) -> float:
    """The excess of misses that would just have been proved, at the spread that was seen."""
    low, high = 0.0, 1.0
    if not proves(winnings(np.ones_like(miss_rates), allowed), level):
        return math.nan
    for _ in range(20):
        share = (low + high) / 2
        worse = miss_rates + share * (1 - miss_rates)
        low, high = (low, share) if proves(winnings(worse, allowed), level) else (share, high)
    return float(np.mean(miss_rates + high * (1 - miss_rates)) - allowed)
