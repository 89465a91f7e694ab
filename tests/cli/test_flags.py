"""Each flag that describes a file gives the numbers of a clean file that needs no flag."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from support import pool

P, Y = pool(200, classes=3)
CLEAN = pd.DataFrame(P, columns=["ant", "bee", "cat"])
CLEAN["animal"] = CLEAN.columns[Y]


@pytest.fixture
def numbers(cli):
    CLEAN.to_csv("clean.csv", index=False)

    def of(flags):
        done = cli(f"run {flags} --seeds 3 --method aps --jobs 1 --no-report --out out --overwrite")
        assert done.status == 0, done.err
        return cs.load("out").replications[["coverage", "avgC", "accuracy"]].to_numpy().tolist()

    return of


def test_logits_go_through_a_softmax(numbers):
    logits = np.log(CLEAN.drop(columns="animal")) + 2
    logits.assign(animal=CLEAN.animal).to_csv("logits.csv", index=False)
    expected = numbers("--probabilities clean.csv --label animal")
    assert numbers("--probabilities logits.csv --label animal --logits") == expected


def test_columns_pick_one_of_two_models_in_a_file(numbers):
    both = pd.DataFrame(np.hstack([pool(200, 3, seed=1)[0], P]), columns=list("uvwxyz"))
    both.assign(animal=Y).to_csv("both.csv", index=False)
    expected = numbers("--probabilities clean.csv --label animal")
    assert numbers("--probabilities both.csv --label animal --columns x,y,z") == expected


def test_every_dropped_column_is_kept_from_the_model(numbers):
    CLEAN.assign(hint=Y + P[:, 0], clue=Y - P[:, 1]).to_csv("leaky.csv", index=False)
    leaky = "--table leaky.csv --label animal --model naive-bayes"
    expected = numbers("--table clean.csv --label animal --model naive-bayes")
    assert numbers(f"{leaky} --drop hint --drop clue") == expected
    assert numbers(f"{leaky} --drop hint") != expected


@pytest.mark.parametrize("kind", ["--probabilities", "--model naive-bayes --table"])
def test_without_a_header_the_first_line_is_a_row(numbers, kind):
    CLEAN.assign(animal=Y).to_csv("bare.csv", index=False, header=False)
    expected = numbers(f"{kind} clean.csv --label animal")
    assert numbers(f"{kind} bare.csv --label 4 --no-header") == expected


def test_a_repeated_file_becomes_a_factor_so_that_each_is_judged(cli):
    for name, scale in (("a", 1), ("b", 10)):
        y = scale * np.random.default_rng(0).standard_normal(200)
        pd.DataFrame({"low": -1.0, "high": 1.0, "y": y}).to_csv(f"{name}.csv", index=False)
    command = "run --label y --seeds 3 --method absolute --alpha 0.1 --jobs 1 --no-report"
    assert cli(f"{command} --predictions a.csv --predictions b.csv --point low").status == 0
    assert cli(f"{command} --predictions b.csv --point low --point high").status == 0
    files, points = cs.load("reports/a").summary, cs.load("reports/b").summary
    assert files["data.predictions"].tolist() == ["a.csv", "b.csv"]
    assert points["data.point"].tolist() == ["low", "high"]
    assert files.width[1] == points.width[0] > 5 * files.width[0]


@pytest.mark.parametrize("flag", ["label", "lower", "upper", "spread", "columns", "group", "time"])
def test_a_repeated_column_that_cannot_be_a_factor_is_refused(cli, flag):
    done = cli(f"run --predictions a.csv --{flag} one --{flag} other")
    assert (done.status, f"--{flag} is given more than once" in done.err) == (2, True)


def test_of_other_repeated_flags_the_last_wins(numbers):
    once = numbers("--probabilities clean.csv --label animal --test 50")
    assert (
        numbers("--probabilities clean.csv --label animal --label animal --test 9 --test 50")
        == once
    )
