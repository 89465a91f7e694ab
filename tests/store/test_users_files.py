"""Only what this tool wrote is replaced or removed, and never an input."""

import json
import shutil
from pathlib import Path

import conformal_study as cs
import pytest
from conformal_study.store import outputs
from matplotlib.figure import Figure
from processes import RUN, calls
from support import ROOT, run

INTERVALS = "run --regression --model oracle --method absolute --jobs 1 --out out"
FAULTY = f"{ROOT}/tests/faulty.py"


def files(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def put(name, text="mine"):
    Path("out", name).parent.mkdir(parents=True, exist_ok=True)
    Path("out", name).write_text(text)


def assert_refused(cli, command, name):
    before = files()
    done = cli(command)
    assert (done.status, str(Path("out", name)) in done.err, files()) == (2, True, before)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("flags", ["--seeds 3", "--seeds 3 --overwrite"])
def test_a_file_that_is_not_in_the_way_is_left(cli, flags, recorded):
    names = ["index.html", "classes.csv", "comparisons.csv", "figures/law.png", ".notes.partial"]
    cli(f"{INTERVALS} --seeds 2 --no-report")
    if not recorded:
        Path("out", outputs.RECORD).unlink()
    for name in names:
        put(name)
    assert cli(f"{INTERVALS} {flags} --no-report").status == 0
    assert [Path("out", name).read_text() for name in names] == ["mine"] * 5
    assert cs.load("out").summary.seeds[0] == 3


@pytest.mark.parametrize("name", ["index.html", "classes.csv", "table.tex", "figures/law.pdf"])
def test_a_file_in_the_way_is_named_before_any_work(cli, project, only_figures, name):
    only_figures()
    command = f"{RUN} --jobs 1".replace("--no-report", "")
    cli(f"{command} --seeds 2 --no-report")
    path = Path("out", name)
    put(name, f"{path.read_text() if path.exists() else ''}% my own line")
    for refused in (command, f"{command} --overwrite", "report out"):
        assert_refused(cli, refused, name)
    with pytest.raises(ValueError, match=path.name):
        cs.load("out").report("out")
    assert (cli("report .").status, len(calls())) == (2, 2)
    path.rename("moved")
    assert cli(f"{command} --seeds 3").status == 0


def test_a_file_that_appears_during_the_run_is_spared_and_the_seeds_are_kept(here):
    def method(p_cal, y_cal, p_test, alpha):
        Path("out/summary.csv").write_text("mine")
        return p_test > 0.1

    with pytest.raises(ValueError, match="summary.csv"):
        run("out", methods=method)
    assert (Path("out/summary.csv").read_text(), cs.load("out").summary.seeds[0]) == ("mine", 12)


@pytest.mark.parametrize("given", ["out/classes.csv", "link.csv"])
def test_a_table_of_ours_that_is_the_input_is_not_replaced(cli, given):
    run("out", seeds=2, alpha=[0.1, 0.2, 0.3, 0.4])
    Path("link.csv").symlink_to("out/classes.csv")
    data = f"--predictions {given} --point coverage --label rows"
    command = f"run {data} --seeds 2 --jobs 1 --no-report --overwrite --out"
    assert_refused(cli, f"{command} out", "classes.csv")
    assert cli(f"{command} other").status == 0


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize("pattern", ["summary.csv", "manifest.json", "results/*"])
def test_nor_is_a_file_that_a_parameter_names(here, pattern, kind):
    def method(p_cal, y_cal, p_test, alpha, file):
        return p_test > 0.1

    run("out", seeds=1)
    before, (path,) = files(), Path("out").glob(pattern)
    study = cs.Study(seeds=1, models="oracle", methods={"name": method, "file": kind(path)})
    with pytest.raises(ValueError, match="is an input"):
        cs.run(study, out="out", jobs=1, overwrite=True, report=False)
    assert files() == before


@pytest.mark.parametrize("name", ["manifest.json", "summary.csv"])
def test_nor_is_the_study_file(cli, name):
    put(name, "seeds = 1  # for conformal-study")
    assert_refused(cli, f"run out/{name} --out out --overwrite", name)


@pytest.mark.parametrize("stored", ["format-1/sets", "format-2/sets", "format-3/experiment"])
def test_a_released_folder_is_reported_again(cli, only_figures, stored):
    only_figures()
    shutil.copytree(ROOT / "tests/store" / stored, "out")
    assert cli("report out").status == 0


def test_without_a_record_our_figures_are_told_from_a_users(cli, only_figures):
    only_figures("verdicts")
    cli(f"{INTERVALS} --seeds 2")
    Path("out", outputs.RECORD).unlink()
    for kind in ("png", "pdf"):
        Figure().savefig(f"out/figures/law.{kind}")
    assert cli(f"{INTERVALS} --seeds 3 --no-report").status == 0
    assert sorted(path.name for path in Path("out/figures").iterdir()) == ["law.pdf", "law.png"]
    assert not Path("out/index.html").exists()


@pytest.mark.parametrize("name", ["audit.json", "replay.py", "counterexample.npz"])
def test_an_audit_replaces_only_its_own(cli, few_splits, name):
    command = f"audit {FAULTY}:complement --out out"
    assert cli(command).status == 1
    put(name, json.dumps({"name": "mine"}))
    assert_refused(cli, command, name)


def test_an_audit_without_a_record_is_replaced_unless_it_is_the_input(cli, few_splits):
    cli(f"audit {FAULTY}:complement --out out")
    Path("out", outputs.RECORD).unlink()
    assert_refused(cli, "audit out/replay:method --out out", "replay.py")
    assert cli(f"audit {FAULTY}:correct --out out").status == 0
    assert list(files()) == [Path("out/audit.json")]


def test_the_example_replaces_only_its_own(cli, short_example):
    assert cli("example --out out").status == 0
    assert_refused(cli, f"{INTERVALS} --overwrite", "index.html")
    put("numbers.json")
    assert_refused(cli, "example --out out", "numbers.json")
