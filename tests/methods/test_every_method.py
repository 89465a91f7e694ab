"""What every form and every refitting method must satisfy, for sets and for intervals."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from conformal_study.core.draw import Clock, Draw
from conformal_study.core.levels import Limits
from conformal_study.core.method import Trial
from conformal_study.core.rows import GROUP, REFIT, SUBGROUPS, TIME, Column, Rows
from conformal_study.core.streams import Streams
from conformal_study.models.classifiers import builtin_classifier
from conformal_study.models.regressors import builtin_regressor
from contracts import METHODS
from sklearn.dummy import DummyClassifier, DummyRegressor
from support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
EVERY = [(task, name) for task in METHODS for name in METHODS[task]]
# How a study meets each need. Methods that have none of these run beside those that need subgroups.
SETTINGS = {
    GROUP: {"split": {"group": "id", "calibration": 40, "test": 40}, "by": "area"},
    TIME: {"split": {"time": "t", "calibration": 80, "test": 80}, "by": "area"},
    REFIT: {"split": {"calibration": 10, "test": 175}},
    SUBGROUPS: {"split": {"calibration": 80, "test": 80}, "by": "area"},
}


def need_of(method):
    return next((need for need in SETTINGS if need in method.needs), SUBGROUPS)


def labelled(task, rows):
    x, noise = np.random.default_rng(0).standard_normal((2, rows))
    return x[:, None], x + noise if task == "intervals" else np.digitize(x + noise, [-0.5, 0.5])


@cache
def outcomes(task, last_label=None, shift=0.0, scale=1.0):
    """Of rows that meet every need at once. The last five share a time stamp."""
    (x, y), place = labelled(task, 90), np.arange(90)
    if last_label is not None:
        y[-5:] = last_label
    if task == "sets":
        model, classes = builtin_classifier("naive-bayes", {}), ("a", "b", "c")
    else:
        model, classes, y = builtin_regressor("knn", {"n_neighbors": 5}), (), shift + scale * y
    areas = Column(place % 2, ("even", "odd"))
    rows = Rows(x, y, classes, groups=place // 2, subgroups={"area": areas}, combinations=areas)
    rows = replace(rows, limits=Limits(floor=shift + 1 - 10 * scale))  # its logarithm scales too
    draw = Draw.in_order(rows, 30, 40, False, [Streams(0, 0)])
    draw = replace(draw, clock=Clock.one_step_ahead(np.arange(60) // 5, 40))
    trial = Trial(draw, model, model.fit(draw.train, draw.streams[0])(draw.held))
    return {name: method.apply(trial, [0.2]) for name, method in METHODS[task].items()}


@pytest.mark.parametrize(("task", "name"), EVERY)
def test_no_set_depends_on_a_label_that_is_not_known_yet(task, name):
    one, other = (outcomes(task, last_label=label)[name] for label in (0, 2))
    assert np.array_equal(one.size, other.size)
    assert np.array_equal(one.covered[..., :-5], other.covered[..., :-5])


@pytest.mark.parametrize("name", METHODS["intervals"])
def test_an_interval_follows_the_units_of_the_label(name):
    plain, moved = outcomes("intervals")[name], outcomes("intervals", shift=500.0, scale=8.0)[name]
    assert np.array_equal(plain.covered, moved.covered)
    assert np.array(moved.bounds) == pytest.approx(500 + 8 * np.array(plain.bounds))


def table(task, tied):
    x, y = labelled(task, 200)
    place = np.arange(200)
    columns = {"x": x[:, 0], "area": place % 2, "id": place // 2, "t": place // 4}
    frame = pd.DataFrame(columns).assign(y=y % 2 // 1 if tied else y)
    of_numbers = {"regression": True, "floor": -10} if task == "intervals" else {}
    return {"table": frame, "label": "y", **of_numbers}


def study(task, need, tied=False, **settings):
    """With `tied`, the model says the same of every row and label, so that all scores tie."""
    if tied:
        model = DummyClassifier(strategy="uniform")
        if task == "intervals":
            model = DummyRegressor(strategy="constant", constant=0.5)
    else:
        model = "naive-bayes" if task == "sets" else "knn"
    names = [
        name
        for name, method in METHODS[task].items()
        if need_of(method) == need and method.claims and not (tied and "quantiles" in method.needs)
    ]
    usual = {"seeds": 12, "alpha": 0.2, "methods": names, "models": model}
    return run(**usual | SETTINGS[need] | settings, data=table(task, tied))


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("need", SETTINGS)
@pytest.mark.parametrize("task", METHODS)
def test_every_method_covers_exchangeable_rows(task, need, tied):
    rows = study(task, need, tied).summary
    assert not rows.failed.any()
    rows = rows[rows.seeds > 1].set_index("method")
    assert rows.index[rows.coverage < 0.8 - 4 * rows.coverage_se - 0.02].tolist() == []
    assert tied or rows.coverage.min() < 0.9


@pytest.mark.parametrize("need", SETTINGS)
@pytest.mark.parametrize("task", METHODS)
def test_a_methods_numbers_do_not_depend_on_the_other_methods_and_alphas(task, need):
    def numbers(results):
        rows = results.replications.query("alpha == 0.2").astype({"method": str})
        return rows.set_index(["method", "cell", "seed"]).select_dtypes("number").sort_index()

    first = study(task, need, seeds=2)
    backwards = first.summary.method.unique().tolist()[::-1]
    second = study(task, need, seeds=2, methods=backwards, alpha=[0.3, 0.2])
    pd.testing.assert_frame_equal(numbers(first), numbers(second))
