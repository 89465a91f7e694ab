"""The quantities of a stored study: its task's, and those that the user has brought."""

from collections.abc import Iterable

import numpy as np

from ..core.quantity import CLAIMED, COST, FIT, OTHER, Aim, Quantity, Shape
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
        known = {quantity.name: quantity for quantity in TASKS[manifest.task].quantities}
        claimed = dict.fromkeys(claim.quantity for claim in manifest.claims)
        # The arms that have results, or else all, decide which costs are worth showing.
        shapes = shapes_of(manifest, tally)
        shapes = [shape for at, shape in enumerate(shapes) if tally.succeeded(at).any()] or shapes
        unused = set() if any(shapes) else _only_of_shapes(manifest)
        # Which seed returns a quantity first depends on the workers, so those are sorted.
        names = dict.fromkeys([*manifest.metrics, *sorted(tally.metrics)])
        for name in (name for name in names if name not in unused):
            self[name] = known.get(name) or Quantity(
                name,
                better=manifest.better.get(name, 0),
                role=CLAIMED if name in claimed else OTHER,
                shown=not known,
                compared=not known,
            )
        self.claimed = [self[name] for name in claimed]
        self.over_seeds = list(TASKS[manifest.task].over_seeds)
        self._asked = [self[name] for name in manifest.asked_metrics]
        # The task's own, or else the first that the study names.
        self.cost = next(iter(self.with_role(COST) or self._asked), None)
        # Where whole distributions are chosen, their score and its parts.
        self.of_levels = TASKS[manifest.task].of_levels if manifest.has_levels else ()
        self._costs = _distinct(filter(None, map(self.cost_of, sorted(shapes, key=bool))))
        self._void = set.intersection(*({*shape.void} if shape else set() for shape in shapes))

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
        return {**self, **{quantity.name: quantity for quantity in others}}

    def aim(self, claim: ClaimRecord) -> Aim:
        """Beside aims that are named, that of a user's metric needs a name too."""
        if not any(quantity.aim for quantity in self.values()):
            return Aim()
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
        if any(own.shown and own.aim for own in self.values()):  # one aim is another's cost
            return _distinct([*(q for q in self.values() if q.shown), *self._asked])
        usual = [q for q in self.estimated if q.shown and q.name not in self._void]
        if self._costs != [self.cost]:
            usual = [*self._costs, *usual]
        if for_these_rows := [quantity for quantity in usual if quantity.needs]:
            usual = [*self._costs, *for_these_rows]
        wanted = _distinct([*self._costs, *self._asked]) if self._asked else []
        return _distinct([*self.claimed, *_distinct([*wanted, *usual])[: max(3, len(wanted))]])

    @property
    def tabulated(self) -> list[Quantity]:
        """A mean alone would not explain the verdict on a probable claim."""
        if self.of_levels:
            return _distinct([*self.claimed, *self._costs, *self.of_levels, *self._asked])
        return [*self.headline, *self.over_seeds]

    @property
    def compared(self) -> list[Quantity]:
        return _distinct([*self._costs, *(q for q in self.values() if q.compared), *self._asked])


def _only_of_shapes(manifest: Manifest) -> set[str]:
    """The quantities that other outputs do not have, unless the study names them."""
    names = {name for shape in TASKS[manifest.task].shapes for name in (shape.marker, shape.cost)}
    return names - {*manifest.asked_metrics, *(own.metric for own in manifest.requirements)}


def _distinct(quantities: Iterable[Quantity]) -> list[Quantity]:
    return list({quantity.name: quantity for quantity in quantities}.values())
