"""Conditional quantiles from each kind of regressor.

Each function fits what all levels share, and returns the predictions as a function of the level.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from .estimators import Factory, predicted

AtLevel = Callable[[float], Floats]
FitQuantiles = Callable[[Factory, Any, Floats, Any], AtLevel]
_ROWS_AT_ONCE = 256  # each may have a weight for every training row
_ROUNDING = 1e-9  # weights that sum to the level exactly are enough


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
    """Meinshausen's quantile forest, which pools the training labels in all of a row's leaves.

    Each tree has the same weight, which the rows of its leaf share.
    """
    from scipy.sparse import csr_array

    forest, order = make().fit(x_train, y_train), np.argsort(y_train)
    first_nodes = np.cumsum([0, *(tree.tree_.node_count for tree in forest.estimators_)])

    def in_leaves(leaves: Ints) -> Any:
        """From (rows, trees) to a sparse (rows, nodes of all trees), with 1 for a row's leaves."""
        nodes, starts = (leaves + first_nodes[:-1]).ravel(), np.arange(len(leaves) + 1)
        shape = len(leaves), first_nodes[-1]
        return csr_array((np.ones(leaves.size), nodes, starts * leaves.shape[1]), shape)

    members, held = in_leaves(forest.apply(x_train)[order]).T.tocsr(), in_leaves(forest.apply(x))
    sizes = np.diff(members.indptr)
    members.data /= np.repeat(sizes, sizes) * len(forest.estimators_)

    def at(level: float) -> Floats:
        places = []
        for start in range(0, held.shape[0], _ROWS_AT_ONCE):
            weights = (held[start : start + _ROWS_AT_ONCE] @ members).sorted_indices()
            # Each row's weights sum to 1, so one running sum serves all rows.
            reached = np.arange(weights.shape[0]) + level - _ROUNDING
            found = np.searchsorted(np.cumsum(weights.data), reached)
            places.append(weights.indices[found.clip(weights.indptr[:-1], weights.indptr[1:] - 1)])
        return y_train[order[np.concatenate(places)]]

    return at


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
