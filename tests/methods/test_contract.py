"""What every registered method must satisfy. A new one is covered without a line here."""

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.core.draw import Draw
from conformal_study.core.method import Trial
from conformal_study.core.probabilities import Ranking
from conformal_study.core.rows import Rows
from conformal_study.core.streams import Streams
from contracts import SET_RULES as RULES
from contracts import rank_of, set_method
from hypothesis import given, settings
from hypothesis import strategies as st
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CONFORMAL = [name for name, rule in RULES.items() if rule.claims]
ALPHAS = st.sampled_from([0.01, 0.05, 0.1, 0.25, 0.45, 0.9])


@st.composite
def pools(draw):
    """Smooth, confident or heavily tied rows; the first n calibrate."""
    classes, n = draw(st.sampled_from([2, 3, 4, 9, 40])), draw(st.integers(1, 60))
    seed = draw(st.integers(0, 1000))
    p, y = pool(n + 25, classes, draw(st.sampled_from([0.1, 2, 60])), seed)
    if draw(st.booleans()):
        p = np.random.default_rng(seed).multinomial(4, p) / 4
    return p, y, n


def trial_of(ranking, calibration, test, u, reused=False, **known):
    """`u` holds the uniforms of the calibration rows, and then those of the test rows."""
    rows = Rows(ranking.p, ranking.y, tuple(map(str, range(ranking.classes))))
    draw = Draw(rows, rows, calibration[None], test[None], [Streams(0, 0)])
    vars(draw).update(uniforms=np.split(u[None], [len(calibration)], axis=1), **known)
    return Trial(draw, None, ranking, reused=reused)


@pytest.mark.parametrize("name", RULES)
@settings(max_examples=12)
@given(pools(), ALPHAS)
def test_the_engine_equals_the_plain_definition(name, data, alpha):
    p, y, n = data
    ranking = Ranking(p, y)  # shared, so that later trials meet what earlier ones cached
    for seed, rows in enumerate([n, n, max(1, n // 2), n, n]):
        order = np.random.default_rng(seed).permutation(len(y))
        cal, test = order[:rows], order[rows:]
        sets = cs.predict_sets(name, p[cal], y[cal], p[test], alpha, rng=seed)
        trial = trial_of(ranking, cal, test, np.random.default_rng(seed).random(len(y)), seed > 0)
        outcome = set_method(name, {}).apply(trial, [alpha])
        assert np.array_equal(outcome.size[0, 0], sets.sum(axis=1))
        assert np.array_equal(outcome.covered[0, 0], sets[np.arange(len(sets)), y[test]])


@pytest.mark.parametrize("name", [name for name in RULES if RULES[name].calibrator.p_values])
@settings(max_examples=12)
@given(pools(), ALPHAS)
def test_a_set_holds_the_labels_whose_p_value_exceeds_alpha(name, data, alpha):
    p, y, n = data
    split = p[:n], y[:n], p[n:]
    sets = cs.predict_sets(name, *split, alpha, rng=1)
    assert sets.dtype == bool
    assert np.array_equal(sets, cs.p_values(name, *split, rng=1) > alpha)
    assert np.all(sets <= cs.predict_sets(name, *split, alpha / 2, rng=1))


@pytest.mark.parametrize("name", CONFORMAL)
@pytest.mark.parametrize("classes", [2, 5])
def test_leave_one_out_count_against_theory(name, classes):
    """With each row's uniform held fixed, k of n+1 rows are covered; exactly k if exact."""
    p, y = pool(34, classes, scale=4)
    if "deterministic" in name:
        y = p.argmax(axis=1)  # the last label's score is always the same, which would tie
    u, rows, covered = np.random.default_rng(0).random(34), np.arange(34), 0
    for held in rows:
        rest, one = np.delete(rows, held), np.array([held])
        trial = trial_of(Ranking(p, y), rest, one, u[[*rest, held]])
        covered += set_method(name, {}).apply(trial, [0.1]).covered.sum()
    k = rank_of(RULES[name], 33, 0.1)
    assert covered == k if RULES[name].claims[0].rank else covered >= k


@pytest.mark.parametrize("name", RULES)
def test_true_coverage_is_the_mean_over_u(name):
    p, y = pool(90, 3)
    truth, u = pool(10, 3, seed=1)[0], np.random.default_rng(0).random(90)
    trial = trial_of(Ranking(p, y), np.arange(80), np.arange(80, 90), u, truth=truth)
    found = set_method(name, {}).apply(trial, [0.2]).true_coverage
    # The same calibration uniforms, and each test row 2,000 times with others.
    repeated = np.repeat(p[80:], 2000, axis=0)
    sets = cs.predict_sets(name, p[:80], y[:80], repeated, 0.2, rng=0).reshape(10, 2000, 3)
    assert found[0, 0] == pytest.approx((sets.mean(axis=1) * truth).sum(axis=1), abs=0.04)
