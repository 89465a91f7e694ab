"""A support vector machine with probabilities, at the cost of one fit."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ..core.arrays import Array, Floats


class CalibratedSVC(ClassifierMixin, BaseEstimator):
    """One SVC on 80% of the rows, and a logistic regression on its decisions for the others.

    This matches the log loss of libsvm's own probabilities, which need five more fits and which
    scikit-learn has deprecated. The rows must be in random order.
    """

    def __init__(self, C: float = 1.0, kernel: str = "rbf", gamma: Any = "scale", degree: int = 3):
        self.C, self.kernel, self.gamma, self.degree = C, kernel, gamma, degree

    def fit(self, x: Any, y: Array) -> Self:
        cut = len(y) * 4 // 5
        if min(len(np.unique(y[:cut])), len(np.unique(y[cut:]))) < 2:
            self.svc_, self.link_ = None, DummyClassifier().fit(x, y)
        else:
            self.svc_ = SVC(decision_function_shape="ovo", **self.get_params()).fit(
                x[:cut], y[:cut]
            )
            self.link_ = LogisticRegression(max_iter=1000).fit(self._decisions(x[cut:]), y[cut:])
        self.classes_ = self.link_.classes_
        return self

    def predict_proba(self, x: Any) -> Floats:
        return self.link_.predict_proba(self._decisions(x))

    def _decisions(self, x: Any) -> Any:
        return x if self.svc_ is None else self.svc_.decision_function(x).reshape(len(x), -1)
