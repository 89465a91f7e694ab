"""A user's generator, `draw(rng, rows, **parameters)`, which returns a pair or a DataFrame.

What it returns is read as a file of that task would be. Only `(X, y)` with no column named goes
to the models as it is.
"""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, unmasked
from ..core.claims import TIME_ORDER
from ..core.draw import Sizes
from ..core.errors import USER_FAULTS, InputError, describe
from ..core.parameters import Name, Names, checked, keywords_of
from ..core.rows import (
    DISTRIBUTION,
    MAX_CLASSES,
    ROW,
    TEST_FILE,
    WEIGHTS,
    AsDrawn,
    Rows,
    check_size,
    names_of_labels,
)
from ..core.source import Request, Source
from ..core.streams import Streams, globals_restored, seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .generators import RowCount
from .user_distributions import UsersDistribution

DEFAULT_ROWS = 8000
_DIGESTED_ROWS = 200
# The keys of [data] that speak of a generator's columns, with their types.
_COLUMN_KEYS = {"label": Name, "drop": Names, WEIGHTS: Name, "score": Name, "positive": Any}
_NO_LABEL = '{} returns a DataFrame, so name its column of labels under [data], as in label = "y".'
# A generator's y, as the task needs it, and the names of its classes.
Encode = Callable[[Array], tuple[Array, tuple[str, ...]]]


@dataclass(frozen=True)
class _Generator:
    reference: Reference
    rows: int
    keywords: Arguments
    truth: UsersDistribution | None

    def __call__(self, streams: Streams, purpose: str = "data") -> Any:
        seed_globals(streams.integer(f"{purpose} globals"))
        return self.reference.target(streams(purpose), self.rows, **self.keywords)

    def with_truth(self, rows: Rows, drawn: Any) -> Rows:
        return self.truth.added_to(rows, _features(drawn, rows)) if self.truth else rows

    def offering_truth(self, source: Source, rows: Rows, drawn: Any) -> Source:
        """Once it has been tried on the `rows` of a draw before the run."""
        if not self.truth:
            return source
        with _before_the_run(self.truth.reference, "give the distribution"):
            self.truth.check(self.with_truth(rows, drawn))
        return replace(source, offers=source.offers | {DISTRIBUTION})


@contextmanager
def _before_the_run(reference: Reference, job: str) -> Iterator[None]:
    try:
        with globals_restored(), reference.importable():
            yield
    except InputError:
        raise
    except USER_FAULTS as error:
        raise InputError(f"{reference.name} fails to {job}: {describe(error)}") from None


@dataclass(frozen=True)
class UsersSources:
    """How a task takes the generators of users."""

    read: Callable[..., Source]  # the task's source for a file
    returned: tuple[str, str]  # its keys for what is returned, and for the second of a pair
    encode: Encode | None = None  # if models take `(X, y)` as it is

    def __call__(
        self, reference: Reference, parameters: Mapping[str, Any], request: Request
    ) -> Source:
        keywords = Arguments(parameters)
        rows = checked(RowCount, keywords.pop("rows"), "data.rows")
        check_size(rows, 1)
        column_keys = [key for key in _COLUMN_KEYS if key in keywords_of(self.read)]
        for key in reference.parameters_after(2).keys() & {*column_keys, TEST_FILE, "regression"}:
            raise InputError(
                f"'{key}' is a reserved key of [data], so it is never passed to {reference.name}. "
                "Give that parameter another name."
            )
        if TEST_FILE in keywords:
            raise InputError("--test-file follows a first file, so it cannot go with a generator.")
        given = {key: keywords.pop(key, None) for key in column_keys}
        named = {
            key: checked(_COLUMN_KEYS[key], value, f"data.{key}")
            for key, value in given.items()
            if value is not None
        }
        for key in (k for k in ("score", "positive") if k in keywords and not reference.accepts(k)):
            raise InputError(f'data.{key} is for a generator of scores, so add task = "decisions".')
        reference.check_call(("rng", "rows"), keywords)
        offered = reference.defaults_after(2) | keywords | {"rows": rows}
        truth = request.distribution and UsersDistribution.of(request.distribution, offered)
        draw = _Generator(reference, rows, keywords, truth)
        if not self.encode or named or request.group or request.time or request.by:
            return self._with_columns(draw, named, request)
        description = f"{rows:,} fresh rows per seed from {reference.name}"
        source = Source(rows, partial(_fresh_pair, draw, self.encode), description)
        if not truth:
            return source
        with _before_the_run(reference, "draw its rows"):
            example = _as_they_are(draw, self.encode, drawn := draw(Streams(0, 0), "example"))
        return draw.offering_truth(source, example, drawn)

    def _with_columns(self, draw: _Generator, named: dict[str, Any], request: Request) -> Source:
        """One draw before the run settles what all seeds share, and gets the notices."""
        name = draw.reference.name
        with _before_the_run(draw.reference, "draw its rows"):
            drawn = draw(Streams(0, 0), "example")
        found = self._read(drawn, name, named, request)
        assert found.example is not None
        count, schema = len(found.example), found.example.schema

        def make(sizes: Sizes, streams: Streams) -> Rows:
            drawn = draw(streams)
            with warnings.catch_warnings(action="ignore"):
                source = self._read(drawn, name, named, replace(request, like=schema))
            rows = source.example
            assert rows is not None and rows.schema and schema
            if rows.schema.columns != schema.columns:
                raise ValueError("the generator must return the same columns in every seed")
            if source.unit == ROW and len(rows) != count:
                raise ValueError(f"expected {count} labelled rows in every seed, got {len(rows)}")
            numbers = getattr(rows.x, "values", getattr(rows.x, "losses", rows.x))
            return draw.with_truth(replace(rows, digest=_digest(numbers, rows.y)), drawn)

        columns = found.description.partition(";")[2]
        return replace(
            draw.offering_truth(found, found.example, drawn),
            make=make,
            description=f"{count:,} fresh rows per seed from {name}; in one draw:{columns}",
            breaches=found.breaches.union([] if found.example.times is None else [TIME_ORDER]),
        )

    def _read(self, drawn: Any, name: str, named: dict[str, Any], request: Request) -> Source:
        first, second = self.returned
        if isinstance(drawn, tuple | list) and len(drawn) == 2:
            if second in named:
                raise InputError(f"{name} returns its labels apart, so leave out data.label.")
            given = {first: drawn[0], second: drawn[1]}
        elif second != "label" or (second in named and hasattr(drawn, "columns")):
            given = {first: drawn}
        elif hasattr(drawn, "columns"):
            raise InputError(_NO_LABEL.format(name))
        else:
            raise InputError(f"{name} must return a DataFrame, or a pair that ends with y.")
        return self.read(request, **given, **named)


def encode_classes(y: Array) -> tuple[Array, tuple[str, ...]]:
    """The classes of a seed are those among all its rows, which favours no part of the split."""
    values, codes = np.unique(y, return_inverse=True)
    fractional = values.dtype.kind == "f" and bool(np.any(values != np.round(values)))
    if len(values) > MAX_CLASSES or (fractional and 2 * len(values) > len(y)):
        raise ValueError("y looks continuous; for intervals set data.regression = true")
    if len(values) < 2 or np.any(values != values):
        raise ValueError("y must hold at least two classes and no NaN")
    return codes, names_of_labels(values)


def encode_numbers(y: Array) -> tuple[Array, tuple[str, ...]]:
    if not np.isfinite(y := y.astype(float)).all():
        raise ValueError("y must hold finite numbers")
    return y, ()


def _fresh_pair(draw: _Generator, encode: Encode, sizes: Sizes, streams: Streams) -> Rows:
    drawn = draw(streams)
    return draw.with_truth(_as_they_are(draw, encode, drawn), drawn)


def _as_they_are(draw: _Generator, encode: Encode, drawn: Any) -> Rows:
    if hasattr(drawn, "columns"):
        raise InputError(_NO_LABEL.format(draw.reference.name))
    x, y = drawn
    x, y = x if hasattr(x, "iloc") else unmasked(x), unmasked(y)
    if x.ndim == 1:
        x = np.asarray(x)[:, None]
    if len(x) != (rows := draw.rows) or y.shape != (rows,):
        raise ValueError(f"asked for {rows} rows, got X of shape {x.shape} and y of {y.shape}")
    # They may well come class by class, so the split shuffles them.
    return Rows(AsDrawn(x) if hasattr(x, "iloc") else x, *encode(y), digest=_digest(x, y))


def _features(drawn: Any, rows: Rows) -> Any:
    """The first of a pair, or all columns but the label: also those that no model gets."""
    if not (rows.schema and hasattr(drawn, "columns")):
        return drawn[0]
    read_as = zip(drawn.columns, rows.schema.columns, strict=True)
    return drawn[[column for column, name in read_as if name != rows.schema.label]]


def _digest(x: Any, y: Array) -> int:
    """Of a sample of the rows. It is 0 unless they are continuous, since others may well repeat."""
    step = max(1, len(y) // _DIGESTED_ROWS)
    x = (
        x.iloc[::step].select_dtypes("number").to_numpy(float, na_value=0)
        if hasattr(x, "iloc")
        else x[::step]
    )
    parts = [part for part in (x, y[::step]) if part.dtype.kind in "biufSU"]
    if not any(part.dtype.kind == "f" and np.any(part > np.floor(part)) for part in parts):
        return 0
    digest = hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()
    return int.from_bytes(digest[:7]) + 1
