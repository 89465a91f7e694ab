"""What forecasts show as they stand. They need no rows to calibrate, so all rows count."""

import math

from scipy.special import ndtri

from ..metrics.distributions import ABOVE_MEDIAN
from .bounds import POPULATION_ERROR, clopper_pearson
from .findings import SummaryRow
from .verdict import VIOLATED

_LEAST_LEAN, _LEAN_ERROR = 0.03, 0.01  # of the share above the median, and on both sides together


def on_all_rows(row: SummaryRow) -> SummaryRow:
    return row.shuffled or row


def too_little(row: SummaryRow) -> list[SummaryRow]:
    """Its levels that are short beyond chance in the whole file, or in the rows that are tested."""
    error = POPULATION_ERROR / len(row.levels)

    def is_short(level: SummaryRow) -> bool:
        whole = on_all_rows(level)
        upper = clopper_pearson(whole.aim.mean.value, _units(whole), error)[1]
        return upper < whole.aim.target or (whole is not level and level.aim.verdict == VIOLATED)

    return [level for level in row.levels if level.seeds and is_short(level)]


def lean(row: SummaryRow) -> float:
    """By how much the share of true values above the median exceeds a half, if that is notable."""
    whole = on_all_rows(row)
    found, chance = whole.mean(ABOVE_MEDIAN.name) - 0.5, -ndtri(_LEAN_ERROR / 2) / 2
    return found if abs(found) > max(_LEAST_LEAN, chance / math.sqrt(_units(whole))) else 0


def _units(row: SummaryRow) -> float:
    """After so many seeds, this share of the rows or groups has been tested."""
    cell = row.cell
    untested = (cell.n_calibration / (cell.n_calibration + cell.n_test)) ** row.seeds
    return row.aim.units * (1 - untested * row.evidence.repeated)
