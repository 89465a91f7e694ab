import dataclasses

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.core.errors import InputError
from support import ROOT, pool, run, saved


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"table": "a.csv"}, "belongs under"),
        ({"methods": "lacc"}, "Did you mean 'lac'"),
        ({"methods": "APS"}, "Did you mean 'aps'"),
        ({"models": "logistc"}, "Did you mean 'logistic'"),
        ({"models": {"name": "knn", "neighbors": 3}}, "Did you mean 'n_neighbors'"),
        ({"models": {"name": "knn", "n_neighbors": -3}}, "n_neighbors"),
        ({"data": {"sigm": 1}}, "Did you mean 'sigma'"),
        ({"data": {"tabel": "a.csv"}}, "Did you mean 'table'"),
        ({"data": {"source": "gausians"}}, "Did you mean 'gaussians'"),
        ({"data": {"seeds": 5}}, "belongs at the top"),
        ({"split": {"calibrate": 1}}, "Did you mean 'calibration'"),
        ({"grid": {"data.sigm": [1]}}, "Did you mean 'sigma'"),
        ({"grid": {"alpha": [0.1]}}, "lists at the top"),
        ({"grid": {"data.sigma": [1, 1]}}, "none twice"),
        ({"grid": {"data.sigma": [0.5, -1]}}, "sigma"),
        ({"methods": {"name": "raps", "penalti": 1}}, "Did you mean 'penalty'"),
        ({"methods": {"name": "raps", "penalty": -1}}, "penalty"),
        ({"methods": {"name": "lac", "promise": "none"}}, "its own promise"),
        ({"methods": ["lac", "lac"]}, "Duplicate method 'lac'"),
        ({"methods": []}, "cannot be empty"),
        *(({"alpha": alpha}, "between 0 and 1") for alpha in (0, 1, 5, -0.1, np.nan, "0.1", True)),
        ({"alpha": [0.1, 0.1]}, "Duplicate alpha"),
        *(({"seeds": seeds}, "seeds cannot be") for seeds in (0, 1.5, "9", True)),
        ({"seeds": 10**9}, "limit"),
        ({"data": {"rows": 10**12}}, "limit"),
        ({"data": {"sigma": float("nan")}}, "sigma"),
        ({"data": {"classes": 1}}, "classes"),
        ({"split": {"test": 8000}}, "leaves no calibration or training rows"),
        ({"split": {"calibration": 7200}}, "leaves no training rows"),
        ({"split": {"test": 0.00001}}, "leaves no test rows"),
        ({"split": {"test": 1.0}}, "share between 0 and 1"),
        ({"data": {"probabilities": "nowhere.npy", "label": "y"}}, "No such file.*nowhere.npy"),
    ],
)
def test_bad_settings_are_refused_at_the_door(settings, message):
    with pytest.raises(ValueError, match=message):
        cs.Study(**settings)


def test_defaults_are_the_worked_example():
    study = cs.Study()
    assert (study.seeds, study.alpha, study.max_seeds) == (1000, (0.05,), 20_000)
    summary = cs.run(dataclasses.replace(study, seeds=1), jobs=1).summary
    assert summary.method.tolist() == ["naive", "lac", "aps"]
    assert summary[["model", "n_calibration", "n_test"]].iloc[0].tolist() == ["logistic", 1440, 800]
    with pytest.raises(dataclasses.FrozenInstanceError):
        study.seeds = 3


def test_shares_are_rounded_down_in_exact_arithmetic():
    # In floating point 0.29 · 100 is just under 29.
    summary = run(seeds=1, data={"rows": 100}, split={"test": 0.29, "calibration": 0.5}).summary
    assert (summary.n_test[0], summary.n_calibration[0]) == (29, 35)


@pytest.mark.parametrize(
    ("split", "sizes"),
    [
        ({}, [200, 200]),
        ({"calibration": 30}, [30, 370]),
        ({"test": 0.1}, [200, 40]),
        ({"test": 999}, [200, 200]),
    ],
)
def test_saved_probabilities_need_no_training_rows(split, sizes):
    summary = run(seeds=1, data=saved(*pool()), split=split).summary
    assert [summary.n_calibration[0], summary.n_test[0]] == sizes


def test_only_the_grid_makes_factors():
    results = run(
        seeds=1,
        methods=[{"name": "raps", "penalty": 0.5}, {"name": "raps", "label": "mine"}],
        data={"rows": 200, "classes": 2, "sigma": [0.5, 1]},
        grid={"data": {"priors": [[1, 1], [1, 3]]}, "split.calibration": np.array([20, 30])},
    )
    assert results.summary.iloc[::2, :2].to_numpy().tolist() == [
        [priors, n] for priors in ("[1, 1]", "[1, 3]") for n in (20, 30)
    ]
    assert results.summary.method[:2].tolist() == ["raps(penalty=0.5)", "mine"]


def test_a_model_must_fit_the_source():
    with pytest.raises(ValueError, match="saved outputs have none"):
        run(data=saved(*pool()), models="svm")
    with pytest.raises(ValueError, match="true distribution"):
        run(data={"source": "iris"}, models="oracle")


def test_a_study_file_as_windows_saves_it(here):
    text = 'seeds = 7\nalpha = 0.1\nmethods = "lac"\n\n[grid]\ndata.sigma = [0.5, 0.8]\n'
    (here / "plain.toml").write_text(text)
    (here / "windows.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert cs.Study.from_file("windows.toml") == cs.Study.from_file("plain.toml")
    (here / "wide.toml").write_bytes(text.encode("utf-16"))
    with pytest.raises(ValueError, match="not UTF-8"):
        cs.Study.from_file("wide.toml")
    (here / "comma.toml").write_text("seeds = 7\nalpha = 0,1")
    with pytest.raises(ValueError, match="line 2.*decimals a point"):
        cs.Study.from_file("comma.toml")


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("simulations/*.toml")), ids=lambda path: path.stem
)
def test_shipped_studies_ask_a_question(path):
    assert cs.Study.from_file(path).question.endswith("?")


def test_the_key_task_says_what_the_data_would_imply(here, capsys):
    def draw(rng, rows, task):
        return rng.random(rows), rng.random(rows) + task

    data, quick = {"source": draw, "rows": 200, "task": 1}, {"jobs": 1, "report": False}
    cs.run(
        cs.Study(seeds=2, methods="absolute", data=data | {"regression": True}), out="out", **quick
    )
    cs.run(cs.Study(seeds=2, methods="absolute", data=data, task="regression"), out="out", **quick)
    assert "All 2 seeds are already" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("task", "data", "message"),
    [
        ("regresion", {}, "Did you mean 'regression'"),
        ("regression", {"source": "iris"}, "'iris' is for classification"),
        ("classification", {"regression": True}, "contradicts"),
        ("classification", {"predictions": "p.csv"}, "predictions is for regression"),
    ],
)
def test_a_task_that_the_data_contradicts_is_refused(task, data, message):
    with pytest.raises(ValueError, match=message):
        cs.Study(task=task, data=data)


@pytest.mark.parametrize("depth", [300, 5000])
@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "k = " + "[" * depth + "]" * depth,
        lambda depth: "k = " + "{a = " * depth + "1" + "}" * depth,
        lambda depth: "k" + ".a" * depth + " = 1",
    ],
)
def test_a_deeply_nested_file_is_refused(tmp_path, nested, depth):
    (tmp_path / "study.toml").write_text(f'[[methods]]\nname = "mine:method"\n{nested(depth)}')
    with pytest.raises(InputError, match="nested"):
        cs.Study.from_file(tmp_path / "study.toml")


def test_so_are_a_list_that_holds_itself_and_an_endless_number(tmp_path):
    endless = []
    endless += [endless, endless]
    with pytest.raises(InputError, match="nested"):
        cs.Study(methods={"name": "mine:method", "k": endless})
    (tmp_path / "study.toml").write_text("seeds = " + "9" * 5000)
    with pytest.raises(InputError):
        cs.Study.from_file(tmp_path / "study.toml")
