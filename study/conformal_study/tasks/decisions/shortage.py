"""Whether a rule has enough rows to be of use, and what would help if it has not."""

import math

import numpy as np

from ...core.method import Caveat
from ...core.quantity import measured
from ...core.rows import Rows
from .counts import Counts, levels_of
from .precision import fewest_groups
from .quantities import QUANTITIES, Confusion
from .rules import FlagRule

_TRIES, _RARELY = 100, 0.1
_LEVELS_AT_EACH_END = 150  # the others are merged, so that a large file takes no longer
_ALPHAS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_FACTORS = (2, 3, 5, 10, 20, 50, 100)


def shortage(rule: FlagRule, rows: Rows, n: int, alpha: float) -> Caveat | None:
    """That depends on how well the scores tell the positives apart, so a few resamples try it."""
    if not rule.promised or not _often_idle(rule, rows, n, alpha):
        return None
    larger = next((a for a in _ALPHAS if a > alpha and not _often_idle(rule, rows, n, a)), None)
    sizes = sorted({len(rows), *(k * n for k in _FACTORS if not 0.9 < k * n / len(rows) < 1.1)})
    more = next((k for k in sizes if k > n and not _often_idle(rule, rows, k, alpha)), None)
    helps = [f"α = {larger:g}"] if larger else []
    if more and more <= len(rows):
        helps.append(f"calibrating on {'all ' if more == len(rows) else ''}{more:,} rows")
    elif more:
        helps.append(f"about {float(f'{more:.2g}'):,.0f} calibration rows like these")
    remedy = f"{' or '.join(helps)} would help" if helps else "no usual α or number of rows helps"
    for noun, needed, count in _needs(rule, rows, alpha):
        if (expected := count * n / len(rows)) - 2 * math.sqrt(expected) < needed:
            reason = (
                f"α = {alpha:g} needs at least {needed:,} {noun} among the calibration rows, and "
                f"these hold about {expected:,.{0 if expected > 5 else 1}f}"
                + (", which is barely enough" if expected >= needed else "")
            )
            return Caveat(reason, remedy, pressing=expected < needed, alpha=larger)
    reason = f"the positives stand out too little for α = {alpha:g} and {n:,} calibration rows"
    return Caveat(reason, remedy, alpha=larger)


def too_few_groups(delta: float, rows: Rows, n: int, alpha: float) -> Caveat | None:
    """For a promise about the flags, of which one large group may hold many."""
    assert rows.groups is not None
    largest = int(np.bincount(rows.groups).max())
    needed, positives = largest * fewest_groups(delta, alpha), n * float(rows.y.mean())
    if positives > 3 * needed:
        return None
    reason = (
        f"with groups of up to {largest:,} rows, α = {alpha:g} needs at least {needed:,} flags, "
        f"and the calibration rows hold about {positives:,.0f} positives"
    )
    remedy = "more groups, or fewer rows of the largest, would help"
    return Caveat(reason, remedy, pressing=positives < needed)


def lacking(rule: FlagRule, rows: Rows, alpha: float) -> str:
    """What all these rows together have too few of, if anything."""
    for noun, needed, count in _needs(rule, rows, alpha):
        if count < needed:
            return f"α = {alpha:g} needs at least {needed:,} {noun}, and there are {count:,}"
    return ""


def _needs(rule: FlagRule, rows: Rows, alpha: float) -> list[tuple[str, int, int]]:
    """Each with the number that the calibration rows need, and the number in the file."""
    counts = np.bincount(rows.y, minlength=2).tolist()
    each = zip(("negatives", "positives"), rule.fewest(alpha), counts, strict=True)
    return [own for own in each if own[1]]


def _often_idle(rule: FlagRule, rows: Rows, n: int, alpha: float) -> bool:
    whole = rows.once(_coarse)
    lowest = rule.lowest_flagged(rows.once(_resamples, n), whole, alpha)
    seen = Confusion.down_to(whole, lowest)
    idle = (own for own in QUANTITIES if own.name in rule.aim.idle)
    return any(np.mean(values) > _RARELY for values in measured(seen, idle).values())


def _coarse(rows: Rows) -> Counts:
    whole = rows.once(levels_of).whole
    steps = np.rint(np.geomspace(1, whole.levels, _LEVELS_AT_EACH_END)).astype(int)
    kept = np.unique([*steps, *(whole.levels - steps)])
    return Counts(whole.negatives[:, kept], whole.positives[:, kept])


def _resamples(rows: Rows, n: int) -> Counts:
    whole = rows.once(_coarse)
    shares = np.diff([whole.negatives[0], whole.positives[0]], prepend=0) / len(rows)
    drawn = np.random.default_rng(0).multinomial(n, shares.ravel(), _TRIES)
    return Counts(*drawn.reshape(_TRIES, 2, -1).cumsum(axis=2).swapaxes(0, 1))
