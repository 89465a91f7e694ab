"""Whole distributions: the repairs, their nesting and limits, and the weighted interval score."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.draw import Sizes
from conformal_study.methods.forms import every_form
from conformal_study.methods.nesting import nested
from contracts import interval_method
from crepes import ConformalPredictiveSystem
from hubs import ALPHAS, COLUMNS, LEVELS, judged_bounds, kth, pinball_wis, study, wide
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import beta
from support import row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIRST, SECOND = wide(300, jitter=0.2), wide(200, jitter=0.2, seed=5)


@pytest.mark.parametrize("spread", [False, True])
def test_signed_is_the_predictive_system_of_crepes(spread):
    rng, alphas = np.random.default_rng(0), [0.02, 0.1, 0.25, 0.5, 0.8]
    frame = pd.DataFrame(rng.exponential(size=(500, 3)) + 0.1, columns=["guess", "sd", "y"])
    known, new = frame[:322], frame[322:]
    sigmas = [own.sd.to_numpy() if spread else None for own in (known, new)]
    system = ConformalPredictiveSystem().fit((known.y - known.guess).to_numpy(), sigmas[0])
    expected = [
        system.predict(
            new.guess.to_numpy(),
            sigmas[1],
            lower_percentiles=50 * alpha,
            higher_percentiles=100 - 50 * alpha,
        )
        for alpha in alphas
    ]
    data = {"point": "guess", "spread": "sd" if spread else None}
    found = judged_bounds(known, "signed", data | {"test_file": new}, alpha=alphas)
    assert found == pytest.approx(np.array(expected))
    stored = cs.calibrate(
        cs.Study(data=data | {"predictions": known, "label": "y"}), "signed", alpha=alphas
    )
    assert stored.predict(new).to_numpy() == pytest.approx(np.hstack(expected))


@pytest.mark.parametrize(("n", "delta"), [(60, 0.4), (200, 0.6), (1000, 0.05)])
def test_both_tails_of_signed_pac_together_keep_its_delta(n, delta):
    (claim,) = interval_method("signed-pac", {"delta": delta}).claims
    k = claim.rank(n, 0.1)
    assert k <= n and beta.cdf(0.9, k, n + 1 - k) <= delta


def test_signed_cv_plus_adds_up_the_guarantees_of_its_tails():
    sizes = Sizes(900, 100, 1)
    both, tail = (interval_method(name, {}).claims[0] for name in ("signed-cv+", "cv+"))
    assert 1 - both.level(0.2, sizes) == pytest.approx(2 * (1 - tail.level(0.1, sizes)))


def by_hand(forward, back):
    """Calibrated on FIRST and applied to SECOND, from the widest interval."""
    known, new = (forward(own[COLUMNS].to_numpy()) for own in (FIRST, SECOND))
    y, lower, upper = forward(FIRST.y.to_numpy()), [], []
    for place, alpha in enumerate(ALPHAS):
        q = kth(np.maximum(known[:, place] - y, y - known[:, -1 - place]), alpha)
        lower.append(back(new[:, place] - q))
        upper.append(back(new[:, -1 - place] + q))
    lower, upper = np.minimum.accumulate(lower[::-1]), np.maximum.accumulate(upper[::-1])
    return np.stack([lower[::-1], upper[::-1]], axis=-1).clip(0, 300)


@pytest.mark.parametrize(
    ("method", "scale"),
    [("cqr", (np.positive, np.positive)), ("log-cqr", (lambda y: np.log1p(y.clip(0)), np.expm1))],
)
def test_the_repairs_are_those_of_plain_numpy(method, scale):
    data = {"floor": 0, "ceiling": 300, "test_file": SECOND}
    found, expected = judged_bounds(FIRST, method, data), by_hand(*scale)
    crossed = expected[..., 0] > expected[..., 1]
    assert crossed.mean() < 0.05 and (np.ptp(found[crossed], axis=-1) == 0).all()
    assert found[~crossed] == pytest.approx(expected[~crossed])
    (alone,) = judged_bounds(FIRST, method, data, alpha=0.1)
    assert (alone == found[0]).all()
    summary = study(FIRST, data, methods=method).summary.query("order == 'given'")
    covered = (found[..., 0] <= SECOND.y.to_numpy()) & (SECOND.y.to_numpy() <= found[..., 1])
    assert summary.coverage.tolist() == pytest.approx(covered.mean(axis=1))


@given(arrays(float, (2, 4, 3), elements=st.floats(-9, 9) | st.sampled_from([-np.inf, np.inf])))
def test_nested_intervals_nest_and_lose_nothing(ends):
    lower, upper = nested(*ends, np.zeros(3))
    chain = np.concatenate([lower, upper[::-1]])
    assert (chain[1:] >= chain[:-1]).all()
    filled = ends[0] <= ends[1]
    assert (lower <= ends[0])[filled].all() and (upper >= ends[1])[filled].all()


FORMS = [
    form.name
    for form in every_form()[1:]
    if "class" not in form.name + str(form.calibrator().needs)
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_each_repair_nests_within_the_limits_and_covers(form):
    needs = interval_method(f"cqr-{form}", {}).needs
    split = {"time": "week"} if "time" in needs else {"group": "week"} if "group" in needs else {}
    frame, seen = wide(480, jitter=0.2).assign(odd=lambda own: own.week % 2), []

    def spy(bounds, y):
        seen.append(bounds)
        return 0

    methods = [f"{score}-{form}" for score in ("cqr", "log-cqr", "signed")]
    settings = {"methods": methods, "by": "odd", "split": split, "metrics": spy}
    summary = study(frame, {"floor": 0, "ceiling": 400}, seeds=1, **settings).summary
    assert not summary.failed.any() and (summary.coverage > 0.87 - summary.alpha).all()
    for bounds in np.reshape(seen[:9], (3, 3, -1, 2)):
        chain = np.concatenate([bounds[..., 0], bounds[::-1, :, 1]])
        assert (np.diff(chain, axis=0) >= 0).all() and chain.min() == 0 and chain.max() <= 400


def test_nesting_is_not_taken_for_a_broken_law():
    summary = study(wide(400, jitter=0.6), methods="cqr", seeds=300).summary
    assert summary.coverage[0] > 0.92 and set(summary.law) == {""}
    assert "violated" not in set(summary.verdict)


def test_the_wis_is_twice_the_pinball_loss_and_the_sum_of_its_parts():
    later = wide(50, seed=3)
    results = study(wide(), {"test_file": later}, methods="uncalibrated")
    found = results.distributions.query("order == 'given'").iloc[0]
    assert found.wis == pytest.approx(pinball_wis(later.y, later[COLUMNS]))
    assert found.wis == pytest.approx(found.wis_spread + found.wis_over + found.wis_under)
    assert results.distributions.query("order == 'shuffled'").wis_se.item() > 0
    fewer = study(wide(), {"test_file": later}, methods="uncalibrated", alpha=0.2).distributions
    expected = pinball_wis(later.y, later[["q0.1", "q0.5", "q0.9"]], LEVELS[1::2])
    assert fewer.wis[0] == pytest.approx(expected)


def test_the_parts_of_the_wis_by_hand():
    """The width 4 weighs 1/4. One truth is 3 above the interval and 5 above the median."""
    frame = pd.DataFrame({"q0.25": 0.0, "q0.5": 2.0, "q0.75": 4.0, "y": [7.0, 1.0]})
    found = study(frame, {"test_file": frame}, methods="uncalibrated").distributions.iloc[0]
    parts = [found.wis_spread, found.wis_over, found.wis_under]
    assert parts == pytest.approx(np.array([1, 0.5 / 2, (3 + 2.5) / 2]) / 1.5)


def around_zero(prediction_cal, y_cal, prediction_test, alpha):
    return np.tile([-1e3, 1e3], (len(prediction_test), 1))


def below_only(prediction):
    return -np.inf, prediction, 1


@pytest.mark.parametrize("method", ["naive", "absolute", "jackknife+", "signed-cv+", around_zero])
def test_the_limits_clip_every_kind_of_method_and_lose_no_label(method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60)})
    data = {"table": table.assign(y=(table.x + rng.normal(size=60)).clip(0, 1)), "label": "y"}
    settings = {"methods": method, "models": "linear", "seeds": 1, "split": {"test": 20}}
    free, held = (
        row(run(data=data | {"regression": True} | limits, **settings))
        for limits in ({}, {"floor": 0, "ceiling": 1})
    )
    assert held.width <= 1 < free.width and held.coverage >= free.coverage


def test_a_one_sided_interval_keeps_its_side_and_gets_a_nearer_bound():
    frame = pd.DataFrame({"guess": 0.9, "y": np.tile([0.0, 1.0], 50)})
    frame.loc[::4, ["guess", "y"]] = 0.1, 1.0
    data = {"predictions": frame, "label": "y"}
    free, held = (
        row(run(data=data | limits, methods={"score": below_only}))
        for limits in ({}, {"floor": 0, "ceiling": 1})
    )
    assert (held.one_sided, held.width) == (1, np.inf)
    assert free.reach == pytest.approx(0.9) and held.reach == pytest.approx(0.3, abs=0.05)


def test_labels_that_tie_with_the_floor_do_not_break_the_law():
    rng = np.random.default_rng(0)
    guess = rng.normal(0, 3, 400)
    frame = pd.DataFrame({"guess": guess, "y": (guess + rng.normal(size=400)).clip(0)})
    found = row(run(data={"predictions": frame, "label": "y", "floor": 0}, seeds=200))
    assert (
        found.coverage > 0.95
        and found.verdict == "holds"
        and found.law not in ("rejected", "agrees")
    )


def test_a_generators_label_beyond_the_floor_fails_its_seed():
    results = run(data={"source": "curve", "rows": 100, "floor": 1}, methods="absolute", seeds=1)
    assert "below the floor of 1" in results.replications.error[0]


def test_a_generator_is_told_that_floor_is_reserved():
    def draw(rng, rows, floor=0):
        return rng.random((rows, 1)), rng.random(rows)

    with pytest.raises(ValueError, match="'floor' is a reserved key"):
        run(data={"source": draw, "regression": True, "floor": 0}, models="linear")


def test_a_users_score_and_method_get_all_quantiles_and_their_levels():
    def score(prediction, all_quantiles, levels, alpha):
        low, high = np.searchsorted(levels, [alpha / 2, 1 - alpha / 2])
        return all_quantiles[:, low], all_quantiles[:, high], 1

    def method(prediction_cal, y_cal, prediction_test, alpha, all_quantiles_test, levels):
        assert levels.tolist() == LEVELS.tolist()
        return all_quantiles_test[:, np.searchsorted(levels, [alpha / 2, 1 - alpha / 2])]

    for theirs, ours in (({"score": score}, "cqr"), (method, "uncalibrated")):
        assert (judged_bounds(FIRST, theirs) == judged_bounds(FIRST, ours)).all()
    with pytest.raises(ValueError, match="a file of quantiles with their levels"):
        run(data={"source": "curve"}, methods=method)
    with pytest.raises(ValueError, match="an audit has none"):
        cs.audit(method, regression=True)
