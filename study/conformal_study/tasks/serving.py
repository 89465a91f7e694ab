"""How a task's methods are calibrated once, and then applied to new rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..core.claims import BREACHES, LABEL_SHIFT, Claim
from ..core.errors import warn
from ..core.method import Caveat
from ..core.rows import TIME
from ..core.sampling import Sampling
from ..core.schema import Schema
from ..core.source import Source
from ..core.streams import Streams
from ..splits.dealing import breaches


@dataclass(frozen=True)
class Threshold:
    group: tuple[str, ...]  # a class, then a subgroup of each `by` column; either may be absent
    n: int
    threshold: float  # in the manual's units, for people
    computed: float  # what scores are compared with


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
    column: str = ""  # its name, if the threshold is the position of a column
    scores: tuple[float, ...] = ()  # for a method that finds its threshold anew for each batch


def group_name(schema: Schema, group: tuple[str, ...]) -> str:
    """
    >>> from ..core.schema import Subgrouping
    >>> group_name(Schema(by=(Subgrouping("area", ("north",)),)), ("cat", "north"))
    'cat and area = north'
    """
    of_class = len(group) - len(schema.by)
    named = zip(schema.by, group[of_class:], strict=True)
    return " and ".join([*group[:of_class], *(f"{how.column} = {name}" for how, name in named)])


if TYPE_CHECKING:  # a worker need not load pandas
    from ..readers.sheet import Sheet

# From new rows to their answers, (rows, columns).
Answering = Callable[["Sheet", np.random.Generator], Array]


@dataclass(frozen=True)
class Serving:
    # Given a built-in method's name and parameters, on all rows of the source.
    calibrate: Callable[[str, Mapping[str, Any], Source, float, Streams], Calibrated]
    answering: Callable[[Calibrated], tuple[Sequence[str], Answering]]  # with the columns' names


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
    usual = [
        "The model was not trained on the calibration rows, and has not changed since.",
        f"The new {source.unit}s and the calibration {source.unit}s are independent and alike"
        f"{shift}.",
    ]
    return f"{does}. That promise has these conditions.", (*usual, *conditions)
