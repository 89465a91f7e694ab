"""Calls that look harmless keep the promise, or are refused."""

import pickle
import re

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import errors, rare_class
from conformal_study.core.hashing import row_hashes
from risks import scored
from scipy import stats
from support import ROOT, pool, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def randomised(p, y, method="aps", root_seed=0):
    study = cs.Study(data={"probabilities": p, "label": y}, root_seed=root_seed)
    return cs.calibrate(study, method, alpha=0.1)


@pytest.mark.parametrize("method", ["aps", "raps", "saps"])
def test_a_row_gets_the_same_set_however_it_comes(here, method):
    p, y = pool(12_000, scale=5)
    calibration, new = randomised(p[:4000], y[:4000], method), p[4000:]
    together = calibration.predict(new).to_numpy()
    assert together[range(8000), y[4000:]].mean() == pytest.approx(0.9, abs=0.018)
    assert (np.vstack([calibration.predict(row, rng=4) for row in new[:60]]) == together[:60]).all()
    np.savetxt("new.csv", new[::-1].astype(np.float32), "%.9g", ",", header="1,2,3,4", comments="")
    assert (calibration.predict("new.csv").to_numpy()[::-1] == together).all()
    assert (randomised(p[:4000], y[:4000], method, 1).predict(new).to_numpy() != together).any()


def test_rows_with_the_same_outputs_still_keep_the_promise():
    """Their numbers are the same too, so it would break if the calibration had drawn fresh ones."""
    kinds, covered = np.array([[0.9, 0.1], [0.7, 0.3], [0.05, 0.95]]), []
    for seed in range(30):
        p = kinds[(rng := np.random.default_rng(seed)).integers(3, size=1000)]
        sets = randomised(p, (rng.random(1000) < p[:, 1]) + 0, root_seed=seed).predict(kinds)
        covered.append((sets.to_numpy() * kinds).sum() / 3)
    assert min(covered) > 0.87


def test_the_hash_is_uniform_and_never_changes():
    rows = np.indices((100, 100)).reshape(2, -1).T / 100
    one, other = row_hashes(rows, 1), row_hashes(rows, 2)
    assert stats.kstest(one, "uniform").pvalue > 0.01
    assert abs(np.corrcoef([one, other, *rows.T, np.roll(one, 1)])[0, 1:]).max() < 0.035
    assert row_hashes(np.array([[0.0], [-0.0]])).tolist() == [0.20310281705476096] * 2


def test_a_file_of_format_1_mixes_the_seed_with_the_row():
    calibration = cs.load_calibration(ROOT / "tests/production/format-1/sets.json")
    rows = pd.DataFrame(pool(2000, 3)[0], columns=["p_dog", "p_cat", "p_eel"])
    fresh = calibration.predict(rows, rng=None).to_numpy().mean()
    alone = pd.concat(calibration.predict(rows[own : own + 1], rng=4) for own in range(50))
    assert alone.equals(calibration.predict(rows, 4)[:50])
    for seed in range(5):
        assert calibration.predict(rows, seed).to_numpy().mean() == pytest.approx(fresh, abs=0.02)


def flagger(frame, method="fdr", **data):
    return cs.calibrate(cs.Study(data={"scores": frame, "label": "y", **data}), method, alpha=0.1)


@pytest.mark.parametrize("method", ["fdr", "outlier-fdr"])
def test_the_smallest_batch_keeps_the_share_of_false_flags_near_alpha(method):
    known = scored(20_000, 0.05, 3.5)
    with pytest.raises(ValueError, match="calibrate precision") as refusal:
        (calibration := flagger(known, method)).predict([9.0])
    fewest = int(re.search(r"at least (\d+) rows", str(refusal.value))[1])
    assert 50 <= fewest <= 150 and f"batches of at least {fewest}" in repr(calibration)
    new = scored(60_000, 0.05, 3.5, seed=1).sample(frac=1, random_state=0)[: 300 * fewest]
    flags = np.hstack(
        [calibration.predict(own).flagged for own in np.split(new.score.to_numpy(), 300)]
    )
    assert 0.09 < (~new.y[flags]).mean() < 0.155
    with pytest.raises(ValueError, match="at least"):
        calibration.predict(new[: fewest - 1])


def test_without_positives_the_smallest_batch_is_ten_over_alpha():
    calibration = flagger(scored(500, share=0), "outlier-fdr")
    with pytest.raises(ValueError, match="at least 100 rows"):
        calibration.predict(np.zeros(99))
    assert len(calibration.predict(np.zeros(100))) == 100


def test_scores_that_no_batch_can_serve_are_refused():
    with pytest.raises(ValueError, match=r"any size.*precision"):
        flagger(scored(2000, 0.05, 0.5))


def test_results_give_the_answer_and_the_status_of_the_command(cli):
    errors(np.ones(300)).to_csv("p.csv", index=False)
    errors(np.full(300, 2), seed=1).to_csv("worse.csv", index=False)
    errors(np.ones(3), seed=1).to_csv("few.csv", index=False)
    cases = {
        "--seeds 100": 0,
        "--seeds 2 --test-file worse.csv": 1,
        "--seeds 2 --test-file few.csv": 3,
        "--seeds 100 --require width<=0.1": 1,
    }
    for flags, status in cases.items():
        usual = "--label y --method absolute --alpha 0.1 --out s --overwrite --no-report --check"
        done, results = cli(f"run --predictions p.csv {usual} {flags}"), cs.load("s")
        assert done.status == results.check() == status
        assert done.out.startswith(f"{results.answer}\n\n")


def test_results_calibrate_what_they_recommend(here):
    rare_class(1500).to_csv("p.csv", index=False)
    data, methods = {"probabilities": "p.csv", "label": "y"}, ["lac", "lac-classwise"]
    results = run("s", data=data, methods=methods, seeds=60)
    expected = cs.calibrate(cs.Study(data=data), "lac-classwise", alpha=0.1).thresholds
    for own in (results, cs.load("s"), pickle.loads(pickle.dumps(results))):
        assert cs.calibrate(own).thresholds.equals(expected)
    assert len(cs.calibrate(results, "lac", alpha=0.2).thresholds) == 1


def test_results_calibrate_the_model_that_they_chose():
    frame = errors(np.ones(600)).assign(poor=5.0)
    data, grid = {"predictions": frame, "label": "y"}, {"data.point": ["poor", "guess"]}
    results = run(data=data, grid=grid, methods="absolute", seeds=60)
    assert cs.calibrate(results, "absolute").predict({"guess": 0.0}).upper.item() < 2


def test_results_without_a_recommendation_need_a_method():
    results = run(
        data={"predictions": errors(np.ones(12)), "label": "y"},
        methods=["absolute", "absolute-pac"],
    )
    with pytest.raises(ValueError, match="recommend no method"):
        cs.calibrate(results)
