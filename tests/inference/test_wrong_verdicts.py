"""Right methods that must not be blamed, and wrong ones that must not pass."""

import conformal_study as cs
import faulty
import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor
from support import lac, pool, row, run, saved


def plus_or_minus(prediction_cal, y_cal, prediction_test, alpha, dtype=float, shrink=1):
    prediction_cal, y_cal, centre = (
        a.astype(dtype) for a in (prediction_cal, y_cal, prediction_test)
    )
    q = dtype(shrink * faulty.kth(np.abs(y_cal - prediction_cal), alpha))
    return np.column_stack([centre - q, centre + q])


def prices(rng, rows, low, high):
    return rng.random((rows, 1)), rng.choice([low, high], rows)


def tree_study(data, **entry):
    settings = {"seeds": 40, "tolerance": 0.02, "models": DecisionTreeRegressor()}
    data = {"rows": 400, "regression": True, **data}
    return run(methods=["absolute", {"name": plus_or_minus, **entry}], data=data, **settings)


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize(("low", "high"), [(0.99, 4.99), (1e-5, 1000.1), (-0.3, 0.1)])
def test_rounding_at_a_bound_is_no_miss(low, high, dtype):
    summary = tree_study({"source": prices, "low": low, "high": high}, dtype=dtype).summary
    assert summary.verdict.tolist() == ["holds", "holds"]
    assert summary.coverage[1] >= summary.coverage[0]


def test_the_allowance_for_rounding_hides_no_real_miss():
    stamps = {"source": prices, "low": 1.7e12, "high": 1.7e12 + 1}
    assert tree_study(stamps, shrink=0.5).summary.verdict.tolist() == ["holds", "violated"]


def test_the_audit_makes_the_same_allowance():
    def rescaled(prediction_cal, y_cal, prediction_test, alpha):
        bounds = plus_or_minus(prediction_cal, y_cal, prediction_test, alpha)
        return bounds / 3 / 7 * 21

    assert cs.audit(rescaled, regression=True).passed


def test_a_black_box_above_the_law_is_conservative_and_one_below_it_is_rejected():
    def rounded(p_cal, y_cal, p_test, alpha):
        return -p_test.round(1) <= faulty.kth(faulty.true(-p_cal.round(1), y_cal), alpha)

    def low(p_cal, y_cal, p_test, alpha):
        return lac(p_cal, y_cal, p_test, alpha + 0.03)

    methods = [{"name": function, "promise": "exact"} for function in (rounded, low)]
    summary = run(seeds=200, methods=methods, data=saved(*pool(1000))).summary
    assert summary.law.tolist() == ["conservative because of ties", "rejected"]
    assert summary.tied.tolist() == [0, 0]


FLAKY = """
def method(p_cal, y_cal, p_test, alpha, rng, share):
    if rng.random() < share:
        raise ValueError("no luck")
    return p_test >= 0
"""


@pytest.mark.parametrize(
    ("share", "promise", "status"),
    [(0.9, "at least", 1), (0.2, "at least", 1), (0.01, "at least", 0), (0.9, "none", 3)],
)
def test_check_fails_when_failed_seeds_keep_a_promise_from_holding(
    cli, here, share, promise, status
):
    (here / "mine.py").write_text(FLAKY)
    (here / "s.toml").write_text(
        f'methods = {{ name = "mine:method", share = {share}, promise = "{promise}" }}\n'
        'seeds = 200\nalpha = 0.1\nmodels = "oracle"\ndata.rows = 300'
    )
    done = cli("run s.toml --check --jobs 1 --no-report")
    assert (done.status, "no luck" in done.out) == (status, True)


@pytest.mark.parametrize(
    "breach",
    [
        {"data": {"rows": 2000, "covariate_shift": 3}},
        {"models": {"name": "knn", "n_neighbors": 1}, "split": {"leakage": True}},
    ],
)
def test_a_stated_promise_is_judged_where_rows_are_not_exchangeable(breach):
    stated = {"name": lac, "promise": "at least", "label": "stated"}
    results = run(seeds=30, methods=[lac, stated], **breach)
    assert results.summary.promise.tolist() == ["none", "at least"]
    assert row(results, method="stated").verdict == "violated"
    assert "stated breaks its promise" in repr(results)
