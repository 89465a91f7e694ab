"""Shifts, leakage and the methods that answer them."""

import conformal_study as cs
import numpy as np
import pytest
from answers import told
from conformal_study.design.studyfile import read_settings
from conformal_study.sources import generators
from support import ROOT, draw_of, pool, row, run

SOURCES = {
    "unequal": generators.gaussians(rows=40_001, sigma=[0.3, 0.5, 0.7, 1], priors=[1, 2, 3, 4]),
    "label shift": generators.gaussians(rows=40_001, priors=[1, 2, 3, 4], test_priors=[4, 1, 0, 1]),
    "covariate shift": generators.gaussians(
        rows=40_001, sigma=[0.3, 0.5, 0.7, 1], covariate_shift=2
    ),
    "easy-hard": generators.easy_hard(rows=40_001),
    "many-classes": generators.many_classes(rows=40_001, classes=4, signal=2),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_tells_the_truth_about_its_law_and_weights(name):
    draw = draw_of(SOURCES[name], 20_000, 20_000)
    (calibration,), (test,), held = draw.calibration, draw.test, draw.held
    for rows, p in ((calibration, held.distribution(held.x[calibration])), (test, draw.truth)):
        surprise = np.eye(4)[held.y[rows]] - p
        assert np.abs(np.concatenate([surprise, surprise * p], axis=1).mean(axis=0)).max() < 0.01
    if held.weights is not None:
        w = np.broadcast_to(held.weights, (len(held), 4))[calibration, held.y[calibration]]
        features = np.column_stack([held.x, held.x**2, np.eye(4)[held.y]])
        reweighted = np.average(features[calibration], axis=0, weights=w)
        assert reweighted == pytest.approx(features[test].mean(axis=0), abs=0.03)


def shipped(name, **changes):
    return run(**read_settings(ROOT / f"simulations/{name}.toml") | changes)


def outcomes(results):
    return results.summary[["promise", "verdict"]].to_numpy().tolist()


def test_label_shift():
    results = shipped("label-shift", seeds=60, tolerance=0.015, models="oracle")
    assert outcomes(results) == [["none", "violated"], ["at least", "holds"], ["at least", "holds"]]
    assert results.summary.law_p.isna().all()
    assert "Under label shift" in told(results)


def test_covariate_shift():
    methods, grid = ["lac", "lac-classwise", "lac-weighted"], {"data.covariate_shift": 2}
    results = shipped(
        "covariate-shift", seeds=60, tolerance=0.015, models="oracle", methods=methods, grid=grid
    )
    assert outcomes(results) == [["none", "violated"], ["none", "violated"], ["at least", "holds"]]


def test_leakage():
    results = shipped(
        "leakage",
        seeds=30,
        tolerance=0.03,
        methods="lac",
        models={"name": "forest", "n_estimators": 8},
    )
    assert outcomes(results) == [["exact", "holds"], ["none", "violated"]]
    assert "trained on the calibration rows" in told(results)


def test_naive_and_the_shortcut_fail_where_conformal_methods_hold():
    results = shipped("naive-fails", seeds=30, tolerance=0.015, grid={"data.classes": [3, 100]})
    violated = results.summary.query("verdict != 'holds'")
    assert set(violated.method) == {"naive", "aps-shortcut"}
    many = {"data.classes": 100, "model": "true posterior"}
    assert row(results, method="aps-shortcut", **many).coverage == pytest.approx(0.905, abs=0.007)
    assert (
        row(results, method="naive", model="over-confident", **{"data.classes": 3}).verdict
        == "violated"
    )


def test_lac_is_smallest_and_neglects_hard_rows():
    results = shipped("adaptivity", seeds=20)
    lac, aps = row(results, method="lac"), row(results, method="aps")
    assert lac.relative_avgC == pytest.approx(1)
    assert aps.relative_avgC > 1.05
    assert lac.shortfall > 10 * aps.shortfall
    top_k = row(results, method="top-k")
    assert top_k.SSC > aps.SSC  # which misleads:
    assert top_k.shortfall > 3 * aps.shortfall


def test_a_weighted_method_without_weights_says_so(recwarn):
    study = {"seeds": 1, "methods": "lac-weighted", "models": "oracle"}
    cs.run(cs.Study(data={"rows": 200, "covariate_shift": 1}, **study), jobs=1)
    assert not [warning for warning in recwarn if "weights" in str(warning.message)]
    with pytest.warns(UserWarning, match="'lac-weighted' has no known weights"):
        cs.run(cs.Study(data={"rows": 200}, **study), jobs=1)
    p, y = pool()
    with pytest.warns(UserWarning, match="No weights were given"):
        cs.predict_sets("lac-weighted", p, y, p, 0.1)
