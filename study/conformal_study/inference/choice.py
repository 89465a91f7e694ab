"""The one rule that picks a method. All advice, and the bold type of a table, come from here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.quantity import Aim, Quantity, Shape
from . import groups
from .comparison import Difference, difference, pairs_in
from .eligibility import Obstacle, obstacle
from .quantities import Quantities
from .standing import Standing, any_value, grouped
from .tally import Tally

_PRICE_OF_FAIRNESS = 0.1  # how much larger a method may be if it underserves no one


@dataclass(frozen=True, eq=False)
class Choice:
    """Among the methods of one setting that have one aim, and outputs of one shape."""

    rows: Sequence[Standing]
    obstacles: Mapping[Standing, Obstacle | None]
    cost: Quantity | None
    tally: Tally
    pairs: int  # that are compared in the setting
    has_aim: bool  # of its own, beside those of other choices; then only its cost is compared
    shape: Shape | None  # of what its methods give, unless that is the usual one

    @property
    def setting(self) -> tuple[int, str, float]:
        return self.rows[0].arm.setting

    @cached_property
    def eligible(self) -> list[Standing]:
        """The smallest first."""
        return sorted((row for row in self.rows if not self.obstacles[row]), key=self._size)

    @property
    def lacks_a_cost(self) -> bool:
        """Without a cost that has a better direction, only a method without rivals is chosen."""
        return len(self.eligible) > 1 and not (self.cost and self.cost.better)

    @cached_property
    def recommended(self) -> list[Standing]:
        """The best first, and then those that new data might show to be as good."""
        qualified = [row for row in self.eligible if not groups.neglected(row)]
        if not qualified or self.lacks_a_cost:
            return []
        smallest = self._size(qualified[0])
        fair = [row for row in qualified if not groups.underserved(row)]
        if fair and self._size(fair[0]) <= smallest + _PRICE_OF_FAIRNESS * abs(smallest):
            qualified = fair
        best, *others = qualified
        if best.cell.one_series or not self.cost:
            return [best]
        return [best, *(row for row in others if self._as_good(row, best, self.cost))]

    @property
    def differ_in_file(self) -> bool:
        """Whether the file tells the recommended methods apart, though new data might not."""
        if not (self.cost and self.recommended):
            return False
        best, *others = self.recommended
        return any(self._gap(row, best, self.cost).estimate.excludes_zero for row in others)

    @cached_property
    def passed_over(self) -> list[Standing]:
        """The methods that are smaller than the best, the nearest to being chosen first."""
        if not self.recommended:
            return []
        smaller = (row for row in self.rows if self._size(row) < self._size(self.recommended[0]))
        return sorted(smaller, key=lambda row: (-self.nearness(row), self._size(row)))

    @cached_property
    def nearest(self) -> Standing:
        """The method that comes closest to being recommended, where none is."""
        return min(self.rows, key=self.distance)

    def distance(self, row: Standing) -> tuple[float, ...]:
        if self.obstacles[row] is Obstacle.TOO_LITTLE:
            return -self.nearness(row), bool(groups.neglected(row)), -row.aim.margin.value
        if self.obstacles[row] is Obstacle.REQUIREMENT:
            return -self.nearness(row), sum(miss.relative_gap for miss in row.misses)
        return -self.nearness(row), self._size(row)

    def beats_only_in_file(self, row: Standing) -> bool:
        """Whether new data might not tell it from the best."""
        assert self.cost
        comparable = row.cell.fixed and not (row.cell.one_series or row.cell.only_file)
        return comparable and self._as_good(row, self.recommended[0], self.cost)

    def leaders(self, quantity: Quantity) -> list[Standing]:
        """The eligible method that is best in `quantity`, and those that may be as good."""
        measured = (row for row in self.eligible if quantity.name not in row.void)
        known = [row for row in measured if math.isfinite(row.mean(quantity.name))]
        if not (known and quantity.better) or (self.has_aim and quantity is not self.cost):
            return []
        best = max(known, key=lambda row: quantity.better * row.mean(quantity.name))
        if best.cell.one_series:
            return [row for row in known if row.mean(quantity.name) == best.mean(quantity.name)]
        return [row for row in known if row is best or self._as_good(row, best, quantity)]

    def nearness(self, row: Standing) -> float:
        """To being chosen. An eligible method is nearest."""
        return self.obstacles[row] or math.inf

    def _gap(self, row: Standing, other: Standing, quantity: Quantity) -> Difference:
        return difference(row, other, quantity.name, self.tally, self.pairs)

    def _as_good(self, row: Standing, best: Standing, quantity: Quantity) -> bool:
        return not self._gap(row, best, quantity).is_shown

    def _size(self, row: Standing) -> float:
        """The cost, turned so that less is better. A method that has none comes last."""
        size = -self.cost.better * row.mean(self.cost.name) if self.cost else 0
        return math.inf if math.isnan(size) else size


def choices(
    setting: Sequence[Standing], quantities: Quantities, changed: bool, tally: Tally
) -> list[Choice]:
    """Methods that promise or give different things are no rivals. `obstacle` takes `changed`."""
    # Nothing is known of the shape of a method that has no results, so it goes with the first.
    first = next((row.shape for row in setting if row.seeds), None)
    by_aim = grouped(
        (row for row in setting if row.overall),
        lambda row: (row.aim.claim.aim, row.shape if row.seeds else first),
    )
    found, pairs = [], pairs_in(setting)
    for rows in by_aim.values() or [setting]:
        aim = quantities[rows[0].aim.claim.quantity].aim if rows[0].overall else None
        shape = next((row.shape for row in rows if row.seeds), None)
        cost = quantities[_cost(aim, rows)] if aim else quantities.cost_of(shape)
        obstacles = {row: obstacle(row, cost, changed) for row in rows}
        found.append(Choice(rows, obstacles, cost, tally, pairs, aim is not None, shape))
    return found


def _cost(aim: Aim, rivals: Sequence[Standing]) -> str:
    measured = (name for name in aim.costs if name in rivals[0].means and any_value(rivals, name))
    return next(measured, aim.costs[-1])
