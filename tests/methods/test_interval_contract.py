"""What every registered interval method must satisfy. A new one is covered without a line here."""

from functools import cache

import numpy as np
import pytest
from contracts import INTERVAL_RULES, rank_of
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from support import row, run

CONFORMAL = [name for name, rule in INTERVAL_RULES.items() if rule.claims]


def noisy_line(rng, rows, shift=0.0, scale=1.0):
    x = rng.standard_normal((rows, 2))
    return x, shift + scale * (x[:, 0] + rng.standard_normal(rows))


@cache
def per_seed(model, seeds=3, **parameters):
    data = {"source": noisy_line, "rows": 301, "regression": True, **parameters}
    # log-cqr adds 1 to a label, which is no matter of scale; test_every_method.py allows for that.
    methods = [name for name, rule in INTERVAL_RULES.items() if not rule.score.takes_floor]
    return run(seeds=seeds, methods=methods, models=model, data=data).replications


def curve(name, **parameters):
    floor = {"floor": -1000} if INTERVAL_RULES[name].score.takes_floor else {}
    return {"source": "curve", **floor, **parameters}


@pytest.mark.parametrize("model", ["linear", "knn"])
@settings(max_examples=6)
@given(st.floats(-1e6, 1e6), st.integers(-9, 9))
@example(2000, 0)
def test_shifting_or_scaling_the_label_does_the_same_to_the_intervals(model, shift, power):
    scale = 10.0**power
    plain, moved = per_seed(model), per_seed(model, shift=shift * scale, scale=scale)
    assert set(moved.error) == {""}
    for name in ("coverage", "SSC", "empty", "tied"):
        assert moved[name].tolist() == plain[name].tolist()
    for name in ("width", "interval_score", "rmse"):
        assert (moved[name] / scale).tolist() == pytest.approx(plain[name].tolist(), rel=1e-6)


@pytest.mark.parametrize("shift", [2000, 1e9])
def test_a_label_far_from_zero_fails_no_seed(shift):
    far = per_seed("linear", seeds=30, shift=shift)
    assert set(far.error) == {""}
    assert far.width.tolist() == pytest.approx(per_seed("linear", 30).width.tolist(), rel=1e-6)


@pytest.mark.parametrize("name", CONFORMAL)
def test_mean_coverage_is_that_of_the_rank_rule(name):
    """At n = 14 the ranks 11, 12 and 13 cover 0.733, 0.8 and 0.867."""
    data, split = curve(name, rows=120), {"calibration": 14, "test": 100}
    found = row(run(seeds=150, alpha=0.2, methods=name, data=data, split=split))
    assert found.coverage == pytest.approx(
        rank_of(INTERVAL_RULES[name], 14, 0.2) / 15, abs=4 * found.coverage_se
    )
    assert found.law in ("agrees", "")


@pytest.mark.parametrize("name", CONFORMAL)
def test_too_few_rows_give_infinite_intervals(name):
    data = curve(name, rows=100)
    fewest = next(n for n in range(1, 80) if rank_of(INTERVAL_RULES[name], n, 0.1) <= n)
    short, enough = run(
        methods=name, data=data, grid={"split.calibration": [fewest - 1, fewest]}
    ).summary.width
    assert short == np.inf > enough


@pytest.mark.parametrize("name", INTERVAL_RULES)
def test_the_oracle_with_normal_noise_gives_the_textbook_interval(name):
    data = curve(name, rows=20_000, noise="constant", sigma=1)
    summary = run(seeds=3, alpha=[0.05, 0.2], methods=name, data=data).summary
    n = summary.n_calibration[0]
    covered = [rank_of(INTERVAL_RULES[name], n, alpha) / (n + 1) for alpha in summary.alpha]
    assert summary.width.to_numpy() == pytest.approx(2 * norm.interval(covered)[1], rel=0.04)
    assert summary.shortfall.max() < 0.01
