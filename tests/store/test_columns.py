"""The names of our columns are reserved, and earlier folders that used them still open whole."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conformal_study.report.tables.screen import of_groups
from conformal_study.store.columns import reserved
from support import ROOT, pool, run, saved

STORED = ROOT / "tests/store/format-3"
P, Y = pool(120, 2)
STUDIES = {
    "weights": {"data": saved(P, Y, weights=1.0 + Y), "methods": ["lac", "lac-weighted"]},
    "grid": {"grid": {"data.sigma": [1, 2], "split.test": [9]}, "methods": ["lac", "lac-pac"]},
    "series": {"data": [{"name": "a", "source": "series"}], "models": "linear"},
    "decisions": {"data": {"scores": P[:, 1], "label": Y}, "models": None},
    "losses": {"data": {"losses": np.sort(P)[:, ::-1] * [1, 0]}, "models": None},
}


def seven(covered, size):
    return 7


def experiment(*outputs, **entry):
    methods = [
        {"name": lambda data, alpha, own=own: own, "label": f"m{at}", **entry}
        for at, own in enumerate(outputs)
    ]
    data = {"source": lambda rng: rng.random()}
    return run(task="experiment", seeds=2, data=data, methods=methods, models=None)


@pytest.mark.parametrize("name", [*STUDIES, "experiment"])
def test_no_column_can_be_taken_by_a_quantity_that_stands_beside_it(tmp_path, name):
    results = run(tmp_path, seeds=2, **STUDIES[name]) if name in STUDIES else cs.load(STORED / name)
    task, manifest = results._analysis.task, results._analysis.manifest
    users = [] if task.quantities else list(results._analysis.tally.metrics)
    claimed = [claim.quantity for claim in manifest.claims]
    stored = [
        column for path in tmp_path.glob("results/*") for column in pq.read_schema(path).names
    ]
    beside_all = [*results.summary, *results.replications, *stored]
    for column in {*beside_all, *results.claims, *results.classes} - {*users}:
        also = [] if column in beside_all else [column]
        assert column in reserved(task, [*users, column], [*claimed, *also])


@pytest.mark.parametrize("label", ["recommended", "reach", "width_se", "coverage_lower"])
def test_a_metric_with_a_reserved_name_is_refused(label):
    with pytest.raises(ValueError, match=f"'{label}', so that name is reserved"):
        cs.Study(data={"source": "curve"}, metrics={"name": seven, "label": label})


def test_so_is_a_quantity_that_a_method_returns():
    assert "reserved" in experiment({"error": 1}).replications.error[0]
    with pytest.raises(ValueError, match="'a_se', so that name is reserved"):
        experiment({"a": 1}, {"a_se": 2})
    with pytest.raises(ValueError, match="'estimate', so that name is reserved"):
        experiment({"estimate": 1}, promise={"quantity": "estimate", "at_most": 0.5})
    free = {"estimate": 1, "se": 2, "lower": 3, "robust_se": 4}
    assert experiment(free).summary.loc[0, list(free)].to_dict() == free


@pytest.mark.parametrize("label", ["subgroup", "share of rows"])
def test_a_method_may_have_the_heading_of_a_column_on_the_screen(label):
    frame = pd.DataFrame(P, columns=["p_0", "p_1"]).assign(y=Y, side=np.resize(["east", "w"], 120))
    methods = [{"name": "lac", "label": label}]
    found = run(data={"probabilities": frame, "label": "y"}, by="side", methods=methods)
    first, _ = of_groups(found._analysis, found._analysis.rows, 2)[0].cells
    assert (len(first), "east" in first["subgroup"], first["share of rows"][-1]) == (3, True, "%")


NOW_CALLED = {
    "namesakes": {
        **{
            name + end: f"{name}_user{end}" for name in ("reach", "quantity") for end in ("", "_se")
        },
        **{"reach_": "reach", "reach__se": "reach_se", "quantity_": "quantity"},
    },
    "namesakes-returned": {
        **{f"rows{end}": f"rows_user{end}" for end in ("", "_se", "_lower", "_upper")},
        **{"error": "error_user", "error_se": "error_user_se", "slope_se_": "slope_se"},
        **{"slope_se": "slope_se_user", "slope_se_se": "slope_se_user_se"},
    },
}


@pytest.mark.parametrize("name", NOW_CALLED)
def test_an_earlier_folder_keeps_every_number_under_a_free_name(name):
    stored = pd.read_csv(STORED / name / "summary.csv").rename(columns=NOW_CALLED[name])
    stored["quantity"] = stored["quantity"].replace(NOW_CALLED[name])
    with pytest.warns(UserWarning, match="is now reserved"):
        results = cs.load(STORED / name)
    pd.testing.assert_frame_equal(results.summary[stored.columns], stored, check_dtype=False)
