"""The one rule that picks a method. All advice, and the bold type of a table, come from here."""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..core.arrays import Bools
from ..core.quantity import ZERO, Aim, Quantity, Shape
from ..metrics.estimators import WIDTH
from ..tasks.task import Eligibility, Task
from . import groups
from .differences import Difference, difference, pairs_of
from .findings import NEGLECT, Obstacle, SummaryRow, any_value, grouped
from .judging import mean_of, values_of
from .quantities import Quantities
from .tally import Tally
from .verdict import HOLDS, VIOLATED

_PRICE_OF_FAIRNESS = 0.1  # how much larger a method may be if it underserves no one
_NEAR = 0.05  # of the mean size: the costs of methods that are recommended together differ less
_MOST_USELESS = 0.01  # the share of intervals that may be infinite or empty
_MOST_IDLE = 0.5  # the share of seeds in which a method may flag nothing, say


@dataclass(frozen=True, eq=False)
class Choice:
    """Among methods that have one aim and outputs of one shape, with one model or with several."""

    rows: Sequence[SummaryRow]
    obstacles: Mapping[SummaryRow, Obstacle | None]
    gravest: Mapping[SummaryRow, SummaryRow]  # of each row's levels, the one with that obstacle
    size: Quantity | None  # what a user sees of the cost, such as the width
    cost: Quantity | None  # what decides
    tally: Tally
    pairs: int  # that are compared in the setting
    aim: Aim
    shape: Shape | None  # of what its methods give, unless that is the usual one
    fewest_seeds: int  # on which a cost is ranked
    eligibility: Eligibility
    suspects: Container[str]  # the methods that break their promise in any setting
    only_qualifies: bool = False  # see `to_qualify`
    finalists: Container[SummaryRow] | None = None  # of several models, those that each recommends

    @property
    def setting(self) -> tuple[int, str, float]:
        return self.rows[0].arm.setting

    @cached_property
    def eligible(self) -> list[SummaryRow]:
        """The smallest first."""
        return sorted((row for row in self.rows if not self.obstacles[row]), key=self._size)

    @property
    def lacks_a_cost(self) -> bool:
        """Without a cost that has a better direction, only a method without rivals is chosen."""
        ranked = self.only_qualifies or (self.cost and self.cost.better)
        return len(self.eligible) > 1 and not ranked

    @property
    def lacks_seeds(self) -> bool:
        """A rare, dear seed may be unseen, so the costs are not ranked yet."""
        return self.eligibility.needs_proof and self.is_hasty

    @property
    def is_hasty(self) -> bool:
        return len(self.eligible) > 1 and self._too_few(self.eligible)

    @cached_property
    def _qualified(self) -> list[SummaryRow]:
        """The smallest first."""
        qualified = [row for row in self.eligible if not groups.neglected(row)]
        qualified = [row for row in qualified if self.finalists is None or row in self.finalists]
        if not qualified or self.lacks_a_cost or self.lacks_seeds:
            return []
        smallest = self._size(qualified[0])
        fair = [row for row in qualified if not groups.underserved(row)]
        affordable = fair and self._size(fair[0]) <= smallest + _PRICE_OF_FAIRNESS * abs(smallest)
        return fair if affordable else qualified

    @cached_property
    def recommended(self) -> list[SummaryRow]:
        """The best and its near equals, as they are listed. The first is the one to name.

        To pick the smallest of those would fit the choice to the rows that will calibrate it.
        """
        if not self._qualified:
            return []
        best = self._qualified[0]
        equals = [row for row in self._qualified if row is best or self._equals(row, best)]
        equals.sort(key=lambda row: row.position)
        if not self.eligibility.needs_proof:
            narrowest = min(row.mean(WIDTH) for row in equals)
            equals.sort(key=partial(self._doubts, narrowest))
        return equals if best.evidence.repeated else equals[:1]

    @property
    def chosen(self) -> SummaryRow | None:
        return next(iter(self.recommended), None)

    @property
    def is_the_best(self) -> bool:
        """Whether no method at all has a lower cost than the chosen one."""
        return self.chosen is min(self.rows, key=self._size)

    @cached_property
    def passed_over(self) -> list[SummaryRow]:
        """The methods that are smaller than the best, the nearest to being chosen first."""
        if not self._qualified:
            return []
        smaller = (row for row in self.rows if self._size(row) < self._size(self._qualified[0]))
        unfit = (
            r for r in smaller if self.obstacles[r] or groups.neglected(r) or groups.underserved(r)
        )
        return sorted(unfit, key=lambda row: (-self.nearness(row), self._size(row)))

    @cached_property
    def nearest(self) -> SummaryRow:
        """The method that comes closest to being recommended, where none is."""
        return min(self.rows, key=self.distance)

    def distance(self, row: SummaryRow) -> tuple[float, ...]:
        if self.obstacles[row] is Obstacle.TOO_LITTLE:
            return -self.nearness(row), bool(groups.neglected(row)), -self.gravest[row].aim.lead
        if self.obstacles[row] is Obstacle.BROKEN and not self.eligibility.needs_proof:
            return -self.nearness(row), -row.aim.lead
        if self.obstacles[row] is Obstacle.REQUIREMENT:
            return -self.nearness(row), sum(miss.relative_gap for miss in row.misses)
        if self.obstacles[row] in (Obstacle.NO_PROMISE, Obstacle.FEW_ROWS) and row.overall:
            promising = row.shuffled is not None and row.shuffled.promised
            return -self.nearness(row), not promising, row.aim.margin.value < 0, self._size(row)
        return -self.nearness(row), self._size(row)

    def beats_only_in_file(self, row: SummaryRow) -> bool:
        """Whether new data might not tell it from the best."""
        assert self.cost
        comparable = row.cell.fixed and row.evidence.compares_for_new_data
        return comparable and self._as_good(row, self.recommended[0], self.cost)

    def leaders(self, quantity: Quantity) -> list[SummaryRow]:
        """For a paper: the best in `quantity` on these data, and those not told apart from it."""
        name = quantity.name
        rivals = [row for row in self.rows if _may_lead(row) and name not in row.void]
        rivals = [row for row in rivals if not (self.size and row.mean(self.size.name) == math.inf)]
        known = [row for row in rivals if math.isfinite(row.mean(name))]
        if not (known and quantity.better) or (self.aim.purpose and quantity is not self.cost):
            return []
        too_few = self.eligibility.needs_proof and self._too_few(known)
        if too_few or self.only_qualifies or any(name in row.unsteady for row in known):
            return []
        best = min(known, key=lambda row: self._turned(row, quantity))
        if not best.evidence.repeated:
            return [row for row in known if row.mean(name) == best.mean(name)]
        return [row for row in known if not self._gap(row, best, quantity).estimate.excludes_zero]

    def nearness(self, row: SummaryRow) -> float:
        """To being chosen. An eligible method is nearest."""
        return self.obstacles[row] or math.inf

    def _gap(self, row: SummaryRow, other: SummaryRow, quantity: Quantity) -> Difference:
        one, two = (quantity.sign_at(own.mean(quantity.name)) for own in (row, other))
        return difference(row, other, quantity.name, self.tally, self.pairs, one * two)

    def _too_few(self, rows: Sequence[SummaryRow]) -> bool:
        return min(row.seeds for row in rows) < self.fewest_seeds

    def _equals(self, row: SummaryRow, best: SummaryRow) -> bool:
        """Two methods that cannot be told apart may yet differ much, so they must be near too."""
        if not (self.cost and self.size):
            return True
        scale = abs(best.mean(self.size.name))
        if self.cost.better == ZERO:  # that may be next to nothing, unlike the spread of its seeds
            scale = max(scale, best.means[self.cost.name].error * math.sqrt(best.seeds))
        if not self._size(row) - self._size(best) <= _NEAR * scale:
            return False
        if not best.evidence.repeated:
            return row.aim.verdict == HOLDS or best.aim.verdict != HOLDS
        return self._as_good(row, best, self.cost)

    def _as_good(self, row: SummaryRow, best: SummaryRow, quantity: Quantity) -> bool:
        """On new data, or in the file where nothing is known beyond that."""
        gap = self._gap(row, best, quantity)
        known = gap.population if row.evidence.compares_for_new_data else gap.estimate
        return not known.excludes_zero

    def _size(self, row: SummaryRow) -> float:
        """The cost, turned so that less is better. A method that has none comes last."""
        return self._turned(row, self.cost) if self.cost else 0

    def _turned(self, row: SummaryRow, quantity: Quantity) -> float:
        value = row.mean(quantity.name)
        if quantity is self.cost and self.shared_seeds is not None:
            value = mean_of(values_of(row, quantity.name, self.tally)[self.shared_seeds]).value
        return math.inf if math.isnan(value) else quantity.sign_at(value) * value

    @cached_property
    def shared_seeds(self) -> Bools | None:
        """Those that all eligible methods have, unless none of them has lost any."""
        rows = [row for row in self.rows if not self.obstacles[row]]
        if not (self.eligibility.on_shared_seeds and self.cost and rows[1:]):
            return None
        known = ~np.isnan([values_of(row, self.cost.name, self.tally) for row in rows])
        shared: Bools = np.logical_and.reduce(known)
        return shared if shared.any() and not (known == known[0]).all() else None

    def _doubts(self, narrowest: float, row: SummaryRow) -> tuple[float, ...]:
        """Of equally good estimates, a sound interval comes first, and then a narrow one."""
        short = max((own.aim.shortfall for own in row.vouching), default=0)
        wider = row.mean(WIDTH) > (1 + _NEAR) * narrowest
        return short, row.method in self.suspects, row.failed, row.mean(WIDTH) if wider else 0


def choices(
    setting: Sequence[SummaryRow],
    quantities: Quantities,
    doubted: bool,
    suspects: Container[str],
    tally: Tally,
    task: Task,
) -> Iterator[Choice]:
    """Methods that promise or give different things are no rivals. See `Evidence.obstacle`."""
    # Nothing is known of the shape of a method that has no results, so it goes with the first.
    first = next((row.shape for row in setting if row.seeds), None)
    by_aim = grouped(
        (row for row in setting if row.vouching),
        lambda row: (row.aim.claim.aim, row.shape if row.seeds else first),
    )
    if by_aim and task.measures:  # an estimate without an interval may yet be the most precise
        next(iter(by_aim.values())).extend(row for row in setting if not row.vouching)
    pairs = max(1, len(pairs_of(setting)))
    for rows in by_aim.values() or [setting]:
        aim = quantities.aim(rows[0].aim.claim if rows[0].vouching else None)
        shape = next((row.shape for row in rows if row.seeds), None)
        size = _cost(aim, rows, quantities) if aim.costs else quantities.cost_of(shape)
        size = quantities.of_levels[0] if quantities.of_levels and not shape else size
        obstacle = partial(_obstacle, cost=size, doubted=doubted)
        if not task.eligibility.needs_proof:
            obstacle = partial(_unless_shown, cost=size, rivalled=bool(by_aim))
        gravest = {row: _gravest(row, obstacle) for row in rows}
        yield Choice(
            rows=rows,
            obstacles={row: obstacle(gravest[row]) for row in rows},
            gravest=gravest,
            size=size,
            cost=quantities[size.ranked_by] if size and size.ranked_by else size,
            tally=tally,
            pairs=pairs,
            aim=aim,
            shape=shape,
            fewest_seeds=task.fewest_to_rank,
            eligibility=task.eligibility,
            suspects=suspects,
        )


def to_qualify(choice: Choice) -> Choice:
    """For a cell whose verdicts speak for others. A test's size is no power to be ranked by."""
    if choice.cost and choice.cost.name == choice.rows[0].aim.claim.quantity:
        return replace(choice, size=None, cost=None, fewest_seeds=0, only_qualifies=True)
    return choice


def across_models(choices: Sequence[Choice]) -> Choice:
    """Models on the same rows are ranked as methods are."""
    if len(choices) == 1:
        return choices[0]
    rows = [row for own in choices for row in own.rows]
    return replace(
        choices[0],
        rows=rows,
        obstacles={row: own.obstacles[row] for own in choices for row in own.rows},
        gravest={row: own.gravest[row] for own in choices for row in own.rows},
        pairs=max(1, len(pairs_of(rows))),
        finalists={row for own in choices for row in own.recommended},
    )


def _may_lead(row: SummaryRow) -> bool:
    """A theorem gives no advantage here, and the lack of one no handicap."""
    aims = (own.aim for own in row.vouching)
    short = any(own.verdict == VIOLATED or own.misses(NEGLECT) for own in aims)
    unfit = row.unreliable or row.broken or short or _tells_nothing(row) or row.misses
    return bool(row.seeds and not unfit)


def _gravest(row: SummaryRow, obstacle: Callable[[SummaryRow], Obstacle | None]) -> SummaryRow:
    """Of its levels, the one furthest from being recommended. Of equals, the row itself."""
    if not row.together:
        return row
    found = {own: obstacle(own) or math.inf for own in row.levels}
    return min(found, key=lambda own: (found[own], -own.useless, own is not row))


def _obstacle(row: SummaryRow, cost: Quantity | None, doubted: bool) -> Obstacle | None:
    """The first that applies. None for a method that may be recommended."""
    lacking = (own.evidence.obstacle(own, doubted) for own in row.vouching or [row])
    return _first_obstacle(row, cost, list(filter(None, lacking)))


def _unless_shown(row: SummaryRow, cost: Quantity | None, rivalled: bool) -> Obstacle | None:
    """The same where no proof is needed. A method without a verdict yields to those with one."""
    if any(own.verdict == VIOLATED for own in row.overall):
        return _first_obstacle(row, cost, [Obstacle.TOO_LITTLE])
    return _first_obstacle(row, cost, [Obstacle.NO_PROMISE] * (rivalled and not row.overall))


def _first_obstacle(
    row: SummaryRow, cost: Quantity | None, found: list[Obstacle]
) -> Obstacle | None:
    if row.unreliable or not row.seeds:
        return Obstacle.FAILED if row.failed else Obstacle.NOT_RUN
    if any(own and own.broken for own in (row, row.shuffled, *row.elsewhere)):
        return Obstacle.BROKEN
    infinite = cost and not math.isfinite(row.mean(cost.name))
    if infinite or _tells_nothing(row):
        found.append(Obstacle.USELESS)
    if row.misses:
        found.append(Obstacle.REQUIREMENT)
    return min(found, default=None)


def _tells_nothing(row: SummaryRow) -> bool:
    return row.vacuous == 1 or is_useless(row) or is_idle(row)


def is_useless(row: SummaryRow) -> bool:
    return row.useless > _MOST_USELESS


def is_idle(row: SummaryRow) -> bool:
    return row.idle is not None and row.idle.share > _MOST_IDLE


def _cost(aim: Aim, rivals: Sequence[SummaryRow], quantities: Quantities) -> Quantity | None:
    """None if the test rows cannot show any, as those without positives show no recall."""
    rivals = [row for row in rivals if row.seeds and not row.broken] or rivals
    measured = (name for name in aim.costs if name in rivals[0].means and any_value(rivals, name))
    return next((quantities[name] for name in measured), None)
