"""A folder gains methods, models, alphas and grid values, and computes only what it lacks."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.method import Numbers
from conformal_study.design.study import design_of
from conformal_study.engine.worker import Recorder
from conformal_study.settling import settle_and_resolve
from conformal_study.store.results import read_batches, write_batch
from support import pool, run

MODULE = """
import conformal_study as cs
from sklearn.naive_bayes import GaussianNB

def log(word):
    with open("calls", "a") as file:
        print(word, file=file)

def method(p_cal, y_cal, p_test, alpha, rng, name="aps"):
    log(name)
    return cs.predict_sets(name, p_cal, y_cal, p_test, alpha, rng=rng)

class Model(GaussianNB):
    def fit(self, x, y):
        log("fit")
        return super().fit(x, y)
"""
START = {"seeds": 4, "methods": ["mine:method"], "models": ["mine:Model"], "alpha": [0.1]}
START |= {"grid": {"data.sigma": [0.5]}}
RAPS = {"name": "mine:method", "label": "second"}


@pytest.fixture
def grow(here):
    """Runs a changed study into the folder, checks it against a fresh run, and counts calls."""
    Path("mine.py").write_text(MODULE)

    def run_again(**changes):
        Path("calls").write_text("")
        grown = run("out", **START | changes)
        counts = Counter(Path("calls").read_text().split())
        fresh = run(**START | changes)
        for results in (grown, cs.load("out")):
            for table in ("replications", "summary", "claims", "comparisons"):
                found, expected = getattr(results, table), getattr(fresh, table)
                pd.testing.assert_frame_equal(found, expected, check_exact=True)
        assert len(list(Path("out/results").iterdir())) <= 4
        return counts["fit"], counts["aps"]

    assert run_again() == (4, 4)
    return run_again


@pytest.mark.parametrize(
    ("changes", "fits_and_calls"),
    [
        ({"methods": ["lac", "mine:method"]}, (4, 0)),
        ({"methods": [RAPS, "mine:method"], "seeds": 6}, (6, 8)),
        ({"models": ["oracle", "mine:Model"]}, (0, 4)),
        ({"alpha": [0.05, 0.1, 0.2]}, (4, 8)),
        ({"grid": {"data.sigma": [0.8, 0.5]}}, (4, 4)),
        ({"grid": {"split.test": [50, 0.1], "data.sigma": [0.5]}}, (4, 4)),
        ({"grid": {}}, (0, 0)),
    ],
)
def test_only_what_is_missing_is_computed_and_nothing_is_lost(grow, changes, fits_and_calls):
    assert grow(**changes) == fits_and_calls
    assert grow() == grow(**changes) == (0, 0)


def test_reordering_computes_nothing_and_renumbers_the_cells(cli, grow):
    grow(methods=["mine:method", "lac"], grid={"data.sigma": [0.5, 0.8]})
    assert grow(methods=["lac", "mine:method"], grid={"data.sigma": [0.8, 0.5]}) == (0, 0)
    seeds = cs.load("out").replications
    assert set(zip(seeds.cell, seeds["data.sigma"], strict=True)) == {(0, 0.8), (1, 0.5)}
    assert "Seed 1 of cell 1 equals" in cli("replay out --seed 1 --cell 1").out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"root_seed": 1}, "root_seed was 0, is now 1"),
        ({"data": {"rows": 400}}, r"data.rows was 300, is now 400 \(cell data.sigma = 0.5"),
        ({"data": {"rows": 400}, "grid": {"data.sigma": [0.8]}}, "data.rows was 300"),
        ({"data": {"rows": 300, "sigma": 0.8}, "grid": {}}, "data.sigma was 0.5, is now 0.8"),
        ({"split": {"test": 40}, "methods": "lac"}, "split.test was 0.1, is now 40"),
        ({"methods": {"name": "lac", "label": "mine:method"}}, "method.name was mine:method"),
    ],
)
def test_a_changed_input_is_refused(grow, changes, message):
    with pytest.raises(ValueError, match=message):
        grow(**changes)


def test_changed_code_is_refused_only_while_the_study_uses_it(grow):
    Path("mine.py").write_text(MODULE + "# changed")
    assert grow(methods="lac", models="oracle") == (0, 0)
    with pytest.raises(ValueError, match="mine has changed .method mine:method"):
        grow(models="oracle")


def test_files_of_one_name_are_kept_apart(here):
    p, y = pool()
    for folder, own in (("resnet", p), ("vit", (p + 0.25) / 2), ("copy", p)):
        Path(folder).mkdir()
        np.save(f"{folder}/p.npy", own)
    np.save("y.npy", y)

    def study(*folders):
        grid = {"data.probabilities": [f"{folder}/p.npy" for folder in folders]}
        return run("out", methods="aps", models="saved", data={"label": "y.npy"}, grid=grid)

    alone = study("resnet").summary
    results = study("vit", "resnet", "copy")
    summary = results.summary
    assert summary["data.probabilities"].tolist() == ["vit/p.npy", "resnet/p.npy", "copy/p.npy"]
    assert summary.avgC[0] != summary.avgC[1] == summary.avgC[2] == alone.avgC[0]
    assert summary.seeds.tolist() == [12] * 3
    assert "from vit/p.npy" in results._analysis.manifest.cells[0].description
    np.save("vit/p.npy", (p + 0.75) / 4)
    with pytest.raises(ValueError, match="file vit/p.npy has changed"):
        study("resnet", "vit")


def test_the_key_of_a_cell_depends_on_how_its_rows_are_dealt():
    study = cs.Study(models="oracle")
    design = design_of(study)
    key = settle_and_resolve(study, digests=True)[1].parts[0].key
    shuffled = replace(design.asked[0], sampling=design.asked[0].sampling.yardstick)
    object.__setattr__(study, "_design", replace(design, asked=(shuffled,)))
    assert settle_and_resolve(study, digests=True)[1].parts[0].key != key


def test_sums_of_losses_are_stored_exactly_beside_whole_counts(tmp_path):
    plan, manifest = settle_and_resolve(cs.Study(methods="lac", models="oracle"), digests=False)
    (tmp_path / "results").mkdir()
    sums = [[3, 1, 9], [2.75, 1.25, 9]]
    for seed, own in enumerate(sums):
        seeds, by_group = range(seed, seed + 1), {("side", ("east",)): np.array([[[own]]])}
        recorder = Recorder(plan, seeds, [], lambda: None)
        recorder.record(seeds, range(1), Numbers({}, np.ones((1, 1, 1, 2), int), by_group), 0)
        write_batch(tmp_path, recorder.batch(), manifest)
    (batch,) = read_batches(tmp_path, manifest, range(2))
    assert (batch.by_group[np.argsort(batch.seed), 0].tolist(), batch.by_size.dtype.kind) == (
        sums,
        "i",
    )
