"""MAPIE, crepes and nonconformist in the signature that studies and audits call.

    conformal-study audit examples/adapters.py:mapie_lac

Each adapter hands the library the saved predictions and returns its answer unchanged.
"""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class Passthrough(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its probabilities, for libraries that want a model."""

    def fit(self, p, y=None):
        self.classes_, self.n_features_in_ = np.arange(p.shape[1]), p.shape[1]
        return self

    def predict_proba(self, p):
        return np.asarray(p)

    def predict(self, p):
        return np.argmax(p, axis=1)


def mapie(p_cal, y_cal, p_test, alpha, rng, score="lac", random_state=None, **options):
    from mapie.classification import SplitConformalClassifier

    classifier = SplitConformalClassifier(
        Passthrough().fit(p_cal),
        confidence_level=1 - alpha,
        conformity_score=score,
        random_state=int(rng.integers(2**31)) if random_state is None else random_state,
    )
    classifier.conformalize(p_cal, y_cal)
    return classifier.predict_set(p_test, conformity_score_params=options)[1][:, :, 0]


mapie_lac = partial(mapie, score="lac")
mapie_top_k = partial(mapie, score="top_k")
mapie_aps = partial(mapie, score="aps", include_last_label=True)
mapie_aps_without_last = partial(mapie, score="aps", include_last_label=False)
mapie_aps_randomized = partial(mapie, score="aps", include_last_label="randomized")


def crepes_classifier(p_cal, y_cal):
    from crepes import ConformalClassifier

    return ConformalClassifier().fit(1 - p_cal[np.arange(len(y_cal)), y_cal])


def crepes_lac(p_cal, y_cal, p_test, alpha, smoothing=False):
    classifier = crepes_classifier(p_cal, y_cal)
    return classifier.predict_set(1 - p_test, confidence=1 - alpha, smoothing=smoothing) == 1


crepes_smoothed = partial(crepes_lac, smoothing=True)


def nonconformist_p_values(p_cal, y_cal, p_test, smoothing=False):
    from nonconformist.base import ClassifierAdapter
    from nonconformist.icp import IcpClassifier
    from nonconformist.nc import ClassifierNc, InverseProbabilityErrFunc

    scorer = ClassifierNc(ClassifierAdapter(Passthrough()), InverseProbabilityErrFunc())
    classifier = IcpClassifier(scorer, smoothing=smoothing)
    classifier.calibrate(p_cal, y_cal)
    # It answers only for the classes that it was calibrated on.
    p_values = np.zeros(p_test.shape)
    p_values[:, classifier.classes] = classifier.predict(p_test)
    return p_values


def nonconformist_lac(p_cal, y_cal, p_test, alpha, smoothing=False):
    return nonconformist_p_values(p_cal, y_cal, p_test, smoothing) > alpha


nonconformist_smoothed = partial(nonconformist_lac, smoothing=True)


class PassthroughRegressor(RegressorMixin, BaseEstimator):
    def fit(self, x, y=None):
        self.n_features_in_ = 1
        return self

    def predict(self, x):
        return np.asarray(x)[:, 0]


def mapie_intervals(prediction_cal, y_cal, prediction_test, alpha):
    from mapie.regression import SplitConformalRegressor

    regressor = SplitConformalRegressor(
        PassthroughRegressor().fit(None), confidence_level=1 - alpha
    )
    regressor.conformalize(prediction_cal[:, None], y_cal)
    return regressor.predict_interval(prediction_test[:, None])[1][:, :, 0]


def crepes_intervals(prediction_cal, y_cal, prediction_test, alpha):
    from crepes import ConformalRegressor

    regressor = ConformalRegressor().fit(y_cal - prediction_cal)
    return regressor.predict_int(prediction_test, confidence=1 - alpha)


def mapie_cv_plus(estimator, x_train, y_train, x_test, alpha, folds=10, method="plus"):
    """A refitting method, which conformal-study knows by the names of its first five parameters.

    Study it with { name = "adapters:mapie_cv_plus", promise = "twice alpha" }. `folds` is a number,
    or any splitter of scikit-learn.
    """
    from mapie.regression import CrossConformalRegressor

    model = CrossConformalRegressor(estimator, confidence_level=1 - alpha, method=method, cv=folds)
    return model.fit_conformalize(x_train, y_train).predict_interval(x_test)[1][:, :, 0]
