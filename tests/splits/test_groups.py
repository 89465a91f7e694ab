"""Rows that come in groups."""

from fractions import Fraction

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.source import Request
from conformal_study.methods.calibrator import Context
from conformal_study.methods.forms import hierarchical
from conformal_study.sources import files
from hypothesis import example, given
from hypothesis import strategies as st
from support import pool, row, run, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOTH = ["absolute", "absolute-hierarchical"]


def threshold(groups, alpha):
    scores = np.concatenate(groups).astype(float)
    context = Context(len(scores), groups=np.repeat(np.arange(len(groups)), list(map(len, groups))))
    return hierarchical().begin(scores, context, alpha).threshold()


@pytest.mark.parametrize(("alpha", "q"), [(0.5, 6), (0.25, 7), (0.2, np.inf)])
def test_the_hierarchical_threshold_by_hand(alpha, q):
    assert threshold([[1, 2, 3, 4], [5, 6], [7]], alpha) == q


@given(
    st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=7), min_size=1, max_size=25),
    st.sampled_from([0.1, 0.2, 0.3, 0.45]),
)
@example([list(range(size)) for size in range(1, 60)], 0.1)  # sums beyond 64 bits
def test_the_hierarchical_threshold_against_exact_fractions(groups, alpha):
    def mass(q):
        return sum(Fraction(sum(score <= q for score in own), len(own)) for own in groups)

    needed = (1 - Fraction(str(alpha))) * (len(groups) + 1)
    enough = [q for q in range(60) if mass(q) >= needed]
    assert threshold(groups, alpha) == min(enough, default=np.inf)


@pytest.mark.parametrize(
    ("uneven", "leakage", "expected"),
    [
        (False, "groups", [(0.475, 1.89)]),
        (False, False, [(0.894, 5.04), (0.9205, 5.50)]),
        (True, False, [(0.783, 6.21), (0.914, 9.68)]),
    ],
)
def test_subjects_against_another_implementation(uneven, leakage, expected):
    summary = run(
        seeds=150,
        methods=BOTH,
        models={"name": "knn", "n_neighbors": 5},
        data={"source": "subjects", "uneven": uneven},
        split={"test": 100, "calibration": 30, "leakage": leakage},
    ).summary
    for found, (coverage, width) in zip(summary.itertuples(), expected, strict=False):
        assert found.coverage == pytest.approx(coverage, abs=4 * np.hypot(found.coverage_se, 0.002))
        assert found.width == pytest.approx(width, abs=4.5 * found.width_se)
    assert summary.promise.tolist() == ["none", "none" if leakage else "at least"]
    assert summary.law_p.isna().all()


def visits(people=40):
    """Person i has 1 + i % 5 rows, and each row's label gives its person away."""
    person = np.repeat(np.arange(people), 1 + np.arange(people) % 5)
    x = np.random.default_rng(0).random(len(person))
    return pd.DataFrame({"who": [f"P{i:03}" for i in person], "x": x, "y": person * 1.0})


def test_groups_stay_whole_are_no_feature_and_count_alike():
    seen = []

    class Spy:
        def fit(self, x, y):
            seen.append((x.shape[1], set(y)))

        def predict(self, x):
            return np.zeros(len(x))

    def small_groups(prediction_cal, y_cal, prediction_test, alpha):
        """Covers exactly the people below 20."""
        seen.append(set(y_cal))
        return np.tile([0, 19.5], (len(prediction_test), 1))

    data = {"table": visits(), "label": "y", "regression": True}
    split = {"group": "who", "test": 10, "calibration": 0.5}
    found = row(run(seeds=1, methods=small_groups, models=Spy, data=data, split=split))
    (features, trained), calibrated = seen[:2]
    tested = set(range(40)) - trained - calibrated
    assert (features, len(trained), len(calibrated), len(tested)) == (1, 15, 15, 10)
    assert (found.n_calibration, found.n_test) == (15, 10)
    assert found.coverage == pytest.approx(np.mean([person < 20 for person in tested]))


def test_with_one_row_in_each_group_both_forms_are_the_rank_rule(here):
    p, y = pool(100)
    np.savez("both.npz", p=p, y=y, id=np.arange(100))
    methods, split = ["lac", "lac-hierarchical"], {"group": "id", "calibration": 19}
    summary = run(methods=methods, data=saved("both.npz", "y"), split=split).summary
    assert summary.coverage[0] == summary.coverage[1]
    assert (summary.promise[0], summary.law[0]) == ("exact", "agrees")


def test_the_flag_and_its_default_methods(cli):
    visits().assign(guess=lambda rows: rows.y + rows.x).drop(columns="x").to_csv(
        "v.csv", index=False
    )
    done = cli("run --predictions v.csv --label y --group who --seeds 2 --jobs 1 --no-report")
    assert "40 groups in column 'who'" in done.err
    assert pd.read_csv("reports/v/summary.csv").method.tolist() == BOTH


@pytest.mark.parametrize(
    ("name", "values", "noticed"),
    [
        ("id", np.arange(300) // 3, True),
        ("CustomerID", np.arange(300) // 3, True),
        ("patient", [f"p{i % 50}" for i in range(300)], True),
        ("who", [f"C{i % 50:04}" for i in range(300)], True),
        ("weeks", np.arange(300) % 52, False),
        ("paid", np.arange(300) % 100, False),
        ("town", [f"town {chr(97 + i % 26)}" for i in range(300)], False),
        ("type_id", np.arange(300) % 6, False),
    ],
)
def test_a_repeated_id_gets_a_notice_even_when_dropped(recwarn, name, values, noticed):
    table = pd.DataFrame({"x": np.sin(np.arange(300)), "y": np.arange(300) % 2, name: values})
    cs.run(cs.Study(seeds=1, data={"table": table, "label": "y", "drop": name}), jobs=1)
    assert any(f"“{name}” looks like a repeated id" in str(w.message) for w in recwarn) == noticed


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (
            visits().replace("P002", None),
            {"split": {"group": "who"}},
            "row 3: the group is missing",
        ),
        (visits(5), {"split": {"group": "who"}}, "no test groups: there are 5 groups"),
        (visits(), {"split": {"group": "y"}}, "cannot name the label"),
        (visits(), {"split": {"leakage": "groups"}}, "needs groups"),
        (visits(), {"methods": BOTH, "split": {"group": False}}, "name their column with --group"),
        (visits(), {"split": {"group": "who"}, "by": "who"}, "cannot name the group column"),
    ],
)
def test_bad_groups_get_a_message(table, settings, message):
    with pytest.raises(ValueError, match=message):
        run(models="linear", data={"table": table, "label": "y", "regression": True}, **settings)


def test_ids_that_are_equal_only_as_numbers_stay_apart():
    ids = ["7", "07", "1.1", "1.10", "a", " A"] * 2
    frame = pd.DataFrame({"id": ids, "guess": 0.0, "y": np.arange(12.0)})
    assert files.predictions(Request(group="id"), predictions=frame, label="y").count == 6


def test_the_slab_and_the_risk_are_measured_on_other_groups_than_found_them():
    """The label is pure noise, so no region is covered less than another."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.standard_normal((400, 4)), columns=list("abcy")).assign(id=range(400))
    data = {"table": people.loc[people.index.repeat(20)], "label": "y", "regression": True}
    settings = {"methods": "absolute", "models": "linear", "split": {"group": "id"}}
    found = row(run(seeds=20, metrics=["worst_slab", "ERT_under"], data=data, **settings))
    assert found.worst_slab == pytest.approx(found.coverage, abs=0.05)
    assert abs(found.ERT_under) < 0.015
