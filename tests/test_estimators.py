"""Estimators as their libraries make them, with any number of jobs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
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
