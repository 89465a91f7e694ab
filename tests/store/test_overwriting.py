"""--overwrite keeps the earlier study until the new one has its results."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import conformal_study as cs
import pandas as pd
import pytest
from conformal_study import api
from conformal_study.store import outputs
from processes import RUN, assert_equals_an_unbroken_run, calls

ONE = f"{RUN} --jobs 1"


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def earlier(cli, project):
    cli(f"{ONE} --seeds 5 --test 50")
    return files()


def stop_at_the_second_batch(patch, error):
    def write_once(path, *arguments, **options):
        if path.suffix == ".parquet" and next(count):
            raise error
        write(path, *arguments, **options)

    write, count = outputs.write_atomically, itertools.count()
    patch.setattr(outputs, "write_atomically", write_once)


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_run_that_stops_keeps_both_studies(cli, earlier, monkeypatch, error, status):
    with monkeypatch.context() as patch:
        stop_at_the_second_batch(patch, error)
        done = cli(f"{ONE} --overwrite")
    assert (done.status, "without --overwrite" in done.err) == (status, True)
    assert earlier.items() <= files().items()
    assert cs.load("out").summary.seeds[0] == 5
    before = len(calls())
    assert (cli(ONE).status, len(calls()) - before) == (0, 149)
    assert not list(Path("out").glob(f"{outputs.SUCCESSOR}*"))
    assert_equals_an_unbroken_run()


@pytest.mark.parametrize(("flags", "computed"), [("--test 50", 1), ("--overwrite", 6)])
def test_an_unfinished_successor_may_be_given_up(cli, earlier, monkeypatch, flags, computed):
    with monkeypatch.context() as patch:
        stop_at_the_second_batch(patch, KeyboardInterrupt)
        cli(f"{ONE} --overwrite")
    before = len(calls())
    assert (cli(f"{ONE} --seeds 6 {flags}").status, len(calls()) - before) == (0, computed)
    assert not Path("out", outputs.SUCCESSOR).exists()


def test_a_study_that_fails_in_every_seed_replaces_nothing(cli, earlier):
    Path("broken.py").write_text("def method(*arguments): raise KeyError('typo')")
    command = f"{ONE} --seeds 3 --method broken:method --overwrite"
    done = cli(command)
    assert (done.status, "typo" in done.err, "To continue" in done.err) == (1, True, False)
    assert files() == earlier
    assert (cli(f"{command} --out other").status, cs.load("other").summary.failed[0]) == (1, 3)
    cli(f"{command} --method lac")
    assert cs.load("out").summary.seeds.tolist() == [0, 3]


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_leaves_one_study_whole(here, monkeypatch):
    """The two have the same keys, so nothing would keep their results from being mixed."""

    def method(p_cal, y_cal, p_test, alpha):
        return p_test > float(Path("level").read_text())

    def dying(real):
        def step(*arguments, **options):
            if next(steps) >= last:
                raise Killed
            return real(*arguments, **options)

        return step

    def numbers(level, out, overwrite=False):
        Path("level").write_text(level)
        return cs.run(study, out=out, jobs=1, overwrite=overwrite, report=False).replications

    study = cs.Study(seeds=3, methods=method, models="oracle", data={"rows": 300})
    monkeypatch.setattr(api, "write_outputs", lambda *_: None)
    old, new, seen = numbers("0.1", "old"), numbers("0.3", None), []
    Path("old/results/notes.txt").write_text("mine")
    for last in itertools.count():  # noqa: B007 - `dying` reads it
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("old", "out")
        steps = itertools.count()
        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "rename", "unlink", "mkdir", "rmdir"):
                    patch.setattr(os, name, dying(getattr(os, name)))
                numbers("0.3", "out", overwrite=True)
            break
        except Killed:
            found = cs.load("out").replications
        seen.append(found.equals(new))
        assert seen[-1] or found.equals(old)
        begun = seen[-1] or Path("out", outputs.SUCCESSOR, outputs.MANIFEST).exists()
        pd.testing.assert_frame_equal(numbers("0.3", "out"), new if begun else old)
        assert len(pd.concat(map(pd.read_parquet, Path("out/results").glob("*.parquet")))) == 3
        assert Path("out/results/notes.txt").exists()
        assert not list(Path("out").glob(f"{outputs.SUCCESSOR}*"))
    assert seen == sorted(seen) and set(seen) == {False, True}
