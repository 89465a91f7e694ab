"""What all refitting methods share: the folds, the fits, and the levels that they guarantee.

They use the training and the calibration rows together, n in all. Each fit is made once in a
seed, for all methods and alphas.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from ..core.arrays import Ints
from ..core.draw import Draw, Sizes
from ..core.method import Trial
from ..core.rank_rule import as_typed, rank

Folds = Annotated[int, Ge(2)]


def fold_count(trial: Trial[Any], folds: int) -> int:
    """There are never more folds than rows or groups, so CV+ then shares the jackknife's fits."""
    return min(folds, int(trial.draw.once(_units).max()) + 1)


def fold_of_rows(draw: Draw, folds: int) -> Ints:
    """Random, never stratified, and with each group whole in one fold."""
    units = draw.once(_units)
    return (draw.streams[0]("folds").permutation(units.max() + 1) % folds)[units]


def _units(draw: Draw) -> Ints:
    groups = draw.known.groups
    return (
        np.arange(len(draw.known)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )


def fold_trials(trial: Trial[Any], folds: int) -> Iterator[tuple[Ints, Trial[Any]]]:
    """Each fold's rows, and a fit without them, which holds out those and then the test rows."""
    draw, fold = trial.draw, fold_of_rows(trial.draw, folds)
    tested = np.arange(len(draw.known), len(draw.dealt))
    for number in range(folds):
        own = np.flatnonzero(fold == number)
        train = draw.known.take(np.flatnonzero(fold != number))
        held = draw.dealt.take(np.concatenate([own, tested]))
        calibration, test = np.split(np.arange(len(held))[None], [len(own)], axis=1)
        fitted = trial.model.fit(train, draw.streams[0])(held)
        of_fold = Draw(train, held, calibration, test, draw.streams)
        yield own, Trial(of_fold, trial.model, fitted, trial.offers)


def twice_alpha(alpha: float, sizes: Sizes) -> float:
    """1 − 2α, which the jackknife+ guarantees."""
    return max(0.0, float(1 - 2 * as_typed(alpha)))


def cross_level(folds: int, alpha: float, sizes: Sizes) -> float:
    """What CV+ guarantees. The bound for equal folds is that of Barber et al. (2021)."""
    n = sizes.train + sizes.calibration
    f = Fraction(min(folds, n))
    if n % f:
        level = 1 - (2 * (n + 1 - rank(n, alpha)) + f - 2) / (n + f)
    else:
        level = 1 - 2 * as_typed(alpha) - min(2 * (1 - 1 / f) / (n / f + 1), (1 - f / n) / (f + 1))
    return min(1.0, max(0.0, float(level)))
