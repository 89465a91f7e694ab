"""`run DIR`, which goes on with the study that a folder holds."""

import shutil

import conformal_study as cs
import pytest
from answers import QUIET, answer
from support import ROOT, pool, run, saved


@pytest.mark.parametrize("name", ["binomial-intervals", "subgroups", "drift", "label-shift"])
def test_a_folder_holds_the_same_study_as_its_file(cli, name):
    first = answer(cli, ["run", str(ROOT / f"simulations/{name}.toml"), "--seeds", "1"])
    again = answer(cli, f"run reports/{name}")
    assert "seeds are already" in again.err and again.out == first.out


def test_lists_are_added_to_and_other_flags_override(cli, project):
    stored = answer(cli, "run project/study.toml --seeds 2 --out out").results.summary
    found = answer(
        cli, "run out --seeds 3 --method margin --method lac --alpha 0.3"
    ).results.summary
    assert set(found.method) == {*stored.method, "margin", "lac"}
    assert (set(found.alpha), set(found.seeds)) == ({*stored.alpha, 0.3}, {3})


def test_a_study_of_objects_is_refused(cli):
    run("out", seeds=1, data=saved(*pool()))
    done = cli(["run", "out", *QUIET])
    assert (done.status, "from Python" in done.err) == (2, True)


def test_the_command_for_a_folder_of_format_1_leaves_that_folder_alone(cli, only_figures):
    only_figures()
    shutil.copytree(ROOT / "tests/store/format-1/intervals", "out")
    command = repr(cs.load("out")).split("`")[1].split()[1:]
    assert command[:2] == ["run", "out"] and command[-2:] == ["--out", "out-again"]
    assert answer(cli, [*command, "--seeds", "1"]).status == 0
