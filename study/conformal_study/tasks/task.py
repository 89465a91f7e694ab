"""What a task consists of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, Ints
from ..core.draw import Draw
from ..core.method import Method, Model
from ..core.outcome import Outcome
from ..core.source import Source
from ..methods.custom import Signature
from ..metrics.measurement import Measurement, Metric
from ..usercode.reference import Reference

Parameters = Mapping[str, Any]

# Every task's page begins with these, in this order.
SHARED_FIGURES = (
    *("time", "subgroups", "grid", "spread"),
    *("law", "verdicts", "distributions", "efficiency"),
)


@dataclass(frozen=True)
class Sources:
    builtin: Mapping[str, Callable[..., Source]]  # the first is the default
    files: Mapping[str, Callable[..., Source]]  # by the key of [data] that names the file
    users: Callable[[Reference, Parameters], Source]
    offer: frozenset[str] = frozenset()  # what the rows of all of them have

    @property
    def saved(self) -> str:
        """What a model's saved outputs are called, which is the first key of `files`."""
        return f"saved {next(iter(self.files))}"


@dataclass(frozen=True)
class Models:
    default: str
    builtin: Callable[[str, Parameters], Model[Any]]
    users: Callable[[Reference, Parameters, str], Model[Any]]  # the text is its label


@dataclass(frozen=True)
class Methods:
    defaults: tuple[str, ...]
    plainest: str  # the score whose forms join the defaults where the rows call for them
    builtin: Callable[[str, Parameters], Method[Any]]
    users: Signature
    users_scores: Callable[[Reference, str, Parameters], Method[Any]] | None = None  # with a form


@dataclass(frozen=True)
class Metrics:
    per_seed: Mapping[str, Metric]  # the first measures the model, and the second is coverage
    optional: Mapping[str, Metric]  # measured only when a study asks
    headline: tuple[str, ...]  # those that tables and figures show beside coverage
    compared: tuple[str, ...]  # between each pair of methods; the first is the size
    by_size: Callable[[Outcome, Draw], Ints]
    coordinates: Callable[[Measurement], dict[str, Array]]  # of the test rows, for plots

    @property
    def fit(self) -> str:
        return next(iter(self.per_seed))

    @property
    def size(self) -> str:
        return self.compared[0]


@dataclass(frozen=True)
class Task:
    name: str
    noun: str  # what its methods give
    sources: Sources
    models: Models
    methods: Methods
    metrics: Metrics
    figures: tuple[str, ...]
