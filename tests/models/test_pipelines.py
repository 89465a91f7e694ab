"""What a user's model receives of a table."""

import json
import warnings
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import row, run


@pytest.fixture
def houses(here):
    """The town sets the price to within a standard normal error, so a right width is about 3.4."""
    rng = np.random.default_rng(0)
    town, size = rng.integers(4, size=400), rng.random(400)
    price = size + np.array([0, 20, 5, 12])[town] + rng.standard_normal(400)
    columns = {"size": size, "town": np.array(list("abcd"))[town], "age": rng.integers(9, size=400)}
    pd.DataFrame(columns).assign(price=price).to_csv("houses.csv", index=False)
    return {"table": "houses.csv", "label": "price", "regression": True}


def encoding(town):
    encoder = ColumnTransformer([("town", OneHotEncoder(), town)], remainder="passthrough")
    return make_pipeline(encoder, Ridge(0.01))


@pytest.mark.parametrize(
    "model",
    [
        encoding(["town"]),
        encoding([1]),
        encoding(make_column_selector(dtype_exclude="number")),
        GridSearchCV(encoding(["town"]), {"ridge__alpha": [0.01]}, cv=2),
    ],
)
def test_a_column_transformer_gets_the_frame(houses, capsys, model):
    found = row(run("out", seeds=5, methods="absolute", models=model, data=houses))
    assert (found.failed, found.width) == (0, pytest.approx(3.4, abs=0.6))
    assert "receives the DataFrame" in capsys.readouterr().err


def test_a_pipeline_written_for_the_prepared_matrix_still_gets_it(houses):
    model = make_pipeline(ColumnTransformer([("towns", "passthrough", [2, 3, 4, 5])]), Ridge(0.01))
    with pytest.warns(UserWarning, match="receives the prepared matrix"):
        results = cs.run(cs.Study(seeds=3, methods="absolute", models=model, data=houses), jobs=1)
    assert (results.summary.failed[0], results.summary.rmse[0]) == (0, pytest.approx(1, abs=0.2))


def received(data, **settings):
    seen = []

    class Spy(DummyRegressor):
        def fit(self, x, y):
            seen.append(x)
            return super().fit(x, y)

    run(seeds=1, methods="absolute", models=["linear", Spy()], data=data, **settings)
    return seen[-1]


def test_raw_gives_categories_and_missing_values(houses):
    frame = pd.read_csv("houses.csv")
    frame.loc[::2, ["town", "size"]] = None
    frame.to_csv("houses.csv", index=False)
    assert received(houses).shape[1] == 7
    x = received(houses | {"raw": True})
    assert x.dtypes.map(str).to_dict() == {"size": "float64", "town": "category", "age": "int64"}
    assert list(x.town.cat.categories) == list("abcd")
    assert x.town.isna().equals(x["size"].isna())


def test_a_frame_from_python_arrives_as_it_is(houses):
    frame = pd.read_csv("houses.csv").rename(columns={"age": 7, "size": " size "})
    frame = frame.set_axis(frame.index + 100).assign(id=np.arange(400) // 2)
    x = received(houses | {"table": frame, "raw": True}, split={"group": "id"})
    pd.testing.assert_frame_equal(x, frame.loc[x.index, [" size ", "town", 7]])


def test_a_users_regressor_serves_cqr_when_it_says_how():
    recipe = {"loss": "quantile", "quantile": "level"}
    own = {"name": HistGradientBoostingRegressor, "max_iter": 5, "quantile": recipe}
    models, data = [{"name": "boosting", "max_iter": 5}, own], {"source": "curve", "rows": 300}
    summary = run(seeds=2, methods="cqr", models=models, data=data).summary
    assert summary.width[0] == summary.width[1]
    for wrong, message in [({"loss": "quantile"}, "which parameter"), ({"q": "level"}, "'q'")]:
        with pytest.raises(ValueError, match=message):
            run(models=own | {"quantile": wrong}, data=data)


def test_the_default_methods_leave_cqr_out_where_it_cannot_run():
    study = cs.Study(seeds=1, models=Ridge(), data={"source": "curve", "rows": 300})
    with warnings.catch_warnings(action="error"):
        assert cs.run(study, jobs=1).summary.method.tolist() == ["naive", "absolute", "normalized"]


def test_a_csv_arrives_in_the_types_that_read_csv_gives(houses):
    frame = pd.read_csv("houses.csv")
    frame.assign(rooms=frame.age + 0.0, garden=frame.age > 4).to_csv("houses.csv", index=False)
    seen = []

    def floats(x):
        seen.append(x)
        return make_column_selector(dtype_include=float)(x)

    model = make_pipeline(ColumnTransformer([("floats", "passthrough", floats)]), Ridge())
    run(seeds=1, methods="absolute", models=model, data=houses)
    expected = pd.read_csv("houses.csv").drop(columns="price").loc[seen[-1].index]
    pd.testing.assert_frame_equal(seen[-1], expected, check_index_type=False)


def test_raw_gives_categories_for_the_text_of_a_parquet_file(houses):
    pd.read_csv("houses.csv").to_parquet("houses.parquet")
    x = received(houses | {"table": "houses.parquet", "raw": True})
    assert list(x.town.cat.categories) == list("abcd")


def test_picking_by_position_is_told_what_it_got_and_can_ask_for_the_matrix(houses):
    """In the file the second column is the town. In the matrix it is the age."""

    def rmse(**raw):
        study = cs.Study(seeds=2, methods="absolute", models=by_position, data=houses | raw)
        return cs.run(study, jobs=1).summary.rmse[0]

    encoder = ColumnTransformer([("second", OneHotEncoder(handle_unknown="ignore"), [1])])
    by_position = make_pipeline(encoder, Ridge(0.01))
    with pytest.warns(UserWarning, match="by position, and receives the DataFrame.*--no-raw"):
        assert rmse() < 1.3
    assert rmse(raw=False) > 7


def test_the_flag_forces_the_matrix_and_a_stored_study_keeps_it(houses, cli):
    command = "run --table houses.csv --label price --regression --seeds 1 --method absolute"
    assert cli(f"{command} --no-raw --jobs 1 --no-report --out out").status == 0
    assert json.loads(Path("out/manifest.json").read_text())["study"]["data"]["raw"] is False


def test_tuples_may_name_columns_and_categories(houses):
    frame = pd.read_csv("houses.csv")
    settings = {"seeds": 2, "methods": "absolute", "models": "linear"}
    expected = run(data=houses, **settings).summary.width[0]
    frame["town"] = [(town, 1) for town in frame.town]
    frame.columns = pd.MultiIndex.from_product([["house"], frame.columns])
    data = houses | {"table": frame, "label": ("house", "price")}
    assert run(data=data, **settings).summary.width[0] == pytest.approx(expected)
