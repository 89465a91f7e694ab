"""The features of saved outputs."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from support import lac, pool, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 60


@pytest.fixture
def frame(here):
    """Each row's age is 100 times its prediction, so a row that has moved can be found."""
    rng = np.random.default_rng(0)
    guess = rng.random(ROWS).round(4)
    columns = {"y": guess + rng.normal(size=ROWS), "guess": guess, "age": 100 * guess}
    found = pd.DataFrame(columns | {"town": np.where(guess > 0.5, "York", "Bath")})
    found.loc[3, "y"] = np.nan
    found.to_csv("p.csv", index=False)
    return found


def seen_by_a_method(split=None, **data):
    """The predictions and the features of the rows of seed 0."""
    seen = []

    def method(prediction_cal, y_cal, prediction_test, alpha, x_cal, x_test):
        seen.append((np.append(prediction_cal, prediction_test), np.vstack([x_cal, x_test])))
        return np.column_stack([prediction_test - 9, prediction_test + 9])

    data = {"predictions": "p.csv", "label": "y", "point": "guess", **data}
    assert not run(seeds=1, methods=method, data=data, split=split).summary.failed.any()
    return seen[0]


@pytest.mark.parametrize(
    "how", ["columns", "frame", "csv", "parquet", "whole table", "in time order", "second file"]
)
def test_numbers_stay_as_they_are_and_text_is_encoded(frame, how):
    own, keys = frame[["town", "age"]], {"features": ["town", "age"]}
    own.to_csv("x.csv", index=False), own.to_parquet("x.parquet")
    frame.drop(columns="guess").to_csv("whole.csv", index=False)
    frame.query("town == 'York'").iloc[:, ::-1].to_csv("later.csv", index=False)
    frame.assign(day=np.arange(ROWS)[::-1]).to_csv("dated.csv", index=False)
    keys |= {
        "columns": {"point": None},
        "frame": {"features": own},
        "csv": {"features": "x.csv"},
        "parquet": {"features": "x.parquet"},
        "whole table": {"features": "whole.csv"},
        "in time order": {"predictions": "dated.csv", "split": {"time": "day"}},
        "second file": {"test_file": "later.csv"},
    }[how]
    guess, x = seen_by_a_method(**keys)
    assert x == pytest.approx(np.column_stack([100 * guess, guess <= 0.5, guess > 0.5]))


@pytest.mark.parametrize("how", ["array", "lists", "x.npy", "numpy.txt", "pandas.csv", "npz"])
def test_embeddings_stay_with_their_rows(frame, how):
    values = np.column_stack([frame.guess, -frame.guess])
    np.save("x.npy", values), np.savetxt("numpy.txt", values)
    pd.DataFrame(values).to_csv("pandas.csv", index=False)
    np.savez("p.npz", y=frame.y, guess=frame.guess, embedding=values)
    given = {
        "array": {"features": values},
        "lists": {"features": values.tolist()},
        "npz": {"predictions": "p.npz", "features": "embedding"},
    }
    guess, x = seen_by_a_method(**given.get(how, {"features": how}))
    assert x == pytest.approx(np.column_stack([guess, -guess]))


def test_a_missing_number_takes_the_median(frame):
    values = np.where(np.arange(ROWS) < 10, np.nan, 7.0)[:, None]
    np.savetxt("x.csv", np.column_stack([values, np.full(ROWS, 7)]), delimiter=",")
    for features in (values, "x.csv"):
        assert (seen_by_a_method(features=features)[1] == 7).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"features": np.ones((ROWS - 1, 2))}, "60 rows in p.csv but 59 rows of features"),
        ({"features": "short.csv"}, "but 59 rows of features in short.csv"),
        ({"features": ["agee"]}, "Did you mean 'age'"),
        ({"features": ["age", "y"]}, "cannot name the label"),
        ({"features": np.full((ROWS, 1), np.inf)}, "infinite"),
        ({"features": np.ones((ROWS, 2)), "test_file": "p.csv"}, "both files must hold"),
        ({}, "needs features.*--features"),
    ],
)
def test_features_that_cannot_serve_are_refused(frame, keys, message):
    pd.DataFrame(np.ones((ROWS - 1, 2))).to_csv("short.csv", index=False)
    with pytest.raises(ValueError, match=message):
        seen_by_a_method(**keys)


def test_features_do_not_make_saved_outputs_a_table(frame):
    data = {"predictions": "p.csv", "label": "y", "features": ["age", "town"]}
    for keys, message in [
        ({"models": "linear"}, "leave models out"),
        ({"methods": "cv+"}, "refit"),
    ]:
        with pytest.raises(ValueError, match=message):
            cs.run(cs.Study(data=data, **keys))
    with pytest.raises(ValueError, match="is for saved outputs"):
        cs.Study(data={"table": "p.csv", "label": "y", "features": "age"})
    with pytest.raises(ValueError, match="in another order"):
        seen_by_a_method(predictions=frame, features=frame[["age"]][::-1])


def test_the_metrics_find_a_weak_spot_that_only_the_features_show():
    """A fifth of the rows have random labels, and a column of large numbers is mere noise."""
    (p, y), rng = pool(4000, scale=5), np.random.default_rng(1)
    x = np.column_stack([rng.random(4000), 1e4 * rng.random(4000)])
    y = np.where(x[:, 0] < 0.2, rng.integers(4, size=4000), y)

    def weak_spot(covered, size, x):
        return covered[x[:, 0] < 0.2].mean()

    keys = {"seeds": 4, "alpha": 0.2, "methods": "lac"}
    data, metrics = {"probabilities": p, "label": y}, ["worst_slab", "ERT_under"]
    blind = run(**keys, data=data, metrics=metrics).summary.iloc[0]
    seeing = run(**keys, data=data | {"features": x}, metrics=[*metrics, weak_spot]).summary.iloc[0]
    assert seeing.weak_spot < 0.35
    assert (seeing.worst_slab < 0.45, blind.worst_slab > 0.7) == (True, True)
    assert seeing.ERT_under == pytest.approx(0.2 * (0.8 - seeing.weak_spot), abs=0.015)
    assert (blind.ERT_under < 0.02, blind.coverage) == (True, seeing.coverage)


def test_the_flag_names_columns_beside_probabilities_and_the_folder_goes_on(cli):
    p, y = pool(ROWS, 3)
    columns = {"y": y, "age": np.arange(ROWS) / 7, "town": np.where(y, "York", "Bath")}
    pd.DataFrame(p).add_prefix("p_").assign(**columns).to_csv("c.csv", index=False)
    quiet = "--jobs 1 --no-report --alpha 0.1 --seeds"
    first = cli(f"run --probabilities c.csv --label y --features age --features town {quiet} 2")
    assert "features: age, town" in first.err
    assert "Continuing" in cli(f"run reports/c {quiet} 3").err
    plain = run(seeds=3, methods=lac, data={"probabilities": p, "label": y}).summary
    assert cs.load("reports/c").summary.avgC[1] == plain.avgC[0]


def test_a_changed_file_of_features_is_noticed(frame):
    data = {"predictions": "p.csv", "label": "y", "point": "guess", "features": "x.npy"}
    np.save("x.npy", np.ones((ROWS, 1)))
    run("out", seeds=1, methods="absolute", data=data)
    np.save("x.npy", np.zeros((ROWS, 1)))
    with pytest.raises(ValueError, match=r"x\.npy has changed"):
        run("out", seeds=1, methods="absolute", data=data)
