"""Linear models with normal noise: one with many features, and one that changes over time."""

import math
from functools import partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from ..core.arrays import Floats
from ..core.claims import TIME_ORDER
from ..core.draw import Sizes
from ..core.rows import FEATURES, TIME, Rows, check_size
from ..core.source import Source
from ..core.streams import Streams
from .curves import NOISES, Conditional
from .generators import KNOWN, RowCount

_CHANGES = {
    "jump": "whose slope doubles halfway through the test steps",
    "drift": "whose noise triples over the test steps",
    "none": "that does not change",
}


def least_squares(*, features: Annotated[int, Ge(1)] = 20, rows: RowCount = 200) -> Source:
    """y = x·β + noise, with standard normal x and noise, and a random β of length √10.

    With as many features as training rows, a least-squares fit is unstable (Barber et al. 2021).
    """
    check_size(rows, features)
    description = f"{rows:,} fresh rows per seed of a linear model with {features:,} features"
    return Source(rows, partial(_from_plane, rows, features), description, KNOWN)


def _from_plane(rows: int, features: int, sizes: Sizes, streams: Streams) -> Rows:
    rng = streams("data")
    slopes = rng.standard_normal(features)
    slopes *= math.sqrt(10) / np.linalg.norm(slopes)
    x = rng.standard_normal((rows, features))
    y = x @ slopes + rng.standard_normal(rows)
    return Rows(x, y, in_random_order=True, distribution=partial(_on_plane, slopes))


def _on_plane(slopes: Floats, x: Floats) -> Conditional:
    return Conditional(x @ slopes, np.ones(len(x)), NOISES["constant"])


def series(*, change: Literal["jump", "drift", "none"] = "jump", rows: RowCount = 2700) -> Source:
    """y = 2x + noise in time order, with standard normal x and noise, until the `change`."""
    check_size(rows, 1)
    description = f"a fresh series of {rows:,} rows per seed, {_CHANGES[change]}"
    offers = frozenset({FEATURES, TIME})
    breaches = frozenset([] if change == "none" else [TIME_ORDER])
    return Source(rows, partial(_from_series, rows, change), description, offers, breaches)


def _from_series(rows: int, change: str, sizes: Sizes, streams: Streams) -> Rows:
    x, noise = streams("data").standard_normal((2, rows))
    elapsed = np.maximum(np.arange(1, rows + 1) - (rows - sizes.test), 0) / sizes.test
    slope = 2 + 2 * (change == "jump") * (elapsed > 0.5)
    scale = 1 + 2 * (change == "drift") * elapsed
    return Rows(x[:, None], slope * x + scale * noise, times=np.arange(rows))
