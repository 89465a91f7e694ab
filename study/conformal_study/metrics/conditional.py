"""Estimates of uneven coverage from the test rows alone, for data whose truth is unknown.

Both look at which rows are covered, and at features that involve neither the label nor `u`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.claims import COVERAGE, nominal
from ..core.quantity import HIGHER, LOWER, Quantity
from ..core.streams import Streams
from .measurement import Measurement, mean_over_rows, tested_groups
from .user_metrics import harmless

Locate = Callable[[Measurement], Any]  # of all held-out rows
# Of one seed's test rows. Their units are their groups, if they have any, and are never divided.
OfSeed = Callable[[Floats, Bools, Ints, float, Streams, Floats], float]
_FOLDS, _LEAF_ROWS = 5, 50
_DIRECTIONS, _SLAB_SHARE = 100, 0.1


def undercoverage_risk(features: Locate) -> Quantity:
    """In expectation it is a lower bound on `shortfall`, so 0 proves nothing."""
    meaning = "a cautious estimate of how far rows are covered too little"
    measure = partial(harmless, partial(_each_seed, _undercoverage_risk, features))
    return Quantity("ERT_under", measure, meaning, LOWER, on_request=True, is_share=False)


def worst_slab(features: Locate) -> Quantity:
    """The metric of Cauchois et al. (2021)."""
    meaning = "the coverage in the worst slice of the features that was found"
    measure = partial(harmless, partial(_each_seed, _worst_slab, features))
    return Quantity("worst_slab", measure, meaning, HIGHER, on_request=True, near=COVERAGE)


def _each_seed(metric: OfSeed, features: Locate, seen: Measurement) -> Floats:
    x, draw = np.asarray(features(seen), dtype=float), seen.trial.draw
    found = np.full(seen.outcome.tied.shape, np.nan)
    units = np.arange(seen.rows) if draw.held.groups is None else draw.once(tested_groups)
    if seen.rows < 2 * _FOLDS or units.max() + 1 < _FOLDS:
        return found
    for a, b in np.ndindex(found.shape):
        covered, target = seen.outcome.covered[a, b], nominal(float(seen.alphas[a]))
        weights = np.ones(seen.rows) if draw.test_weights is None else draw.test_weights[b]
        found[a, b] = metric(x[draw.test[b]], covered, units, target, draw.streams[b], weights)
    return found


def _undercoverage_risk(
    x: Floats, covered: Bools, units: Ints, target: float, streams: Streams, weights: Floats
) -> float:
    """A tree guesses from the other folds which rows are covered less than the target."""
    from sklearn.tree import DecisionTreeRegressor

    fold = (streams("ERT folds").permutation(units.max() + 1) % _FOLDS)[units]
    guess = np.empty(len(x))
    for own in (fold == number for number in range(_FOLDS)):
        tree = DecisionTreeRegressor(min_samples_leaf=_LEAF_ROWS, random_state=0)
        guess[own] = tree.fit(x[~own], covered[~own]).predict(x[own])
    return float(mean_over_rows((guess < target) * (target - covered), weights))


def _worst_slab(
    x: Floats, covered: Bools, units: Ints, target: float, streams: Streams, weights: Floats
) -> float:
    """A quarter of the units finds the slab. On those same ones, any method would look bad."""
    rng, count = streams("slabs"), int(units.max()) + 1
    turn = np.argsort(rng.permutation(count))[units]
    early = np.count_nonzero(turn < count // 4)
    finding, measuring = np.split(np.argsort(turn, kind="stable"), [int(early)])
    directions = rng.standard_normal((_DIRECTIONS, x.shape[1]))
    order = np.argsort(directions @ x[finding].T, axis=1)
    direction, start, stop = lowest_run(
        covered[finding][order], math.ceil(_SLAB_SHARE * len(finding))
    )
    along = x @ directions[direction]
    low, high = along[finding[order[direction, [start, stop - 1]]]]
    inside = measuring[(low <= along[measuring]) & (along[measuring] <= high)]
    return float(mean_over_rows(covered[inside], weights[inside]))


def lowest_run(flags: Bools, shortest: int) -> tuple[int, int, int]:
    """The row, start and stop of the run of at least `shortest` flags with the lowest mean.

    The run that minimises Σ(flag − λ) has a mean below λ if any has. Setting λ to that mean and
    repeating ends in a few passes (Dinkelbach's method).
    """
    sums = np.pad(np.cumsum(flags, axis=1), ((0, 0), (1, 0)))
    best, hits, length = (0, 0, flags.shape[1]), int(sums[0, -1]), flags.shape[1]
    while True:
        excess = sums * length - hits * np.arange(sums.shape[1])  # whole numbers, so it is exact
        gains = excess[:, shortest:] - np.maximum.accumulate(excess[:, :-shortest], axis=1)
        row, last_start = divmod(int(gains.argmin()), gains.shape[1])
        if gains[row, last_start] >= 0:
            return best
        start, stop = int(excess[row, : last_start + 1].argmax()), last_start + shortest
        best, hits, length = (
            (row, start, stop),
            int(sums[row, stop] - sums[row, start]),
            stop - start,
        )
