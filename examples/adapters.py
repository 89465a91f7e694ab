"""MAPIE, crepes, nonconformist, TorchCP and puncc in the signature that studies and audits call.

    conformal-study audit examples/adapters.py:mapie_lac

Each adapter hands the library the saved predictions and returns its answer unchanged. It
imports its library when called, so you need only the one that you use.

`make test` installs MAPIE, crepes and nonconformist. Give each of the others its own environment,
with conformal-study in it. TorchCP needs PyTorch first. puncc asks for a NumPy older than 2, so
install it without its dependencies.

    pip install transformers torch_geometric setuptools wheel      # for TorchCP
    pip install --no-build-isolation --no-deps torchsort torchcp
    pip install --no-deps puncc tqdm                               # for puncc
"""

import warnings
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


def torchcp_sets(predictor_class, score, p_cal, y_cal, p_test, alpha, rng):
    """Go through `calibrate` and `predict`, as a network's output does. Both round to float32."""
    import torch

    predictor = predictor_class(score, torch.nn.Identity(), alpha=alpha, device="cpu")
    # TorchCP draws from PyTorch's global generator, which studies and audits do not seed.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        predictor.calibrate([(torch.tensor(p_cal), torch.tensor(y_cal))])
        return predictor.predict(torch.tensor(p_test)).numpy() == 1


def torchcp_saps(p_cal, y_cal, p_test, alpha, rng, randomized=True):
    from torchcp.classification.predictor import SplitPredictor
    from torchcp.classification.score import SAPS

    # By default a score takes logits and applies the softmax; ours are probabilities already.
    score = SAPS(score_type="identity", randomized=randomized)
    return torchcp_sets(SplitPredictor, score, p_cal, y_cal, p_test, alpha, rng)


torchcp_saps_deterministic = partial(torchcp_saps, randomized=False)


def torchcp_classwise(p_cal, y_cal, p_test, alpha, rng):
    from torchcp.classification.predictor import ClassConditionalPredictor
    from torchcp.classification.score import LAC

    score = LAC(score_type="identity")
    return torchcp_sets(ClassConditionalPredictor, score, p_cal, y_cal, p_test, alpha, rng)


def puncc_sets(method_class, p_cal, y_cal, p_test, alpha, **options):
    """puncc draws from NumPy's global generator, which studies and audits seed for each call."""
    from deel.puncc.api.prediction import IdPredictor

    classifier = method_class(IdPredictor(), train=False, **options)
    classifier.fit(X_calib=p_cal, y_calib=y_cal)
    _, label_lists = classifier.predict(p_test, alpha=alpha)
    sets = np.zeros(p_test.shape, dtype=bool)
    for row, labels in zip(sets, label_lists, strict=True):
        row[labels] = True
    return sets


def puncc_lac(p_cal, y_cal, p_test, alpha):
    from deel.puncc.classification import LAC

    return puncc_sets(LAC, p_cal, y_cal, p_test, alpha)


def puncc_aps(p_cal, y_cal, p_test, alpha, rand=True):
    from deel.puncc.classification import APS

    return puncc_sets(APS, p_cal, y_cal, p_test, alpha, rand=rand)


puncc_aps_deterministic = partial(puncc_aps, rand=False)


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


def mapie_conditional(prediction_cal, y_cal, prediction_test, alpha, x_cal, x_test):
    """Its threshold follows the columns of `x`, which must hold a constant. It needs cvxpy."""
    from mapie.conditional_conformal_prediction import ConditionalSplitConformalRegressor

    regressor = ConditionalSplitConformalRegressor(
        lambda rows: rows[:, 1:], PassthroughRegressor().fit(None), confidence_level=1 - alpha
    )
    regressor.conformalize(np.column_stack([prediction_cal, x_cal]), np.asarray(y_cal))
    return regressor.predict_interval(np.column_stack([prediction_test, x_test]))[1][:, :, 0]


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


def mapie_flags(score_cal, y_cal, score_test, alpha, risk="precision", **options):
    """MAPIE's binary controller, for scores between 0 and 1. `risk` may be "recall" or "fpr".

    Where it finds no threshold it refuses to predict, and we take the side that is safe.
    """
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda score: np.column_stack([1 - score, score]),
        risk,
        alpha if risk == "fpr" else 1 - alpha,
        **options,
    )
    with warnings.catch_warnings(action="ignore"):  # it warns of that, in many seeds
        controller.calibrate(score_cal, y_cal)
    if controller.best_predict_param is None:
        return np.full(len(score_test), risk == "recall")
    return controller.predict(score_test) == 1


def mapie_column(losses_cal, alpha, method="crc", **options):
    """MAPIE's multi-label controller, for losses that are the share of a row's labels left out.

    It takes probabilities and labels, so each row is turned into those that have its losses.
    The columns stand for thresholds that fall evenly to 0.
    """
    from mapie.risk_control import MultiLabelClassificationController

    thresholds = np.arange(losses_cal.shape[1]) / losses_cal.shape[1]
    counts = np.arange(1, 101)[:, None, None] * losses_cal
    labels = 1 + np.isclose(counts, counts.round()).all(axis=2).argmax(axis=0)
    kept = np.rint((1 - losses_cal) * labels[:, None])
    places = np.arange(labels.max())
    p = (kept[:, None, :] > places[:, None]).sum(axis=2) / len(thresholds) - 0.5 / len(thresholds)
    controller = MultiLabelClassificationController(
        lambda x: x,
        method=method,
        target_level=1 - alpha,
        confidence_level=0.9 if method == "rcps" else None,
        predict_params=thresholds,
        **options,
    )
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(p.clip(min=0), (places < labels[:, None]).astype(int))
    return len(thresholds) - 1 - int(np.searchsorted(thresholds, controller.best_predict_param[0]))
