"""Rows of data, what their `x` may hold, and the names of what they may offer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .errors import InputError
from .levels import NO_LIMITS, Limits
from .memo import Memo
from .schema import Hints, Sample, Schema, SecondFile

MAX_CATEGORIES = 50  # of one text column; the rarest share a feature
LOSS_ROUNDING = 1e-10  # by so much a loss may pass a level, or rise, and still count as equal


@dataclass(frozen=True, eq=False)
class RawFeatures:
    values: Floats  # the numeric columns first, then the text columns as category numbers
    numeric: int  # how many columns are numeric
    frame: Any = None  # the same rows as a DataFrame, kept if the study has a user's model
    names: tuple[str, ...] = field(default=(), kw_only=True)  # of those columns, if known
    raw: bool | None = None  # whether every user's model is to get `frame`, if the study says

    @property
    def size(self) -> int:
        return self.values.size

    def __getitem__(self, rows: Ints | slice) -> "RawFeatures":
        frame = None if self.frame is None else self.frame.iloc[rows]
        return replace(self, values=self.values[rows], frame=frame)


@dataclass(frozen=True, eq=False)
class LossTable:
    losses: Floats  # (rows, choices)
    sizes: Floats | None  # what each choice costs, in the same shape
    names: tuple[str, ...]  # of the choices, or none if they are only numbered
    rising: str = ""  # a clause that says where a loss rises along its row, if any does

    @property
    def is_reversed(self) -> bool:
        return bool(self.losses[:, 0].mean() < self.losses[:, -1].mean())

    def __getitem__(self, rows: Ints | slice) -> "LossTable":
        sizes = None if self.sizes is None else self.sizes[rows]
        return replace(self, losses=self.losses[rows], sizes=sizes)


def column_name(names: tuple[str, ...] | list[str], position: int) -> str:
    """
    >>> column_name(["0.9", "0.5"], 1), column_name([], 1)
    ('column “0.5”', 'column 1 (counted from 0)')
    """
    return f"column “{names[position]}”" if names else f"column {position} (counted from 0)"


@dataclass(frozen=True, eq=False)
class AsDrawn:
    """A generator's own object: a DataFrame of features, or the data of an experiment."""

    data: Any

    @property
    def size(self) -> int:
        return self.data.size

    def __getitem__(self, rows: Ints | slice) -> "AsDrawn":
        return AsDrawn(self.data.iloc[rows])


# An array holds a generator's features, or saved probabilities, predictions or scores.
RowData = Array | RawFeatures | LossTable | AsDrawn


MAX_CLASSES = 10_000
FEWEST_GROUPS = 20  # an id with fewer values is an ordinary category
MAX_VALUES = 500_000_000  # rows × columns of one data set
# A file's weights have the mean 1 and are multiples of this, so that their sums do not round.
WEIGHT_STEP = 2**-20

# What a source can offer, and what a model or a method can need of it.
FEATURES, DISTRIBUTION, CLASSES = "features", "true distribution", "classes"
SAVED, SUBGROUPS, REFIT = "saved outputs", "subgroups", "refitting"
WEIGHTS, WEIGHT_COLUMN = "weights", "a column of weights"
COVARIATES = "subgroups, or features beside saved outputs"

ROW, GROUP = "row", "group"  # the units that a split deals; a source of groups offers them
TIME = "time"  # offered by a source of rows in time order
CUTOFF, HORIZON = "cutoff", "horizon"  # keys of [split], which say when those were predicted
TEST_FILE = "test_file"  # offered by a source of two files
SIZES = "sizes"  # offered by a table of losses that says what each choice costs
RESAMPLE = "resample"  # a key of [split]

Index = Ints | slice


@dataclass(frozen=True)
class Column:
    """A column that sorts rows into named groups, such as the classes."""

    codes: Ints  # each row's position in `names`
    names: tuple[str, ...]

    def take(self, index: Index) -> "Column":
        return Column(self.codes[index], self.names)


@dataclass(frozen=True, eq=False)
class Rows(Memo):
    x: RowData | None  # narrowed by `array`, `table`, `loss_table` or `as_drawn`
    y: Array  # numbers, or positions in `classes`
    classes: tuple[str, ...] = ()
    features: RawFeatures | None = field(default=None, kw_only=True)  # beside saved outputs
    in_random_order: bool = False
    # A generator may know the distribution of y, as a function of `condition`. After a shift, the
    # test rows have one of their own, and `weights` holds the ratios of the test density to the
    # calibration density: (rows, 1) by row, or (rows, K) by label.
    distribution: Callable[[Any], Any] | None = None
    test_distribution: Callable[[Any], Any] | None = None
    weights: Floats | None = None
    weighted: bool = False  # the test rows are not shifted, and count by their weights instead
    groups: Ints | None = None  # numbered from 0; the rows of one are dealt together
    times: Ints | None = None  # rising, and equal for rows with one time stamp
    # When each row was predicted, on the scale of `times`: 2.5 lies between the stamps 2 and 3.
    cutoffs: Array | None = None
    stamps: Array | None = None  # a file's text for each value of `times`, as compact bytes
    moments: Floats | None = None  # the same as numbers, which can be compared with a later file's
    subgroups: Mapping[str, Column] = field(default_factory=dict)  # by the name of their column
    combinations: Column | None = None  # of the values of all those columns
    sample: Sample | None = None  # of a whole file
    second: SecondFile | None = None  # its rows or groups are the last ones
    schema: Schema | None = None  # of the file that they were read from
    hints: Hints = field(default_factory=Hints)
    horizon_column: str = ""  # the key in `subgroups`, if forecasts have several horizons
    digest: int = 0  # of all that a user's generator drew, to notice seeds that repeat
    places: Ints | None = None  # of the rows in that draw, if its distribution is known
    limits: Limits = NO_LIMITS
    alphas: tuple[float, ...] = ()  # of a file's quantiles: the intervals that are scored together
    plotted: Bools | None = None  # of those in time order, one series at one horizon
    rivals: Mapping[str, Array] = field(default_factory=dict)  # the `x` of each model in a file

    def __len__(self) -> int:
        return len(self.y)

    @property
    def array(self) -> Array:
        assert isinstance(self.x, np.ndarray)
        return self.x

    @property
    def table(self) -> RawFeatures:
        assert isinstance(self.x, RawFeatures)
        return self.x

    @property
    def loss_table(self) -> LossTable:
        assert isinstance(self.x, LossTable)
        return self.x

    @property
    def as_drawn(self) -> Any:
        """What a generator gave, to be passed on to an estimator or to a user's method."""
        return self.x.data if isinstance(self.x, AsDrawn) else self.array

    @property
    def condition(self) -> Array:
        """What `distribution` takes: a built-in generator's x, or the places of a user's rows."""
        return self.array if self.places is None else self.places

    def points(self, dimensions: int) -> Array | None:
        """The features, if they are just so many numbers, and so can place the rows in a plot."""
        if isinstance(x := self.x, RawFeatures):
            return x.values if x.values.shape[1] == x.numeric == dimensions else None
        x = np.asarray(self.as_drawn)
        return x if x.shape[1:] == (dimensions,) and x.dtype.kind in "fiu" else None

    @property
    def kinds(self) -> tuple[str, ...]:
        """Of saved predictions, such as "point" and "q0.05"."""
        return self.array.dtype.names or ()

    @property
    def horizons(self) -> Column | None:
        return self.subgroups.get(self.horizon_column)

    @property
    def test_weights(self) -> Floats | None:
        """How much each row counts when it is tested, unless all count the same."""
        return self.weights[:, 0] if self.weighted and self.weights is not None else None

    def take(self, index: Index) -> "Rows":
        return replace(
            self,
            x=None if self.x is None else self.x[index],
            y=self.y[index],
            features=None if self.features is None else self.features[index],
            weights=None if self.weights is None else self.weights[index],
            groups=None if self.groups is None else self.groups[index],
            times=None if self.times is None else self.times[index],
            cutoffs=None if self.cutoffs is None else self.cutoffs[index],
            subgroups={name: column.take(index) for name, column in self.subgroups.items()},
            combinations=self.combinations and self.combinations.take(index),
            places=None if self.places is None else self.places[index],
            plotted=None if self.plotted is None else self.plotted[index],
            rivals={name: x[index] for name, x in self.rivals.items()},
        )


def names_of_labels(labels: Array) -> tuple[str, ...]:
    return tuple(str(label).removesuffix(".0") for label in labels.tolist())


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows of {columns:,} values are past the limit of {MAX_VALUES:,} values. "
            "Use fewer rows."
        )


def check_classes(columns: int, name: str) -> None:
    if columns > MAX_CLASSES:
        raise InputError(f"{name} has {columns:,} classes; the limit is {MAX_CLASSES:,}.")
