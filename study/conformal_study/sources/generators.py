"""Built-in classification generators, which know their own P(y | x)."""

from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from ..core.arrays import Floats, Ints
from ..core.claims import COVARIATE_SHIFT, LABEL_SHIFT
from ..core.draw import Sizes
from ..core.errors import InputError
from ..core.parameters import NonNegative, Positive, Share
from ..core.probabilities import softmax
from ..core.rows import DISTRIBUTION, FEATURES, MAX_CLASSES, WEIGHTS, Rows, check_size
from ..core.source import Source
from ..core.streams import Streams
from .mixture import Mixture, on_circle, pull_weights

ClassCount = Annotated[int, Ge(2), Le(MAX_CLASSES)]
RowCount = Annotated[int, Gt(0)]
Sigma = Annotated[float, Ge(1e-6), Le(1e6)]
KNOWN = frozenset({FEATURES, DISTRIBUTION})  # what a built-in generator offers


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
    make = partial(_from_mixture, mixture, tested if shift else None, covariate_shift)
    description = f"{rows:,} fresh rows per seed from {classes:,} Gaussians on the unit circle"
    if not shift:
        return Source(rows, make, description, KNOWN)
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
    return Source(rows, partial(_from_mixture, mixture, None, 0.0), description, KNOWN)


def many_classes(
    *, classes: ClassCount = 100, rows: RowCount = 4000, signal: NonNegative = 0.5
) -> Source:
    """One standard normal feature per class, and P(y | x) = softmax(signal · x)."""
    check_size(rows, classes)
    description = f"{rows:,} fresh rows per seed of {classes:,} classes with normal logits"
    return Source(rows, partial(_from_softmax, rows, classes, signal), description, KNOWN)


def labels_from(p: Floats, rng: np.random.Generator) -> Ints:
    return (np.cumsum(p[:, :-1], axis=1) <= rng.random((len(p), 1))).sum(axis=1)


def _from_mixture(
    mixture: Mixture, shifted: Mixture | None, pull: float, sizes: Sizes, streams: Streams
) -> Rows:
    """The last rows are the test rows, and come from the `shifted` mixture if there is one."""
    rng, names = streams("data"), _class_names(len(mixture.priors))
    x, y = mixture.sample(rng, sizes.train + sizes.calibration + sizes.test)
    if shifted is None:
        return Rows(x, y, names, True, mixture.posterior)
    x[-sizes.test :], y[-sizes.test :] = shifted.sample(rng, sizes.test)
    by_label = np.broadcast_to(shifted.priors / mixture.priors, (len(y), len(names)))
    weights = pull_weights(x, pull)[:, None] if pull else by_label
    return Rows(x, y, names, True, mixture.posterior, shifted.posterior, weights)


def _from_softmax(rows: int, classes: int, signal: float, sizes: Sizes, streams: Streams) -> Rows:
    rng, posterior = streams("data"), partial(_scaled_softmax, signal)
    x = rng.standard_normal((rows, classes))
    return Rows(x, labels_from(posterior(x), rng), _class_names(classes), True, posterior)


def _scaled_softmax(signal: float, x: Floats) -> Floats:
    return softmax(signal * x)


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
