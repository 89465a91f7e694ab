"""PAC calibration (Vovk 2012): coverage of 1 − α for most calibration sets, not only on average."""

import bisect
import math
from collections.abc import Sequence
from functools import lru_cache, partial

from ..core.arrays import Floats
from ..core.claims import Claim, nominal
from ..core.draw import Sizes
from ..core.errors import warn
from ..core.method import Fixed
from ..core.parameters import Share
from ..core.rank_rule import at_ranks
from .calibration import Calibrator, Scored, for_all_rows

_ROUNDING = 1 + 1e-12  # a chance that equals delta is enough


def pac(*, delta: Share = 0.1) -> Calibrator:
    """Coverage, given the calibration rows, is below 1 − α with probability at most `delta`.

    >>> pac(delta=0.05).by_hand(range(1, 101), 0.1)
    [96.0]
    """
    claim = Claim(level=partial(_mean_level, delta), rank=partial(pac_rank, delta=delta))
    scope = f"on average over rows, for all but {100 * delta:g}% of calibration sets"
    fixed = Fixed(scope=scope, rank=claim.rank, delta=delta)
    fewest = partial(pac_rows_needed, delta=delta)
    return Calibrator(partial(_thresholds, delta), (claim,), fixed=fixed, fewest=fewest)


def _mean_level(delta: float, alpha: float, sizes: Sizes) -> float:
    """A large `delta` promises less than 1 − α on average."""
    n = sizes.calibration
    return min(nominal(alpha), pac_rank(n, alpha, delta) / (n + 1))


@lru_cache(maxsize=4096)
def pac_rank(n: int, alpha: float, delta: float) -> int:
    """The smallest k with P(Binomial(n, 1 − α) ≥ k) ≤ δ, which is n + 1 if no score will do."""
    from scipy.special import betainc

    def enough(k: int) -> bool:
        return bool(betainc(k, n + 1 - k, nominal(alpha)) <= delta * _ROUNDING)

    return 1 + bisect.bisect_left(range(1, n + 1), True, key=enough)


def pac_rows_needed(alpha: float, delta: float) -> int:
    """The fewest calibration rows that give a finite threshold: (1 − α)ⁿ ≤ δ."""
    return max(1, math.ceil(math.log(delta * _ROUNDING) / math.log1p(-alpha)))


def _thresholds(delta: float, scored: Scored, alphas: Sequence[float]) -> Floats:
    n = scored.calibration.shape[1]
    ranks = [pac_rank(n, alpha, delta) for alpha in alphas]
    for alpha in (alpha for alpha, k in zip(alphas, ranks, strict=True) if k > n):
        warn(
            f"alpha = {alpha} with delta = {delta} needs {pac_rows_needed(alpha, delta):,} "
            f"calibration rows, but there are {n:,}: sets hold every label, and intervals are "
            "infinite."
        )
    return for_all_rows(at_ranks(scored.calibration, ranks))
