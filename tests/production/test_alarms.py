"""The monitor's rules, against their formulas and in simulated years."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.production import drift
from conformal_study.production.alarms import RunningEvidence, SequentialTests
from conformal_study.production.repeats import repeated
from conformal_study.tasks.serving import Watched
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

RANKED = Watched.of_ranks([2000], 0.1, exact=True)


def followed(claims, error, batches):
    tests, evidence = SequentialTests.of(claims, 0.1, error), RunningEvidence.none(len(claims))
    for number, (units, losses) in enumerate(batches, 1):
        units, losses = np.broadcast_to(units, len(claims)) + 0.0, np.atleast_1d(losses) + 0.0
        evidence = evidence.after(tests, number, units, losses, 0 * units)
    return tests, evidence


def years(rows, drop, after, nights, count=2000):
    """Each is a claim of its own, with an error of 0.01. Gives the night of its alarm."""
    rng = np.random.default_rng(0)
    missed = rng.beta(200, 1801, count)
    batches = ((rows, rng.binomial(rows, missed + drop * (t >= after))) for t in range(nights))
    raised = followed([RANKED] * count, 0.01 * count, batches)[1].raised
    return np.where(raised > 0, raised, np.inf) - after


@given(st.lists(st.integers(0, 40), min_size=1, max_size=6))
def test_both_sums_follow_their_formulas(misses):
    floor, r = stats.beta.ppf(1 - 0.01 / 3, 200, 1801), np.array([1.1, 1.25, 1.5, 2, 4])
    sums, p = np.zeros((2, 5)), r / (9 + r)
    for t, x in enumerate(misses, 1):
        earlier = sum(misses[: t - 1])
        expected = stats.betabinom.pmf(x, 100, 200 + earlier, 1801 + 100 * (t - 1) - earlier)
        ratios = r**x / (1 + floor * (r - 1)) ** 100, stats.binom.pmf(x, 100, p) / expected
        sums = (sums + 1 / (t * (t + 1))) * ratios
    found = followed([RANKED], 0.01, [(100, x) for x in misses])[1].sums
    assert np.exp(found[..., 0]) == pytest.approx(sums, rel=1e-6)


@pytest.mark.parametrize(
    ("rows", "drop", "after", "nights"),
    [(100, 0.05, 0, (9, 21)), (200, 0.03, 100, (19, 32)), (200, 0.05, 100, (7, 11))],
)
def test_the_nights_until_a_drop_shows(rows, drop, after, nights):
    found = years(rows, drop, after, after + nights[1] + 2)
    assert np.quantile(found, [0.5, 0.9], method="lower") == pytest.approx(nights, abs=1)


def test_an_unchanged_year_seldom_raises_the_alarm():
    assert np.isfinite(years(1000, 0, 0, 365, count=1000)).mean() <= 0.005


def test_a_fall_that_still_meets_the_target_raises_no_alarm():
    lucky = [(10_000, 500)] * 20
    assert not followed([RANKED], 0.01, lucky + [(10_000, 990)] * 5)[1].raised
    assert followed([RANKED], 0.01, lucky + [(10_000, 1030)] * 5)[1].raised == 21


def test_a_batch_without_units_changes_nothing():
    with_gap, without = (followed([RANKED], 0.01, own)[1] for own in ([(0, 0), (9, 3)], [(9, 3)]))
    assert (with_gap.sums == without.sums).all()


def test_the_drop_that_would_have_shown_does_show():
    tests, evidence = followed([RANKED], 0.01, [(100, 10)] * 20)
    losses = np.random.default_rng(0).binomial(100, evidence.noticed(tests, 0), (20, 500))
    shown = followed([RANKED] * 500, 5, [(100, own) for own in losses])[1].raised > 0
    assert 0.9 <= shown.mean() < 0.995


def test_the_floor_of_many_thresholds_bounds_their_true_loss():
    """The scores are uniform, so a class's threshold is its true coverage."""
    rng, shares, beyond = np.random.default_rng(0), np.geomspace(1, 0.05, 20), []
    for sizes in rng.multinomial(1000, shares := shares / shares.sum(), 4000):
        errors = (sizes + 1) // 10
        true = shares @ np.where(errors, rng.beta(errors.clip(1), sizes + 1 - errors), 0)
        beyond.append(stats.beta.sf(true, errors.sum(), 1001 - errors.sum()) < 0.02)
    assert np.mean(beyond) <= 0.02 + 3 * np.sqrt(0.02 / 4000)


SHAPES = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "far from 0": lambda rng, n: rng.normal(300, 1, n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "counts": lambda rng, n: rng.poisson(3, n) + 0.0,
    "mostly 0": lambda rng, n: rng.choice([0, 0.7], n, p=[0.6, 0.4]),
    "two peaks": lambda rng, n: rng.normal(rng.integers(2, size=n), 0.01),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_only_a_large_change_of_the_outputs_counts(shape):
    rng, draw = np.random.default_rng(0), SHAPES[shape]
    usual = {"x": drift.usual_of(known := draw(rng, 2000), in_time=False)}

    def distance(values, night):
        return drift.distances({"x": np.sort(values)}, usual, 1e-4 / night / (night + 1))["x"]

    for rows in (200, 20_000):
        shifted = (draw(rng, rows) + sign * known.std() / 4 for sign in (-1, 1) * 10)
        assert max(distance(own, 1) for own in shifted) < 0.8
    new = draw(rng, 200)
    for broken in (100 * new, new / 100, 0 * new, 0 * new + known.mean(), new + 3 * known.std()):
        assert distance(broken, 365) >= 1


def test_rounded_rows_that_meet_by_chance_are_no_repeats():
    rng = np.random.default_rng(0)
    for values in (10, 1000, 30_000):
        known, new = (rng.integers(values, size=rows) + 0.0 for rows in (5000, 500))
        assert not repeated(new, known).any()


def test_of_tied_rows_as_many_are_repeats_as_of_the_others():
    keys = np.where(np.arange(1000) % 4, np.arange(1000.0), -1)
    found = repeated(keys[500:], keys[:900])
    assert found.sum() == 400 and found[keys[500:] == -1].sum() == 100


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_classes_together_show_a_fall_that_none_shows_alone():
    rng = np.random.default_rng(0)

    def rows(count, worse=0.0):
        p, y = 1 - rng.random(count) * (1 + worse) / 2, rng.integers(8, size=count)
        others = np.tile((1 - p)[:, None] / 7, 8)
        return pd.DataFrame(np.where(np.eye(8)[y], p[:, None], others)).add_prefix("p").assign(y=y)

    study = cs.Study(data={"probabilities": rows(2000), "label": "y"})
    watcher = cs.monitor(cs.calibrate(study, "lac-classwise", alpha=0.1))
    watcher.update(rows(40_000))
    assert not watcher.alarm
    watcher.update(rows(8000, worse=0.035))
    assert watcher.history.query("alarm").claim.tolist()[:1] == ["overall"]
