"""How a task's methods are calibrated once, and then applied to new rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import (
    BREACHES,
    CLASS,
    COVARIATE_SHIFT,
    EVERY_SEED,
    LABEL_SHIFT,
    OVERALL,
    SUBGROUP,
    Claim,
)
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined
from ..core.levels import leading
from ..core.method import Caveat
from ..core.rank_rule import rank
from ..core.rows import LOSS_ROUNDING, TIME
from ..core.sampling import Sampling
from ..core.schema import Schema
from ..core.source import Source
from ..core.streams import Streams
from ..methods.direct import Randomness
from ..splits.dealing import breaches
from ..splits.time_order import Cut

if TYPE_CHECKING:  # a worker need not load pandas
    from ..readers.batches import NewBatch
    from ..readers.sheet import Sheet

_MOST_INSTRUCTIONS = 30
_LONG_RUN = "It runs for long. A short spell can fall well below its target."


@dataclass(frozen=True)
class Threshold:
    group: tuple[str, ...]  # a class, then a subgroup of each `by` column; either may be absent
    n: int
    threshold: float  # in the manual's units, for people
    computed: float  # what scores are compared with
    state: Mapping[str, Any] = field(default_factory=dict)  # if the number does not say all
    # Where intervals have several thresholds: the α of this one's, and the end that it is for.
    alpha: float | None = None
    tail: str = ""


@dataclass(frozen=True)
class Calibrated:
    method: str
    parameters: Mapping[str, Any]  # with their defaults
    alpha: float
    promise: str
    conditions: tuple[str, ...]
    reading: Schema
    thresholds: tuple[Threshold, ...]
    instruction: str = ""  # what the threshold means, if one sentence can say that
    key: int | None = None  # of the hash that gives a row its random number
    settled: float | None = None  # for an online form: no truth up to this time is taken any more
    newcomer: Mapping[str, Any] = field(default_factory=dict)  # and a new subgroup's first state
    alphas: tuple[float, ...] = ()  # of all its intervals, if `alpha` is only the leading one

    def for_each_part(self, clause: Callable[[Threshold], str]) -> str:
        """An instruction. Where the thresholds are many, their table serves better."""
        if len(self.thresholds) > _MOST_INSTRUCTIONS:
            return ""
        lines = (
            f"For {group_name(self.reading, own.group)}, {clause(own)}."
            if own.group
            else f"{clause(own)}."
            for own in self.thresholds
        )
        return "\n".join(line[0].upper() + line[1:] for line in lines)


@dataclass(frozen=True)
class Watched:
    """A claim that some rows' mean loss is at most α, with what the calibration rows say of it."""

    floor: float  # a mean loss up to this is never a fault
    # The mean loss under the stored threshold has the law Beta(errors, others), or lies below it.
    errors: float = 0
    others: float = 0
    choices: float = 1  # a bound from that law fails at most so many times too often
    ranked: bool = False  # the law is that of a rank among independent rows
    exact: bool = False  # and is no mere bound
    worth: float = 1  # of a new row or group, in independent ones
    promised: bool = True  # if not, it raises no alarm, and only helps to say who is affected
    grouping: str = OVERALL  # or CLASS or SUBGROUP
    column: str = ""
    name: str = ""
    alpha: float | None = None  # if the calibration has several

    @classmethod
    def of_ranks(
        cls,
        rows: Sequence[int],
        alpha: float,
        exact: bool,
        rank: Callable[[int, float], int] = rank,
    ) -> "Watched":
        """The rows beyond several thresholds add up, as the gaps between ordered uniforms do."""
        errors = sum(n + 1 - rank(n, alpha) for n in rows)
        return cls(alpha, errors, sum(rows) + 1 - errors, ranked=True, exact=exact and errors > 0)

    @classmethod
    def of_mean(cls, n: float, loss: float, floor: float, choices: float = math.e) -> "Watched":
        """For losses between 0 and 1, a binomial tail is at most e times too small (Bentkus)."""
        errors = math.ceil(n * loss - LOSS_ROUNDING)
        return cls(floor, errors + 1, max(n - errors, 0), choices)


@dataclass(frozen=True)
class Measure:
    """What a monitor calls the mean loss."""

    name: str  # of its quantity
    noun: str
    among: str  # the rows that it is about
    is_rest: bool = False  # it is one minus that mean
    cost: str = ""  # what the mean cost of the answers is called


@dataclass(frozen=True, eq=False)
class Seen:
    """Some rows under a calibration. Each array has a value for each row."""

    outputs: Floats  # (rows, k): all that the model gave
    labels: Floats  # NaN for a row without one
    losses: Floats  # NaN for a row that the claims are not about
    watched: Mapping[str, Floats]  # by their names in a sentence
    costs: Floats | None = None
    tied: Bools | None = None  # at a threshold
    full_group: int = 1  # a group with fewer rows that have a loss counts for a part of one
    answers: Array | None = None
    of_each_alpha: Mapping[float, Floats] = field(default_factory=dict)  # `losses`, if several

    def at(self, alpha: float | None) -> "Seen":
        return self if alpha is None else replace(self, losses=self.of_each_alpha[alpha])


class Deployed(ABC):
    """A calibration at work. All that does not depend on the rows is prepared once."""

    columns: Sequence[str] = ()  # of its answers
    needed: Sequence[str] = ()  # of new rows, beside the outputs and subgroups
    measure: Measure

    def __init__(self, calibrated: Calibrated) -> None:
        self.calibrated, self.schema = calibrated, calibrated.reading

    @abstractmethod
    def answers(self, sheet: "Sheet", rng: Randomness) -> Array:
        """(rows, columns)."""

    @abstractmethod
    def claims(self) -> list[Watched]:
        """From the stored thresholds alone, as if the rows were independent."""

    @abstractmethod
    def seen(self, batch: "NewBatch") -> Seen: ...

    def _in_each_part(self, claim: Callable[[list[Threshold]], Watched]) -> list[Watched]:
        """Of all thresholds, and of those of each class and of each value of a `by` column."""
        parts: dict[tuple[str, str, str], list[Threshold]] = {}
        kinds = [(CLASS, ""), *((SUBGROUP, how.column) for how in self.schema.by)]
        for own in self.calibrated.thresholds:
            named = zip(kinds[len(kinds) - len(own.group) :], own.group, strict=True)
            for kind, name in [((OVERALL, ""), ""), *named]:
                parts.setdefault((*kind, name), []).append(own)
        return [
            replace(claim(own), grouping=grouping, column=column, name=name)
            for (grouping, column, name), own in parts.items()
        ]

    def _subgroups_in(self, sheet: "Sheet", otherwise: str) -> tuple[list[tuple[str, ...]], Ints]:
        """As `combined` gives them. `otherwise` says what happens in one that has no threshold."""
        from ..readers.subgroups import subgroups_like

        if not self.schema.by:
            return [()], np.zeros(len(sheet.frame), np.intp)
        keys, codes = combined([subgroups_like(sheet, how) for how in self.schema.by])
        known = {own.group[-len(self.schema.by) :] for own in self.calibrated.thresholds}
        warn_of_new_subgroups(
            [group_name(self.schema, k) for k in keys if k not in known], otherwise
        )
        return keys, codes

    def open(self, given: Any) -> "NewBatch":
        from ..readers.batches import open_batch

        return open_batch(given, self.schema, self.needed, self.columns)

    def updated(self, given: Any) -> tuple[Calibrated, int]:
        """With the number of rows that it has learnt from."""
        raise InputError(
            f"The threshold of {self.calibrated.method} never moves, so there is nothing to "
            "update. Watch it with `monitor`, or calibrate an online form such as -aci."
        )


def warn_of_new_subgroups(names: Sequence[str], so: str) -> None:
    if names:
        warn(
            f"Some rows are in a subgroup that was never calibrated, so {so}: {listing(names, 5)}."
        )


def group_name(schema: Schema, group: tuple[str, ...]) -> str:
    """
    >>> from ..core.schema import Subgrouping
    >>> group_name(Schema(by=(Subgrouping("area", ("north",)),)), ("cat", "north"))
    'cat and area = north'
    """
    of_class = len(group) - len(schema.by)
    named = zip(schema.by, group[of_class:], strict=True)
    return " and ".join([*group[:of_class], *(f"{how.column} = {name}" for how, name in named)])


@dataclass(frozen=True)
class Order:
    """A built-in method that is to be calibrated on all rows of a source."""

    method: str
    parameters: Mapping[str, Any]
    source: Source
    alphas: tuple[float, ...]
    streams: Streams
    cut: Callable[[], Cut]  # of rows in time order, as their study makes it

    @property
    def alpha(self) -> float:
        return leading(self.alphas)


@dataclass(frozen=True)
class Serving:
    calibrate: Callable[[Order], tuple[Calibrated, Seen]]
    deployed: Callable[[Calibrated], Deployed]
    holds_several: bool = False  # alphas, in one calibration


def promise_in_words(
    source: Source, claim: Claim | None, caveat: Caveat | None, does: str, *conditions: str
) -> tuple[str, tuple[str, ...]]:
    """A calibration's promise, which is `does` if these rows allow one, and its conditions."""
    sampling = Sampling(unit=source.unit, in_time=TIME in source.offers)
    if caveat and caveat.unmet:
        warn(said := f"It promises nothing, because {caveat.reason}.")
        return said, ()
    if not claim:
        warn(said := "It promises nothing, and often misses its target on new rows.")
        return said, ()
    if broken := sorted(breaches(source, sampling) - claim.survives):
        said = f"It promises nothing under {broken[0]}, where {BREACHES[broken[0]]}."
        warn(f"{said} Use it only if the study shows that it reaches its target.")
        return said, ()
    shift = ", though the classes may have other shares" if LABEL_SHIFT in claim.survives else ""
    if COVARIATE_SHIFT in source.breaches:
        shift = ", apart from the shift that the weights describe"
    usual = [
        "The model was not trained on the calibration rows, and has not changed since.",
        f"The new {source.unit}s and the calibration {source.unit}s are independent and alike"
        f"{shift}.",
    ]
    if claim.sense == EVERY_SEED:
        usual = ["You tell it every true value with `update`.", _LONG_RUN]
    return f"{does}. That promise has these conditions.", (*usual, *conditions)
