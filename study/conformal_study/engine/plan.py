"""A study resolved to the things that a worker calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.arrays import Ints
from ..core.method import Method, Model
from ..core.quantity import Quantity
from ..core.source import Source
from ..splits.dealing import Dealer
from ..tasks.task import Task
from ..usercode.reference import Reference
from .isolation import Surroundings


@dataclass(frozen=True, eq=False)
class Cell:
    source: Source
    dealer: Dealer
    # Names saved outputs, which need no fit: a process ranks them once, for all seeds.
    pool: str = ""


@dataclass(frozen=True, eq=False)
class Arm:
    """One cell, model, method and alpha. Its results are stored under `key`."""

    key: str
    cell: Cell
    model: Model[Any]
    method: Method[Any, Any]
    alpha: float
    offers: frozenset[str]  # what the method may ask of the cell's rows and of the model


@dataclass(frozen=True)
class Plan:
    task: Task
    quantities: tuple[Quantity, ...]  # the task's, and those that this study adds
    root_seed: int
    arms: tuple[Arm, ...]  # cell by cell, then by model, method and alpha
    references: tuple[Reference, ...]  # the user's code among them
    # As they are once the user's modules are imported, which may change them.
    surroundings: Surroundings = field(default_factory=Surroundings)

    def check_portable(self) -> None:
        """Refuse, with a message, any of the user's objects that cannot be sent to a worker."""
        for reference in self.references:
            reference.__reduce__()

    def refits(self, seeds: Ints) -> int:
        """How many fits the refitting methods take, if each arm is to run so many `seeds`."""
        shared: dict[tuple[int, int, int], int] = {}
        for arm, count in zip(self.arms, seeds.tolist(), strict=True):
            sizes = arm.cell.dealer.sizes
            for folds in arm.method.refits or ():
                fits = min(folds, sizes.train + sizes.calibration)
                key = id(arm.cell), id(arm.model), fits
                shared[key] = max(shared.get(key, 0), count * fits)
        return sum(shared.values())

    def only(self, arms: Sequence[int]) -> "Plan":
        """The plan of some arms, which carries no other cell's data."""
        return replace(self, arms=tuple(self.arms[position] for position in arms))
