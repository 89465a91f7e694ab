"""What a file in time order shows: how the future went, and which form repairs a shortfall."""

import math
from dataclasses import dataclass

from .analysis import Analysis
from .law import lower_tail
from .standing import Standing

_SURPRISING = 0.05  # a likelier shortfall needs no repair
_USELESS = 0.01  # a share of steps that rule nothing out


@dataclass(frozen=True)
class Future:
    row: Standing  # a plain method, in time order
    shuffled: Standing | None  # the same method under the yardstick
    forms: list[Standing]  # of its score, in time order

    @property
    def chance(self) -> float:
        """Of so little coverage, if the order did not matter. NaN where the law is not known."""
        if not (self.shuffled and (k := self.shuffled.first.claim.rank)):
            return math.nan
        n, m = self.row.cell.n_calibration, self.row.cell.n_test
        return lower_tail(round(self.row.aim.mean.value * m), n, m, k)

    @property
    def falls(self) -> bool:
        """Whether it covers less than on shuffled rows."""
        usual = self.shuffled.aim.mean.value if self.shuffled else math.nan
        return self.row.aim.mean.value < usual - self.row.aim.claim.tolerance

    @property
    def needs_repair(self) -> bool:
        """A user's function has no forms that could repair it."""
        short = self.row.aim.margin.value < -self.row.aim.claim.tolerance
        return short and bool(self.row.arm.score) and not self.chance > _SURPRISING

    def repair(self, cost: str) -> Standing | None:
        enough = [form for form in self.forms if form.reaches_aim]
        return min(enough, key=lambda form: (is_useless(form), form.mean(cost)), default=None)


def is_useless(row: Standing) -> bool:
    return row.mean("infinite") > _USELESS


def hardest_future(analysis: Analysis) -> Future | None:
    """Of each setting's first plain method in time order, the one that falls furthest short."""
    futures = []
    for (cell, model, alpha), setting in analysis.settings.items():
        if rows := [row for row in setting if row.seeds and row.cell.one_series]:
            yardstick = analysis.settings[analysis.yardstick(cell), model, alpha]
            shuffled = {row.method: row for row in yardstick if row.seeds}
            exact = {method for method, row in shuffled.items() if row.promise == "exact"}
            plain = next((row for row in rows if row.method in exact), rows[0])
            forms = [row for row in rows if row.arm.score == plain.arm.score and row is not plain]
            futures.append(Future(plain, shuffled.get(plain.method), forms))
    return min(futures, key=lambda future: future.row.aim.margin.value, default=None)
