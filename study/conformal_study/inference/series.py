"""What a file in time order shows: how the future went, beside the same rows shuffled."""

import math
from dataclasses import dataclass

from .analysis import Analysis
from .law import lower_tail
from .standing import Standing


@dataclass(frozen=True)
class Future:
    row: Standing  # a plain method, in time order

    @property
    def rank(self) -> int | None:
        """Of its threshold, if it is exact on shuffled rows."""
        return self.row.shuffled.first.claim.rank if self.row.shuffled else None

    @property
    def chance(self) -> float:
        """Of so little coverage, if the order did not matter. NaN where the law is not known."""
        if not (k := self.rank):
            return math.nan
        n, m = self.row.cell.n_calibration, self.row.cell.n_test
        return lower_tail(round(self.row.aim.mean.value * m), n, m, k)


def hardest_future(analysis: Analysis) -> Future | None:
    """Of each setting's first plain method in time order, the one that falls furthest short."""
    futures = []
    for setting in analysis.settings.values():
        ran = (row for row in setting if row.seeds and row.cell.one_series and row.in_time_order)
        if own := [Future(row) for row in ran]:
            futures.append(next((future for future in own if future.rank), own[0]))
    return min(futures, key=lambda future: future.row.aim.margin.value, default=None)
