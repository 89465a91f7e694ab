import json
import os
import subprocess
import sys
from importlib.metadata import version

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from support import pool

QUICK = "run --model oracle --jobs 1 --no-report"
COLUMNS = (
    "model method alpha n_calibration n_test seeds failed accuracy coverage coverage_se "
    "expected_coverage oneC oneC_se avgC avgC_se SSC SSC_se SSC_pooled empty empty_se tied "
    "promise verdict law_p"
)
METHODS = """
def empty(p_cal, y_cal, p_test, alpha): return p_test < 0
def full(p_cal, y_cal, p_test, alpha): return p_test >= 0
def broken(p_cal, y_cal, p_test, alpha): return p_test
"""


def test_init_writes_a_study_that_runs(cli, here):
    assert cli("init").status == 0
    done = cli(f"{QUICK} study.toml --seeds 3")
    assert done.status == 0
    assert "inconclusive" in done.out
    summary = pd.read_csv("reports/study/summary.csv")
    assert [column for column in summary if column in COLUMNS.split()] == COLUMNS.split()
    assert cs.load("reports/study").summary.coverage.tolist() == pytest.approx(summary.coverage)
    assert len(pd.read_parquet("reports/study/results")) == 9
    assert "exists already" in cli("init").err


def test_flags_override_the_file_and_its_grid(cli, here):
    (here / "s.toml").write_text("seeds = 9\n[grid]\nsplit.calibration = [50, 60]\ndata.sigma = 1")
    cli(f"{QUICK} s.toml --seeds 2 --calibration 0.5 --test 100 --method lac --alpha .2 --alpha .1")
    summary = pd.read_csv("reports/s/summary.csv")
    assert summary[["data.sigma", "alpha", "n_calibration", "seeds"]].to_numpy().tolist() == [
        [1, 0.1, 3950, 2],
        [1, 0.2, 3950, 2],
    ]


def test_saved_probabilities_from_files(cli, here):
    p, y = pool()
    np.save("p.npy", p)
    np.save("y.npy", y.astype(np.uint16))
    done = cli("run --probabilities p.npy --label y.npy --seeds 2 --jobs 1 --no-report")
    assert "400 rows" in done.err
    assert "like those to come" in done.out
    assert set(json.loads((here / "reports/p/manifest.json").read_text())["digests"]) == {
        "file p.npy",
        "file y.npy",
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alpha 1.5", "between 0 and 1"),
        ("--method asp", "Did you mean 'aps'"),
        ("--calibration 9000", "no training rows"),
        ("--calibration 20%", "a share between 0 and 1, such as 0.2"),
        ("--jobs 0", "jobs"),
        ("missing.toml", "No such file"),
        ("--method nowhere:f", "No module 'nowhere'"),
        ("--label y", "--table"),
    ],
)
def test_bad_input_exits_2_before_any_work(cli, here, flags, message):
    done = cli(f"{QUICK} {flags}")
    assert (done.status, done.out, list(here.iterdir())) == (2, "", [])
    assert message in done.err


def test_exit_status_of_a_study(cli, here):
    (here / "mine.py").write_text(METHODS)
    (here / "exact.toml").write_text('methods = {name = "mine:full", promise = "exact"}')
    (here / "none.toml").write_text('methods = {name = "mine:empty", promise = "none"}')

    def status(flags):
        return cli(f"{QUICK} --seeds 30 --overwrite {flags}").status

    assert status("--method mine:empty") == 0
    assert status("--method mine:empty --check") == 1
    assert status("--method mine:full --check") == 0
    assert status("exact.toml --check") == 0  # above the exact law, as ties could explain
    assert status("none.toml --check") == 1  # it promises nothing, but is the only method
    assert status("--method mine:broken") == 1


def test_a_folder_is_never_written_over_unasked(cli, here):
    (here / "out/figures").mkdir(parents=True)
    (here / "out/figures/mine.png").write_text("mine")
    command = f"{QUICK} --seeds 2 --out out"
    assert "holds other files" in cli(command).err
    assert [path.name for path in (here / "out").rglob("*")] == ["figures", "mine.png"]
    assert cli(f"{command} --overwrite").status == 0
    (here / "out/results/notes.parquet").write_text("mine")
    assert cli(f"{command} --seeds 3").status == 0
    refused = cli(f"{command} --test 0.2")
    assert (refused.status, "split.test was 0.1, is now 0.2" in refused.err) == (2, True)
    assert cli(f"{command} --alpha 0.2 --overwrite").status == 0
    assert set(cs.load("out").replications.alpha) == {0.2}
    assert (here / "out/figures/mine.png").exists()
    assert (here / "out/results/notes.parquet").exists()


@pytest.mark.parametrize("name", ["index.html", "summary.csv", "manifest.json"])
def test_overwrite_spares_a_stranger_of_one_of_our_names(cli, here, name):
    (here / name).write_text("{}")
    assert cli(f"{QUICK} --seeds 2 --out . --overwrite").status == 2
    assert [(path.name, path.read_text()) for path in here.iterdir()] == [(name, "{}")]


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("cli.commands", ["numpy", "pandas"]),
        ("engine.runner", ["matplotlib", "pandas", "scipy", "sklearn"]),
    ],
)
def test_help_and_workers_import_little(module, absent):
    code = f"import sys, conformal_study.{module}; print(sorted(set(sys.modules) & set({absent})))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


FIRST_ANSWER = """
import sys
from conformal_study.cli import main, studies

def show_and_list(analysis, show=studies._show):
    show(analysis)
    print(*sys.modules, file=sys.stderr)

studies._show = show_and_list
main("run --probabilities p.npy --label y.npy --no-report".split())
"""
NOT_FOR_AN_ANSWER = {
    *("jinja2", "matplotlib", "openpyxl", "seaborn", "sklearn", "conformal_study.production"),
    *("scipy.linalg", "scipy.optimize", "scipy.signal", "scipy.sparse", "scipy.stats"),
}


def test_a_first_answer_waits_for_no_library_that_it_does_not_use(here):
    for name, array in zip("py", pool(), strict=True):
        np.save(name, array)
    done = subprocess.run([sys.executable, "-c", FIRST_ANSWER], capture_output=True, text=True)
    loaded = set(done.stderr.split())
    assert (done.returncode, "numpy" in loaded, loaded & NOT_FOR_AN_ANSWER) == (0, True, set())


def test_the_installed_command_helps():
    done = subprocess.run([sys.executable, "-m", "conformal_study", "--help"], capture_output=True)
    assert (done.returncode, b"run" in done.stdout) == (0, True)


def test_a_confidence_given_as_alpha_is_queried(cli):
    for command in (f"{QUICK} --seeds 2", "plan"):
        assert "Did you mean alpha = 0.05?" in cli(f"{command} --alpha 0.95").err
    assert "Did you mean" not in cli(f"{QUICK} --seeds 2 --alpha 0.1 --alpha 0.9 --overwrite").err


@pytest.mark.parametrize(
    ("name", "remedy"), [("absolute", "add --regression"), ("mine.py", "module:function")]
)
def test_a_name_that_cannot_be_audited_gets_its_remedy(cli, name, remedy):
    done = cli(f"audit {name}")
    assert done.status == 2
    assert remedy in done.err


def test_version(cli):
    assert cli("--version").out == f"conformal-study {version('conformal-study')}\n"


@pytest.mark.parametrize("command", ["run --seeds 2 --model oracle --out out", "report out"])
def test_the_tables_and_the_answer_come_before_any_figure(cli, here, capsys, monkeypatch, command):
    def look(*_):
        seen.append(("Next," in capsys.readouterr().out, (here / "out/summary.csv").exists()))
        return []

    seen = []
    cli("run --seeds 2 --model oracle --out out --no-report")
    (here / "out/summary.csv").unlink()
    monkeypatch.setattr("conformal_study.report.pages.page.save_pictures", look)
    assert (cli(command).out.split(), seen) == (["Wrote", "out/index.html"], [(True, True)])


def test_a_reader_that_stops_early_does_not_cost_the_page(cli, here, monkeypatch, only_figures):
    only_figures()
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        cli("run --seeds 2 --model oracle --out out")
    assert (here / "out/index.html").exists()
