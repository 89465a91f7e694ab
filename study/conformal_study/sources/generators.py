"""The built-in generators, which know the true distribution of their labels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt, Le

from ..core.arrays import Floats, Ints
from ..core.claims import COVARIATE_SHIFT, LABEL_SHIFT, TIME_ORDER
from ..core.draw import Sizes
from ..core.errors import InputError, unknown
from ..core.parameters import NonNegative, Positive, Share
from ..core.probabilities import softmax
from ..core.rows import DISTRIBUTION, FEATURES, GROUP, MAX_CLASSES, TIME, WEIGHTS, Rows, check_size
from ..core.source import Source
from ..core.streams import Streams

ClassCount = Annotated[int, Ge(2), Le(MAX_CLASSES)]
RowCount = Annotated[int, Gt(0)]
Sigma = Annotated[float, Ge(1e-6), Le(1e6)]
KNOWN = frozenset({FEATURES, DISTRIBUTION})  # what a built-in generator offers
_CHANGES = {
    "jump": "whose slope doubles halfway through the test steps",
    "drift": "whose noise triples over the test steps",
    "none": "that does not change",
}
_FEATURES = 5


@dataclass(frozen=True)
class Mixture:
    """G groups of K components each; the component's place in its group is the label."""

    centres: Floats  # (G, K, 2)
    sigmas: Floats  # (G, K)
    shares: Floats  # (G, K), summing to 1

    @property
    def priors(self) -> Floats:
        return self.shares.sum(axis=0)

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Floats, Ints]:
        uneven = self.shares.ravel() if np.ptp(self.shares) else None  # None draws much faster
        which = rng.choice(self.shares.size, rows, p=uneven)
        x = rng.standard_normal(2 * rows).view(complex)  # a point as one number is faster
        x *= self.sigmas.take(which)
        x += (self.centres @ [1, 1j]).take(which)
        labels = np.tile(np.arange(self.shares.shape[1]), len(self.shares))
        return x.view(float).reshape(rows, 2), labels.take(which)

    def draw(self, sizes: Sizes, streams: Streams) -> Rows:
        x, y = self.sample(streams("data"), sizes.train + sizes.calibration + sizes.test)
        return Rows(x, y, _class_names(len(self.priors)), True, self.posterior)

    def posterior(self, x: Floats) -> Floats:
        """P(y | x): (rows, K)."""
        centres, variances = self.centres[..., None], self.sigmas[..., None] ** 2
        distances = (x[:, 0] - centres[:, :, 0]) ** 2 + (x[:, 1] - centres[:, :, 1]) ** 2
        with np.errstate(divide="ignore"):
            logs = np.log(self.shares[..., None] / variances) - distances / (2 * variances)
        joint = np.exp(logs - logs.max(axis=(0, 1))).sum(axis=0)
        return np.ascontiguousarray((joint / joint.sum(axis=0)).T)

    def with_priors(self, priors: Floats) -> "Mixture":
        """A label shift: other class shares, the same law of x in each class."""
        return replace(self, shares=self.shares * priors / self.priors)

    def pulled_in(self, pull: float) -> "Mixture":
        """A covariate shift: the density times exp(−pull·‖x‖²/2), so P(y | x) stays."""
        shrink = 1 / (1 + pull * self.sigmas**2)
        logs = -pull * shrink * (self.centres**2).sum(axis=-1) / 2
        shares = self.shares * shrink * np.exp(logs - logs.max())
        centres = self.centres * shrink[..., None]
        return Mixture(centres, self.sigmas * np.sqrt(shrink), shares / shares.sum())


def on_circle(classes: int) -> Floats:
    angles = 2 * np.pi * np.arange(classes) / classes
    return np.column_stack([np.cos(angles), np.sin(angles)])


def gaussians(
    *,
    classes: ClassCount = 4,
    rows: RowCount = 8000,
    sigma: Sigma | list[Sigma] = 0.5,
    priors: list[Positive] | None = None,
    test_priors: list[NonNegative] | None = None,
    covariate_shift: Annotated[float, Ge(0), Le(100)] = 0.0,
) -> Source:
    """One Gaussian per class, the centres evenly spaced on the unit circle."""
    check_size(rows, classes)
    sigmas = _per_class("sigma", sigma, classes)
    mixture = Mixture(
        on_circle(classes)[None], sigmas[None], _shares("priors", priors, classes)[None]
    )
    tested, shift = mixture, ""
    if test_priors is not None and covariate_shift:
        raise InputError("Give data.test_priors or data.covariate_shift, not both.")
    if test_priors is not None:
        shifted = _shares("test_priors", test_priors, classes)
        if not np.allclose(shifted, mixture.priors, rtol=1e-12, atol=0):
            tested, shift = mixture.with_priors(shifted), LABEL_SHIFT
    elif covariate_shift:
        tested, shift = mixture.pulled_in(covariate_shift), COVARIATE_SHIFT
    description = f"{rows:,} fresh rows per seed from {classes:,} Gaussians on the unit circle"
    if not shift:
        return Source(rows, mixture.draw, description, KNOWN)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        """The last rows are the test rows."""
        rng, names = streams("data"), _class_names(classes)
        x, y = mixture.sample(rng, sizes.train + sizes.calibration + sizes.test)
        x[-sizes.test :], y[-sizes.test :] = tested.sample(rng, sizes.test)
        if covariate_shift:
            weights = np.exp(-covariate_shift * (x**2).sum(axis=1) / 2)[:, None]
        else:
            weights = np.broadcast_to(tested.priors / mixture.priors, (len(y), classes))
        return Rows(x, y, names, True, mixture.posterior, tested.posterior, weights)

    return Source(rows, make, description, KNOWN | {WEIGHTS}, frozenset([shift]))


def easy_hard(
    *,
    classes: ClassCount = 4,
    rows: RowCount = 8000,
    easy_sigma: Sigma = 0.35,
    hard_sigma: Sigma = 0.9,
    hard_share: Share = 0.3,
) -> Source:
    """Two rings of Gaussians side by side: tight on the left, overlapping on the right."""
    check_size(rows, 2 * classes)
    offset = np.array([1 + 1.5 * (easy_sigma + hard_sigma), 0])
    each = np.ones(classes)
    mixture = Mixture(
        np.stack([on_circle(classes) - offset, on_circle(classes) + offset]),
        np.outer([easy_sigma, hard_sigma], each),
        np.outer([1 - hard_share, hard_share], each / classes),
    )
    description = (
        f"{rows:,} fresh rows per seed of {classes:,} classes, {hard_share:.0%} of the rows "
        "in a hard group and the rest in an easy one"
    )
    return Source(rows, mixture.draw, description, KNOWN)


def many_classes(
    *, classes: ClassCount = 100, rows: RowCount = 4000, signal: NonNegative = 0.5
) -> Source:
    """One standard normal feature per class, and P(y | x) = softmax(signal · x)."""
    check_size(rows, classes)

    def posterior(x: Floats) -> Floats:
        return softmax(signal * x)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        rng = streams("data")
        x = rng.standard_normal((rows, classes))
        return Rows(x, labels_from(posterior(x), rng), _class_names(classes), True, posterior)

    description = f"{rows:,} fresh rows per seed of {classes:,} classes with normal logits"
    return Source(rows, make, description, KNOWN)


def labels_from(p: Floats, rng: np.random.Generator) -> Ints:
    return (np.cumsum(p[:, :-1], axis=1) <= rng.random((len(p), 1))).sum(axis=1)


def _class_names(classes: int) -> tuple[str, ...]:
    return tuple(map(str, range(classes)))


def _per_class(name: str, values: float | list[float], classes: int) -> Floats:
    if isinstance(values, list) and len(values) != classes:
        raise InputError(
            f"data.{name} has {len(values)} values for {classes} classes. Give one for each "
            "class; values to try in turn belong under [grid]."
        )
    return np.full(classes, values, dtype=float)


def _shares(name: str, weights: list[float] | None, classes: int) -> Floats:
    shares = _per_class(name, 1.0 if weights is None else weights, classes)
    if not shares.any():
        raise InputError(f"data.{name} cannot be all zero.")
    return shares / shares.sum()


@dataclass(frozen=True)
class Noise:
    """A distribution of scipy.stats with mean 0 and variance 1, and its scale along x."""

    family: str
    arguments: tuple[float, ...]
    scale: Callable[[Floats], Floats] = np.ones_like

    def call(self, function: str, *values: Any, **options: Any) -> Floats:
        from scipy import stats

        return getattr(getattr(stats, self.family), function)(*values, *self.arguments, **options)


NOISES = {
    "constant": Noise("norm", ()),
    "growing": Noise("norm", (), lambda x: 0.1 + 1.8 * x),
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
    law = NOISES[noise]

    def distribution(features: Floats) -> Conditional:
        x = features[:, 0]
        return Conditional(3 * x + np.sin(2 * np.pi * x) / 2, sigma * law.scale(x), law)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        rng = streams("data")
        true = distribution(x := rng.random((rows, 1)))
        y = true.mean + true.scale * law.call("rvs", size=rows, random_state=rng)
        return Rows(x, y, in_random_order=True, distribution=distribution)

    description = f"{rows:,} fresh rows per seed of a curve with {noise} noise"
    return Source(rows, make, description, KNOWN)


def least_squares(*, features: Annotated[int, Ge(1)] = 20, rows: RowCount = 200) -> Source:
    """y = x·β + noise, with standard normal x and noise, and a random β of length √10.

    With as many features as training rows, a least-squares fit is unstable (Barber et al. 2021).
    """
    check_size(rows, features)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        rng = streams("data")
        slopes = rng.standard_normal(features)
        slopes *= math.sqrt(10) / np.linalg.norm(slopes)
        x = rng.standard_normal((rows, features))
        y = x @ slopes + rng.standard_normal(rows)
        return Rows(x, y, in_random_order=True, distribution=partial(_on_plane, slopes))

    description = f"{rows:,} fresh rows per seed of a linear model with {features:,} features"
    return Source(rows, make, description, KNOWN)


def _on_plane(slopes: Floats, x: Floats) -> Conditional:
    return Conditional(x @ slopes, np.ones(len(x)), NOISES["constant"])


def series(*, change: Literal["jump", "drift", "none"] = "jump", rows: RowCount = 2700) -> Source:
    """y = 2x + noise in time order, with standard normal x and noise, until the `change`."""
    check_size(rows, 1)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        x, noise = streams("data").standard_normal((2, rows))
        elapsed = np.maximum(np.arange(1, rows + 1) - (rows - sizes.test), 0) / sizes.test
        slope = 2 + 2 * (change == "jump") * (elapsed > 0.5)
        scale = 1 + 2 * (change == "drift") * elapsed
        return Rows(x[:, None], slope * x + scale * noise, times=np.arange(rows))

    description = f"a fresh series of {rows:,} rows per seed, {_CHANGES[change]}"
    offers = frozenset({FEATURES, TIME})
    breaches = frozenset([] if change == "none" else [TIME_ORDER])
    return Source(rows, make, description, offers, breaches)


def subjects(*, subjects: RowCount = 200, uneven: bool = False) -> Source:
    """y = x₁ + b + noise, where x lies near the subject's own centre and b is its own offset.

    Each subject has 10 rows. If `uneven`, half have 18, and the others have 2 and a tripled offset.
    """
    check_size(18 * subjects, _FEATURES)

    def make(sizes: Sizes, streams: Streams) -> Rows:
        rng = streams("data")
        centres, offsets = rng.standard_normal((subjects, _FEATURES)), rng.standard_normal(subjects)
        rows = np.full(subjects, 10)
        if uneven:
            rare = rng.random(subjects) < 0.5
            rows, offsets = np.where(rare, 2, 18), np.where(rare, 3 * offsets, offsets)
        subject = np.repeat(np.arange(subjects), rows)
        x = centres[subject] + 0.1 * rng.standard_normal((len(subject), _FEATURES))
        y = x[:, 0] + offsets[subject] + 0.5 * rng.standard_normal(len(subject))
        return Rows(x, y, groups=subject)

    each = "2 or 18" if uneven else "10"
    description = f"{subjects:,} fresh subjects per seed, with {each} rows each"
    return Source(subjects, make, description, frozenset({FEATURES, GROUP}), unit=GROUP)
