"""Cases in which every stored verdict is right, and the answer or the table could still mislead."""

from dataclasses import replace

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from conformal_study.report.words.design import design

IN_TIME = {"time": "t"}


def series(spread, **more):
    noise = np.random.default_rng(0).normal(size=len(spread))
    rows = {"t": range(len(spread)), "y": noise * spread, "p": 0.0, "g": ["a", "b"] * 200}
    return {"predictions": pd.DataFrame(rows), "label": "y", "point": "p", **more}


CALM, DRIFT = np.ones(400), np.r_[np.ones(200), np.linspace(1, 30, 200)]


def run(**settings):
    return cs.run(cs.Study(**{"seeds": 40, "alpha": 0.1, **settings}), jobs=1)


def said(results):
    return results.answer


def too_narrow(cal_predictions, cal_labels, test_predictions, alpha):
    return np.column_stack([test_predictions - 0.1, test_predictions + 0.1])


def test_a_promise_that_breaks_on_the_shuffled_rows_is_named():
    methods = [{"name": too_narrow, "label": "narrow", "promise": "at least"}]
    answer = said(run(data=series(CALM), split=IN_TIME, methods=methods))
    assert "narrow breaks its promise" in answer
    assert "seeds are too few" not in answer


def test_of_several_series_the_worst_is_described_and_named():
    data = [series(CALM, name="calm"), series(DRIFT, name="drift")]
    results = run(data=data, split=IN_TIME, methods="absolute", seeds=2)
    assert f"in time order: it covers {results.summary.coverage.min():.3f}" in said(results)
    assert "(drift)" in said(results)


def test_an_empty_long_run_promise_wins_nothing():
    results = run(data=series(DRIFT), split=IN_TIME, methods=["absolute", "absolute-tracking"])
    tracking = results.summary.iloc[1]
    assert (tracking.verdict, tracking.target, tracking.long_run_bound) == ("violated", 0.9, 0)
    assert tracking.coverage < 0.7 and not results.summary.recommended.any()
    table = results.table().to_markdown()
    assert not any("**" in line for line in table.splitlines() if "order = time" in line)
    assert "run once" in table
    assert "eta = the calibration threshold" in dict(design(results._analysis))["Methods"]


def test_subgroups_of_one_series_are_described_in_time_order():
    results = run(data=series(DRIFT), split=IN_TIME, by="g", methods="absolute", seeds=2)
    a, b = results.claims.query("order == 'time' and claim == 'g'").coverage
    lines = [line for line in told(results).splitlines() if line.startswith("g = ")]
    assert [line.split()[-1] for line in lines] == [f"{own:.3f}" for own in (a, b)]


def test_infinite_intervals_are_not_recommended():
    with pytest.warns(UserWarning, match="infinite"):
        results = run(data=series(CALM), alpha=0.001, methods="absolute", seeds=100, tolerance=0.2)
    assert results.summary.verdict[0] == "holds" and results.summary.width[0] == np.inf
    assert "more calibration data" in said(results)
    assert "**" not in results.table().to_markdown()


def test_a_weak_guarantee_is_not_recommended_before_it_is_shown_to_reach_what_was_asked():
    data = {"source": "least-squares", "features": 2, "rows": 100}
    results = run(data=data, methods="cv+", seeds=30)
    assert list(results.claims.verdict[:2]) == ["holds", "inconclusive"]
    assert "Use cv+" not in said(results)


def test_without_any_promise_the_answer_gives_the_coverage_and_recommends_nothing():
    settings = {"data": {"source": "subjects"}, "methods": "absolute"}
    undecided, ample = run(**settings, seeds=2), run(**settings, seeds=30, tolerance=0.2)
    assert f"it covers {undecided.summary.coverage[0]:.3f}" in said(undecided)
    assert 'add "absolute-hierarchical"' in repr(undecided)
    assert ample.summary.verdict[0] == "holds" and not ample.summary.recommended[0]


def test_a_study_of_mixed_data_can_be_narrowed_to_the_one_that_fits_a_model():
    lines = {"source": "least-squares"}
    mixed = cs.Study(data=[{"name": "lines", **lines}, series(CALM, name="own")], models="linear")
    assert [model.label for model in mixed.models] == ["linear", "saved"]
    assert [model.label for model in replace(mixed, data=lines).models] == ["linear"]
    assert replace(mixed, seeds=mixed.seeds) == mixed
