"""Code that draws from a global generator, through a library or a name that it has imported."""

from random import gauss

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng, normal
from scipy.stats import loguniform, norm
from sklearn.model_selection import RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from support import run

STANDARD = norm(0, 1)
NOISES = {
    "scipy": lambda rows: norm.rvs(size=rows),
    "frozen": lambda rows: STANDARD.rvs(rows),
    "random": lambda rows: np.array([gauss(0, 1) for _ in range(rows)]),
    "numpy": lambda rows: normal(size=rows),
    "new generator": lambda rows: default_rng(np.random.randint(2**31)).normal(size=rows),
}


def line(rng, rows, noise):
    x = np.linspace(0, 1, rows)[:, None]
    return x, x[:, 0] + noise(rows)


def regression(source, **parameters):
    data = {"source": source, "rows": 60, "regression": True, **parameters}
    return {"seeds": 12, "alpha": 0.1, "methods": "absolute", "models": "linear", "data": data}


@pytest.mark.parametrize("as_parameter", [False, True])
@pytest.mark.parametrize("name", NOISES)
def test_a_generator_draws_the_same_rows_with_any_number_of_jobs(here, name, as_parameter):
    noise = NOISES[name]
    settings = regression(lambda rng, rows: line(rng, rows, noise))
    if as_parameter:
        settings = regression(line, noise=noise)
    together = run("out", jobs=2, **settings)
    pd.testing.assert_frame_equal(together.replications, run(**settings).replications)
    assert "cannot be trusted" not in repr(together)


def test_a_method_draws_the_same_with_any_number_of_jobs():
    def jittered(prediction_cal, y_cal, prediction_test, alpha):
        reach = norm.rvs() ** 2 + gauss(0, 1) ** 2
        return np.column_stack([prediction_test - reach, prediction_test + reach])

    settings = {"methods": jittered, "data": {"source": "curve", "rows": 100}}
    widths = run(jobs=2, **settings).replications.width
    assert (widths.nunique(), widths.tolist()) == (12, run(**settings).replications.width.tolist())


def test_a_randomized_search_can_be_continued(here):
    def settings(seeds):
        search = RandomizedSearchCV(
            GaussianNB(), {"var_smoothing": loguniform(0.1, 9)}, n_iter=1, cv=2
        )
        return {"seeds": seeds, "methods": "lac", "models": search}

    run("out", **settings(2))
    np.random.random()
    continued = run("out", **settings(3)).replications
    pd.testing.assert_frame_equal(continued, run(**settings(3)).replications)


def few_data_sets(rng, rows, count):
    return line(rng, rows, lambda rows: default_rng(rng.integers(count)).normal(size=rows))


def test_seeds_that_draw_the_same_rows_are_the_first_thing_said(here):
    with pytest.warns(UserWarning, match="12 seeds drew only 3 different data sets"):
        cs.run(cs.Study(**regression(few_data_sets, count=3)), out="out", jobs=1, report=False)
    assert "The verdicts cannot be trusted" in repr(cs.load("out"))[:200]


def test_a_fixed_data_set_and_discrete_rows_may_repeat():
    def coins(rng, rows):
        return np.zeros((rows, 1)), np.full(rows, rng.integers(2))

    for settings in (regression(few_data_sets, count=1), regression(coins)):
        assert "cannot be trusted" not in repr(run(**settings))


@pytest.mark.parametrize("key", ["predictions", "probabilities", "table"])
def test_a_generators_parameter_may_have_the_name_of_a_file_key(key):
    def constant(rng, rows, predictions=0, probabilities=0, table=0):
        return np.zeros((rows, 1)), np.resize([-1, 1], rows) * (predictions + probabilities + table)

    found = run(**regression(constant, **{key: 50})).summary
    assert 100 <= found.width[0] < 150
