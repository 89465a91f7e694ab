"""When misses prove a violation. Both tests are valid for any function, in finite samples."""

import math

import numpy as np

from ..core.arrays import Floats
from ..inference import betting

# Shares of its wealth that a bettor stakes on the miss rate exceeding what is allowed.
_STAKES = np.array([0.98, 0.8, 0.5, 0.2])


def replays_needed(allowed: float, suspects: int, level: float) -> int:
    """Whole rounds of replays that a valid method would all miss with probability below `level`.

    Its chances of missing the suspects average at most `allowed`, so their product over a round
    is at most allowed ** suspects.
    """
    return math.floor(math.log(level) / (suspects * math.log(allowed))) + 1


def run_needed(allowed: float, attempt: int, level: float) -> int:
    """Calls in a row that must all go wrong in the `attempt`-th proof, counted from 1.

    Each does so with probability at most `allowed`, and the shares 1/(t(t+1)) sum to 1.
    """
    return math.ceil(math.log(level / (attempt * (attempt + 1))) / math.log(allowed))


def winnings(miss_rates: Floats, allowed: float) -> Floats:
    """The log of each bettor's gain on these calls."""
    return betting.winnings(miss_rates, allowed, _STAKES).sum(axis=1)


def proves(log_wealth: Floats, level: float) -> bool:
    """Against a valid method mean wealth is a supermartingale, so by Ville's inequality it ever
    reaches 1/level with probability at most `level`. That allows stopping early."""
    return bool(np.logaddexp.reduce(log_wealth) >= math.log(len(_STAKES) / level))


def smallest_visible(miss_rates: Floats, allowed: float, level: float) -> float:
    """The excess of misses that would just have been proved, at the spread that was seen."""
    low, high = 0.0, 1.0
    if not proves(winnings(np.ones_like(miss_rates), allowed), level):
        return math.nan
    for _ in range(16):
        share = (low + high) / 2
        worse = miss_rates + share * (1 - miss_rates)
        low, high = (low, share) if proves(winnings(worse, allowed), level) else (share, high)
    return float(np.mean(miss_rates + high * (1 - miss_rates)) - allowed)
