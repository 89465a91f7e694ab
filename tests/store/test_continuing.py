import errno
import shutil
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.report.pages import page
from conformal_study.store import outputs
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls
from support import lac, pool, run, saved

ONE = f"{RUN} --jobs 1"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_each_seed_is_computed_once(cli, project):
    def executions(seeds):
        before = len(calls())
        assert cli(f"{ONE} --seeds {seeds}").status == 0
        return len(calls()) - before

    assert [executions(seeds) for seeds in (40, 40, 100)] == [40, 0, 60]
    files = batch_files()
    assert (executions(25), batch_files()) == (0, files)
    cli(f"{ONE} --seeds 25 --out fresh")
    for table in ("summary.csv", "classes.csv"):
        assert Path("out", table).read_text() == Path("fresh", table).read_text()
    assert [executions(seeds) for seeds in (100, 150)] == [0, 50]
    assert_equals_an_unbroken_run()


def test_a_page_is_redrawn_only_when_it_is_out_of_date(cli, project, monkeypatch):
    drawn = []
    monkeypatch.setattr(page, "save_pictures", lambda *_: drawn.append(1) or [])
    for seeds in (5, 5, 6):
        cli(f"{ONE.replace('--no-report', '')} --seeds {seeds}")
    assert len(drawn) == 2
    cli(f"{ONE} --seeds 7")
    assert not Path("out/index.html").exists()


def test_the_question_the_tolerance_and_the_place_may_change(cli, project):
    cli(f"{ONE} --seeds 5")
    edit(project / "study.toml", "seeds = 150", 'question = "New?"\ntolerance = 0.02\nalpha = 0.05')
    project.rename("moved")
    done = cli(f"{ONE.replace('project', 'moved')} --seeds 5")
    assert (done.status, len(calls()), done.err.splitlines()[0]) == (0, 5, "New?")


CHANGES = {
    "root_seed was 0, is now 1": lambda p: edit(p / "study.toml", "seeds", "root_seed = 1\nseeds"),
    "split.test was not set, is now 50": lambda p: edit(
        p / "study.toml", "seeds", "split.test = 50\nseeds"
    ),
    "file y.npy has changed": lambda p: np.save(p / "y.npy", np.load(p / "y.npy")[::-1]),
    "module mine has changed": lambda p: edit(p / "mine.py", "/ 4", "/ 5"),
    "numpy was 1.0": lambda p: edit(Path("out/manifest.json"), f'"{np.__version__}"', '"1.0"'),
}


@pytest.mark.parametrize("message", CHANGES)
def test_a_change_is_named_and_never_mixed_in(cli, project, message):
    cli(f"{ONE} --seeds 5")
    CHANGES[message](project)
    done = cli(f"{ONE} --seeds 9")
    assert (done.status, len(calls())) == (2, 5)
    assert all(part in done.err for part in (message, "--overwrite", "--out"))
    shutil.rmtree(project)
    assert len(cs.load("out").replications) == 10


def test_changed_python_objects_are_never_mixed_in(here):
    def method(level):
        return lambda p_cal, y_cal, p_test, alpha: lac(p_cal, y_cal, p_test, level)

    run("out", methods=method(0.1), data=saved(*pool()))
    assert run("out", seeds=13, methods=method(0.1), data=saved(*pool())).summary.seeds[0] == 13
    for level, seed in ((0.2, 0), (0.1, 1)):
        with pytest.raises(ValueError, match="has changed"):
            run("out", methods=method(level), data=saved(*pool(seed=seed)))


@pytest.mark.parametrize(
    "harm", [lambda b: b[:-20], lambda b: b[:99] + bytes([b[99] ^ 1]) + b[100:]]
)
def test_a_damaged_file_is_named_and_its_seeds_recomputed(cli, project, harm):
    cli(ONE)
    victim = batch_files()[1]
    lost = pd.read_parquet(victim).seed.nunique()
    victim.write_bytes(harm(victim.read_bytes()))
    with pytest.warns(UserWarning, match=victim.name):
        assert f"unfinished: {150 - lost} of 150 seeds" in repr(cs.load("out"))
    assert victim.name in cli(ONE).err
    assert len(calls()) == 150 + lost
    assert_equals_an_unbroken_run()


def test_a_full_disk_loses_only_the_batch_at_hand(cli, project, monkeypatch):
    class Full(type(Path())):
        def open(self, mode):
            if len(batch_files()) < 2:
                return super().open(mode)
            self.touch()
            raise OSError(errno.ENOSPC, "No space left on device")

    write = outputs.write_atomically
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_atomically", lambda p, *a, **k: write(Full(p), *a, **k))
        done = cli(f"{RUN} --jobs 2")
    assert (done.status, done.err.count("\n")) == (1, 3)
    assert "No space left on device" in done.err
    assert len(list(Path("out/results").iterdir())) == 2
    assert "Continuing" in cli(ONE).err
    assert_equals_an_unbroken_run()


def test_a_newer_format_and_a_damaged_manifest_are_refused(cli, project):
    cli(f"{ONE} --seeds 2")
    edit(Path("out/manifest.json"), '"format_version": ', '"format_version": 99')
    for command in (ONE, f"{ONE} --overwrite", "report out", "replay out --seed 0"):
        assert "newer format version 99" in cli(command).err
    Path("out/manifest.json").write_text("{")
    assert "damaged" in cli(ONE).err
    assert cli(f"{ONE} --seeds 2 --overwrite").status == 0


def test_replay_gives_the_stored_numbers_or_the_stored_failure(cli, project):
    cli(f"{ONE} --seeds 40")
    own = cs.load("out").replications.query("method == 'mine:method'")
    good, bad = own[own.error == ""].iloc[3], own[own.error != ""].iloc[0]
    done = cli(f"replay out --seed {good.seed}")
    assert (done.status, len(calls())) == (0, 41)
    assert f"{good.avgC:.10g}" in done.out
    assert "equals the stored results" in done.out
    failure = cli(f"replay out --seed {bad.seed}")
    assert all(part in failure.out for part in ("Traceback", "mine.py", "ValueError: unlucky"))
    edit(project / "mine.py", "/ 4", "* 4")
    mended = cli(f"replay out --seed {good.seed}")
    assert (mended.status, "mine has changed" in mended.err, "differs" in mended.out) == (
        1,
        True,
        True,
    )
    assert cli("replay out --seed 40").status == cli("replay out --seed 0 --cell 1").status == 2


def test_replay_of_a_grid_with_fitted_models(cli, here):
    run("out", seeds=3, models=["svm", "oracle"], grid={"data.sigma": [0.5, 0.8]})
    assert "Seed 2 of cell 1 equals" in cli("replay out --seed 2 --cell 1").out
