"""Conditional quantiles from each kind of built-in regressor.

Each function fits what all levels share, and returns the predictions as a function of the level.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats
from ..sources.source import Draw

AtLevel = Callable[[float], Floats]


def linear(estimator: Any, draw: Draw) -> AtLevel:
    """Quantile regression by its dual linear programme, which has one constraint per feature
    where the primal has one per row."""
    from scipy.optimize import linprog

    train, held = (np.column_stack([np.ones(len(x)), x]) for x in (draw.x_train, draw.x))
    # The solver's tolerances are absolute, so the label is centred and scaled.
    centre, unit = float(np.mean(draw.y_train)), float(np.std(draw.y_train)) or 1.0

    def at(level: float) -> Floats:
        totals = (1 - level) * train.sum(axis=0)
        dual = linprog(
            (centre - draw.y_train) / unit,
            A_eq=train.T,
            b_eq=totals,
            bounds=(0, 1),
            options={"presolve": False},
        )
        if not dual.success:
            raise ValueError(f"quantile regression failed: {dual.message}")
        return centre + held @ -dual.eqlin.marginals * unit

    return at


def of_neighbours(estimator: Any, draw: Draw) -> AtLevel:
    nearest = estimator.fit(draw.x_train, draw.y_train).kneighbors(draw.x, return_distance=False)
    return lambda level: np.quantile(draw.y_train[nearest], level, axis=1)


def of_leaves(estimator: Any, draw: Draw) -> AtLevel:
    """The mean over trees of the quantile of the training rows in a row's leaf."""
    estimator.fit(draw.x_train, draw.y_train)
    trees = []
    for train, held in zip(estimator.apply(draw.x_train).T, estimator.apply(draw.x).T, strict=True):
        order = np.lexsort((draw.y_train, train))
        first, stop = (np.searchsorted(train[order], held, side) for side in ("left", "right"))
        trees.append((draw.y_train[order], first, stop - first))
    return lambda level: np.mean(
        [y[first + (level * count).astype(int)] for y, first, count in trees], axis=0
    )


def by_loss(estimator: Any, draw: Draw) -> AtLevel:
    def at(level: float) -> Floats:
        estimator.set_params(loss="quantile", quantile=level)
        return estimator.fit(draw.x_train, draw.y_train).predict(draw.x)

    return at
