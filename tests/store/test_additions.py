"""What a flag has added to a folder stays when the study's own file or command is run again."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pytest
from answers import answer, errors, rare_class

FILE = 'seeds = 3\nalpha = 0.1\n{}\n[data]\nprobabilities = "d.csv"\nlabel = "y"'


@pytest.fixture
def methods(cli):
    rare_class(400, share=0.5).to_csv("d.csv", index=False)

    def after(command):
        found = answer(cli, command)
        after.err = found.err
        return found.results.summary.method.unique().tolist()

    return after


@pytest.mark.parametrize(
    ("command", "listed", "first"),
    [
        ("run s.toml", 'methods = ["lac"]', ["lac"]),
        ("run s.toml", "", ["naive", "lac", "aps"]),
        (
            "run --probabilities d.csv --label y --seeds 3 --out reports/s",
            "",
            ["naive", "lac", "aps"],
        ),
    ],
)
def test_an_added_method_stays_until_the_study_is_overwritten(methods, command, listed, first):
    Path("s.toml").write_text(FILE.format(listed))
    assert methods(command) == first
    methods("run reports/s --method lac-classwise")
    methods("run reports/s --method raps --alpha 0.2")
    for _ in range(2):
        assert methods(command) == [*first, "lac-classwise", "raps"]
        assert "lac-classwise, raps, 0.2" in methods.err and "already in" in methods.err
    assert methods(f"{command} --overwrite") == methods(command) == first


def test_a_method_that_the_file_or_a_flag_takes_away_is_named(methods):
    Path("s.toml").write_text(FILE.format('methods = ["lac", "aps"]'))
    methods("run s.toml")
    methods("run reports/s --method raps")
    Path("s.toml").write_text(FILE.format('methods = ["lac"]'))
    assert methods("run s.toml") == ["lac", "raps"] and "Leaving out aps," in methods.err
    results = cs.run(cs.Study.from_file("s.toml"), out="reports/s", jobs=1, report=False)
    assert results.summary.method.tolist() == ["lac", "raps"]
    assert methods("run s.toml --method aps") == ["aps"] and "out lac, raps," in methods.err


def test_the_defaults_that_the_rows_call_for_and_the_subgroups_stay_too(methods):
    errors(np.ones(400), id=np.arange(400) // 4, g=list("aaaabbbb") * 50).to_csv(
        "d.csv", index=False
    )
    command = "run --predictions d.csv --label y --point guess --alpha 0.2 --seeds 3"
    assert methods(command) == ["absolute", "absolute-hierarchical"]
    grown = methods("run reports/d --by g --method absolute-mondrian")
    assert methods(command) == grown == ["absolute", "absolute-hierarchical", "absolute-mondrian"]
