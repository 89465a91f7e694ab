"""Which methods may be recommended, or be bold in a table, and what rules out the others."""

import math
from enum import IntEnum, auto

from ..core.quantity import Quantity
from .standing import Standing
from .verdict import HOLDS, VIOLATED

_MOST_USELESS = 0.01  # the share of intervals that may be infinite or empty
_MOST_IDLE = 0.5  # the share of seeds in which a method may flag nothing, say
_FEWEST_MISSES = 10  # that a series must be long enough to expect


class Obstacle(IntEnum):
    """A method has the first that applies. The later it comes, the nearer the method is."""

    NOT_RUN = auto()
    FAILED = auto()
    BROKEN = auto()
    SHORT_SERIES = auto()
    NO_PROMISE = auto()
    CHANGED = auto()
    TOO_LITTLE = auto()
    USELESS = auto()
    REQUIREMENT = auto()
    UNDECIDED = auto()


def obstacle(row: Standing, cost: Quantity | None, changed: bool) -> Obstacle | None:
    """None for an eligible method.

    Where a second file shows that the data have `changed`, a theorem is no longer enough.
    """
    if row.failed or not row.seeds:
        return Obstacle.FAILED if row.failed else Obstacle.NOT_RUN
    if row.broken or (row.shuffled and row.shuffled.broken):
        return Obstacle.BROKEN
    lacking = _in_time_order(row) if row.in_time_order else _at_random(row)
    found = [lacking] if lacking else []
    if changed and row.verdict != HOLDS:
        found.append(Obstacle.CHANGED)
    infinite = cost and not math.isfinite(row.mean(cost.name))
    if infinite or row.vacuous == 1 or is_useless(row) or is_idle(row):
        found.append(Obstacle.USELESS)
    if row.misses:
        found.append(Obstacle.REQUIREMENT)
    return min(found, default=None)


def is_useless(row: Standing) -> bool:
    return row.useless > _MOST_USELESS


def is_idle(row: Standing) -> bool:
    return row.idle is not None and row.idle.share > _MOST_IDLE


def steps_needed(alpha: float) -> int:
    return math.ceil(round(_FEWEST_MISSES / alpha, 6))


def allowance(row: Standing) -> float:
    """How far below its target a series may end: two standard errors, or the tolerance."""
    return max(row.aim.claim.tolerance, 2 * noise(row))


def noise(row: Standing) -> float:
    """The standard error of its coverage, if the test rows are independent."""
    return math.sqrt(row.arm.alpha * (1 - row.arm.alpha) / row.cell.n_test)


def lags(row: Standing) -> bool:
    """Whether it is short by more than the tolerance, which its allowance may yet excuse."""
    return row.aim.margin.value < -row.aim.claim.tolerance


def falls_behind(row: Standing) -> bool:
    return row.aim.margin.value < -allowance(row)


def _at_random(row: Standing) -> Obstacle | None:
    """A theorem needs no seeds to confirm it. Any other promise does."""
    if not row.promised:
        return Obstacle.NO_PROMISE
    verdicts = {finding.verdict for finding in row.overall}
    if row.aim.proved or verdicts == {HOLDS}:
        return None
    return Obstacle.TOO_LITTLE if VIOLATED in verdicts else Obstacle.UNDECIDED


def _in_time_order(row: Standing) -> Obstacle | None:
    if row.cell.n_test < steps_needed(row.arm.alpha):
        return Obstacle.SHORT_SERIES
    if not (row.arm.promises_if_shuffled or row.promises_long_run):
        return Obstacle.NO_PROMISE
    return Obstacle.TOO_LITTLE if falls_behind(row) else None
