"""A one-dimensional curve with noise of a known law."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import unknown
from ..streams import Streams
from .generators import KNOWS_LAW, Rows, Sigma
from .source import Draw, Source, check_size, in_order
from .split import Sizes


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
class CurveLaw:
    """The law of Y at some values of x."""

    mean: Floats
    scale: Floats
    noise: Noise
    residual_sd: float  # of the training rows around the true mean

    def cdf(self, y: Floats) -> Floats:
        return self.noise.call("cdf", (y - self.mean) / self.scale)

    def quantile(self, level: float) -> Floats:
        return self.mean + self.scale * self.noise.call("ppf", level)


def curve(*, rows: Rows = 4000, noise: str = "growing", sigma: Sigma = 0.5) -> Source:
    """y = 3x + sin(2πx)/2 + sigma · noise, with x uniform on (0, 1)."""
    check_size(rows, 1)
    if noise not in NOISES:
        raise unknown("noise", noise, NOISES)
    description = f"{rows:,} fresh rows per seed of a curve with {noise} noise"
    return Source(rows, partial(_draw, rows, NOISES[noise], sigma), description, KNOWS_LAW)


def _draw(rows: int, noise: Noise, sigma: float, sizes: Sizes, seeds: Sequence[Streams]) -> Draw:
    rng = seeds[0]("data")
    x = rng.random(rows)
    mean, scale = 3 * x + np.sin(2 * np.pi * x) / 2, sigma * noise.scale(x)
    errors = scale * noise.call("rvs", size=rows, random_state=rng)

    def law(first: int) -> CurveLaw:
        return CurveLaw(mean[first:], scale[first:], noise, float(errors[: sizes.train].std()))

    return in_order(x[:, None], mean + errors, sizes, law=law(sizes.train), truth=law(-sizes.test))
