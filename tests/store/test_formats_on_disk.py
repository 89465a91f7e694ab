"""Stored folders of every released format, and what may go wrong with the current one."""

import json
import re
import shutil
from hashlib import sha256
from pathlib import Path

import conformal_study as cs
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conformal_study.store import results as result_files
from conformal_study.store.manifest import seal_of
from processes import RUN, assert_equals_an_unbroken_run, batch_files, calls
from support import ROOT, run

STORED = [(version, name) for version in (1, 2) for name in ("sets", "intervals")]
STORED += [(2, "decided"), (3, "decided"), (3, "experiment")]


def copy_of(version, name):
    return shutil.copytree(ROOT / f"tests/store/format-{version}" / name, Path("out"))


def contents(folder):
    return {path: path.read_bytes() for path in [*batch_files(), folder / "manifest.json"]}


@pytest.mark.parametrize(("version", "name"), STORED)
def test_a_stored_folder_opens_whole_and_stays_as_it_is(cli, version, name):
    folder = copy_of(version, name)
    before = contents(folder)
    assert json.loads((folder / "manifest.json").read_text())["format_version"] == version
    results = cs.load(folder)
    for path in folder.glob("*.csv"):
        stored = pd.read_csv(path, dtype={"class": str, "group": str})
        stored = stored.fillna(dict.fromkeys(["law", "group", "verdict", "bounds", "quantity"], ""))
        found = getattr(results, path.stem)[stored.columns]
        pd.testing.assert_frame_equal(found, stored, check_dtype=False)
    assert len(results.replications) == (results.summary.seeds + results.summary.failed).sum()
    assert results.figure({"sets": "map", "intervals": "bands"}.get(name, "verdicts")).axes
    if name == "sets":
        assert set(results.replications.error) == {"", "ValueError: unlucky"}
    elif name == "intervals":
        assert "Seed 7 of cell 0 equals" in cli("replay out --seed 7").out
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["sets", "intervals"])
def test_format_1_keeps_its_claims_though_it_stored_none(here, name):
    claims = cs.load(copy_of(1, name)).claims
    path = ROOT / f"tests/pinned/claims-of-format-1-{name}.csv"
    pinned = pd.read_csv(path, dtype={"group": str}).fillna({"group": ""})
    pd.testing.assert_frame_equal(claims[pinned.columns], pinned, check_dtype=False)


def test_a_notice_of_format_2_tells_how_many_rows_are_independent(here):
    path = copy_of(2, "decided") / "manifest.json"
    content = json.loads(path.read_text())
    content["notices"] = ["Column 'id' looks like a repeated id: 25 values in 400 rows."]
    content["cells"][0]["fixed"] = True
    path.write_text(json.dumps(content | {"seal": seal_of(content)}))
    results = cs.load("out")
    assert "“id” looks like an id with only 25 values" in repr(results)
    assert results.claims.query("not promised").population_lower.max() < 0.05 ** (1 / 25) + 1e-9


@pytest.mark.parametrize(("version", "name"), [(1, "intervals"), (2, "intervals"), (3, "decided")])
def test_an_earlier_folder_is_reported_but_not_continued(cli, only_figures, version, name):
    only_figures()
    before = contents(copy_of(version, name))
    assert cli("report out").status == cli("table out").status == 0
    done = cli("run out --jobs 1")
    assert (done.status, contents(Path("out"))) == (2, before)
    assert re.search("cannot be continued.*--overwrite.*--out.*load", done.err)
    assert cli("run out --seeds 1 --jobs 1 --no-report --overwrite").status == 0
    assert len(batch_files()) == 1


def test_the_next_step_from_an_earlier_folder_is_a_command_that_runs(cli):
    before = contents(copy_of(2, "intervals"))
    batch_files()[0].unlink()
    command = re.search("conformal-study (run .*)", repr(cs.load("out")))[1]
    assert cli(f"{command} --seeds 1 --jobs 1 --no-report").status == 0
    assert contents(Path("out")).items() < before.items()


@pytest.mark.parametrize("other", [{"root_seed": 1}, {"data": {"rows": 301}}, "format 1"])
def test_batches_of_another_study_are_named_and_left_out(here, other):
    own = run("out", seeds=3).replications
    theirs = ROOT / "tests/store/format-1/sets" if other == "format 1" else Path("other")
    if other != "format 1":
        run(theirs, seeds=6, **other)
    shutil.copytree(theirs / "results", "out/results", dirs_exist_ok=True)
    with pytest.warns(UserWarning, match="another study"):
        pd.testing.assert_frame_equal(cs.load("out").replications, own)
    pd.testing.assert_frame_equal(run("out", seeds=6).replications, run(seeds=6).replications)
    assert {path.name for path in theirs.glob("results/*")} <= {p.name for p in batch_files()}


EDITS = {
    "alpha": lambda m: m["study"].update(alpha=[0.2]),
    "root seed": lambda m: m["study"].update(root_seed=1),
    "order": lambda m: m["arms"].reverse(),
    "size": lambda m: m["cells"][0].update(n_calibration=9),
    "no cells": lambda m: m.update(cells=[]),
    "no seeds": lambda m: m["study"].pop("seeds"),
    "no study": lambda m: m.update(study=None),
    "seeds as text": lambda m: m["study"].update(seeds="many"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_manifest_is_refused(cli, edit):
    run("out", seeds=1)
    manifest = json.loads(Path("out/manifest.json").read_text())
    EDITS[edit](manifest)
    Path("out/manifest.json").write_text(json.dumps(manifest))
    for command in ("report out", "replay out --seed 0"):
        done = cli(command)
        assert (done.status, "damaged" in done.err) == (2, True)


@pytest.mark.parametrize("key", ["cells", "models", "methods", "study"])
def test_a_malformed_manifest_of_format_1_is_refused(here, key):
    path = copy_of(1, "sets") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: []}))
    with pytest.raises(ValueError, match="damaged"):
        cs.load("out")


@pytest.fixture
def scattered(cli, project, monkeypatch):
    """A finished study in many files, which are read in several chunks."""
    with monkeypatch.context() as patch:
        patch.setattr(result_files, "MOST_FILES", 99)
        for seeds in range(30, 151, 30):
            cli(f"{RUN} --jobs 1 --seeds {seeds}")
    monkeypatch.setattr(result_files, "_CHUNK_BYTES", 20_000)
    assert len(batch_files()) > 6
    return cs.load("out").replications


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("step", "count"), [("replace", 0), ("replace", 2), ("unlink", 3)])
def test_merging_may_stop_at_any_step(cli, scattered, monkeypatch, step, count):
    real, left = getattr(Path, step), iter(range(count))

    def until_killed(path, *arguments, **options):
        if path.parent.name == "results" and path.exists() and next(left, None) is None:
            raise Killed
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, step, until_killed)
        cli(f"{RUN} --jobs 1")
    pd.testing.assert_frame_equal(cs.load("out").replications, scattered)
    assert cli(f"{RUN} --jobs 1").status == 0
    assert (len(calls()), len(list(Path("out/results").iterdir()))) == (150, 4)
    assert len(pd.read_parquet("out/results")) == 300
    assert_equals_an_unbroken_run()


def test_a_reader_follows_a_merge_by_another_process(cli, scattered, monkeypatch):
    real, second = Path.read_bytes, batch_files()[1]

    def merged_meanwhile(path):
        if path == second:
            monkeypatch.undo()
            cli(f"{RUN} --jobs 1")
        return real(path)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Path, "read_bytes", merged_meanwhile)
        pd.testing.assert_frame_equal(cs.load("out").replications, scattered)
    assert not second.exists()


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("depth", [300, 900, 100_000])
@pytest.mark.parametrize("version", [1, 3])
def test_a_deeply_nested_manifest_is_damaged(cli, version, depth):
    path = copy_of(version, {1: "intervals", 3: "decided"}[version]) / "manifest.json"
    content = json.loads(path.read_text())
    content["study"]["deep"] = "here"
    text = json.dumps(content).replace('"here"', nested(depth))
    if depth == 300 and version == 3:  # or it would be refused for its seal
        text = text.replace(content["seal"], seal_of(json.loads(text)))
    path.write_text(text)
    for command in ("report out", "report .", "run out", "table out", "replay out --seed 0"):
        done = cli(command)
        assert (done.status, "damaged" in done.err) == (2, True)
    assert cli("run --model oracle --seeds 1 --no-report --out out --overwrite").status == 0


@pytest.mark.parametrize("text", [nested(100_000), nested(300), "{"], ids=len)
@pytest.mark.parametrize("place", ["groups", "notes", "details"])
def test_so_is_a_file_of_results_with_bad_json(cli, place, text):
    copy_of(*((1, "intervals") if place == "details" else (3, "decided")))
    table = pq.read_table(path := batch_files()[0])
    if place == "details":
        table = table.replace_schema_metadata({"conformal-study": text})
    else:
        column = pa.array([text] * len(table)).cast(table[place].type)
        table = table.set_column(table.column_names.index(place), place, column)
    pq.write_table(table, path)
    path.rename(path.with_stem(path.stem[:-16] + sha256(path.read_bytes()).hexdigest()[:16]))
    for command in ("report out", "replay out --seed 0"):
        done = cli(command)
        assert (done.status, "damaged" in done.err) == (2, True)
    assert cli("run --model oracle --seeds 1 --no-report --out out --overwrite").status == 0
