"""What forecasts show as they stand. They need no rows to calibrate, so all rows count."""

import math

from scipy.special import ndtri

from ..core.levels import LEVELS, innermost
from ..metrics.distributions import ABOVE, BELOW
from .bounds import POPULATION_ERROR, clopper_pearson
from .findings import SummaryRow
from .verdict import VIOLATED

_LEAST_LEAN, _LEAN_ERROR = 0.03, 0.01  # of the share above the median, and on both sides together
_CLEARLY = 1.25  # times the misses that are allowed


def on_all_rows(row: SummaryRow) -> SummaryRow:
    return row.shuffled or row


def too_little(row: SummaryRow) -> list[SummaryRow]:
    """Its levels that are short beyond chance in the whole file, or in the rows that are tested."""

    def is_short(level: SummaryRow) -> bool:
        tested = level.shuffled is not None and level.aim.verdict == VIOLATED
        return tested or _bounds(level)[1] < level.aim.target

    return [level for level in row.levels if level.seeds and is_short(level)]


def doubtful(row: SummaryRow) -> list[SummaryRow]:
    """Those that miss clearly too many, whether or not chance could explain it."""
    return [own for own in row.levels if own.seeds and on_all_rows(own).aim.misses(_CLEARLY)]


def too_much(row: SummaryRow) -> list[SummaryRow]:
    """Those that miss far fewer than they may."""
    ran = (own for own in row.levels if own.seeds)
    return [own for own in ran if 1 - _bounds(own)[0] < own.arm.alpha / _CLEARLY]


def _bounds(level: SummaryRow) -> tuple[float, float]:
    whole, error = on_all_rows(level), POPULATION_ERROR / len(level.levels)
    return clopper_pearson(whole.aim.mean.value, _units(whole), error)


def lean(row: SummaryRow) -> int:
    """1 if too many true values lie above its middle, −1 if below, and otherwise 0.

    Counts may tie with the median, so that too few on one side say nothing.
    """
    whole, allowed = on_all_rows(row), innermost(row.cell.facts[LEVELS])
    above, below = (max(whole.mean(own.name) - allowed, 0) for own in (ABOVE, BELOW))
    least = max(_LEAST_LEAN, -ndtri(_LEAN_ERROR / 2) / 2 / math.sqrt(_units(whole)))
    return int(above - below > least) - int(below - above > least)


def _units(row: SummaryRow) -> float:
    """After so many seeds, this share of the rows or groups has been tested."""
    cell = row.cell
    untested = (cell.n_calibration / (cell.n_calibration + cell.n_test)) ** row.seeds
    return row.aim.units * (1 - untested * row.evidence.repeated)
