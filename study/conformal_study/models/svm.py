"""A support vector machine with probabilities, at the cost of one fit."""

import itertools
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ..core.arrays import Array, Bools, Floats

_BLOCK_VALUES = 50_000  # of the kernel at once, which so stays in the processor's cache


class CalibratedSVC(ClassifierMixin, BaseEstimator):
    """One SVC on 80% of the rows, and a logistic regression on its decisions for the others.

    This matches the log loss of libsvm's own probabilities, which need five more fits and which
    scikit-learn has deprecated.
    """

    def __init__(self, C: float = 1.0, kernel: str = "rbf", gamma: Any = "scale", degree: int = 3):
        self.C, self.kernel, self.gamma, self.degree = C, kernel, gamma, degree

    def fit(self, x: Any, y: Array) -> Self:
        if len(np.unique(y)) < 2:
            self.svc_, self.link_ = None, DummyClassifier().fit(x, y)
        else:
            x, (fitting, linking) = np.asarray(x, dtype=float), _two_parts(y)
            # Shrinking costs more than it saves on data of this size, and gives the same fit.
            parameters = self.get_params() | {
                "gamma": _gamma(self.gamma, x[fitting]),
                "shrinking": False,
            }
            self.svc_ = SVC(decision_function_shape="ovo", **parameters).fit(x[fitting], y[fitting])
            self.link_ = LogisticRegression(max_iter=1000).fit(
                self._decisions(x[linking]), y[linking]
            )
        self.classes_ = self.link_.classes_
        return self

    def predict_proba(self, x: Any) -> Floats:
        return self.link_.predict_proba(self._decisions(x))

    def _decisions(self, x: Any) -> Any:
        if self.svc_ is None:
            return x
        if self.kernel == "rbf":
            return rbf_decisions(self.svc_, np.asarray(x, dtype=float))
        return self.svc_.decision_function(np.asarray(x)).reshape(len(x), -1)


def _two_parts(y: Array) -> tuple[Bools, Bools]:
    """The first four fifths of the rows, and the last fifth.

    In time order, or by chance, a part may all but lack a class, and could then never predict it.
    Such a class is divided by itself, and its only row serves in both parts.
    """
    linking = np.arange(len(y)) >= len(y) * 4 // 5
    fitting = ~linking
    for label in np.unique(y):
        own = np.flatnonzero(y == label)
        if not 0.05 <= linking[own].mean() <= 0.8:
            places, cut = np.arange(len(own)), len(own) * 4 // 5
            fitting[own], linking[own] = places < max(cut, 1), places >= cut
    return fitting, linking


def _gamma(given: Any, x: Floats) -> Any:
    """The number that scikit-learn means by "scale" or "auto"."""
    if given == "scale":
        return 1 / (x.shape[1] * x.var()) if x.var() else 1.0
    return 1 / x.shape[1] if given == "auto" else given


def rbf_decisions(svc: SVC, x: Floats) -> Floats:
    """`svc.decision_function(x)` for each pair of classes, as matrix products in blocks of rows.

    libsvm takes one row and one support vector at a time, which is several times slower.
    """
    centre, root = svc.support_vectors_.mean(axis=0), np.sqrt(svc.gamma)
    a, b = (x - centre) * root, (svc.support_vectors_ - centre) * root
    # With these two more columns, one product gives −‖a − b‖².
    a = np.column_stack([2 * a, -(a * a).sum(axis=1), -np.ones(len(a))])
    b = np.column_stack([b, np.ones(len(b)), (b * b).sum(axis=1)])
    ends = np.cumsum(svc.n_support_)
    votes = np.empty((len(ends), len(ends) - 1, len(x)))  # of each class against each other one
    for own, (start, stop) in enumerate(itertools.pairwise([0, *ends])):
        step = max(1, _BLOCK_VALUES // max(1, stop - start))
        for first in range(0, len(x), step):
            kernel = b[start:stop] @ a[first : first + step].T
            weights = svc.dual_coef_[:, start:stop]
            votes[own, :, first : first + step] = weights @ np.exp(kernel, out=kernel)
    one, other = np.triu_indices(len(ends), 1)
    return (votes[one, other - 1] + votes[other, one]).T + svc.intercept_
