"""LightGBM, XGBoost and CatBoost: stand-ins with their habits, and the libraries if installed."""

import copy
import ctypes
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from conformal_study.core.streams import Streams
from conformal_study.models.estimators import seeded
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from support import lac, run

THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}


def stand_ins():
    """New classes each time, since that of CatBoost is mended."""

    class Booster:
        """It learns the mean label for each code of the last column."""

        def __sklearn_tags__(self):
            return GaussianNB().__sklearn_tags__()

        def fit(self, x, y):
            self.classes_, self.means_ = np.unique(y), pd.Series(y).groupby(self.codes(x)).mean()
            return self

        def predict_proba(self, x):
            p = self.means_.reindex(self.codes(x)).fillna(0.5).to_numpy()
            return np.column_stack([1 - p, p])

        def predict(self, x):
            return self.predict_proba(x).argmax(axis=1)

        def codes(self, x):
            last = pd.DataFrame(x).iloc[:, -1]
            if last.dtype == "category":
                self.check_categories(last)
                return last.cat.codes.to_numpy()
            return last.to_numpy(float)

        def check_categories(self, column):
            pass

    class LightGBM(Booster, BaseEstimator):
        __module__ = "lightgbm.sklearn"

        def __init__(self, n_jobs=None):
            self.n_jobs = n_jobs

    class XGBoost(Booster, BaseEstimator):
        __module__ = "xgboost.sklearn"

        def __init__(self, n_jobs=None, enable_categorical=False, tree_method=None):
            self.n_jobs, self.tree_method = n_jobs, tree_method
            self.enable_categorical = enable_categorical

        def fit(self, x, y):
            assert not (self.enable_categorical and self.tree_method == "exact")
            return super().fit(x, y)

        def check_categories(self, column):
            assert self.enable_categorical

    class CatBoost(Booster):
        __module__ = "catboost.core"

        def __init__(self, **given):
            self.given = given

        def get_params(self, deep=True):
            return copy.deepcopy(self.given)

        def set_params(self, **changes):
            self.given |= changes
            return self

        def check_categories(self, column):
            assert column.name in self.given["cat_features"] and not column.hasnans

    return {"lightgbm": LightGBM, "xgboost": XGBoost, "catboost": CatBoost}


@pytest.fixture(params=["stand-in", "real"])
def booster(request, monkeypatch, here):
    """Makes a small classifier of the named library."""

    def make(library, **parameters):
        if request.param == "stand-in":
            kind = stand_ins()[library]
            monkeypatch.setitem(sys.modules, library, SimpleNamespace(CatBoost=kind))
            return kind(**parameters)
        name, quiet = {
            "lightgbm": ("LGBMClassifier", {"verbose": -1}),
            "xgboost": ("XGBClassifier", {}),
            "catboost": ("CatBoostClassifier", {"verbose": 0}),
        }[library]
        return getattr(pytest.importorskip(library), name)(n_estimators=20, **quiet, **parameters)

    return make


def table():
    """The text tells the label. Its first category is so rare that parts of a split lack it."""
    rng = np.random.default_rng(0)
    text = pd.Series(["a", *rng.choice(["b", "c", "d", None], 399)], dtype="str")
    return pd.DataFrame({"noise": rng.random(400), "text": text, "y": text.isin(["b", "d"]) * 1})


def accuracy(model, source, **data):
    results = run(seeds=2, methods="aps", models=model, data={"table": source, "label": "y"} | data)
    assert set(results.replications.error) == {""}
    return results.summary.accuracy[0]


@pytest.mark.parametrize("library", THREADS)
def test_each_is_fitted_on_one_thread(booster, library):
    def threads(make, prefix=""):
        return seeded(make, Streams(0, 0)).get_params()[prefix + THREADS[library]]

    assert threads(lambda: booster(library)) == 1
    pipeline = make_pipeline(StandardScaler(), booster(library, **{THREADS[library]: 4}))
    assert threads(lambda: pipeline, f"{pipeline.steps[1][0]}__") == 1


def test_lightgbm_has_one_thread_in_a_method_and_all_of_them_afterwards():
    library, seen = pytest.importorskip("lightgbm").basic._LIB, []

    def limit():
        library.LGBM_GetMaxThreads(ctypes.byref(found := ctypes.c_int()))
        return found.value

    def method(p_cal, y_cal, p_test, alpha):
        seen.append(limit())
        return lac(p_cal, y_cal, p_test, alpha)

    run(seeds=1, methods=method)
    assert (seen, limit()) == ([1], -1)


@pytest.mark.parametrize("library", THREADS)
def test_a_frozen_one_is_left_as_it_is(booster, library):
    rows = table().assign(text=lambda rows: rows.y)
    model = booster(library, **{THREADS[library]: 2}).fit(rows.drop(columns="y"), rows.y.to_numpy())
    assert accuracy(FrozenEstimator(model), rows, raw=True) > 0.98
    assert model.get_params()[THREADS[library]] == 2


@pytest.mark.parametrize("library", THREADS)
@pytest.mark.parametrize("source", ["file", "DataFrame"])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_raw_text_is_learnt_from(booster, library, source, in_pipeline):
    table().to_csv("table.csv", index=False)
    model = booster(library)
    model = make_pipeline(FunctionTransformer(), model) if in_pipeline else model
    assert accuracy(model, "table.csv" if source == "file" else table(), raw=True) > 0.98


@pytest.mark.parametrize(
    ("library", "parameters"), [("xgboost", {"tree_method": "exact"}), ("catboost", {})]
)
def test_a_pipeline_that_encodes_the_text_gets_it_unchanged(booster, library, parameters):
    encoder = OneHotEncoder(categories=[["b", "d"]], handle_unknown="ignore", sparse_output=False)
    encoding = make_column_transformer((encoder, make_column_selector(dtype_include="str")))
    either = FunctionTransformer(lambda x: x.sum(axis=1, keepdims=True))
    model = make_pipeline(encoding, either, booster(library, **parameters))
    assert accuracy(model, table(), raw=True) == 1


@pytest.mark.parametrize("raw", [True, None])
@pytest.mark.parametrize("cloned_again", [False, True])
def test_catboost_may_name_its_categories(booster, raw, cloned_again):
    model = booster("catboost", cat_features=["text"])
    model = CalibratedClassifierCV(model, cv=2) if cloned_again else model
    assert accuracy(model, table(), raw=raw) > 0.98
