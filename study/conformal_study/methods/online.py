"""The built-in forms for rows in time order. Keyword-only arguments are their parameters."""

import math
from fractions import Fraction
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge

from ..core.arrays import Floats
from ..core.claims import BREACHES, COVARIATE_SHIFT, EVERY_SEED, GROUPED, Claim
from ..core.errors import warn
from ..core.parameters import Positive, Share
from ..core.rank_rule import as_typed, thresholds
from ..core.rows import TIME
from .calibrator import Begin, Calibrator, Context
from .online_states import Decaying, MovingRank, Tracking, Window

Length = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows
_NEGLIGIBLE = 1e-12  # a score of less weight is dropped
# It counts each row the same, which coverage in groups or under weights does not.
_LONG_RUN = Claim(survives=frozenset(BREACHES) - {GROUPED, COVARIATE_SHIFT}, sense=EVERY_SEED)


def online(begin: Begin, *claims: Claim) -> Calibrator:
    """`begin` gives an `Online` state."""
    return Calibrator(begin, claims, needs=frozenset({TIME}))


def rolling(*, window: Length = None) -> Calibrator:
    """The rank rule on the last `window` scores.

    >>> from .replay import by_hand
    >>> by_hand(rolling(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.0, 30.0, 30.0]
    """
    return online(partial(_moving_rank, window, 0), Claim())


def aci(*, window: Length = None, gamma: Positive | None = None) -> Calibrator:
    """Adaptive conformal inference (Gibbs and Candès 2021): rolling, and each miss lowers α.

    >>> from .replay import by_hand
    >>> by_hand(aci(gamma=0.05), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 30.0, 30.0, 30.0]
    """
    return online(partial(_moving_rank, window, gamma), _LONG_RUN)


def _moving_rank(
    window: int | None, gamma: float | None, scores: Floats, context: Context, alpha: float
) -> MovingRank:
    """By default, the rows that wait for their truth together move the level by at most 0.05."""
    usual = min(Fraction(1, 200), Fraction(1, 20 * context.backlog))
    step = usual if gamma is None else as_typed(gamma)
    (a, per), (g, of) = as_typed(alpha).as_integer_ratio(), step.as_integer_ratio()
    return MovingRank(
        window=Window(scores, window or context.size or len(scores)),
        level=a * of,
        units=per * of,
        per_row=g * a,
        per_miss=g * per,
        most_misses=alpha / float(step) if step else math.inf,
    )


def decay(*, rate: Share = 0.99) -> Calibrator:
    """The weighted rule, in which a score weighs `rate` to the power of its age in time stamps.

    >>> from .replay import by_hand
    >>> by_hand(decay(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [19.0, 30.0, 30.0, 30.0]
    """
    return online(partial(_decaying, rate), Claim())


def _decaying(rate: float, scores: Floats, context: Context, alpha: float) -> Decaying:
    assert context.times is not None
    fewest = math.floor((1 / as_typed(alpha) - 1) * (1 / as_typed(rate) - 1)) + 1
    memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))
    recent = context.times >= np.unique(context.times)[-memory:][0]
    state = Decaying(rate=rate, alpha=alpha, fewest=fewest, memory=memory)
    state.update(scores[recent].tolist(), [], context.times[recent].tolist())
    if not state.enough:
        warn(f"A rate of {rate} is too low for alpha = {alpha}: every threshold is infinite.")
    return state


def tracking(*, eta: Positive | None = None) -> Calibrator:
    """Quantile tracking (Angelopoulos et al. 2023): each miss raises the threshold itself.

    >>> from .replay import by_hand
    >>> by_hand(tracking(), range(1, 20), 0.1, test=[30, 30, 5, 5])
    [18.0, 19.62, 21.24, 21.06]
    """
    return online(partial(_tracking, eta), _LONG_RUN)


def _tracking(eta: float | None, scores: Floats, context: Context, alpha: float) -> Tracking:
    """Its start and its step are finite, whatever the scores are, or it could never move."""
    finite = scores[np.isfinite(scores)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    first = min(max(float(thresholds(scores, [alpha])[0]), low), high)
    step = eta or 0.1 * (high - low or abs(first) or 1.0) / context.backlog
    per_row, per_miss = as_typed(alpha).as_integer_ratio()
    return Tracking(first=first, step=step, per_row=per_row, per_miss=per_miss)
