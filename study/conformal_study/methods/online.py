"""Calibrators for rows in time order. Each threshold uses only the scores revealed before it."""

import bisect
import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Lt

from ..core.arrays import Floats
from ..core.claims import BREACHES, Claim, nominal
from ..core.errors import warn
from ..core.parameters import Positive
from ..core.rank_rule import as_typed, thresholds
from ..core.rows import TIME
from .calibration import Calibrator, Scored

Window = Annotated[int, Ge(1)] | None  # by default, the number of calibration rows
# A tracker is told each score with whether it was missed, and asked for the next threshold.
Tracker = tuple[Callable[[float, bool], None], Callable[[], float]]

_LONG_RUN = Claim(survives=frozenset(BREACHES), long_run=True)
_NEGLIGIBLE = 1e-12  # a score of less weight is dropped


def rolling(*, window: Window = None) -> Calibrator:
    """The rank rule on the last `window` scores."""
    return _online(partial(_moving_rank, window, 0), Claim())


def aci(*, window: Window = None, gamma: Positive = 0.005) -> Calibrator:
    """Adaptive conformal inference (Gibbs and Candès 2021): rolling, and each miss lowers α."""

    def excess(scored: Scored, alpha: float) -> float:
        return (alpha / gamma + _largest_step(scored) * nominal(alpha)) / scored.test.size

    return _online(partial(_moving_rank, window, gamma), _LONG_RUN, excess)


def decay(*, rate: Annotated[float, Gt(0), Lt(1)] = 0.99) -> Calibrator:
    """The weighted rule, in which a score weighs `rate` to the power of its age."""
    return _online(partial(_decaying, rate), Claim())


def tracking(*, eta: Positive | None = None) -> Calibrator:
    """Quantile tracking (Angelopoulos et al. 2023): each miss raises the threshold itself."""

    def excess(scored: Scored, alpha: float) -> float:
        start, step = _start_and_step(eta, scored.calibration[0], alpha)
        rise = max(float(scored.test.max()) - start, 0) / step
        return (rise + _largest_step(scored) * nominal(alpha)) / scored.test.size

    return _online(partial(_tracking, eta), _LONG_RUN, excess)


def _online(
    start: Callable[[Floats, float], Tracker],
    claim: Claim,
    excess: Callable[[Scored, float], float] | None = None,
) -> Calibrator:
    return Calibrator(partial(_follow, start), (claim,), frozenset({TIME}), False, excess=excess)


def _follow(
    start: Callable[[Floats, float], Tracker], scored: Scored, alphas: Sequence[float]
) -> Floats:
    assert scored.draw.revealed is not None
    (tell, ask), scores = start(scored.calibration[0], alphas[0]), scored.test[0].tolist()
    found, known = [], 0
    q = ask()
    for revealed in scored.draw.revealed.tolist():
        if known < revealed:
            for score in scores[known:revealed]:
                tell(score, score > q)
            known, q = revealed, ask()
        found.append(q)
    return np.array(found)[None, None, :, None]


def _largest_step(scored: Scored) -> int:
    """The most test rows that share a time stamp."""
    assert scored.draw.revealed is not None
    return int(np.bincount(scored.draw.revealed).max())


def _moving_rank(window: int | None, gamma: float, calibration: Floats, alpha: float) -> Tracker:
    """The level is α + γ(tα − misses). It is kept as a whole number of units, and never clipped."""
    size, (a, per), (g, of) = window or len(calibration), *map(_ratio, (alpha, gamma))
    latest = deque(calibration[-size:].tolist())
    ordered, level, units = sorted(latest), a * of, per * of

    def tell(score: float, missed: bool) -> None:
        nonlocal level
        level += g * (a - missed * per)
        latest.append(score)
        bisect.insort(ordered, score)
        if len(latest) > size:
            del ordered[bisect.bisect_left(ordered, latest.popleft())]

    def ask() -> float:
        k = -((len(ordered) + 1) * (level - units) // units)
        return math.inf if k > len(ordered) else ordered[k - 1] if k > 0 else -math.inf

    return tell, ask


def _ratio(number: float) -> tuple[int, int]:
    return as_typed(number).as_integer_ratio()


def _tracking(eta: float | None, calibration: Floats, alpha: float) -> Tracker:
    """The threshold is q₁ + η(misses − tα), with the difference kept as a whole number."""
    (start, step), (a, per), surplus = _start_and_step(eta, calibration, alpha), _ratio(alpha), 0

    def tell(score: float, missed: bool) -> None:
        nonlocal surplus
        surplus += missed * per - a

    return tell, lambda: start + step * (surplus / per)


def _start_and_step(eta: float | None, calibration: Floats, alpha: float) -> tuple[float, float]:
    start = min(float(thresholds(calibration, [alpha])[0]), float(calibration.max()))
    return start, eta or 0.1 * (float(np.ptp(calibration)) or abs(start) or 1.0)


def _decaying(rate: float, calibration: Floats, alpha: float) -> Tracker:
    """The scores are kept sorted. Those from `place` on weigh `tail`, and `place` moves little."""
    if rate <= nominal(alpha):
        warn(f"A rate of {rate} is too low for alpha = {alpha}: every threshold is infinite.")
    memory = math.ceil(math.log(_NEGLIGIBLE) / math.log(rate))
    latest: deque[tuple[float, int]] = deque()  # each score with the time at which it came
    ordered: list[tuple[float, int]] = []
    now, place, tail = 0, 0, 0.0

    def tell(score: float, missed: bool = False) -> None:
        nonlocal now, place, tail
        latest.append(entry := (score, now))
        ordered.insert(position := bisect.bisect(ordered, entry), entry)
        now, place, tail = now + 1, place + (position < place), (tail + (position >= place)) * rate
        if len(latest) > memory:
            del ordered[position := bisect.bisect_left(ordered, latest.popleft())]
            place, tail = (
                place - (position < place),
                tail - (position >= place) * rate ** (memory + 1),
            )

    def ask() -> float:
        nonlocal place, tail
        # A score is kept while the scores at least as large weigh more than this.
        needed = alpha * (1 + rate * (1 - rate**now) / (1 - rate)) - 1
        if needed < 0 or rate <= nominal(alpha):
            return math.inf
        while tail <= needed and place:
            place -= 1
            tail += rate ** (now - ordered[place][1])
        while (
            place < len(ordered) - 1 and (rest := tail - rate ** (now - ordered[place][1])) > needed
        ):
            place, tail = place + 1, rest
        return ordered[min(place, len(ordered) - 1)][0]

    for score in calibration[-memory:].tolist():
        tell(score)
    return tell, ask
