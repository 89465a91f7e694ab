"""The form -clustered, on classes whose true coverage is known."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.methods.calibrator import Context
from conformal_study.methods.rules import read_form
from scipy.special import ndtr, softmax
from support import row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEANS = np.linspace(-1.5, 1.5, 100)  # of each class's normal scores


def thresholds(form, shares, seed, n=5000):
    rng, classes = np.random.default_rng(seed), tuple(map(str, range(100)))
    y, calibrator = rng.choice(100, n, p=shares), read_form(form).calibrator()
    states = calibrator.fit(rng.normal(MEANS[y]), Context(n, classes, y), 0.1)
    return calibrator.thresholds(states, Context(1, classes))[0] + np.zeros(100)


def true_coverage(form, shares=None, seeds=25):
    return np.array([ndtr(thresholds(form, shares, seed) - MEANS) for seed in range(seeds)])


def test_with_fifty_rows_each_it_covers_the_classes_more_evenly_than_the_others():
    found = {form: true_coverage(form) for form in ("plain", "classwise", "clustered")}
    gaps = {form: np.abs(own - 0.9).mean() for form, own in found.items()}
    assert gaps["clustered"] < 0.5 * gaps["plain"] and gaps["clustered"] < 1.1 * gaps["classwise"]
    assert found["clustered"].mean() == pytest.approx(0.903, abs=0.005)


def test_rare_classes_that_are_hard_are_covered_as_a_cluster_of_their_own():
    shares = np.where(np.arange(100) < 70, 10, 1) / 730
    found = true_coverage("clustered", shares)
    assert found[:, 70:].mean() > 0.89 and (found @ shares).mean() > 0.897


def test_the_rows_that_find_the_clusters_do_not_calibrate_them():
    """If they did, a cluster whose scores are low by luck would get too low a threshold."""
    classes, y, calibrator = (
        tuple(map(str, range(300))),
        np.arange(6000) % 300,
        read_form("clustered"),
    )
    states = calibrator.calibrator().fit(
        np.random.default_rng(0).random(6000), Context(6000, classes, y), 0.1
    )
    rows = {own.cluster: own.rows for own in states.values()}
    assert len(rows) >= 8  # ⌊0.8 · 20 / 2⌋, and maybe the rare ones
    assert sum(rows.values()) == pytest.approx(0.2 * 6000, rel=0.1)


def outputs(count, seed=0, harder=0.0):
    """Of 60 classes, the later ones stand out less."""
    rng = np.random.default_rng(seed)
    y, skill = rng.integers(60, size=count), np.linspace(4, 1.5, 60)
    evidence = rng.normal(np.eye(60)[y] * (skill - harder))
    frame = pd.DataFrame(softmax(skill * evidence - skill**2 / 2, axis=1)).add_prefix("p")
    return frame.assign(y=y)


def test_the_advice_names_it_for_many_small_classes_and_its_sets_are_smaller():
    data = {"probabilities": outputs(4000), "label": "y"}
    assert "lac-clustered may do nearly as well" in run(data=data, methods="lac", seeds=40).answer
    assert 'add "lac-clustered"' in repr(run(data=data, methods="lac-classwise", seeds=2))
    own = {"score": lambda p: -p, "form": "clustered", "label": "own"}
    found = run(data=data, methods=["lac-classwise", "lac-clustered", own], seeds=6)
    assert found.summary.avgC[2] == found.summary.avgC[1] < 0.92 * found.summary.avgC[0]
    assert not found.claims.query("method == 'own' and claim == 'class'").promised.any()


def test_one_rare_class_does_not_leave_the_others_a_single_cluster():
    y, classes = np.append(np.arange(3900) % 39, [39] * 10), tuple(map(str, range(40)))
    scores = np.random.default_rng(0).normal(y / 10)
    states = read_form("clustered").calibrator().fit(scores, Context(len(y), classes, y), 0.1)
    assert states["38",].value > states["0",].value + 2


def test_three_classes_are_one_cluster_and_the_advice_keeps_to_classwise():
    found = run(data={"source": "iris"}, models="naive-bayes", methods=["lac", "lac-clustered"])
    assert row(found, method="lac").avgC == row(found, method="lac-clustered").avgC
    few = run(data={"source": "iris"}, models="naive-bayes", methods="lac-classwise")
    assert "clustered" not in few.answer


def test_it_is_stored_applied_and_monitored(tmp_path):
    known, new = outputs(3000), outputs(2000, seed=1)
    study = cs.Study(
        data={"probabilities": known, "label": "y"}, methods="lac-clustered", alpha=0.1
    )
    cs.calibrate(study).save(tmp_path / "c.json")
    stored = cs.load_calibration(tmp_path / "c.json")
    expected = cs.predict_sets("lac-clustered", known.iloc[:, :60], known.y, new.iloc[:, :60], 0.1)
    assert np.array_equal(stored.predict(new), expected)
    assert len(stored.thresholds) == 60 and 3 < stored.thresholds.threshold.nunique() < 12
    (monitor := cs.monitor(stored)).update(new)
    assert not monitor.alarm
    monitor.update(outputs(2000, seed=2, harder=0.5))
    assert monitor.alarm
