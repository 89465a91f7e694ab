"""Against other implementations, through the adapters in examples/."""

import adapters
import conformal_study as cs
import numpy as np
import pytest
from conformal_study.auditing import situation
from support import pool

# (n+1)α is never whole here: there crepes keeps a label whose p-value equals α.
SPLITS = [(500, 4, 0.1), (137, 10, 0.05), (60, 2, 0.2)]


def split(n, classes):
    p, y = pool(n + 300, classes, scale=1.0)
    assert len(set(y[:n])) == classes
    return p[:n], y[:n], p[n:]


@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_lac_sets_equal_those_of_all_three(n, classes, alpha):
    rows = split(n, classes)
    ours = cs.predict_sets("lac", *rows, alpha)
    assert np.array_equal(ours, adapters.mapie_lac(*rows, alpha, np.random.default_rng(0)))
    assert np.array_equal(ours, adapters.crepes_lac(*rows, alpha))
    assert np.array_equal(ours, adapters.nonconformist_lac(*rows, alpha))


@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_p_values_equal_those_of_crepes_and_nonconformist(n, classes, alpha):
    p_cal, y_cal, p_test = split(n, classes)
    ours = cs.p_values("lac", p_cal, y_cal, p_test)
    theirs = adapters.crepes_classifier(p_cal, y_cal).predict_p(1 - p_test, smoothing=False)
    assert np.array_equal(ours, theirs)
    # Its float32 scores can tie where ours do not, which moves a p-value by one step.
    steps = (adapters.nonconformist_p_values(p_cal, y_cal, p_test) - ours) * (n + 1)
    assert np.abs(steps).max() < 1.001
    assert np.mean(np.abs(steps) < 1e-9) > 0.998


def test_mapie_lac_passes():
    cs.assert_covers(adapters.mapie_lac)


def test_mapie_aps_without_the_last_label_fails(monkeypatch):
    monkeypatch.setattr(situation, "CALLS", 30)  # the fault is large
    result = cs.audit(adapters.mapie_aps_without_last)
    assert not result.passed
    assert result.findings[0].status == "violated"
