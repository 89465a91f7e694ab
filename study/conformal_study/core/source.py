"""A source, which gives each seed its rows."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .claims import COVARIATE_SHIFT
from .draw import Sizes
from .errors import InputError
from .estimates import Scenario
from .groupings import sample_of
from .levels import FLOOR, NO_LIMITS, Limits
from .parameters import Names
from .rows import (
    COVARIATES,
    FEATURES,
    GROUP,
    ROW,
    SUBGROUPS,
    TEST_FILE,
    TIME,
    WEIGHT_COLUMN,
    WEIGHTS,
    Rows,
)
from .schema import Sample, Schema, SecondFile
from .streams import Streams


def subject_of(description: str) -> str:
    """What a source's rows are. The rest of its description lists a file's columns."""
    return description.partition(";")[0]


@dataclass(frozen=True)
class Request:
    """What a study wants of every kind of file, beside its features or saved outputs."""

    group: str = ""  # the name of a column
    time: str = ""
    by: tuple[str, ...] = ()
    frame: bool = False  # whether a model may want a table as a DataFrame
    time_format: str = ""  # as in strptime
    cutoff: str = ""  # the name of a column
    horizon: int = 0
    label: Any = None  # the name of a column, a file or an array
    drop: Names = None
    weights: Any = None  # the name of a column, or an array
    test_file: Any = None
    features: Any = None  # of saved outputs: the names of columns, a file or an array
    header: bool = True  # whether a text file starts with names
    like: Schema | None = None  # in a generator's seeds: how its example was read
    distribution: Any = None  # a generator's, as a `Reference`; the rows then keep their `places`
    alpha: float = 0.05  # with `by`: the study's smallest
    calibrating: float = 0.5  # with `by`: the share of the rows or groups, or as an int their count
    guessed: bool = False  # the user has not named the group's column, so it may have gaps
    probing: bool = False  # the rows are only tried in time order: singly, and with dates filled in
    limits: Limits = NO_LIMITS
    alphas: tuple[float, ...] = ()  # those that the user has asked for
    quantiles: bool | None = None  # whether the methods need them, unless they only may
    points: tuple[str, ...] = ()  # the columns of a grid, which are compared on the same rows
    models: tuple[str, ...] = ()  # or methods: those of a file to be read, unless that is all
    model: str = ""  # the one of them that is being read
    truth: float | None = None  # of an experiment's estimates
    # Long files that have been reshaped, since a study may read one in several ways.
    reshaped: dict[Any, Any] | None = field(default=None, compare=False)


NOTHING_MORE = Request()


@dataclass(frozen=True, eq=False)
class Source:
    count: int  # of units
    make: Callable[[Sizes, Streams], Rows]  # a generator needs the sizes to shift the test rows
    description: str
    offers: frozenset[str] = frozenset({FEATURES})
    breaches: frozenset[str] = frozenset()
    # What is known of the rows before the run: all of them if they are `fixed`, or one draw of a
    # generator whose columns are named.
    example: Rows | None = None
    unit: str = ROW
    facts: Mapping[str, Any] = field(default_factory=dict)  # for its task's words, as in JSON
    unfit: str = ""  # why no study can judge these rows, though they can calibrate
    scenarios: tuple[tuple[Scenario, "Source"], ...] = ()  # if its file holds several cells

    @property
    def fixed(self) -> Rows | None:
        """The rows, if every seed has the same ones."""
        return self.example if isinstance(self.make, _Same) else None

    @property
    def sample(self) -> Sample | None:
        return None if self.fixed is None else self.fixed.sample

    @property
    def second(self) -> SecondFile | None:
        return None if self.fixed is None else self.fixed.second

    @classmethod
    def of(cls, rows: Rows, description: str, offers: Iterable[str]) -> "Source":
        """The source of a file or a data set, whose rows every seed splits afresh."""
        rows = rows if rows.sample else replace(rows, sample=sample_of(rows))
        assert rows.sample
        unit, count = ROW if rows.groups is None else GROUP, rows.sample.size
        offered = {*offers, unit}
        if rows.features:
            offered |= {FEATURES, COVARIATES}
        if rows.subgroups:
            offered |= {SUBGROUPS, COVARIATES}
        if rows.times is not None:
            offered.add(TIME)
        if rows.second:
            offered.add(TEST_FILE)
        if rows.weights is not None:
            offered |= {WEIGHTS, WEIGHT_COLUMN}
        breaches = frozenset([COVARIATE_SHIFT] if rows.weighted else [])
        return cls(count, _Same(rows), description, frozenset(offered), breaches, rows, unit)

    def within(self, limits: Limits) -> "Source":
        """The same source, whose labels must lie within these limits."""
        example = self.example and _limited(self.example, limits)
        make: Any = partial(_made_within, self.make, limits)
        make = _Same(example) if example and self.fixed else make
        offers = self.offers.union([FLOOR] if math.isfinite(limits.floor) else [])
        return replace(self, make=make, example=example, offers=offers)

    def predicted_ahead(self, horizon: int) -> "Source":
        """A generator of rows in time order, each predicted so many time stamps before its time."""
        return replace(self, make=partial(_with_cutoffs, self.make, horizon))


def _limited(rows: Rows, limits: Limits) -> Rows:
    for fault, wrong in limits.faults(rows.y).items():
        if wrong.any():
            raise InputError(f"In row {wrong.argmax()}, {fault}: it is {rows.y[wrong][0]:g}.")
    return replace(rows, limits=limits, schema=rows.schema and replace(rows.schema, limits=limits))


def _made_within(
    make: Callable[[Sizes, Streams], Rows], limits: Limits, sizes: Sizes, streams: Streams
) -> Rows:
    return _limited(make(sizes, streams), limits)


def _with_cutoffs(
    make: Callable[[Sizes, Streams], Rows], horizon: int, sizes: Sizes, streams: Streams
) -> Rows:
    rows = make(sizes, streams)
    assert rows.times is not None
    return replace(rows, cutoffs=rows.times - horizon)


@dataclass(frozen=True)
class _Same:
    rows: Rows

    def __call__(self, sizes: Sizes, streams: Streams) -> Rows:
        return self.rows
