"""A study resolved to the things that a worker calls."""

from dataclasses import dataclass, field, replace

from ..methods.method import Method
from ..models.model import Model
from ..sources.source import Source
from ..sources.split import Sizes
from ..tasks import Task
from ..usercode.reference import Reference
from .isolation import Surroundings

LEAKAGE = "leakage"


@dataclass(frozen=True)
class Cell:
    source: Source
    sizes: Sizes

    @property
    def breach(self) -> str:
        """Why calibration and test rows are not exchangeable, if they are not."""
        return LEAKAGE if self.sizes.leakage else self.source.shift


@dataclass(frozen=True)
class Plan:
    """An arm is one model, method and alpha. Arms are numbered in that order, alpha fastest."""

    task: Task
    root_seed: int
    alphas: tuple[float, ...]
    cells: tuple[Cell, ...]
    models: dict[str, Model]
    methods: dict[str, Method]
    references: tuple[Reference, ...]  # the user's code among them
    # As they are once the user's modules are imported, which may change them.
    surroundings: Surroundings = field(default_factory=Surroundings)

    @property
    def arms(self) -> int:
        return len(self.models) * len(self.methods) * len(self.alphas)

    def check_portable(self) -> None:
        """Refuse, with a message, any of the user's objects that cannot be sent to a worker."""
        for reference in self.references:
            reference.__reduce__()

    def only(self, cell: int) -> "Plan":
        """The plan of one cell, which carries no other cell's data."""
        return replace(self, cells=(self.cells[cell],))
