"""A user's generator: `draw(rng, rows, **parameters) -> (X, y)`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..parameters import checked
from ..streams import Streams, seed_globals
from ..usercode.reference import Reference, find_reference
from .generators import Rows
from .source import MAX_CLASSES, Draw, Source, check_size, in_order, shuffled
from .split import Sizes

DEFAULT_ROWS = 8000
# A generator's y, as the task needs it, and the names of its classes.
Encode = Callable[[Array], tuple[Array, tuple[str, ...]]]


def user_source(target: Any, parameters: Mapping[str, Any], encode: Encode) -> Source:
    keywords = dict(parameters)
    rows = checked(Rows, keywords.pop("rows"), "data.rows")
    check_size(rows, 1)
    reference = find_reference(target)
    reference.check_call(("rng", "rows"), keywords)
    return Source(
        rows,
        partial(_draw, reference, rows, keywords, encode),
        f"{rows:,} fresh rows per seed from {reference.name}",
        reference=reference,
    )


def encode_classes(y: Array) -> tuple[Array, tuple[str, ...]]:
    """The classes of a seed are those among all its rows, which favours no part of the split."""
    values, codes = np.unique(y, return_inverse=True)
    fractional = values.dtype.kind == "f" and bool(np.any(values != np.round(values)))
    if len(values) > MAX_CLASSES or (fractional and 2 * len(values) > len(y)):
        raise ValueError("y looks continuous; for intervals set data.regression = true")
    if len(values) < 2 or np.any(values != values):
        raise ValueError("y must hold at least two classes and no NaN")
    return codes, tuple(str(value).removesuffix(".0") for value in values.tolist())


def encode_numbers(y: Array) -> tuple[Array, tuple[str, ...]]:
    if not np.isfinite(y := y.astype(float)).all():
        raise ValueError("y must hold finite numbers")
    return y, ()


def _draw(
    reference: Reference,
    rows: int,
    keywords: Mapping[str, Any],
    encode: Encode,
    sizes: Sizes,
    seeds: Sequence[Streams],
) -> Draw:
    seed_globals(seeds[0].integer("data globals"))
    x, y = reference.target(seeds[0]("data"), rows, **keywords)
    x, y = x if hasattr(x, "iloc") else np.asarray(x), np.asarray(y)
    if x.ndim == 1:
        x = np.asarray(x)[:, None]
    if len(x) != rows or y.shape != (rows,):
        raise ValueError(f"asked for {rows} rows, got X of shape {x.shape} and y of {y.shape}")
    y, classes = encode(y)
    order = shuffled(rows, seeds[0])  # a generator may well return one class after another
    return in_order(x.take(order, axis=0), y[order], sizes, classes=classes)
