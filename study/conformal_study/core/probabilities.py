"""A classifier's probabilities: the one check that they pass, and each row's labels by rank."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Floats, Ints, unmasked
from .errors import InputError
from .memo import Memo

UNTOUCHED_WITHIN = 1e-5  # rescaling such rows would break their ties
RESCALED_WITHIN = 0.02
ROUNDING = 1e-9  # of a last column computed as one minus the others


def check_probabilities(
    values: ArrayLike, name: str, place: Callable[[int], str] = "row {}".format
) -> tuple[Floats, int]:
    """`values` as float64 rows that sum to 1, and the number of rows rescaled for that."""
    try:
        p = np.ascontiguousarray(unmasked(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if p.ndim != 2 or p.shape[1] == 0:
        raise InputError(f"{name} must have shape (rows, classes), not {p.shape}.")

    with np.errstate(invalid="ignore"):
        sums = np.einsum("ij->i", p)
    if not np.isfinite(sums).all():
        row = int(np.argmin(np.isfinite(sums)))
        raise InputError(f"{name}, {place(row)}: a value is missing (NaN) or infinite.")
    if p.min(initial=0) < 0:
        if p.min() < -ROUNDING:
            row = int(np.argmax(p.min(axis=1) < -ROUNDING))
            raise InputError(
                f"{name}, {place(row)}: {p[row].min():g} is no probability. These look like "
                "logits: pass --logits, or apply a softmax."
            )
        p = np.maximum(p, 0)

    excess = np.abs(sums - 1)
    if (far := excess > RESCALED_WITHIN + ROUNDING).any():
        row = int(np.argmax(far))
        cause = "A class's column may be missing, or they may have been saved with too few digits."
        if p.max() > 1 + RESCALED_WITHIN:
            cause = "Divide percentages by 100. For logits, pass --logits."
        raise InputError(
            f"{name}, {place(row)}: the probabilities sum to {sums[row]:g}, not 1. {cause}"
        )
    loose = excess > UNTOUCHED_WITHIN
    if loose.any():
        p = p / np.where(loose, sums, 1)[:, None]
    return p, int(loose.sum())


def rescaling_notice(rows: int) -> str:
    return f"{rows:,} rows of probabilities did not quite sum to 1 and were rescaled."


def softmax(logits: Floats) -> Floats:
    p = np.exp(logits - logits.max(axis=1, keepdims=True))
    return p / p.sum(axis=1, keepdims=True)


_BLOCK_VALUES = 60_000


@dataclass(frozen=True, eq=False)
class Ranking(Memo):
    """Probabilities `p` (N, K), ranked once. A label's place is its rank counted from 0."""

    p: Floats
    y: Ints | None = None
    bands: dict[Any, Any] = field(default_factory=dict)  # kept here by lengths.lengths_in_band

    @property
    def classes(self) -> int:
        return self.p.shape[1]

    @cached_property
    def _tables(self) -> "_Tables":
        return _Tables(self.p)

    def labels(self, rows: Ints, places: Ints) -> "Labels":
        return Labels(self._tables, rows, places)

    @cached_property
    def true(self) -> "Labels":
        """Each row's true label, placed by counting, which costs less than sorting."""
        assert self.y is not None
        rows, places = np.arange(len(self.p)), np.empty(len(self.p), np.intp)
        own, columns = self.p[rows, self.y][:, None], np.arange(self.classes)
        for block in _blocks(self.p):
            ahead = self.p[block] == own[block]
            ahead &= columns < self.y[block, None]
            ahead |= self.p[block] > own[block]
            places[block] = np.count_nonzero(ahead, axis=1)
        return self.labels(rows, places)

    def order(self, rows: Ints) -> Ints:
        """The columns of `rows` (m,), from the likeliest down: (m, K)."""
        return np.argsort(-self.p.take(rows, axis=0), axis=1, kind="stable")

    def every_label(self, rows: Ints) -> "Labels":
        """All labels of `rows` (m,), in column order: (m, K)."""
        order = self.order(rows)
        places = np.empty_like(order)
        places[np.arange(len(rows))[:, None], order] = np.arange(self.classes)
        return self.labels(rows[:, None], places)


@dataclass(frozen=True, eq=False)
class _Tables:
    """Each is (K, N). Sets end in the first few places, which so stay in the cache.

    Labels refer to these and not to the ranking that keeps them: in such a cycle, many seeds'
    tables would wait for the garbage collector.
    """

    p: Floats

    @cached_property
    def falling(self) -> Floats:
        table = np.empty(self.p.shape[::-1])
        for block in _blocks(self.p):
            table[::-1, block] = np.sort(self.p[block], axis=1).T
        return table

    @cached_property
    def below(self) -> Floats:
        """Summed from the smallest probability, which a sum from the top would round away."""
        return _sums_before(self.falling, range(len(self.falling))[::-1])

    @cached_property
    def above(self) -> Floats:
        return _sums_before(self.falling, range(len(self.falling)))


def _blocks(p: Floats) -> Iterator[slice]:
    """Rows in pieces that stay in the processor's cache."""
    step = max(1, _BLOCK_VALUES // p.shape[1])
    return (slice(start, start + step) for start in range(0, len(p), step))


def _sums_before(table: Floats, places: range) -> Floats:
    """For each place, the sum of those before it in `places`. np.cumsum is slow on this axis."""
    sums = np.empty_like(table)
    sums[places[0]] = 0
    for previous, place in itertools.pairwise(places):
        np.add(sums[previous], table[previous], out=sums[place])
    return sums


@dataclass(frozen=True, eq=False)
class Labels:
    """Some labels of some rows, as a score sees them. Each field is gathered on first use."""

    tables: _Tables
    rows: Ints
    places: Ints

    @cached_property
    def _flat(self) -> Ints:
        return self.places * len(self.tables.p) + self.rows

    @cached_property
    def p(self) -> Floats:
        return self.tables.falling.take(self._flat)

    @cached_property
    def above(self) -> Floats:
        """The mass ranked above the label."""
        return self.tables.above.take(self._flat)

    @cached_property
    def below(self) -> Floats:
        """The mass ranked below the label."""
        return self.tables.below.take(self._flat)

    @cached_property
    def rank(self) -> Floats:
        return np.broadcast_to(self.places + 1.0, self._flat.shape)

    @cached_property
    def top(self) -> Floats:
        """The row's largest probability."""
        return self.tables.falling[0, self.rows]

    @cached_property
    def rival(self) -> Floats:
        """The largest probability of another label."""
        return self.tables.falling[np.where(self.places == 0, 1, 0), self.rows]

    def of(self, rows: Ints) -> "Labels":
        """A selection from one label per row."""
        return cast(Labels, _Selection(self, rows))


class _Selection:
    """Gathers from the (N,) fields of its parent, which stay in cache as whole tables do not."""

    def __init__(self, parent: Labels, rows: Ints) -> None:
        self._parent, self._rows = parent, rows

    def __getattr__(self, name: str) -> Array:
        setattr(self, name, values := getattr(self._parent, name).take(self._rows))
        return values
