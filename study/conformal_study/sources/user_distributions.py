"""The true distribution of a user's generator, `distribution(x, **parameters)`.

It is called once on all rows of a draw, and the parts of a split look theirs up by `Rows.places`.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats, Ints, unmasked
from ..core.errors import InputError, listing
from ..core.probabilities import ROUNDING, UNTOUCHED_WITHIN
from ..core.rows import Rows, names_of_labels
from ..core.schema import Hints
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference

_EDGES = (1e-9, 0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)  # of the bins of probabilities
_FALSE_REFUSAL = 1e-9  # the most that a right distribution of independent rows risks


@dataclass(frozen=True)
class UsersDistribution:
    reference: Reference
    keywords: Arguments

    @classmethod
    def of(cls, reference: Reference, offered: Mapping[str, Any]) -> "UsersDistribution":
        named = Arguments({key: own for key, own in offered.items() if reference.accepts(key)})
        reference.check_call(("x",), named)
        return cls(reference, named)

    def added_to(self, rows: Rows, x: Any) -> Rows:
        """`x` holds the features as they were drawn, with any rows that a reader has left out."""
        output = self.reference.target(deepcopy(x), **self.keywords)
        rows = replace(rows, places=np.arange(len(x))) if rows.places is None else rows
        add = _with_probabilities if rows.classes else _with_law
        return add(rows, output, len(x), self.reference.name)

    def check(self, rows: Rows) -> None:
        """Refuse labels that it rules out, by Chernoff's bound on how many fall in each bin."""
        from scipy.special import kl_div

        assert rows.distribution
        truth, name = rows.distribution(rows.condition), self.reference.name
        if not rows.classes and _mass_at(rows.y, truth) > 0.001:
            raise InputError(
                f"{name} returns a discrete distribution, but data.distribution must be continuous "
                "for a regression. Whether a bound includes a value would depend on rounding."
            )
        if rows.groups is not None or rows.times is not None or rows.hints != Hints():
            return  # rows that depend on each other can stray much further by chance
        found, expected = (_class_counts if rows.classes else _level_counts)(rows.y, truth)
        worst = (surprise := kl_div(found, expected)).argmax()
        if surprise[worst] > np.log(2 * len(found) / _FALSE_REFUSAL):
            raise InputError(
                f"{name} does not match the generator: in one draw, {found[worst]:,.0f} labels lie "
                f"where it expects {expected[worst]:,.0f}. Check its formula and the order of any "
                "columns. If rows depend on each other, name their column with --group or --time."
            )


def _with_probabilities(rows: Rows, output: Any, count: int, name: str) -> Rows:
    """Each column is a class, also in a draw that has no row of it."""
    p = unmasked(output)
    if p.ndim != 2 or len(p) != count:
        raise InputError(
            f"{name} must return a row of class probabilities for each of the {count:,} rows, but "
            f"its output has the shape {p.shape}."
        )
    p = p.astype(float)
    valid = (p.min(axis=1) >= -ROUNDING) & (np.abs(p.sum(axis=1) - 1) <= UNTOUCHED_WITHIN)
    if not valid.all():
        raise InputError(
            f"{name} must return probabilities that are not negative and sum to 1, but its row "
            f"{valid.argmin()} is {listing(p[valid.argmin()].round(6), 6)}."
        )
    is_boolean = rows.classes == ("False", "True") and p.shape[1] == 2
    unnamed = [False, True] if is_boolean else range(p.shape[1])
    labels, order = np.unique(list(getattr(output, "columns", unnamed)), return_index=True)
    if len(labels) < p.shape[1]:
        raise InputError(f"{name} returns several columns of the same name.")
    columns = {label: column for column, label in enumerate(names_of_labels(labels))}
    if lacking := [label for label in rows.classes if label not in columns]:
        raise InputError(
            f"{name} has no column for the class {lacking[0]}, but only for {listing(columns)}. "
            "The columns of an array are the classes 0, 1, 2 and so on. For other labels, return "
            "a DataFrame whose columns are named after them."
        )
    y = np.array([columns[label] for label in rows.classes])[rows.y]
    look_up = partial(np.maximum(p, 0).take(order, axis=1).take, axis=0)
    return replace(rows, y=y, classes=tuple(columns), distribution=look_up)


def _with_law(rows: Rows, law: Any, count: int, name: str) -> Rows:
    if not all(hasattr(law, method) for method in ("cdf", "ppf", "mean", "std")):
        raise InputError(
            f"For a regression, {name} must return a distribution such as scipy.stats.norm(mean, "
            f"sd), with the methods cdf, ppf, mean and std. It returns a {type(law).__name__}."
        )
    if (shape := np.shape(at_zero := law.cdf(0.0))) not in ((), (count,)):
        raise InputError(f"{name} must give parameters of the shape ({count},), not {shape}.")
    if np.isnan(at_zero).any():
        raise InputError(f"{name} gives a parameter that is NaN or invalid, such as a scale of 0.")
    return replace(rows, distribution=partial(_LawOfRows, law, count))


@dataclass(frozen=True)
class _LawOfRows:
    """A `Conditional` of some of the `count` rows that the `law` speaks of."""

    law: Any
    count: int
    places: Ints

    @property
    def mean(self) -> Floats:
        return self._own(self.law.mean(), "mean")

    @property
    def scale(self) -> Floats:
        return self._own(self.law.std(), "standard deviation")

    def quantile(self, level: float) -> Floats:
        return self._own(self.law.ppf(level), "quantile")

    def cdf(self, y: Floats) -> Floats:
        of_all = np.zeros((*y.shape[:-1], self.count))
        of_all[..., self.places] = y
        return np.asarray(self.law.cdf(of_all))[..., self.places]

    def _own(self, values: Any, what: str) -> Floats:
        if not np.isfinite(values).all():
            raise InputError(f"Model 'oracle' needs a true distribution with a finite {what}.")
        return np.broadcast_to(values, self.count)[self.places]


def _mass_at(y: Floats, truth: _LawOfRows) -> float:
    return float(np.mean(truth.cdf(y) - truth.cdf(y - 16 * np.spacing(np.abs(y) + 1e-9))))


def _level_counts(y: Floats, truth: _LawOfRows) -> Array:
    """The labels found and expected between some of their quantiles."""
    edges = [0, *_EDGES, 1]
    return np.array([np.histogram(truth.cdf(y).clip(0, 1), edges)[0], len(y) * np.diff(edges)])


def _class_counts(y: Ints, p: Floats) -> Array:
    """The labels found and expected by class and bin of its probability, and by either alone."""
    classes, counts = np.arange(p.shape[1]), np.zeros((2, p.shape[1], len(_EDGES) + 1))
    for table, amounts in zip(counts, (y[:, None] == classes, p), strict=True):
        np.add.at(table, (classes, np.digitize(p, _EDGES)), amounts)
    return np.hstack([counts.reshape(2, -1), counts.sum(axis=1), counts.sum(axis=2)])
