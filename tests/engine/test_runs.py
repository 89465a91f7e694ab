import os
import tracemalloc
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from conformal_study.engine import runner, worker
from sklearn.linear_model import LogisticRegression
from support import lac, pool, row, run, saved

# From an independent NumPy implementation at 4,000 seeds: coverage, oneC, avgC, SSC, empty.
REFERENCE = {
    "naive": (0.9829, 0.428, 1.702, 0.969, 0),
    "lac": (0.9498, 0.672, 1.348, 0.875, 0),
    "aps": (0.9499, 0.539, 1.527, 0.940, 0.013),
    "aps-deterministic": (0.9498, 0.267, 2.033, 0.909, 0.018),
    "aps-inclusive": (0.9998, 0.018, 3.033, 0.999, 0),
}
REFERENCE_ERRORS = {"coverage": 0.0002, "oneC": 0.0005, "avgC": 0.0008, "SSC": 0.0016, "empty": 0}


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.replications, second.replications, check_exact=True)
    pd.testing.assert_frame_equal(first.summary, second.summary, check_exact=True)


def test_the_oracle_against_another_implementation():
    results = run(seeds=800, alpha=0.05, methods=list(REFERENCE), data={})
    for method, values in REFERENCE.items():
        found = row(results, method=method)
        for (metric, error), value in zip(REFERENCE_ERRORS.items(), values, strict=True):
            rounding = 0.00005 if metric == "coverage" else 0.0005
            reach = 4 * np.hypot(error, found[f"{metric}_se"]) + rounding
            assert found[metric] == pytest.approx(value, abs=reach), (method, metric)
    assert results.summary.shortfall[:3].tolist() == pytest.approx(
        [0.0007, 0.022, 0.002], abs=0.0009
    )
    assert set(results.summary.verdict) == {"holds"}
    assert set(results.summary.law) == {"", "agrees"}


def test_any_number_of_jobs_gives_the_same_bits():
    def coin(p_cal, y_cal, p_test, alpha, rng):
        return np.random.random(p_test.shape) + rng.random(p_test.shape) > alpha

    forest = {"name": "forest", "n_estimators": 3}
    settings = {"methods": ["aps", coin], "models": ["svm", "logistic", forest]}
    assert_same(run(jobs=1, **settings), run(jobs=2, **settings))
    on_a_pool = {"seeds": 200, "methods": ["aps", coin], "data": saved(*pool(40_000))}
    on_a_pool["split"] = {"calibration": 50, "test": 50}
    assert_same(run(jobs=1, **on_a_pool), run(jobs=2, **on_a_pool))


@pytest.fixture
def processes_used(monkeypatch):
    """For each time that joblib is asked to run batches."""
    used, real = [], joblib.Parallel
    monkeypatch.setattr(joblib, "Parallel", lambda n, **keys: used.append(n) or real(n, **keys))
    return used


def test_saved_outputs_get_workers_only_once_those_would_save_time(monkeypatch, processes_used):
    settings = {"jobs": 2, "seeds": 40, "data": saved(*pool())}
    monkeypatch.setattr(runner, "_TELLING_SECONDS", 0)
    monkeypatch.setattr(runner, "START_SECONDS", 1e9)
    alone = run(**settings)
    assert processes_used == [1]
    monkeypatch.setattr(runner, "START_SECONDS", 1e-9)
    assert_same(run(**settings), alone)
    assert processes_used == [1, 1, 2]


@pytest.mark.parametrize(
    "settings",
    [{"models": "oracle"}, {"methods": lac, "data": saved(*pool())}],
    ids=["a model", "a user's code"],
)
def test_other_studies_get_their_workers_at_once(settings, processes_used):
    run(jobs=2, seeds=2, **settings)
    assert processes_used == [2]


def test_batch_boundaries_move_no_number(monkeypatch):
    settings = {"seeds": 60, "methods": ["lac", "aps", "raps"], "data": saved(*pool(200, 12))}
    together = run(**settings)
    monkeypatch.setattr(runner, "BATCH_SECONDS", 0)
    monkeypatch.setattr(worker, "ROWS_TOGETHER", 1)
    assert_same(together, run(**settings))


def test_adding_to_a_study_moves_no_other_number():
    forest = {"name": "forest", "n_estimators": 3}
    small = run(seeds=4, methods="aps", models=forest, grid={"data.sigma": 0.8}).replications
    large = run(
        seeds=6,
        alpha=[0.05, 0.1],
        methods=["lac", "aps"],
        models=["oracle", forest],
        grid={"data.sigma": [0.5, 0.8]},
    ).replications
    keys = ["data.sigma", "model", "method", "alpha", "seed"]
    pd.testing.assert_frame_equal(small[keys].merge(large), small.assign(cell=1), check_exact=True)


def test_seeds_and_root_seeds_differ():
    first, other = (
        run(methods="aps", root_seed=root).replications.relative_avgC for root in (0, 1)
    )
    assert len({*first, *other}) > 20


def test_a_model_is_fitted_and_scored_once_per_seed():
    calls = []

    class Counting(LogisticRegression):
        def fit(self, x, y):
            calls.append("fit")
            return super().fit(x, y)

        def predict_proba(self, x):
            calls.append("predict")
            return super().predict_proba(x)

    run(seeds=3, alpha=[0.1, 0.2], methods=["aps", lac], models=Counting())
    assert calls == ["fit", "predict"] * 3


def test_a_failure_is_counted_and_touches_nothing_else():
    def flaky(p_cal, y_cal, p_test, alpha):
        if alpha == 0.1 and y_cal[0] == 0:
            raise SystemExit("no luck")
        return lac(p_cal, y_cal, p_test, alpha)

    results = run(seeds=40, alpha=[0.1, 0.2], methods=["lac", flaky], data=saved(*pool()))
    failed = results.replications.query("error != ''")
    assert set(zip(failed.method, failed.alpha, failed.error, strict=True)) == {
        ("flaky", 0.1, "SystemExit: no luck")
    }
    assert failed.coverage.isna().all()
    assert results.summary.failed.tolist() == [0, 0, len(failed), 0]
    assert results.summary.seeds.tolist() == [40, 40, 40 - len(failed), 40]
    assert f"Failed in {len(failed)} seeds (saved, flaky): SystemExit: no luck" in repr(results)


def test_warnings_are_counted_and_shown_once():
    def noisy(p_cal, y_cal, p_test, alpha):
        warnings.warn(f"score {p_cal[0, 0]} is odd", stacklevel=1)
        return p_test > 0

    text = repr(run(methods=noisy, alpha=[0.1, 0.2], jobs=2))
    assert text.count("is odd") == 1
    assert "Warning in 12 seeds" in text


def test_a_method_cannot_harm_the_study_or_its_caller():
    def vandal(p_cal, y_cal, p_test, alpha):
        np.random.seed(0)
        p_cal[:], y_cal[:], p_test[:] = 0, 0, 0
        return p_test == 0

    np.random.seed(5)
    harmed = run(methods=[vandal, "aps"]).replications.query("method == 'aps'")
    assert np.random.random() == np.random.RandomState(5).random()
    assert harmed.relative_avgC.tolist() == run(methods="aps").replications.relative_avgC.tolist()
    assert harmed.relative_avgC.nunique() > 6


def test_large_draws_are_held_one_at_a_time():
    def peak(seeds):
        tracemalloc.start()
        try:
            run(seeds=seeds, data={"source": "many-classes", "classes": 400, "rows": 4000})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    one = peak(1)
    assert peak(5) < 1.5 * one


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs shared memory in files")
def test_large_input_leaves_nothing_in_shared_memory():
    run(jobs=2, seeds=8, data=saved(*pool(40_000)))
    left = Path("/dev/shm").glob(f"joblib_memmapping_folder_{os.getpid()}_*/*")
    assert list(left) == []
