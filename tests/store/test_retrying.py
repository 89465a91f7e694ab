"""Seeds that may have failed for a fault of the environment are tried again."""

import itertools
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import conformal_study as cs
import pandas as pd
import pytest
from conformal_study.report.pages import page
from conformal_study.usercode import snapshot
from processes import RUN, assert_equals_an_unbroken_run, calls

ONE = f"{RUN} --jobs 1"
# Until the file "mended" exists, the method of processes.py does this first.
LACKING = """
whole = method

def method(p_cal, y_cal, p_test, alpha, rng):
    if not (HERE / "mended").exists():
        %s
    return whole(p_cal, y_cal, p_test, alpha, rng)
"""
ALWAYS = "raise RuntimeError('no licence')"
SOMETIMES = "if p_cal[0, 0] > 0.5: __import__('not_installed')"
WRAPPED = "if p_cal[0, 0] > 0.5: raise RuntimeError('install it') from ImportError('it')"


def lack(project, statement):
    with (project / "mine.py").open("a") as module:
        module.write(LACKING % statement)


@pytest.mark.parametrize("statement", [ALWAYS, SOMETIMES, WRAPPED])
def test_those_seeds_and_no_others_are_run_again(cli, project, statement):
    lack(project, statement)
    cli(ONE)
    failed = cs.load("out").replications
    assert len(calls()) < 150
    cli(ONE)
    pd.testing.assert_frame_equal(cs.load("out").replications, failed)
    Path("mended").touch()
    assert [cli(ONE).status, cli(ONE).status, len(calls())] == [0, 0, 150]
    assert len(pd.read_parquet("out/results")) == 300
    assert_equals_an_unbroken_run()


def test_failures_beyond_the_seeds_that_are_asked_for_do_not_stay(cli, project):
    lack(project, ALWAYS)
    cli(ONE)
    Path("mended").touch()
    assert [cli(f"{ONE} --seeds 9").status, len(calls()), cli(ONE).status] == [0, 9, 0]
    assert_equals_an_unbroken_run()


def test_a_study_with_no_other_results_runs_until_decided(cli, project):
    lack(project, ALWAYS)
    command = f"{ONE} --method project/mine:method --seeds auto --max-seeds 60"
    assert cli(command).status == 1
    Path("mended").touch()
    assert cli(command).status == cli(f"{command} --out fresh").status == 0
    pd.testing.assert_frame_equal(cs.load("out").replications, cs.load("fresh").replications)


def test_the_page_follows_a_second_try(cli, project, monkeypatch):
    drawn = []
    monkeypatch.setattr(page, "save_pictures", lambda *_: drawn.append(1) or [])
    lack(project, "raise RuntimeError((HERE / 'why').read_text())")
    command, counts = ONE.replace("--no-report", "--seeds 3"), []
    for name, text in [("why", "one"), ("why", "one"), ("why", "another"), ("mended", "")]:
        Path(name).write_text(text)
        cli(command)
        counts.append(len(drawn))
    assert counts == [1, 1, 2, 3]


@pytest.mark.parametrize("kind", ["library", "module"])
def test_a_package_that_was_missing_is_no_change_of_the_study(cli, project, monkeypatch, kind):
    def install(version):
        Path("site-packages/late_one.dist-info/METADATA").write_text(
            f"Name: late_one\nVersion: {version}"
        )
        Path("site-packages" if kind == "library" else project, "late_one.py").write_text(version)
        snapshot._providers.cache_clear()

    lack(project, "import late_one")
    assert cli(f"{ONE} --seeds 5").status == 1
    Path("site-packages/late_one.dist-info").mkdir(parents=True)
    Path("site-packages/late_one.dist-info/top_level.txt").write_text("late_one")
    install("1.0")
    monkeypatch.syspath_prepend("site-packages")
    assert cli(ONE).status == 0
    assert_equals_an_unbroken_run()
    install("2.0")
    assert cli(ONE).status == 2
    sys.modules.pop("late_one", None)


class Killed(BaseException):
    pass


def test_forgetting_the_failures_may_stop_at_any_step(cli, project, monkeypatch):
    def dying(real):
        def step(path, *arguments, **options):
            if path.parent.name == "results" and not calls() and next(steps) >= last:
                raise Killed
            return real(path, *arguments, **options)

        return step

    lack(project, ALWAYS)
    command = f"{ONE} --seeds 4"
    cli(f"{command} --out failed")
    Path("mended").touch()
    cli(f"{command} --out fresh")
    for last in range(0, 12, 2):  # noqa: B007 - `dying` reads it
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("failed", "out")
        Path("calls").unlink()
        steps = itertools.count()
        with monkeypatch.context() as patch, suppress(Killed):
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, dying(getattr(Path, name)))
            cli(command)
        assert cs.load("out").summary.seeds[0] == 4
        cli(command)
        pd.testing.assert_frame_equal(cs.load("out").replications, cs.load("fresh").replications)
