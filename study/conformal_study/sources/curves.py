"""A one-dimensional curve with noise of a known distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.draw import Sizes
from ..core.errors import unknown
from ..core.rows import Rows, check_size
from ..core.source import Source
from ..core.streams import Streams
from .generators import KNOWN, RowCount, Sigma


@dataclass(frozen=True)
class Noise:
    """A distribution of scipy.stats with mean 0 and variance 1, and its scale along x."""

    family: str
    arguments: tuple[float, ...]
    scale: Callable[[Floats], Floats] = np.ones_like

    def call(self, function: str, *values: Any, **options: Any) -> Floats:
        from scipy import stats

        return getattr(getattr(stats, self.family), function)(*values, *self.arguments, **options)


def _growing(x: Floats) -> Floats:
    return 0.1 + 1.8 * x


NOISES = {
    "constant": Noise("norm", ()),
    "growing": Noise("norm", (), _growing),
    "skewed": Noise("expon", (-1, 1)),
    "heavy-tailed": Noise("t", (3, 0, 3**-0.5)),
}


@dataclass(frozen=True)
class Conditional:
    """The distribution of y at some values of x."""

    mean: Floats
    scale: Floats
    noise: Noise

    def cdf(self, y: Floats) -> Floats:
        return self.noise.call("cdf", (y - self.mean) / self.scale)

    def quantile(self, level: float) -> Floats:
        return self.mean + self.scale * self.noise.call("ppf", level)


def curve(*, rows: RowCount = 4000, noise: str = "growing", sigma: Sigma = 0.5) -> Source:
    """y = 3x + sin(2πx)/2 + sigma · noise, with x uniform on (0, 1)."""
    check_size(rows, 1)
    if noise not in NOISES:
        raise unknown("noise", noise, NOISES)
    description = f"{rows:,} fresh rows per seed of a curve with {noise} noise"
    return Source(rows, partial(_from_curve, rows, NOISES[noise], sigma), description, KNOWN)


def _from_curve(rows: int, noise: Noise, sigma: float, sizes: Sizes, streams: Streams) -> Rows:
    rng, distribution = streams("data"), partial(_at, noise, sigma)
    true = distribution(x := rng.random((rows, 1)))
    y = true.mean + true.scale * noise.call("rvs", size=rows, random_state=rng)
    return Rows(x, y, in_random_order=True, distribution=distribution)


def _at(noise: Noise, sigma: float, features: Floats) -> Conditional:
    x = features[:, 0]
    return Conditional(3 * x + np.sin(2 * np.pi * x) / 2, sigma * noise.scale(x), noise)
