"""What a task consists of. The layers above know a task by this record alone."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Literal

from ..core.arrays import Floats, Ints
from ..core.claims import Claim
from ..core.errors import InputError
from ..core.method import Method, Model, Numbers, Output, Trial
from ..core.quantity import Quantity, Shape
from ..core.rank_rule import as_typed
from ..core.sampling import HELD_OUT
from ..core.source import Request, Source
from ..metrics.noise import Rates, with_noise
from ..usercode.reference import Reference
from .serving import Serving

Parameters = Mapping[str, Any]
Run = Callable[[Method[Any, Output], Trial[Any], Sequence[float]], Output]  # at some alphas


def as_it_is(method: Method[Any, Output], trial: Trial[Any], alphas: Sequence[float]) -> Output:
    return method.apply(trial, alphas)


@dataclass(frozen=True)
class Defaults:
    """Of the keys of a study."""

    question: str
    seeds: int | Literal["auto"]
    tolerance: Callable[[float, float], float]  # given a claim's level and α
    max_seeds: int | None = None  # unless the tolerance decides

    def most_seeds(self, alphas: Collection[float], tolerance: float | None) -> int:
        """Enough to rule out a rare, total failure that is worth the tolerance."""
        if tolerance is None:
            tolerance = min((self.tolerance(alpha, alpha) for alpha in alphas), default=0)
        needed = math.ceil(30 / as_typed(tolerance)) if tolerance else 0
        return self.max_seeds or max(20_000, needed)


@dataclass(frozen=True)
class Words:
    alpha: str  # it follows "α is"
    further: str = "Breaks a later promise in its list."  # a note under the table for a paper
    noun: str = ""  # what its methods give
    saved: str = ""  # what a model's saved outputs are called
    saving: str = ""  # it follows "save its"
    asked_for: str = ""  # what is to reach 1 − α, if anything
    use: str = "use {method} on new rows"  # what `calibrate` is for
    # What a method does, in counts, given its quantities in each seed and the source's facts.
    picture: Callable[[Mapping[str, Floats], Mapping[str, Any]], str] | None = None


@dataclass(frozen=True)
class Sources:
    users: Callable[[Reference, Parameters, Request], Source]
    builtin: Mapping[str, Callable[..., Source]] = field(default_factory=dict)  # the default first
    files: Mapping[str, Callable[..., Source]] = field(default_factory=dict)  # by key of [data]
    beside: tuple[str, ...] = ()  # the keys of [data] that give a further file for the same rows
    offer: frozenset[str] = frozenset()  # what the rows of all of them have
    regression: bool | None = None  # the value of `data.regression` that means this task, if any

    @property
    def saved(self) -> str:
        """The key of [data] that names a model's saved outputs."""
        return next(key for key in self.files if key != "table")


@dataclass(frozen=True)
class Models:
    default: str
    builtin: Callable[[str, Parameters], Model[Any]]
    users: Callable[[Reference, Parameters, str], Model[Any]]  # the text is its label


@dataclass(frozen=True)
class AsGiven:
    """A model's own outputs, taken as they are."""

    method: str
    repair: str  # the score that calibrates them
    keys: frozenset[str]  # of [data], which name their columns in a file
    # For a file with the levels of its quantiles: the default repairs, of which the first that
    # can run also takes these forms where the rows call for them.
    repairs: tuple[str, ...]
    forms: tuple[str, ...]


@dataclass(frozen=True)
class Methods(Generic[Output]):
    users: Callable[[Reference, Parameters, tuple[Claim, ...]], Method[Any, Output]]
    promises: Callable[[Any], tuple[Claim, ...]]  # reads an entry's `promise`, which may be None
    # From what a method gave in a trial, at some alphas, to its numbers.
    measure: Callable[[Output, Trial[Any], Sequence[float], Sequence[Quantity]], Numbers]
    rates: Rates[Output] | None = None  # if it has rows
    builtin: Callable[[str, Parameters], Method[Any, Output]] | None = None
    defaults: tuple[str, ...] = ()
    probes: tuple[str, ...] = ()  # for each aim, the first that can run tries a column of dates
    scores: Collection[str] = ()  # the built-in ones
    plainest: str = ""  # of those
    formed: tuple[str, ...] = ()  # their forms join the defaults where the rows call for them
    default_forms: Callable[[Sequence[str]], Sequence[str]] = tuple  # from those that they call for
    # Given a score and a form, of which one or both are the user's.
    composed: Callable[[Any, Any, Parameters, tuple[Claim, ...]], Method[Any, Output]] | None = None
    as_given: AsGiven | None = None
    run: Run[Output] = as_it_is

    def numbers(
        self,
        method: Method[Any, Output],
        trial: Trial[Any],
        alphas: Sequence[float],
        quantities: Sequence[Quantity],
    ) -> Numbers:
        output = self.run(method, trial, alphas)
        found = self.measure(output, trial, alphas, quantities)
        return with_noise(found, output, method, self.rates, trial, alphas) if self.rates else found

    def in_form(self, name: str, form: str) -> Method[Any, Output] | None:
        """None if that built-in method takes no such form."""
        with suppress(InputError):
            return self.builtin(f"{name}-{form}", {}) if self.builtin else None
        return None

    def in_forms(self, names: Iterable[str], forms: Sequence[str]) -> list[str]:
        return [f"{name}-{form}" for name in names for form in forms if self.in_form(name, form)]

    def runnable(self, names: Iterable[str], offers: Collection[str]) -> list[str]:
        assert self.builtin
        return [name for name in names if self.builtin(name, {}).needs.issubset(offers)]

    def to_suggest(self, methods: Collection[str]) -> str:
        """A score that can run wherever these methods can."""
        given = self.as_given
        return given.repair if given and given.method in methods else self.plainest


@dataclass(frozen=True)
class Eligibility:
    """What a method needs to be recommended, beside not being shown to fail."""

    needs_proof: bool = True  # by a theorem or by a verdict
    most_failed: float = 0  # the share of its seeds
    on_shared_seeds: bool = False  # a method may give no cost in a seed, and must not gain by that


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    words: Words
    defaults: Defaults
    sources: Sources
    methods: Methods[Any]
    figures: tuple[str, ...]
    variant: str = ""  # what it is stored as, if users know it by the name of another
    tested: str = HELD_OUT  # which rows, unless the study says; see `Sampling`
    models: Models | None = None
    serving: Serving | None = None
    quantities: tuple[Quantity, ...] = ()  # with none, its methods name their own
    measures: tuple[Quantity, ...] = ()  # what it then works out from those
    over_seeds: tuple[Quantity, ...] = ()  # tables show these figures of all seeds together
    users_metric: Callable[[Reference, Parameters], Quantity] | None = None
    asked: tuple[Claim, ...] = ()  # every method is judged on these, promised or not
    useless: tuple[str, ...] = ()  # quantities that count outputs which flatter the cost
    shapes: tuple[Shape, ...] = ()
    of_levels: tuple[Quantity, ...] = ()  # the cost of all a file's levels together, and its parts
    infers_new_data: bool = True  # if not, no bounds are known that go beyond a file
    fewest_to_rank: int = 0  # seeds, if nothing is known of how dear a rare one may be
    eligibility: Eligibility = Eligibility()
    # From the counts by size, the share of outputs that rule nothing out at a finite cost.
    vacuous: Callable[[Ints], float] = lambda by_size: 0.0

    @property
    def key(self) -> str:
        return self.variant or self.name

    def measures_on_request(self, name: str) -> bool:
        return any(quantity.name == name and quantity.on_request for quantity in self.quantities)
