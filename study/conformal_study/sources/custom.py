"""A user's generator: `draw(rng, rows, **parameters) -> (X, y)`."""

import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, unmasked
from ..core.draw import Sizes
from ..core.parameters import checked
from ..core.rows import MAX_CLASSES, Drawn, Rows, check_size
from ..core.source import Source
from ..core.streams import Streams, seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .generators import RowCount

DEFAULT_ROWS = 8000
_DIGESTED_ROWS = 200
# A generator's y, as the task needs it, and the names of its classes.
Encode = Callable[[Array], tuple[Array, tuple[str, ...]]]


def user_source(encode: Encode, reference: Reference, parameters: Mapping[str, Any]) -> Source:
    keywords = Arguments(parameters)
    rows = checked(RowCount, keywords.pop("rows"), "data.rows")
    check_size(rows, 1)
    reference.check_call(("rng", "rows"), keywords)
    description = f"{rows:,} fresh rows per seed from {reference.name}"
    return Source(rows, partial(_generated, reference, rows, keywords, encode), description)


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


def _generated(
    reference: Reference,
    rows: int,
    keywords: Mapping[str, Any],
    encode: Encode,
    sizes: Sizes,
    streams: Streams,
) -> Rows:
    seed_globals(streams.integer("data globals"))
    x, y = reference.target(streams("data"), rows, **keywords)
    x, y = x if hasattr(x, "iloc") else unmasked(x), unmasked(y)
    if x.ndim == 1:
        x = np.asarray(x)[:, None]
    if len(x) != rows or y.shape != (rows,):
        raise ValueError(f"asked for {rows} rows, got X of shape {x.shape} and y of {y.shape}")
    # They may well come class by class, so the split shuffles them.
    return Rows(Drawn(x) if hasattr(x, "iloc") else x, *encode(y), digest=_digest(x, y))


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
