"""Models that offer class probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import unknown, warn
from ..core.method import Model
from ..core.parameters import Positive, with_defaults
from ..core.probabilities import Ranking, check_probabilities
from ..core.rows import DISTRIBUTION, SAVED, Rows
from ..core.streams import Streams
from ..usercode.reference import Reference
from .estimators import (
    Factory,
    check_estimator,
    frozen_parts,
    named_estimator,
    refuse_recoded_labels,
    seeded,
    user_estimator,
)
from .preparation import Features, estimator_model

OFFERS = frozenset({"probabilities"})

ESTIMATORS: dict[str, tuple[str, dict[str, Any]]] = {
    "logistic": ("sklearn.linear_model:LogisticRegression", {"max_iter": 1000}),
    "svm": ("conformal_study.models.svm:CalibratedSVC", {}),
    "knn": ("sklearn.neighbors:KNeighborsClassifier", {"n_neighbors": 15}),
    "forest": ("sklearn.ensemble:RandomForestClassifier", {}),
    # Early stopping stratifies, which fails on a class with one row.
    "boosting": ("sklearn.ensemble:HistGradientBoostingClassifier", {"early_stopping": False}),
    "naive-bayes": ("sklearn.naive_bayes:GaussianNB", {}),
}


def _oracle(rows: Rows, *, temperature: Positive = 1.0) -> Ranking:
    """The true posterior: over-confident below temperature 1, under-confident above."""
    assert rows.distribution
    p = rows.distribution(rows.condition)
    if temperature != 1:
        p = (p / p.max(axis=1, keepdims=True)) ** (1 / temperature)
        p /= p.sum(axis=1, keepdims=True)
    return Ranking(p, rows.y)


def _saved(rows: Rows) -> Ranking:
    return Ranking(rows.array, rows.y)


def builtin_classifier(name: str, parameters: Mapping[str, Any]) -> Model[Ranking]:
    if name == "oracle":
        values = with_defaults(_oracle, parameters, "model 'oracle'")
        oracle = partial(_oracle, **values)
        return Model(lambda train, streams: oracle, OFFERS, DISTRIBUTION, parameters=values)
    if name == "saved":
        with_defaults(_saved, parameters, "model 'saved'")
        return Model(lambda train, streams: _saved, OFFERS, SAVED)
    if name not in ESTIMATORS:
        raise unknown("model", name, [*ESTIMATORS, "oracle", "saved"])
    model = classifier(named_estimator(*ESTIMATORS[name], parameters), name)
    return replace(model, parameters=ESTIMATORS[name][1])


def user_classifier(
    reference: Reference, parameters: Mapping[str, Any], name: str
) -> Model[Ranking]:
    return classifier(user_estimator(reference, parameters), name, users=True)


def classifier(factory: Factory, name: str, users: bool = False) -> Model[Ranking]:
    check_estimator(factory, name, "predict_proba")
    fit = _fit_frozen if users and frozen_parts(factory()) else _fit
    return estimator_model(fit, factory, OFFERS, name if users else None)


def _fit_frozen(
    factory: Factory, features: Features, train: Rows, streams: Streams
) -> Callable[[Rows], Ranking]:
    """A generator's classes are known only in each seed."""
    refuse_recoded_labels(factory(), train.classes)
    return _fit(factory, features, train, streams)


def _fit(
    factory: Factory, features: Features, train: Rows, streams: Streams
) -> Callable[[Rows], Ranking]:
    seen = np.flatnonzero(np.bincount(train.y))
    if len(seen) == 1:  # most estimators refuse to fit one class
        return lambda rows: _ranking(rows, seen, np.ones((len(rows), 1)))
    x, prepare = features(train)

    def fitted_on(labels: Ints) -> tuple[Any, Ints]:
        """The estimator, and the label of each column of its probabilities."""
        estimator = seeded(factory, streams)
        estimator.fit(x.copy(), labels.copy())  # the other models of this seed see the same rows
        known = estimator.classes_ if hasattr(estimator, "classes_") else np.unique(labels)
        return estimator, np.asarray(known, dtype=np.intp)

    try:
        estimator, columns = fitted_on(train.y)
    except ValueError:
        if seen[-1] == len(seen) - 1:
            raise
        # XGBoost refuses labels with a gap, such as 0, 1, 3. Other estimators keep the true
        # numbers, to which a parameter such as `class_weight` may refer.
        estimator, places = fitted_on(np.searchsorted(seen, train.y))
        columns = seen[places]
    return lambda rows: _ranking(rows, columns, estimator.predict_proba(prepare(rows).copy()))


def _ranking(rows: Rows, columns: Ints, output: Any) -> Ranking:
    """A class that the training rows lack gets probability 0."""
    known, rescaled = check_probabilities(output, "The output of predict_proba")
    if known.shape != (shape := (len(rows), len(columns))):
        raise ValueError(f"predict_proba gave shape {known.shape}, not {shape}")
    if rescaled:
        warn("Rows from predict_proba did not quite sum to 1 and were rescaled.")
    p: Floats = np.zeros((len(rows), len(rows.classes)))
    p[:, columns] = known
    return Ranking(p, rows.y)
