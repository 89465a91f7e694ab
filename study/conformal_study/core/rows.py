"""Rows of data, and the source that gives them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .arrays import Array, Floats, Ints
from .errors import InputError
from .memo import Memo
from .streams import Streams

if TYPE_CHECKING:
    from .draw import Sizes

MAX_CLASSES = 10_000
MAX_VALUES = 500_000_000  # rows × columns of one data set

# What a source can offer, and what a model or a method can need of it.
FEATURES, DISTRIBUTION, CLASSES = "features", "true distribution", "classes"
SAVED = "saved outputs"

Index = Ints | slice


@dataclass(frozen=True)
class Column:
    """A column that sorts rows into named groups, such as the classes."""

    codes: Ints  # each row's position in `names`
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rows(Memo):
    x: Any  # an array, a DataFrame, a Table, or a model's saved outputs
    y: Array  # numbers, or positions in `classes`
    classes: tuple[str, ...] = ()
    in_random_order: bool = False
    # Built-in generators know the distribution of y, as a function of x. After a shift, the
    # test rows have one of their own, and `weights` holds the ratios of the test density to the
    # calibration density: (rows, 1) by row, or (rows, K) by label.
    distribution: Callable[[Any], Any] | None = None
    test_distribution: Callable[[Any], Any] | None = None
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: Index) -> "Rows":
        x = getattr(self.x, "iloc", self.x)[index]
        weights = None if self.weights is None else self.weights[index]
        return replace(self, x=x, y=self.y[index], weights=weights)


@dataclass(frozen=True, eq=False)
class Source:
    rows: int
    make: Callable[["Sizes", Streams], Rows]  # a generator needs the sizes to shift the test rows
    description: str
    offers: frozenset[str] = frozenset({FEATURES})
    breaches: frozenset[str] = frozenset()
    fixed: Rows | None = None  # the rows, if every seed has the same ones

    @classmethod
    def of(cls, rows: Rows, description: str, offer: str = FEATURES) -> "Source":
        """The source of a file or a data set, whose rows every seed splits afresh."""
        return cls(len(rows), _Same(rows), description, frozenset({offer}), fixed=rows)


@dataclass(frozen=True)
class _Same:
    rows: Rows

    def __call__(self, sizes: "Sizes", streams: Streams) -> Rows:
        return self.rows


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows of {columns:,} values are past the limit of {MAX_VALUES:,} values. "
            "Use fewer rows."
        )


def check_classes(columns: int, name: str) -> None:
    if columns > MAX_CLASSES:
        raise InputError(f"{name} has {columns:,} classes; the limit is {MAX_CLASSES:,}.")
