"""Estimators as their libraries make them, with any number of jobs."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from conformal_study.core.streams import Streams
from conformal_study.models.estimators import seeded
from conformal_study.models.quantiles import of_leaves
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingClassifier, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import LinearSVC
from support import run

SEARCH = """
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

class Noisy(GaussianNB):
    def fit(self, x, y):
        return super().fit(x + np.random.normal(size=x.shape), y)

def model(n_jobs):
    return GridSearchCV(Noisy(), {"var_smoothing": [1e-9, 1.0]}, cv=2, n_jobs=n_jobs)
"""


def numbers(**settings):
    rows = run(**{"seeds": 3, "methods": "aps", **settings}).replications
    assert set(rows.error) == {""}
    return rows.select_dtypes("number").to_numpy().tobytes()


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_n_jobs_of_an_estimator_moves_no_number(here, jobs):
    Path("searching.py").write_text(SEARCH)

    def models(n_jobs):
        forest = {"name": "forest", "n_estimators": 5, "n_jobs": n_jobs}
        return [{"name": "searching:model", "n_jobs": n_jobs}, forest]

    assert numbers(models=models(2), jobs=jobs) == numbers(models=models(1))


def test_pandas_output_leaves_a_table_study_as_it_is():
    class Indexing(GaussianNB):
        def fit(self, x, y):
            return super().fit(x[:, ::1], y)  # a DataFrame refuses this

    x = np.random.default_rng(0).normal(size=(300, 2))
    y = (x.sum(axis=1) > 0).astype(int)
    table = pd.DataFrame({"a": x[:, 0], "b": np.where(x[:, 1] > 0, "up", "down"), "y": y})
    settings = {"data": {"table": table, "label": "y"}, "models": ["svm", Indexing()]}
    with sklearn.config_context(transform_output="pandas"):
        found = numbers(**settings)
        assert sklearn.get_config()["transform_output"] == "pandas"
    assert found == numbers(**settings)


def test_a_pipeline_that_needs_pandas_output_gets_it_in_every_process():
    by_name = make_column_transformer(("passthrough", ["x0"]))
    model = make_pipeline(StandardScaler(), by_name, GaussianNB())
    with sklearn.config_context(transform_output="pandas"):
        assert numbers(models=model, jobs=2) == numbers(models=model)


def with_a_rare_class(rng, rows):
    """Class 1 has one row, so the training labels of many seeds are 0, 2 and 3."""
    y = np.r_[1, rng.choice([0, 2, 3], rows - 1)]
    return rng.normal(y[:, None], size=(rows, 2)), y


RARE = {"seeds": 8, "data": {"source": with_a_rare_class, "rows": 200}}


def test_an_estimator_that_refuses_a_gap_in_its_labels():
    refused = []

    class Gapless(GaussianNB):
        def fit(self, x, y):
            if y.max() >= len(set(y)):  # as XGBClassifier does
                refused.append(y)
                raise ValueError("Invalid classes inferred from unique values of `y`.")
            return super().fit(x, y)

    assert numbers(models=Gapless(), **RARE) == numbers(models=GaussianNB(), **RARE)
    assert refused


def test_other_estimators_see_the_true_class_numbers():
    seen = set()

    class Watching(GaussianNB):
        def fit(self, x, y):
            seen.add(tuple(np.unique(y)))
            return super().fit(x, y)

    numbers(models=Watching(), **RARE)
    assert seen == {(0, 1, 2, 3), (0, 2, 3)}


@pytest.mark.parametrize("nested", [False, True])
def test_the_folds_inside_an_estimator_come_from_the_seed(nested):
    states = []

    class Folds(KFold):
        def split(self, *arguments, **keywords):
            states.append(self.random_state)
            return super().split(*arguments, **keywords)

    def results(folds):
        def model():
            search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=folds)
            return make_pipeline(StandardScaler(), search) if nested else search

        return numbers(models=model)

    mine = Folds(2, shuffle=True, random_state=7)
    assert results(mine) == results(Folds(2, shuffle=True, random_state=8))
    assert (len(set(states)), states[:3], mine.random_state) == (3, states[3:], 7)


def fitted_before(labels):
    x = np.random.default_rng(0).normal(50, 10, (300, 2))
    y = np.array(labels)[(x[:, 0] > 50).astype(int)]
    frame = pd.DataFrame(x, columns=["a", "b"])
    return FrozenEstimator(GaussianNB().fit(frame, y)), {"table": frame, "label": y}


@pytest.mark.parametrize(("labels", "raw"), [([0, 1], None), (["no", "yes"], True), ([1, 2], True)])
def test_a_frozen_estimator_never_gets_rows_or_labels_that_it_does_not_know(labels, raw):
    model, data = fitted_before(labels)
    for given in (model, CalibratedClassifierCV(model)):
        with pytest.raises(ValueError, match="fitted already.*--probabilities"):
            run(models=given, data=data | {"raw": raw})


def test_a_frozen_estimator_keeps_its_accuracy_on_the_rows_as_they_are():
    model, data = fitted_before([0, 1])
    assert run(seeds=2, models=model, data=data | {"raw": True}).summary.accuracy.min() > 0.9


@pytest.mark.parametrize(
    ("model", "source"),
    [
        (StackingClassifier([("bayes", GaussianNB())], cv=2), "gaussians"),
        (StackingRegressor([("ridge", Ridge())], cv=2), "curve"),
        (GridSearchCV(Pipeline([("last", LinearSVC())]), {"last": [GaussianNB()]}, cv=2), "iris"),
    ],
)
def test_an_estimator_that_can_predict_only_once_it_is_fitted(model, source):
    data = {"source": source} | ({} if source == "iris" else {"rows": 200})
    method = "absolute" if source == "curve" else "lac"
    assert run(seeds=1, methods=method, models=model, data=data).summary.seeds[0] == 1


def test_a_stack_that_will_have_no_probabilities_is_still_refused():
    with pytest.raises(ValueError, match="no predict_proba"):
        run(models=StackingClassifier([("bayes", GaussianNB())], final_estimator=LinearSVC()))


class LikeCatBoost:
    """It tells only the parameters that were given, and keeps no attribute for any."""

    def __init__(
        self, random_state=None, random_seed=None, allow_writing_files=None, train_dir=None
    ):
        self._given = {name: value for name, value in locals().items() if isinstance(value, int)}

    def get_params(self, deep=True):
        return dict(self._given)

    def set_params(self, **changes):
        self._given |= changes


@pytest.mark.parametrize("name", ["random_state", "random_seed", None])
def test_a_seed_is_set_whatever_its_library_calls_it(name):
    def parameters(seed):
        return seeded(
            lambda: LikeCatBoost(**{name: 7} if name else {}), Streams(0, seed)
        ).get_params()

    key = name or "random_state"
    assert parameters(0) == {key: parameters(0)[key], "allow_writing_files": False}
    assert parameters(0)[key] != parameters(1)[key]


def test_a_retired_random_state_is_left_alone():
    def model():
        return make_pipeline(TargetEncoder(), GaussianNB())

    x, y = np.arange(60)[:, None] % 3, np.arange(60) % 2
    with warnings.catch_warnings(action="error"):
        first, second = (seeded(model, Streams(0, 0))[0].fit_transform(x, y) for _ in range(2))
    assert np.array_equal(first, second)


def test_the_quantile_forest_equals_meinshausens_definition():
    rng = np.random.default_rng(0)
    x, y, new = rng.random((80, 2)), rng.standard_normal(80), rng.random((300, 2))

    def make():
        return RandomForestRegressor(7, min_samples_leaf=3, random_state=0)

    forest = make().fit(x, y)
    together = forest.apply(new)[:, None] == forest.apply(x)[None]
    weights = (together / together.sum(axis=1, keepdims=True)).mean(axis=2)
    for level in (0.0513, 0.5013, 0.9513):
        expected = [np.quantile(y, level, weights=own, method="inverted_cdf") for own in weights]
        assert of_leaves(make, x, y, new)(level).tolist() == expected


def test_the_forests_cqr_is_no_straw_man_where_the_noise_is_small():
    def hills(rng, rows):
        x = rng.random((rows, 3))
        return x, np.sin(9 * x[:, 0]) + 2 * x[:, 1] * x[:, 2] + rng.normal(0, 0.1, rows)

    data, model = (
        {"source": hills, "rows": 1200, "regression": True},
        {"name": "forest", "n_estimators": 30},
    )
    absolute, cqr = run(seeds=3, methods=["absolute", "cqr"], models=model, data=data).summary.width
    assert cqr < 1.4 * absolute
