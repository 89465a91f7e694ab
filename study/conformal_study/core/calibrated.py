"""What a method keeps of its calibration rows, so that it can answer for new ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .schema import Schema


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
    >>> from .schema import Subgrouping
    >>> group_name(Schema(by=(Subgrouping("area", ("north",)),)), ("cat", "north"))
    'cat and area = north'
    """
    of_class = len(group) - len(schema.by)
    named = zip(schema.by, group[of_class:], strict=True)
    return " and ".join([*group[:of_class], *(f"{how.column} = {name}" for how, name in named)])
