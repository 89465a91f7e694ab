"""Coverage in each value of the `by` columns, and what users' methods may ask for."""

import conformal_study as cs
import faulty
import numpy as np
import pandas as pd
import pytest
from answers import told
from support import lac, pool, run


def deliveries(rows=1200):
    """Residuals have a standard deviation of 1 in town and 3 on the farm."""
    rng = np.random.default_rng(0)
    area, guess = rng.choice(["town", "farm"], rows, p=[0.7, 0.3]), rng.random(rows)
    y = guess + np.where(area == "town", 1, 3) * rng.standard_normal(rows)
    return pd.DataFrame({"area": area, "shift": rng.choice([1, 2], rows), "guess": guess, "y": y})


def study(frame=None, by="area", **settings):
    data = {"predictions": deliveries() if frame is None else frame, "label": "y", "point": "guess"}
    return run(**{"data": data, "models": "saved", "by": by, **settings})


def own_mondrian(prediction_cal, y_cal, prediction_test, alpha, subgroup_cal, subgroup_test):
    scores = np.abs(y_cal - prediction_cal)
    q = np.array([faulty.kth(scores[subgroup_cal == g], alpha) for g in range(4)])[subgroup_test]
    return np.column_stack([prediction_test - q, prediction_test + q])


def test_a_subgroup_that_falls_short_is_named_with_the_remedy_and_its_price():
    results = study(seeds=100, tolerance=0.02)
    claims = results.claims.query("claim == 'area'")
    assert claims[["method", "group", "promised", "verdict"]].to_numpy().tolist() == [
        ["absolute", "farm", False, "violated"],
        ["absolute", "town", False, "holds"],
        ["absolute-mondrian", "farm", True, "holds"],
        ["absolute-mondrian", "town", True, "holds"],
    ]
    text, widths = repr(results), results.summary.width
    assert f"covers only {claims.coverage.iloc[0]:.3f} of the rows with area = farm" in text
    assert "Use absolute-mondrian" in text and f"a mean width of {widths[1]:.3f}" in text
    labels = [tick.get_text() for tick in results.figure("subgroups").axes[0].get_yticklabels()]
    share = (deliveries().area == "farm").mean()
    assert labels[0] == f"area = farm ({share:.0%})"


def test_mondrian_equals_a_users_rank_rule_in_each_combination():
    mine = {"name": own_mondrian, "promise": "each subgroup"}
    results = study(by=["area", "shift"], methods=["absolute-mondrian", mine])
    ours, theirs = (rows.drop(columns="method") for _, rows in results.claims.groupby("method"))
    assert ours.claim[:5].tolist() == ["overall", "area", "area", "shift", "shift"]
    pd.testing.assert_frame_equal(ours, theirs.set_axis(ours.index))


def test_mondrian_sets_against_the_rank_rule_in_each_subgroup():
    def by_hand(p_cal, y_cal, p_test, alpha, subgroup_cal, subgroup_test):
        sets = [
            lac(p_cal[subgroup_cal == g], y_cal[subgroup_cal == g], p_test, alpha) for g in (0, 1)
        ]
        return np.where(subgroup_test[:, None] == 0, *sets)

    p, y = pool()
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y, sure=p.max(axis=1) > 0.7)
    data = {"probabilities": frame, "label": "y"}
    summary = run(by="sure", methods=["lac-mondrian", by_hand], data=data).summary
    assert (
        summary.loc[0, ["coverage", "avgC"]].tolist()
        == summary.loc[1, ["coverage", "avgC"]].tolist()
    )


def test_check_enforces_a_promise_for_each_subgroup(cli, here):
    deliveries().to_csv("d.csv", index=False)
    (here / "s.toml").write_text(
        'methods = { name = "adapters:crepes_intervals", promise = "each subgroup" }\nseeds = 30'
    )
    flags = "--predictions d.csv --label y --point guess --by area --jobs 1 --no-report --check"
    done = cli(f"run s.toml {flags}")
    assert (done.status, "breaks its promise to cover each subgroup" in done.out) == (1, True)


def test_a_small_combination_gets_infinite_intervals_and_a_notice():
    frame = deliveries().assign(area=lambda rows: rows.area.mask(rows.index < 8, "island"))
    results = study(frame, methods="absolute-mondrian")
    assert results.summary.width[0] == np.inf
    assert "Some have fewer, such as area = island" in repr(results)


def test_many_numbers_are_cut_at_their_quartiles_and_missing_ones_stay_apart():
    age = np.append(np.repeat(np.arange(1.0, 41), 29), [np.nan] * 40)
    results = study(deliveries().assign(age=age), by="age", methods="absolute")
    claims = results.claims.query("claim == 'age'")
    names = ["up to 10", "above 10, up to 20", "above 20, up to 30", "above 30", "(missing)"]
    assert claims.group.tolist() == names
    assert (claims.rows / claims.rows.sum()).tolist() == pytest.approx(
        [0.2417] * 4 + [0.033], abs=0.01
    )


def test_a_column_called_class_is_kept_apart_from_the_classes():
    p, y = pool(classes=2)
    data = {
        "table": pd.DataFrame({"x": p[:, 0], "class": np.arange(400) % 3, "y": y}),
        "label": "y",
    }
    claims = run(seeds=1, methods="lac", models="logistic", by="class", data=data).claims
    assert claims.claim.tolist() == [
        "overall",
        *["class"] * 2,
        *["by class"] * 3,
        *["class and by class"] * 6,
    ]


def test_adding_a_column_to_a_stored_study_equals_a_fresh_run(here):
    study(by=[], out="out", methods="absolute")
    pd.testing.assert_frame_equal(study(out="out").claims, study().claims)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "y"}, "cannot name the label"),
        ({"by": "aera"}, "Did you mean 'area'"),
        ({"by": "number"}, "looks like an id"),
        ({"by": "name"}, "looks like an id"),
        ({"by": [], "methods": "absolute-mondrian"}, "name their columns with --by"),
        ({"by": [], "methods": own_mondrian}, "name their columns with --by"),
        ({"data": {"source": "curve"}, "models": "linear"}, "--by names a column"),
    ],
)
def test_bad_subgroups_get_a_message(settings, message):
    frame = deliveries().assign(number=range(1200), name=[f"n{i}" for i in range(1200)])
    with pytest.raises(ValueError, match=message):
        study(frame, **settings)


def own_cqr(prediction_cal, y_cal, prediction_test, alpha, quantiles_cal, *, quantiles_test):
    q = faulty.kth(np.maximum(quantiles_cal[:, 0] - y_cal, y_cal - quantiles_cal[:, 1]), alpha)
    return quantiles_test + np.array([-q, q])


def own_normalized(prediction_cal, y_cal, prediction_test, alpha, spread_cal, spread_test):
    reach = spread_test * faulty.kth(np.abs(y_cal - prediction_cal) / spread_cal, alpha)
    return np.column_stack([prediction_test - reach, prediction_test + reach])


def test_a_method_gets_the_spreads_and_quantiles_that_it_names():
    methods = ["cqr", "normalized", own_cqr, own_normalized]
    data = {"source": "curve", "rows": 400}
    summary = run(seeds=3, alpha=[0.1, 0.2], methods=methods, models="knn", data=data).summary
    assert summary.width[:4].tolist() == pytest.approx(summary.width[4:].tolist())


def test_a_method_gets_features_unless_its_entry_or_its_position_says_otherwise():
    def nearest_centre(p_cal, y_cal, p_test, alpha, x_test):
        centres = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        return np.eye(4, dtype=bool)[(x_test @ centres.T).argmax(axis=1)]

    def by_position(x_cal, y_cal, x_test, alpha, subgroup_cal=None):
        assert subgroup_cal is None
        return x_test == x_test.max(axis=1, keepdims=True)

    def set_in_the_entry(p_cal, y_cal, p_test, alpha, x_cal):
        return p_test > x_cal

    methods = [nearest_centre, by_position, {"name": set_in_the_entry, "x_cal": 2}]
    summary = run(methods=methods).summary
    assert summary.coverage.tolist() == [summary.accuracy[0], summary.accuracy[0], 0]
    with pytest.raises(ValueError, match="needs features"):
        cs.run(
            cs.Study(
                methods=nearest_centre,
                data=dict(zip(["probabilities", "label"], pool(), strict=True)),
            )
        )


def test_a_remedy_is_not_said_to_protect_where_the_split_voids_its_promise():
    frame = deliveries().assign(who=np.arange(1200) // 2)
    text = told(study(frame, seeds=40, methods="absolute-hierarchical", split={"group": "who"}))
    assert "may help" in text and "would protect" not in text
    assert "subgroup pools its rows" in text
