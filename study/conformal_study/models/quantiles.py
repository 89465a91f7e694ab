"""Conditional quantiles from each kind of regressor.

Each function fits what all levels share, and returns the predictions as a function of the level.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..core.arrays import Floats
from .estimators import Factory, predicted

AtLevel = Callable[[float], Floats]
FitQuantiles = Callable[[Factory, Any, Floats, Any], AtLevel]


def linear(make: Factory, x_train: Any, y_train: Floats, x: Any) -> AtLevel:
    """Quantile regression by its dual linear programme, which has one constraint per feature
    where the primal has one per row."""
    from scipy.optimize import linprog

    train, held = (np.column_stack([np.ones(len(part)), part]) for part in (x_train, x))
    # The solver's tolerances are absolute, so the label is centred and scaled.
    centre, unit = float(np.mean(y_train)), float(np.std(y_train)) or 1.0

    def at(level: float) -> Floats:
        totals = (1 - level) * train.sum(axis=0)
        dual = linprog(
            (centre - y_train) / unit,
            A_eq=train.T,
            b_eq=totals,
            bounds=(0, 1),
            options={"presolve": False},
        )
        if not dual.success:
            raise ValueError(f"quantile regression failed: {dual.message}")
        return centre + held @ -dual.eqlin.marginals * unit

    return at


def of_neighbours(make: Factory, x_train: Any, y_train: Floats, x: Any) -> AtLevel:
    nearest = make().fit(x_train, y_train).kneighbors(x, return_distance=False)
    return lambda level: np.quantile(y_train[nearest], level, axis=1)


def of_leaves(make: Factory, x_train: Any, y_train: Floats, x: Any) -> AtLevel:
    """The mean over trees of the quantile of the training rows in a row's leaf."""
    estimator = make().fit(x_train, y_train)
    trees = []
    for train, held in zip(estimator.apply(x_train).T, estimator.apply(x).T, strict=True):
        order = np.lexsort((y_train, train))
        first, stop = (np.searchsorted(train[order], held, side) for side in ("left", "right"))
        trees.append((y_train[order], first, stop - first))
    return lambda level: np.mean(
        [y[first + (level * count).astype(int)] for y, first, count in trees], axis=0
    )


def by_parameters(
    recipe: Mapping[str, Any], make: Factory, x_train: Any, y_train: Floats, x: Any
) -> AtLevel:
    """An estimator of its own for each level, with the parameters that `recipe` gives."""

    def at(level: float) -> Floats:
        estimator = make()
        estimator.set_params(**at_level(recipe, level))
        estimator.fit(x_train.copy(), y_train.copy())
        return predicted(estimator, x)

    return at


def at_level(recipe: Mapping[str, Any], level: float) -> dict[str, Any]:
    """The word "level" stands for the level: alone, or in text such as "Quantile:alpha=level"."""

    def filled(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return level if value == "level" else re.sub(r"\blevel\b", repr(level), value)

    return {key: filled(value) for key, value in recipe.items()}
