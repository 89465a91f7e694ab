"""What a source is, and the draw that it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from ..streams import Streams
from ..usercode.reference import Reference
from .split import Sizes

MAX_CLASSES = 10_000
MAX_VALUES = 500_000_000  # rows × columns of one data set


@dataclass(frozen=True)
class Draw:
    """N held-out rows, and how each of B seeds splits them. B is 1 where a model is fitted."""

    x: Any
    y: Array
    calibration: Ints  # (B, n)
    test: Ints  # (B, m)
    classes: tuple[str, ...] = ()
    x_train: Any = None
    y_train: Any = None
    law: Any = None  # of Y given x at the held-out rows, as in training: what an oracle knows
    truth: Any = None  # the same at the test rows, after any shift
    weights: Floats | None = None  # test-to-calibration density ratios; broadcast to (N, K)


@dataclass(frozen=True, eq=False)
class Source:
    rows: int
    draw: Callable[[Sizes, Sequence[Streams]], Draw]
    description: str
    offers: frozenset[str] = frozenset({"features"})  # and "law", or "probabilities" alone
    shift: str = ""  # how the test rows differ from the calibration rows
    fixed: bool = False  # every seed splits the same rows
    pool: str = ""  # names a pool that needs no model, so that one draw serves many seeds
    reference: Reference | None = None


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows of {columns:,} values are past the limit of {MAX_VALUES:,} values. "
            "Use fewer rows."
        )


def check_classes(columns: int, name: str) -> None:
    if columns > MAX_CLASSES:
        raise InputError(f"{name} has {columns:,} classes; the limit is {MAX_CLASSES:,}.")


def shuffled(rows: int, streams: Streams) -> Ints:
    return streams("split").permutation(rows)


def in_order(x: Any, y: Array, sizes: Sizes, **known: Any) -> Draw:
    """Split rows that are in random order already: training first, test last."""
    trained = sizes.train + (sizes.calibration if sizes.leakage else 0)
    held = np.arange(sizes.calibration + sizes.test)[None]
    return Draw(
        x[sizes.train :],
        y[sizes.train :],
        held[:, : sizes.calibration],
        held[:, sizes.calibration :],
        x_train=x[:trained],
        y_train=y[:trained],
        **known,
    )
