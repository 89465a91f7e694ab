"""What a file in time order shows: how the future went, beside the same rows shuffled."""

import math
from collections.abc import Sequence

from .analysis import Analysis
from .eligibility import noise
from .law import lower_tail
from .standing import Standing


def hardest_future(analysis: Analysis) -> Standing | None:
    """Of each setting's first plain method in time order, the one that falls furthest short."""
    plain = []
    for setting in analysis.settings.values():
        if ran := [
            row for row in setting if row.seeds and row.cell.one_series and row.in_time_order
        ]:
            plain.append(first_plain(ran))
    return min(plain, key=lambda row: row.aim.margin.value, default=None)


def first_plain(rows: Sequence[Standing]) -> Standing:
    """Of the methods of one setting, that with which the others are compared."""
    return next(filter(_rank, rows), rows[0])


def overlap_may_explain(row: Standing) -> bool:
    """Whether its shortfall is as chance would have it, if overlapping forecasts miss together.

    At worst, all forecasts of one series that wait at one time are worth a single row.
    """
    if not (line := row.cell.timeline) or not line.backlog or not row.cell.one_series:
        return False
    together = min(line.backlog, line.furthest * (line.furthest + 1) / 2)
    return row.aim.margin.value >= -2 * noise(row) * math.sqrt(together)


def chance_without_order(row: Standing) -> float:
    """Of so little coverage, if the order did not matter. NaN where the law is not known."""
    n, m = row.cell.n_calibration, row.cell.n_test
    # Under cutoffs that drop rows, the shuffled rows have another rank.
    if not ((k := _rank(row)) and row.shuffled and row.shuffled.cell.n_calibration == n):
        return math.nan
    return lower_tail(round(row.aim.mean.value * m), n, m, k)


def _rank(row: Standing) -> int | None:
    """Of its threshold, if it is exact on shuffled rows."""
    return row.shuffled.first.claim.rank if row.shuffled else None
