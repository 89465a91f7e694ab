"""Models that offer class probabilities."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..errors import unknown, warn
from ..methods.probabilities import check_probabilities
from ..methods.ranking import Ranking
from ..parameters import Positive, with_defaults
from ..sources.source import Draw
from ..streams import Streams
from .model import Factory, Model, check_estimator, named_estimator, seeded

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


def _oracle(draw: Draw, streams: Streams, *, temperature: Positive = 1.0) -> Ranking:
    """The true posterior: over-confident below temperature 1, under-confident above."""
    if temperature == 1:
        return Ranking(draw.law, draw.y)
    p = (draw.law / draw.law.max(axis=1, keepdims=True)) ** (1 / temperature)
    return Ranking(p / p.sum(axis=1, keepdims=True), draw.y)


def _saved(draw: Draw, streams: Streams) -> Ranking:
    return Ranking(draw.x, draw.y)


# These fit nothing, and need something else of the source than features.
UNFITTED: dict[str, tuple[Any, str]] = {
    "oracle": (_oracle, "law"),
    "saved": (_saved, "probabilities"),
}


def builtin_classifier(name: str, parameters: Mapping[str, Any]) -> Model:
    if name in UNFITTED:
        predict, needs = UNFITTED[name]
        values = with_defaults(predict, parameters, f"model '{name}'")
        return Model(partial(predict, **values), OFFERS, needs)
    if name not in ESTIMATORS:
        raise unknown("model", name, [*ESTIMATORS, *UNFITTED])
    return classifier(named_estimator(*ESTIMATORS[name], parameters), name)


def classifier(factory: Factory, name: str) -> Model:
    check_estimator(factory, name, "predict_proba")
    return Model(partial(_fit_and_predict, factory), OFFERS)


def _fit_and_predict(factory: Factory, draw: Draw, streams: Streams) -> Ranking:
    seen = np.flatnonzero(np.bincount(draw.y_train))
    p = np.zeros((len(draw.y), len(draw.classes)))
    if len(seen) == 1:  # most estimators refuse to fit one class
        p[:, seen] = 1
        return Ranking(p, draw.y)
    try:
        columns, predicted = _fitted_on(draw.y_train, seeded(factory, streams), draw)
    except ValueError:
        if seen[-1] == len(seen) - 1:
            raise
        # XGBoost refuses labels with a gap, such as 0, 1, 3. Other estimators keep the true
        # numbers, to which a parameter such as `class_weight` may refer.
        gapless = np.searchsorted(seen, draw.y_train)
        places, predicted = _fitted_on(gapless, seeded(factory, streams), draw)
        columns = seen[places]
    p[:, columns] = predicted
    return Ranking(p, draw.y)


def _fitted_on(labels: Array, estimator: Any, draw: Draw) -> tuple[Array, Floats]:
    """The labels that the fitted estimator knows, and its probabilities for them."""
    # Copies, because the other models of this seed see the same rows.
    estimator.fit(draw.x_train.copy(), labels.copy())
    known = np.asarray(getattr(estimator, "classes_", np.unique(labels)), dtype=np.intp)
    return known, _checked(estimator.predict_proba(draw.x.copy()), (len(draw.y), len(known)))


def _checked(output: Any, shape: tuple[int, int]) -> Floats:
    p, rescaled = check_probabilities(output, "The output of predict_proba")
    if p.shape != shape:
        raise ValueError(f"predict_proba gave shape {p.shape}, not {shape}")
    if rescaled:
        warn("Rows from predict_proba did not quite sum to 1 and were rescaled.")
    return p
