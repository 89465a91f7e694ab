"""The form -conditional, against a plain solver, MAPIE, -mondrian and its theorem."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.methods.quantile_fit import QuantileFit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from support import pool, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BY = ["first", "second", "third"]


def rows(count, seed=0, values=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(values, size=(count, 3)), columns=BY)
    sd = 1 + 2 * (frame["first"] == 0) + (frame.second == 0) + 0.2 * frame.third
    return frame.assign(x=rng.random(count), guess=0.0, y=rng.normal(0, sd))


def study(frame, by=BY, methods="absolute-conditional", alpha=0.1, **data):
    data = {"predictions": frame, "label": "y", "point": "guess", **data}
    return cs.Study(data=data, by=by, methods=methods, alpha=alpha, seeds=40)


def columns_of(frame, by=BY, features=()):
    each = [frame[[name]].to_numpy() == np.arange(4) for name in by]
    return np.column_stack([np.ones(len(frame)), *each, frame[list(features)]]).astype(float)


def by_linear_programme(known, scores, new, alpha):
    """A slightly weaker pull picks the smallest threshold where several are optimal."""
    found = linprog(
        -scores, A_eq=known.T, b_eq=-(1 - alpha - 1e-5) * new, bounds=(-alpha, 1 - alpha)
    )
    return np.inf if found.status else -new @ found.eqlin.marginals


@settings(max_examples=40)
@given(
    n=st.integers(2, 400),
    by=st.integers(0, 3),
    features=st.sampled_from([(), ("x",)]),
    decimals=st.sampled_from([-2, 0, 9]),
    alpha=st.sampled_from([0.1, 0.25, 0.5, 0.8]),
)
def test_it_equals_a_plain_solver_however_the_scores_tie(n, by, features, decimals, alpha):
    frame = rows(n + 4, seed=n)
    known, new = np.split(columns_of(frame, BY[:by], features), [n])
    scores = frame.y.abs().round(decimals).to_numpy()[:n]
    found = QuantileFit(known, scores, alpha).thresholds(new)
    expected = np.array([by_linear_programme(known, scores, own, alpha) for own in new])
    assert found == pytest.approx(expected, abs=1e-5)
    assert np.all(found >= expected - 1e-12)


def test_it_equals_mapie_with_subgroups_and_a_feature():
    import adapters

    known, new = rows(403), rows(40, seed=1)
    ours = cs.calibrate(study(known, features="x")).predict(new)
    cal, test = (columns_of(own, features=["x"]) for own in (known, new))
    theirs = adapters.mapie_conditional(known.guess, known.y, new.guess, 0.1, cal, test)
    differing = ~np.isclose(ours, theirs, atol=1e-5).all(axis=1)
    assert differing.mean() < 0.05
    for i in np.flatnonzero(differing):  # there MAPIE overshoots the linear programme's solution
        expected = by_linear_programme(cal, known.y.abs().to_numpy(), test[i], 0.1)
        assert ours.upper[i] == pytest.approx(expected) and theirs[i, 1] > expected


@pytest.mark.parametrize("score", ["lac", "aps", "top-k"])
@pytest.mark.parametrize("form", ["", "-classwise"])
def test_with_one_column_it_is_mondrian_even_for_a_confident_model(score, form):
    p, y = pool(900, 4, scale=40)
    y = np.where(np.arange(900) % 5, y, np.roll(y, 1))  # so the thresholds lie near p = 1e-20
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y, area=np.arange(900) ** 2 % 7)
    methods = [f"{score}{form}-mondrian", f"{score}{form}-conditional"]
    found = run(data={"probabilities": frame, "label": "y"}, by="area", methods=methods, seeds=3)
    one, other = np.split(found.replications[["coverage", "avgC"]].to_numpy(), 2)
    assert np.array_equal(one, other)


@pytest.mark.parametrize("decimals", [0, 9])
def test_of_all_rows_held_out_in_turn_each_subgroup_and_tilt_misses_at_most_alpha(decimals):
    frame = rows(160)
    every, scores = columns_of(frame, features=["x"]), frame.y.abs().round(decimals).to_numpy()
    fits = (QuantileFit(np.delete(every, i, 0), np.delete(scores, i), 0.2) for i in range(160))
    missed = scores > [fit.thresholds(every[[i]])[0] for i, fit in enumerate(fits)]
    shares = missed @ every / every.sum(axis=0)
    assert shares.max() <= 0.2 and shares[0] > 0.05


def test_it_covers_the_subgroups_that_one_threshold_neglects_and_the_advice_names_it():
    usual = cs.run(study(rows(1500, values=6), methods=["absolute", "absolute-mondrian"]), jobs=1)
    assert "which absolute-conditional would protect" in usual.answer
    assert 'add "absolute-conditional"' in repr(usual)

    def own(prediction):
        return prediction, prediction, 1

    methods = [
        "absolute",
        "absolute-conditional",
        {"score": own, "form": "conditional", "label": "own"},
    ]
    found = cs.run(study(rows(1500, values=6), methods=methods), jobs=1)
    lowest = found.claims[found.claims.claim.isin(BY)].groupby("method").estimate.min()
    assert lowest["absolute"] < 0.72 and lowest["absolute-conditional"] > 0.885
    assert lowest["own"] == lowest["absolute-conditional"]
    assert row(found, chosen=True).method == "absolute-conditional"


def test_where_the_combinations_have_enough_rows_the_advice_names_mondrian():
    found = cs.run(study(rows(4000, values=3), by=BY[:2], methods="absolute"), jobs=1)
    assert "absolute-mondrian" in found.answer and "conditional" not in found.answer


def test_a_tables_features_count_only_when_they_are_named():
    frame = rows(600).drop(columns="guess")
    frame["y"] *= 8 * frame.x
    entry = {"name": "absolute-conditional"}
    methods = ["absolute-mondrian", entry, entry | {"features": "x"}]
    data = {"table": frame, "label": "y", "regression": True}
    found = run(data=data, by="first", methods=methods, models="linear", seeds=4).summary
    assert found.width[0] == found.width[1]
    assert found.interval_score[2] < 0.9 * found.interval_score[1]
    with pytest.raises(InputError, match="Unknown numeric feature 'xx'"):
        run(data=data, by="first", methods=[entry | {"features": ["xx"]}], models="linear")
    with pytest.raises(InputError, match="with --by, or set `features`"):
        run(data=data, methods=[entry], models="linear")


def test_too_many_columns_are_refused_before_any_seed():
    with pytest.raises(InputError, match="at most 200 subgroups and features"):
        cs.run(study(rows(300), features=np.ones((300, 190))), jobs=1)


def test_infinite_scores_leave_the_other_subgroups_their_ranks():
    def score(p):
        return np.where(p < 0.1, np.inf, np.where(p > 0.9, -np.inf, -p))

    p, y = pool(600, 3)
    area = np.arange(600) % 2
    y = np.where(area, np.roll(y, 1), y)
    data = {"probabilities": pd.DataFrame(p).add_prefix("p").assign(y=y, area=area), "label": "y"}
    methods = [{"score": score, "form": form} for form in ("mondrian", "conditional")]
    found = run(data=data, by="area", methods=methods, seeds=3, alpha=0.2).summary
    assert found.avgC[0] == found.avgC[1] < 2.5


def test_a_stored_calibration_gives_the_plain_solvers_intervals(tmp_path):
    known, new = rows(300), rows(6, seed=1)
    known.loc[:40, "x"], new.loc[0, "x"], new.loc[1, "first"] = np.nan, np.nan, 9
    cs.calibrate(study(known, features="x")).save(tmp_path / "c.json")
    with pytest.warns(UserWarning, match="never calibrated.*first = 9"):
        found = cs.load_calibration(tmp_path / "c.json").predict(new[new.columns[::-1]])
    cal, test = (
        columns_of(own.assign(gap=own.x.isna()).fillna(0), features=["x", "gap"])
        for own in (known, new)
    )
    expected = [by_linear_programme(cal, known.y.abs().to_numpy(), own, 0.1) for own in test]
    assert found.upper.tolist() == pytest.approx(expected, abs=1e-6)
    assert np.isinf(expected).tolist() == [False, True, *[False] * 4]
    with pytest.raises(InputError, match="no column 'x'"):
        cs.load_calibration(tmp_path / "c.json").predict(new.drop(columns="x"))


def test_its_monitor_watches_each_subgroup():
    monitor = cs.monitor(cs.calibrate(study(rows(2000))))
    for seed in range(1, 4):
        monitor.update(rows(2000, seed))
    assert not monitor.alarm
    worse = rows(4000, seed=9)
    monitor.update(worse.assign(y=worse.y * np.where(worse.second == 2, 1.5, 1)))
    assert monitor.alarm and "second = 2" in monitor.answer


def test_features_from_another_file_are_never_confused_with_the_outputs():
    p, y = pool(300, 2)
    x = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["0", "1"])
    outputs = pd.DataFrame(p, columns=["0", "1"])
    data = {"probabilities": outputs.assign(y=y), "label": "y"}
    named, bare = (
        cs.calibrate(cs.Study(data=data | {"features": own}, alpha=0.1), "lac-conditional")
        for own in (x, x.to_numpy())
    )
    with pytest.raises(InputError, match="no column 'x0', 'x1'"):
        named.predict(outputs)
    new = outputs.join(x.add_prefix("x"))
    assert named.predict(new).equals(bare.predict(new)) and "columns x0, x1" in repr(named)


def test_a_feature_of_text_is_refused_and_one_of_booleans_is_read_from_a_file(tmp_path):
    known = rows(300).assign(town=["a", "b", "c"] * 100)
    with pytest.raises(InputError, match="Name town with --by"):
        cs.calibrate(study(known, features=["x", "town"]))
    known = known.assign(noisy=known["first"] == 0)
    stored = cs.calibrate(study(known, by=[], features="noisy"))
    known.to_csv(tmp_path / "new.csv", index=False)
    assert stored.predict(tmp_path / "new.csv").equals(stored.predict(known))
    assert stored.predict(known).upper.nunique() == 2


@pytest.mark.parametrize(("x", "said"), [(np.nan, "infinite threshold"), (-9, "“x” is far beyond")])
def test_an_unusual_feature_gets_a_warning(x, said):
    with pytest.warns(UserWarning, match=f"{said}.*: 3"):
        cs.calibrate(study(rows(300), features="x")).predict(rows(3).assign(x=x))


def test_a_row_that_moves_the_fit_past_its_nearest_rows_gets_the_plain_solvers_threshold():
    rng = np.random.default_rng(0)
    known = np.column_stack([np.ones(1500), rng.normal(size=(1500, 2))])
    scores, new = (
        rng.exponential(size=1500),
        np.column_stack([np.ones(12), rng.normal(0, 12, (12, 2))]),
    )
    expected = [by_linear_programme(known, scores, own, 0.1) for own in new]
    assert QuantileFit(known, scores, 0.1).thresholds(new) == pytest.approx(expected, abs=1e-5)
