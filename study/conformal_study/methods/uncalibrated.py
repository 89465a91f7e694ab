"""Thresholds that promise nothing. They are here to be tested, not to be used."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats
from ..core.claims import nominal
from .calibration import Scored, constant, for_all_rows


def above_alpha(scored: Scored, alphas: Sequence[float]) -> Floats:
    """For the score −p: keeps the labels with p > α."""
    return constant(np.nextafter(np.negative(alphas), -np.inf), scored)


def below_nominal(scored: Scored, alphas: Sequence[float]) -> Floats:
    """Keeps the scores below 1 − α, with room for 0.7 + 0.2 < 0.9 in floating point."""
    return constant(np.nextafter([nominal(alpha) - 1e-6 for alpha in alphas], -np.inf), scored)


def interpolated(scored: Scored, alphas: Sequence[float]) -> Floats:
    """Keeps the scores below an interpolated quantile, and always a score of 0."""
    quantiles = np.quantile(scored.calibration, list(map(nominal, alphas)), axis=-1)
    return for_all_rows(np.maximum(np.nextafter(quantiles, -np.inf), 0))


def zero(scored: Scored, alphas: Sequence[float]) -> Floats:
    """Leaves an interval as the model gives it."""
    return constant(np.zeros(len(alphas)), scored)
