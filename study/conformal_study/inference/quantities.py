"""The quantities of a stored study: its task's, and those that the user has brought."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..core.errors import InputError, listing, unknown
from ..core.estimates import GIVEN, SE
from ..core.quantity import CLAIMED, COST, FIT, OTHER, RAW, Aim, Quantity, Shape
from ..metrics.estimators import MSE, WIDTH
from ..metrics.intervals import MEDIAN_WIDTH
from ..metrics.measurement import INFINITE
from ..store.manifest import ClaimRecord, Manifest
from ..tasks import TASKS
from .tally import Tally


def pooled_name(quantity: Quantity) -> str:
    return f"{quantity.name}_pooled"


def shapes_of(manifest: Manifest, tally: Tally) -> list[Shape | None]:
    """For each arm, the shape that it has in every seed that shows one. None is the usual one."""
    found: list[Shape | None] = [None] * len(manifest.arms)
    for shape in (shape for shape in TASKS[manifest.task].shapes if shape.marker in tally.metrics):
        marks = tally.metrics[shape.marker]
        same = marks == shape.value
        for position in np.flatnonzero(same.any(axis=1) & (same | np.isnan(marks)).all(axis=1)):
            found[position] = shape
    return found


class Quantities(dict[str, Quantity]):
    """By name, in the order of the tables."""

    def __init__(self, manifest: Manifest, tally: Tally) -> None:
        task, self._task = TASKS[manifest.task], manifest.task
        self.measures = _measures(manifest, tally)
        known = {quantity.name: quantity for quantity in (*task.quantities, *self.measures)}
        claimed = dict.fromkeys(claim.quantity for claim in manifest.claims)
        # The arms that have results, or else all, decide which costs are worth showing.
        shapes = shapes_of(manifest, tally)
        shapes = [shape for at, shape in enumerate(shapes) if tally.succeeded(at).any()] or shapes
        unused = set() if any(shapes) else _only_of_shapes(manifest)
        # Which seed returns a quantity first depends on the workers, so those are sorted.
        names = dict.fromkeys(
            [*(own.name for own in self.measures), *manifest.metrics, *sorted(tally.metrics)]
        )
        for name in (name for name in names if name not in unused):
            self[name] = known.get(name) or Quantity(
                name,
                better=manifest.better.get(name, 0),
                role=CLAIMED if name in claimed else OTHER,
                shown=not known or (name in claimed and not task.quantities),
                compared=not known,
            )
        self.claimed = [self[name] for name in claimed]
        self.over_seeds = list(task.over_seeds)
        self._asked = [self[name] for name in manifest.asked_metrics]
        # The task's own, or else the first that the study names.
        self.cost = next(iter(self.with_role(COST) or self._asked), None)
        # Of an estimator, the first that has a value decides.
        ranked = [own.name for own in self._asked if own.name in manifest.better][:1]
        self.costs_of_estimators = tuple(ranked or (MSE, WIDTH)) if self.measures else ()
        # Where whole distributions are chosen, their score and its parts.
        self.of_levels = task.of_levels if manifest.has_levels else ()
        self._costs = _distinct(filter(None, map(self.cost_of, sorted(shapes, key=bool))))
        self._void = set.intersection(*({*shape.void} if shape else set() for shape in shapes))
        # One infinite interval makes a mean width infinite, and then these say what it cannot.
        endless = MEDIAN_WIDTH in self.values() and (tally.metrics[INFINITE.name] > 0).any()
        self._of_infinite = [INFINITE, MEDIAN_WIDTH] if endless else []

    def with_role(self, role: str) -> list[Quantity]:
        return [quantity for quantity in self.values() if quantity.role == role]

    @property
    def with_pooled(self) -> dict[str, Quantity]:
        """All that the summary has. A pooled figure has no value in a single seed."""
        steadier = "{} from the test rows of all seeds together, which is steadier"
        others = [
            Quantity(pooled_name(own), meaning=steadier.format(own.name), digits=4)
            for own in self.values()
            if own.pooled
        ]
        others += self.over_seeds
        return {own.name: own for own in (*self.values(), *others) if own.role != RAW}

    def named(self, asked: str | Iterable[str]) -> list[Quantity]:
        """Those that a user chooses for a table or a figure."""
        measured, several = (
            self.with_pooled,
            isinstance(asked, Iterable) and not isinstance(asked, str),
        )
        names = list(asked) if several else [asked]
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(
                f"metrics takes a name or a list of names, out of {listing(measured)}."
            )
        for name in (name for name in map(str, names) if name not in measured):
            if TASKS[self._task].measures_on_request(name):
                raise InputError(f"This study did not measure {name}. Run it with --metric {name}.")
            raise unknown("metric", name, measured)
        return _distinct(measured[str(name)] for name in names)

    def aim(self, claim: ClaimRecord | None) -> Aim:
        """Beside aims that are named, that of a user's metric needs a name too."""
        if not (claim and any(quantity.aim for quantity in self.values())):
            return Aim(costs=self.costs_of_estimators)
        costs = tuple(quantity.name for quantity in self.with_role(COST))
        return self[claim.quantity].aim or Aim("keep “{name}” {side} {level}", costs)

    def cost_of(self, shape: Shape | None) -> Quantity | None:
        return self[shape.cost] if shape else self.cost

    @property
    def estimated(self) -> list[Quantity]:
        """Those that the summary gives with a standard error, beside the claimed ones."""
        others = (q for q in self.values() if q.role not in (CLAIMED, FIT) and q.with_error)
        return [quantity for quantity in others if quantity not in self.claimed]

    @property
    def headline(self) -> list[Quantity]:
        """What tables and figures show: the claimed ones and three more, or all asked for."""
        # One aim is another's cost, and no few measures sum an estimator up.
        if self.measures or any(own.shown and own.aim for own in self.values()):
            return _distinct([*(q for q in self.values() if q.shown), *self._asked])
        usual = [q for q in self.estimated if q.shown and q.name not in self._void]
        if self._costs != [self.cost]:
            usual = [*self._costs, *usual]
        beside_cost = self._of_infinite
        if in_time := [quantity for quantity in usual if quantity.needs]:
            usual, beside_cost = [*self._costs, self[INFINITE.name], *in_time], []
        wanted = _distinct([*self._costs, *self._asked]) if self._asked else []
        few = _distinct([*wanted, *usual])[: max(3, len(wanted))]
        return _distinct([*self.claimed, *few[:1], *beside_cost, *few, *self._of_infinite])

    @property
    def tabulated(self) -> list[Quantity]:
        """A mean alone would not explain the verdict on a probable claim."""
        if self.of_levels:
            further = [*self.of_levels, *self._of_infinite, *self._asked]
            return _distinct([*self.claimed, *self._costs, *further])
        return [*self.headline, *self.over_seeds]

    @property
    def compared(self) -> list[Quantity]:
        return _distinct([*self._costs, *(q for q in self.values() if q.compared), *self._asked])


def _measures(manifest: Manifest, tally: Tally) -> list[Quantity]:
    """Those that no method has are not shown. Without standard errors, the width is."""
    measures = TASKS[manifest.task].measures
    given = {name for name in GIVEN if measures and not np.isnan(tally.metrics[name]).all()}
    return [
        replace(
            own,
            shown=(own.shown or (own.name == WIDTH and SE not in given)) and own.rests_on <= given,
            compared=own.compared and own.rests_on <= given,
            better=manifest.better.get(own.name, own.better),
        )
        for own in measures
    ]


def _only_of_shapes(manifest: Manifest) -> set[str]:
    """The quantities that other outputs do not have, unless the study names them."""
    names = {name for shape in TASKS[manifest.task].shapes for name in (shape.marker, shape.cost)}
    return names - {*manifest.asked_metrics, *(own.metric for own in manifest.requirements)}


def _distinct(quantities: Iterable[Quantity]) -> list[Quantity]:
    return list({quantity.name: quantity for quantity in quantities}.values())
