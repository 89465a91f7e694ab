from types import SimpleNamespace

import adapters
import conformal_study as cs
import faulty
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.method import Outcome
from conformal_study.core.streams import Streams
from conformal_study.methods.intervals import absolute_intervals, interval_outcome
from conformal_study.metrics.intervals import by_width
from conformal_study.models.regressors import REGRESSORS, builtin_regressor
from conformal_study.sources.generators import NOISES, curve
from conformal_study.tasks import TASKS
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import QuantileRegressor
from support import draw_of, measured, row, run

CURVE = {"source": "curve", "rows": 600}
THIRDS = {"test": 200, "calibration": 200}


def around(prediction, q):
    return np.column_stack([prediction - q, prediction + q])


def uncorrected(prediction_cal, y_cal, prediction_test, alpha):
    return around(prediction_test, np.quantile(np.abs(y_cal - prediction_cal), 1 - alpha))


def clamped(prediction_cal, y_cal, prediction_test, alpha):
    scores = np.abs(y_cal - prediction_cal)
    return around(prediction_test, min(faulty.kth(scores, alpha), scores.max()))


def two_tailed(prediction_cal, y_cal, prediction_test, alpha):
    below, above = (faulty.kth(sign * (y_cal - prediction_cal), alpha / 2) for sign in (-1, 1))
    return np.column_stack([prediction_test - below, prediction_test + above])


def scaled(prediction_cal, y_cal, prediction_test, alpha):
    q = faulty.kth(np.abs(y_cal - prediction_cal) / (0.1 + np.abs(prediction_cal)), alpha)
    return around(prediction_test, q * (0.1 + np.abs(prediction_test)))


def crossed(prediction_cal, y_cal, prediction_test, alpha):
    return around(prediction_test, -1.0)


@pytest.mark.parametrize(("n", "alpha"), [(500, 0.1), (137, 0.05), (60, 0.2)])
def test_absolute_intervals_equal_those_of_mapie_and_crepes(n, alpha):
    given = *np.random.default_rng(n).standard_normal((3, n)), alpha
    assert absolute_intervals(*given) == pytest.approx(adapters.mapie_intervals(*given), abs=1e-12)
    assert absolute_intervals(*given) == pytest.approx(adapters.crepes_intervals(*given), abs=1e-12)


def test_the_engine_gives_the_same_absolute_intervals_as_a_function():
    frame = run(methods=["absolute", adapters.crepes_intervals], data=CURVE).replications
    ours, theirs = (rows.select_dtypes("number") for _, rows in frame.groupby("method"))
    assert ours.to_numpy() == pytest.approx(theirs.to_numpy())


def test_the_promise_the_law_and_adaptivity():
    overfitted = {"name": "knn", "n_neighbors": 2, "label": "overfitted"}
    summary = run(
        seeds=120, tolerance=0.02, models=[overfitted, "linear"], data=CURVE, split=THIRDS
    ).summary
    assert summary.verdict[0] == "violated"
    conformal = summary[summary.method != "naive"]
    assert (set(conformal.verdict), set(conformal.law)) == ({"holds"}, {"agrees"})
    shortfall = summary.pivot(index="model", columns="method", values="shortfall")
    assert all(shortfall.normalized < shortfall.absolute)
    assert all(shortfall.cqr < shortfall.absolute)


@pytest.mark.parametrize("noise", NOISES)
def test_a_curve_follows_its_stated_law(noise):
    draw = draw_of(curve(rows=20_002, noise=noise), 1, 20_000)
    y = draw.y_test[0]
    assert stats.kstest(draw.truth.cdf(y), "uniform").pvalue > 0.001
    assert draw.truth.cdf(draw.truth.quantile(0.3)) == pytest.approx(0.3)
    assert np.mean((y - draw.truth.mean) / draw.truth.scale) == pytest.approx(0, abs=0.03)


def test_naive_with_the_oracle_and_normal_noise_is_the_textbook_interval():
    found = row(run(methods="naive", data={"source": "curve", "noise": "constant", "sigma": 2}))
    assert found.width == pytest.approx(2 * 1.645 * 2, rel=0.02)
    assert found.shortfall < 0.005


@pytest.mark.parametrize("name", REGRESSORS)
def test_quantiles_are_near_the_true_ones(name):
    draw = draw_of(curve(rows=2500, noise="constant", sigma=1), 1, 499)
    x = draw.held.x
    # A forest's quantiles approach the true ones only as its leaves grow.
    forest = {"n_estimators": 10, "min_samples_leaf": 30}
    small = {"forest": forest, "boosting": {"max_iter": 30}}.get(name, {})
    fitted = builtin_regressor(name, small).fit(draw.train, Streams(0, 0))(draw.held)
    assert draw.held.distribution(x).cdf(fitted.quantile(0.9)).mean() == pytest.approx(
        0.9, abs=0.04
    )
    assert 0 < fitted.spread.min() <= fitted.spread.mean() < 0.9  # E|noise| is 0.8
    if name == "linear":
        theirs = QuantileRegressor(quantile=0.9, alpha=0).fit(draw.train.x, draw.train.y)
        assert fitted.quantile(0.9) == pytest.approx(theirs.predict(x), abs=0.01)


def test_metrics_by_hand():
    lower, upper = np.array([[[0.0, 0, 0, 0, 3]]]), np.array([[[1.0, 2, 3, 4, 1]]])
    y = np.array([[0.5, 3, 1, 1, 2.5]])
    covered, width = (lower <= y) & (y <= upper), np.maximum(upper - lower, 0)
    outcome = Outcome(covered, width, np.zeros((1, 1)), bounds=(lower, upper))
    found = measured(TASKS["regression"], outcome, y[0])[1]
    assert (found["width"], found["empty"], found["coverage"], found["SSC"]) == (2, 0.2, 0.6, 0)
    assert found["interval_score"] == pytest.approx((10 + 20 * 1 + 20 * 0.5) / 5)


def test_each_alpha_has_its_own_penalty_for_a_miss():
    """Every row lies 2 beyond a band that is 1 wide."""
    frame = pd.DataFrame({"low": np.zeros(40), "high": 1.0, "y": 3.0})
    data = {"predictions": frame, "label": "y", "lower": "low", "upper": "high"}
    found = run(methods="uncalibrated", alpha=[0.1, 0.5], data=data).summary
    assert found.interval_score.tolist() == pytest.approx([1 + 20 * 2, 1 + 4 * 2])


def test_bounds_that_are_both_at_infinity_have_no_width():
    lower, upper = np.array([[[[np.inf, -np.inf, 1]]], [[[np.inf, -np.inf, 3]]]])
    outcome = interval_outcome(SimpleNamespace(truth=None), None, lower, upper, None)
    assert outcome.size.tolist() == [[[0, 0, 2]]]


@given(st.lists(st.tuples(st.sampled_from([-1, 0, 1, 1 + 1e-7, 1 + 2e-6, np.inf]), st.booleans())))
@example([(1, True), (1 + 1e-7, False)])
@example([(1, True), (1, True), (1 + 2e-6, False)])
@example([(-1, False), (-1, False)])
def test_strata_of_widths_against_their_definition(rows):
    """Most lists have several widths, and some have only one, which is counted in another way."""
    assume(rows)
    upper, covered = (np.array(part)[None, None] for part in zip(*rows, strict=True))
    draw = SimpleNamespace(truth=None, test_weights=None)
    outcome = interval_outcome(draw, covered, np.zeros(upper.shape), upper, None)
    widths, expected = sorted(max(own, 0) for own, _ in rows), np.zeros((5, 2))
    cuts = [widths[(len(rows) * quarter - 1) // 4] * (1 + 1e-6) for quarter in (1, 2, 3)]
    for own, hit in rows:
        expected[0 if own < 0 and not hit else 1 + sum(own > cut for cut in cuts), int(hit)] += 1
    assert by_width(outcome, draw)[0, 0].tolist() == expected.tolist()


def test_infinite_and_empty_intervals_reach_the_report(here):
    results = run(seeds=30, methods=["cqr", crossed], data=CURVE, split={"calibration": 5})
    infinite, empty = row(results, method="cqr"), row(results, method="crossed")
    assert (infinite.width, infinite.coverage, infinite.verdict) == (np.inf, 1, "holds")
    assert (empty.width, empty.coverage, empty["empty"], empty.verdict) == (0, 0, 1, "violated")
    assert "∞" in results.report("out").read_text()
    assert (here / "out/figures/along-x.png").exists()


def test_a_model_that_cannot_serve_a_method_is_refused():
    with pytest.raises(ValueError, match="cannot serve method 'cqr', which needs quantiles"):
        run(methods="cqr", models="sklearn.linear_model:Ridge", data=CURVE)
    with pytest.raises(ValueError, match="Unknown method 'lac'"):
        run(methods="lac", data=CURVE)
    with pytest.raises(ValueError, match="is for classification"):
        run(data={"source": "iris", "regression": True})


def test_other_sources(cli):
    def draw(rng, rows):
        x = rng.random((rows, 2))
        return x, x.sum(axis=1) + rng.normal(0, 0.1, rows)

    own = run(models="linear", data={"source": draw, "rows": 300, "regression": True})
    assert own.summary.rmse[0] == pytest.approx(0.1, rel=0.2)
    assert own.figure("bands").axes[0].get_title() == "naive"
    assert run(seeds=2, models="linear", data={"source": "diabetes"}).summary.failed.sum() == 0
    x, y = draw(np.random.default_rng(0), 200)
    pd.DataFrame(x).assign(y=[np.nan, *y[1:]]).to_csv("t.csv", sep=";", decimal=",", index=False)
    done = cli("run --table t.csv --label y --regression --seeds 2 --jobs 1 --no-report")
    assert (done.status, "199 rows" in done.err) == (0, True)
    assert pd.read_csv("reports/t/summary.csv").width.between(0.2, 0.8).all()


@pytest.mark.parametrize(("method", "cause"), [(uncorrected, "correction"), (clamped, "clamped")])
def test_the_audit_catches_a_fault(method, cause):
    assert cause in cs.audit(method, regression=True).diagnosis


@pytest.mark.parametrize("method", ["absolute", two_tailed, scaled])
def test_the_audit_passes_valid_intervals(method):
    assert cs.audit(method, regression=True).passed


def test_the_audit_refuses_the_wrong_shape():
    assert (
        "of shape (1, 2)"
        in cs.audit(lambda *given: uncorrected(*given).T, regression=True).diagnosis
    )
