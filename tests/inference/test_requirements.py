"""`--require`: what it narrows, when it fails the command, and what it refuses."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pytest
from answers import answer, errors
from support import pool, run

RUN = "run --probabilities d.npz --label y --alpha 0.1 --seeds 30 --method lac --method aps"


@pytest.fixture(autouse=True)
def file(here):
    np.savez("d.npz", **dict(zip("py", pool(4000), strict=True)))


def test_a_requirement_narrows_the_choice_and_runs_no_seed_again(cli):
    free = answer(cli, RUN)
    lac, aps = free.results.summary.itertuples()
    assert free.recommended == ["lac"] and aps.SSC_pooled > lac.SSC_pooled
    level = round((lac.SSC_pooled + aps.SSC_pooled) / 2, 4)
    found = answer(cli, f"{RUN} --require 'SSC_pooled >= {level}' --require 'avgC<=9'")
    assert (found.status, found.recommended, found.bold("avgC")) == (0, ["aps"], ["aps"])
    assert "All 30 seeds are already" in found.err
    assert f"misses SSC_pooled>={level} by" in found.text
    assert answer(cli, RUN).recommended == ["lac"]


def test_a_miss_fails_the_command_and_is_measured(cli):
    found = answer(cli, f"{RUN} --require avgC<=1")
    size = found.results.summary.avgC[0]
    misses = f"misses avgC<=1 by {size - 1:.3f} (it has {size:.3f})"
    assert (found.status, found.recommended) == (1, [])
    assert f"the nearest, lac, {misses}" in found.text and misses in found.err


def test_only_the_claimed_quantity_has_a_tolerance(cli):
    lac = answer(cli, RUN).results.summary.iloc[0]
    command = RUN.removesuffix(" --method aps")
    for requirement, status in [
        (f"coverage>={lac.coverage + 0.004}", 0),
        (f"coverage>={lac.coverage + 0.006}", 1),
        (f"coverage<={lac.coverage - 0.004}", 0),
        (f"coverage<={lac.coverage - 0.006}", 1),
        (f"oneC>={lac.oneC + 0.001}", 1),
        ("shortfall<=1", 1),  # a file has no value of it
    ]:
        assert answer(cli, f"{command} --require {requirement}").status == status, requirement


def test_every_setting_needs_an_eligible_method_that_meets_them(cli):
    found = answer(cli, f"{RUN} --alpha 0.2 --require coverage>=0.88")
    assert found.status == 1 and "not met (α = 0.2)" in found.err and "α = 0.1" not in found.err
    naive = answer(cli, f"{RUN.split(' --method')[0]} --method naive --require coverage>=0.5")
    assert naive.status == 1 and "makes no promise" in naive.err


@pytest.mark.parametrize(("spread", "status"), [((1, 3), 1), ((3, 1), 0)])
def test_shuffled_rows_neither_meet_nor_miss_them(cli, spread, status):
    errors(np.linspace(*spread, 900), t=range(900)).to_csv("t.csv", index=False)
    command = "run --predictions t.csv --label y --time t --alpha 0.1 --seeds 3 --method absolute"
    level = 0.88 if status else 0.95
    assert answer(cli, f"{command} --require coverage>={level}").status == status


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("covrage>=0.9", "Did you mean 'coverage'.*avgC.*SSC_pooled"),
        ("width<=3", "Choices: .*avgC"),
        ("worst_slab>=0.8", "--metric worst_slab"),
        ("coverage", "with the quotes"),
        ("coverage>0.9", ">= or <="),
        ("coverage>=nan", "a number"),
        ("coverage>=0.9,avgC<=3", "one metric"),
        (0.9, "one metric"),
    ],
)
def test_a_bad_requirement_is_refused_before_the_run(requirement, message):
    with pytest.raises(ValueError, match=message):
        run("out", require=requirement)
    assert not Path("out").exists()


def test_it_is_a_key_and_survives_the_folder():
    Path("s.toml").write_text('require = ["avgC ≤ 0.5"]')
    assert cs.Study.from_file("s.toml").require == ("avgC<=0.5",)
    run("out", require="avgC<=0.5")
    assert not cs.load("out").summary.recommended.any()


def test_an_experiment_may_require_whatever_its_methods_return():
    calls = []

    def method(data, alpha):
        calls.append(data)
        return {"right": True, "time": 2}

    def study(requirement):
        promise = {"quantity": "right", "at_least": 0.5}
        return cs.Study(
            task="experiment",
            seeds=200,
            data={"source": lambda rng: rng.random()},
            methods={"name": method, "promise": promise},
            require=requirement,
        )

    with pytest.raises(ValueError, match="Did you mean 'time'"):
        cs.run(study("tme<=1"), jobs=1)
    assert len(calls) == 1
    found = [cs.run(study(own), jobs=1).summary.recommended[0] for own in ("time<=2", "time<=1")]
    assert found == [True, False]
